"""From the ranks and subtrees that a user names to the nodes of each tier and branch."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from hierviz.core.ancestors import nearest_among
from hierviz.core.arrays import Indices
from hierviz.core.columns import nodes_with_ids
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.ranks import rank_nodes
from hierviz.core.readout import Readout
from hierviz.errors import InputError, choose, quoted
from hierviz.evaluation.guarantee import checked_share

WHOLE_TIER, OTHERS, RARE = "all", "others", "rare classes"


@dataclass(frozen=True)
class Target:
    """One rank's target in `deploy`, divided into branches that each get their own threshold and promise.

    Args:
        correct: The share of the answers at that rank that must be correct.
        subtrees: {node: share}. Each is a branch with its own target. Where they nest, the deepest counts.
        each_class: Makes every node of the rank a branch, but for rare ones, which are pooled.

    >>> from hierviz.deployment import Target, deploy, partition
    >>> deployment = deploy(partition(ev), targets={"depth 1": Target(0.8, subtrees={"bird": 0.85})})
    >>> deployment.table[["tier", "branch", "target"]]
             tier  branch  target
    0     depth 1    bird    0.85
    1     depth 1  others    0.80
    2  unanswered             NaN
    """

    correct: float
    subtrees: Mapping[str, float] = field(default_factory=dict)
    each_class: bool = False


Targets = Mapping[str, float | Target]


@dataclass(frozen=True, eq=False)
class Section:
    """A branch that has no threshold yet."""

    name: str
    nodes: Indices
    target: float


@dataclass(frozen=True, eq=False)
class TierPlan:
    name: str
    nodes: Indices
    sections: list[Section]
    each_class: bool


def planned_tiers(readout: Readout, targets: Targets) -> list[TierPlan]:
    """Finest first."""
    if not isinstance(targets, Mapping) or not targets:
        raise InputError('Give the targets as a dict with at least one rank, such as {"leaves": 0.95}.')
    plans = []
    for rank, nodes in nodes_of_tiers(readout, targets).items():
        given = targets[rank]
        target = given if isinstance(given, Target) else Target(given)
        plans.append(TierPlan(rank, nodes, _sections(readout.tree, rank, nodes, target), target.each_class))
    return plans


def nodes_of_tiers(readout: Readout, ranks: Iterable[str]) -> dict[str, Indices]:
    """Finest first, and each in the order of the tree. A node in two tiers belongs to the finer."""
    tree, levels = readout.tree, rank_nodes(readout.tree)
    chosen = {rank: np.sort(choose(levels, rank, "rank")) for rank in ranks}

    def fineness(rank: str) -> tuple[bool, int, float, int]:
        depths = tree.depths[chosen[rank]]
        return rank == "leaves", depths.max(), depths.mean(), list(levels).index(rank)

    # Not `candidate_flags`: a genus with one species is no candidate, but is an answer at its own rank.
    allowed = np.arange(1, len(tree))
    if readout.candidates is not None:
        allowed = np.intersect1d(allowed, nodes_with_ids(tree, readout.candidates, "candidates"))
    tiers, is_free = {}, np.ones(len(tree), dtype=bool)
    for rank in sorted(chosen, key=fineness, reverse=True):
        nodes = np.intersect1d(chosen[rank], allowed)
        if len(nodes) == 0:
            raise InputError(
                f"The limit on answers excludes every node of {quoted(rank)}. Leave that rank out, or lift "
                "the limit."
            )
        tiers[rank] = nodes[is_free[nodes]]
        if len(tiers[rank]) == 0:
            raise InputError(f"Every node of {quoted(rank)} is in a finer tier too. Leave one of them out.")
        is_free[nodes] = False
    return tiers


def by_class(tree: Hierarchy, section: Section, proposals: Indices, fewest: int) -> list[Section]:
    """A section for each node that has enough `proposals`, which are counts by node, and one for the rest."""
    is_common = proposals[section.nodes] >= fewest
    sections = [
        Section(tree.names[node], np.array([node]), section.target) for node in section.nodes[is_common]
    ]
    if not is_common.all():
        name = RARE if section.name in (WHOLE_TIER, OTHERS) else f"{RARE} in {section.name}"
        sections.append(Section(name, section.nodes[~is_common], section.target))
    return sections


def _sections(tree: Hierarchy, rank: str, nodes: Indices, target: Target) -> list[Section]:
    correct = checked_share(target.correct, f"target for {quoted(rank)}")
    if not isinstance(target.subtrees, Mapping):
        raise InputError(f"Give the subtrees of {quoted(rank)} as a dict from a node to its target.")
    shares: dict[int, float] = {}
    for name, share in target.subtrees.items():
        if (top := tree.index(name)) in shares:
            raise InputError(f"{quoted(rank)} has two targets for {quoted(tree.names[top])}. Keep one.")
        shares[top] = checked_share(share, f"target for {quoted(rank)} within {quoted(name)}")

    owners = nearest_among(tree, np.fromiter(shares, np.int64))[nodes]
    sections = [Section(tree.names[top], nodes[owners == top], share) for top, share in shares.items()]
    for section in sections:
        if len(section.nodes) == 0:
            raise InputError(
                f"The subtree {quoted(section.name)} has no node of the tier {quoted(rank)} to itself. Name "
                "a node at or above that rank, or leave the subtree out."
            )
    if (owners < 0).any():
        sections.append(Section(OTHERS if shares else WHOLE_TIER, nodes[owners < 0], correct))
    return sections
