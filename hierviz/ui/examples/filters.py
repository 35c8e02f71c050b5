"""Which examples are listed, and in what order."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from hierviz.evaluation.conditions import marked
from hierviz.evaluation.evaluation import Evaluation
from hierviz.inspection.groups import group_columns, group_title, groups_of
from hierviz.inspection.orders import ORDERS
from hierviz.inspection.outcomes import OUTCOMES, OUTCOMES_HELP
from hierviz.inspection.places import PLACES
from hierviz.ui import choices
from hierviz.ui.links import FILTERS
from hierviz.ui.pickers import choose_node, choose_other_run
from hierviz.ui.selection import Selection, ShownRun

_ORDERS_HELP = (
    "Instructive: the answer depends most on the threshold. "
    "Severe: the label and the answer meet only high up in the tree."
)


@dataclass(frozen=True)
class Filters:
    options: dict[str, Any]
    """For `find_examples`."""
    words: list[str]
    """The conditions that are out of sight."""
    other: ShownRun | None


def choose_filters(selection: Selection, run: ShownRun) -> Filters:
    outcomes = {name: words.capitalize() for name, words in OUTCOMES.items()}
    orders = {name: order.title for name, order in ORDERS.items()}
    options: dict[str, Any] = {
        "outcome": choices.select_several(
            "Outcome", FILTERS + "outcome", outcomes, [], placeholder="Any", help=OUTCOMES_HELP, width=170
        ),
        "search": choices.text("Search", FILTERS + "search", placeholder="Text, id or class", width=160),
        "order": choices.select(
            "Order", FILTERS + "order", orders, "instructive", help=_ORDERS_HELP, width=200
        ),
    }
    words = []
    with st.popover("More filters", icon=":material/filter_alt:"):
        tree = run.evaluation.tree
        for side, word in (("label", "label"), ("prediction", "answer")):
            with st.container(horizontal=True):
                place = choices.select(f"The {word} is", f"{FILTERS}{side}_place", PLACES, width=210)
                node = choose_node(f"{word.capitalize()}'s node", FILTERS + side, tree, none="Any", width=210)
            if node is not None:
                options |= {side: tree.ids[node], f"{side}_place": place}
                words.append(f"{word} {PLACES[place]} {tree.names[node]}")
        options["groups"] = _choose_group(run.evaluation)
        words += [f"{column}: {group_title(value)}" for column, value in options["groups"].items()]
        if other := choose_other_run(selection, run, "Disagrees with", FILTERS + "other"):
            words.append(f"disagreeing with {marked(other.title, other.evaluation)}")
    return Filters(options, words, other)


def _choose_group(evaluation: Evaluation) -> dict[str, str]:
    if not (columns := group_columns(evaluation)):
        return {}
    with st.container(horizontal=True):
        titles = {"": "Any"} | {column: column for column in columns}
        column = choices.select("Group", FILTERS + "group", titles, resets=(FILTERS + "value",), width=210)
        if not column:
            return {}
        values = {value: group_title(value) for value in groups_of(evaluation, column)[1]}
        return {column: choices.select("Value", FILTERS + "value", values, width=210)}
