"""Reading predictions' scores again. They must still be the ones that the fronts came from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from torch import Tensor, nn

from hierviz.core.arrays import Indices
from hierviz.core.engine import Engine
from hierviz.core.group_bests import GroupBests
from hierviz.core.kernels.quick import QUICK
from hierviz.core.parametrisations import EveryNode, Parametrisation
from hierviz.core.progress import Progress
from hierviz.core.second_pass import CHANGED, Results, SecondPass, check_unchanged, end_to_end
from hierviz.errors import InputError
from hierviz.evaluation.score_sources import score_batches, score_rows
from hierviz.evaluation.value_checks import SATURATED, TEMPERATURE_NOTES, saturation_notes, value_notes
from hierviz.io.records import Scores

if TYPE_CHECKING:
    from hierviz.evaluation.evaluation import Evaluation
    from hierviz.evaluation.predictions import Predictions


def _scores_of(predictions: "Predictions") -> Scores:
    scores = predictions._open_scores()
    if scores.shape != (predictions._rows.total, len(predictions.readout.scored_ids())):
        raise InputError(CHANGED)
    return scores


def _reader(predictions: "Predictions") -> Callable[[int, int], Tensor]:
    scores, rows = _scores_of(predictions), predictions._rows.numbers
    return lambda start, stop: score_rows(scores, rows[start:stop], len(predictions.tree))


def asked_of_scores(
    predictions: "Predictions",
    question: Callable[[Parametrisation], nn.Module],
    finish: Callable[..., Results] = lambda *results: results,
    progress: Progress | None = None,
) -> Results:
    """What a `SecondPass` over all examples finds, on the hardware that found their fronts."""
    read = _reader(predictions)
    second = SecondPass(predictions.readout, predictions._hardware, predictions._fronts, question, finish)
    return end_to_end(second.chunks(read, len(predictions), progress=progress))


def proposals_of(
    predictions: "Predictions", groups: Sequence[Indices], progress: Progress | None = None
) -> tuple[Tensor, Tensor]:
    """p and the node that has it, for each example and each group's most confident node."""
    nodes, p = asked_of_scores(predictions, partial(GroupBests, groups=groups), progress=progress)
    return p.T, nodes.T


def confidences_of(predictions: "Predictions", examples: Indices | None = None) -> Iterator[Tensor]:
    """p for all examples or for these, a batch at a time, with a column for every node."""
    scores, readout, fronts = _scores_of(predictions), predictions.readout, predictions._fronts
    examples = np.arange(len(predictions)) if examples is None else examples
    every_node, done = EveryNode(readout.module(QUICK)), 0
    for theta in score_batches(scores, predictions._rows.numbers[examples], len(readout.tree)):
        p, batch = every_node(theta), examples[done : done + len(theta)]
        check_unchanged(p.gather(1, fronts.leaves[batch, None])[:, 0], fronts.leaf_confidences[batch])
        done += len(p)
        yield p


def unchanged_scores(predictions: "Predictions") -> Scores:
    """As far as their first rows show."""
    next(confidences_of(predictions))
    return predictions._open_scores()


def at_temperature(
    evaluation: "Evaluation", temperature: float, progress: Progress | None = None
) -> "Evaluation":
    """The same examples and rule, with this temperature in place of their own."""
    old, ruled = evaluation.predictions._without_rule(), evaluation.predictions.readout
    scores, readout = unchanged_scores(old), replace(old.readout, temperature=temperature)
    fronts = Engine(readout, old._hardware).fronts(_reader(old), len(evaluation), progress=progress)
    notes = [note for note in evaluation._truth.notes if note.code != SATURATED]
    notes += saturation_notes(readout, evaluation._labelled.with_fronts(fronts))
    of_scores = [note for note in old._notes if note.code not in TEMPERATURE_NOTES]
    of_scores += value_notes(readout, scores)
    new = replace(old, readout=readout, _fronts=fronts, _notes=tuple(of_scores), _rule_answers={})
    tempered = evaluation._with(new, replace(evaluation._truth, notes=tuple(notes)))
    return tempered._under(ruled.rule, ruled.prices, progress)
