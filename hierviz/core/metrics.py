"""What a prediction ŷ is worth for a label y. To add a metric, add a line to `_OURS`."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from math import isnan, nan
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from hierviz.core.arrays import Flags, Floats
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.outcomes import Outcomes
from hierviz.core.own_code import check_definition, failure
from hierviz.core.plugins import Catalogue
from hierviz.errors import InputError, quoted

_Means = TypeVar("_Means", Tensor, Floats)
_PAIRS_TRIED_ALONE = 2


@dataclass(frozen=True, eq=False)
class Metric:
    """What an answer is worth for a label. Give one wherever a metric's name is taken.

    Args:
        name: Its key or column in results.
        title, help: Its label in figures and tables, and a sentence that explains it.
        formula: From `Outcomes` to a finite number or a flag for each of their pairs. Each value may depend
            on its own pair alone. The metric is their mean over the examples.
        is_fraction: Whether it is shown in percent.
        higher_is_better: Which way is best, in tables and along a curve.
        divisor: For a ratio of two totals, such as a micro average, in place of a mean: the metric whose
            total divides this one's. It is never negative. Where its total is 0, the ratio is NaN.

    >>> near = hierviz.Metric("near", "Near", "Within two edges of the label.", lambda o: o.distance() <= 2)
    >>> round(ev.at(0.5, metrics=[near])["near"], 3)
    0.99
    """

    name: str
    title: str
    help: str
    formula: Callable[[Outcomes], Tensor | ArrayLike]
    is_fraction: bool = True
    _: KW_ONLY
    higher_is_better: bool = True
    divisor: "Metric | None" = None

    def __post_init__(self) -> None:
        usage = 'a function, as in Metric("near", "Near", "Within two edges.", lambda o: o.distance() <= 2)'
        check_definition("metric", (self.name, self.title, self.help), self.formula, usage)
        if self.divisor is not None and not (isinstance(self.divisor, Metric) and not self.divisor.divisor):
            raise InputError("A metric's `divisor` is another Metric, with no divisor of its own.")

    def __call__(self, outcomes: Outcomes) -> Tensor:
        """The formula's values, in float64."""
        values = self._checked(outcomes._copy(slice(None)))
        last = slice(-_PAIRS_TRIED_ALONE, None)
        if not torch.allclose(self._checked(outcomes._copy(last)), values[last]):
            raise InputError(
                f"The metric {quoted(self.name)} gave a pair another value when the other pairs were left "
                "out, so it has no exact curve. Use no mean, maximum or random number over the pairs."
            )
        return values

    def _checked(self, outcomes: Outcomes) -> Tensor:
        subject, labels, answers = f"The metric {quoted(self.name)}", outcomes.label, outcomes.answer
        try:
            with torch.device("cpu"):
                values = torch.as_tensor(self.formula(outcomes), dtype=torch.float64).detach()
        except Exception as error:
            raise failure("metric", self.name, "formula", error) from error
        if values.shape != labels.shape:
            raise InputError(
                f"{subject} gave the shape {tuple(values.shape)} for {len(labels):,} pairs of a label and an "
                "answer. Return one value for each pair, as `o.distance()` does. hierviz takes the mean."
            )
        if len(bad := values.isfinite().logical_not().nonzero()):
            pair, names = int(bad[0]), outcomes.tree.names
            raise InputError(
                f"{subject} gave {'NaN' if values[pair].isnan() else 'infinity'} for the label "
                f"{quoted(names[int(labels[pair])])} and the answer {quoted(names[int(answers[pair])])}. "
                "Give each pair a number, as with `torch.where`. A curve starts with all answers at the "
                "root, whose depth and information are 0."
            )
        return values

    @property
    def _terms(self) -> tuple["Metric", ...]:
        """Those whose formulas `_mean` asks for."""
        return (self,) if self.divisor is None else (self, self.divisor)

    def _mean(self, over_all: Callable[["Metric"], _Means]) -> _Means:
        """From a way to average a formula over all examples."""
        if self.divisor is None:
            return over_all(self)
        above, below = over_all(self), over_all(self.divisor)
        with np.errstate(divide="ignore", invalid="ignore"):
            # The last factor is 1, or NaN where the divisor is 0.
            return above / below * (below / below)


MetricLike = str | Metric


