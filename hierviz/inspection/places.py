"""Parts of the tree in which a label or a prediction may lie, each said in relation to one node."""

import numpy as np

from hierviz.core.arrays import Flags, Indices
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import choose

PLACES = {
    "within": "at or below",
    "exactly": "exactly at",
    "above": "at or above",
    "elsewhere": "neither below nor above",
    "other_children": "in the other children of",
}
"""Each name, and the words that go before the node's."""
MOST_CHILDREN = 20


def branches(tree: Hierarchy, node: int) -> Indices:
    """For each node, the child of this one that it is at or below; -1 for the others."""
    branch = np.where(tree.parents == node, np.arange(len(tree)), -1)
    for level in tree.levels[tree.depths[node] + 2 :]:
        branch[level] = branch[tree.parents[level]]
    return branch


def label_counts(tree: Hierarchy, labels: Indices) -> Indices:
    """The examples at or below each node."""
    return tree.subtree_totals(np.bincount(labels, minlength=len(tree)))


def largest_children(tree: Hierarchy, labels: Indices, node: int, most: int = MOST_CHILDREN) -> Indices:
    """By their examples, and in that order."""
    children = np.flatnonzero(tree.parents == node)
    return children[np.argsort(-label_counts(tree, labels)[children], kind="stable")[:most]]


def place_flags(tree: Hierarchy, labels: Indices, node: int, place: str = "within") -> Flags:
    """Which nodes lie there. The labels decide which children are the largest, and which the others."""
    choose(PLACES, place, "place")
    branch, every = branches(tree, node), np.arange(len(tree))
    below, above = branch >= 0, np.isin(every, tree.lineage(node))
    if place == "other_children":
        return below & ~np.isin(branch, largest_children(tree, labels, node))
    flags: dict[str, Flags] = {
        "within": below | (every == node),
        "exactly": every == node,
        "above": above,
        "elsewhere": ~below & ~above,
    }
    return flags[place]
