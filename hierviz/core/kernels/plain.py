"""The steps of a batch in ordinary operations, which any device, gradient or exporter can follow.

They work on *tables*, with a row for each node and a column for each example.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from hierviz.core.arrays import Indices
from hierviz.core.devices import in_float64, index_buffer

Yielding = tuple[Indices, Indices]
"""Pairs of nodes in one group. The first gives way to the second, unless it is strictly higher."""
Combine = Callable[..., Tensor]


class Kernels:
    def table(self, batch: Tensor) -> Tensor:
        """A batch with a row for each example, copied into a table."""
        return batch.T.clone(memory_format=torch.contiguous_format)

    def softmax(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's shares, and its highest. Their quotient is exp(θ − max θ), and 0 where all is masked."""
        highest = logits.detach().amax(1)
        is_masked = highest.isneginf()
        if not logits.is_cpu:
            # CUDA's softmax orders its sum by the row's address, so a last bit would depend on the batch.
            return (logits - highest.masked_fill(is_masked, 0)[:, None]).exp(), torch.ones_like(highest)
        shares = logits.masked_fill(is_masked[:, None], 0).softmax(1)
        return shares, shares.detach().amax(1).masked_fill(is_masked, torch.inf)

    def sigmoid(self, logits: Tensor) -> Tensor:
        """In float64: in float32, σ is 1 from about 17, and such ties wreck the curve.

        torch.sigmoid rounds the last few values of a batch differently from the rest.
        """
        # Where exp overflows, the gradient would be NaN.
        is_zero = logits.neg().exp().isinf()
        sigmoids = (in_float64(logits.masked_fill(is_zero, 0).neg().exp()) + 1).reciprocal()
        return sigmoids.masked_fill(is_zero.to(sigmoids.device), 0)

    def divide_into(self, table: Tensor, dividends: Tensor, divisors: Tensor) -> None:
        """Writes the quotients into the table's first rows."""
        table[: dividends.shape[0]] = dividends / divisors

    def add_up(self, table: Tensor, terms: Tensor, offsets: Tensor) -> Tensor:
        """Sums of the rows in `terms`, in that order. A new sum begins at each of the `offsets`."""
        return torch.embedding_bag(table, terms, offsets)[0]

    def down_paths(
        self,
        inputs: Tensor,
        root: Tensor,
        rows: Tensor,
        parents: Tensor,
        levels: list[slice],
        combine: Combine,
    ) -> Tensor:
        """Level by level, combines each node's row of the inputs with its parent's result."""
        results = [root[None]]
        for level in levels:
            above = results[-1].index_select(0, parents[level])
            results.append(combine(above, inputs.index_select(0, rows[level])))
        return torch.cat(results)

    def group_max(self, groups: Sequence[Indices], rows: Indices, yielding: Yielding) -> nn.Module:
        """A module that gives each group's highest value in a table, and the first node that has it.

        `rows` is each node's row in the table.
        """
        return GroupMax(groups, rows, yielding)


PLAIN = Kernels()


class Slots(nn.Module):
    """The rows of a table for these nodes, with -inf where a node gives way."""

    def __init__(self, nodes: Indices, rows: Indices, yielding: Yielding) -> None:
        super().__init__()
        self.nodes = index_buffer(nodes)
        self.rows = index_buffer(rows[nodes])
        givers, takers = (side[np.isin(yielding[0], nodes)] for side in yielding)
        distinct, first_slots = np.unique(nodes, return_index=True)
        self.giver_slots = index_buffer(first_slots[np.searchsorted(distinct, givers)])
        self.taker_rows = index_buffer(rows[takers])
        self.has_givers = len(givers) > 0

    def forward(self, table: Tensor) -> Tensor:
        slots = table.index_select(0, self.rows)
        if self.has_givers:
            gives_way = (table[self.taker_rows] >= slots[self.giver_slots]).to(slots.dtype)
            # Not index_add, whose ONNX form loses terms when onnxruntime spreads it over threads.
            givers = self.giver_slots[:, None].expand_as(gives_way)
            beaten = torch.zeros_like(slots).scatter_add_(0, givers, gives_way)
            slots.masked_fill_(beaten > 0, -torch.inf)
        return slots


def padded(group: Indices, multiple: int) -> Indices:
    """The padding repeats the last node, and so never wins a tie."""
    return np.pad(group, (0, -len(group) % multiple), mode="edge")


class GroupMax(nn.Module):
    """Groups within a factor of two in size are padded to one width, and searched as one array."""

    def __init__(self, groups: Sequence[Indices], rows: Indices, yielding: Yielding) -> None:
        super().__init__()
        sizes = np.array(list(map(len, groups)))
        _, bands = np.unique(np.ceil(np.log2(sizes)), return_inverse=True)
        self._widths = [int(sizes[bands == band].max()) for band in range(bands.max() + 1)]
        self._lengths = (np.bincount(bands) * self._widths).tolist()
        order = np.argsort(bands, kind="stable")
        members = [padded(groups[group], self._widths[bands[group]]) for group in order]
        self.slots = Slots(np.concatenate(members), rows, yielding)
        self.first_slots = index_buffer(np.cumsum([0, *map(len, members[:-1])])[:, None])
        self.places = index_buffer(np.argsort(order))

    def forward(self, table: Tensor) -> tuple[Tensor, Tensor]:
        bands = zip(torch.split(self.slots(table), self._lengths), self._widths, strict=True)
        found = [band.reshape(-1, width, table.shape[1]).max(1) for band, width in bands]
        values = torch.cat([best.values for best in found])
        nodes = self.slots.nodes[torch.cat([best.indices for best in found]) + self.first_slots]
        return values[self.places], nodes[self.places]
