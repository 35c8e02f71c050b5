"""The ways in which a policy picks an answer from a parametrisation's table.

Each is called with the table and the policy's threshold, and gives a node and its p for every example.
"""

from collections.abc import Callable, Sequence
from typing import Self

import torch
from torch import Tensor, nn

from hierviz.core.arrays import Floats
from hierviz.core.devices import with_float64
from hierviz.core.expectations import BestByRecall, BestByValue
from hierviz.core.group_bests import GroupBests
from hierviz.core.parametrisations import TwoSteps
from hierviz.core.readout import BY_RECALL, BY_VALUE, USUAL_RULE, Readout
from hierviz.core.tiers import Tier, node_thresholds, tier_nodes


def decision_for(readout: Readout, tiers: Sequence[Tier] | None, two_steps: TwoSteps) -> nn.Module:
    if tiers is not None:
        return ByTiers(readout, tiers, two_steps)
    return DECISIONS[readout.rule](readout, two_steps)


class ByThreshold(nn.Module):
    """The most informative candidate with p above the threshold."""

    def __init__(self, readout: Readout, two_steps: TwoSteps) -> None:
        super().__init__()
        self._bests = GroupBests(two_steps, *readout.candidate_groups())

    def forward(self, table: Tensor, threshold: float) -> tuple[Tensor, Tensor]:
        # p is float64. In float32 the threshold would be rounded, perhaps to below a p that equals it.
        winners, p = self._bests(table)
        return _first_that_passes(winners, p, p > threshold)


class ByTiers(nn.Module):
    """The most confident node of the first tier in which that node has p above its own threshold."""

    def __init__(self, readout: Readout, tiers: Sequence[Tier], two_steps: TwoSteps) -> None:
        super().__init__()
        self._proposals = GroupBests(two_steps, tier_nodes(readout.tree, tiers))
        self._thresholds = _Float64(node_thresholds(readout.tree, tiers))

    def forward(self, table: Tensor, _: None) -> tuple[Tensor, Tensor]:
        winners, p = self._proposals(table)
        return _first_that_passes(winners, p, p > self._thresholds.values[winners])


class ByValue(nn.Module):
    def __init__(self, readout: Readout, two_steps: TwoSteps) -> None:
        super().__init__()
        self._best = BestByValue(readout, two_steps)

    def forward(self, table: Tensor, _: None) -> tuple[Tensor, Tensor]:
        return self._best.forward(table)


DECISIONS: dict[str, Callable[[Readout, TwoSteps], nn.Module]] = {
    USUAL_RULE: ByThreshold,
    BY_RECALL: BestByRecall,
    BY_VALUE: ByValue,
}


def _first_that_passes(winners: Tensor, confidences: Tensor, passes: Tensor) -> tuple[Tensor, Tensor]:
    # Of equal maxima, the first is taken.
    any_passes, first = passes.to(torch.uint8).max(0, keepdim=True)
    answers = any_passes[0].bool()
    confidence = confidences.gather(0, first)[0].where(answers, 1)
    nodes = winners.gather(0, first)[0].where(answers, 0)
    return nodes, confidence.masked_fill(confidences.isnan().any(0), torch.nan)


class _Float64(nn.Module):
    """Constants that follow their module to any device that has float64, and never change their type."""

    def __init__(self, values: Floats) -> None:
        super().__init__()
        self.values: Tensor = nn.Buffer(torch.tensor(values, device="cpu"), persistent=False)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        moved = fn(torch.zeros(0, dtype=torch.int64, device=self.values.device))
        self.values = self.values.to(with_float64(moved.device))
        return self
