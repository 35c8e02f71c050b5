"""A guaranteed threshold, the evidence for it, and what other targets would cost."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal
from math import nan
from typing import Any

import pandas as pd

from hierviz.core.metrics import METRICS
from hierviz.deployment.held_out import answers_by_rank, interval_for_groups, values_at
from hierviz.deployment.partitioning import Partition, kept_together
from hierviz.deployment.policy import Policy
from hierviz.deployment.policy_file import as_json, from_document
from hierviz.errors import InputError, counted, expect, quoted, some_of, warn_of
from hierviz.evaluation.conditions import (
    ORDER_ASSUMED,
    TRAINING_DATA,
    Condition,
    condition_columns,
    holds,
    of_any,
)
from hierviz.evaluation.evaluation import Evaluation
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
from hierviz.io.output import replacing
from hierviz.io.text import FilePath
from hierviz.notes import Note, as_notes

TARGETS = tuple(percent / 100 for percent in range(80, 100))


@dataclass(frozen=True, eq=False, kw_only=True)
class Deployment:
    """What `deploy` returns."""

    parts: Partition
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
    def conditions(self) -> tuple[Condition, ...]:
        """What the promise and the report rest on, each with a `code` and a `mark` for titles."""
        return tuple(of_any(self.parts.calibration, self.parts.held_out))

    @property
    def promise(self) -> str:
        """One sentence: what is promised, and what that assumes."""
        guarantee, parts, tree = self.guarantee, self.parts, self.parts.calibration.tree
        inside, outside = (
            some_of((tree.names[tree.index(node)] for node in nodes), 8)
            for nodes in (parts.within, parts.without)
        )
        limits = [f"{side} {names}" for side, names in (("within", inside), ("outside", outside)) if names]
        examples = "new examples"
        if limits:
            examples += f" whose true class is {' and '.join(limits)}"
        if parts.one_per_group:
            examples += f" (one for each {quoted(parts.group_by)})"
        clauses = "".join(f", {one.clause}" for one in self.conditions if one.clause)
        void = " It was, so this promise doesn't hold." if holds(TRAINING_DATA, guarantee) else ""
        return (
            f"With {as_percent(guarantee.confidence_level)} confidence, at least "
            f"{as_percent(guarantee.target)} of {examples} get a correct answer or none at a threshold of "
            f"{rounded_up(self.threshold)}{clauses}, provided that they and the "
            f"{counted(guarantee.examples, 'calibration example')} are drawn independently from the same "
            f"distribution, and the model was not fitted to those.{void}"
        )

    @property
    def warnings(self) -> list[Note]:
        """About the guarantee. Those about the inputs are the evaluation's."""
        parts, guarantee = self.parts, self.guarantee
        notes = [*guarantee.warnings, *parts.warnings]
        if holds(TRAINING_DATA, parts.held_out) and not holds(TRAINING_DATA, guarantee):
            text = "The held-out examples are the model's training data, so the report is too hopeful."
            notes.append(Note("report_flattered", text))
        if self.interval[1] < guarantee.target:
            text = (
                f"The held-out examples miss the target: {self.held_out['correct']:.1%} are correct. They "
                "are probably not from the calibration examples' distribution, and the promise doesn't "
                "cover them. Calibrate on examples like those that the model will meet."
            )
            notes.append(Note("target_missed", text))
        groups = int(kept_together(parts.calibration, parts.group_by).max()) + 1
        if parts.group_by is not None and groups < guarantee.examples:
            text = (
                f"The guarantee counts {guarantee.examples:,} examples as independent, but they come in "
                f"{counted(groups, 'group')}. If a group's examples are alike, it fails more often than "
                "promised. Use one example of each group for a guarantee that allows for that."
            )
            notes.append(Note("grouped_examples", text))
        if 0 < parts.calibration.min_threshold == self.threshold:
            text = "The threshold is the minimum threshold. A lower one may meet the target too."
            notes.append(Note("at_minimum_threshold", text))
        return notes

    def evidence(self) -> dict[str, Any]:
        """The promise and what it rests on, as plain values: what a policy records."""
        parts, guarantee = self.parts, self.guarantee
        settings = ("share", "seed", "group_by", "one_per_group")
        return {
            "promise": self.promise,
            "target": guarantee.target,
            "confidence_level": guarantee.confidence_level,
            "only_root": guarantee.only_root,
            "conditions": condition_columns(self),
            "calibration": {
                "examples": guarantee.examples,
                "correct": guarantee.correct,
                "recall": guarantee.recall,
                "temperature_examples": 0 if parts.fitting is None else len(parts.fitting),
                **{name: getattr(parts, name) for name in settings},
                "within": list(parts.within),
                "without": list(parts.without),
            },
            "held_out": {
                "examples": len(parts.held_out),
                "correct": self.held_out["correct"],
                "interval": list(self.interval),
                "recall": self.held_out["recall"],
                "answers": records_of(self.answers),
            },
            "warnings": list(map(str, as_notes([*parts.calibration.warnings, *self.warnings]))),
        }

    def policy(self) -> Policy:
        """The module that `load_policy` gives for the saved file."""
        return policy_from_json(self.policy_json())

    def policy_json(self, **source: str) -> str:
        """The text of the policy's file. Keywords, such as run="vit", go into its evidence as `source`.

        It is an error while the order of the columns is only assumed.
        """
        if holds(ORDER_ASSUMED, self):
            raise InputError(
                "No policy is exported while the order of the columns is only assumed: a wrong order gives "
                "confident, wrong answers. Give the model's class list, or confirm its order on the Data "
                "page."
            )
        evidence = {**self.evidence(), "source": source}
        evidence["warnings"] += cut_warnings(self.parts.calibration)
        return as_json(self.parts.calibration.predictions.readout, self.threshold, evidence)

    def save_policy(self, path: FilePath, **source: str) -> None:
        """Writes `policy_json`. A file that is there is replaced only by a whole new one."""
        text = self.policy_json(**source)
        with replacing(path) as file:
            file.write(text.encode())
        warn_of(cut_warnings(self.parts.calibration))


