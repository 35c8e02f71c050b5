"""What each tier proposes for each example. The scores are read once for all tiers that are new."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from hierviz.core.arrays import Flags, Floats, Indices
from hierviz.core.progress import Progress
from hierviz.deployment.held_out import is_shown_correct, is_unchecked
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.rescoring import proposals_of

_TIERS_KEPT = 12


@dataclass(frozen=True, eq=False)
class Proposals:
    """A tier's most confident node for each example."""

    nodes: Indices
    confidences: Floats
    correct: Flags
    """As far as the label shows."""
    unchecked: Flags


def proposals_for(
    evaluation: Evaluation, tiers: Sequence[Indices], progress: Progress | None = None
) -> list[Proposals]:
    """They are kept with the evaluation, so that other targets need no scores."""
    memo, keys = evaluation._memo, [nodes.tobytes() for nodes in tiers]
    found = [memo.at_hand(Proposals, key) for key in keys]
    if missing := [place for place, proposals in enumerate(found) if proposals is None]:
        confidences, nodes = proposals_of(evaluation.predictions, [tiers[i] for i in missing], progress)
        for column, place in enumerate(missing):
            found[place] = _judged(evaluation, nodes[:, column], confidences[:, column])
    return [
        memo.get(Proposals, key, partial(found.__getitem__, place), _TIERS_KEPT)
        for place, key in enumerate(keys)
    ]


def places_by_branch(branches: Sequence[Indices], nodes: Indices, flags: Flags) -> list[Indices]:
    """For each branch, given by its nodes: the flagged examples whose node is one of those."""
    members = np.concatenate(branches)
    branch_of = np.zeros(members.max() + 1, dtype=np.int64)
    branch_of[members] = np.repeat(np.arange(len(branches)), list(map(len, branches)))
    places = np.flatnonzero(flags)
    numbers = branch_of[nodes[places]]
    ends = np.bincount(numbers, minlength=len(branches)).cumsum()
    return np.split(places[np.argsort(numbers, kind="stable")], ends[:-1])


def _judged(evaluation: Evaluation, nodes: torch.Tensor, confidences: torch.Tensor) -> Proposals:
    outcomes = evaluation._labelled.outcomes_of(nodes.contiguous())
    return Proposals(
        outcomes.answer.numpy(),
        confidences.contiguous().numpy(),
        is_shown_correct(outcomes),
        is_unchecked(outcomes),
    )
