"""How one threshold does on held-out examples, and what other targets or budgets would give."""

import streamlit as st

from hierviz.core.metrics import METRICS
from hierviz.core.readout import BY_RECALL
from hierviz.deployment import Deployment, target_costs
from hierviz.deployment.rounding import rounded_up
from hierviz.errors import counted
from hierviz.evaluation.conditions import marked
from hierviz.evaluation.guarantee import as_percent
from hierviz.evaluation.wording import answers_in_words, point_text
from hierviz.plots import plot_curves
from hierviz.plots.deployment import plot_answer_ranks, plot_target_costs
from hierviz.ui import choices
from hierviz.ui.charts import chart_columns, show_figure
from hierviz.ui.deploy.goal import Goal
from hierviz.ui.deploy.wishes import ALL, REVIEW
from hierviz.ui.downloads import offer_csv
from hierviz.ui.messages import plain, showing_errors
from hierviz.ui.operating_point import choose_threshold
from hierviz.ui.tables import value_text
from hierviz.ui.twins import twin_name

_HEIGHT = 360


def show_figures(goal: Goal, deployment: Deployment) -> None:
    parts, means, kind = deployment.parts, deployment.held_out, goal.wish.kind
    low, high = map(value_text, deployment.interval if kind == ALL else deployment.answered_interval)
    interval = f"{as_percent(goal.confidence_level)} interval {low} to {high}"
    threshold, *columns = st.columns(5)
    with threshold.container(gap=None):
        st.metric(
            "Threshold", deployment.rounded_threshold, help="Rounded to the side that keeps the promise."
        )
        if parts.temperature is None:
            st.button(
                "Use on the other pages",
                f"use {goal.run.name}",
                type="tertiary",
                on_click=_use,
                args=[goal.run.name, goal.by_rule, float(deployment.rounded_threshold)],
            )
        else:
            # The other pages show the run without this temperature, where the threshold means another thing.
            st.caption(f"at temperature {parts.temperature:g}")
    notes = {"correct": interval, "root_rate": "", "answered_correct": "not promised"}
    if kind != ALL:
        notes = {"answered_correct": interval if means["answer_rate"] else "", "root_rate": "for review"}
        notes["correct"] = "no answer counts too"
    notes["recall"] = f"on {counted(len(parts.held_out), 'held-out example')}"
    for column, (name, note) in zip(columns, notes.items(), strict=True):
        with column.container(gap=None):
            st.metric(METRICS[name].title, value_text(means[name]), help=METRICS[name].help)
            st.caption(note)


def _use(run: str, by_rule: bool, threshold: float) -> None:
    choices.choose(choices.RUN, twin_name(run) if by_rule else run)
    if by_rule:
        choices.choose(choices.ALSO_RULE, BY_RECALL)
    choose_threshold(threshold)


def show_trade_off(goal: Goal, deployment: Deployment | None) -> None:
    others, answers = chart_columns("promise", [5, 3])
    with others:
        if deployment is not None and goal.wish.kind == REVIEW:
            _show_budgets(goal, deployment)
        else:
            _show_costs(goal)
        today = goal.parts_of(goal.run).held_out_before
        if goal.run.threshold >= today.min_threshold:
            words = answers_in_words(today.at(goal.run.threshold))
            st.caption(f"At the sidebar's {goal.run.point_words}, {words}. That is no promise.")
    if deployment is not None:
        with answers:
            _show_answers(goal, deployment)


def _show_budgets(goal: Goal, deployment: Deployment) -> None:
    st.markdown("**What each budget buys**")
    figure = plot_curves(
        {goal.run.title: deployment.parts.held_out},
        "root_rate",
        "answered_correct",
        threshold=deployment.threshold,
        colours={goal.run.title: goal.run.colour},
    )
    alt = "The share of answers that are correct, against the share left for review."
    show_figure(figure, "budgets", alt, height=_HEIGHT)
    st.caption("On the held-out examples. The disc is this budget's threshold.")


def _show_costs(goal: Goal) -> None:
    st.markdown("**What each target costs**")
    partitions = {}
    for run in goal.selection.runs:
        if run.predictions.readout.is_given:
            continue
        with showing_errors(run.title):
            partitions[run.title] = goal.ruled_parts_of(run)
    figure = plot_target_costs(
        partitions,
        goal.confidence_level,
        among=goal.wish.kind,
        target=goal.wish.share,
        threshold={run.title: run.threshold for run in goal.selection.runs},
        colours={run.title: run.colour for run in goal.selection.runs},
    )
    figure.update_traces(
        name=f"The sidebar's {point_text(goal.selection.point)}", selector={"legend": "legend2"}
    )
    show_figure(figure, "costs", "Recall against the target share correct, for each run.", height=_HEIGHT)
    st.caption(
        "The held-out recall at each target's guaranteed threshold. A line ends where no more can be "
        "promised. A star is the sidebar's operating point, with no fitted temperature or rule."
    )
    parts = partitions[goal.run.title]
    with st.expander(plain(f"Every target for {marked(goal.run.title, parts.calibration)}")):
        costs = target_costs(parts, goal.confidence_level, among=goal.wish.kind)
        shown = costs.assign(threshold=costs["threshold"].map(rounded_up, na_action="ignore"))
        shares = {
            name: st.column_config.NumberColumn(name.title(), format="percent")
            for name in ("target", "correct", "recall", "unanswered")
        }
        needed = "Examples needed" if goal.wish.kind == ALL else "Answers needed"
        titles = {"threshold": "Threshold", "examples_needed": needed}
        st.dataframe(shown, hide_index=True, column_config={**shares, **titles})
        offer_csv("Download as CSV", "targets.csv", costs, run=marked(goal.run.title, parts.calibration))


def _show_answers(goal: Goal, deployment: Deployment) -> None:
    st.markdown("**Where the answers fall**")
    figure = plot_answer_ranks(deployment, colour=goal.run.colour)
    show_figure(figure, "ranks", "The share of answers at the root and at each rank.", height=_HEIGHT)
    st.caption("The promise is about all ranks together. One rank, or one class, may be correct less often.")
