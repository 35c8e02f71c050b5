"""Where on its curve a run is looked at: at a threshold, or where it meets a target."""

from dataclasses import dataclass

import numpy as np

from hierviz.core.arrays import Flags, Floats, Indices
from hierviz.core.curves import THRESHOLD, Curve
from hierviz.core.fronts import checked_threshold
from hierviz.errors import choose

STEPS = {
    THRESHOLD: np.arange(101) / 100,
    "correct": np.arange(100, 201) / 200,
    "recall": np.arange(101) / 100,
}
"""For each kind of operating point, the values that a slider offers."""
FALLS_SHORT = "its curve ends short of this recall"
# A sum of fractions that should be just on a target may round to below it.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class OperatingPoint:
    """Where on its curve each run is looked at.

    A target is met on the run's own examples, so it promises nothing of new ones.

    Args:
        kind: With "threshold", all runs have the same one. With "correct", a run takes the point with the
            highest recall among those that are correct so often. With "recall", it takes the most correct
            point with at least that recall, or else the nearest to it.
        value: The threshold or the target, from 0 to 1.

    >>> threshold = ev.threshold_at(hierviz.OperatingPoint("correct", 0.9))
    >>> round(ev.at(threshold)["correct"], 3)
    0.907
    """

    kind: str
    value: float

    def __post_init__(self) -> None:
        choose(STEPS, self.kind, "kind of operating point")
        checked_threshold(self.value, "threshold" if self.kind == THRESHOLD else "target")


def points_meeting(kind: str, targets: Floats, recall: Floats, correct: Floats) -> Indices:
    """For each target of "correct" or "recall", a position along a curve. Of equal points, the first."""
    held, free = (correct, recall) if kind == "correct" else (recall + _ROUNDING, correct)
    by_merit = np.lexsort((-held, -free))
    reached = np.maximum.accumulate(held[by_merit])
    points: Indices = by_merit[np.searchsorted(reached, np.minimum(targets, reached[-1]))]
    return points


def falls_short(targets: Floats | float, recalls: Floats) -> Flags:
    """Every run can meet any share correct, by not answering, but not every recall."""
    return recalls + 2 * _ROUNDING < targets


def shortest_thresholds(curve: Curve, points: Indices) -> Floats:
    """For each of these points, the threshold with the fewest decimals that gives it. The first has 1."""
    floors, ceilings = curve.thresholds[points], curve.ceilings[points]
    shortest = floors
    for digits in range(15, 0, -1):
        rounded = np.ceil(floors * 10**digits) / 10**digits
        shortest = np.where((rounded >= floors) & (rounded < ceilings), rounded, shortest)
    return np.where(points == 0, 1, shortest)
