"""From what a user wants promised to a deployment, and what other targets would cost."""

from collections.abc import Iterable
from functools import cache
from math import nan
from typing import overload

import pandas as pd

from hierviz.core.defaults import DEFAULT_TARGET
from hierviz.core.metrics import METRICS
from hierviz.core.progress import Progress
from hierviz.deployment.among_answered import guarantee_among_answered, thresholds_among_answered
from hierviz.deployment.costing import CostedDeployment
from hierviz.deployment.partitioning import Partition, checked_parts
from hierviz.deployment.single import Deployment, checked_on_held_out
from hierviz.deployment.targets import Targets
from hierviz.deployment.tiered import TieredDeployment, tiered_deployment
from hierviz.errors import InputError, choose, warn_of
from hierviz.evaluation.guarantee import (
    ANSWERED_CORRECT,
    checked_level,
    checked_target,
    examples_needed,
    guarantee_for,
    guarantee_for_review,
    guaranteed_threshold,
    safe_thresholds,
)

AnyDeployment = Deployment | TieredDeployment | CostedDeployment
TARGETS = tuple(percent / 100 for percent in range(80, 100))


@overload
def deploy(
    parts: Partition,
    correct: float = ...,
    confidence_level: float = ...,
    *,
    among: str = ...,
    targets: None = ...,
    review: float | None = ...,
    progress: Progress | None = ...,
) -> Deployment: ...
@overload
def deploy(
    parts: Partition,
    correct: float = ...,
    confidence_level: float = ...,
    *,
    among: str = ...,
    targets: Targets,
    review: float | None = ...,
    progress: Progress | None = ...,
) -> TieredDeployment: ...
def deploy(
    parts: Partition,
    correct: float = DEFAULT_TARGET,
    confidence_level: float = 0.95,
    *,
    among: str = "all",
    targets: Targets | None = None,
    review: float | None = None,
    progress: Progress | None = None,
) -> Deployment | TieredDeployment:
    """Finds thresholds that keep a promise, such as "95% correct", and checks them on held-out examples.

    Give at most one of `correct`, `targets` and `review`.

    Args:
        parts: What `partition` returns.
        correct: The share that must be correct.
        confidence_level: The share of calibration sets for which the promise is kept.
        among: With "all", `correct` is a share of all examples, and no answer counts as correct, as in
            `threshold_for`. With "answered", it is a share of the answers given.
        targets: For each rank, "depth 2" or "leaves": the share of the answers given there that must be
            correct, or a `Target`. It needs the scores.
        review: The most that may be left unanswered, as a share of all examples.
        progress: Called with the rows that have been reread for `targets` and their total, for each part.

    Returns:
        A `Deployment`, or for `targets` a `TieredDeployment`.

    >>> deployment = hierviz.deployment.deploy(hierviz.deployment.partition(ev), correct=0.9)
    >>> round(deployment.threshold, 2), round(deployment.held_out["correct"], 2)
    (0.69, 0.97)
    """
    deployment = deployment_of(
        parts, correct, confidence_level, among=among, targets=targets, review=review, progress=progress
    )
    warn_of(deployment.warnings)
    return deployment


def deployment_of(
    parts: Partition,
    correct: float = DEFAULT_TARGET,
    confidence_level: float = 0.95,
    *,
    among: str = "all",
    targets: Targets | None = None,
    review: float | None = None,
    progress: Progress | None = None,
) -> Deployment | TieredDeployment:
    """`deploy`, without issuing the warnings."""
    calibration = checked_parts(parts).calibration
    only_answered = _is_among_answered(among)
    goals = {"correct": None if correct is DEFAULT_TARGET else correct, "targets": targets, "review": review}
    given = [f"`{name}`" for name, goal in goals.items() if goal is not None]
    if len(given) > 1:
        raise InputError(f"{' and '.join(given)} each say what to promise. Give one of them.")
    if review is not None and only_answered:
        raise InputError("A budget for review promises no share correct, so `among` is no use. Leave it out.")

    if targets is not None:
        return tiered_deployment(parts, targets, confidence_level, progress)
    if review is not None:
        guarantee = guarantee_for_review(
            calibration._labelled, review, confidence_level, calibration.conditions
        )
    elif only_answered:
        guarantee = guarantee_among_answered(parts, correct, confidence_level)
    else:
        guarantee = guarantee_for(calibration._labelled, correct, confidence_level, calibration.conditions)
    return checked_on_held_out(parts, guarantee)


def target_costs(
    parts: Partition,
    confidence_level: float = 0.95,
    targets: Iterable[float] = TARGETS,
    *,
    among: str = "all",
) -> pd.DataFrame:
    """What each of many targets would cost in recall, and in examples left unanswered.

    Args:
        parts, confidence_level, among: As for `deploy`.
        targets: The shares that must be correct. By default, every percent from 80% to 99%.

    Returns:
        A row for each `target`: its `threshold`, and the held-out `correct`, `recall` and share `unanswered`.
        These are NaN for a target that can't be promised, as with fewer calibration examples than
        `examples_needed`. With `among="answered"`, `correct` is a share of the answers given, and
        `examples_needed` counts answers.

    >>> costs = hierviz.deployment.target_costs(hierviz.deployment.partition(ev), targets=[0.9, 0.99])
    >>> costs[["target", "threshold", "recall", "examples_needed"]].round(2)
       target  threshold  recall  examples_needed
    0    0.90       0.69    0.61               29
    1    0.99        NaN     NaN              299
    """
    level, held_out = checked_level(confidence_level), checked_parts(parts).held_out._labelled
    shares, only_answered = list(map(checked_target, targets)), _is_among_answered(among)
    if only_answered:
        thresholds = thresholds_among_answered(parts, shares, level)
    else:
        safe = safe_thresholds(parts.calibration._labelled)
        thresholds = [guaranteed_threshold(safe, target, level) for target in shares]
    metrics = [
        METRICS[name] for name in (ANSWERED_CORRECT if only_answered else "correct", "recall", "root_rate")
    ]
    values = cache(held_out.entry_values)

    def means_at(threshold: float) -> list[float]:
        entries = held_out.fronts.entries_at(threshold)
        return [float(metric._mean(lambda one: values(one)[entries].mean())) for metric in metrics]

    rows = []
    for target, threshold in zip(shares, thresholds, strict=True):
        found = [nan] * 4 if threshold is None else [threshold, *means_at(threshold)]
        rows.append((target, *found[:3], examples_needed(target, level), found[3]))
    columns = ["target", "threshold", "correct", "recall", "examples_needed", "unanswered"]
    return pd.DataFrame(rows, columns=columns)


def _is_among_answered(among: str) -> bool:
    return choose({"all": False, "answered": True}, among, "choice for `among` called")
