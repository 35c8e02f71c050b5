"""Fronts beside their labels: all that any metric, curve or slice is computed from."""

from dataclasses import dataclass
from functools import cached_property

from torch import Tensor

from hierviz.core.curves import Sweep
from hierviz.core.fronts import Fronts
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.metrics import METRICS, Outcomes, metric_named


@dataclass(frozen=True, eq=False)
class LabelledFronts:
    tree: Hierarchy
    fronts: Fronts
    labels: Tensor
    unseen: Tensor

    def __len__(self) -> int:
        return len(self.fronts)

    def take(self, examples: Tensor) -> "LabelledFronts":
        return LabelledFronts(
            self.tree, self.fronts.take(examples), self.labels[examples], self.unseen[examples]
        )

    def answers_at(self, threshold: float) -> Tensor:
        return self.fronts.nodes[self.fronts.entries_at(threshold)]

    def outcomes_of(self, answers: Tensor, examples: Tensor | slice = slice(None)) -> Outcomes:
        """Of one answer for each example, or for each of these examples."""
        return Outcomes(self.tree, self.labels[examples], answers, self.unseen[examples])

    def mean_metrics(self, answers: Tensor) -> dict[str, float]:
        outcomes = self.outcomes_of(answers)
        return {name: float(metric(outcomes).mean()) for name, metric in METRICS.items()}

    @cached_property
    def outcomes(self) -> Outcomes:
        """Of every entry of the fronts."""
        return self.outcomes_of(self.fronts.nodes, self.fronts.examples())

    @cached_property
    def sweep(self) -> Sweep:
        return Sweep(self.fronts)

    def means(self, name: str) -> Tensor:
        """A metric's mean at every point of the curve."""
        metric = metric_named(name)
        if name not in self._means:
            self._means[name] = self.sweep.means(metric(self.outcomes))
        return self._means[name]

    @cached_property
    def _means(self) -> dict[str, Tensor]:
        return {}
