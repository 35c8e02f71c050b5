"""The curves, the table and the differences, and their downloads."""

from collections.abc import Callable
from functools import partial

import numpy as np
import streamlit as st

from hierviz.analysis.comparison import Differences, curve_points, table_text
from hierviz.analysis.comparison.differences import UNPAIRED
from hierviz.analysis.comparison.tables import Cells, difference_cells, figure_cells
from hierviz.analysis.comparison.weighted import figures_for
from hierviz.io.export import csv_bytes
from hierviz.plots.comparisons import plot_comparison, plot_differences
from hierviz.plots.report import Report
from hierviz.ui.charts import show_figure
from hierviz.ui.compare.contest import Contest
from hierviz.ui.compare.intervals import differences_if_ready, show_progress
from hierviz.ui.messages import show_warnings
from hierviz.ui.run_lines import show_run_lines
from hierviz.ui.selection import Selection

_TABLE_FILES = {"CSV": "table.csv", "Markdown": "table.md", "LaTeX": "table.tex"}


def show_results(selection: Selection, contest: Contest, multiples_of: str | None) -> None:
    comparison = contest.comparison
    figure = plot_comparison(comparison, multiples_of, multiples=bool(multiples_of), colours=contest.colours)
    show_figure(figure, "comparison", "Each run's curve against recall. The table below has their figures.")
    has_groups = any(len(seeds) > 1 for seeds in comparison.runs.values())
    notes = ["Lines are dashed below τ = 0.5."] + ["The baseline is in grey."] * bool(multiples_of)
    notes += ["A group's line is the mean of its seeds, in a band of one standard deviation."] * has_groups
    st.caption(" ".join(notes))
    selection.show_warnings()

    st.subheader("Figures", anchor=False)
    show_cells(figure_cells(comparison), contest)
    st.caption(
        "In percent, but for mistake severity. The best of each column is bold; "
        "hover over its name to learn more."
    )

    st.subheader("Differences from the baseline", anchor=False)
    differences = differences_if_ready(comparison)
    with st.container():
        if len(comparison.runs) == 1:
            st.info("Choose another run in the sidebar to compare with this one.")
        elif differences is None:
            show_progress()
        else:
            _show_differences(contest, differences)
    st.subheader("Export", anchor=False)
    _show_downloads(selection, contest, differences)


def show_cells(cells: Cells, contest: Contest) -> None:
    look = np.where(cells.bold, "font-weight: bold; background-color: rgba(43, 140, 203, 0.18)", "")
    table = cells.text.reset_index()
    columns = {
        figure.title: st.column_config.TextColumn(help=figure.help, alignment="right")
        for figure in figures_for(contest.comparison.levels).values()
    }
    st.dataframe(
        table.style.apply(lambda _: look, axis=None, subset=list(columns)),
        hide_index=True,
        height="content",
        column_config={"Run": st.column_config.TextColumn(pinned=True), **columns},
    )


def _show_differences(contest: Contest, differences: Differences) -> None:
    show_warnings(f"{title} {UNPAIRED}." for title in differences.unpaired)
    if not differences.titles:
        return
    show_cells(difference_cells(contest.comparison, differences), contest)
    st.caption(
        f"With {differences.confidence_level:.0%} intervals, from {differences.resamples:,} paired "
        "resamples of the "
        "examples, and of the seeds of a group. Bold where the interval leaves out 0. Each holds for its own "
        "figure or recall, not for all at once. A single run's says nothing of how another seed would do."
    )
    figure = plot_differences(contest.comparison, differences, colours=contest.colours)
    show_figure(
        figure, "differences", "Each run minus the baseline, along recall. The words below describe it."
    )
    st.caption("In the share of correct answers, at the same recall:")
    show_run_lines(
        (contest.colours[title], title, differences.in_words(title)) for title in differences.titles
    )


def _show_downloads(selection: Selection, contest: Contest, differences: Differences | None) -> None:
    comparison = contest.comparison

    def offer(label: str, make: Callable[[], str | bytes], name: str, disabled: bool = False) -> None:
        st.download_button(
            label, make, name, icon=":material/download:", on_click="ignore", disabled=disabled
        )

    def report() -> str:
        sources = [run.source for run in selection.runs]
        ready = differences or comparison.differences()
        return Report(selection.manifest.title, comparison, ready, sources, contest.colours).html()

    with st.container(horizontal=True):
        for label, name in _TABLE_FILES.items():
            offer(f"Table as {label}", partial(table_text, comparison, label.lower(), differences), name)
        runs = {run.title: run.evaluation for run in selection.runs}
        offer("Exact curves as CSV", lambda: csv_bytes(curve_points(runs)), "curves.csv")
        offer("Report as HTML", report, "report.html", disabled=differences is None)
    st.caption("The camera button on a chart saves it, as PNG or SVG: choose which at the top of this page.")
