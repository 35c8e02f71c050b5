"""A few levels of the tree below one node: as much as a picture can show, however large the tree."""

import numpy as np
import pandas as pd

from hierviz.core.arrays import Indices
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, check_whole, counted, quoted
from hierviz.inspection.subtrees import SubtreeTotals

ALIKE = 0.02
"""Means that are closer than this look the same."""
_SMALLEST_SHARE, _LARGE_SHARE = 0.004, 0.1
_ALWAYS_SHOWN = 30


def tiles(tree: Hierarchy, found: SubtreeTotals, top: int, levels: int) -> pd.DataFrame:
    """Nodes with examples, parents first: position, parent (a position), name, nodes and is_rest.

    Children too small to see are pooled in a tile that `is_rest`, and has its parent's position. `nodes` are
    those that a tile stands for.
    """
    check_whole(levels, 1, "`levels`")
    counts = found.examples
    if not counts[top]:
        raise InputError(f"No example is at or below {quoted(tree.names[top])}. Choose another node.")
    drawn_parents = _drawn_parents(tree, found, top, levels)
    rows, above = [(top, -1, tree.names[top], [top], False)], np.array([top])
    for level in range(levels):
        nodes = np.flatnonzero(np.isin(drawn_parents, above) & (counts > 0))
        nodes = nodes[np.argsort(-counts[nodes], kind="stable")]
        parents = drawn_parents[nodes]
        is_shown = counts[nodes] >= _SMALLEST_SHARE * counts[top]
        if level == 0:
            is_shown[:_ALWAYS_SHOWN] = True
        # Pooling a single child would only hide its name.
        is_shown |= np.bincount(parents[~is_shown], minlength=len(tree))[parents] == 1
        above = nodes[is_shown]
        rows += [(node, drawn_parents[node], tree.names[node], [node], False) for node in above]
        # A pool of all the children would only repeat their parent.
        for parent in np.intersect1d(parents[~is_shown], parents[is_shown]):
            rest = nodes[~is_shown & (parents == parent)].tolist()
            rows.append((parent, parent, counted(len(rest), "other"), rest, True))
    return pd.DataFrame(rows, columns=["position", "parent", "name", "nodes", "is_rest"])


def yardstick(tree: Hierarchy, found: SubtreeTotals, top: int, by: str) -> float:
    """What the nodes below `top` are better or worse than. Answers are not held against giving none."""
    if found.minus is not None:
        return 0
    return found.pooled(np.flatnonzero(tree.parents == 0).tolist() if (by, top) == ("answer", 0) else [top])


def _drawn_parents(tree: Hierarchy, found: SubtreeTotals, top: int, levels: int) -> Indices:
    """A large node that does just as its parent does gives up its place, which makes room for its parts.

    Not one with examples of its own, which would pass for its parent's.
    """
    counts = found.examples
    own = counts - np.bincount(tree.parents[1:], counts[1:], minlength=len(tree))
    is_large = (counts > _LARGE_SHARE * counts[top]) & (tree.heights >= levels)
    is_large &= own < _SMALLEST_SHARE * counts[top]
    parents, means = tree.parents.copy(), found.means
    for node in sorted(
        np.flatnonzero(is_large & (tree.depths > tree.depths[top])), key=tree.depths.__getitem__
    ):
        if abs(means[node] - means[parents[node]]) < ALIKE:
            parents[parents == node], parents[node] = parents[node], -1
    return parents
