"""Choosing a run, a metric or a node, in the same way on every page."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from hierviz.core.curves import THRESHOLD
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.metrics import METRICS
from hierviz.errors import counted
from hierviz.evaluation.conditions import marked
from hierviz.inspection.naming import find_nodes, node_titles
from hierviz.ui import choices
from hierviz.ui.selection import Selection, ShownRun

_MOST_LISTED, _MOST_MATCHES = 3000, 100
METRIC_TITLES = {name: metric.title for name, metric in METRICS.items()}
METRICS_HELP = "\n".join(f"- **{metric.title}**: {metric.help}" for metric in METRICS.values())


def choose_axes() -> tuple[str, str]:
    with st.container(horizontal=True, width="content"):
        y = choices.select("Vertical axis", "y", METRIC_TITLES, "correct", help=METRICS_HELP, width=160)
        across = METRIC_TITLES | {THRESHOLD: "Threshold"}
        x = choices.select("Horizontal axis", "x", across, "recall", help=METRICS_HELP, width=160)
    return x, y


def choose_run(selection: Selection, label: str = "Run") -> ShownRun:
    runs = {run.name: run for run in selection.runs}
    return runs[choices.select(label, choices.RUN, _titles(runs), width=200)]


def choose_other_run(
    selection: Selection, run: ShownRun, label: str, name: str, **options: Any
) -> ShownRun | None:
    others = {other.name: other for other in selection.runs if other is not run}
    return others.get(
        choices.select(label, name, {"": "None"} | _titles(others), disabled=not others, **options)
    )


def _titles(runs: Mapping[str, ShownRun]) -> dict[str, str]:
    return {name: marked(run.title, run.evaluation) for name, run in runs.items()}


def choose_node(
    label: str, name: str, tree: Hierarchy, *, none: str | None = None, **options: Any
) -> int | None:
    """A position, found by typing a name. `none` is the title of choosing no node; without it, the root."""
    if len(tree) <= _MOST_LISTED:
        titles = tree._memo.get(_every_title, (), lambda: _every_title(tree))
    else:
        # A browser can't hold a list of them all.
        words = choices.text(f"{label}: search", f"{name}.search", placeholder="A name or an id", **options)
        found = (
            tree._memo.get(find_nodes, words, lambda: find_nodes(tree, words).tolist(), keep=4)
            if words.strip()
            else []
        )
        current = tree.lookup.identify(choices.chosen(name) or "")
        nodes = [0, *found[:_MOST_MATCHES], current or 0]
        titles = {tree.ids[node]: title for node, title in node_titles(tree, nodes).items()}
        if words.strip():
            shown = f", first {_MOST_MATCHES}" if len(found) > _MOST_MATCHES else ""
            label += f" ({counted(len(found), 'match', 'matches')}{shown})"
    node = choices.select(label, name, titles if none is None else {"": none} | titles, **options)
    return tree.index(node) if node in titles else None


def _every_title(tree: Hierarchy) -> dict[str, str]:
    titles = node_titles(tree, [node for level in tree.levels for node in level])
    return {tree.ids[node]: title for node, title in titles.items()}
