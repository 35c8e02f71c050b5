"""A model's results on labelled examples, at every threshold."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import nan

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from hierviz.core.arrays import Indices
from hierviz.core.curves import Curve, Sweep, envelope_area, highest_recall
from hierviz.core.fronts import Fronts, checked_threshold
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.metrics import METRICS, Outcomes, metric_named
from hierviz.errors import InputError, quoted

THRESHOLD = "threshold"
"""Stands for τ itself wherever a metric is chosen for an axis."""
MAJORITY = 0.5


@dataclass(frozen=True)
class SummaryFigure:
    title: str
    help: str
    is_area: bool = False


SUMMARY_FIGURES = {
    "AP": SummaryFigure("AP", "Average precision: the area under precision against recall.", is_area=True),
    "AC": SummaryFigure("AC", "Average correctness: the area under correct against recall.", is_area=True),
    "R@90C": SummaryFigure("R@90C", "The highest recall at which 90% of answers are correct."),
    "R@95C": SummaryFigure("R@95C", "The highest recall at which 95% of answers are correct."),
    "majority_F1": SummaryFigure("Majority F1", "F1 at a threshold of 0.5."),
    "leaf_F1": SummaryFigure("Leaf F1", "F1 of always answering with the most confident leaf."),
    "leaf_accuracy": SummaryFigure("Leaf accuracy", "How often the most confident leaf is correct."),
    "hAURC": SummaryFigure(
        "hAURC",
        "The area under the share of wrong answers against specificity. Lower is better.",
        is_area=True,
    ),
}


class Evaluation:
    """What `evaluate` returns. It holds each example's front, and answers from those without the scores.

    At a threshold τ the prediction is the most informative candidate with p > τ, or else the root.
    """

    def __init__(
        self,
        tree: Hierarchy,
        fronts: Fronts,
        labels: Tensor,
        unseen: Tensor,
        *,
        parametrisation: str,
        rows: Indices,
        ids: tuple[str, ...] | None = None,
        order_assumed: bool = False,
        warnings: Iterable[str] = (),
    ) -> None:
        self.tree = tree
        """The hierarchy, cut down to the model's classes."""
        self.parametrisation = parametrisation
        self.rows = rows
        """Each example's row in the scores. Failed and unlabelled rows are not examples."""
        self.ids = ids
        """Each example's id, where the files have them."""
        self.order_assumed = order_assumed
        """Nothing named the columns or confirmed their order, and a wrong order gives a believable curve."""
        self.warnings = list(warnings)
        self.min_threshold = fronts.min_threshold
        """Above 0, the curve is cut short and its areas are partial."""
        self._fronts = fronts
        self._labels = labels
        self._unseen = unseen
        self._means_by_metric: dict[str, Tensor] = {}

    def __len__(self) -> int:
        return len(self._fronts)

    def __repr__(self) -> str:
        marks = ", order assumed" * self.order_assumed + ", partial" * (self.min_threshold > 0)
        return f"<Evaluation: {len(self):,} examples, {self.parametrisation}{marks}>"

    def summary(self) -> dict[str, float]:
        """AP, AC, R@90C, R@95C, majority_F1, leaf_F1, leaf_accuracy and hAURC, as fractions.

        majority_F1 is NaN where the minimum threshold is above 0.5.
        """
        recall, correct, at_leaf = self._means("recall"), self._means("correct"), self.at_leaf()
        return {
            "AP": envelope_area(recall, self._means("precision")),
            "AC": envelope_area(recall, correct),
            "R@90C": self.recall_at(0.90),
            "R@95C": self.recall_at(0.95),
            "majority_F1": self.at(MAJORITY)["f1"] if self.min_threshold <= MAJORITY else nan,
            "leaf_F1": at_leaf["f1"],
            "leaf_accuracy": at_leaf["correct"],
            "hAURC": float(torch.trapezoid(1 - correct, self._means("specificity"))),
        }

    def curve(self, x: str = "recall", y: str = "correct") -> Curve:
        """The exact curve of two metrics, or of one against "threshold": a point for each distinct step."""
        thresholds = self._sweep.thresholds
        xs, ys = (thresholds if name == THRESHOLD else self._means(name) for name in (x, y))
        return Curve(*(values.numpy().copy() for values in (thresholds, xs, ys, self._sweep.ceilings)))

    def at(self, threshold: float) -> dict[str, float]:
        """The mean of every metric at this threshold."""
        entries = self._fronts.entries_at(threshold)
        return _mean_metrics(self._outcomes_of(self._fronts.nodes[entries]))

    def at_leaf(self) -> dict[str, float]:
        """The mean of every metric when each answer is the most confident leaf."""
        return dict(self._leaf_means)

    def recall_at(self, correct: float) -> float:
        """The highest recall among the points where at least this share of answers is correct."""
        level = checked_threshold(correct, "share of correct answers")
        return highest_recall(self._means("recall"), self._means("correct"), level)

    def predict(self, threshold: float) -> NDArray[np.object_]:
        """The id of each example's prediction at this threshold."""
        nodes = self._fronts.nodes[self._fronts.entries_at(threshold)]
        ids: NDArray[np.object_] = np.array(self.tree.ids, dtype=object)[nodes.numpy()]
        return ids

    def front(self, example: int) -> pd.DataFrame:
        """Every prediction that some threshold gives for one example, root first, with its metrics."""
        if not isinstance(example, int | np.integer) or not -len(self) <= example < len(self):
            raise InputError(
                f"There is no example {quoted(example)}. Use a number from 0 to {len(self) - 1}."
            )
        examples = torch.tensor([example % len(self)], device="cpu")
        front = self._fronts.take(examples)
        outcomes = self._outcomes_of(front.nodes, examples.expand_as(front.nodes))
        nodes = front.nodes.tolist()
        return pd.DataFrame(
            {
                "node": [self.tree.ids[node] for node in nodes],
                "name": [self.tree.names[node] for node in nodes],
                "confidence": front.confidences.numpy(),
                "information": self.tree.information[nodes],
                **{name: metric(outcomes).numpy() for name, metric in METRICS.items()},
            }
        )

    def _outcomes_of(self, answers: Tensor, examples: Tensor | slice = slice(None)) -> Outcomes:
        return Outcomes(self.tree, self._labels[examples], answers, self._unseen[examples])

    @cached_property
    def _sweep(self) -> Sweep:
        return Sweep(self._fronts)

    @cached_property
    def _outcomes(self) -> Outcomes:
        return self._outcomes_of(self._fronts.nodes, self._fronts.examples())

    @cached_property
    def _leaf_means(self) -> dict[str, float]:
        return _mean_metrics(self._outcomes_of(self._fronts.leaves))

    def _means(self, name: str) -> Tensor:
        metric = metric_named(name)
        if name not in self._means_by_metric:
            self._means_by_metric[name] = self._sweep.means(metric(self._outcomes))
        return self._means_by_metric[name]


def _mean_metrics(outcomes: Outcomes) -> dict[str, float]:
    return {name: float(metric(outcomes).mean()) for name, metric in METRICS.items()}
