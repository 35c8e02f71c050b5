"""The most confident node of each of some groups."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor, nn

from hierviz.core.arrays import Indices
from hierviz.core.devices import in_float64
from hierviz.core.kernels.plain import Yielding
from hierviz.core.parametrisations import TwoSteps

_NONE_YIELD = np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int64)


class GroupBests(nn.Module):
    """A parametrisation's table to nodes and their p in float64, each with a row for each group.

    Of equals, the one that its group lists first wins, unless it yields.
    """

    def __init__(
        self, parametrisation: TwoSteps, groups: Sequence[Indices], yielding: Yielding = _NONE_YIELD
    ) -> None:
        super().__init__()
        self._confidences = parametrisation.confidences
        self._best = parametrisation.kernels.group_max(groups, parametrisation.rows, yielding)

    def forward(self, table: Tensor) -> tuple[Tensor, Tensor]:
        values, nodes = self._best(table)
        p = in_float64(self._confidences(values, table))
        return nodes.to(p.device), p
