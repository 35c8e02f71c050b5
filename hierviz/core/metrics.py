"""What a prediction ŷ is worth for a label y. To add a metric, add a line to `METRICS`."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isnan, nan
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from hierviz.core.arrays import Flags, Floats
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import choose

_Means = TypeVar("_Means", Tensor, Floats)


class Outcomes:
    """Predictions beside their labels, one pair for each entry of the tensors.

    Detail below a coarse label is neither rewarded nor punished: such an answer counts as the label itself.
    Below an `unseen` label, whose true class is known to be none of its descendants, it is wrong.
    """

    def __init__(self, tree: Hierarchy, labels: Tensor, answers: Tensor, unseen: Tensor) -> None:
        self.tree = tree
        self.information = torch.from_numpy(tree.information.copy())
        self.depth = torch.from_numpy(tree.depths.copy())
        self.is_leaf = torch.from_numpy(tree.child_counts == 0)
        self.label = labels
        self.answer = answers
        self.common = _lowest_common_ancestors(tree, labels, answers)
        self.counted = torch.where((self.common == labels) & ~unseen, labels, answers)
        """The answer, or the label where the answer only adds detail below it."""

    def recall(self, measure: Tensor) -> Tensor:
        return _share(measure[self.common], measure[self.label])

    def precision(self, measure: Tensor) -> Tensor:
        return _share(measure[self.common], measure[self.counted])

    def f1(self, measure: Tensor) -> Tensor:
        recall, precision = self.recall(measure), self.precision(measure)
        return torch.where(recall + precision > 0, 2 * recall * precision / (recall + precision), 0)

    def distance(self) -> Tensor:
        return self.depth[self.label] + self.depth[self.counted] - 2 * self.depth[self.common]


def _share(part: Tensor, whole: Tensor) -> Tensor:
    return torch.where(whole > 0, part.double() / whole, 1)


def _lowest_common_ancestors(tree: Hierarchy, first: Tensor, second: Tensor) -> Tensor:
    """By binary lifting, so the work grows with the logarithm of the depth."""
    depth = torch.from_numpy(tree.depths.copy())
    jumps = [torch.from_numpy(tree.parents.clip(min=0))]
    while 2 ** len(jumps) <= tree.depth:
        jumps.append(jumps[-1][jumps[-1]])

    gap = depth[first] - depth[second]
    lower, upper = torch.where(gap > 0, first, second), torch.where(gap > 0, second, first)
    gap = gap.abs()
    for bit, jump in enumerate(jumps):
        lower = torch.where(gap & (1 << bit) > 0, jump[lower], lower)
    for jump in reversed(jumps):
        above_lower, above_upper = jump[lower], jump[upper]
        apart = above_lower != above_upper
        lower, upper = torch.where(apart, above_lower, lower), torch.where(apart, above_upper, upper)
    return torch.where(lower == upper, lower, jumps[0][lower])


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    help: str
    formula: Callable[[Outcomes], Tensor]
    is_fraction: bool = True
    """Its unit: a share, shown in percent, or else a number of edges."""
    higher_is_better: bool = True
    among: "Metric | None" = None
    """Is 1 for the examples that this is a mean over, if not for all. For the others, `formula` is 0."""
    of_nodes: Callable[[Hierarchy], Floats | Flags] | None = None
    """Each node's value as an answer, for a metric that needs no label."""

    def __call__(self, outcomes: Outcomes) -> Tensor:
        return self.formula(outcomes).double()

    def mean(self, over_all: Callable[["Metric"], _Means]) -> _Means:
        """From a way to average a formula over all examples. It is NaN where it is a mean over none."""
        if self.among is None:
            return over_all(self)
        with np.errstate(invalid="ignore"):
            return over_all(self) / over_all(self.among)


def _of_answer(
    name: str,
    title: str,
    help: str,
    of_nodes: Callable[[Hierarchy], Floats | Flags],
    higher_is_better: bool = True,
) -> Metric:
    def formula(outcomes: Outcomes) -> Tensor:
        return torch.from_numpy(of_nodes(outcomes.tree))[outcomes.answer]

    return Metric(name, title, help, formula, higher_is_better=higher_is_better, of_nodes=of_nodes)


_ANSWER_RATE = _of_answer(
    "answer_rate",
    "Answered",
    "The share of examples whose answer is not the root.",
    lambda tree: tree.depths > 0,
)


METRICS = {
    metric.name: metric
    for metric in (
        Metric(
            "correct",
            "Correct",
            "The share of examples whose answer is the label or above it, or that get no answer.",
            lambda o: o.counted == o.common,
        ),
        Metric(
            "exact",
            "Exact",
            "The share of examples whose answer is the label.",
            lambda o: o.counted == o.label,
        ),
        Metric(
            "recall",
            "Recall",
            "How much of the label's information the answer gets right.",
            lambda o: o.recall(o.information),
        ),
        Metric(
            "precision",
            "Precision",
            "How much of the answer's information is right.",
            lambda o: o.precision(o.information),
        ),
        Metric("f1", "F1", "The harmonic mean of recall and precision.", lambda o: o.f1(o.information)),
        Metric(
            "depth_recall",
            "Depth recall",
            "How much of the path to the label the answer gets right.",
            lambda o: o.recall(o.depth),
        ),
        Metric(
            "depth_precision",
            "Depth precision",
            "How much of the path to the answer is right.",
            lambda o: o.precision(o.depth),
        ),
        Metric(
            "depth_f1",
            "Depth F1",
            "The harmonic mean of depth recall and depth precision.",
            lambda o: o.f1(o.depth),
        ),
        Metric(
            "distance",
            "Distance",
            "The number of edges between the answer and the label.",
            Outcomes.distance,
            is_fraction=False,
            higher_is_better=False,
        ),
        _of_answer(
            "specificity",
            "Specificity",
            "How informative the answer is, right or wrong: 0 at the root and 1 at a leaf.",
            lambda tree: tree.information / tree.information.max(),
        ),
        _of_answer(
            "leaf_rate",
            "Leaf rate",
            "The share of examples whose answer is a leaf.",
            lambda tree: tree.child_counts == 0,
        ),
        _of_answer(
            "root_rate",
            "Unanswered",
            "The share of examples left at the root, which is no answer.",
            lambda tree: tree.depths == 0,
            higher_is_better=False,
        ),
        _ANSWER_RATE,
        Metric(
            "answered_correct",
            "Correct if answered",
            "The share correct among the answers given. Examples left at the root don't count.",
            lambda o: (o.counted == o.common) & (o.answer != 0),
            among=_ANSWER_RATE,
        ),
    )
}
LABEL_FREE = {name: metric for name, metric in METRICS.items() if metric.of_nodes is not None}
"""The metrics that look only at the answer."""


def metric_named(name: str) -> Metric:
    return choose(METRICS, name, "metric")


def every_mean(over_all: Callable[[Metric], Tensor]) -> dict[str, float]:
    """`Metric.mean` of each metric, as a number."""
    means = {name: float(metric.mean(over_all)) for name, metric in METRICS.items()}
    # With one object for NaN, equal results compare equal.
    return {name: nan if isnan(mean) else mean for name, mean in means.items()}
