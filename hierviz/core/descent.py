"""A shortcut to the fronts, where p is a product down the path and so never rises from parent to child.

A node that is less confident than some leaf is on no front, and neither is anything below it. So in a large
tree, few of an example's scores matter. The fronts are the same to the last bit as from the whole table.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hierviz.core.arrays import Indices
from hierviz.core.devices import working_dtype
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.parametrisations import Conditional
from hierviz.core.reductions import peaks_by_owner

# Past this share of the scores, it is quicker to work through them all.
_MOST_READ = 1 / 16


class _Reached(NamedTuple):
    """Pairs of an example and a node."""

    rows: Tensor
    nodes: Tensor
    p: Tensor


class Descent:
    """For the CPU, since it looks at the values. The first of the groups must be the leaves."""

    def __init__(self, tree: Hierarchy, parametrisation: Conditional, groups: Sequence[Indices]) -> None:
        self._factors = parametrisation.factors
        column_nodes = parametrisation.columns.nodes
        by_parent = np.argsort(tree.parents[column_nodes], kind="stable")
        self._child_columns, self._child_nodes = map(torch.from_numpy, (by_parent, column_nodes[by_parent]))
        self._child_counts = torch.from_numpy(tree.child_counts.copy())
        self._first_children = self._child_counts.cumsum(0) - self._child_counts
        # Nodes that are no candidates go to one more group, which is dropped.
        self._group_count = len(groups)
        group_of = np.full(len(tree), len(groups))
        group_of[np.concatenate(groups)] = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        self._group_of = torch.from_numpy(group_of)

    def best_of_groups(self, scores: Tensor) -> tuple[Tensor, Tensor] | None:
        """For each row, each group's highest p and its node. A group that can't be on the front may get 0.

        None where too many nodes stay in the running, as for an untrained model. No score may be NaN.
        """
        greedy = self._descend(scores, None)
        if greedy is None:
            return None
        is_leaf = self._child_counts[greedy.nodes] == 0
        reached = self._descend(scores, peaks_by_owner(greedy.p * is_leaf, greedy.rows, len(scores)))
        return None if reached is None else self._bests(reached, len(scores))

    def _descend(self, scores: Tensor, least: Tensor | None) -> _Reached | None:
        """The nodes that are at least that confident in each row, or else each level's most confident."""
        rows = torch.arange(len(scores), device="cpu")
        last = _Reached(rows, torch.zeros_like(rows), torch.ones_like(rows, dtype=torch.float32))
        levels, cells_left = [], _MOST_READ * scores.numel()
        while cells := int(self._child_counts[last.nodes].sum()):
            cells_left -= cells
            if cells_left < 0:
                return None
            children = self._children(scores, last)
            bounds = peaks_by_owner(children.p, children.rows, len(scores)) if least is None else least
            kept = (children.p >= bounds[children.rows]).nonzero()[:, 0]
            last = _Reached(*(part[kept] for part in children))
            levels.append(last)
        return _Reached(*map(torch.cat, zip(*levels, strict=True)))

    def _children(self, scores: Tensor, parents: _Reached) -> _Reached:
        counts = self._child_counts[parents.nodes]
        owners = torch.repeat_interleave(counts)
        places = torch.arange(len(owners), device="cpu") - (counts.cumsum(0) - counts)[owners]
        rows, slots = parents.rows[owners], self._first_children[parents.nodes][owners] + places
        logits = scores[rows, self._child_columns[slots]].to(working_dtype(scores.dtype))
        return _Reached(rows, self._child_nodes[slots], parents.p[owners] * self._factors(logits, places))

    def _bests(self, reached: _Reached, examples: int) -> tuple[Tensor, Tensor]:
        """Of equals, the first node wins."""
        width = self._group_count + 1
        cells = reached.rows * width + self._group_of[reached.nodes]
        highest = peaks_by_owner(reached.p, cells, examples * width).clamp_(min=0)
        is_best = reached.p == highest[cells]
        nodes = cells.new_zeros(examples * width)
        nodes.scatter_reduce_(0, cells[is_best], reached.nodes[is_best], "amin", include_self=False)
        return highest.view(-1, width)[:, :-1].double(), nodes.view(-1, width)[:, :-1]
