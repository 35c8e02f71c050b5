"""The orders in which examples can be listed. To add one, add a line to `ORDERS`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hierviz.core.arrays import Indices
from hierviz.core.fronts import offsets_of
from hierviz.evaluation.evaluation import Evaluation, checked
from hierviz.evaluation.kept import recent
from hierviz.inspection.outcomes import WRONG, Answers

_IN_DOUBT = (0.1, 0.95)
_ENOUGH_STEPS = 4
_SHORT_FRONT = 7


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
    in_doubt = (fronts.confidences > _IN_DOUBT[0]) & (fronts.confidences < _IN_DOUBT[1])
    steps = offsets_of(in_doubt)[fronts.offsets].diff().clamp(max=_ENOUGH_STEPS)
    last = labelled.outcomes_of(fronts.nodes[fronts.offsets[1:] - 1])
    is_near_miss = (last.counted != last.common) & (last.recall(last.information) > 0.5)
    worth = 2 * steps + 3 * is_near_miss + (fronts.offsets.diff() <= _SHORT_FRONT)
    return worth.numpy().astype(np.int8)


ORDERS = {
    "file": Order("As in the file", lambda _, answers, examples: examples),
    "instructive": Order("Most instructive", _instructive_first),
    "confident": Order(
        "Most confident mistakes", lambda _, *found: _mistakes_first(*found, by_severity=False)
    ),
    "severe": Order("Most severe mistakes", lambda _, *found: _mistakes_first(*found, by_severity=True)),
}
