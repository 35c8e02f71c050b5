"""The plain kernels' results to the last bit, sooner. They are for the CPU, with no gradient or export."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hierviz.core.arrays import Indices
from hierviz.core.devices import index_buffer
from hierviz.core.kernels.plain import PLAIN, Combine, Kernels, Slots, Yielding, padded

_BLOCK_ROWS = 16
_EMBEDDING_BAG_MAX = 2


class QuickKernels(Kernels):
    def table(self, batch: Tensor) -> Tensor:
        # Shuffling the channels of one pixel is torch's one vectorised transpose.
        pixel = batch.contiguous().view(1, 1, 1, -1).permute(0, 3, 1, 2)
        return functional.channel_shuffle(pixel, len(batch)).reshape(batch.shape[::-1])

    def softmax(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        # A row that is all masked is rare, and shows as NaN.
        shares = logits.softmax(1)
        peaks = shares.amax(1)
        return super().softmax(logits) if peaks.isnan().any() else (shares, peaks)

    def sigmoid(self, logits: Tensor) -> Tensor:
        return logits.neg().exp_().double().add_(1).reciprocal_()

    def divide_into(self, table: Tensor, dividends: Tensor, divisors: Tensor) -> None:
        torch.div(dividends, divisors, out=table[: len(dividends)])

    def down_paths(
        self,
        inputs: Tensor,
        root: Tensor,
        rows: Tensor,
        parents: Tensor,
        levels: list[slice],
        combine: Combine,
    ) -> Tensor:
        table = inputs.index_select(0, rows)
        above = table[:1].copy_(root)
        for level in levels:
            above = combine(above.index_select(0, parents[level]), table[level], out=table[level])
        return table

    def group_max(self, groups: Sequence[Indices], rows: Indices, yielding: Yielding) -> nn.Module:
        # The first group is usually the leaves, and so most of the nodes.
        first = OneLargeGroup(groups[:1], rows, yielding)
        return _OneAfterAnother([first, ManyGroups(groups[1:], rows, yielding)]) if groups[1:] else first


QUICK = QuickKernels()


def kernels_for(device: torch.device) -> Kernels:
    return QUICK if device.type == "cpu" else PLAIN


def descending(fractions: Tensor) -> tuple[Tensor, Tensor]:
    """A stable sort. Read as integers, positive floats keep their order, and torch sorts those by radix."""
    keys, order = fractions.abs().view(torch.int64).neg().sort(stable=True)
    return keys.neg_().view(torch.float64), order


class _OneAfterAnother(nn.ModuleList):
    def forward(self, table: Tensor) -> tuple[Tensor, Tensor]:
        values, nodes = zip(*(search.forward(table) for search in self), strict=True)
        return torch.cat(values), torch.cat(nodes)


def _block_bests(table: Tensor, block_rows: int) -> tuple[Tensor, Tensor]:
    """Each block's highest value, and the first row with it. Pooling is torch's one vectorised argmax."""
    # The table as a channels-last image, one pixel wide, with a channel for each example.
    image = table[None, :, None, :].permute(0, 3, 1, 2)
    values, rows = functional.max_pool2d(image, (block_rows, 1), return_indices=True)
    return values[0, :, :, 0].T, rows[0, :, :, 0].T


class OneLargeGroup(nn.Module):
    """Searched where it lies in the table, if its rows follow one another."""

    def __init__(self, groups: Sequence[Indices], rows: Indices, yielding: Yielding) -> None:
        super().__init__()
        (nodes,) = groups
        self.slots = Slots(nodes, rows, yielding)
        is_in_place = (np.diff(rows[nodes]) == 1).all() and not self.slots.has_givers
        self._stretch = slice(int(rows[nodes[0]]), int(rows[nodes[-1]]) + 1) if is_in_place else None

    def forward(self, table: Tensor) -> tuple[Tensor, Tensor]:
        slots = self.slots.forward(table) if self._stretch is None else table[self._stretch]
        values, places = _block_bests(slots, len(slots))
        return values, self.slots.nodes.take(places)


class ManyGroups(nn.Module):
    """Pooling finds each block's best, and a bag each group's."""

    def __init__(self, groups: Sequence[Indices], rows: Indices, yielding: Yielding) -> None:
        super().__init__()
        members = [padded(group, _BLOCK_ROWS) for group in groups]
        self.slots = Slots(np.concatenate(members), rows, yielding)
        block_counts = np.array([len(group) // _BLOCK_ROWS for group in members])
        self.blocks = index_buffer(np.arange(block_counts.sum()))
        self.first_blocks = index_buffer(np.cumsum(block_counts) - block_counts)

    def forward(self, table: Tensor) -> tuple[Tensor, Tensor]:
        block_values, block_slots = _block_bests(self.slots.forward(table), _BLOCK_ROWS)
        values, _, _, blocks = torch.embedding_bag(
            block_values.contiguous(), self.blocks, self.first_blocks, False, _EMBEDDING_BAG_MAX
        )
        # Where all of a block is -inf, pooling may point at slot 0.
        return values, self.slots.nodes.take(
            torch.maximum(block_slots.gather(0, blocks), blocks * _BLOCK_ROWS)
        )
