"""A promise about the answers given: thresholds are tested from a start downwards, until one fails.

It is the fixed-sequence test of Angelopoulos et al., "Learn then Test" (2021).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hierviz.core.arrays import Floats, Indices
from hierviz.core.tiers import NEVER
from hierviz.evaluation.guarantee import examples_needed, required_rank


@dataclass(frozen=True, eq=False)
class Changes:
    """What each step adds to the answers and to the wrong ones, once the threshold is below its ceiling."""

    ceilings: Floats
    answers: Indices
    errors: Indices
    """-1 where a wrong answer gives way to a correct one."""

    def joined(self, other: "Changes") -> "Changes":
        return Changes(
            np.append(self.ceilings, other.ceilings),
            np.append(self.answers, other.answers),
            np.append(self.errors, other.errors),
        )


@dataclass(frozen=True, eq=False)
class Tally:
    """The answers, and how many are wrong, at each threshold that has some, from the highest down."""

    thresholds: Floats
    """The lowest at which each count holds."""
    answers: Indices
    errors: Indices
    first_ceiling: float
    """From here up there are no answers."""

    @classmethod
    def of(cls, changes: Changes, min_threshold: float) -> Self:
        """Every ceiling must be above `min_threshold`."""
        order = np.argsort(-changes.ceilings)
        ceilings = np.append(changes.ceilings[order], min_threshold)
        # No threshold separates equal ceilings, so they enter together.
        lasts = np.flatnonzero(ceilings[1:] != ceilings[:-1])
        answers, errors = (counts[order].cumsum()[lasts] for counts in (changes.answers, changes.errors))
        return cls(ceilings[lasts + 1], answers, errors, float(ceilings[0]))

    def __len__(self) -> int:
        return len(self.thresholds)


class FixedSequence:
    """The method for one target and one confidence level."""

    def __init__(self, target: float, level: float) -> None:
        self.target, self.level = target, level
        self.fewest_answers = examples_needed(target, level)
        self._allowed: dict[int, int] = {}

    def threshold(self, search: Tally, test: Tally) -> float:
        """The last threshold that passes, or `NEVER`. The tallies must be of different examples."""
        start = self.start(search)
        if start is None or start >= test.first_ceiling:
            return NEVER
        first = int(np.searchsorted(-test.thresholds, -start))
        most_errors, passed = np.maximum.accumulate(test.errors[first:]), 0
        while passed < len(most_errors):
            allowed = self.errors_allowed(int(test.answers[first + passed]))
            if most_errors[passed] > allowed:
                break
            # More answers never allow fewer errors, so all that stay within this allowance pass too.
            passed = int(np.searchsorted(most_errors, allowed, side="right"))
        return float(test.thresholds[first + passed - 1]) if passed else NEVER

    def start(self, search: Tally) -> float | None:
        """The threshold that looks surest to pass, if any looks likely to."""
        wrong_share = 1 - self.target
        spare = wrong_share * search.answers - search.errors - 1
        # With a target of 0.95, twenty right answers must spare exactly nothing, however 1 - 0.95 rounds.
        if not (spare > 1e-9).any():
            return None
        return float(search.thresholds[np.argmax(spare / np.sqrt(search.answers))])

    def errors_allowed(self, answers: int) -> int:
        """The highest e with BinomialCDF(e; answers, 1 − target) ≤ 1 − level, or -1."""
        if answers not in self._allowed:
            rank = required_rank(answers, self.target, self.level)
            self._allowed[answers] = -1 if rank is None else answers - rank
        return self._allowed[answers]
