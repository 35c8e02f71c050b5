"""Sums and products over a tree, planned once and then run on many batches.

All work on *tables*, with a row for each node and a column for each example, so that every step is a
vector operation on whole rows. Each example's arithmetic is done in one fixed order: its result is the
same to the last bit in a batch of any size.
"""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from hierviz.core.arrays import Indices
from hierviz.core.devices import index_buffer
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.kernels.plain import Combine, Kernels

# A float32 running sum drops terms under 6e-8 of its total, so no sum has more terms than this.
_MOST_TERMS = 32


def finite_peaks(peaks: Tensor) -> Tensor:
    # Where everything is masked the peak is -inf too, and -inf minus -inf would be NaN.
    return peaks.detach().clamp(min=torch.finfo(peaks.dtype).min)


def peaks_by_owner(values: Tensor, owners: Tensor, owner_count: int) -> Tensor:
    return values.new_full((owner_count,), -torch.inf).scatter_reduce_(0, owners, values, "amax")


def sums_of_stretches(values: Tensor, places: Tensor, kernels: Kernels) -> Tensor:
    """In the order that `Sums` adds in, with no plan. A stretch of a flat list begins at each place 0."""
    while places.any():
        starts = (places % _MOST_TERMS == 0).nonzero()[:, 0]
        terms = torch.arange(len(values), device=values.device)
        values, places = kernels.add_up(values[:, None], terms, starts)[:, 0], places[starts] // _MOST_TERMS
    return values


class Sums(nn.Module):
    """Extends a table with rows that are sums of earlier rows. Plan them with `plan`, then call it."""

    _most_terms = _MOST_TERMS

    def __init__(self, inputs: int, kernels: Kernels) -> None:
        super().__init__()
        self._kernels = kernels
        self.zero_row = inputs
        self.row_count = inputs + 1
        self._stages = nn.ModuleList()

    def plan(self, owners: Indices, rows: Indices) -> tuple[Indices, Indices]:
        """Plan to add up the rows of each owner. Returns each owner once, and the row of its total."""
        order = np.argsort(owners, kind="stable")
        owners, rows = owners[order], rows[order]
        while True:
            rank = np.arange(len(owners)) - np.searchsorted(owners, owners)
            if not rank.any():
                return owners, rows
            starts = np.flatnonzero(rank % self._most_terms == 0)
            terms = np.diff(starts, append=len(owners))
            # A sum of one term is that term's own row, so single-child chains cost nothing.
            is_sum = terms > 1
            self._stages.append(self._stage(rows[np.repeat(is_sum, terms)], terms[is_sum]))
            owners, rows = owners[starts], rows[starts]
            rows[is_sum] = self.row_count + np.arange(is_sum.sum())
            self.row_count += int(is_sum.sum())

    def _stage(self, terms: Indices, term_counts: Indices) -> nn.Module:
        return _Stage(terms, term_counts, self.row_count, self._kernels)

    def plan_subtrees(self, tree: Hierarchy, input_nodes: Indices, apart: Indices | None = None) -> Indices:
        """Plan each node's sum of the inputs at or below it. Returns the row of each node's total.

        The inputs in `apart` are added up by themselves first, in that order.
        """
        inputs = np.arange(len(input_nodes))
        if apart is None:
            return self._plan_subtrees(tree, input_nodes, inputs)
        parts = apart, np.setdiff1d(inputs, apart)
        totals = [self._plan_subtrees(tree, input_nodes[part], part) for part in parts]
        return self.plan(np.tile(np.arange(len(tree)), 2), np.concatenate(totals))[1]

    def _plan_subtrees(self, tree: Hierarchy, input_nodes: Indices, inputs: Indices) -> Indices:
        total_rows = np.full(len(tree), self.zero_row)
        input_depths = tree.depths[input_nodes]
        nodes = rows = np.empty(0, dtype=np.int64)
        for depth in range(tree.depth, -1, -1):
            own = np.flatnonzero(input_depths == depth)
            owners = np.append(tree.parents[nodes], input_nodes[own])
            nodes, rows = self.plan(owners, np.append(rows, inputs[own]))
            total_rows[nodes] = rows
        return total_rows

    def forward(self, inputs: Tensor, divisors: Tensor | None = None) -> Tensor:
        """Each example's inputs may be divided by a number on their way in."""
        table = inputs.new_empty(self.row_count, inputs.shape[1])
        if divisors is None:
            table[: self.zero_row] = inputs
        else:
            self._kernels.divide_into(table, inputs, divisors)
        table[self.zero_row] = 0
        for stage in self._stages:
            stage.forward(table)
        return table


