"""The parts of the Curves page."""

from dataclasses import replace

import streamlit as st

from hierviz.core.metrics import METRICS
from hierviz.core.parametrisations import PARAMETRISATIONS
from hierviz.evaluation.conditions import marked
from hierviz.evaluation.properties import check_properties
from hierviz.evaluation.suggestions import other_parametrisations
from hierviz.evaluation.wording import operating_point, percentage
from hierviz.inspection import find_examples
from hierviz.plots import plot_curves
from hierviz.ui import choices
from hierviz.ui.charts import show_threshold_chart
from hierviz.ui.links import open_examples, open_mistakes, open_subtree
from hierviz.ui.messages import showing_errors
from hierviz.ui.pickers import choose_run
from hierviz.ui.run_lines import show_run_lines
from hierviz.ui.selection import Selection, ShownRun, reading_choice


def show_links(selection: Selection) -> None:
    """From the chosen point of one run to what lies behind it."""
    evaluation = choose_run(selection, "Look into").evaluation
    wrong = len(find_examples(evaluation, selection.threshold, outcome="wrong"))
    st.button(
        f"See the {percentage(wrong / len(evaluation))} wrong" if wrong else "See its examples",
        icon=":material/search:",
        on_click=open_mistakes if wrong else open_examples,
    )
    st.button(
        "Where in the tree",
        icon=":material/account_tree:",
        on_click=open_subtree,
        args=[evaluation.tree.ids[0]],
    )


def show_chart(selection: Selection, x: str, y: str) -> None:
    figure = plot_curves(
        {run.title: run.evaluation for run in selection.runs},
        x,
        y,
        threshold=selection.threshold,
        colours={run.title: run.colour for run in selection.runs},
    )
    alt = "A trade-off curve for each run. The summary table below has their figures."
    show_threshold_chart(figure, "curves", alt, runs=[run.name for run in selection.runs], height=440)
    explained = (
        f"**{METRICS[name].title}**: {METRICS[name].help}"
        for name in dict.fromkeys((y, x))
        if name in METRICS
    )
    st.caption(
        " ".join([*explained, "Lines are dashed below τ = 0.5. Click on a curve to set the threshold."])
    )


def show_operating_points(selection: Selection) -> None:
    show_run_lines(
        (run.colour, marked(run.title, run.evaluation), operating_point(run.evaluation, selection.threshold))
        for run in selection.runs
    )


def show_parametrisation(run: ShownRun) -> None:
    """Lets the user try another reading of a run's scores. The project is not changed."""
    if not run.evaluation.predictions.has_scores:
        kind = PARAMETRISATIONS[run.evaluation.parametrisation]
        st.caption(f"**{kind.title}**: {kind.help} This run has only its fronts, so it has no other reading.")
        st.latex(kind.formula)
        return
    choice, checks = st.columns([3, 2])
    with choice, showing_errors():
        stored = replace(run.evaluation.predictions.readout, parametrisation=run.stored.run.parametrisation)
        fitting = other_parametrisations(stored)
        offered = {name: PARAMETRISATIONS[name].title for name in fitting}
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
        for check in check_properties(run.evaluation):
            always = check.rows_holding == check.rows_checked
            sign = ":green[:material/check:]" if always else ":orange[:material/close:]"
            count = (
                f"{'all' if always else f'{check.rows_holding:,} of the'} {check.rows_checked:,} rows checked"
            )
            reason = ", by construction" if check.is_guaranteed and always else ""
            st.markdown(f"{sign} {check.statement}  \n:small[:gray[Holds in {count}{reason}]]")
