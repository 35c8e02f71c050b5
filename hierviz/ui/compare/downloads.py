"""The tables, curves and report as files. Each is made only when it is asked for."""

from collections.abc import Callable, Iterable
from functools import partial

import streamlit as st

from hierviz.comparison import Differences, curve_points, table_text
from hierviz.core.metrics import Metric
from hierviz.io.export import csv_bytes
from hierviz.plots.report import Report
from hierviz.ui import controls
from hierviz.ui.compare.contest import Contest
from hierviz.ui.selection import Selection

_TABLE_FILES = {"CSV": "table.csv", "Markdown": "table.md", "LaTeX": "table.tex"}
# About 250 MB of text, which the server has to hold.
_MOST_POINTS = 1_000_000


def show_downloads(selection: Selection, contest: Contest, differences: Differences | None) -> None:
    comparison = contest.comparison

    def report() -> str:
        sources = [run.source for run in selection.runs if run.rule is None]
        ready = differences or comparison.differences()
        return Report(
            selection.manifest.title, comparison, ready, sources, contest.colours, contest.warnings
        ).html()

    with st.container(horizontal=True):
        for label, name in _TABLE_FILES.items():
            _offer(f"Table as {label}", partial(table_text, comparison, label.lower(), differences), name)
        _offer("Report as HTML", report, "report.html", disabled=differences is None)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _offer_curves(selection, comparison._measures.metrics)
    waiting = (
        "The tables will include the differences, and the report can be made, once the intervals are there."
    )
    camera = "The camera button on a chart saves it, as PNG or SVG: choose which at the top of this page."
    st.caption(f"{waiting} {camera}" if differences is None else camera)


def _offer_curves(selection: Selection, metrics: Iterable[Metric]) -> None:
    titles = {run.name: run.title for run in selection.runs}
    points = sum(len(run.evaluation._labelled.fronts.nodes) for run in selection.runs)
    if len(titles) > 1 and points <= _MOST_POINTS:
        titles["*"] = "All the chosen runs"
    name = controls.select(
        "Every point of the exact curve of",
        "run-exported",
        titles,
        help="A row for each threshold, with every metric. Large runs are offered only one at a time.",
        width=320,
    )
    runs = {run.title: run.evaluation for run in selection.runs if name in (run.name, "*")}
    _offer("Curve as CSV", lambda: csv_bytes(curve_points(runs, metrics=metrics)), "curve.csv")


def _offer(label: str, make: Callable[[], str | bytes], name: str, disabled: bool = False) -> None:
    st.download_button(label, make, name, icon=":material/download:", on_click="ignore", disabled=disabled)
