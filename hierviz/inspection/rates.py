"""How many examples are answered, and how specifically, as the threshold moves. That needs no labels."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike

from hierviz.core.arrays import Floats, Indices
from hierviz.core.curves import THRESHOLD, Curve, Steps
from hierviz.core.fronts import Fronts, checked_threshold
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.metrics import LABEL_FREE, MetricLike, metric_named
from hierviz.core.operating_points import OperatingPoint
from hierviz.core.overview import GRID, Overview, points_at
from hierviz.evaluation.any_run import AnyRun, predictions_in, threshold_of
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.kept import recent
from hierviz.evaluation.predictions import Predictions
from hierviz.inspection.outcomes import given_at, label_free, node_values


def answer_rates(run: AnyRun, thresholds: ArrayLike | None = None) -> pd.DataFrame:
    """How many examples are answered, and how specifically, as the threshold moves. It needs no labels.

    Args:
        run: An `Evaluation`, or `Predictions`, in which a row that the model failed on is unanswered.
        thresholds: By default there is one for each distinct point of the curve: the lowest that gives it.

    Returns:
        A row for each threshold. They are the index, rising. The columns are the exact `specificity`,
        `leaf_rate`, `root_rate` and `answer_rate`.

    >>> hierviz.inspection.answer_rates(ev.predictions, [0.5, 0.9]).round(2)
               specificity  leaf_rate  root_rate  answer_rate
    threshold
    0.5               0.83       0.61        0.0          1.0
    0.9               0.32       0.04        0.2          0.8
    """
    predictions = predictions_in(run)
    steps = Steps(predictions._fronts)
    if thresholds is None:
        grid = np.unique(steps.thresholds.numpy())
    else:
        grid = checked_thresholds(predictions._fronts, thresholds)
    means = _means_along(predictions, steps, points_at(steps.ceilings.numpy(), grid))
    return pd.DataFrame(means, index=pd.Index(grid, name=THRESHOLD))


def checked_thresholds(fronts: Fronts, thresholds: ArrayLike) -> Floats:
    """Rising, each once, and none below the minimum."""
    grid = np.unique([checked_threshold(value, "threshold") for value in np.ravel(thresholds).tolist()])
    fronts.checked(float(grid.min(initial=1)))
    return grid


def _means_along(predictions: Predictions, steps: Steps, points: Indices) -> dict[str, Floats]:
    nodes, means = predictions._fronts.nodes.numpy(), {}
    for name, metric in LABEL_FREE.items():
        values = torch.from_numpy(node_values(predictions.tree, metric)[nodes])
        # Rounding in a long running sum must not put a mean outside the range of its terms.
        means[name] = steps.means(values).clamp_(*values.aminmax()).numpy()[points]
    return means


def _means_of_answers(tree: Hierarchy, answers: Indices) -> dict[str, float]:
    return {name: float(node_values(tree, metric)[answers].mean()) for name, metric in LABEL_FREE.items()}


@dataclass(frozen=True, eq=False)
class AnswersOverview:
    """An `Overview` of what needs no labels. It has the point of every τ in `GRID`."""

    ceilings: Floats
    floors: Floats
    table: dict[str, Floats]
    at_leaf: dict[str, float]

    @classmethod
    def of(cls, predictions: Predictions) -> Self:
        fronts, failed = predictions._fronts, predictions._rows.failed
        steps = Steps(fronts)
        ceilings = steps.ceilings.numpy()
        floors = np.append(ceilings[1:], fronts.min_threshold)
        points = np.unique(points_at(ceilings, GRID))
        leaves = fronts.leaves.numpy() if failed is None else np.where(failed, 0, fronts.leaves.numpy())
        table = _means_along(predictions, steps, points)
        return cls(ceilings[points], floors[points], table, _means_of_answers(predictions.tree, leaves))


_answers_overview = recent(1)(AnswersOverview.of)


def overview_of(run: AnyRun) -> Overview | AnswersOverview:
    return run._overview() if isinstance(run, Evaluation) else _answers_overview(run)


def brief_means(run: AnyRun, axis: MetricLike) -> Floats:
    """At the points of the run's overview."""
    if isinstance(run, Evaluation):
        return run._brief_means(axis)
    overview = _answers_overview(run)
    return overview.floors if axis == THRESHOLD else overview.table[label_free(metric_named(axis)).name]


def brief_curve(run: AnyRun, x: MetricLike, y: MetricLike) -> Curve:
    """The curve at the points of the run's overview, which are enough to draw it."""
    overview = overview_of(run)
    return Curve(overview.floors, brief_means(run, x), brief_means(run, y), overview.ceilings)


def means_at_leaf(run: AnyRun, metrics: Iterable[MetricLike] = ()) -> dict[str, float]:
    return run.at_leaf(metrics=metrics) if isinstance(run, Evaluation) else _answers_overview(run).at_leaf


def means_at(
    run: AnyRun, point: OperatingPoint | float, metrics: Iterable[MetricLike] = ()
) -> dict[str, float]:
    """The threshold, and each metric that the run has. Where its curve stops above that, they are NaN."""
    if isinstance(run, Evaluation):
        return run._quickly_at(point, metrics)
    threshold = threshold_of(run, point)
    if threshold < run._fronts.min_threshold:
        return dict.fromkeys(LABEL_FREE, np.nan) | {THRESHOLD: threshold}
    return _means_at(run, threshold) | {THRESHOLD: threshold}


@recent(1)
def _means_at(predictions: Predictions, threshold: float) -> dict[str, float]:
    return _means_of_answers(predictions.tree, given_at(predictions, threshold).nodes)
