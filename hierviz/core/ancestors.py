"""Looking up the tree from every node at once."""

import numpy as np

from hierviz.core.arrays import Indices
from hierviz.core.hierarchy import Hierarchy


def nearest_among(tree: Hierarchy, nodes: Indices) -> Indices:
    """For each node, the nearest of these at or above it, or -1.

    >>> tree = Hierarchy.from_edges([("animal", "bird"), ("animal", "cat"), ("bird", "owl")])
    >>> nearest_among(tree, np.array([1])).tolist()
    [-1, 1, -1, 1]
    """
    nearest = np.full(len(tree), -1)
    nearest[nodes] = nodes
    for level in tree.levels[1:]:
        nearest[level] = np.where(nearest[level] < 0, nearest[tree.parents[level]], level)
    return nearest
