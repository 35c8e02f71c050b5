"""The orders in which examples can be listed. To add one, add a line to `ORDERS`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from hierviz.core.arrays import Indices
from hierviz.core.fronts import offsets_of
from hierviz.core.labelled import LabelledFronts
from hierviz.evaluation.evaluation import Evaluation, checked
from hierviz.evaluation.kept import recent
from hierviz.inspection.outcomes import WRONG, Answers

_IN_DOUBT = (0.1, 0.95)
_ENOUGH_STEPS = 4
_SHORT_FRONT = 7
_GOOD_RANGE = 0.08


@dataclass(frozen=True)
class Order:
    title: str
    arrange: Callable[[Evaluation, Answers, Indices], Indices]


def _mistakes_first(answers: Answers, examples: Indices, *, by_severity: bool) -> Indices:
    is_wrong = answers.outcomes[examples] == WRONG
    wrong = examples[is_wrong]
    wrong = wrong[np.argsort(-answers.confidences[wrong], kind="stable")]
    if by_severity:
        wrong = wrong[np.argsort(-answers.severities[wrong], kind="stable")]
    return np.append(wrong, examples[~is_wrong])


def _instructive_first(evaluation: Evaluation, _: Answers, examples: Indices) -> Indices:
    return examples[np.argsort(-_worth(evaluation)[examples], kind="stable")]


@recent(1)
def _worth(evaluation: Evaluation) -> NDArray[np.int8]:
    """The threshold matters most to a short front with several doubtful steps, the last a near miss."""
    labelled = checked(evaluation)._labelled
    fronts = labelled.fronts
    in_doubt = (fronts.ceilings > _IN_DOUBT[0]) & (fronts.ceilings < _IN_DOUBT[1])
    steps = offsets_of(in_doubt)[fronts.offsets].diff().clamp(max=_ENOUGH_STEPS)
    worth = 2 * steps + 3 * _endings(labelled)[1] + (fronts.offsets.diff() <= _SHORT_FRONT)
    return worth.numpy().astype(np.int8)


def _endings(labelled: LabelledFronts) -> tuple[Tensor, Tensor]:
    """Flags the fronts that end on their label, and those that end on a near miss."""
    last = labelled.outcomes_of(labelled.fronts.nodes[labelled.fronts.offsets[1:] - 1])
    return last.counted == last.label, (last.counted != last.common) & (last.recall(last.information) > 0.5)


@recent(1)
def telling_examples(evaluation: Evaluation) -> list[int]:
    """Up to three whose answers are easy to watch: two that end on their label, and a near miss.

    Each answer should hold over a good range of thresholds, and no answer at the highest few.
    """
    fronts = evaluation._labelled.fronts
    lows = fronts.ceilings.roll(-1)
    lows[fronts.offsets[1:] - 1] = fronts.min_threshold
    ranges = fronts.ceilings - lows
    wide = offsets_of(ranges > _GOOD_RANGE)[fronts.offsets].diff()
    unanswered = ranges[fronts.offsets[:-1]]
    is_briefly_unanswered = (unanswered > _GOOD_RANGE / 2) & (unanswered < 2 * _GOOD_RANGE)
    worth = 2 * wide.clamp(max=_ENOUGH_STEPS) + 4 * is_briefly_unanswered - (fronts.offsets.diff() - wide) / 4
    hits, misses = (np.lexsort((-worth.numpy(), ~ends.numpy())) for ends in _endings(evaluation._labelled))
    return list(dict.fromkeys([*hits[:2].tolist(), *misses[:3].tolist()]))[:3]


ORDERS = {
    "file": Order("As in the file", lambda _, answers, examples: examples),
    "instructive": Order("Most instructive", _instructive_first),
    "confident": Order(
        "Most confident mistakes", lambda _, *found: _mistakes_first(*found, by_severity=False)
    ),
    "severe": Order("Most severe mistakes", lambda _, *found: _mistakes_first(*found, by_severity=True)),
}