class _Stage(nn.Module):
    def __init__(self, terms: Indices, term_counts: Indices, first_row: int, kernels: Kernels) -> None:
        super().__init__()
        self._kernels = kernels
        self.terms = index_buffer(terms)
        self.offsets = index_buffer(np.cumsum(term_counts) - term_counts)
        self.totals = slice(first_row, first_row + len(term_counts))

    def forward(self, table: Tensor) -> None:
        table[self.totals] = self._kernels.add_up(table, self.terms, self.offsets)


class Unions(Sums):
    """As `Sums`, for the probability that at least one of some independent events happens.

    It works on pairs and not on logarithms, so that an event by itself keeps its probability to the last bit.
    """

    _most_terms = 2

    def _stage(self, terms: Indices, term_counts: Indices) -> nn.Module:
        return _UnionStage(terms, self.row_count)


class _UnionStage(nn.Module):
    def __init__(self, pairs: Indices, first_row: int) -> None:
        super().__init__()
        self.firsts, self.seconds = index_buffer(pairs[::2]), index_buffer(pairs[1::2])
        self.totals = slice(first_row, first_row + len(pairs) // 2)

    def forward(self, table: Tensor) -> None:
        first, second = table.index_select(0, self.firsts), table.index_select(0, self.seconds)
        # Starting from the higher keeps the result at or above both, despite rounding.
        higher, lower = torch.maximum(first, second), torch.minimum(first, second)
        table[self.totals] = higher + lower * (1 - higher)


class Paths(nn.Module):
    """Combines the inputs along the path from the root to each node, whose result is in `rows[node]`.

    There is one input for each node, in the order of `input_nodes`. The root may have none.
    """

    def __init__(self, tree: Hierarchy, input_nodes: Indices, kernels: Kernels) -> None:
        super().__init__()
        self._kernels = kernels
        by_depth = np.concatenate(tree.levels)
        self.rows: Indices = np.argsort(by_depth)
        starts = np.cumsum([0, *map(len, tree.levels)])
        input_of = np.full(len(tree), -1)
        input_of[input_nodes] = np.arange(len(input_nodes))
        self._root_input = int(input_of[0])
        self._levels = [slice(start, stop) for start, stop in pairwise(starts[1:].tolist())]
        self.inputs = index_buffer(input_of[by_depth].clip(min=0))
        # Each parent's place within its own level.
        self.parents = index_buffer((self.rows - starts[tree.depths])[tree.parents[by_depth]])

    def forward(self, inputs: Tensor, combine: Combine, neutral: float) -> Tensor:
        root = inputs[self._root_input] if self._root_input >= 0 else torch.full_like(inputs[0], neutral)
        return self._kernels.down_paths(inputs, root, self.inputs, self.parents, self._levels, combine)


class FamilyPeaks(nn.Module):
    """For each row of a table, the highest value among the rows of its family."""

    def __init__(self, families: Indices) -> None:
        super().__init__()
        members, sizes = np.argsort(families, kind="stable"), np.bincount(families)
        starts = np.cumsum(sizes) - sizes
        # Families of about one size are padded to the same, and reduced as one array.
        padded = 2 ** np.ceil(np.log2(sizes)).astype(np.int64)
        order = np.argsort(padded, kind="stable")
        widths, counts = np.unique(padded, return_counts=True)
        self._widths, self._lengths = widths.tolist(), (widths * counts).tolist()
        owners = np.repeat(order, padded[order])
        places = np.arange(len(owners)) - np.repeat(np.cumsum(padded[order]) - padded[order], padded[order])
        self.slots = index_buffer(members[starts[owners] + places % sizes[owners]])
        self.peak_rows = index_buffer(np.argsort(order)[families])

    def forward(self, table: Tensor) -> Tensor:
        parts = zip(torch.split(self.slots, self._lengths), self._widths, strict=True)
        peaks = [
            torch.unflatten(table.index_select(0, rows), 0, (-1, width)).amax(1) for rows, width in parts
        ]
        return finite_peaks(torch.cat(peaks)).index_select(0, self.peak_rows)
