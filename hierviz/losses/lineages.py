"""Where each label stands in the tree: its path, and the columns that have nothing to do with it."""

import numpy as np
import torch
from torch import Tensor, nn

from hierviz.core.arrays import Indices
from hierviz.core.devices import index_buffer
from hierviz.core.hierarchy import Hierarchy


def subtree_ranges(tree: Hierarchy, counted: Indices) -> tuple[Indices, Indices]:
    """Where each node's subtree starts and stops in a depth-first list of the `counted` nodes."""
    own = np.bincount(counted, minlength=len(tree))
    sizes, starts = tree.subtree_totals(own), np.zeros(len(tree), dtype=np.int64)
    for level in tree.levels[1:]:
        nodes = level[np.argsort(tree.parents[level], kind="stable")]
        parents, before = tree.parents[nodes], np.cumsum(sizes[nodes]) - sizes[nodes]
        starts[nodes] = starts[parents] + own[parents] + before - before[np.searchsorted(parents, parents)]
    return starts, starts + sizes


class Lineages(nn.Module):
    def __init__(self, tree: Hierarchy, columns: Indices) -> None:
        super().__init__()
        self._depth = tree.depth
        self.parents = index_buffer(tree.parents.clip(min=0))
        self.depths = index_buffer(tree.depths)
        # A node with no column gets the first, whose value must then be masked.
        column_of = np.zeros(len(tree), dtype=np.int64)
        column_of[columns] = np.arange(len(columns))
        self.column_of = index_buffer(column_of)
        self.column_nodes = index_buffer(columns)
        self.starts, self.stops = map(index_buffer, subtree_ranges(tree, np.arange(len(tree))))

    def paths(self, labels: Tensor) -> Tensor:
        """(examples, depth): each label and then its ancestors, filled up with the root, which is 0."""
        steps = [labels]
        for _ in range(self._depth - 1):
            steps.append(self.parents[steps[-1]])
        return torch.stack(steps, 1)

    def logits_of(self, theta: Tensor, nodes: Tensor) -> Tensor:
        """Each row's logits for its row of nodes, and 0 for the root."""
        return theta.gather(1, self.column_of[nodes]).where(nodes > 0, 0)

    def related(self, labels: Tensor, nodes: Tensor | None = None) -> Tensor:
        """(examples, columns): whether each column, or each of `nodes`, is above, at or below the label."""
        nodes = self.column_nodes if nodes is None else nodes
        starts, stops = self.starts.int(), self.stops.int()
        return (starts[nodes] < stops[labels, None]).logical_and_(starts[labels, None] < stops[nodes])

    def without_path(self, theta: Tensor, labels: Tensor) -> Tensor:
        """The logits, with -inf for each label and its ancestors."""
        paths = self.paths(labels)
        return theta.scatter(1, self.column_of[paths.where(paths > 0, labels[:, None])], -torch.inf)
