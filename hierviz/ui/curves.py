"""The parts of the Curves page."""

import streamlit as st

from hierviz.analysis.evaluation import THRESHOLD
from hierviz.analysis.wording import marked, operating_point
from hierviz.core.metrics import METRICS
from hierviz.core.parametrisations import PARAMETRISATIONS
from hierviz.plots import plot_curves
from hierviz.ui import choices
from hierviz.ui.charts import show_figure
from hierviz.ui.messages import showing_errors
from hierviz.ui.run_lines import show_run_lines
from hierviz.ui.selection import Selection, ShownRun, reading_choice

_CHART = "curves"


def choose_axes() -> tuple[str, str]:
    titles = {name: metric.title for name, metric in METRICS.items()}
    explanations = "\n".join(f"- **{metric.title}**: {metric.help}" for metric in METRICS.values())
    with st.container(horizontal=True):
        y = choices.select("Vertical axis", "y", titles, "correct", help=explanations, width=220)
        across = titles | {THRESHOLD: "Threshold"}
        x = choices.select("Horizontal axis", "x", across, "recall", help=explanations, width=220)
    return x, y


def show_chart(selection: Selection, x: str, y: str) -> None:
    figure = plot_curves(
        {run.title: run.evaluation for run in selection.runs},
        x,
        y,
        threshold=selection.threshold,
        colours={run.title: run.colour for run in selection.runs},
    )
    show_figure(
        figure,
        key=_CHART,
        height=440,
        on_select=_take_clicked_threshold,
        selection_mode="points",
        alt="A trade-off curve for each run. The summary table below has their figures.",
    )
    explained = (
        f"**{METRICS[name].title}**: {METRICS[name].help}"
        for name in dict.fromkeys((y, x))
        if name in METRICS
    )
    st.caption(
        " ".join([*explained, "Lines are dashed below τ = 0.5. Click on a curve to set the threshold."])
    )


def _take_clicked_threshold() -> None:
    for point in st.session_state[_CHART]["selection"]["points"]:
        if threshold := point.get("customdata", [""])[0]:
            choices.choose("threshold", threshold)


def show_operating_points(selection: Selection) -> None:
    show_run_lines(
        (run.colour, marked(run.title, run.evaluation), operating_point(run.evaluation, selection.threshold))
        for run in selection.runs
    )


def show_parametrisation(run: ShownRun) -> None:
    """Lets the user try another reading of a run's scores. The project is not changed."""
    choice, checks = st.columns([3, 2])
    with choice, showing_errors():
        offered = {name: PARAMETRISATIONS[name].title for name in run.stored.fitting_parametrisations()}
        name = choices.select(
            "Read its scores as",
            reading_choice(run.name),
            offered,
            run.stored.run.parametrisation,
            help="Only those that fit the width of the scores are offered. The project is not changed.",
        )
        st.caption(PARAMETRISATIONS[name].help)
        st.latex(PARAMETRISATIONS[name].formula)
    with checks, showing_errors():
        for check in run.source.properties():
            always = check.rows_holding == check.rows_checked
            sign = ":green[:material/check:]" if always else ":orange[:material/close:]"
            count = (
                f"{'all' if always else f'{check.rows_holding:,} of the'} {check.rows_checked:,} rows checked"
            )
            reason = ", by construction" * (check.is_guaranteed and always)
            st.markdown(f"{sign} {check.statement}  \n:small[:gray[Holds in {count}{reason}]]")
