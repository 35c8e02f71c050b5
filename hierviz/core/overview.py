"""A run in brief: its figures, and enough points of its curve for any chart or slider."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from hierviz.core.arrays import Floats, Indices
from hierviz.core.curves import AREAS
from hierviz.core.figures import figures_of
from hierviz.core.labelled import LabelledFronts
from hierviz.core.metrics import CORRECT, METRICS, Metric, every_mean
from hierviz.core.operating_points import STEPS, points_meeting

_FINENESS = 2000
_TAIL = np.outer(np.logspace(-4, -12, 9), np.arange(1, 10)).ravel()
GRID = np.unique(np.concatenate([np.arange(_FINENESS + 1) / _FINENESS, _TAIL, 1 - _TAIL]).round(12))
"""Thresholds, rising. They crowd towards 0 and 1, as the confidences of some runs do."""
TERMS = tuple(dict.fromkeys(term for metric in METRICS.values() for term in metric._terms))
_ROWS = {term: row for row, term in enumerate(TERMS)}


@dataclass(frozen=True, eq=False)
class Overview:
    """Exact points, from τ = 1 down. Point i holds from just below `ceilings[i]` down to `floors[i]`.

    A point that is left out differs from the one before it in at most one example in 2,000. The point of
    every τ in `GRID` is there, and that of every target in `STEPS`.
    """

    ceilings: Floats
    floors: Floats
    table: Floats
    """A row for each of `TERMS`, of its formula's means over all examples."""
    envelopes: Floats
    """Of the whole curve: a row for each of `AREAS`, and a column for each of `RECALLS`."""
    figures: dict[str, float]
    at_leaf: dict[str, float]
    """Every metric's mean for the most confident leaf."""

    @classmethod
    def of(cls, labelled: LabelledFronts) -> Self:
        labelled = labelled.for_one_use()
        spaced = _evenly_spaced(labelled)
        figures, at_leaf = figures_of(labelled), labelled.leaf_means()
        envelopes = [labelled.envelope(METRICS[y])[1].numpy() for y in AREAS]
        points = np.union1d(spaced, _at_targets(labelled))
        ceilings = labelled.steps.ceilings.numpy()
        points = np.union1d(points, points_at(ceilings, GRID))
        # Each point holds down to the next one's ceiling, and the last to the minimum threshold.
        floors = np.append(ceilings[points[:-1] + 1], labelled.fronts.min_threshold)
        table = [_picked(labelled.walk(term), points) for term in TERMS]
        return cls(ceilings[points], floors, np.stack(table), np.stack(envelopes), figures, at_leaf)

    def means(self, labelled: LabelledFronts, metric: Metric) -> Floats:
        """At each point. A metric that is not ours is worked out now."""
        if metric in _ROWS:
            return metric._mean(lambda term: self.table[_ROWS[term], :])
        return labelled.means(metric).numpy()[points_at(labelled.steps.ceilings.numpy(), self.floors)]

    def at(self, labelled: LabelledFronts, threshold: float) -> dict[str, float]:
        """The mean of each of our metrics: the last point above, and the few steps from there."""
        fronts = labelled.fronts
        point = int(points_at(self.ceilings, np.array(fronts.checked(threshold))))
        means = self.table[:, point]
        if threshold < (floor := float(self.floors[point])):
            ceilings = fronts.ceilings.numpy()
            steps = torch.from_numpy(np.flatnonzero((ceilings > threshold) & (ceilings <= floor)))
            steps = steps[fronts.nodes[steps] != 0]
            entries = torch.stack([steps, steps - 1])
            examples = fronts.examples_of(entries)
            outcomes = labelled.outcomes_of(fronts.nodes[entries], examples)
            values = torch.stack([term(outcomes) for term in TERMS])
            after, before = labelled.weighted(values, examples).sum(2).numpy().T
            # Rounding the totals keeps a count whole, so that "all" and "none" stay exact.
            means = np.round(means * len(labelled) + after - before, 7) / len(labelled)
        return every_mean(lambda term: torch.tensor(means[_ROWS[term]], device="cpu"), METRICS.values())


def points_at(ceilings: Floats, thresholds: Floats) -> Indices:
    """The last point that begins above each threshold, or else the first."""
    rising = ceilings[:0:-1]
    return len(rising) - np.searchsorted(rising, thresholds, side="right")


def _evenly_spaced(labelled: LabelledFronts) -> Indices:
    """The curve's ends, and points between them so that few examples step from one to the next."""
    taken = labelled.steps.taken()
    if labelled.weights is not None:
        # One step may then count for many.
        return np.arange(len(taken))
    stride = max(len(labelled) // _FINENESS, 1)
    points = np.searchsorted(taken, np.arange(stride, taken[-1] + 1, stride))
    # A long step has to start where it really does.
    before_long_steps = points[taken[points] - taken[points - 1] > stride] - 1
    return np.concatenate([[0, len(taken) - 1], points, before_long_steps])


def _at_targets(labelled: LabelledFronts) -> Indices:
    corners = labelled.corners_of(CORRECT)
    places = [points_meeting(kind, STEPS[kind], corners.recall, corners.y) for kind in ("correct", "recall")]
    return corners.points[np.concatenate(places)]


def _picked(stretches: Iterable[Floats], points: Indices) -> Floats:
    """From values along the curve, those at these points, which rise."""
    picked, done = [], 0
    for values in stretches:
        first, last = np.searchsorted(points, [done, done + len(values)])
        picked.append(values[points[first:last] - done])
        done += len(values)
    return np.concatenate(picked)
