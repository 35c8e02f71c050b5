"""The guarantee, how it does on held-out examples, and what other targets would cost."""

import streamlit as st

from hierviz.core.metrics import METRICS
from hierviz.deployment import Deployment, Partition, target_costs
from hierviz.deployment.deploying import deployment_of, rounded_up
from hierviz.errors import counted
from hierviz.evaluation.conditions import ORDER_ASSUMED, holds, marked
from hierviz.evaluation.guarantee import as_percent
from hierviz.io.export import csv_bytes
from hierviz.plots.deployment import plot_answer_ranks, plot_target_costs
from hierviz.ui import choices
from hierviz.ui.charts import show_figure
from hierviz.ui.deploy.goal import Goal
from hierviz.ui.headings import bold
from hierviz.ui.links import open_data
from hierviz.ui.messages import plain, show_warnings, showing_errors
from hierviz.ui.operating_point import choose_threshold
from hierviz.ui.tables import value_text

_HEIGHT = 360


def finding(goal: Goal, deployment: Deployment | None) -> str:
    target = as_percent(goal.target)
    if deployment is None:
        return f"No threshold can be promised to keep {bold(goal.run.marked_title)} {target} correct."
    wrong, unanswered = 1 - deployment.held_out["correct"], deployment.held_out["root_rate"]
    return (
        f"For {bold(marked(goal.run.title, deployment))} at {target} correct, use "
        f"**τ = {rounded_up(deployment.threshold)}**: of the held-out examples, {value_text(wrong)} then get "
        f"a wrong answer, and {value_text(unanswered)} get none."
    )


def show_promise(goal: Goal, parts: Partition) -> Deployment | None:
    """None where nothing can be promised, once it has said why."""
    with showing_errors():
        deployment = deployment_of(parts, goal.target, goal.confidence_level)
        title = marked(goal.run.title, deployment)
        is_clean = not (deployment.warnings or holds(ORDER_ASSUMED, deployment))
        (st.success if is_clean else st.info)(
            f"**{plain(title)}**: {plain(deployment.promise)}",
            icon=":material/verified:" if is_clean else None,
        )
        others = [note for note in parts.held_out.warnings if note not in goal.run.evaluation.warnings]
        show_warnings([*deployment.warnings, *(note.about("Held-out examples") for note in others)])
        if holds(ORDER_ASSUMED, deployment):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(
                    "**Don't rely on these figures until the order of the columns is known.**",
                    width="content",
                )
                st.button("Give the class list", type="primary", on_click=open_data, args=[goal.run.name])
        _show_figures(goal, deployment)
        return deployment
    return None


def _show_figures(goal: Goal, deployment: Deployment) -> None:
    parts, means, (low, high) = deployment.parts, deployment.held_out, deployment.interval
    held_out = counted(len(parts.held_out), "held-out example")
    interval = f"{as_percent(deployment.guarantee.confidence_level)} interval {low:.1%} to {high:.1%}"
    threshold, *columns = st.columns(5)
    with threshold.container(gap=None):
        st.metric("Threshold", rounded_up(deployment.threshold), help="Rounded up, which keeps the promise.")
        if parts.temperature is None:
            st.button(
                "Use on the other pages",
                f"use {goal.run.name}",
                type="tertiary",
                on_click=_use,
                args=[goal.run.name, float(rounded_up(deployment.threshold))],
            )
        else:
            # The other pages show the run without this temperature, where the threshold means another thing.
            st.caption(f"at temperature {parts.temperature:g}")
    notes = {
        "correct": interval,
        "root_rate": "",
        "answered_correct": "not promised",
        "recall": f"on {held_out}",
    }
    for column, (name, note) in zip(columns, notes.items(), strict=True):
        with column.container(gap=None):
            st.metric(METRICS[name].title, value_text(means[name]), help=METRICS[name].help)
            st.caption(note)


def _use(run: str, threshold: float) -> None:
    choices.choose(choices.RUN, run)
    choose_threshold(threshold)


def show_costs(goal: Goal) -> None:
    st.markdown("**What each target costs**")
    partitions = {}
    for run in goal.selection.runs:
        with showing_errors(run.title):
            partitions[run.title] = goal.parts_of(run)
    figure = plot_target_costs(
        partitions,
        goal.confidence_level,
        target=goal.target,
        threshold={run.title: run.threshold for run in goal.selection.runs},
        colours={run.title: run.colour for run in goal.selection.runs},
    )
    show_figure(figure, "costs", "Recall against the target share correct, for each run.", height=_HEIGHT)
    st.caption(
        "The held-out recall at each target's guaranteed threshold. A line ends where examples run short. "
        "A star is the sidebar's operating point, with no guarantee and no fitted temperature."
    )
    parts = partitions[goal.run.title]
    with st.expander(plain(f"Every target for {marked(goal.run.title, parts.calibration)}")):
        costs = target_costs(parts, goal.confidence_level)
        shown = costs.assign(threshold=costs["threshold"].map(rounded_up, na_action="ignore"))
        shares = {
            name: st.column_config.NumberColumn(name.title(), format="percent")
            for name in ("target", "correct", "recall", "unanswered")
        }
        titles = {"threshold": "Threshold", "examples_needed": "Examples needed"}
        st.dataframe(shown, hide_index=True, column_config={**shares, **titles})
        marks = costs.assign(run=marked(goal.run.title, parts.calibration))
        st.download_button("Download as CSV", csv_bytes(marks), "targets.csv", "text/csv", on_click="ignore")


def show_answers(goal: Goal, deployment: Deployment) -> None:
    st.markdown("**Where the answers fall**")
    figure = plot_answer_ranks(deployment, colour=goal.run.colour)
    show_figure(figure, "ranks", "The share of answers at the root and at each rank.", height=_HEIGHT)
    st.caption(
        "The promise is about all examples together. One rank, or one class, may be correct less often."
    )
