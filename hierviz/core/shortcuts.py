"""Shortcuts to the fronts. A node that is less confident than some leaf is on none, and most nodes are.

They look at the values, and so are for the CPU. Their fronts are those of the whole table, to the last bit.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hierviz.core.arrays import Indices
from hierviz.core.devices import working_dtype
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.parametrisations import Conditional, FlatSoftmax, TwoSteps
from hierviz.core.reductions import peaks_by_owner


class _Reached(NamedTuple):
    """Pairs of an example and a node, and a value that ranks the example's nodes."""

    rows: Tensor
    nodes: Tensor
    values: Tensor


class Shortcut:
    most_share: float
    """With more of the nodes in the running, it is quicker to work through them all."""

    def __init__(self, tree: Hierarchy, groups: Sequence[Indices]) -> None:
        # Nodes that are no candidates go to one more group, which is dropped.
        self._group_count = len(groups)
        group_of = np.full(len(tree), len(groups))
        group_of[np.concatenate(groups)] = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        self._group_of = torch.from_numpy(group_of)

    def best_of_groups(self, scores: Tensor, batch_size: int) -> tuple[Tensor, Tensor] | None:
        """For each row, each group's highest p and its node. A group that can't be on the front may get 0.

        None where it gives up, as on an untrained model.
        """
        raise NotImplementedError

    def _bests(self, reached: _Reached, examples: int) -> tuple[Tensor, Tensor]:
        """Of equals, the first node wins."""
        width = self._group_count + 1
        cells = reached.rows * width + self._group_of[reached.nodes]
        highest = peaks_by_owner(reached.values, cells, examples * width).clamp_(min=0)
        is_best = reached.values == highest[cells]
        nodes = cells.new_zeros(examples * width)
        nodes.scatter_reduce_(0, cells[is_best], reached.nodes[is_best], "amin", include_self=False)
        return highest.view(-1, width)[:, :-1], nodes.view(-1, width)[:, :-1]


def shortcut_for(tree: Hierarchy, parametrisation: TwoSteps, groups: Sequence[Indices]) -> Shortcut | None:
    """The first of the groups must be the leaves, and no node may yield to another."""
    if isinstance(parametrisation, Conditional):
        return Descent(tree, parametrisation, groups)
    if isinstance(parametrisation, FlatSoftmax) and np.isin(parametrisation.columns.nodes, groups[0]).all():
        rows = parametrisation.rows[np.concatenate(groups)]
        if len(np.unique(rows)) == len(rows):
            return HeavyNodes(tree, parametrisation, groups)
    return None


class HeavyNodes(Shortcut):
    """In a flat softmax's table the highest logit has a mass of 1, so only masses from 1 up are looked at.

    Every column must be a leaf's, and every candidate have a row of its own.
    """

    most_share = 1 / 128

    def __init__(self, tree: Hierarchy, parametrisation: FlatSoftmax, groups: Sequence[Indices]) -> None:
        super().__init__(tree, groups)
        self._parametrisation, candidates = parametrisation, np.concatenate(groups)
        # The root stands for every row that is no candidate's.
        self._node_of_row = np.zeros(parametrisation.sums.row_count, dtype=np.int64)
        self._node_of_row[parametrisation.rows[candidates]] = candidates

    def best_of_groups(self, scores: Tensor, batch_size: int) -> tuple[Tensor, Tensor] | None:
        found = []
        for start in range(0, len(scores), batch_size):
            batch = scores[start : start + batch_size].to(working_dtype(scores.dtype))
            table = self._parametrisation(batch).numpy()
            # NumPy is far quicker than torch at finding a few flags among many.
            cells = np.flatnonzero(table >= 1)
            totals = table[self._parametrisation.rows[0]].copy()
            # A row with NaN, or with every class masked, has no heavy leaf.
            if len(cells) > self.most_share * table.size or not (totals >= 1).all():
                return None
            table_rows, examples = np.divmod(cells, len(batch))
            found.append((start + examples, self._node_of_row[table_rows], table.take(cells), totals))
        rows, nodes, masses, all_totals = (
            torch.from_numpy(np.concatenate(part)) for part in zip(*found, strict=True)
        )
        highest, winners = self._bests(_Reached(rows, nodes, masses), len(scores))
        return highest / all_totals[:, None], winners


class Descent(Shortcut):
    """Under a conditional parametrisation p never rises down a path, so few paths need following.

    No score may be NaN or +inf.
    """

    most_share = 1 / 16

    def __init__(self, tree: Hierarchy, parametrisation: Conditional, groups: Sequence[Indices]) -> None:
        super().__init__(tree, groups)
        self._factors = parametrisation.factors
        column_nodes = parametrisation.columns.nodes
        by_parent = np.argsort(tree.parents[column_nodes], kind="stable")
        self._child_columns, self._child_nodes = map(torch.from_numpy, (by_parent, column_nodes[by_parent]))
        self._child_counts = torch.from_numpy(tree.child_counts.copy())
        self._first_children = self._child_counts.cumsum(0) - self._child_counts

    def best_of_groups(self, scores: Tensor, batch_size: int) -> tuple[Tensor, Tensor] | None:
        greedy = self._descend(scores, None)
        if greedy is None:
            return None
        is_leaf = self._child_counts[greedy.nodes] == 0
        reached = self._descend(scores, peaks_by_owner(greedy.values * is_leaf, greedy.rows, len(scores)))
        return None if reached is None else self._bests(reached, len(scores))

    def _descend(self, scores: Tensor, least: Tensor | None) -> _Reached | None:
        """The nodes that are at least that confident in each row, or else each level's most confident."""
        rows = torch.arange(len(scores), device="cpu")
        last = _Reached(rows, torch.zeros_like(rows), torch.ones_like(rows, dtype=torch.float32))
        levels, cells_left = [], self.most_share * scores.numel()
        while cells := int(self._child_counts[last.nodes].sum()):
            cells_left -= cells
            if cells_left < 0:
                return None
            children = self._children(scores, last)
            bounds = peaks_by_owner(children.values, children.rows, len(scores)) if least is None else least
            kept = (children.values >= bounds[children.rows]).nonzero()[:, 0]
            last = _Reached(*(part[kept] for part in children))
            levels.append(last)
        return _Reached(*map(torch.cat, zip(*levels, strict=True)))

    def _children(self, scores: Tensor, parents: _Reached) -> _Reached:
        counts = self._child_counts[parents.nodes]
        owners = torch.repeat_interleave(counts)
        places = torch.arange(len(owners), device="cpu") - (counts.cumsum(0) - counts)[owners]
        rows, slots = parents.rows[owners], self._first_children[parents.nodes][owners] + places
        logits = scores[rows, self._child_columns[slots]].to(working_dtype(scores.dtype))
        p = parents.values[owners] * self._factors(logits, places)
        return _Reached(rows, self._child_nodes[slots], p)
