"""The orders in which examples can be listed. To add one, add a line to `ORDERS`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from hierviz.core.arrays import Indices
from hierviz.core.fronts import MAJORITY, offsets_of
from hierviz.core.labelled import LabelledFronts
from hierviz.evaluation.any_run import AnyRun
from hierviz.evaluation.kept import recent
from hierviz.inspection.outcomes import WRONG, Answers, AnyFronts, fronts_in, judged

_IN_DOUBT = (0.1, 0.95)
_ENOUGH_STEPS = 4
_SHORT_FRONT = 7
_GOOD_RANGE = 0.08
_SHORTLIST = 30


@dataclass(frozen=True)
class Order:
    title: str
    arrange: Callable[[AnyRun, Answers, Indices], Indices]
    needs_labels: bool = False


def _mistakes_first(given: Answers, examples: Indices, *, by_severity: bool) -> Indices:
    answers = judged(given, "An order with the mistakes first")
    is_wrong = answers.outcomes[examples] == WRONG
    wrong = examples[is_wrong]
    wrong = wrong[np.argsort(-answers.confidences[wrong], kind="stable")]
    if by_severity:
        wrong = wrong[np.argsort(-answers.severities[wrong], kind="stable")]
    return np.append(wrong, examples[~is_wrong])


def _specific_first(run: AnyRun, given: Answers, examples: Indices) -> Indices:
    information = run.tree.information[given.nodes[examples]]
    return examples[np.lexsort((-given.confidences[examples], -information))]


def _doubtful_first(run: AnyRun, _: Answers, examples: Indices) -> Indices:
    return examples[np.argsort(fronts_in(run).fronts.leaf_confidences.numpy()[examples], kind="stable")]


def _instructive_first(run: AnyRun, _: Answers, examples: Indices) -> Indices:
    return examples[np.argsort(-_worth(run)[examples], kind="stable")]


@recent(1)
def _worth(run: AnyRun) -> NDArray[np.int8]:
    """The threshold matters most to a short front with several doubtful steps, the last a near miss."""
    part = fronts_in(run)
    fronts = part.fronts
    in_doubt = (fronts.ceilings > _IN_DOUBT[0]) & (fronts.ceilings < _IN_DOUBT[1])
    steps = offsets_of(in_doubt)[fronts.offsets].diff().clamp(max=_ENOUGH_STEPS)
    worth = 2 * steps + 3 * _endings(part)[1] + (fronts.offsets.diff() <= _SHORT_FRONT)
    return worth.numpy().astype(np.int8)


def _endings(part: AnyFronts) -> tuple[Tensor, Tensor]:
    """Flags the fronts that end on their label, and those that end on a near miss.

    Without labels, those that end on a confident answer, and on a doubtful one.
    """
    ends = part.fronts.offsets[1:] - 1
    if not isinstance(part, LabelledFronts):
        return part.fronts.ceilings[ends] > MAJORITY, part.fronts.ceilings[ends] <= MAJORITY
    last = part.outcomes_of(part.fronts.nodes[ends])
    return last.counted == last.label, (last.counted != last.common) & (last.recall(last.information) > 0.5)


@recent(1)
def telling_examples(run: AnyRun) -> list[int]:
    """Up to three whose answers are easy to watch: two that end on their label, and a near miss.

    Each answer should hold over a good range of thresholds, and no answer at the highest few. Among the best
    by that measure, they share as few answers as they can.
    """
    fronts = fronts_in(run).fronts
    lows = fronts.ceilings.roll(-1)
    lows[fronts.offsets[1:] - 1] = fronts.min_threshold
    ranges = fronts.ceilings - lows
    wide = offsets_of(ranges > _GOOD_RANGE)[fronts.offsets].diff()
    unanswered = ranges[fronts.offsets[:-1]]
    is_briefly_unanswered = (unanswered > _GOOD_RANGE / 2) & (unanswered < 2 * _GOOD_RANGE)
    worth = 2 * wide.clamp(max=_ENOUGH_STEPS) + 4 * is_briefly_unanswered - (fronts.offsets.diff() - wide) / 4
    hits, misses = (_shortlist(worth, ends) for ends in _endings(fronts_in(run)))
    chosen: list[int] = []
    seen: set[int] = set()

    def answers_of(example: int) -> list[int]:
        return fronts.between(example, example + 1).nodes.tolist()

    for shortlist in (hits, hits, misses):
        if others := [one for one in shortlist if one not in chosen]:
            chosen.append(min(others, key=lambda one: len(seen.intersection(answers_of(one)))))
            seen.update(answers_of(chosen[-1]))
    return chosen


def _shortlist(worth: Tensor, is_wanted: Tensor) -> list[int]:
    """The best of the wanted examples. Others fill it up to three."""
    ranked = np.lexsort((-worth.numpy(), ~is_wanted.numpy()))
    best: list[int] = ranked[: int(is_wanted.sum().clamp(3, _SHORTLIST))].tolist()
    return best


ORDERS = {
    "file": Order("As in the file", lambda _, answers, examples: examples),
    "instructive": Order("Most instructive", _instructive_first),
    "confident": Order(
        "Most confident mistakes",
        lambda _, *found: _mistakes_first(*found, by_severity=False),
        needs_labels=True,
    ),
    "severe": Order(
        "Most severe mistakes", lambda _, *found: _mistakes_first(*found, by_severity=True), needs_labels=True
    ),
    "specific": Order("Most specific answers", _specific_first),
    "doubtful": Order("Least confident leaf", _doubtful_first),
}
