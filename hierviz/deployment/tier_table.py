"""What tiers do on held-out examples, with a row for each branch."""

from collections.abc import Mapping, Sequence
from math import nan

import numpy as np
import pandas as pd

from hierviz.core.arrays import Indices
from hierviz.core.fronts import checked_threshold
from hierviz.core.progress import Progress
from hierviz.deployment.held_out import interval_for_groups
from hierviz.deployment.partitioning import Partition
from hierviz.deployment.proposals import places_by_branch, proposals_for
from hierviz.deployment.targets import WHOLE_TIER, Section, nodes_of_tiers
from hierviz.deployment.tier_search import Settled, passes, thresholds_by_node
from hierviz.errors import InputError, quoted
from hierviz.evaluation.evaluation import Evaluation

UNANSWERED = "unanswered"
COLUMNS = (
    *("tier", "branch", "target", "threshold", "examples", "share"),
    *("correct", "low", "high", "unchecked", "why_not", "more_examples"),
)


def answers_and_table(
    evaluation: Evaluation,
    groups: Indices,
    tiers: Mapping[str, Sequence[Settled]],
    level: float,
    progress: Progress | None = None,
) -> tuple[Indices, pd.DataFrame]:
    """Each example's answer, and the table. `groups` are the examples' groups."""
    members = [[branch.section.nodes for branch in branches] for branches in tiers.values()]
    proposed = proposals_for(evaluation, [np.sort(np.concatenate(nodes)) for nodes in members], progress)
    answers, rows = np.zeros(len(evaluation), dtype=np.int64), []
    for (tier, branches), nodes, proposals in zip(tiers.items(), members, proposed, strict=True):
        given = (answers == 0) & passes(proposals, thresholds_by_node(evaluation.tree, branches))
        answers[given] = proposals.nodes[given]
        for branch, places in zip(branches, places_by_branch(nodes, proposals.nodes, given), strict=True):
            row = {
                "tier": tier,
                "branch": branch.section.name,
                "target": branch.section.target,
                "threshold": branch.threshold,
                "examples": len(places),
                "unchecked": int(proposals.unchecked[places].sum()),
                "why_not": branch.shortfall.why_not,
                "more_examples": branch.shortfall.more_examples,
            }
            if len(places):
                correct = proposals.correct[places].astype(np.float64)
                low, high = interval_for_groups(correct, groups[places], level)
                row |= {"correct": correct.mean(), "low": low, "high": high}
            rows.append(row)
    left = int((answers == 0).sum())
    rows.append({"tier": UNANSWERED, "branch": "", "examples": left, "unchecked": 0, "why_not": ""})
    table = pd.DataFrame(rows, columns=list(COLUMNS)).astype({"more_examples": "Int64"})
    return answers, table.assign(share=table["examples"] / len(evaluation))


def table_for_thresholds(
    parts: Partition, thresholds: Mapping[str, float], level: float, progress: Progress | None = None
) -> pd.DataFrame:
    """For a user's own threshold at each rank, on the held-out examples at their own temperature."""
    if not isinstance(thresholds, Mapping) or not thresholds:
        raise InputError('Give the thresholds as a dict with at least one rank, such as {"leaves": 0.8}.')
    before, tiers = parts.held_out_before, {}
    for rank, nodes in nodes_of_tiers(before.predictions.readout, thresholds).items():
        threshold = checked_threshold(thresholds[rank], f"threshold for {quoted(rank)}")
        tiers[rank] = [Settled(Section(WHOLE_TIER, nodes, nan), threshold)]
    return answers_and_table(before, parts._held_out_groups, tiers, level, progress)[1]
