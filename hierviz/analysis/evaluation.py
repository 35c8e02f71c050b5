"""A model's results on labelled examples, at every threshold."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import nan

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from hierviz.analysis.guarantee import Guarantee, guarantee_for
from hierviz.analysis.model import Model
from hierviz.core.arrays import Indices
from hierviz.core.curves import Curve, envelopes_of, highest_recall
from hierviz.core.engine import Options
from hierviz.core.fronts import Fronts, checked_threshold
from hierviz.core.labelled import LabelledFronts
from hierviz.core.metrics import METRICS
from hierviz.core.overview import Overview
from hierviz.errors import InputError, quoted, warn_of

THRESHOLD = "threshold"
"""Stands for τ itself wherever a metric is chosen for an axis."""
MAJORITY = 0.5

TableSource = Callable[["Evaluation"], pd.DataFrame | None]
"""Gives the table of examples, once it is wanted."""


@dataclass(frozen=True)
class SummaryFigure:
    title: str
    help: str


SUMMARY_FIGURES = {
    "AP": SummaryFigure("AP", "Average precision: the area under precision against recall."),
    "AC": SummaryFigure("AC", "Average correctness: the area under correct against recall."),
    "R@90C": SummaryFigure("R@90C", "The highest recall at which 90% of answers are correct."),
    "R@95C": SummaryFigure("R@95C", "The highest recall at which 95% of answers are correct."),
    "majority_F1": SummaryFigure("Majority F1", "F1 at a threshold of 0.5."),
    "leaf_F1": SummaryFigure("Leaf F1", "F1 of always answering with the most confident leaf."),
    "leaf_accuracy": SummaryFigure("Leaf accuracy", "How often the most confident leaf is correct."),
    "hAURC": SummaryFigure(
        "hAURC",
        "The area under the share of wrong answers against specificity. Lower is better.",
    ),
}


class Evaluation:
    """What `evaluate` returns. It holds each example's front, and answers from those without the scores.

    At a threshold τ the prediction is the most informative candidate with p > τ, or else the root.
    """

    def __init__(
        self,
        labelled: LabelledFronts,
        *,
        parametrisation: str,
        rows: Indices,
        row_count: int | None = None,
        ids: tuple[str, ...] | None = None,
        examples: TableSource | None = None,
        order_assumed: bool = False,
        warnings: Iterable[str] = (),
        model: Model | None = None,
        answers: Mapping[str, Tensor | Fronts] | None = None,
    ) -> None:
        self.tree = labelled.tree
        """The hierarchy, cut down to the model's classes."""
        self.parametrisation = parametrisation
        self.rows = rows
        """Each example's row in the scores. Failed and unlabelled rows are not examples."""
        self.row_count = row_count or int(rows.max()) + 1
        """The rows that the scores have in all."""
        self.ids = ids
        """Each example's id, where the files have them."""
        self.order_assumed = order_assumed
        """Nothing named the columns or confirmed their order, and a wrong order gives a believable curve."""
        self.warnings = list(warnings)
        self.min_threshold = labelled.fronts.min_threshold
        """Above 0, the curve is cut short and its areas are partial."""
        self._labelled = labelled
        self._model = model or Model.without_scores(1.0, Options(self.min_threshold))
        self._read_examples = examples
        self._answers = dict(answers or {})
        self._last_means: tuple[float, dict[str, float]] | None = None

    @cached_property
    def examples(self) -> pd.DataFrame | None:
        """The table of examples, where there is one, with a row for each."""
        return self._read_examples(self) if self._read_examples else None

    def __len__(self) -> int:
        return len(self._labelled)

    def __getstate__(self) -> dict[str, object]:
        # A copy for another process or for disk has the fronts, and not the scores.
        model = Model.without_scores(self._model.temperature, self._model.options)
        return vars(self) | {"_model": model, "examples": self.examples, "_read_examples": None}

    def __repr__(self) -> str:
        marks = ", order assumed" * self.order_assumed + ", partial" * (self.min_threshold > 0)
        return f"<Evaluation: {len(self):,} examples, {self.parametrisation}{marks}>"

    def summary(self) -> dict[str, float]:
        """AP, AC, R@90C, R@95C, majority_F1, leaf_F1, leaf_accuracy and hAURC, as fractions.

        majority_F1 is NaN where the minimum threshold is above 0.5.
        """
        return dict(self._summary)

    def curve(self, x: str = "recall", y: str = "correct") -> Curve:
        """The exact curve of two metrics, or of one against "threshold": a point for each distinct step."""
        thresholds = self._labelled.sweep.thresholds
        xs, ys = (thresholds if name == THRESHOLD else self._labelled.means(name) for name in (x, y))
        return Curve(
            *(values.numpy().copy() for values in (thresholds, xs, ys, self._labelled.sweep.ceilings))
        )

    def at(self, threshold: float) -> dict[str, float]:
        """The mean of every metric at this threshold."""
        return self._labelled.mean_metrics(self._labelled.answers_at(threshold))

    def at_leaf(self) -> dict[str, float]:
        """The mean of every metric when each answer is the most confident leaf."""
        return dict(self._leaf_means)

    def recall_at(self, correct: float) -> float:
        """The highest recall among the points where at least this share of answers is correct."""
        level = checked_threshold(correct, "share of correct answers")
        return highest_recall(self._labelled.means("recall"), self._labelled.means("correct"), level)

    def threshold_for(self, correct: float = 0.95, confidence_level: float = 0.95) -> Guarantee:
        """A threshold at which at least `correct` of new answers are correct, calibrated on all examples.

        That holds with probability at least `confidence_level`, if these examples and the new ones are
        drawn independently from one distribution and the model was not fitted to these. Too few examples
        is an error that says how many are needed. A target that only the root meets is a warning.
        """
        guarantee = guarantee_for(self._labelled, correct, confidence_level)
        warn_of(guarantee.warnings)
        return guarantee

    def predict(self, threshold: float) -> NDArray[np.object_]:
        """The id of each example's prediction at this threshold."""
        nodes = self._labelled.answers_at(threshold)
        ids: NDArray[np.object_] = np.array(self.tree.ids, dtype=object)[nodes.numpy()]
        return ids

    def front(self, example: int) -> pd.DataFrame:
        """Every prediction that some threshold gives for one example, root first, with its metrics."""
        if not isinstance(example, int | np.integer) or not -len(self) <= example < len(self):
            raise InputError(
                f"There is no example {quoted(example)}. Use a number from 0 to {len(self) - 1}."
            )
        one = self._labelled.take(torch.tensor([example % len(self)], device="cpu"))
        front, outcomes = one.fronts, one.outcomes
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

    def subset(self, examples: ArrayLike) -> "Evaluation":
        """The same model on some of the examples: their numbers, or a flag for each."""
        chosen = np.asarray(examples)
        try:
            chosen = np.arange(len(self))[chosen] if chosen.size else chosen
        except IndexError:
            raise InputError(f"Give numbers from 0 to {len(self) - 1}, or a flag for each example.") from None
        if chosen.ndim != 1 or len(chosen) == 0:
            raise InputError("A subset needs a flat list with at least one example.")
        places, table = torch.from_numpy(chosen), self.examples
        return Evaluation(
            self._labelled.take(places),
            parametrisation=self.parametrisation,
            rows=self.rows[chosen],
            row_count=self.row_count,
            ids=self.ids and tuple(np.array(self.ids, dtype=object)[chosen]),
            examples=lambda _: None if table is None else table.iloc[chosen].reset_index(drop=True),
            order_assumed=self.order_assumed,
            warnings=self.warnings,
            model=self._model,
            answers={rule: answers.take(places) for rule, answers in self._answers.items()},
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the tree, fronts and labels as one file, for `load_evaluation` or a project."""
        # The file's module builds evaluations, and so imports this one.
        from hierviz.analysis.saving import save_evaluation

        save_evaluation(self, path)

    @cached_property
    def _summary(self) -> dict[str, float]:
        recall, correct = self._labelled.means("recall"), self._labelled.means("correct")
        at_leaf = self.at_leaf()
        return {
            "AP": float(envelopes_of(recall, self._labelled.means("precision"))[0]),
            "AC": float(envelopes_of(recall, correct)[0]),
            "R@90C": self.recall_at(0.90),
            "R@95C": self.recall_at(0.95),
            "majority_F1": self.at(MAJORITY)["f1"] if self.min_threshold <= MAJORITY else nan,
            "leaf_F1": at_leaf["f1"],
            "leaf_accuracy": at_leaf["correct"],
            "hAURC": float(torch.trapezoid(1 - correct, self._labelled.means("specificity"))),
        }

    @cached_property
    def _overview(self) -> Overview:
        return Overview.of(self._labelled)

    @cached_property
    def _leaf_means(self) -> dict[str, float]:
        return self._labelled.mean_metrics(self._labelled.fronts.leaves)


def labelled_of(evaluation: Evaluation) -> LabelledFronts:
    """The tensors behind an evaluation, for the package's own analyses."""
    if not isinstance(evaluation, Evaluation):
        raise InputError(f"That is a {type(evaluation).__name__}. Give what `evaluate` returns.")
    return evaluation._labelled


def model_of(evaluation: Evaluation) -> Model:
    return evaluation._model


def overview_of(evaluation: Evaluation) -> Overview:
    return evaluation._overview


def quick_means(evaluation: Evaluation, threshold: float) -> dict[str, float]:
    """`evaluation.at`, to within rounding, in a time that hardly grows with the examples."""
    # A page asks for its one threshold several times, and again after any other choice.
    if (last := evaluation._last_means) is None or last[0] != threshold:
        last = evaluation._last_means = threshold, evaluation._overview.at(evaluation._labelled, threshold)
    return dict(last[1])


def answers_of(evaluation: Evaluation) -> dict[str, Tensor | Fronts]:
    """What some rules of inference answered while the scores were at hand."""
    return evaluation._answers


def remember(
    evaluation: Evaluation, summary: dict[str, float], at_leaf: dict[str, float], overview: Overview
) -> None:
    """Spares it from working out what was stored with its fronts."""
    evaluation._summary, evaluation._leaf_means, evaluation._overview = summary, at_leaf, overview
