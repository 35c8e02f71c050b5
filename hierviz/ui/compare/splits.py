"""The same runs on several splits, such as seen classes beside unseen ones."""

from dataclasses import replace

import streamlit as st

from hierviz.analysis.comparison import Comparison
from hierviz.analysis.comparison.tables import figure_cells
from hierviz.errors import merged_warnings
from hierviz.plots.comparisons import plot_splits
from hierviz.project.comparing import runs_on
from hierviz.project.manifest import distinct_titles
from hierviz.ui import choices
from hierviz.ui.charts import show_figure
from hierviz.ui.compare.contest import Contest
from hierviz.ui.compare.results import show_cells
from hierviz.ui.messages import plain, show_warnings, showing_errors
from hierviz.ui.selection import Selection, evaluated


def show_splits(selection: Selection, contest: Contest, y: str) -> None:
    manifest = selection.manifest
    titles = distinct_titles(
        {name: split.title for name, split in manifest.splits.items() if runs_on(manifest, name)}
    )
    if len(titles) < 2:
        st.info("This project has one split. On the Data page, add the same runs' scores on other examples.")
        return
    others = sorted(
        titles.keys() - {selection.split}, key=lambda name: (not manifest.splits[name].unseen, name)
    )
    splits = choices.select_several("Splits", "splits", titles, [selection.split, others[0]], width=420)
    comparisons = {titles[split]: found for split in splits if (found := _on(split, selection, contest))}
    if not comparisons:
        st.info("Choose splits that these runs have scores for.")
        return

    show_figure(
        plot_splits(comparisons, y, colours=contest.colours), "splits", "The runs' curves on each split."
    )
    for title, comparison in comparisons.items():
        st.markdown(f"**{plain(title)}**")
        show_cells(figure_cells(comparison), contest)
        warnings = {
            name: [w for run in seeds for w in run.warnings] for name, seeds in comparison.runs.items()
        }
        show_warnings(merged_warnings(warnings))


def _on(split: str, selection: Selection, contest: Contest) -> Comparison | None:
    entry, present = selection.manifest.splits[split], runs_on(selection.manifest, split)
    groups = {}
    for title, runs in contest.groups.items():
        with showing_errors(f"{title}, on {entry.title}"):
            sources = [
                replace(run.source, split_name=split, split=entry) for run in runs if run.name in present
            ]
            if sources:
                groups[title] = [evaluated(source, title) for source in sources]
    return Comparison(groups, levels=contest.comparison.levels) if groups else None
