"""A threshold for each branch of each tier. A tier is tested on the examples that finer ones leave."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from hierviz.core.arrays import Flags, Floats, Indices
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.progress import Progress
from hierviz.core.tiers import NEVER
from hierviz.deployment.fixed_sequence import Changes, FixedSequence, Tally
from hierviz.deployment.partitioning import Partition
from hierviz.deployment.proposals import Proposals, places_by_branch, proposals_for
from hierviz.deployment.shortfall import Shortfall, shortfall_of
from hierviz.deployment.targets import Section, TierPlan, by_class


@dataclass(frozen=True, eq=False)
class Settled:
    """A branch with its threshold."""

    section: Section
    threshold: float
    shortfall: Shortfall = field(default_factory=Shortfall)


@dataclass(frozen=True, eq=False)
class _Arrivals:
    """What a tier has to go by in the search part, or in the test part."""

    proposals: Proposals
    left: Flags
    """No finer tier answers these."""
    lowest: float

    @property
    def answerable(self) -> Flags:
        return self.left & (self.proposals.confidences > self.lowest)

    def places(self, sections: Sequence[Section]) -> list[Indices]:
        return places_by_branch(
            [section.nodes for section in sections], self.proposals.nodes, self.answerable
        )

    def changes(self, places: Indices) -> Changes:
        errors = (~self.proposals.correct[places]).astype(np.int64)
        return Changes(self.proposals.confidences[places], np.ones_like(errors), errors)


def settled_tiers(
    parts: Partition, plans: Sequence[TierPlan], level: float, progress: Progress | None = None
) -> dict[str, list[Settled]]:
    tree, lowest = parts.calibration.tree, parts.calibration.min_threshold
    groups, two_parts = [plan.nodes for plan in plans], parts._search_and_test
    proposed = [proposals_for(part, groups, progress) for part in two_parts]
    lefts = [np.ones(len(part), dtype=bool) for part in two_parts]
    tiers = {}
    for plan, *proposals in zip(plans, *proposed, strict=True):
        search, test = (_Arrivals(one, left, lowest) for one, left in zip(proposals, lefts, strict=True))
        tiers[plan.name] = _settled_branches(tree, plan, search, test, level)
        thresholds = thresholds_by_node(tree, tiers[plan.name])
        lefts = [left & ~passes(one, thresholds) for one, left in zip(proposals, lefts, strict=True)]
    return tiers


def thresholds_by_node(tree: Hierarchy, branches: Sequence[Settled]) -> Floats:
    thresholds = np.full(len(tree), NEVER)
    for branch in branches:
        thresholds[branch.section.nodes] = branch.threshold
    return thresholds


def passes(proposals: Proposals, thresholds: Floats) -> Flags:
    return proposals.confidences > thresholds[proposals.nodes]


def _settled_branches(
    tree: Hierarchy, plan: TierPlan, search: _Arrivals, test: _Arrivals, level: float
) -> list[Settled]:
    method_for, sections = cache(lambda target: FixedSequence(target, level)), plan.sections
    if plan.each_class:
        counts = np.bincount(search.proposals.nodes[search.answerable], minlength=len(tree))
        sections = [
            one
            for section in sections
            for one in by_class(tree, section, counts, method_for(section.target).fewest_answers)
        ]
    # For each node, how many of its proposals were for examples that a finer tier had answered.
    taken = sum(np.bincount(part.proposals.nodes[~part.left], minlength=len(tree)) for part in (search, test))
    places = (part.places(sections) for part in (search, test))
    branches = []
    for section, in_search, in_test in zip(sections, *places, strict=True):
        method = method_for(section.target)
        searched, tested = search.changes(in_search), test.changes(in_test)
        threshold = method.threshold(Tally.of(searched, search.lowest), Tally.of(tested, test.lowest))
        shortfall = Shortfall()
        if threshold == NEVER and len(in_search) + len(in_test) == 0 and np.take(taken, section.nodes).any():
            shortfall = Shortfall("Finer tiers left it nothing to answer among the calibration examples.")
        elif threshold == NEVER:
            unchecked = search.proposals.unchecked[in_search].sum() + test.proposals.unchecked[in_test].sum()
            shortfall = shortfall_of(
                Tally.of(searched.joined(tested), test.lowest),
                method,
                searched=len(search.left),
                tested=len(test.left),
                unchecked=int(unchecked),
            )
        branches.append(Settled(section, threshold, shortfall))
    return branches
