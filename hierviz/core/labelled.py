"""Fronts beside their labels, as tensors: all that any metric, curve or slice is computed from."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from hierviz.core.arrays import Flags, Floats, Indices
from hierviz.core.curves import AREAS, Moves, Steps
from hierviz.core.envelopes import envelopes_of, is_own_merit
from hierviz.core.fronts import Fronts
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.memo import Memo
from hierviz.core.metrics import CORRECT, METRICS, RECALL, Metric, MetricLike, every_mean, metric_named
from hierviz.core.outcomes import Outcomes, Places, distinct_outcomes, spread

PerExample = Callable[["LabelledFronts"], Tensor]
"""Gives a value for each example. It may be asked about some of them at a time."""
_EXAMPLES_IN_A_PART = 2**17


@dataclass(frozen=True, eq=False)
class Corners:
    """The points of a curve that no neighbour beats in both recall and y. Of equal neighbours, the first."""

    points: Indices
    """Their numbers along the whole curve."""
    recall: Floats
    y: Floats


@dataclass(frozen=True, eq=False)
class LabelledFronts:
    tree: Hierarchy
    fronts: Fronts
    labels: Tensor
    unseen: Tensor
    weights: Tensor | None = None
    """What each example counts for in a mean, if not all the same. They average 1."""
    memo: Memo = field(default_factory=Memo, repr=False)
    """For intermediate results, some of which are as large as the fronts."""

    def __len__(self) -> int:
        return len(self.fronts)

    def take(self, examples: Tensor) -> "LabelledFronts":
        weights = None if self.weights is None else self.weights[examples] / self.weights[examples].mean()
        parts = self.fronts.take(examples), self.labels[examples], self.unseen[examples]
        return LabelledFronts(self.tree, *parts, weights)

    def with_fronts(self, fronts: Fronts) -> "LabelledFronts":
        return replace(self, fronts=fronts, memo=Memo(self.memo.budget))

    def for_one_use(self) -> "LabelledFronts":
        """For work whose result is kept, so that its intermediate results need not be."""
        return replace(self, memo=Memo())

    def weighted(self, values: Tensor, examples: Tensor | slice = slice(None)) -> Tensor:
        return values if self.weights is None else values * self.weights[examples]

    def outcomes_of(self, answers: Tensor, examples: Tensor | slice = slice(None)) -> Outcomes:
        """Of one answer for each example, or for each of these examples."""
        return Outcomes(self.tree, self.labels[examples], answers, self.unseen[examples])

    def outcomes_at(self, threshold: float) -> Outcomes:
        return self.outcomes_of(self.fronts.answers_at(threshold))

    def distinct_outcomes_of(self, answers: Tensor) -> tuple[Outcomes, Places]:
        """Of one answer for each example."""
        return distinct_outcomes(self.tree, [(self.labels, answers, self.unseen)])

    def values_of(self, answers: Tensor, metric: Metric) -> Tensor:
        """For one answer to each example."""
        outcomes, places = self.distinct_outcomes_of(answers)
        return spread(metric(outcomes), places)

    def means_of(self, answers: Tensor, metrics: Iterable[Metric] = METRICS.values()) -> dict[str, float]:
        """For one answer to each example."""
        outcomes, places = self.distinct_outcomes_of(answers)
        return every_mean(lambda metric: self.weighted(spread(metric(outcomes), places)).mean(), metrics)

    def means_at(self, threshold: float, metrics: Iterable[Metric] = METRICS.values()) -> dict[str, float]:
        return self.means_of(self.fronts.answers_at(threshold), metrics)

    def leaf_values(self, metric: Metric) -> Tensor:
        """For each example's most confident leaf. An answer that was given at an inner node has none."""
        outcomes, places = self.memo.get("leaves", (), lambda: self.distinct_outcomes_of(self.fronts.leaves))
        return spread(metric(outcomes).where(outcomes.is_leaf[outcomes.answer], torch.nan), places)

    def leaf_means(self, metrics: Iterable[Metric] = METRICS.values()) -> dict[str, float]:
        return every_mean(lambda metric: self.mean(lambda part: part.leaf_values(metric)), metrics)

    def entry_values(self, metric: Callable[[Outcomes], Tensor]) -> Tensor:
        """For every entry of the fronts."""
        outcomes, places = self.memo.get("entries", (), self._entry_outcomes)
        return spread(metric(outcomes), places)

    def _entry_outcomes(self) -> tuple[Outcomes, Places]:
        def pairs_of(part: LabelledFronts) -> tuple[Tensor, Tensor, Tensor]:
            examples = part.fronts.examples()
            return part.labels.index_select(0, examples), part.fronts.nodes, part.unseen[examples]

        return distinct_outcomes(self.tree, map(pairs_of, self._parts()))

    def _parts(self) -> Iterator["LabelledFronts"]:
        """Few enough examples at a time that an array with a value for each entry is small."""
        if len(self) <= _EXAMPLES_IN_A_PART:
            yield self
            return
        for start in range(0, len(self), _EXAMPLES_IN_A_PART):
            own = slice(start, start + _EXAMPLES_IN_A_PART)
            fronts = self.fronts.between(own.start, own.stop)
            weights = None if self.weights is None else self.weights[own]
            yield LabelledFronts(self.tree, fronts, self.labels[own], self.unseen[own], weights)

    @property
    def steps(self) -> Steps:
        return self.memo.get(Steps, (), lambda: Steps(self.fronts))

    def walk(self, term: Metric) -> Iterator[Floats]:
        """The mean of a formula over all examples at every point, a stretch of the curve at a time."""
        if self.weights is None:
            outcomes, moves = self.memo.get(Moves, (), self._moves)
            values = term(outcomes)
            stretches = moves.walk(values.numpy().take)
        else:
            values = self.entry_values(term)
            stretches = iter([self.steps.means(self.weighted(values, self.fronts.examples())).numpy()])
        # Rounding in a long running sum must not put a mean outside the range of its terms.
        lowest, highest = map(float, values.aminmax())
        return (means.clip(lowest, highest, out=means) for means in stretches)

    def _moves(self) -> tuple[Outcomes, Moves]:
        """The distinct outcomes of the entries, and the places among them that each step goes from and to."""
        # A summary needs no more of the steps than this, so they are not kept for it.
        steps = self.memo.at_hand(Steps, ()) or Steps(self.fronts)
        outcomes, places = self._entry_outcomes()
        return outcomes, steps.moves(places)

    def means(self, metric: MetricLike) -> Tensor:
        """A metric's mean at every point of the curve."""
        return metric_named(metric)._mean(self.means_over_all)

    def means_over_all(self, term: Metric) -> Tensor:
        def compute() -> Tensor:
            return torch.from_numpy(np.concatenate([*self.walk(term)]))

        return self.memo.get("means", term, compute, keep=len(METRICS))

    def corners_of(self, y: Metric) -> Corners:
        def compute() -> Corners:
            parts, done = [], 0
            for recall, values in zip(self._stretches(RECALL), self._stretches(y), strict=True):
                kept = np.flatnonzero(_are_corners(recall, values))
                parts.append((kept + done, recall[kept], values[kept]))
                done += len(recall)
            return Corners(*map(np.concatenate, zip(*parts, strict=True)))

        return self.memo.get(Corners, y, compute)

    def _stretches(self, metric: Metric) -> Iterator[Floats]:
        for means in zip(*map(self.walk, metric._terms), strict=True):
            yield metric._mean(dict(zip(metric._terms, means, strict=True)).__getitem__)

    # The rest makes this a `figures.Sample`, in which each example counts once.

    def corners(self, y: Metric) -> tuple[Tensor, Tensor]:
        corners = self.corners_of(y)
        return torch.from_numpy(corners.recall), torch.from_numpy(corners.y)

    def contenders(self, y: Metric) -> tuple[Tensor, Tensor, Tensor]:
        if is_own_merit(y):
            recall, values = self.corners(y)
            return recall, values, values
        return self.means(RECALL), self.means(CORRECT), self.means(y)

    def envelope(self, y: Metric) -> tuple[Tensor, Tensor]:
        return self.memo.get("envelope", y, lambda: envelopes_of(*self.contenders(y)), keep=2 * len(AREAS))

    def pieces(self, x: Metric, y: Metric) -> Iterator[tuple[Tensor, Tensor]]:
        xs = ys = np.empty(0)
        for more_xs, more_ys in zip(self._stretches(x), self._stretches(y), strict=True):
            xs, ys = np.append(xs[-1:], more_xs), np.append(ys[-1:], more_ys)
            yield torch.from_numpy(xs), torch.from_numpy(ys)

    def mean(self, values_of: PerExample) -> Tensor:
        return self._total(values_of) / len(self)

    def ratio(self, above: PerExample, below: PerExample) -> Tensor:
        return self._total(above) / self._total(below)

    def _total(self, values_of: PerExample) -> Tensor:
        total = sum(float(part.weighted(values_of(part)).sum()) for part in self._parts())
        return torch.tensor(total, dtype=torch.float64, device="cpu")


def _are_corners(xs: Floats, ys: Floats) -> Flags:
    rises = (xs[1:] > xs[:-1]) | (ys[1:] > ys[:-1])
    falls = (xs[1:] < xs[:-1]) | (ys[1:] < ys[:-1])
    # A corner gains something on the point before it, and the next point gives something up.
    is_passed = np.append(rises & ~falls, False)
    are_corners: Flags = np.append(True, rises) & ~is_passed
    return are_corners
