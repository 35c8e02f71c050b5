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
from hierviz.ui.data.runs import open_run
from hierviz.ui.deploy.goal import Goal
from hierviz.ui.messages import plain, show_warnings, showing_errors

_HEIGHT = 360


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
                st.button("Give the class list", type="primary", on_click=open_run, args=[goal.run.name])
        _show_figures(deployment)
        return deployment
    return None


def _show_figures(deployment: Deployment) -> None:
    parts, means, (low, high) = deployment.parts, deployment.held_out, deployment.interval
    held_out = counted(len(parts.held_out), "held-out example")
    interval = f"{as_percent(deployment.guarantee.confidence_level)} interval {low:.1%} to {high:.1%}"
    at = "" if parts.temperature is None else f"at temperature {parts.temperature:g}"
    figures = (
        ("Threshold", rounded_up(deployment.threshold), at, f"Rounded up. It is {deployment.threshold!r}."),
        ("Correct", f"{means['correct']:.1%}", interval, METRICS["correct"].help),
        ("Recall", f"{means['recall']:.1%}", f"on {held_out}", METRICS["recall"].help),
        ("Left at the root", f"{means['root_rate']:.1%}", "", METRICS["root_rate"].help),
    )
    columns = st.columns(len(figures))
    for column, (title, value, note, explanation) in zip(columns, figures, strict=True):
        with column.container(gap=None):
            st.metric(title, value, help=explanation)
            if note:
                st.caption(note)
            elif title == "Threshold":
                st.button(
                    "Use on the other pages",
                    type="tertiary",
                    icon=":material/arrow_forward:",
                    help="Sets the sidebar's threshold to this one.",
                    on_click=choices.choose,
                    args=("threshold", repr(deployment.threshold)),
                )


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
        threshold=goal.selection.threshold,
        colours={run.title: run.colour for run in goal.selection.runs},
    )
    show_figure(figure, "costs", "Recall against the target share correct, for each run.", height=_HEIGHT)
    st.caption(
        "The held-out recall at each target's guaranteed threshold. A line ends where examples run short. "
        "A star is the sidebar's threshold, with no guarantee and no fitted temperature."
    )
    parts = partitions[goal.run.title]
    with st.expander(plain(f"Every target for {marked(goal.run.title, parts.calibration)}")):
        costs = target_costs(parts, goal.confidence_level)
        shown = costs.assign(threshold=costs["threshold"].map(rounded_up, na_action="ignore"))
        shares = {
            name: st.column_config.NumberColumn(name.title(), format="percent")
            for name in ("target", "correct", "recall")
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
        "The promise is about all answers together. One rank, or one class, may be correct less often."
    )
