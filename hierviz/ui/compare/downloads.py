"""The tables, curves and report as files. Each is made only when it is asked for."""

from collections.abc import Iterable
from functools import partial

import streamlit as st

from hierviz.comparison import Differences, curve_points, table_text
from hierviz.core.metrics import Metric
from hierviz.io.export import csv_bytes
from hierviz.plots.report import Report
from hierviz.project.checkpoints import checkpoints_of, runs_in, series_among
from hierviz.project.comparing import evaluate_split
from hierviz.project.loading import run_on_split
from hierviz.ui import choices, controls
from hierviz.ui.compare.contest import FIGURE, Contest
from hierviz.ui.devices import chosen_device
from hierviz.ui.downloads import offer_file
from hierviz.ui.selection import Selection

_TABLE_FILES = {"CSV": "table.csv", "Markdown": "table.md", "LaTeX": "table.tex"}
# About 250 MB of text, which the server has to hold.
_MOST_POINTS = 1_000_000


def show_downloads(selection: Selection, contest: Contest, differences: Differences | None) -> None:
    comparison = contest.comparison
    # The click is served outside the page's run, where no choice can be read.
    device, figure = chosen_device(), choices.chosen(FIGURE)

    def report() -> str:
        best_by = figure if figure in comparison._figures else "AC"
        return _report(selection, contest, differences or comparison.differences(), best_by, device).html()

    with st.container(horizontal=True):
        for label, name in _TABLE_FILES.items():
            offer_file(f"Table as {label}", name, partial(table_text, comparison, label.lower(), differences))
        offer_file("Report as HTML", "report.html", report, disabled=differences is None)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _offer_curves(selection, comparison._measures.metrics)
    waiting = (
        "The tables will include the differences, and the report can be made, once the intervals are there."
    )
    camera = "The camera button on a chart saves it, as PNG or SVG: choose which at the top of this page."
    st.caption(f"{waiting} {camera}" if differences is None else camera)


def _report(
    selection: Selection, contest: Contest, differences: Differences, best_by: str, device: str
) -> Report:
    """A chosen checkpoint brings its whole series."""
    manifest, split, comparison = selection.manifest, selection.split, contest.comparison
    folder = selection.runs[0].source.folder
    sources = {run.name: run.source for run in selection.runs if run.rule is None}
    every = map(runs_in, series_among(manifest, manifest.runs_on(split)).values())
    names = [name for series in every if sources.keys() & series for name in series]
    results = evaluate_split(folder, manifest, split, device=device, among=names)
    series, warnings = checkpoints_of(
        manifest, results.evaluations, comparison.levels, comparison._measures.metrics
    )
    unchosen = [
        run_on_split(folder, manifest, name, split) for name in results.evaluations if name not in sources
    ]
    problems = [*contest.warnings, *(results.left_out() if names else []), *warnings]
    return Report(
        manifest.title,
        comparison,
        differences,
        [*sources.values(), *unchosen],
        contest.colours,
        problems,
        series,
        best_by,
    )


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
    offer_file("Curve as CSV", "curve.csv", lambda: csv_bytes(curve_points(runs, metrics=metrics)))
