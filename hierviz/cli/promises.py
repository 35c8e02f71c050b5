"""A deployment in the terminal."""

import pandas as pd

from hierviz.deployment import Deployment, TieredDeployment
from hierviz.deployment.deploying import AnyDeployment
from hierviz.deployment.rounding import rounded_up
from hierviz.deployment.targets import WHOLE_TIER
from hierviz.errors import counted
from hierviz.evaluation.conditions import marked
from hierviz.evaluation.guarantee import as_percent
from hierviz.evaluation.wording import threshold_text


def print_deployment(title: str, deployment: AnyDeployment) -> None:
    parts = deployment.parts
    print(marked(title, deployment), deployment.promise, "", sep="\n")
    settings = []
    if not isinstance(deployment, TieredDeployment) and deployment.threshold is not None:
        settings.append(f"threshold    {deployment.threshold!r}")
    if parts.fitting is not None:
        fitted_on = counted(len(parts.fitting), "other example")
        settings.append(f"temperature  {parts.temperature:g}, fitted on {fitted_on}")
    if settings:
        print(*settings, "", sep="\n")
    print(f"On {counted(len(parts.held_out), 'held-out example')}:")
    if isinstance(deployment, Deployment):
        _print_figures(deployment)
    elif isinstance(deployment, TieredDeployment):
        _print_tiers(deployment.table)
    else:
        print_table(deployment.table)


def print_present(present: dict[str, float]) -> None:
    print(
        f"\nYour threshold, {threshold_text(present['threshold'])}, gives correct {present['correct']:.4f} "
        f"and recall {present['recall']:.4f}, and leaves {present['unanswered']:.4f} unanswered, "
        "with no guarantee."
    )


def print_present_tiers(table: pd.DataFrame) -> None:
    print("\nYour thresholds, with no guarantee:")
    _print_tiers(table.drop(columns="target"))


def print_target_costs(costs: pd.DataFrame, among: str) -> None:
    whole = "the answers given" if among == "answered" else "all examples that get a correct answer or none"
    print(f"\nOther targets, each a share of {whole}:")
    print_table(_with_rounded_thresholds(costs))


def print_table(table: pd.DataFrame) -> None:
    print("", table.to_string(index=False, float_format="{:.4f}".format, na_rep="-"), sep="\n")


def _print_figures(deployment: Deployment) -> None:
    means, level = deployment.held_out, as_percent(deployment.guarantee.confidence_level)

    def with_interval(name: str, interval: tuple[float, float]) -> str:
        return f"{means[name]:.4f} ({level} interval {interval[0]:.4f} to {interval[1]:.4f})"

    print(f"correct      {with_interval('correct', deployment.interval)}")
    print(f"recall       {means['recall']:.4f}")
    print(f"unanswered   {means['root_rate']:.4f}")
    if means["answer_rate"] > 0:
        print(f"if answered  {with_interval('answered_correct', deployment.answered_interval)} correct")
    print_table(deployment.answers)


def _print_tiers(table: pd.DataFrame) -> None:
    dropped = ["why_not", "more_examples"]
    if table["branch"].isin([WHOLE_TIER, ""]).all():
        dropped.append("branch")
    if not table["unchecked"].any():
        dropped.append("unchecked")
    print_table(_with_rounded_thresholds(table).drop(columns=dropped))
    failed = table[table["why_not"] != ""]
    if len(failed):
        print("\nThese can't be promised, and give no answers:")
    for tier, branch, why_not in failed[["tier", "branch", "why_not"]].to_numpy():
        print(f"{tier if branch == WHOLE_TIER else f'{tier}, {branch}'}: {why_not}")


def _with_rounded_thresholds(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(threshold=table["threshold"].map(rounded_up, na_action="ignore"))
