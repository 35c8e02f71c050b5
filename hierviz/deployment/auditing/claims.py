"""What a policy promises, as claims that a labelled sample can test, and how many labels that takes."""

from dataclasses import dataclass
from math import ceil, floor

import numpy as np

from hierviz.core.arrays import Indices
from hierviz.core.columns import nodes_with_ids
from hierviz.core.tiers import NEVER
from hierviz.deployment.exact_tests import highest_share, lowest_share
from hierviz.deployment.monitoring.reference import evidence_of
from hierviz.deployment.monitoring.shifts import POWER
from hierviz.deployment.policy import Policy
from hierviz.deployment.targets import WHOLE_TIER
from hierviz.evaluation.guarantee import ANSWER_RATE, ANSWERED_CORRECT, CORRECT, required_rank

HOLDS, BROKEN, UNDECIDED, NO_PROMISE = "holds", "broken", "needs more labels", "no promise"
_FEWEST_LABELS, _MOST_LABELS = 30, 100_000


@dataclass(frozen=True, eq=False)
class Claim:
    tier: str
    branch: str
    metric: str
    """Among all examples, "correct"; among those with these answers, "answered_correct"; or "answer_rate"."""
    target: float | None
    """None where a share is only estimated."""
    nodes: Indices
    """The answers that are drawn to test it."""

    @property
    def title(self) -> str:
        return self.tier if self.branch == WHOLE_TIER else f"{self.tier}, {self.branch}"

    @property
    def needs_labels(self) -> bool:
        """A budget for review is checked by counting, unless it covers only some true classes."""
        return self.metric != ANSWER_RATE or 0 in self.nodes


def claims_of(policy: Policy) -> list[Claim]:
    """Claims that are drawn from the same answers share one sample."""
    evidence, tree = evidence_of(policy), policy.tree
    if policy.tiers:
        branches = [(tier.name, branch) for tier in policy.tiers for branch in tier.branches]
        return [
            Claim(tier, branch.name, ANSWERED_CORRECT, row["target"], nodes_with_ids(tree, branch.nodes))
            for (tier, branch), row in zip(branches, evidence["held_out"]["tiers"][:-1], strict=True)
            if branch.threshold < NEVER
        ]
    target = evidence.get("target")
    metric = ANSWERED_CORRECT if target is None else evidence.get("metric", CORRECT)
    # No answer is never wrong and so needs no label, unless only a label tells whether the promise covers it.
    is_scoped = evidence["calibration"]["within"] or evidence["calibration"]["without"]
    nodes = np.arange(0 if is_scoped and metric != ANSWERED_CORRECT else 1, len(tree))
    if metric == ANSWER_RATE:
        estimate = Claim("answers given", WHOLE_TIER, ANSWERED_CORRECT, None, nodes)
        return [Claim("review budget", WHOLE_TIER, metric, target, nodes), estimate]
    return [
        Claim("all examples" if metric == CORRECT else "answers given", WHOLE_TIER, metric, target, nodes)
    ]


@dataclass(frozen=True)
class ShareTest:
    """Of a promised share, by a sample of the only examples that can fall short: `weight` of them all."""

    target: float
    weight: float
    level: float
    promises: int
    """That any of so many is wrongly called broken has the chance 1 − `level`."""

    def bounds(self, good: int, bad: int, unknown: int = 0) -> tuple[float, float]:
        """What is unknown counts against each verdict, so it may be unknown for any reason."""
        total, risk = good + bad + unknown, 1 - self.level
        low, high = (
            lowest_share(good, total, risk),
            highest_share(good + unknown, total, risk / self.promises),
        )
        return self.of_all(low), self.of_all(high)

    def verdict(self, good: int, bad: int, unknown: int = 0) -> str:
        low, high = self.bounds(good, bad, unknown)
        if low >= self.target:
            return HOLDS
        return BROKEN if high < self.target else UNDECIDED

    def of_all(self, share: float) -> float:
        return 1 - self.weight * (1 - share)

    def labels_to_decide(self, good: int, bad: int) -> int | None:
        """About how many in all, if they go on like these. None if the share is too near the target."""
        if good + bad == 0:
            return self.planned_size()
        size = good + bad
        while size <= _MOST_LABELS:
            wrong = round(size * bad / (good + bad))
            if self.verdict(size - wrong, wrong) != UNDECIDED:
                return size
            size = ceil(1.1 * size)
        return None

    def planned_size(self) -> int:
        """Enough to probably show it broken if errors are twice as promised, and holding if they are half."""
        allowed = 1 - self.target
        # Where few are answered, even all of them wrong may be less than twice the allowance.
        worse = 1 - min(2 * allowed, (allowed + self.weight) / 2)
        size = _FEWEST_LABELS
        while size < _MOST_LABELS and allowed < self.weight:
            broken_at, holds_at = self.shows(size)
            if broken_at >= worse and holds_at <= 1 - allowed / 2:
                break
            size = 10 * ceil(1.1 * size / 10)
        return size

    def shows(self, size: int) -> tuple[float, float]:
        """The true shares up to which it is probably shown broken, and from which holding. NaN if never."""
        if self.weight <= 1 - self.target:
            return np.nan, self.of_all(0)
        among_drawn, risk = 1 - (1 - self.target) / self.weight, 1 - self.level
        good = required_rank(size, among_drawn, self.level)
        bad = required_rank(size, 1 - among_drawn, 1 - risk / self.promises)
        return (
            np.nan if bad is None else self.of_all(1 - lowest_share(bad, size, POWER)),
            np.nan if good is None else self.of_all(lowest_share(good, size, POWER)),
        )


def share_test(
    claim: Claim, claims: list[Claim], available: int, total: int, level: float
) -> ShareTest | None:
    """`available` of the `total` new examples have one of the claim's answers."""
    if claim.target is None:
        return None
    weight = available / total if claim.metric == CORRECT else 1.0
    return ShareTest(claim.target, weight, level, sum(one.target is not None for one in claims))


def percent_down(share: float) -> str:
    """So that a bound never reads as better than it is.

    >>> percent_down(0.94999), percent_up(0.95001), percent_down(0.57)
    ('94.9%', '95.1%', '57.0%')
    """
    return f"{floor(round(1000 * share, 6)) / 1000:.1%}"


def percent_up(share: float) -> str:
    return f"{ceil(round(1000 * share, 6)) / 1000:.1%}"
