"""Reliability diagrams, and what a fitted temperature changes."""

import streamlit as st

from hierviz.deployment import Deployment, Partition, reliability_at, reliability_by_depth
from hierviz.deployment.deploying import AnyDeployment
from hierviz.deployment.temperature import why_no_temperature
from hierviz.errors import counted
from hierviz.evaluation.conditions import marked
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.wording import threshold_text
from hierviz.plots import plot_curves
from hierviz.plots.deployment import plot_reliability
from hierviz.plots.style import NEUTRAL
from hierviz.ui import choices, controls
from hierviz.ui.charts import chart_columns, show_figure
from hierviz.ui.deploy.goal import FIT_TEMPERATURE, Goal
from hierviz.ui.messages import plain, progress_bar
from hierviz.ui.tables import show_summary

_HEIGHT = 380


def show_calibration(goal: Goal, parts: Partition, deployment: AnyDeployment | None) -> None:
    """Of the usual rule, for which a rule's dial would be no threshold."""
    guaranteed = deployment if isinstance(deployment, Deployment) and not goal.by_rule else None
    st.subheader("Calibration", anchor=False)
    st.caption(
        f"{plain(marked(goal.run.title, parts.held_out))}, on the held-out examples. Below the diagonal, "
        "confidences are too high. The calibration error is the mean gap to it. The guarantee doesn't "
        "need it to be small."
    )
    states = {"As given": parts.held_out_before}
    if parts.temperature is not None:
        states = {"Before": parts.held_out_before, "After": parts.held_out}
    colours = dict(zip(reversed(states), (goal.run.colour, NEUTRAL), strict=False))

    left, right = chart_columns("reliability", [1, 1])
    with left:
        _show_predicted_node(goal, states, colours, guaranteed)
    with right:
        _show_depths(states)
    if parts.fitting is not None:
        st.markdown("**Curves before and after**")
        figure = plot_curves(states, colours=colours)
        show_figure(figure, "tempered", "The curve before and after fitting the temperature.", height=_HEIGHT)
        st.caption(
            f"Fitted by likelihood on {counted(len(parts.fitting), 'example')}, kept out of the guarantee."
        )
        show_summary(states)
    elif reason := why_no_temperature(parts.held_out):
        st.caption(f"No temperature can be fitted. {reason}")
    else:
        st.button(
            "Fit a temperature",
            on_click=choices.choose,
            args=(FIT_TEMPERATURE, "yes"),
            icon=":material/thermostat:",
        )


def _show_predicted_node(
    goal: Goal, states: dict[str, Evaluation], colours: dict[str, str], guaranteed: Deployment | None
) -> None:
    present = goal.run.threshold
    lowest = goal.run.evaluation.min_threshold
    offered = {
        "none": (lowest, f"At {'the minimum' if lowest else 'no'} threshold: the most specific answer")
    }
    if guaranteed is not None:
        offered["guaranteed"] = (
            guaranteed.threshold,
            f"At the guaranteed threshold, {guaranteed.rounded_threshold}",
        )
    if present >= lowest:
        offered["present"] = (present, f"At the sidebar's threshold, {threshold_text(present)}")
    name = controls.select(
        "**The predicted node**", "deploy.node", {name: title for name, (_, title) in offered.items()}
    )
    diagrams = {title: reliability_at(evaluation, offered[name][0]) for title, evaluation in states.items()}
    figure = plot_reliability(diagrams, colours=colours)
    show_figure(figure, "predicted", "A reliability diagram of the predicted node.", height=_HEIGHT)
    st.caption("Answers at the root are left out: they are certain, and always correct.")


def _show_depths(states: dict[str, Evaluation]) -> None:
    names = dict(zip(("after", "before"), reversed(states), strict=False))
    evaluation = states[names[controls.select("**By depth**", "deploy.depths", names)]]
    if not evaluation.predictions.has_scores:
        st.caption("This needs the scores, and the run has only its fronts.")
        return
    with progress_bar("Reading the scores again") as progress:
        diagrams = evaluation._memo.get(
            reliability_by_depth, (), lambda: reliability_by_depth(evaluation, progress=progress)
        )
    show_figure(
        plot_reliability(diagrams),
        "reliability-by-depth",
        "A reliability diagram for each depth.",
        height=_HEIGHT,
    )
    st.caption(
        "The most confident node at each depth, or leaf above it. Double-click a depth to see it alone."
    )
