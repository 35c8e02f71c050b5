"""Fronts beside their labels, as tensors: all that any metric, curve or slice is computed from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor

from hierviz.core.curves import AREAS, Steps
from hierviz.core.envelopes import envelopes_of, is_own_merit
from hierviz.core.fronts import Fronts
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.memo import Memo
from hierviz.core.metrics import CORRECT, METRICS, RECALL, Metric, MetricLike, every_mean, metric_named
from hierviz.core.outcomes import Outcomes

PerExample = Callable[["LabelledFronts"], Tensor]
"""Gives a value for each example."""


@dataclass(frozen=True, eq=False)
class LabelledFronts:
    tree: Hierarchy
    fronts: Fronts
    labels: Tensor
    unseen: Tensor
    weights: Tensor | None = None
    """What each example counts for in a mean, if not all the same. They average 1."""
    memo: Memo = field(default_factory=Memo, repr=False)
    """For intermediate results, which are several times as large as the fronts."""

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

    def mean_metrics(
        self, outcomes: Outcomes, metrics: Iterable[Metric] = METRICS.values()
    ) -> dict[str, float]:
        return every_mean(lambda metric: self.weighted(metric(outcomes)).mean(), metrics)

    def leaf_values(self, metric: Metric) -> Tensor:
        """For each example's most confident leaf. An answer that was given at an inner node has none."""
        outcomes = self.leaf_outcomes
        return metric(outcomes).where(outcomes.is_leaf[outcomes.answer], torch.nan)

    def leaf_means(self, metrics: Iterable[Metric] = METRICS.values()) -> dict[str, float]:
        return every_mean(lambda metric: self.weighted(self.leaf_values(metric)).mean(), metrics)

    @property
    def outcomes(self) -> Outcomes:
        """Of every entry of the fronts."""
        return self.memo.get(
            Outcomes, (), lambda: self.outcomes_of(self.fronts.nodes, self.fronts.examples())
        )

    @property
    def leaf_outcomes(self) -> Outcomes:
        """Of each example's most confident leaf."""
        return self.memo.get("leaves", (), lambda: self.outcomes_of(self.fronts.leaves))

    @property
    def steps(self) -> Steps:
        return self.memo.get(Steps, (), lambda: Steps(self.fronts))

    def means(self, metric: MetricLike) -> Tensor:
        """A metric's mean at every point of the curve."""
        return metric_named(metric)._mean(self.means_over_all)

    def means_over_all(self, metric: Metric) -> Tensor:
        def compute() -> Tensor:
            values = metric(self.outcomes)
            terms = values if self.weights is None else self.weighted(values, self.fronts.examples())
            # Rounding in a long running sum must not put a mean outside the range of its terms.
            return self.steps.means(terms).clamp_(*values.aminmax())

        return self.memo.get("means", metric, compute, keep=len(METRICS))

    # The rest makes this a `figures.Sample`, in which each example counts once.

    def corners(self, y: Metric) -> tuple[Tensor, Tensor]:
        return self.points(RECALL, y)

    def contenders(self, y: Metric) -> tuple[Tensor, Tensor, Tensor]:
        recall, values = self.corners(y)
        return recall, values if is_own_merit(y) else self.means(CORRECT), values

    def envelope(self, y: Metric) -> tuple[Tensor, Tensor]:
        return self.memo.get("envelope", y, lambda: envelopes_of(*self.contenders(y)), keep=2 * len(AREAS))

    def points(self, x: Metric, y: Metric) -> tuple[Tensor, Tensor]:
        return self.means(x), self.means(y)

    def mean(self, values_of: PerExample) -> Tensor:
        return self.weighted(values_of(self)).mean()

    def ratio(self, above: PerExample, below: PerExample) -> Tensor:
        return self.weighted(above(self)).sum() / self.weighted(below(self)).sum()
