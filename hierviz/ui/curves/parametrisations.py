"""How a run's scores become confidences, and trying another way. The project is not changed."""

from dataclasses import replace

import streamlit as st

from hierviz.core.kinds import parametrisation_named
from hierviz.errors import counted, listed
from hierviz.evaluation.properties import check_properties
from hierviz.evaluation.suggestions import other_parametrisations
from hierviz.inspection.naming import example_noun
from hierviz.ui import controls
from hierviz.ui.headings import bold
from hierviz.ui.messages import plain, showing_errors
from hierviz.ui.selection import ShownRun, parametrisation_choice


def choose_parametrisation(run: ShownRun) -> None:
    predictions, usual = run.predictions, run.stored.run.parametrisation
    # An ensemble's members each have their own.
    if predictions.has_scores and not predictions.readout.members:
        fitting = other_parametrisations(replace(predictions.readout, parametrisation=usual))
        controls.select(
            "Parametrisation",
            parametrisation_choice(run.stored_name),
            {name: parametrisation_named(name).title for name in fitting},
            usual,
            help="How this run's scores become confidences. Those that fit the width of its scores are "
            "offered. The project is not changed.",
            width=170,
        )


def _show_formula(run: ShownRun) -> None:
    readout, title = run.predictions.readout, plain(run.title)
    if readout.members:
        kinds = listed([bold(source.kind.title) for source in readout.sources])
        st.markdown(f"{title} is the mean of its members' confidences. Their scores are read as {kinds}.")
        st.latex(r"p(y) = \frac{1}{M} \sum_{m=1}^{M} p_m(y)")
    else:
        st.markdown(f"{title} is read as {bold(readout.kind.title)}. {plain(readout.kind.help)}")
    if not readout.members and readout.kind.formula:
        st.latex(readout.kind.formula)
        st.caption(
            "θ is a row of scores, and r the root. A(y), D(y) and L(y) are y's ancestors, "
            "descendants and leaves."
        )
    if readout.allowed is not None:
        st.markdown("Before any normalising, each node with no allowed class at or below it is masked.")
    if readout.pool_by is not None:
        st.markdown(f"The rows of each {bold(readout.pool_by)} then become one, with their mean confidences.")


def show_parametrisation(run: ShownRun) -> None:
    if run.predictions.readout.is_given:
        st.markdown(run.predictions.readout.kind.help)
        return
    formula, checks = st.columns([3, 2])
    with formula:
        _show_formula(run)
    with checks, showing_errors():
        if not run.predictions.has_scores:
            st.caption("This run has only its fronts, so it has no other reading.")
            return
        for check in check_properties(run.result):
            always = check.rows_holding == check.rows_checked
            sign = ":green[:material/check:]" if always else ":orange[:material/close:]"
            some = "all" if always else f"{check.rows_holding:,} of the"
            count = f"{some} {counted(check.rows_checked, example_noun(run.result, 'row'))} checked"
            reason = ", by construction" if check.is_guaranteed and always else ""
            st.markdown(f"{sign} {check.statement}  \n:small[:gray[Holds in {count}{reason}]]")
