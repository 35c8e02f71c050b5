"""How a run's scores become confidences, and trying another way. The project is not changed."""

from dataclasses import replace

import streamlit as st

from hierviz.core.parametrisations import PARAMETRISATIONS
from hierviz.evaluation.properties import check_properties
from hierviz.evaluation.suggestions import other_parametrisations
from hierviz.ui import controls
from hierviz.ui.messages import plain, showing_errors
from hierviz.ui.selection import ShownRun, reading_choice


def choose_parametrisation(run: ShownRun) -> None:
    predictions, usual = run.evaluation.predictions, run.stored.run.parametrisation
    if predictions.has_scores:
        fitting = other_parametrisations(replace(predictions.readout, parametrisation=usual))
        controls.select(
            "Parametrisation",
            reading_choice(run.stored_name),
            {name: PARAMETRISATIONS[name].title for name in fitting},
            usual,
            help="How this run's scores become confidences. Those that fit the width of its scores are "
            "offered. The project is not changed.",
            width=170,
        )


def show_parametrisation(run: ShownRun) -> None:
    kind = PARAMETRISATIONS[run.evaluation.parametrisation]
    formula, checks = st.columns([3, 2])
    with formula:
        st.markdown(f"{plain(run.title)} is read as **{kind.title}**. {kind.help}")
        st.latex(kind.formula)
        st.caption(
            "θ is a row of scores, and r the root. A(y), D(y) and L(y) are y's ancestors, "
            "descendants and leaves."
        )
    with checks, showing_errors():
        if not run.evaluation.predictions.has_scores:
            st.caption("This run has only its fronts, so it has no other reading.")
            return
        for check in check_properties(run.evaluation):
            always = check.rows_holding == check.rows_checked
            sign = ":green[:material/check:]" if always else ":orange[:material/close:]"
            count = (
                f"{'all' if always else f'{check.rows_holding:,} of the'} {check.rows_checked:,} rows checked"
            )
            reason = ", by construction" if check.is_guaranteed and always else ""
            st.markdown(f"{sign} {check.statement}  \n:small[:gray[Holds in {count}{reason}]]")
