"""Tiers: a threshold for each rank, or for each branch of one. They are plain data, which a policy stores.

Each tier proposes its most confident node, and the first whose proposal has p above its branch's threshold
answers. If none does, the answer is the root.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hierviz.core.arrays import Floats, Indices
from hierviz.core.columns import nodes_with_ids
from hierviz.core.hierarchy import Hierarchy

NEVER = 1.0
"""The threshold of a branch that gives no answers."""


@dataclass(frozen=True)
class Branch:
    name: str
    nodes: tuple[str, ...]
    """Ids. No node is in two branches, whether of one tier or of two."""
    threshold: float


@dataclass(frozen=True)
class Tier:
    name: str
    branches: tuple[Branch, ...]


def tier_nodes(tree: Hierarchy, tiers: Sequence[Tier]) -> list[Indices]:
    """Each tier's nodes in the order of the tree, which is who wins a tie."""
    return [
        np.sort(np.concatenate([nodes_with_ids(tree, branch.nodes, "tiers") for branch in tier.branches]))
        for tier in tiers
    ]


def node_thresholds(tree: Hierarchy, tiers: Sequence[Tier]) -> Floats:
    thresholds = np.full(len(tree), NEVER)
    for branch in (branch for tier in tiers for branch in tier.branches):
        thresholds[nodes_with_ids(tree, branch.nodes, "tiers")] = branch.threshold
    return thresholds
