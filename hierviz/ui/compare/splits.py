"""The same runs on several splits, such as seen classes beside unseen ones."""

import streamlit as st

from hierviz.comparison import Comparison
from hierviz.comparison.cells import figure_cells
from hierviz.comparison.comparisons import group_title
from hierviz.comparison.verdicts import deciding_figure, leader
from hierviz.evaluation.wording import point_text
from hierviz.plots.comparisons import curves_note, splits_drawing
from hierviz.project.loading import lacks_labels
from hierviz.project.manifest import distinct_titles
from hierviz.ui import choices, controls
from hierviz.ui.charts import show_drawing
from hierviz.ui.compare.contest import Contest
from hierviz.ui.compare.results import explain_table, measure
from hierviz.ui.headings import Say, bold
from hierviz.ui.messages import plain, show_warnings, showing_errors
from hierviz.ui.selection import Selection
from hierviz.ui.tables import show_cells


def choose_splits(selection: Selection) -> dict[str, str]:
    """Their names and titles: at first the sidebar's and another, by preference one of unseen classes."""
    manifest = selection.manifest
    titles = distinct_titles(
        {name: split.title for name, split in manifest.splits.items() if manifest.runs_on(name)}
    )
    folder = selection.runs[0].source.folder
    unlabelled = {name: titles.pop(name) for name in list(titles) if lacks_labels(folder, manifest, name)}
    choices.rule_out("splits", unlabelled)
    about = (
        plain(f"Not offered, for want of labels: {', '.join(unlabelled.values())}.") if unlabelled else None
    )
    others = [name for name in titles if name != selection.split]
    others.sort(key=lambda name: not manifest.splits[name].unseen)
    names = controls.select_several(
        "Splits", "splits", titles, [selection.split, *others[:1]], help=about, width=330
    )
    return {name: titles[name] for name in names}


def show_splits(selection: Selection, contest: Contest, splits: dict[str, str], y: str, answer: Say) -> None:
    if len(selection.manifest.splits) < 2:
        st.info("This project has one split. On the Data page, add the same runs' scores on other examples.")
        return
    comparisons = {
        title: found for split, title in splits.items() if (found := _on(split, selection, contest))
    }
    if not comparisons:
        st.info("Choose splits that these runs have scores for.")
        return

    for comparison in comparisons.values():
        measure(comparison)
    figure = deciding_figure(contest.comparison)
    bests = (_best_on(title, found, figure.name) for title, found in comparisons.items())
    answer(f"The highest {figure.title} is {'; '.join(bests)}.")
    point = point_text(selection.point) + (
        " or the nearest to it" if selection.point.kind == "recall" else ""
    )
    show_drawing(
        splits_drawing(comparisons, y, contest.colours, selection.point),
        "splits",
        "The runs' curves on each split.",
        f"{curves_note(contest.comparison)} A disc marks {point}, on each split.",
        wide=True,
    )
    show_warnings(contest.warnings)
    for title, comparison in comparisons.items():
        st.subheader(plain(title), anchor=False)
        show_cells(figure_cells(comparison))
        if missing := [name for name in contest.groups if name not in comparison.runs]:
            st.caption(plain(f"No result on this split: {', '.join(missing)}."))
        show_warnings(comparison._warnings())
    explain_table(contest.comparison)


def _best_on(split: str, comparison: Comparison, figure: str) -> str:
    best = leader(comparison)
    name = bold(group_title(best, comparison.runs[best]))
    return f"{comparison.table()[figure][best]:.1%} on {plain(split)}, by {name}"


def _on(split: str, selection: Selection, contest: Contest) -> Comparison | None:
    entry, present = selection.manifest.splits[split], selection.manifest.runs_on(split)
    groups = {}
    for title, runs in contest.groups.items():
        with showing_errors(f"{title}, on {entry.title}"):
            if seeds := [selection.evaluation_on(run, split) for run in runs if run.stored_name in present]:
                groups[title] = seeds
    measures = contest.comparison._measures
    return Comparison(groups, levels=measures.levels, metrics=measures.metrics) if groups else None
