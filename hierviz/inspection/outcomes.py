"""The four ways in which an answer turns out, and what can be said of one that has no label."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from hierviz.core.arrays import Floats, Indices
from hierviz.core.fronts import Fronts
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.labelled import LabelledFronts
from hierviz.core.metrics import LABEL_FREE, Metric
from hierviz.core.operating_points import OperatingPoint
from hierviz.core.outcomes import Outcomes
from hierviz.evaluation.any_run import AnyRun, needs_labels, predictions_in, threshold_of
from hierviz.evaluation.evaluation import Evaluation, checked
from hierviz.evaluation.kept import recent

OUTCOMES = {"exact": "exact", "coarser": "correct but coarser", "root": "no answer", "wrong": "wrong"}
"""Each name, and the words for it."""
OUTCOMES_HELP = (
    "Exact: the label itself. Correct but coarser: an ancestor of the label. "
    "No answer: the root, which is never wrong. Wrong: anything else."
)
UNCHECKED = {"leaf": "a leaf", "broader": "a broader class", "root": "no answer"}
"""In the place of `OUTCOMES`, without a label."""
UNCHECKED_HELP = (
    "A leaf: one of the most specific classes. A broader class: a node above those. No answer: the root. "
    "Whether an answer is right needs its label."
)
OUTCOME_WORDS = OUTCOMES | UNCHECKED
EXACT, COARSER, ROOT, WRONG, LEAF, BROADER = range(len(OUTCOME_WORDS))


@dataclass(frozen=True, eq=False)
class UnlabelledFronts:
    tree: Hierarchy
    fronts: Fronts

    def take(self, examples: Tensor) -> "UnlabelledFronts":
        return UnlabelledFronts(self.tree, self.fronts.take(examples))


AnyFronts = LabelledFronts | UnlabelledFronts


def fronts_in(run: AnyRun) -> AnyFronts:
    if isinstance(run, Evaluation):
        return run._labelled
    return UnlabelledFronts(predictions_in(run).tree, run._fronts)


def outcomes_for(run: AnyRun) -> dict[str, str]:
    return OUTCOMES if isinstance(run, Evaluation) else UNCHECKED


def outcomes_help(run: AnyRun) -> str:
    return OUTCOMES_HELP if isinstance(run, Evaluation) else UNCHECKED_HELP


def _outcome_codes(outcomes: Outcomes) -> Indices:
    """Positions in `OUTCOME_WORDS`. Detail below a coarse label is exact, as it is for the metrics."""
    counted = outcomes.counted.numpy()
    cases = [counted == outcomes.label.numpy(), counted == 0, counted == outcomes.common.numpy()]
    return np.select(cases, [EXACT, ROOT, COARSER], WRONG)


def _unchecked_codes(tree: Hierarchy, answers: Indices) -> Indices:
    return np.select([answers == 0, tree.child_counts[answers] == 0], [ROOT, LEAF], BROADER)


def outcome_names(codes: Indices) -> NDArray[np.object_]:
    return np.array(list(OUTCOME_WORDS), dtype=object)[codes]


def outcomes_named(part: AnyFronts, answers: Tensor, examples: Tensor) -> NDArray[np.object_]:
    """Of an answer for each of these examples."""
    if isinstance(part, LabelledFronts):
        return outcome_names(_outcome_codes(part.outcomes_of(answers, examples)))
    return outcome_names(_unchecked_codes(part.tree, answers.numpy()))


def label_free(metric: Metric) -> Metric:
    if metric not in LABEL_FREE.values():
        raise needs_labels(f"The metric {metric.name!r}")
    return metric


def node_values(tree: Hierarchy, metric: Metric) -> Floats:
    """What each node is worth as an answer, whatever the label."""
    of_nodes = LABEL_FREE[label_free(metric).name].of_nodes
    assert of_nodes is not None
    return of_nodes(tree).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Answers:
    """What each example is given at one threshold."""

    tree: Hierarchy
    nodes: Indices
    confidences: Floats
    outcomes: Indices

    def values(self, metric: Metric) -> Floats:
        return node_values(self.tree, metric)[self.nodes]


@dataclass(frozen=True, eq=False)
class JudgedAnswers(Answers):
    """The same, beside the labels."""

    labels: Indices
    severities: Indices
    """For a wrong answer, the height of its common ancestor with the label; 0 for the others."""
    pairs: Outcomes

    def values(self, metric: Metric) -> Floats:
        return metric(self.pairs).numpy()


def found_answers(part: AnyFronts, threshold: float) -> Answers:
    tree, entries = part.tree, part.fronts.entries_at(threshold)
    nodes, confidences = part.fronts.nodes[entries], part.fronts.confidences[entries].numpy()
    if not isinstance(part, LabelledFronts):
        return Answers(tree, nodes.numpy(), confidences, _unchecked_codes(tree, nodes.numpy()))
    pairs = part.outcomes_of(nodes)
    codes = _outcome_codes(pairs)
    severities = tree.heights[pairs.common.numpy()] * (codes == WRONG)
    return JudgedAnswers(tree, nodes.numpy(), confidences, codes, part.labels.numpy(), severities, pairs)


def given_at(run: AnyRun, point: OperatingPoint | float) -> Answers:
    """`JudgedAnswers`, where the run has labels."""
    return _latest(run, threshold_of(run, point))


def answers_at(evaluation: Evaluation, point: OperatingPoint | float) -> JudgedAnswers:
    return judged(given_at(checked(evaluation), point), "This")


def judged(given: Answers, what: str) -> JudgedAnswers:
    """The answers with their labels, which `what` needs."""
    if not isinstance(given, JudgedAnswers):
        raise needs_labels(what)
    return given


@recent(1)
def _latest(run: AnyRun, threshold: float) -> Answers:
    return found_answers(fronts_in(run), threshold)
