"""A run's figures when each example counts some number of times, for many such weightings at once.

Weights change how far each step moves the curve, but neither the order of the steps nor their direction. So
the few points that can decide a figure are found once, and a weighting needs only their running totals. The
figures are exactly those of the resampled examples, unless they are read on the grid of `grid.py`.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from hierviz.comparison.grid import grid_thresholds
from hierviz.core.envelopes import envelopes_of, is_own_merit
from hierviz.core.labelled import LabelledFronts, PerExample
from hierviz.core.memo import Memo
from hierviz.core.metrics import CORRECT, RECALL, Metric

# A longer sum would lose too much in float32.
_LONGEST_SUM = 1024

Choice = Callable[["Weighing", Metric], Tensor]
"""Flags the points of the curve that are needed for a metric."""


class _RunningTotals:
    """Of terms that are each a size times the weight of a unit. Each of `ends` is a number of terms."""

    def __init__(self, units: Tensor, sizes: Tensor, ends: Tensor) -> None:
        breaks = torch.unique(torch.cat([ends, torch.arange(0, len(units) + 1, _LONGEST_SUM)]))
        self._units, self._sizes, self._rows = units.int(), sizes, torch.searchsorted(breaks, ends)
        # With an empty sum first, row i of the running total has the terms before break i.
        self._starts = functional.pad(breaks, (1, 0)).int()

    def under(self, weights: Tensor) -> Tensor:
        """In float64, with a row for each weighting and a column for each end."""
        sums = functional.embedding_bag(
            self._units, weights, self._starts, mode="sum", per_sample_weights=self._sizes
        )
        return sums.double().cumsum_(0).index_select(0, self._rows).T.contiguous()


class Weighing:
    """What all weightings of a run share. `units` says which row of the weights each example has."""

    def __init__(self, labelled: LabelledFronts, units: Tensor, *, on_grid: bool = False) -> None:
        self._labelled, self._units, self._memo = labelled.for_one_use(), units, Memo()
        self._on_grid = on_grid
        # Sums in float32 take a tenth of the time, and their error is far below the grid's.
        self.dtype = torch.float32 if on_grid else torch.float64
        fronts = labelled.fronts
        thresholds = grid_thresholds(fronts, self._values) if on_grid else torch.unique(fronts.ceilings)[:-1]
        # The roots make point 0. Then each threshold has a point, from the highest, and the end has one.
        self._point_count = len(thresholds) + 2
        thresholds_below = torch.searchsorted(thresholds, fronts.ceilings, out_int32=True)
        points = (len(thresholds) + 1 - thresholds_below) * fronts.is_step()
        # Of an example's entries that lead to one point, only the last is seen.
        self._entries = ((points != points.roll(-1)) | (points == 0)).nonzero()[:, 0]
        self._points = points.index_select(0, self._entries)
        self._entry_units = units.index_select(0, fronts.examples().index_select(0, self._entries))

    def along_the_curve(self, term: Metric, choice: Choice, y: Metric) -> _RunningTotals:
        """The totals of a metric's formula, at the points that `choice` flags for y."""

        def totals() -> _RunningTotals:
            points = self._memo.get((choice, y), (), lambda: choice(self, y)).nonzero()[:, 0]
            sizes = self._sizes(term)
            used = (sizes != 0).nonzero()[:, 0]
            reached, order = self._points.index_select(0, used).sort(stable=True)
            used = used.index_select(0, order)
            units, sizes = self._entry_units.index_select(0, used), sizes.to(self.dtype).index_select(0, used)
            return _RunningTotals(units, sizes, torch.searchsorted(reached, points, right=True))

        if self._on_grid:
            # A grid is small enough to take whole, and all figures then share each formula's totals.
            choice, y = Weighing.every_point, term
        return self._memo.get((term, choice, y), (), totals)

    def over_the_examples(self, values_of: PerExample) -> _RunningTotals:
        def total() -> _RunningTotals:
            # By unit, so that runs with the same values in another order round alike.
            values = torch.bincount(self._units, values_of(self._labelled))
            used = (values != 0).nonzero()[:, 0]
            return _RunningTotals(used, values[used].to(self.dtype), torch.tensor([len(used)]))

        return self._memo.get(values_of, (), total)

    def corners(self, y: Metric) -> Tensor:
        """Flags the points that no neighbour matches or beats in both recall and y, under every weighting."""
        sizes = torch.stack([self._sizes(RECALL), self._sizes(y)])
        rises, falls = self._any((sizes > 0).any(0)), self._any((sizes < 0).any(0))
        # A move that changes nothing goes with the one before it.
        latest = (torch.arange(len(rises)) * (rises | falls)).cummax(0).values
        only_up, only_down = ~falls[latest], falls[latest] & ~rises[latest]
        return ~(functional.pad(only_up, (0, 1)) | functional.pad(only_down, (1, 0)))

    def every_point(self, _: Metric) -> Tensor:
        return torch.ones(self._point_count, dtype=torch.bool)

    def around_changes(self, metric: Metric) -> Tensor:
        """Flags the ends, and the points on both sides of a change: the metric is level between them."""
        changes = self._any(self._sizes(metric) != 0)
        return functional.pad(changes, (0, 1), value=True) | functional.pad(changes, (1, 0), value=True)

    def _values(self, metric: Metric) -> Tensor:
        return self._memo.get(metric, (), lambda: self._labelled.entry_values(metric))

    def _sizes(self, metric: Metric) -> Tensor:
        """What each entry adds to the metric's total."""
        values = self._values(metric).index_select(0, self._entries)
        return values - values.roll(1) * (self._points > 0)

    def _any(self, steps: Tensor) -> Tensor:
        """For each point but the first, whether one of the steps that lead to it is flagged."""
        return torch.bincount(self._points[steps], minlength=self._point_count)[1:] > 0


