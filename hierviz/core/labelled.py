"""Fronts beside their labels: all that any metric, curve or slice is computed from."""

from dataclasses import dataclass, field

from torch import Tensor

from hierviz.core.curves import Sweep
from hierviz.core.fronts import Fronts
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.memo import Workings
from hierviz.core.metrics import METRICS, Outcomes, metric_named


@dataclass(frozen=True, eq=False)
class LabelledFronts:
    tree: Hierarchy
    fronts: Fronts
    labels: Tensor
    unseen: Tensor
    weights: Tensor | None = None
    """What each example counts for in a mean, if not all the same. They average 1."""
    _workings: Workings = field(default_factory=Workings, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.fronts)

    def take(self, examples: Tensor) -> "LabelledFronts":
        weights = None if self.weights is None else self.weights[examples] / self.weights[examples].mean()
        return LabelledFronts(
            self.tree, self.fronts.take(examples), self.labels[examples], self.unseen[examples], weights
        )

    def weighted(self, values: Tensor, examples: Tensor | slice = slice(None)) -> Tensor:
        return values if self.weights is None else values * self.weights[examples]

    def answers_at(self, threshold: float) -> Tensor:
        return self.fronts.nodes[self.fronts.entries_at(threshold)]

    def outcomes_of(self, answers: Tensor, examples: Tensor | slice = slice(None)) -> Outcomes:
        """Of one answer for each example, or for each of these examples."""
        return Outcomes(self.tree, self.labels[examples], answers, self.unseen[examples])

    def mean_metrics(self, answers: Tensor) -> dict[str, float]:
        outcomes = self.outcomes_of(answers)
        return {name: float(self.weighted(metric(outcomes)).mean()) for name, metric in METRICS.items()}

    @property
    def outcomes(self) -> Outcomes:
        """Of every entry of the fronts."""
        return self._workings.get(
            Outcomes, lambda: self.outcomes_of(self.fronts.nodes, self.fronts.examples())
        )

    @property
    def sweep(self) -> Sweep:
        return self._workings.get(Sweep, lambda: Sweep(self.fronts))

    def means(self, name: str) -> Tensor:
        """A metric's mean at every point of the curve."""
        metric = metric_named(name)

        def compute() -> Tensor:
            values = metric(self.outcomes)
            terms = values if self.weights is None else self.weighted(values, self.fronts.examples())
            # Rounding in a long running sum must not put a mean outside the range of its terms.
            return self.sweep.means(terms).clamp_(*values.aminmax())

        return self._workings.get(name, compute)
