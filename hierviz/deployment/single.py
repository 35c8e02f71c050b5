"""A deployment with one threshold, whichever share it promises."""

from dataclasses import dataclass
from math import nan
from typing import Any

import pandas as pd

from hierviz.core.arrays import Floats, Indices
from hierviz.deployment.answering import at_threshold
from hierviz.deployment.base import BaseDeployment, answers_evidence, records_of, target_missed
from hierviz.deployment.cells import held_out_cells, rank_cells
from hierviz.deployment.held_out import (
    answered_interval,
    answers_by_rank,
    interval_for_groups,
    is_shown_correct,
    is_unchecked,
    unanswered_sentence,
    values_at,
)
from hierviz.deployment.partitioning import Partition
from hierviz.deployment.rounding import rounded_down, rounded_up
from hierviz.errors import counted
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.guarantee import ANSWER_RATE, ANSWERED_CORRECT, Guarantee, as_percent
from hierviz.io.cells import Cells
from hierviz.notes import Note


@dataclass(frozen=True, eq=False, kw_only=True)
class Deployment(BaseDeployment):
    """One threshold with its promise, as `deploy` returns it.

    Attributes:
        parts: The `Partition` that it was found and checked on.
        guarantee: What was found on the calibration examples, as from `Evaluation.threshold_for`. Its
            `metric` says which share is promised. Where none can be, it says `why_not`, and how many
            `more_examples` would help.
        held_out: The mean of every metric at the threshold, on the held-out examples.
        interval: For `held_out["correct"]`, whatever is promised. It is Wilson's, at the confidence level,
            and wider where groups are alike.
        answers: For the root and each `rank`: the held-out `examples` answered there, their `share`, and the
            share of those that are `correct`.
        answered_interval: As `interval`, for `held_out["answered_correct"]`. NaN where none is answered.
        unchecked: How many held-out answers lie below a coarse label. `held_out` counts them as correct.

    >>> hierviz.deployment.deploy(hierviz.deployment.partition(ev), 0.9).answers.round(2)
          rank  examples  share  correct
    0     root         0   0.00      NaN
    1  depth 1        27   0.18     1.00
    2  depth 2        84   0.56     0.99
    3  depth 3        39   0.26     0.92
    """

    guarantee: Guarantee
    held_out: dict[str, float]
    interval: tuple[float, float]
    answers: pd.DataFrame
    answered_interval: tuple[float, float] = (nan, nan)
    unchecked: int = 0

    @property
    def threshold(self) -> float:
        """An answer needs a confidence > this."""
        return self.guarantee.threshold

    @property
    def rounded_threshold(self) -> str:
        """The threshold for people to copy: rounded up, or for a review budget down."""
        return (rounded_down if self.guarantee.metric == ANSWER_RATE else rounded_up)(self.threshold)

    @property
    def promise(self) -> str:
        guarantee, scope, subject = self.guarantee, self._scope(), "they"
        target, level = as_percent(guarantee.target), as_percent(guarantee.confidence_level)
        if guarantee.why_not:
            return (
                f"No threshold can be promised, with {level} confidence, to keep {target} of the answers "
                "given correct, so no example gets an answer."
            )
        if guarantee.metric == ANSWERED_CORRECT:
            claim = f"at least {target} of the answers given to {scope} are correct"
            subject = "those examples"
        elif guarantee.metric == ANSWER_RATE:
            claim = f"at most {as_percent(1 - guarantee.target)} of {scope} are left for review"
        else:
            claim = f"at least {target} of {scope} get a correct answer or none"
        return (
            f"With {level} confidence, {claim} at a threshold of {self.rounded_threshold}"
            f"{self._assumptions(subject)} {unanswered_sentence(self.held_out)}"
        )

    @property
    def warnings(self) -> list[Note]:
        notes = [*self.guarantee.warnings, *self._partition_warnings(), *self._missed()]
        notes += self._grouping_warnings()
        if self.guarantee.metric == ANSWER_RATE:
            notes += self._outside_budget()
        elif 0 < self.parts.calibration.min_threshold == self.threshold:
            text = "The threshold is the minimum threshold. A lower one may meet the target too."
            notes.append(Note("at_minimum_threshold", text))
        if self.guarantee.metric == ANSWERED_CORRECT and self.unchecked:
            share = self._shown_correct()[0]
            text = (
                f"{counted(self.unchecked, 'held-out answer lies', 'held-out answers lie')} below a coarse "
                "label, and can't be checked. The promise counts such answers as wrong, which leaves "
                f"{share:.1%} of the held-out answers correct. The other figures count them as correct."
            )
            notes.append(Note("unchecked_answers", text))
        return notes

    def _missed(self) -> list[Note]:
        guarantee, parts = self.guarantee, self.parts
        if guarantee.metric == ANSWERED_CORRECT:
            share, high = self._shown_correct()
            finding = f"{share:.1%} of their answers are correct"
        elif guarantee.metric == ANSWER_RATE:
            answered = values_at(parts.held_out._labelled, self.threshold, ANSWER_RATE)
            high = interval_for_groups(answered, parts._held_out_groups, guarantee.confidence_level)[1]
            finding = f"{self.held_out['root_rate']:.1%} are left for review"
        else:
            high, finding = self.interval[1], f"{self.held_out['correct']:.1%} are correct"
        return [target_missed(finding)] if high < guarantee.target else []

    def _shown_correct(self) -> tuple[float, float]:
        """The share of held-out answers that their label bears out, and the top of its interval."""
        outcomes = self.parts.held_out._labelled.outcomes_at(self.threshold)
        given = outcomes.answer.numpy() != 0
        if not given.any():
            return nan, nan
        correct, groups = is_shown_correct(outcomes)[given] * 1.0, self.parts._held_out_groups[given]
        return float(correct.mean()), interval_for_groups(correct, groups, self.guarantee.confidence_level)[1]

    def _outside_budget(self) -> list[Note]:
        if not any(note.code == "failed_rows" for note in self.parts.calibration.warnings):
            return []
        text = (
            "Rows with no scores are not examples, so the budget doesn't count them. A policy leaves them "
            "for review too: take their share off the budget."
        )
        return [Note("failed_rows_reviewed", text)]

    def _shown(self) -> list[str | Cells]:
        intervals = {"correct": self.interval, ANSWERED_CORRECT: self.answered_interval}
        figures = held_out_cells(
            self.rounded_threshold, self.held_out, intervals, self.guarantee.confidence_level
        )
        return [figures, rank_cells(self.answers)]

    def _decision(self) -> float:
        return self.threshold

    def _answers_in(self, part: Evaluation) -> tuple[Indices, Floats]:
        return at_threshold(part.predictions, self.threshold)

    def _own_evidence(self) -> dict[str, Any]:
        guarantee = self.guarantee
        return {
            "metric": guarantee.metric,
            "target": guarantee.target,
            "confidence_level": guarantee.confidence_level,
            "only_root": guarantee.only_root,
            "more_examples": guarantee.more_examples,
            "calibration": {"correct": guarantee.correct, "recall": guarantee.recall},
            "held_out": {
                "correct": self.held_out["correct"],
                "interval": list(self.interval),
                **answers_evidence(self.held_out, self.answered_interval),
                "unchecked": self.unchecked,
                "answers": records_of(self.answers),
            },
        }


def checked_on_held_out(parts: Partition, guarantee: Guarantee) -> Deployment:
    held_out, threshold, level = parts.held_out._labelled, guarantee.threshold, guarantee.confidence_level
    outcomes, groups = held_out.outcomes_at(threshold), parts._held_out_groups
    return Deployment(
        parts=parts,
        guarantee=guarantee,
        held_out=held_out.means_at(threshold),
        interval=interval_for_groups(values_at(held_out, threshold, "correct"), groups, level),
        answers=answers_by_rank(held_out, threshold),
        answered_interval=answered_interval(outcomes, groups, level),
        unchecked=int(is_unchecked(outcomes).sum()),
    )
