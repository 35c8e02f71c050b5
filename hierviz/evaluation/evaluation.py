"""A model's results on labelled examples, at every threshold."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from hierviz.core.arrays import Floats, Indices
from hierviz.core.costs import Costs, Prices
from hierviz.core.curves import THRESHOLD, Curve
from hierviz.core.figures import SUMMARY_FIGURES, figures_of, figures_on, recall_at
from hierviz.core.fronts import checked_threshold
from hierviz.core.labelled import LabelledFronts
from hierviz.core.memo import Budget, Memo
from hierviz.core.metric_names import beyond_ours, by_name, with_columns, with_ours
from hierviz.core.metrics import MetricLike, metric_named
from hierviz.core.operating_points import STEPS, OperatingPoint, points_meeting, shortest_thresholds
from hierviz.core.overview import Overview
from hierviz.core.progress import Progress
from hierviz.core.reading import Reading
from hierviz.errors import InputError, expect, warn_of
from hierviz.evaluation.cells import evaluation_cells
from hierviz.evaluation.conditions import Condition, condition_notes, conditions_of
from hierviz.evaluation.guarantee import Guarantee, guarantee_for
from hierviz.evaluation.ruled import prices_for, under_rule
from hierviz.evaluation.rules import RuleLike
from hierviz.evaluation.run_file import packed
from hierviz.evaluation.truth import Truth
from hierviz.io.archives import write_archive
from hierviz.io.cells import notebook_html
from hierviz.io.readouts import needed_tree
from hierviz.notes import as_notes

if TYPE_CHECKING:
    from hierviz.evaluation.predictions import Predictions


class Evaluation:
    """A model's answers beside their labels, at every threshold. `evaluate` returns one.

    At a threshold τ the answer is the most informative candidate with p > τ, or else the root. Nearly all
    questions are answered from the fronts, without the scores.

    Attributes:
        predictions: Those of the examples. A row that failed or has no label is not an example.
        tree: The hierarchy, cut down to the model's classes.
        parametrisation: The name of the way that scores became confidences.
        min_threshold: Where the curve stops. Above 0, its areas are partial.
        row_count: The rows that the scores have in all.
        ids: Each example's id, or None where the files have none.
        order_assumed: Whether nothing named the classes or confirmed their order. A wrong order gives a
            believable curve.
        warnings: Sentences, each with a `code`.

    >>> len(ev), ev.parametrisation, ev.ids[0]
    (300, 'flat_softmax', 'photo_000')
    """

    def __init__(
        self,
        predictions: "Predictions",
        truth: Truth,
        overview: Overview | None = None,
        budget: Budget | None = None,
    ) -> None:
        """An `overview` spares computing one. A `budget` bounds several evaluations' intermediate results."""
        self.predictions = predictions
        self.tree = predictions.tree
        self.parametrisation = predictions.readout.parametrisation
        self.min_threshold = predictions._fronts.min_threshold
        self.row_count = predictions._rows.total
        self.ids = predictions.ids
        self.order_assumed = predictions.readout.order_assumed or truth.order_assumed
        self._truth = truth
        self.warnings = as_notes([*predictions._notes, *condition_notes(self.conditions), *truth.notes])
        self._labelled = LabelledFronts(
            self.tree,
            predictions._fronts,
            truth.labels,
            truth.unseen,
            truth.weights,
            Memo(budget or Budget()),
        )
        self._memo = Memo()
        if overview is not None:
            self._memo.get(Overview, (), lambda: overview)

    @cached_property
    def rows(self) -> Indices:
        """Each example's row in the scores."""
        return self.predictions.rows

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """What the figures rest on, each with a `code` and a `mark` for titles."""
        return conditions_of(
            self.predictions.readout,
            [*self.predictions._notes, *self._truth.notes],
            order_assumed=self.order_assumed,
            is_training_data=self._truth.is_training_data,
            mixed_groups=self._truth.mixed_groups,
        )

    @property
    def readings(self) -> dict[str, Reading]:
        """How each file was read, by its part: "hierarchy", "scores", "classes", "labels" and "examples".

        A project's run may come from its cache, and lacks those of the scores, classes and labels.
        """
        return {**self.predictions.readings, **self._truth.readings}

    @cached_property
    def examples(self) -> pd.DataFrame | None:
        """The table of examples, where there is one, with a row for each."""
        return self.predictions._table(self._truth.examples)

    def __len__(self) -> int:
        return len(self._labelled)

    def __getstate__(self) -> dict[str, Any]:
        # The table's file may not be there when the copy is used.
        return vars(self) | {"_truth": replace(self._truth, examples=self.examples)}

    def __repr__(self) -> str:
        read_as = [] if self.predictions.readout.is_given else [self.parametrisation]
        words = [f"{len(self):,} examples", *read_as, *(one.mark for one in self.conditions)]
        return f"<Evaluation: {', '.join(words)}>"

    def _repr_html_(self) -> str:
        return notebook_html(repr(self)[1:-1], [evaluation_cells(self)], self.warnings)

    def summary(self, *, metrics: Iterable[MetricLike] = ()) -> dict[str, float]:
        """The figures that sum up the whole curve.

        Args:
            metrics: Further metrics, as names or your own `Metric`.

        Returns:
            AP, AC, R@90C, R@95C, majority_F1, leaf_F1, leaf_accuracy and hAURC, as fractions. majority_F1 is
            NaN where the minimum threshold is above 0.5. Each further metric adds `<name>_at_majority`,
            `<name>_at_leaf` and, if higher is better, `<name>_area`.

        >>> round(ev.summary()["AC"], 3)
        0.814
        """
        figures = self._figures()
        further = (figure for metric in by_name(metrics).values() for figure in figures_on(metric).values())
        return {name: figures[name] for name in SUMMARY_FIGURES} | {
            figure.name: float(figure.formula(self._labelled)) for figure in further
        }

    def curve(self, x: MetricLike = "recall", y: MetricLike = "correct") -> Curve:
        """The exact curve of one metric against another, as the threshold falls from 1.

        Args:
            x, y: A metric's name, your own `Metric`, or "threshold".

        Returns:
            A point for each threshold at which any answer changes.

        >>> curve = ev.curve("recall", "correct")
        >>> len(curve.x), float(curve.x[0]), float(curve.y[0])
        (901, 0.0, 1.0)
        """
        steps = self._labelled.steps
        axes = (
            steps.thresholds if name == THRESHOLD else self._labelled.means(name).clone() for name in (x, y)
        )
        xs, ys = (values.numpy() for values in axes)
        return Curve(steps.thresholds.numpy(), xs, ys, steps.ceilings.numpy())

    def at(self, threshold: float, *, metrics: Iterable[MetricLike] = ()) -> dict[str, float]:
        """Every metric's mean over the examples, at one threshold.

        Args:
            threshold: From the minimum threshold to 1. An answer needs p > threshold.
            metrics: Further metrics, as names or your own `Metric`.

        Returns:
            The means by name. `answered_correct` and `micro_precision` are NaN where no example is answered.

        >>> round(ev.at(0.8)["correct"], 3)
        0.983
        """
        return self._labelled.means_at(threshold, with_ours(metrics).values())

    def at_leaf(self, *, metrics: Iterable[MetricLike] = ()) -> dict[str, float]:
        """Every metric's mean when each answer is the most confident leaf.

        Args:
            metrics: Further metrics, as names or your own `Metric`.

        Returns:
            The means by name, as from `at`.

        >>> round(ev.at_leaf()["correct"], 3)
        0.67
        """
        overview: Overview | None = self._memo.at_hand(Overview, ())
        ours = self._labelled.leaf_means() if overview is None else overview.at_leaf
        return ours | self._labelled.leaf_means(beyond_ours(metrics))

    def recall_at(self, correct: float) -> float:
        """The highest recall among the points that are correct often enough.

        Args:
            correct: A share from 0 to 1. A point counts if its share of correct answers is ≥ this.

        Returns:
            That recall, from 0 to 1.

        >>> round(ev.recall_at(0.95), 3)
        0.636
        """
        level = checked_threshold(correct, "share of correct answers")
        return self._memo.get(
            "recall", level, lambda: float(recall_at(level).formula(self._labelled)), keep=32
        )

    def threshold_at(self, point: OperatingPoint | float) -> float:
        """This run's threshold at an operating point, as measured. `threshold_for` gives a guarantee.

        Args:
            point: An `OperatingPoint`. A number is a threshold already.

        Returns:
            Of the thresholds that give that point's answers, the shortest to write.

        >>> ev.threshold_at(hierviz.OperatingPoint("correct", 0.95))
        0.6667
        """
        if not isinstance(point, OperatingPoint) or point.kind == THRESHOLD:
            return stated_threshold(point)
        return self._memo.get(OperatingPoint, point, lambda: self._meeting(point), keep=32)

    def threshold_for(self, correct: float = 0.95, confidence_level: float = 0.95) -> Guarantee:
        """A threshold that keeps a promise on new examples, calibrated on all of these.

        These examples and the new ones must be drawn independently from one distribution, and the model must
        not have been fitted to these. Too few examples is an error that says how many are needed. A target
        that only the root meets is a warning.

        Args:
            correct: The least share of new answers that are to be correct, above 0 and below 1.
            confidence_level: The least probability with which that holds.

        Returns:
            The `threshold`, with the `metrics` that it gives on these examples.

        >>> round(ev.threshold_for(correct=0.9).threshold, 3)
        0.589
        """
        self.predictions.readout.check_has_confidences()
        guarantee = guarantee_for(self._labelled, correct, confidence_level, self.conditions)
        warn_of(guarantee.warnings)
        return guarantee

    def predict(self, threshold: float) -> NDArray[np.object_]:
        """Each example's answer at one threshold.

        Args:
            threshold: From the minimum threshold to 1. An answer needs p > threshold.

        Returns:
            A node's id for each example. The root is no answer.

        >>> ev.predict(0.8)[:3].tolist()
        ['animal > mammal > cat', 'animal > bird', 'animal > bird > crow > raven']
        """
        return self.predictions.predict(threshold)

    def front(self, example: int, *, metrics: Iterable[MetricLike] = ()) -> pd.DataFrame:
        """Every answer that some threshold gives for one example, and what each is worth.

        Args:
            example: Its number, from 0.
            metrics: Further metrics, as names or your own `Metric`.

        Returns:
            A row for each answer, root first, with the columns of `Predictions.front` and the metrics.

        >>> ev.front(0)[["name", "correct", "recall"]].round(2)
             name  correct  recall
        0  animal      1.0    0.00
        1  mammal      1.0    0.28
        2     cat      1.0    0.56
        3   tiger      1.0    1.00
        """
        front = self.predictions.front(example)
        own = self._labelled.take(torch.tensor([example % len(self)], device="cpu"))
        every = with_ours(metrics).values()
        return with_columns(front, {one: one._mean(own.entry_values).numpy() for one in every})

    def subset(self, examples: ArrayLike) -> "Evaluation":
        """The same model on some of the examples.

        Args:
            examples: Their numbers, which may repeat, or a flag for each example.

        Returns:
            An evaluation of those, in that order.

        >>> ev.subset(range(100))
        <Evaluation: 100 examples, flat_softmax>
        """
        chosen = np.asarray(examples)
        try:
            chosen = np.arange(len(self))[chosen] if chosen.size else chosen
        except IndexError:
            raise InputError(f"Give numbers from 0 to {len(self) - 1}, or a flag for each example.") from None
        if chosen.ndim != 1 or len(chosen) == 0:
            raise InputError("A subset needs a flat list with at least one example.")
        table = None if self.examples is None else self.examples.iloc[chosen].reset_index(drop=True)
        return self._part(chosen, table)

    def with_rule(
        self, rule: RuleLike, *, costs: Costs | None = None, progress: Progress | None = None
    ) -> "Evaluation":
        """The same model and examples, answered by another rule of inference. Some read the scores again.

        Args:
            rule: A rule's name, or your own `Rule`.
            costs: What answers are worth. The rule "expected_value" needs them, and no other takes them.
            progress: Called with the rows done and their total.

        Returns:
            An evaluation whose threshold is the rule's dial: τ, or λ / (1 + λ). A rule with no parameter
            gives its one answer at every threshold below 1. A confidence is still p.

        >>> round(ev.with_rule("reject").summary()["AC"], 3)
        0.757
        """
        return self._under(rule, prices_for(self.predictions.readout, rule, costs), progress)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the fronts and labels as one file, for `load_evaluation` or a project. It has no scores.

        Args:
            path: The file. One that is there is replaced.

        >>> ev.save("run.hierviz")
        >>> hierviz.load_evaluation("run.hierviz").summary() == ev.summary()
        True
        """
        write_archive(path, packed(self.predictions, self._truth, needed_tree(self.predictions.readout)))

    def _meeting(self, point: OperatingPoint) -> float:
        overview: Overview | None = self._memo.at_hand(Overview, ())
        if overview is not None and point.value in STEPS[point.kind]:
            recall, correct = map(self._brief_means, ("recall", "correct"))
            curve = Curve(overview.floors, recall, correct, overview.ceilings)
        else:
            curve = self.curve("recall", "correct")
        found = points_meeting(point.kind, np.array([point.value]), curve.x, curve.y)
        return float(shortest_thresholds(curve, found)[0])

    def _under(self, rule: RuleLike, prices: Prices | None, progress: Progress | None) -> "Evaluation":
        return self._with(under_rule(self.predictions, rule, prices, progress), self._truth)

    def _with(self, predictions: "Predictions", truth: Truth) -> "Evaluation":
        return Evaluation(predictions, truth, budget=self._labelled.memo.budget)

    def _part(
        self, places: Indices, table: pd.DataFrame | None = None, weights: Tensor | None = None
    ) -> "Evaluation":
        labels, unseen = self._truth.labels[places], self._truth.unseen[places]
        truth = replace(self._truth, labels=labels, unseen=unseen, examples=table, weights=weights)
        part = self._with(self.predictions._take(places), truth)
        part.order_assumed, part.warnings = self.order_assumed, list(self.warnings)
        return part

    def _unshared(self) -> "Evaluation":
        """For handing out an evaluation that is kept: what the user does to this one stays with it."""
        table = self._truth.examples
        truth = (
            replace(self._truth, examples=table.copy()) if isinstance(table, pd.DataFrame) else self._truth
        )
        return Evaluation(
            self.predictions, truth, self._memo.at_hand(Overview, ()), self._labelled.memo.budget
        )

    def _overview(self) -> Overview:
        return self._memo.get(Overview, (), lambda: Overview.of(self._labelled))

    def _brief_means(self, axis: MetricLike) -> Floats:
        """At the overview's points."""
        overview = self._overview()
        return overview.floors if axis == THRESHOLD else overview.means(self._labelled, metric_named(axis))

    def _figures(self) -> dict[str, float]:
        """Those of `figures_for()`. Alone, they take a fraction of an overview's time."""
        overview: Overview | None = self._memo.at_hand(Overview, ())
        if overview is not None:
            return overview.figures
        return self._memo.get(figures_of, (), lambda: figures_of(self._labelled.for_one_use()))

    def _quickly_at(
        self, point: OperatingPoint | float, metrics: Iterable[MetricLike] = ()
    ) -> dict[str, float]:
        """`at`, to within rounding, in a time that hardly grows with the examples, and with the threshold.

        Where the curve stops above the threshold, every mean is NaN.
        """
        threshold, others = self.threshold_at(point), beyond_ours(metrics)
        if threshold < self.min_threshold:
            return dict.fromkeys(with_ours(others), np.nan) | {THRESHOLD: threshold}
        # A page asks for its one threshold several times, and again after any other choice.
        means = self._memo.get("at", threshold, lambda: self._overview().at(self._labelled, threshold))
        if others:
            means = means | self._labelled.means_at(threshold, others)
        return means | {THRESHOLD: threshold}


def stated_threshold(point: OperatingPoint | float) -> float:
    """Of a point that is a threshold already, and so the same for every run."""
    return checked_threshold(point.value if isinstance(point, OperatingPoint) else point, "threshold")


def checked(evaluation: object) -> Evaluation:
    cure = "what `evaluate` returns, as this needs labels. Predictions get theirs by `evaluate(labels)`"
    return expect(evaluation, Evaluation, cure)
