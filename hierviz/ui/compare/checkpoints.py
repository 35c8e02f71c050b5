"""Each model's checkpoints along the step, and which is the best."""

import streamlit as st

from hierviz.comparison.cells import figure_cells
from hierviz.comparison.checkpoints import OPTIMISTIC
from hierviz.plots.checkpoints import STEPS_NOTE, checkpoints_drawing, checkpoints_note, steps_drawing
from hierviz.plots.style import colour_at
from hierviz.project.checkpoints import (
    evaluate_series,
    runs_in,
    series_among,
    splits_with_steps,
    warnings_of_runs,
    with_steps,
)
from hierviz.project.folder import Folder
from hierviz.project.loading import lacks_labels
from hierviz.ui import choices, controls
from hierviz.ui.charts import choose_image_format, show_drawing
from hierviz.ui.compare.contest import FIGURE, choose_levels
from hierviz.ui.devices import choose_device, chosen_device
from hierviz.ui.headings import Say, bold
from hierviz.ui.labels import show_need
from hierviz.ui.links import COMPARE_VIEW
from hierviz.ui.messages import plain, progress_bar, show_warnings
from hierviz.ui.pickers import choose_further_metrics
from hierviz.ui.selection import choose_split
from hierviz.ui.tables import show_cells

_MODELS_AT_FIRST = 6


def show_checkpoints(folder: Folder, answer: Say) -> None:
    """Of every step of the chosen models, whichever runs the other views show."""
    manifest = folder.manifest()
    with st.sidebar:
        split = choose_split(folder, manifest, splits_with_steps(manifest))
        offered = series_among(manifest, with_steps(manifest, split))
        titles = {title: title for title in offered}
        chosen = controls.select_several("Models", "runs.series", titles, list(titles)[:_MODELS_AT_FIRST])
        choose_device()
    if lacks_labels(folder, manifest, split):
        show_need(manifest, split, "Judging checkpoints")
        return

    with st.container(horizontal=True):
        figure_place, levels, metrics = (
            st.container(width="content"),
            choose_levels(),
            choose_further_metrics(),
        )
        choose_image_format()
    names = [name for title in chosen for name in runs_in(offered[title])]
    with st.container():
        with progress_bar("Evaluating checkpoints") as progress:
            models, warnings = evaluate_series(
                folder, manifest, split, names, levels, metrics, chosen_device(), progress
            )
        show_warnings(warnings)
    if not chosen:
        st.info("Choose one or more models in the sidebar.")
    if not models:
        return

    figures = next(iter(models.values()))._comparison._figures
    with figure_place:
        titles = {name: figure.title for name, figure in figures.items()}
        name = controls.select("Best by", FIGURE, titles, "AC", width=150)
    findings = [f"{bold(title)}: {plain(model._finding(name))}" for title, model in models.items()]
    answer("  \n".join([*findings, OPTIMISTIC]))
    if len(models) > 1:
        colours = {title: colour_at(number) for number, title in enumerate(offered)}
        alt = "Each model's figure against the step. The tables below have the same."
        show_drawing(steps_drawing(models, name, colours), "steps", alt, STEPS_NOTE)
    alt = "For each model, correct against recall at each step, and the figure against the step."
    note = plain(checkpoints_note(figures[name]))
    show_drawing(checkpoints_drawing(models, name), "checkpoints", alt, note, wide=True)
    # Below the figures, as early checkpoints often have many.
    show_warnings(warnings_of_runs(models))

    best = {title: step for title, model in models.items() if (step := model.best(name)) is not None}
    if runs := [run for title, step in best.items() for run in offered[title][step]]:
        stepless = [run for run in manifest.runs_on(split) if manifest.runs[run].step is None]
        st.button(
            "Compare the best checkpoints",
            icon=":material/star:",
            help="Chooses them for every page, with the runs that have no step. Then pick another split, for "
            "figures that are not optimistic.",
            on_click=_choose,
            args=[[*runs, *stepless]],
        )
    for title, model in models.items():
        with st.expander(plain(f"{title}: every figure at each step"), expanded=len(models) == 1):
            show_cells(figure_cells(model._comparison))


def _choose(runs: list[str]) -> None:
    choices.choose(choices.RUNS, *runs)
    choices.choose(choices.RUN, runs[0])
    choices.choose(COMPARE_VIEW, "overlaid")
