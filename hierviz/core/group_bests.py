"""The most confident node of each of some groups."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor, nn

from hierviz.core.arrays import Indices
from hierviz.core.devices import in_float64
from hierviz.core.parametrisations import Parametrisation

_NO_NODES = np.empty(0, dtype=np.int64)


class GroupBests(nn.Module):
    """A parametrisation's table to nodes and their p in float64, each with a row for each group.

    Of equals, the one that its group lists first wins.
    """

    def __init__(self, parametrisation: Parametrisation, groups: Sequence[Indices]) -> None:
        super().__init__()
        self._confidences = parametrisation.confidences
        self._best = parametrisation.kernels.group_max(groups, parametrisation.rows, (_NO_NODES, _NO_NODES))

    def forward(self, table: Tensor) -> tuple[Tensor, Tensor]:
        values, nodes = self._best(table)
        p = in_float64(self._confidences(values, table))
        return nodes.to(p.device), p
