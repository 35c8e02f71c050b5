"""The first step of a combined readout: from a row of each model's scores to one p for every node."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

from hierviz.core.devices import in_float64
from hierviz.core.parametrisations import EveryNode, TwoSteps
from hierviz.core.readout import Readout
from hierviz.core.score_checks import unusable_rows


class Combined(nn.Module):
    """Masks the classes that are not allowed, and takes the mean of an ensemble. It doesn't pool.

    There is a parametrisation, and a batch of scores, for each of the readout's `sources`.
    """

    def __init__(self, readout: Readout, parametrisations: Sequence[TwoSteps]) -> None:
        super().__init__()
        self._readout, self.parametrisations = readout, tuple(parametrisations)
        self._models = nn.ModuleList(_Masked(readout, one) for one in parametrisations)

    def forward(self, batches: Sequence[Tensor], sites: Tensor | None) -> tuple[Tensor, Tensor]:
        """p in float64, with a row for each example; and for each model, flags for its unusable rows.

        `sites` has the number of each example's list, where there are several.
        """
        found = [model(batch, sites) for model, batch in zip(self._models, batches, strict=True)]
        return _mean(self._readout, (p for p, _ in found)), torch.stack([flags for _, flags in found])


def _mean(readout: Readout, of_sources: Iterator[Tensor]) -> Tensor:
    if not readout.members:
        return next(of_sources)
    first, *others = (_mean(member, of_sources) for member in readout.members)
    return sum(others, first) / len(readout.members)


class _Masked(nn.Module):
    def __init__(self, readout: Readout, parametrisation: TwoSteps) -> None:
        super().__init__()
        self._every_node = EveryNode(parametrisation)
        self._nothing = parametrisation.masked_score
        self._masks = None if readout.allowed is None else _masks(readout, parametrisation)

    def forward(self, theta: Tensor, sites: Tensor | None) -> tuple[Tensor, Tensor]:
        # Before masking, which would hide a NaN and change a row's sum.
        unusable = unusable_rows(theta, self._every_node.parametrisation) | ~(theta.amax(1) < torch.inf)
        if self._masks is not None:
            masks = self._masks if sites is None else self._masks.index_select(0, sites)
            theta = theta.masked_fill(masks, self._nothing)
        p = in_float64(self._every_node(theta))
        return p, unusable.to(p.device) | p.sum(1).isnan()


def _masks(readout: Readout, parametrisation: TwoSteps) -> Tensor:
    """A row for each list, which flags the columns to mask."""
    is_masked = ~readout.allowed_flags[:, parametrisation.columns.nodes]
    return nn.Buffer(torch.tensor(is_masked, device="cpu"), persistent=False)
