"""The promise in words, and what speaks against it."""

import streamlit as st

from hierviz.deployment import CostedDeployment, Deployment, TieredDeployment
from hierviz.deployment.costing import amount_text
from hierviz.deployment.deploying import AnyDeployment
from hierviz.evaluation.conditions import ORDER_ASSUMED, holds, marked
from hierviz.evaluation.guarantee import as_percent
from hierviz.evaluation.wording import answers_in_words, threshold_text
from hierviz.ui.deploy.goal import Goal
from hierviz.ui.deploy.threshold import show_figures
from hierviz.ui.deploy.wishes import ALL, ANSWERED, REVIEW
from hierviz.ui.headings import bold
from hierviz.ui.links import open_data
from hierviz.ui.messages import plain, show_warnings, showing_errors
from hierviz.ui.tables import value_text


def finding(goal: Goal, deployment: AnyDeployment | None) -> str:
    kind, share = goal.wish.kind, as_percent(goal.wish.share)
    name = bold(goal.run.marked_title if deployment is None else marked(goal.run.title, deployment))
    if isinstance(deployment, CostedDeployment):
        worth = amount_text(deployment._shipped()["value"])
        at = "" if deployment.threshold is None else f", at **τ = {threshold_text(deployment.threshold)}**"
        return f"At these costs, {name} is worth **{worth}** an example{at}."
    if isinstance(deployment, TieredDeployment):
        return f"For {name} with a threshold for each rank, {answers_in_words(deployment.held_out)}."
    if deployment is None or deployment.guarantee.why_not:
        if kind == ANSWERED:
            return f"No threshold can be promised to keep the answers of {name} {share} correct."
        if kind == ALL:
            return f"No threshold can be promised to keep {name} {share} correct."
        return f"This can't be done for {name}. The message below says why."
    aim = {
        ALL: f"at {share} correct",
        ANSWERED: f"with {share} of its answers correct",
        REVIEW: f"with {share} reviewed",
    }
    outcome = answers_in_words(deployment.held_out)
    if kind == ALL:
        wrong, unanswered = 1 - deployment.held_out["correct"], deployment.held_out["root_rate"]
        outcome = f"{value_text(wrong)} then get a wrong answer, and {value_text(unanswered)} get none"
    use = f"**τ = {deployment.rounded_threshold}**"
    words = f"For {name} {aim[kind]}, use {use}: of the held-out examples, {outcome}."
    if _misses_by_chance(deployment):
        words += " That falls short of the target, but within sampling error."
    return words


def _misses_by_chance(deployment: Deployment) -> bool:
    guarantee = deployment.guarantee
    is_clear = any(note.code == "target_missed" for note in deployment.warnings)
    return deployment.held_out[guarantee.metric] < guarantee.target and not is_clear


def show_promise(goal: Goal) -> AnyDeployment | None:
    """None where nothing can be promised, once it has said why."""
    with showing_errors():
        deployment = goal.deployment()
        title = marked(goal.run.title, deployment)
        is_clean = not (
            deployment.warnings
            or holds(ORDER_ASSUMED, deployment)
            or isinstance(deployment, CostedDeployment)
        )
        (st.success if is_clean else st.info)(
            f"{bold(title)}: {plain(deployment.promise)}",
            icon=":material/verified:" if is_clean else None,
        )
        others = [
            note for note in deployment.parts.held_out.warnings if note not in goal.run.evaluation.warnings
        ]
        show_warnings([*deployment.warnings, *(note.about("Held-out examples") for note in others)])
        if holds(ORDER_ASSUMED, deployment):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(
                    "**Don't rely on these figures until the order of the columns is known.**",
                    width="content",
                )
                st.button("Give the class list", type="primary", on_click=open_data, args=[goal.run.name])
        if isinstance(deployment, Deployment):
            show_figures(goal, deployment)
        return deployment
    return None
