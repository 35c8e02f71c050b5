"""A guaranteed threshold, the evidence for it, and what other targets would cost."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal
from math import nan
from typing import Any

import pandas as pd
from torch import Tensor

from hierviz.core.metrics import METRICS
from hierviz.deployment.base import BaseDeployment, cut_warnings, policy_from_json, records_of, target_missed
from hierviz.deployment.held_out import answers_by_rank, interval_for_groups, values_at
from hierviz.deployment.partitioning import Partition, checked_parts, kept_together
from hierviz.errors import warn_of
from hierviz.evaluation.guarantee import (
    Guarantee,
    as_percent,
    checked_level,
    checked_target,
    examples_needed,
    guarantee_for,
    guaranteed_threshold,
    safe_thresholds,
)
from hierviz.notes import Note

__all__ = [
    "TARGETS",
    "Deployment",
    "cut_warnings",
    "deploy",
    "deployment_of",
    "policy_from_json",
    "records_of",
    "rounded_up",
    "target_costs",
]

TARGETS = tuple(percent / 100 for percent in range(80, 100))


@dataclass(frozen=True, eq=False, kw_only=True)
class Deployment(BaseDeployment):
    """What `deploy` returns."""

    guarantee: Guarantee
    held_out: dict[str, float]
    """The mean of every metric at the threshold, on the held-out examples."""
    interval: tuple[float, float]
    """Wilson's, at the confidence level, for the held-out share correct. It allows for alike groups."""
    answers: pd.DataFrame
    """For the root and each `rank`: the held-out `examples` answered there, their `share`, and `correct`."""

    @property
    def threshold(self) -> float:
        return self.guarantee.threshold

    @property
    def promise(self) -> str:
        guarantee = self.guarantee
        return (
            f"With {as_percent(guarantee.confidence_level)} confidence, at least "
            f"{as_percent(guarantee.target)} of {self._scope()} get a correct answer or none at a threshold "
            f"of {rounded_up(self.threshold)}{self._assumptions()}"
        )

    @property
    def warnings(self) -> list[Note]:
        notes = [*self.guarantee.warnings, *self._partition_warnings()]
        if self.interval[1] < self.guarantee.target:
            notes.append(target_missed(f"{self.held_out['correct']:.1%} are correct"))
        notes += self._grouping_warnings()
        if 0 < self.parts.calibration.min_threshold == self.threshold:
            text = "The threshold is the minimum threshold. A lower one may meet the target too."
            notes.append(Note("at_minimum_threshold", text))
        return notes

    def _decision(self) -> float:
        return self.threshold

    def _held_out_nodes(self) -> Tensor:
        return self.parts.held_out._labelled.fronts.answers_at(self.threshold)

    def _own_evidence(self) -> dict[str, Any]:
        guarantee = self.guarantee
        return {
            "target": guarantee.target,
            "confidence_level": guarantee.confidence_level,
            "only_root": guarantee.only_root,
            "calibration": {"correct": guarantee.correct, "recall": guarantee.recall},
            "held_out": {
                "correct": self.held_out["correct"],
                "interval": list(self.interval),
                "recall": self.held_out["recall"],
                "answers": records_of(self.answers),
            },
        }


def deploy(parts: Partition, correct: float = 0.95, confidence_level: float = 0.95) -> Deployment:
    """`threshold_for` on the calibration examples, checked on the held-out ones.

    Whatever is in the result's `warnings` is also issued as an `InputWarning`.
    """
    deployment = deployment_of(parts, correct, confidence_level)
    warn_of(deployment.warnings)
    return deployment


def deployment_of(parts: Partition, correct: float, confidence_level: float) -> Deployment:
    calibration = checked_parts(parts).calibration
    guarantee = guarantee_for(calibration._labelled, correct, confidence_level, calibration.conditions)
    held_out, threshold = parts.held_out._labelled, guarantee.threshold
    groups = kept_together(parts.held_out, parts.group_by)
    return Deployment(
        parts=parts,
        guarantee=guarantee,
        held_out=parts.held_out.at(threshold),
        interval=interval_for_groups(
            values_at(held_out, threshold, "correct"), groups, guarantee.confidence_level
        ),
        answers=answers_by_rank(held_out, threshold),
    )


def target_costs(
    parts: Partition, confidence_level: float = 0.95, targets: Iterable[float] = TARGETS
) -> pd.DataFrame:
    """For each `target`, 80% to 99% unless given: its `threshold`, and the held-out `correct` and `recall`.

    These, and the share `unanswered`, are NaN with fewer calibration examples than `examples_needed`.
    """
    level, held_out = checked_level(confidence_level), checked_parts(parts).held_out._labelled
    safe = safe_thresholds(parts.calibration._labelled)
    values = [METRICS[name](held_out.outcomes) for name in ("correct", "recall", "root_rate")]
    rows = []
    for target in map(checked_target, targets):
        found = [nan] * 4
        if (threshold := guaranteed_threshold(safe, target, level)) is not None:
            entries = held_out.fronts.entries_at(threshold)
            found = [threshold, *(float(metric[entries].mean()) for metric in values)]
        rows.append((target, *found[:3], examples_needed(target, level), found[3]))
    columns = ["target", "threshold", "correct", "recall", "examples_needed", "unanswered"]
    return pd.DataFrame(rows, columns=columns)


def rounded_up(threshold: float) -> str:
    """For people, who may copy it: the guarantee holds above a threshold, and not below.

    >>> [rounded_up(threshold) for threshold in (0.83121, 0.5, 0.99999123, 1.0)]
    ['0.8313', '0.5', '0.99999123', '1']
    """
    exact = Decimal(repr(threshold))
    places = min((1 - exact).adjusted(), -1) - 3
    return f"{exact.quantize(Decimal(1).scaleb(places), ROUND_CEILING).normalize():f}"
