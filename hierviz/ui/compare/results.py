"""The curves, the table and the differences."""

import streamlit as st

from hierviz.comparison import Comparison, Differences
from hierviz.comparison.comparisons import group_title
from hierviz.comparison.differences import UNPAIRED
from hierviz.comparison.tables import (
    difference_cells,
    explanations,
    figure_cells,
    leader,
    verdict,
)
from hierviz.core.curves import AREAS
from hierviz.core.metrics import METRICS
from hierviz.plots.cells import COLOURS_NOTE
from hierviz.plots.comparisons import curves_note, plot_comparison, plot_differences
from hierviz.ui import choices
from hierviz.ui.charts import show_figure
from hierviz.ui.compare.contest import BASELINE, Contest
from hierviz.ui.compare.downloads import show_downloads
from hierviz.ui.compare.intervals import differences_if_ready, show_progress
from hierviz.ui.messages import plain, progress_bar, show_warnings
from hierviz.ui.run_lines import show_run_lines
from hierviz.ui.selection import Selection
from hierviz.ui.tables import show_cells

VERTICAL_AXES = {name: METRICS[name].title for name in AREAS}


def show_results(selection: Selection, contest: Contest, multiples_of: str | None) -> None:
    comparison = contest.comparison
    measure(comparison)
    figure = plot_comparison(comparison, multiples_of, multiples=bool(multiples_of), colours=contest.colours)
    show_figure(
        figure, "comparison", "Each run's curve against recall. The table below has their figures.", wide=True
    )
    note = curves_note(comparison)
    if multiples_of and len(comparison.runs) > 1:
        note += " The baseline is in grey."
    st.caption(note)
    with st.container():
        selection.show_warnings()
        show_warnings(contest.warnings)

    st.subheader("Summary", anchor=False)
    show_cells(figure_cells(comparison))
    explain_table(comparison)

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
    show_downloads(selection, contest, differences)


def measure(comparison: Comparison) -> None:
    with progress_bar("Measuring the runs") as progress:
        comparison.table(progress=progress)


def explain_table(comparison: Comparison) -> None:
    with st.expander("What the axes and columns mean"):
        st.markdown(
            "\n".join(f"- **{plain(name)}**: {words}" for name, words in explanations(comparison).items())
        )


def _show_differences(contest: Contest, differences: Differences) -> None:
    comparison = contest.comparison
    show_warnings(f"{title} {UNPAIRED}." for title in differences.unpaired)
    if not differences.titles:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(plain(verdict(comparison, differences)))
        if (best := leader(comparison)) != comparison.baseline and len(comparison.runs) > 2:
            st.button(
                "Make it the baseline",
                help="To see whether its lead over each other run is significant.",
                on_click=choices.choose,
                args=[BASELINE, contest.groups[best][0].name],
            )
    show_cells(difference_cells(comparison, differences), COLOURS_NOTE)
    figure = plot_differences(comparison, differences, colours=contest.colours)
    show_figure(
        figure,
        "differences",
        "Each run minus the baseline, along recall. The words below describe it.",
        wide=True,
    )
    y = choices.select("In words, at equal recall", "compare.words", VERTICAL_AXES, width=200)
    show_run_lines(
        (contest.colours[title], group_title(title, comparison.runs[title]), differences.in_words(title, y))
        for title in differences.titles
    )
