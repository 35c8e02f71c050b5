"""Choosing a run, a metric or a node, in the same way on every page."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import streamlit as st

from hierviz.core.curves import AREAS, THRESHOLD
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.metrics import LABEL_FREE, METRIC_CATALOGUE, Metric
from hierviz.errors import counted
from hierviz.inspection.naming import find_nodes, node_titles
from hierviz.ui import choices, controls
from hierviz.ui.headings import bold
from hierviz.ui.messages import plain
from hierviz.ui.selection import Selection, ShownRun
from hierviz.ui.twins import stored_name

_MOST_LISTED, _MOST_MATCHES = 3000, 100
_LONGEST_TITLE = 48


def metric_titles(metrics: Iterable[Metric]) -> dict[str, str]:
    return {metric.name: metric.title for metric in metrics}


def metric_in_words(metric: Metric) -> str:
    """In Markdown. A plug-in's words stay text."""
    return f"{bold(metric.title)}: {plain(metric.help)}"


def _metrics_help(metrics: Iterable[Metric]) -> str:
    return "\n".join(f"- {metric_in_words(metric)}" for metric in metrics)


def choose_metric(label: str, name: str, **options: Any) -> str:
    metrics = METRIC_CATALOGUE.offered().values()
    return controls.select(label, name, metric_titles(metrics), help=_metrics_help(metrics), **options)


def choose_further_metrics() -> list[str]:
    """For a comparison, which always has recall, correct and precision."""
    metrics = [one for name, one in METRIC_CATALOGUE.offered().items() if name not in ("recall", *AREAS)]
    about = f"Each gets a curve, columns in the tables, and intervals.\n\n{_metrics_help(metrics)}"
    return controls.select_several(
        "Further metrics",
        "compare.metrics",
        metric_titles(metrics),
        [],
        help=about,
        placeholder="None",
        width=220,
    )


def choose_axes() -> tuple[str, str]:
    return _choose_axes(METRIC_CATALOGUE.offered().values(), "recall", "correct")


def choose_unlabelled_axes() -> tuple[str, str]:
    for axis in "xy":
        choices.rule_out(axis, METRIC_CATALOGUE.offered())
    return _choose_axes(LABEL_FREE.values(), THRESHOLD, "answer_rate")


def _choose_axes(metrics: Collection[Metric], usual_x: str, usual_y: str) -> tuple[str, str]:
    titles, about = metric_titles(metrics), _metrics_help(metrics)
    with st.container(horizontal=True, width="content", gap="xsmall"):
        y = controls.select("Vertical axis", "y", titles, usual_y, help=about, width=160)
        x = controls.select("Horizontal axis", "x", titles | {THRESHOLD: "Threshold"}, usual_x, width=160)
    return x, y


def choose_run(selection: Selection, label: str = "Run", swaps_with: str | None = None) -> ShownRun:
    """`swaps_with` names the choice of another run. If that one is picked here, the two change places."""

    def swap(old: str, new: str) -> None:
        if swaps_with and choices.chosen(swaps_with) == new:
            choices.choose(swaps_with, old)

    runs = {run.name: run for run in selection.runs}
    # Where a twin is no longer shown, its run is.
    default = stored_name(choices.chosen(choices.RUN) or "")
    return runs[controls.select(label, choices.RUN, _titles(runs), default, on_change=swap, width=200)]


def choose_other_run(
    selection: Selection, run: ShownRun, label: str, name: str, *, is_paired: bool = True, **options: Any
) -> ShownRun | None:
    """If it `is_paired` example by example, a run that is pooled in another way is not offered."""
    others = {other.name: other for other in selection.runs if other is not run}
    if is_paired and (unlike := [one for one in others if not run.pairs_with(others[one])]):
        others = {one: others[one] for one in others if one not in unlike}
        choices.rule_out(name, unlike, "is not pooled alike, and has other examples")
        note = "A run that is not pooled alike has other examples, so it is not offered."
        options["help"] = f"{options.get('help', '')} {note}".strip()
    if not (others or choices.chosen(name)):
        return None
    return others.get(controls.select(label, name, {"": "None"} | _titles(others), **options))


def _titles(runs: Mapping[str, ShownRun]) -> dict[str, str]:
    """A list is as wide as its longest entry. Long marks are left to the figures, which all have them."""
    fit = all(len(run.marked_title) <= max(_LONGEST_TITLE, len(run.title)) for run in runs.values())
    return {name: run.marked_title if fit else run.title for name, run in runs.items()}


def choose_node(
    label: str, name: str, tree: Hierarchy, *, none: str | None = None, **options: Any
) -> int | None:
    """A position, found by typing a name. `none` is the title of choosing no node; without it, the root."""
    if len(tree) <= _MOST_LISTED:
        titles = tree._memo.get(_every_title, (), lambda: _every_title(tree))
    else:
        # A browser can't hold a list of them all.
        words = controls.text(f"{label}: search", f"{name}.search", placeholder="A name or an id", **options)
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
    node = controls.select(label, name, titles if none is None else {"": none} | titles, **options)
    return tree.index(node) if node in titles else None


def _every_title(tree: Hierarchy) -> dict[str, str]:
    titles = node_titles(tree, [node for level in tree.levels for node in level])
    return {tree.ids[node]: title for node, title in titles.items()}
