"""A run's figures when each example counts some number of times, for many such weightings at once.

Weights change how far each step moves the curve, but neither the order of the steps nor their direction. So
the few points that can decide a figure are found once, and a weighting needs only their running totals. The
figures are exactly those of the resampled examples.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from hierviz.core.envelopes import envelopes_of, is_own_merit
from hierviz.core.labelled import LabelledFronts, PerExample
from hierviz.core.memo import Memo
from hierviz.core.metrics import CORRECT, RECALL, Metric


@dataclass(frozen=True, eq=False)
class _Totals:
    """For each metric: the examples that change it, by how much, and where each point's changes begin."""

    changes: list[tuple[Tensor, Tensor, Tensor]]

    def means(self, weights: Tensor) -> list[Tensor]:
        return [
            functional.embedding_bag(examples, weights, starts, mode="sum", per_sample_weights=sizes)
            .T.contiguous()
            .cumsum_(1)
            .div_(len(weights))
            for examples, sizes, starts in self.changes
        ]


class Weighing:
    """What all weightings of a run share. It orders every entry as the curve does: the roots make point 0."""

    def __init__(self, labelled: LabelledFronts) -> None:
        self.labelled, self.memo = labelled.for_one_use(), Memo()
        self._entries, self._points = self.labelled.steps.entries_by_point()
        self._point_count = len(self.labelled.steps.thresholds)

    def _sizes(self, metric: Metric) -> Tensor:
        values = metric(self.labelled.outcomes)
        return values[self._entries] - values[self._entries - 1] * (self._points > 0)

    def _any(self, steps: Tensor) -> Tensor:
        """For each point but the first, whether one of the steps that lead to it is flagged."""
        return torch.bincount(self._points[steps], minlength=self._point_count)[1:] > 0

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

    def totals_at(self, flags: Tensor, metrics: Sequence[Metric]) -> _Totals:
        points, examples = flags.nonzero()[:, 0], self.labelled.fronts.examples()[self._entries]
        changes = []
        for sizes in map(self._sizes, metrics):
            used = (sizes != 0) & (self._points <= points[-1])
            ends = torch.searchsorted(self._points[used], points, right=True)
            changes.append((examples[used], sizes[used], functional.pad(ends[:-1], (1, 0))))
        return _Totals(changes)


class Weighted:
    """A `figures.Sample`. The weights are float64: a row for each example, a column for each weighting."""

    def __init__(self, weighing: Weighing, weights: Tensor) -> None:
        self._weighing, self._weights, self._memo = weighing, weights, Memo()

    def corners(self, y: Metric) -> tuple[Tensor, Tensor]:
        return self._means(self._weighing.corners, RECALL, y)

    def contenders(self, y: Metric) -> tuple[Tensor, Tensor, Tensor]:
        if is_own_merit(y):
            recall, values = self.corners(y)
            return recall, values, values
        # Points that tie in recall and correct may differ in y, and which tie depends on the weights.
        flags_for = self._weighing.every_point
        return *self._means(flags_for, RECALL, CORRECT), self._means(flags_for, y, y)[0]

    def envelope(self, y: Metric) -> tuple[Tensor, Tensor]:
        return self._memo.get(y, (), lambda: envelopes_of(*self.contenders(y)))

    def pieces(self, x: Metric, y: Metric) -> list[tuple[Tensor, Tensor]]:
        return [self._means(self._weighing.around_changes, x, y)]

    def mean(self, values_of: PerExample) -> Tensor:
        values = self._weighing.memo.get(values_of, (), lambda: values_of(self._weighing.labelled))
        return values @ self._weights / len(self._weights)

    def ratio(self, above: PerExample, below: PerExample) -> Tensor:
        return self.mean(above) / self.mean(below)

    def _means(self, flags_for: Callable[[Metric], Tensor], x: Metric, y: Metric) -> tuple[Tensor, Tensor]:
        weighing, kind = self._weighing, (flags_for.__name__, x, y)
        terms = list(dict.fromkeys((*x._terms, *y._terms)))
        totals = weighing.memo.get(kind, (), lambda: weighing.totals_at(flags_for(y), terms))
        means = self._memo.get(kind, (), lambda: dict(zip(terms, totals.means(self._weights), strict=True)))
        return x._mean(means.__getitem__), y._mean(means.__getitem__)