def deploy(parts: Partition, correct: float = 0.95, confidence_level: float = 0.95) -> Deployment:
    """`threshold_for` on the calibration examples, checked on the held-out ones.

    Whatever is in the result's `warnings` is also issued as an `InputWarning`.
    """
    deployment = deployment_of(parts, correct, confidence_level)
    warn_of(deployment.warnings)
    return deployment


def deployment_of(parts: Partition, correct: float, confidence_level: float) -> Deployment:
    calibration = _checked(parts).calibration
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
    level, held_out = checked_level(confidence_level), _checked(parts).held_out._labelled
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


def policy_from_json(text: str) -> Policy:
    return Policy(*from_document(json.loads(text)))


def cut_warnings(evaluation: Evaluation) -> list[Note]:
    """A policy can repeat a top-k cut, but no other way of shortening lists."""
    top_k = evaluation.predictions.readout.top_k
    if top_k is None or top_k.fewest is None:
        return []
    text = (
        f"The rows give from {top_k.fewest} to {top_k.k} classes a probability, and the policy keeps the top "
        f"{top_k.k}. If the shorter lists dropped or rounded away classes, do the same to the scores that "
        "the policy is given."
    )
    return [Note("uneven_lists", text)]


def records_of(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """For JSON, which has no NaN."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def rounded_up(threshold: float) -> str:
    """For people, who may copy it: the guarantee holds above a threshold, and not below.

    >>> [rounded_up(threshold) for threshold in (0.83121, 0.5, 0.99999123, 1.0)]
    ['0.8313', '0.5', '0.99999123', '1']
    """
    exact = Decimal(repr(threshold))
    places = min((1 - exact).adjusted(), -1) - 3
    return f"{exact.quantize(Decimal(1).scaleb(places), ROUND_CEILING).normalize():f}"


def _checked(parts: Partition) -> Partition:
    return expect(parts, Partition, "what `partition(evaluation)` returns")
