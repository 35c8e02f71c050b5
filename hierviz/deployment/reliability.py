"""Whether confidences mean what they say: are 80% of the answers given at 0.8 correct?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hierviz.core.metrics import METRICS
from hierviz.core.progress import Progress
from hierviz.errors import InputError, check_whole
from hierviz.evaluation.conditions import Condition
from hierviz.evaluation.evaluation import Evaluation, checked
from hierviz.evaluation.rescoring import confidences_of
from hierviz.evaluation.score_sources import NO_SCORES


@dataclass(frozen=True, eq=False)
class Reliability:
    """Answers in bins by their confidence, which shows whether confidences mean what they say.

    Attributes:
        bins: A row for each bin that is not empty: its `examples`, their mean `confidence`, and the share
            `correct`. The bins have equal widths, and each holds its upper edge.
        examples: How many are in the bins.
        error: The expected calibration error: the mean, over examples, of their bin's gap. NaN with none.
        order_assumed, conditions: Those of the evaluation.

    >>> hierviz.deployment.reliability_at(ev, 0, bins=2).bins.round(2)
       confidence  correct  examples
    0        0.39     0.50       116
    1        0.69     0.78       184
    """

    bins: pd.DataFrame
    examples: int
    error: float
    order_assumed: bool
    conditions: tuple[Condition, ...] = ()


def reliability_at(evaluation: Evaluation, threshold: float, *, bins: int = 10) -> Reliability:
    """How often the answers at one threshold are correct, beside their confidence.

    Args:
        evaluation: The run.
        threshold: An answer needs a confidence > this.
        bins: How many, from a confidence of 0 to 1.

    Returns:
        A `Reliability`. Answers at the root are left out: they are certain, and always correct.

    >>> round(hierviz.deployment.reliability_at(ev, 0.5).error, 3)
    0.148
    """
    labelled = checked(evaluation)._labelled
    evaluation.predictions.readout.check_has_confidences()
    entries = labelled.fronts.entries_at(threshold)
    entries = entries[labelled.fronts.nodes[entries] != 0]
    if labelled.fronts.confidences[entries].isnan().any():
        raise InputError(f"Some of this rule's answers were kept without their confidences. {NO_SCORES}")
    correct = labelled.entry_values(METRICS["correct"])[entries]
    return _binned(labelled.fronts.confidences[entries], correct, bins, evaluation)


def reliability_by_depth(
    evaluation: Evaluation, *, bins: int = 10, progress: Progress | None = None
) -> dict[int, Reliability]:
    """How often the most confident node at each depth is correct, beside its confidence.

    The leaves above a depth compete with its nodes. An example is left out of the depths below a coarse
    label, where its truth is unknown.

    Args:
        evaluation: The run, whose scores are read again.
        bins: How many, from a confidence of 0 to 1.
        progress: Called with the rows done and their total.

    Returns:
        {depth: `Reliability`}, from depth 1 down.

    >>> {depth: round(one.error, 2) for depth, one in hierviz.deployment.reliability_by_depth(ev).items()}
    {1: 0.06, 2: 0.17, 3: 0.1}
    """
    labelled, tree = checked(evaluation)._labelled, evaluation.tree
    confidences, nodes = _best_at_each_depth(evaluation, progress)
    labels = labelled.labels.numpy()
    is_fine = (tree.child_counts[labels] == 0) | labelled.unseen.numpy()
    by_depth = {}
    for depth in range(1, tree.depth + 1):
        known = torch.from_numpy(is_fine | (tree.depths[labels] >= depth))
        correct = METRICS["correct"](labelled.outcomes_of(nodes[known, depth - 1], known))
        by_depth[depth] = _binned(confidences[known, depth - 1], correct, bins, evaluation)
    return by_depth


def _best_at_each_depth(evaluation: Evaluation, progress: Progress | None) -> tuple[Tensor, Tensor]:
    tree, done = evaluation.tree, 0
    leaf_depths = tree.depths[tree.leaves]
    cuts = [
        torch.from_numpy(np.union1d(level, tree.leaves[leaf_depths < depth]))
        for depth, level in enumerate(tree.levels[1:], 1)
    ]
    confidences = torch.empty(len(evaluation), len(cuts), dtype=torch.float64, device="cpu")
    nodes = torch.empty_like(confidences, dtype=torch.int64)
    for p in confidences_of(evaluation.predictions):
        batch = slice(done, done + len(p))
        done = batch.stop
        for column, cut in enumerate(cuts):
            confidences[batch, column], places = p.index_select(1, cut).max(1)
            nodes[batch, column] = cut[places]
        if progress:
            progress(done, len(evaluation))
    return confidences, nodes


def _binned(confidences: Tensor, correct: Tensor, bins: int, evaluation: Evaluation) -> Reliability:
    check_whole(bins, 1, "The number of bins")
    answers = pd.DataFrame({"confidence": confidences.numpy(), "correct": correct.numpy()})
    groups = answers.groupby(np.searchsorted(np.arange(1, bins) / bins, answers["confidence"]))
    table = groups.mean().assign(examples=groups.size()).reset_index(drop=True)
    gaps = (table["confidence"] - table["correct"]).abs()
    error = float(np.average(gaps, weights=table["examples"])) if len(table) else np.nan
    return Reliability(table, len(answers), error, evaluation.order_assumed, evaluation.conditions)
