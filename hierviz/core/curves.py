"""The exact curve (the paper's Algorithm 2), and the numbers that sum it up."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from hierviz.core.arrays import Floats
from hierviz.core.fronts import Fronts
from hierviz.core.kernels.quick import descending

THRESHOLD = "threshold"
"""Stands for τ itself wherever a metric is chosen for an axis."""
RECALLS = torch.arange(201, dtype=torch.float64, device="cpu") / 200
"""Where envelopes are read off."""
AREAS = {"correct": "AC", "precision": "AP"}
"""The metrics that have an envelope, and the names of their areas."""


@dataclass(frozen=True, eq=False)
class Curve:
    """Every operating point, from τ = 1 down. The arrays have one length.

    `thresholds[i]` is the lowest τ at which point i holds, so `at(thresholds[i])` is point i. The first is 1,
    though that point holds down to `ceilings[1]`, and the last is the minimum threshold. Each later point
    begins just below its `ceilings[i]`.
    """

    thresholds: Floats
    x: Floats
    y: Floats
    ceilings: Floats


class Steps:
    """The order in which examples step along their fronts as τ falls. One sort serves every metric."""

    def __init__(self, fronts: Fronts) -> None:
        self._roots = fronts.offsets[:-1]
        steps = fronts.nodes.nonzero()[:, 0]
        scores, order = descending(fronts.ceilings.index_select(0, steps))
        self._steps = steps.index_select(0, order)
        # Steps with equal scores are taken together: no threshold separates them.
        scores, counts = torch.unique_consecutive(scores, return_counts=True)
        self._last_steps = counts.cumsum(0) - 1
        self.ceilings = torch.cat([scores.new_ones(1), scores])
        self.thresholds = torch.cat([scores, scores.new_tensor([fronts.min_threshold])])
        self.thresholds[0] = 1

    def taken(self) -> Tensor:
        """On the way to each point."""
        return functional.pad(self._last_steps + 1, (1, 0))

    def entries_by_point(self) -> tuple[Tensor, Tensor]:
        """Every entry of the fronts in the order of the curve, and the point that it leads to."""
        counts = self._last_steps.diff(prepend=self._last_steps.new_tensor([-1]))
        counts = torch.cat([counts.new_tensor([len(self._roots)]), counts])
        return torch.cat([self._roots, self._steps]), torch.repeat_interleave(counts)

    def means(self, values: Tensor) -> Tensor:
        """A metric's mean at every point, from its float64 value at every entry of the fronts."""
        changes = values.diff().index_select(0, self._steps - 1).cumsum(0).index_select(0, self._last_steps)
        return (values[self._roots].sum() + torch.cat([changes.new_zeros(1), changes])) / len(self._roots)
