"""The Hierarchy page without labels: where the answers fall."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
import streamlit as st

from hierviz.core.arrays import Indices
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.metrics import LABEL_FREE, METRIC_CATALOGUE, METRICS
from hierviz.errors import counted
from hierviz.evaluation.wording import answers_in_words, percentage
from hierviz.inspection import answer_counts, group_table
from hierviz.inspection.groups import group_columns, groups_of
from hierviz.inspection.naming import example_noun, node_titles
from hierviz.inspection.outcomes import given_at
from hierviz.inspection.places import branches, place_flags
from hierviz.plots import plot_answer_counts
from hierviz.ui import choices, controls
from hierviz.ui.charts import show_figure
from hierviz.ui.depths import show_depths
from hierviz.ui.downloads import offer_csv
from hierviz.ui.headings import Say, bold
from hierviz.ui.hierarchy.focus import MINUS
from hierviz.ui.hierarchy.moving import fork_at, open_tile, show_way_up
from hierviz.ui.hierarchy.views import VIEWS
from hierviz.ui.links import NODE, SIDE, open_examples, open_listed
from hierviz.ui.messages import showing_errors
from hierviz.ui.pickers import choose_node, choose_other_run, choose_run
from hierviz.ui.selection import Selection, ShownRun, show_warnings_of
from hierviz.ui.tables import (
    MOST_ROWS,
    Column,
    count_column,
    examples_column,
    how_many,
    metric_column,
    share_column,
    show_rows,
)

_MOST_OF = 0.9


@dataclass(frozen=True)
class _Place:
    run: ShownRun
    beside: ShownRun | None
    position: int

    @property
    def tree(self) -> Hierarchy:
        return self.run.result.tree

    @property
    def fork(self) -> int:
        return fork_at(self.tree, self.position)

    @cached_property
    def table(self) -> pd.DataFrame:
        return answer_counts(self.run.result, self.run.point)

    @property
    def answers(self) -> Indices:
        return self.table["answers"].to_numpy()

    def children_of(self, node: int) -> Indices:
        """Those with the most answers first."""
        children = np.flatnonzero(self.tree.parents == node)
        return children[np.argsort(-self.answers[children], kind="stable")]

    def filter_for(self, node: int) -> dict[str, str]:
        return {"prediction": self.tree.ids[node]} if node else {}


def show_where_answers_fall(selection: Selection, answer: Say) -> None:
    place = _choose_place(selection)
    answer(_finding(place))
    tree, run, count = place.tree, place.run, int(place.answers[place.position])
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="way-up"):
        show_way_up(tree, place.position)
        if count:
            st.button(
                f"See its {counted(count, example_noun(run.result))}",
                f"examples {run.name} {place.position}",
                on_click=open_examples,
                args=[run.name],
                kwargs=place.filter_for(place.position),
            )
    if count:
        with st.container(), showing_errors():
            _show_treemap(place)
        with st.container(), showing_errors():
            choices.rule_out("tree", VIEWS)
            view = controls.buttons("View", "tree", {name: title for name, (title, _) in _VIEWS.items()})
            _VIEWS[view][1](place)
    show_warnings_of(run, place.beside)


def _choose_place(selection: Selection) -> _Place:
    with st.container(horizontal=True, gap="xsmall"):
        run = choose_run(selection, swaps_with=MINUS)
        about = "Puts that run's shares beside this one's, in the tables of nodes."
        beside = choose_other_run(selection, run, "Beside", MINUS, is_paired=False, help=about, width=130)
        position = choose_node("Subtree", NODE, run.result.tree, width=150)
    choices.rule_out(SIDE, ["label"])
    choices.one_of("Examples", SIDE, {"answer": "By answer"})
    choices.rule_out("colour", METRIC_CATALOGUE.offered().keys() - LABEL_FREE.keys())
    choices.one_of("Colour by", "colour", {"specificity": "Specificity"})
    for shown in filter(None, (run, beside)):
        shown.check_has_answers()
    return _Place(run, beside, position or 0)


def _finding(place: _Place) -> str:
    run, tree, noun = place.run, place.tree, example_noun(place.run.result)
    opening, name = f"With {bold(run.marked_title)} at {run.point_words}", bold(tree.names[place.position])
    count, stopped = (int(place.table[column][place.position]) for column in ("answers", "exactly"))
    if not count:
        return f"{opening}, no answer is at or below {name}."
    if place.position == 0:
        words, count = answers_in_words(run.means, noun), count - stopped
    else:
        share = percentage(count / len(run.result))
        words = f"{count:,} of {counted(len(run.result), noun)} ({share}) get an answer at or below {name}"
    if place.fork != place.position or not place.answers[place.children_of(place.position)[0]]:
        return f"{opening}, {words}."
    whole = "those" if place.position else "the answers"
    largest = _largest_branch(place, count)
    share = percentage(place.answers[largest] / count)
    return f"{opening}, {words}; {bold(tree.names[largest])} takes {share} of {whole}."


def _largest_branch(place: _Place, count: int) -> int:
    """A child that has nearly all of the answers says little, so its own largest stands for it."""
    node = int(place.children_of(place.position)[0])
    while place.answers[node] > _MOST_OF * count and place.tree.child_counts[node]:
        below = int(place.children_of(node)[0])
        if not place.answers[below]:
            break
        node = below
    return node


def _show_treemap(place: _Place) -> None:
    figure = plot_answer_counts(place.run.result, place.run.point, node=place.tree.ids[place.fork], levels=2)
    alt = "The subtree's nodes, sized by their answers. The table of its branches has their figures."
    show_figure(figure, "hierarchy", alt, on_click=partial(open_tile, place.tree, place.position))
    st.caption(
        "A tile's size and figure are its share of all, and its bare part has the answers that stop at that "
        "node. Darker is more specific, and grey is no answer. Without labels, no colour says whether an "
        "answer is right. Click on a node to open it, and on the top bar to go back up."
    )


def _node_columns(place: _Place, title: str, nodes: Indices, counted_in: str) -> list[Column]:
    """`counted_in` is a column of `answer_counts`."""
    run, beside = place.run, place.beside
    counts = place.table[counted_in].to_numpy()[nodes]
    columns = [
        Column(title, list(node_titles(place.tree, nodes).values())),
        examples_column(run.result, counts),
        share_column("Share of all", counts / len(run.result)),
    ]
    if beside is not None:
        theirs = answer_counts(beside.result, beside.point)[counted_in].to_numpy()[nodes]
        columns.append(share_column(f"Share with {beside.marked_title}", theirs / len(beside.result)))
    return columns


def _offer_table(place: _Place) -> None:
    run = place.run
    offer_csv("Every node as CSV", "answers.csv", place.table, run=run.marked_title, threshold=run.threshold)


def _show_branches(place: _Place) -> None:
    children = place.children_of(place.fork)
    shown = children[:MOST_ROWS]
    columns = _node_columns(place, "Branch", shown, "answers")
    about = "The answers that are this node itself, and go no deeper."
    columns.append(count_column("Stop there", place.table["exactly"].to_numpy()[shown], about))
    values = [place.tree.ids[node] for node in shown]
    show_rows(columns, "branches", "Its branches", values=values, on_click=partial(choices.choose, NODE))
    st.caption(f"{how_many(children)}Each counts the answers at or below it. Click on a row to open it.")
    _offer_table(place)


def _show_commonest(place: _Place) -> None:
    exactly = place.table["exactly"].to_numpy()
    is_listed = branches(place.tree, place.fork) >= 0
    is_listed[place.fork] = place.fork != 0
    nodes = np.flatnonzero(is_listed & (exactly > 0))
    if not len(nodes):
        st.info("Nothing is answered at this threshold. Lower it.")
        return
    shown = nodes[np.argsort(-exactly[nodes], kind="stable")[:MOST_ROWS]]
    values = [{"run": place.run.name, "prediction_place": "exactly"} | place.filter_for(n) for n in shown]
    columns = _node_columns(place, "Answer", shown, "exactly")
    show_rows(columns, "commonest", "The most common answers", values=values, on_click=open_listed)
    st.caption(f"{how_many(nodes)}Click on a row to see its examples.")
    _offer_table(place)


def _show_depths(place: _Place) -> None:
    show_depths(place.run.result, place.run.threshold)
    if place.position:
        st.caption("This is of the whole split: only labels could say which examples belong to a subtree.")


def _show_groups(place: _Place) -> None:
    run, tree = place.run, place.tree
    if not (offered := {column: column for column in group_columns(run.result)}):
        st.info("For figures for each site or source, add such a column to the table of examples.")
        return
    by = controls.select("Group by", f"{NODE}.group", offered, width=180)
    table, (codes, values) = group_table(run.result, run.threshold, by), groups_of(run.result, by)
    columns = [
        Column(by, table["group"].tolist()),
        examples_column(run.result, table["examples"]),
        *(metric_column(METRICS[name], table[name]) for name in ("answer_rate", "leaf_rate", "specificity")),
    ]
    if place.position:
        answers = given_at(run.result, run.threshold).nodes
        inside = np.bincount(codes, place_flags(tree, answers, place.position)[answers])
        columns.append(share_column(f"Answered in {tree.names[place.position]}", inside / table["examples"]))
    links = [
        {"run": run.name, "group": by, "value": one} | place.filter_for(place.position) for one in values
    ]
    show_rows(columns, "group-table", "Each group", values=links, on_click=open_listed)
    st.caption("Click on a row to see its examples.")


_VIEWS: dict[str, tuple[str, Callable[[_Place], None]]] = {
    "branches": ("Its branches", _show_branches),
    "commonest": ("Most common answers", _show_commonest),
    "depths": ("Depth of answers", _show_depths),
    "groups": ("Groups", _show_groups),
}
