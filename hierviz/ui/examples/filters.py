"""Which examples are listed, and in what order."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from hierviz.evaluation.any_run import AnyRun
from hierviz.inspection.groups import group_columns, groups_of, value_title
from hierviz.inspection.orders import ORDERS
from hierviz.inspection.outcomes import OUTCOMES, outcomes_for, outcomes_help
from hierviz.inspection.places import PLACES
from hierviz.ui import choices, controls
from hierviz.ui.links import FILTERS, PLACE_IN_LIST
from hierviz.ui.pickers import choose_node, choose_other_run
from hierviz.ui.selection import Selection, ShownRun

OTHER_RUN = FILTERS + "other"
# Another list opens on its own first example.
_ANEW: dict[str, Any] = {"resets": PLACE_IN_LIST}
_ORDERS_HELP = (
    "Instructive: the answer depends most on the threshold. "
    "Least confident leaf: the model's best guess at a class is the most doubtful."
)
_SEVERE_HELP = "Severe: the label and the answer meet only high up in the tree."


@dataclass(frozen=True)
class Filters:
    options: dict[str, Any]
    """For `find_examples`."""
    words: list[str]
    """The conditions that are out of sight."""
    other: ShownRun | None


def choose_filters(selection: Selection, run: ShownRun) -> Filters:
    outcomes = {name: words.capitalize() for name, words in outcomes_for(run.result).items()}
    orders = {name: order.title for name, order in ORDERS.items() if run.has_labels or not order.needs_labels}
    sides = {"label": "label", "prediction": "answer"} if run.has_labels else {"prediction": "answer"}
    if not run.has_labels:
        _rule_out_labels()
    options: dict[str, Any] = {
        "outcome": controls.select_several(
            "Outcome" if run.has_labels else "Answer",
            FILTERS + "outcome",
            outcomes,
            [],
            placeholder="Any",
            help=outcomes_help(run.result),
            width=170,
            **_ANEW,
        ),
        "search": controls.text(
            "Search", FILTERS + "search", placeholder="Text, id or class", width=160, **_ANEW
        ),
        "order": _select(
            "Order",
            "order",
            orders,
            "instructive",
            help=f"{_ORDERS_HELP} {_SEVERE_HELP}" if run.has_labels else _ORDERS_HELP,
        ),
    }
    words = []
    with st.popover("More filters", icon=":material/filter_alt:"):
        tree = run.result.tree
        for side, word in sides.items():
            with st.container(horizontal=True):
                place = _select(f"The {word} is", f"{side}_place", PLACES)
                label = f"{word.capitalize()}'s node"
                node = choose_node(label, FILTERS + side, tree, none="Any", width=200, **_ANEW)
            if node is not None:
                options |= {side: tree.ids[node], f"{side}_place": place}
                words.append(f"{word} {PLACES[place]} {tree.names[node]}")
        options["groups"] = _choose_group(run.result)
        words += [f"{column}: {value_title(value)}" for column, value in options["groups"].items()]
        if other := choose_other_run(selection, run, "Disagrees with", OTHER_RUN, **_ANEW):
            words.append(f"disagreeing with {other.marked_title}")
    return Filters(options, words, other)


def _rule_out_labels() -> None:
    choices.rule_out(FILTERS + "outcome", OUTCOMES)
    choices.rule_out(FILTERS + "order", ORDERS)
    wanted = [node for node in choices.all_chosen(FILTERS + "label") if node]
    choices.rule_out(FILTERS + "label", wanted)
    choices.record("Label's node", FILTERS + "label", [], wanted, "every example")


def _select(label: str, name: str, titles: dict[str, str], default: str | None = None, **options: Any) -> str:
    return controls.select(label, FILTERS + name, titles, default, width=200, **_ANEW | options)


def _choose_group(run: AnyRun) -> dict[str, str]:
    titles = {column: column for column in group_columns(run)}
    if not (titles or choices.chosen(FILTERS + "group")):
        return {}
    with st.container(horizontal=True):
        column = _select("Group", "group", {"": "Any"} | titles, resets=(FILTERS + "value", *PLACE_IN_LIST))
        if not column:
            return {}
        values = {value: value_title(value) for value in groups_of(run, column)[1]}
        return {column: _select("Value", "value", values)}