@dataclass(frozen=True, eq=False)
class _Ours(Metric):
    """Its formula needs no checks."""

    formula: Callable[[Outcomes], Tensor]
    of_nodes: Callable[[Hierarchy], Floats | Flags] | None = None
    """Each node's value as an answer, for a metric that needs no label."""

    def __call__(self, outcomes: Outcomes) -> Tensor:
        return self.formula(outcomes).double()


def _of_answer(
    name: str,
    title: str,
    help: str,
    of_nodes: Callable[[Hierarchy], Floats | Flags],
    higher_is_better: bool = True,
) -> _Ours:
    def formula(outcomes: Outcomes) -> Tensor:
        return torch.from_numpy(of_nodes(outcomes.tree))[outcomes.answer]

    return _Ours(name, title, help, formula, higher_is_better=higher_is_better, of_nodes=of_nodes)


def _micro(name: str, title: str, help: str, nodes_counted: Callable[[Outcomes], Tensor]) -> _Ours:
    """As hiclass has it: the root is no node, and detail below a coarse label counts as wrong."""
    divisor = _Ours(f"{name}_divisor", title, help, nodes_counted)
    return _Ours(name, title, help, lambda o: o.depth[o.common], divisor=divisor)


_ANSWER_RATE = _of_answer(
    "answer_rate",
    "Answered",
    "The share of examples whose answer is not the root.",
    lambda tree: tree.depths > 0,
)


_OURS = (
    _Ours(
        "correct",
        "Correct",
        "The share of examples whose answer is the label or above it, or that get no answer.",
        lambda o: o.counted == o.common,
    ),
    _Ours(
        "exact",
        "Exact",
        "The share of examples whose answer is the label.",
        lambda o: o.counted == o.label,
    ),
    _Ours(
        "recall",
        "Recall",
        "How much of the label's information the answer gets right.",
        lambda o: o.recall(o.information),
    ),
    _Ours(
        "precision",
        "Precision",
        "How much of the answer's information is right.",
        lambda o: o.precision(o.information),
    ),
    _Ours("f1", "F1", "The harmonic mean of recall and precision.", lambda o: o.f1(o.information)),
    _Ours(
        "depth_recall",
        "Depth recall",
        "How much of the path to the label the answer gets right.",
        lambda o: o.recall(o.depth),
    ),
    _Ours(
        "depth_precision",
        "Depth precision",
        "How much of the path to the answer is right.",
        lambda o: o.precision(o.depth),
    ),
    _Ours(
        "depth_f1",
        "Depth F1",
        "The harmonic mean of depth recall and depth precision.",
        lambda o: o.f1(o.depth),
    ),
    _Ours(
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
    _Ours(
        "answered_correct",
        "Correct if answered",
        "The share correct among the answers given. Examples left at the root don't count.",
        lambda o: (o.counted == o.common) & (o.answer != 0),
        divisor=_ANSWER_RATE,
    ),
    _micro(
        "micro_recall",
        "Micro recall",
        "Of all the nodes on the paths to the labels, the share that the answers name.",
        lambda o: o.depth[o.label],
    ),
    _micro(
        "micro_precision",
        "Micro precision",
        "Of all the nodes on the paths to the answers, the share that are right.",
        lambda o: o.depth[o.answer],
    ),
    _micro(
        "micro_f1",
        "Micro F1",
        "The harmonic mean of micro recall and micro precision.",
        lambda o: (o.depth[o.label] + o.depth[o.answer]).double() / 2,
    ),
)
METRICS: dict[str, Metric] = {metric.name: metric for metric in _OURS}
"""Those that every result has. Others are worked out only when they are asked for."""
RECALL, CORRECT = METRICS["recall"], METRICS["correct"]
LABEL_FREE = {metric.name: metric for metric in _OURS if metric.of_nodes is not None}
"""The metrics that look only at the answer."""
METRIC_CATALOGUE = Catalogue("metric", METRICS, lambda one: isinstance(one, Metric), "a `hierviz.Metric`")


def metric_named(metric: MetricLike) -> Metric:
    return metric if isinstance(metric, Metric) else METRIC_CATALOGUE.get(metric)


def every_mean(over_all: Callable[[Metric], Tensor], metrics: Iterable[Metric]) -> dict[str, float]:
    means = {metric.name: float(metric._mean(over_all)) for metric in metrics}
    # With one object for NaN, equal results compare equal.
    return {name: nan if isnan(mean) else mean for name, mean in means.items()}
