"""The exact curve (the paper's Algorithm 2), and the numbers that sum it up."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from hierviz.core.arrays import Flags, Floats, Indices
from hierviz.core.fronts import Fronts
from hierviz.core.kernels.quick import descending

THRESHOLD = "threshold"
"""Stands for τ itself wherever a metric is chosen for an axis."""
RECALLS = torch.arange(201, dtype=torch.float64, device="cpu") / 200
"""Where envelopes are read off."""
AREAS = {"correct": "AC", "precision": "AP"}
"""The metrics that have an envelope, and the names of their areas."""
# Entries or steps, few enough that arrays of them stay in the cache.
_AT_ONCE = 2**16
_ROOTS_IN_A_SUM = 2**17
_ENTRIES_IN_A_BAND = 2**19
# Each band takes a pass over all entries.
_MOST_BANDS = 32
_SAMPLED_ENTRIES = 4096


@dataclass(frozen=True, eq=False)
class Curve:
    """Every operating point of a run, from τ = 1 down. The arrays have one length.

    Attributes:
        thresholds: The lowest τ at which each point holds, so `at(thresholds[i])` is point i. The first is 1,
            though that point holds down to `ceilings[1]`, and the last is the minimum threshold.
        x, y: The two metrics' means at each point.
        ceilings: Each point after the first begins just below this τ.

    >>> curve = ev.curve()
    >>> curve.y[[0, -1]].round(3).tolist()
    [1.0, 0.67]
    """

    thresholds: Floats
    x: Floats
    y: Floats
    ceilings: Floats


@dataclass(frozen=True, eq=False)
class Moves:
    """Something for each example's root, and for both ends of each step in the order of the curve."""

    at_roots: NDArray[Any]
    before: NDArray[Any]
    after: NDArray[Any]
    ends_at_point: Flags
    """For each step, whether it is the last on the way to a point."""

    def walk(self, value_of: Callable[[NDArray[Any]], Floats]) -> Iterator[Floats]:
        """The mean of `value_of` those things at every point, a stretch of the curve at a time."""
        examples = len(self.at_roots)
        roots = np.array_split(self.at_roots, examples // _ROOTS_IN_A_SUM + 1)
        at_roots = sum(value_of(some).sum() for some in roots)
        yield np.array([at_roots / examples])
        change = 0.0
        for start in range(0, len(self.after), _AT_ONCE):
            steps = slice(start, start + _AT_ONCE)
            changes = value_of(self.after[steps]) - value_of(self.before[steps])
            changes[0] += change
            change = changes.cumsum(out=changes)[-1]
            if len(at_points := changes[self.ends_at_point[steps]]):
                yield (at_roots + at_points) / examples


class Steps:
    """The order in which examples step along their fronts as τ falls. One sort serves every metric."""

    def __init__(self, fronts: Fronts) -> None:
        self._fronts = fronts
        count = len(fronts.nodes) - len(fronts)
        # The entry that each step leaves. It reaches the next one.
        self._origins = np.empty(count, np.min_scalar_type(len(fronts.nodes)))
        # For each number of steps from 0, whether the curve has a point after so many.
        self._is_point = np.ones(count + 1, dtype=bool)
        done = 0
        for band in _bands(fronts):
            ceilings, order = (
                part.numpy() for part in descending(torch.from_numpy(fronts.ceilings.numpy()[band]))
            )
            self._origins[done : done + len(band)] = band[order] - 1
            # Steps with equal ceilings are taken together: no threshold separates them.
            self._is_point[done + 1 : done + len(band)] = ceilings[:-1] != ceilings[1:]
            done += len(band)

    @property
    def ceilings(self) -> Tensor:
        """As in `Curve`. They are gathered anew each time."""
        reached = self._fronts.ceilings.numpy()[1:]
        return torch.from_numpy(np.append(1, reached[self._origins[self._is_point[1:]]]))

    @property
    def thresholds(self) -> Tensor:
        """As in `Curve`."""
        thresholds = functional.pad(self.ceilings[1:], (0, 1), value=self._fronts.min_threshold)
        thresholds[0] = 1
        return thresholds

    def taken(self) -> Indices:
        """The number of steps on the way to each point."""
        return np.flatnonzero(self._is_point)

    def moves(self, values: NDArray[Any]) -> Moves:
        """From a value for every entry of the fronts."""
        at_roots = values[self._fronts.offsets[:-1].numpy()]
        return Moves(at_roots, values[self._origins], values[1:][self._origins], self._is_point[1:])

    def means(self, values: Tensor) -> Tensor:
        """A metric's mean at every point, from its float64 value at every entry of the fronts."""
        return torch.from_numpy(np.concatenate([*self.moves(values.numpy()).walk(np.asarray)]))


def _bands(fronts: Fronts) -> Iterator[Indices]:
    """The steps in ranges of their ceilings, highest first, as a sort needs five times the memory it sorts.

    A sample of the ceilings makes the bands about equal. It changes no result.
    """
    ceilings, is_step = fronts.ceilings.numpy(), fronts.is_step().numpy()
    sample = np.random.default_rng(0).integers(len(ceilings), size=_SAMPLED_ENTRIES)
    sampled = np.sort(ceilings[sample[is_step[sample]]])[::-1]
    count = min(len(ceilings) // _ENTRIES_IN_A_BAND + 1, _MOST_BANDS)
    borders = [share[0] for share in np.array_split(sampled, count)[1:] if len(share)]
    for highest, below in pairwise([np.inf, *borders, -np.inf]):
        found = []
        for start in range(0, len(ceilings), _AT_ONCE):
            some = slice(start, start + _AT_ONCE)
            is_inside = is_step[some] & (ceilings[some] <= highest) & (ceilings[some] > below)
            found.append(start + np.flatnonzero(is_inside))
        yield np.concatenate(found)
