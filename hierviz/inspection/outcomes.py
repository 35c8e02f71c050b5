"""The four ways in which an answer turns out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hierviz.core.arrays import Floats, Indices
from hierviz.core.labelled import LabelledFronts
from hierviz.core.metrics import Metric, Outcomes
from hierviz.core.operating_points import OperatingPoint
from hierviz.evaluation.evaluation import Evaluation, checked
from hierviz.evaluation.kept import recent

OUTCOMES = {"exact": "exact", "coarser": "correct but coarser", "root": "no answer", "wrong": "wrong"}
"""Each name, and the words for it."""
OUTCOMES_HELP = (
    "Exact: the label itself. Correct but coarser: an ancestor of the label. "
    "No answer: the root, which is never wrong. Wrong: anything else."
)
EXACT, COARSER, ROOT, WRONG = range(len(OUTCOMES))


def outcome_codes(outcomes: Outcomes) -> Indices:
    """Positions in `OUTCOMES`. Detail below a coarse label is exact, as it is for the metrics."""
    counted = outcomes.counted.numpy()
    cases = [counted == outcomes.label.numpy(), counted == 0, counted == outcomes.common.numpy()]
    return np.select(cases, [EXACT, ROOT, COARSER], WRONG)


def outcome_names(codes: Indices) -> NDArray[np.object_]:
    return np.array(list(OUTCOMES), dtype=object)[codes]


@dataclass(frozen=True, eq=False)
class Answers:
    """What each example is given at one threshold."""

    labels: Indices
    nodes: Indices
    confidences: Floats
    outcomes: Indices
    severities: Indices
    """For a wrong answer, the height of its common ancestor with the label; 0 for the others."""
    pairs: Outcomes

    def values(self, metric: Metric) -> Floats:
        return metric(self.pairs).numpy()


def found_answers(labelled: LabelledFronts, threshold: float) -> Answers:
    fronts = labelled.fronts
    entries = fronts.entries_at(threshold)
    pairs = labelled.outcomes_of(fronts.nodes[entries])
    codes = outcome_codes(pairs)
    return Answers(
        labels=labelled.labels.numpy(),
        nodes=pairs.answer.numpy(),
        confidences=fronts.confidences[entries].numpy(),
        outcomes=codes,
        severities=labelled.tree.heights[pairs.common.numpy()] * (codes == WRONG),
        pairs=pairs,
    )


def answers_at(evaluation: Evaluation, point: OperatingPoint | float) -> Answers:
    return _latest_answers(evaluation, checked(evaluation).threshold_at(point))


@recent(1)
def _latest_answers(evaluation: Evaluation, threshold: float) -> Answers:
    return found_answers(evaluation._labelled, threshold)
