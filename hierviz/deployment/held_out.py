"""What a threshold does on examples that had no part in choosing it."""

from collections.abc import Mapping
from math import nan

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hierviz.core.arrays import Flags, Floats, Indices
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.intervals import variance_of_mean, wilson_interval
from hierviz.core.labelled import LabelledFronts
from hierviz.core.metrics import METRICS
from hierviz.core.outcomes import Outcomes
from hierviz.core.ranks import nodes_by_rank

ROOT = "root"


def values_at(labelled: LabelledFronts, threshold: float, metric: str) -> Floats:
    return METRICS[metric](labelled.outcomes_at(threshold)).numpy()


def interval_for_groups(correct: Floats, groups: Indices, level: float) -> tuple[float, float]:
    """For the share of ones. Where groups vary more than single examples would, they count as fewer."""
    groups = np.unique(groups, return_inverse=True)[1]
    share, variance = float(correct.mean()), variance_of_mean(correct, groups)
    # With no variation to go by, only the groups are known to be independent.
    count = min(share * (1 - share) / variance, len(correct)) if variance > 1e-18 else groups.max() + 1
    low, high = wilson_interval(share, count, level)
    return float(low), float(high)


def answered_interval(outcomes: Outcomes, groups: Indices, level: float) -> tuple[float, float]:
    """For the metric `answered_correct`. NaN where none is answered."""
    given = outcomes.answer.numpy() != 0
    if not given.any():
        return nan, nan
    return interval_for_groups(METRICS["correct"](outcomes).numpy()[given], groups[given], level)


def is_shown_correct(outcomes: Outcomes) -> Flags:
    """Whether the answer is the label or above it. Unlike `correct`, it gives no benefit of the doubt."""
    return (outcomes.answer == outcomes.common).numpy()


def is_unchecked(outcomes: Outcomes) -> Flags:
    """Whether the answer lies below a coarse label."""
    return (outcomes.answer != outcomes.counted).numpy()


def unanswered_sentence(means: Mapping[str, float]) -> str:
    if means["answer_rate"] == 0:
        return "No held-out example gets an answer."
    return (
        f"Of the held-out examples, {means['root_rate']:.1%} get no answer, and "
        f"{means['answered_correct']:.1%} of the answers given are correct."
    )


def rank_titles(tree: Hierarchy) -> NDArray[np.object_]:
    titles = np.full(len(tree), ROOT, dtype=object)
    for rank, nodes in nodes_by_rank(tree).items():
        titles[nodes] = rank
    return titles


def ranks_from_root(tree: Hierarchy) -> list[str]:
    return list(dict.fromkeys([ROOT, *nodes_by_rank(tree)]))


def answers_by_rank(labelled: LabelledFronts, threshold: float) -> pd.DataFrame:
    ranks = rank_titles(labelled.tree)[labelled.fronts.answers_at(threshold).numpy()]
    groups = pd.Series(values_at(labelled, threshold, "correct")).groupby(ranks)
    order = pd.Index(ranks_from_root(labelled.tree), name="rank")
    counts = groups.size().reindex(order, fill_value=0)
    table = {"examples": counts, "share": counts / len(labelled), "correct": groups.mean().reindex(order)}
    return pd.DataFrame(table).reset_index()
