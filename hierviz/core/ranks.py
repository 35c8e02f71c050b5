"""The levels of a tree, as its users name them."""

from collections.abc import Iterable

import numpy as np

from hierviz.core.arrays import Indices
from hierviz.core.columns import named_nodes
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import choose


def nodes_by_rank(tree: Hierarchy) -> dict[str, Indices]:
    """The nodes below the root, top rank first: by the ranks that the file names, and else by depth.

    >>> tree = Hierarchy.from_edges([("animal", "bird"), ("animal", "cat"), ("bird", "owl")])
    >>> {rank: nodes.tolist() for rank, nodes in nodes_by_rank(tree).items()}
    {'depth 1': [1, 2], 'depth 2': [3]}
    """
    if not any(tree.ranks[1:]):
        return _nodes_by_depth(tree)
    ranks = np.array([rank or "no rank" for rank in tree.ranks[1:]], dtype=object)
    nodes = {rank: np.flatnonzero(ranks == rank) + 1 for rank in dict.fromkeys(ranks)}
    # A skipped rank lifts the nodes below it, so a rank's place is that of its deepest node.
    places = {rank: (tree.depths[found].max(), tree.depths[found].mean()) for rank, found in nodes.items()}
    return {rank: nodes[rank] for rank in sorted(nodes, key=places.__getitem__)}


def _nodes_by_depth(tree: Hierarchy) -> dict[str, Indices]:
    return {f"depth {depth}": level for depth, level in enumerate(tree.levels) if depth}


def rank_nodes(tree: Hierarchy) -> dict[str, Indices]:
    """Every name for a level that targets and costs take: each depth, each rank, and "leaves"."""
    return _nodes_by_depth(tree) | nodes_by_rank(tree) | {"leaves": tree.leaves}


def allowed_answers(tree: Hierarchy, ranks: Iterable[str], nodes: Iterable[object]) -> list[str]:
    """The ids of the nodes at these ranks, and of these nodes: a value for `candidates`.

    >>> tree = Hierarchy.from_edges([("animal", "bird"), ("animal", "cat"), ("bird", "owl")])
    >>> allowed_answers(tree, ["depth 2"], ["cat"])
    ['cat', 'owl']
    """
    by_rank = nodes_by_rank(tree)
    chosen = [choose(by_rank, rank, "rank") for rank in ranks]
    return [tree.ids[node] for node in np.unique(np.concatenate([*chosen, named_nodes(tree, nodes, None)]))]
