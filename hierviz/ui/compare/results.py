"""The verdict, the curves, the tables and the differences."""

import streamlit as st

from hierviz.comparison import Comparison, Differences
from hierviz.comparison.cells import difference_tables, figure_cells
from hierviz.comparison.comparisons import group_title
from hierviz.comparison.differences import UNFAIR, UNPAIRED
from hierviz.comparison.tables import explanations, point_cells
from hierviz.comparison.verdicts import deciding_figure, leader, verdict
from hierviz.evaluation.wording import point_text
from hierviz.io.cells import COLOURS_NOTE
from hierviz.plots.comparisons import comparison_drawing, curves_note, differences_drawing
from hierviz.plots.gaps import plot_gaps
from hierviz.ui import choices, controls
from hierviz.ui.charts import show_drawing, show_figure
from hierviz.ui.compare.contest import BASELINE, FIGURE, Contest
from hierviz.ui.compare.downloads import show_downloads
from hierviz.ui.compare.intervals import differences_if_ready, show_progress
from hierviz.ui.headings import Say, bold
from hierviz.ui.messages import plain, progress_bar, show_warnings
from hierviz.ui.pickers import metric_titles
from hierviz.ui.run_lines import show_run_lines
from hierviz.ui.selection import Selection, show_warnings_of
from hierviz.ui.tables import show_cells


def show_results(selection: Selection, contest: Contest, multiples_of: str | None, answer: Say) -> None:
    comparison = contest.comparison
    with st.container():
        measure(comparison)
        differences = differences_if_ready(comparison)
        answer(plain(verdict(comparison, differences)))
        show_warnings_of(*selection.runs)
        show_warnings(contest.warnings)
        if any(run.source.run.step is not None for run in selection.runs):
            st.caption("A checkpoint that was chosen as the best on this split has optimistic figures here.")
    with st.container():
        if len(comparison.runs) == 1:
            st.info("Choose another run in the sidebar to compare with this one.")
        else:
            _show_gaps(contest, differences)

    st.subheader("The curves", anchor=False)
    note = curves_note(comparison)
    if multiples_of and len(comparison.runs) > 1:
        note += " The baseline is in grey."
    show_drawing(
        comparison_drawing(comparison, multiples_of, bool(multiples_of), contest.colours, selection.point),
        "comparison",
        "Each run's curve against recall. The table below has their figures.",
        f"{note} A disc marks the operating point.",
        wide=True,
    )
    st.subheader(f"At {point_text(selection.point)}", anchor=False)
    show_cells(point_cells(comparison, selection.point))

    st.subheader("Summary", anchor=False)
    show_cells(figure_cells(comparison))
    explain_table(comparison)
    with st.container():
        if differences is not None and differences.titles:
            _show_differences(contest, differences)
    st.subheader("Export", anchor=False)
    show_downloads(selection, contest, differences)


def _show_gaps(contest: Contest, differences: Differences | None) -> None:
    comparison, figures = contest.comparison, contest.comparison._figures
    with st.container(horizontal=True, vertical_alignment="center"):
        titles = {name: figure.title for name, figure in figures.items()}
        usual = deciding_figure(comparison).name
        name = controls.select("Figure", FIGURE, titles, usual, width=150, label_visibility="collapsed")
        is_fair = differences is None or differences._are_all_fair()
        meaning = "One that leaves out 0 is a real difference" if is_fair else UNFAIR
        st.caption(f"{plain(figures[name].help)} Bars are 95% intervals. {meaning}.")
        if (best := leader(comparison)) != comparison.baseline and len(comparison.runs) > 2:
            st.button(
                "Make the best the baseline",
                help="To see whether its lead over each other run is significant.",
                on_click=choices.choose,
                args=[BASELINE, contest.groups[best][0].name],
            )
    figure = plot_gaps(comparison, differences, name, contest.colours)
    show_figure(figure, "gaps", "Each run minus the baseline, with its interval. A table below has the same.")
    if len({run.predictions.readout.pool_by for runs in contest.groups.values() for run in runs}) > 1:
        st.caption(
            "A pooled run counts groups and a plain one counts rows, so whole groups are resampled. A "
            "difference may also come from the groups' sizes, and from any that are not scored."
        )
    if differences is None:
        show_progress()
    else:
        show_warnings(f"{title} {UNPAIRED}." for title in differences.unpaired)
        if points := list(differences.at_same_recall().index):
            st.caption(
                "A run that is one point has no curve, so its areas and R@C count that point alone. It is "
                "fairer to compare how often the two are correct at the same recall:"
            )
            _show_words(contest, differences, points, "correct")


def measure(comparison: Comparison) -> None:
    with progress_bar("Measuring the runs") as progress:
        comparison.table(progress=progress)


def explain_table(comparison: Comparison) -> None:
    with st.expander("What the axes and columns mean"):
        st.markdown(
            "\n".join(f"- {bold(name)}: {plain(words)}" for name, words in explanations(comparison).items())
        )


def _show_differences(contest: Contest, differences: Differences) -> None:
    comparison = contest.comparison
    st.subheader("Differences from the baseline", anchor=False)
    for cells in difference_tables(differences):
        show_cells(cells, COLOURS_NOTE)
    show_drawing(
        differences_drawing(comparison, differences, colours=contest.colours),
        "differences",
        "Each run minus the baseline, along recall. The words below describe it.",
        wide=True,
    )
    axes = metric_titles(comparison._measures.envelopes)
    y = controls.select("In words, at equal recall", "compare.words", axes, width=200)
    _show_words(contest, differences, differences.titles, y)


def _show_words(contest: Contest, differences: Differences, titles: list[str], y: str) -> None:
    runs = contest.comparison.runs
    show_run_lines(
        (contest.colours[title], group_title(title, runs[title]), differences.in_words(title, y))
        for title in titles
    )
