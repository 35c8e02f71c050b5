"""Reading predictions' scores again. They must still be the ones that the fronts came from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from torch import Tensor, nn

from hierviz.core.arrays import Indices
from hierviz.core.engine import Engine
from hierviz.core.fronts import Fronts
from hierviz.core.group_bests import GroupBests
from hierviz.core.kernels.quick import QUICK
from hierviz.core.parametrisations import EveryNode, TwoSteps
from hierviz.core.progress import Progress
from hierviz.core.second_pass import CHANGED, Results, SecondPass, check_unchanged, end_to_end
from hierviz.errors import InputError
from hierviz.evaluation.combined_scores import CombinedScores
from hierviz.evaluation.score_sources import score_batches, score_rows
from hierviz.evaluation.value_checks import SATURATED, TEMPERATURE_NOTES, saturation_notes, value_notes
from hierviz.io.records import Scores

if TYPE_CHECKING:
    from hierviz.evaluation.evaluation import Evaluation
    from hierviz.evaluation.predictions import Predictions

_ROWS_CHECKED = 256


def scores_of(predictions: "Predictions") -> Scores:
    """What the engine reads. Of a combined readout, those are finished confidences."""
    sources, readout, combination = predictions._open_scores(), predictions.readout, predictions._combination
    widths = [len(source.scored_ids()) for source in readout.sources]
    own_rows = predictions._rows if combination is None else combination.rows
    if len(sources[0]) != own_rows.total or [source.shape[1] for source in sources] != widths:
        raise InputError(CHANGED)
    if combination is None:
        return sources[0]
    if any(len(source) <= rows.max() for source, rows in zip(sources[1:], combination.others, strict=True)):
        raise InputError(CHANGED)
    return CombinedScores.of(readout, combination, sources, predictions._hardware.device).as_scores()


def _reader(predictions: "Predictions") -> Callable[[int, int], Tensor]:
    scores, rows = scores_of(predictions), predictions._rows.numbers
    return lambda start, stop: score_rows(scores, rows[start:stop], len(predictions.tree))


def fronts_anew(predictions: "Predictions", progress: Progress | None = None) -> Fronts:
    """For predictions whose readout was replaced, and whose fronts are still the old one's."""
    engine = Engine(predictions.readout, predictions._hardware)
    return engine.fronts(_reader(predictions), len(predictions), predictions._rows.failed, progress)


def asked_of_scores(
    predictions: "Predictions",
    question: Callable[[TwoSteps], nn.Module],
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
    scores, readout, fronts = scores_of(predictions), predictions.readout.for_engine, predictions._fronts
    examples = np.arange(len(predictions)) if examples is None else examples
    every_node, done = EveryNode(readout.module(QUICK)), 0
    for theta in score_batches(scores, predictions._rows.numbers[examples], len(readout.tree)):
        p, batch = every_node(theta), examples[done : done + len(theta)]
        check_unchanged(p.gather(1, fronts.leaves[batch, None])[:, 0], fronts.leaf_confidences[batch])
        done += len(p)
        yield p


def check_scores_unchanged(predictions: "Predictions") -> None:
    """As far as their first rows show."""
    scored = np.flatnonzero(predictions._rows.is_scored)
    next(confidences_of(predictions, scored[:_ROWS_CHECKED]), None)


def at_temperature(
    evaluation: "Evaluation", temperature: float, progress: Progress | None = None
) -> "Evaluation":
    """The same examples and rule, with this temperature in place of their own."""
    old, ruled = evaluation.predictions._without_rule(), evaluation.predictions.readout
    check_scores_unchanged(old)
    readout = replace(old.readout, temperature=temperature)
    fronts = fronts_anew(replace(old, readout=readout), progress)
    notes = [note for note in evaluation._truth.notes if note.code != SATURATED]
    notes += saturation_notes(readout, evaluation._labelled.with_fronts(fronts))
    of_scores = [note for note in old._notes if note.code not in TEMPERATURE_NOTES]
    of_scores += value_notes(readout, old._open_scores()[0])
    new = replace(old, readout=readout, _fronts=fronts, _notes=tuple(of_scores), _rule_answers={})
    tempered = evaluation._with(new, replace(evaluation._truth, notes=tuple(notes)))
    return tempered._under(old._own_rules.get(ruled.rule, ruled.rule), ruled.prices, progress)