class Weighted:
    """A `figures.Sample`. The weights have a row for each unit, and a column for each weighting."""

    def __init__(self, weighing: Weighing, weights: Tensor) -> None:
        self._weighing, self._memo = weighing, Memo()
        self._weights = weights.to(weighing.dtype).contiguous()
        self._examples = weighing.over_the_examples(_ones).under(self._weights)

    def corners(self, y: Metric) -> tuple[Tensor, Tensor]:
        return self._along(RECALL, Weighing.corners, y), self._along(y, Weighing.corners, y)

    def contenders(self, y: Metric) -> tuple[Tensor, Tensor, Tensor]:
        if is_own_merit(y):
            recall, values = self.corners(y)
            return recall, values, values
        # Points that tie in recall and correct may differ in y, and which tie depends on the weights.
        recall, correct, values = (
            self._along(metric, Weighing.every_point, CORRECT) for metric in (RECALL, CORRECT, y)
        )
        return recall, correct, values

    def envelope(self, y: Metric) -> tuple[Tensor, Tensor]:
        return self._memo.get(y, (), lambda: envelopes_of(*self.contenders(y)))

    def pieces(self, x: Metric, y: Metric) -> list[tuple[Tensor, Tensor]]:
        return [(self._along(x, Weighing.around_changes, y), self._along(y, Weighing.around_changes, y))]

    def mean(self, values_of: PerExample) -> Tensor:
        return self._means(self._weighing.over_the_examples(values_of))[:, 0]

    def ratio(self, above: PerExample, below: PerExample) -> Tensor:
        return self.mean(above) / self.mean(below)

    def _along(self, metric: Metric, choice: Choice, y: Metric) -> Tensor:
        return metric._mean(lambda term: self._means(self._weighing.along_the_curve(term, choice, y)))

    def _means(self, totals: _RunningTotals) -> Tensor:
        return self._memo.get(totals, (), lambda: totals.under(self._weights).div_(self._examples))


def _ones(labelled: LabelledFronts) -> Tensor:
    return torch.ones_like(labelled.fronts.leaf_confidences)
