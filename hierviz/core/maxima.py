"""The most confident node of each group, for a table with a row for each node."""

from collections.abc import Sequence
from math import isqrt

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hierviz.core.arrays import Indices
from hierviz.core.reductions import index_buffer

_BLOCK_ROWS = 16
_EMBEDDING_BAG_MAX = 2


class GroupMax(nn.Module):
    """For each group of nodes and each example: the highest value, and the first node that has it.

    `rows` gives each node's row in the table. `yielding` holds pairs of nodes in one group, where the
    first gives way to the second unless it is strictly higher.
    """

    def __init__(self, groups: Sequence[Indices], rows: Indices, yielding: tuple[Indices, Indices]) -> None:
        super().__init__()
        # The first group is usually the leaves, and so most of the nodes.
        self._searches = nn.ModuleList([_OneLargeGroup(groups[0], rows, yielding)])
        if len(groups) > 1:
            self._searches.append(_ManyGroups(groups[1:], rows, yielding))

    def forward(self, table: Tensor) -> tuple[Tensor, Tensor]:
        values, nodes = zip(*(search.forward(table) for search in self._searches), strict=True)
        return torch.cat(values), torch.cat(nodes)


class _Search(nn.Module):
    """Looks at a table's rows in slots, one for each of `nodes`."""

    def __init__(self, nodes: Indices, rows: Indices, yielding: tuple[Indices, Indices]) -> None:
        super().__init__()
        self.slot_nodes = index_buffer(nodes)
        self.slot_rows = index_buffer(rows[nodes])
        givers, takers = (side[np.isin(yielding[0], nodes)] for side in yielding)
        distinct, first_slots = np.unique(nodes, return_index=True)
        self.giver_slots = index_buffer(first_slots[np.searchsorted(distinct, givers)])
        self.taker_rows = index_buffer(rows[takers])
        self._has_givers = len(givers) > 0

    def _slots(self, table: Tensor) -> Tensor:
        slots = table.index_select(0, self.slot_rows)
        if self._has_givers:
            gives_way = (table[self.taker_rows] >= slots[self.giver_slots]).to(slots.dtype)
            beaten = torch.zeros_like(slots).index_add_(0, self.giver_slots, gives_way)
            slots.masked_fill_(beaten > 0, -torch.inf)
        return slots


def _padded(group: Indices, multiple: int) -> Indices:
    """The padding repeats the last node, and so never wins a tie."""
    return np.pad(group, (0, -len(group) % multiple), mode="edge")


class _OneLargeGroup(_Search):
    """A maximum is far quicker to find than its place, so that is sought in the best block only."""

    def __init__(self, group: Indices, rows: Indices, yielding: tuple[Indices, Indices]) -> None:
        side = isqrt(len(group))
        self._block_rows = next((size for size in range(side, side // 4, -1) if len(group) % size == 0), side)
        nodes = _padded(group, self._block_rows)
        super().__init__(nodes, rows, yielding)
        is_in_place = (np.diff(rows[nodes]) == 1).all() and not self._has_givers
        self._stretch = slice(int(rows[nodes[0]]), int(rows[nodes[-1]]) + 1) if is_in_place else None

    def forward(self, table: Tensor) -> tuple[Tensor, Tensor]:
        slots = self._slots(table) if self._stretch is None else table[self._stretch]
        blocks = torch.unflatten(slots, 0, (-1, self._block_rows))
        values, block = blocks.amax(1).max(0, keepdim=True)
        places = blocks.gather(0, block.expand(1, self._block_rows, -1)).max(1).indices
        return values, self.slot_nodes[places.add_(block, alpha=self._block_rows)]


class _ManyGroups(_Search):
    def __init__(self, groups: Sequence[Indices], rows: Indices, yielding: tuple[Indices, Indices]) -> None:
        padded = [_padded(group, _BLOCK_ROWS) for group in groups]
        super().__init__(np.concatenate(padded), rows, yielding)
        block_counts = np.array([len(group) // _BLOCK_ROWS for group in padded])
        self.blocks = index_buffer(np.arange(block_counts.sum()))
        self.first_blocks = index_buffer(np.cumsum(block_counts) - block_counts)

    def forward(self, table: Tensor) -> tuple[Tensor, Tensor]:
        # Pooling is torch's one vectorised argmax on the CPU, about six times as fast as `max(dim=0)`.
        # It sees the table as a channels-last image, one pixel wide, with a channel for each example.
        image = self._slots(table)[None, :, None, :].permute(0, 3, 1, 2)
        pooled = functional.max_pool2d(image, (_BLOCK_ROWS, 1), return_indices=True)
        block_values, block_slots = (part[0, :, :, 0].T for part in pooled)
        values, _, _, blocks = torch.embedding_bag(
            block_values.contiguous(), self.blocks, self.first_blocks, False, _EMBEDDING_BAG_MAX
        )
        # Where all of a block is -inf, a GPU's pooling may point at slot 0.
        return values, self.slot_nodes[torch.maximum(block_slots.gather(0, blocks), blocks * _BLOCK_ROWS)]
