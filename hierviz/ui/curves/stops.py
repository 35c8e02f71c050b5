"""The places where a drag can stop, and each run's exact figures there."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hierviz.core.arrays import Floats, Indices
from hierviz.core.curves import THRESHOLD
from hierviz.core.operating_points import STEPS, OperatingPoint, points_meeting, shortest_thresholds
from hierviz.core.overview import GRID, points_at
from hierviz.evaluation.any_run import AnyRun, predictions_in
from hierviz.evaluation.kept import recent
from hierviz.inspection.rates import brief_curve, brief_means, means_at, overview_of

_EXTRA_THRESHOLDS = 150


def stops_for(runs: Sequence[AnyRun], point: OperatingPoint) -> Floats:
    """Rising: the slider's steps and the present value.

    Thresholds are added wherever some curve moves fast, as that of a run whose confidences all exceed 0.99.
    """
    stops = np.union1d(STEPS[point.kind], [point.value])
    if point.kind != THRESHOLD:
        return stops
    distance = np.max([_moves(run) for run in runs], axis=0).cumsum()
    marks = np.linspace(0, distance[-1], _EXTRA_THRESHOLDS, endpoint=False)
    return np.union1d(stops, GRID[np.searchsorted(distance, marks)])


@recent(1)
def _moves(run: AnyRun) -> Floats:
    """How far the curve goes from each threshold of `GRID` to the next."""
    overview = overview_of(run)
    specificity = brief_means(run, "specificity")[points_at(overview.ceilings, GRID)]
    return np.abs(np.diff(specificity, prepend=specificity[0]))


def means_at_stops(
    run: AnyRun, point: OperatingPoint, stops: Floats, metrics: Sequence[str]
) -> dict[str, Floats]:
    """The threshold and these metrics. They are NaN at a threshold below the run's minimum."""
    overview = overview_of(run)
    if point.kind == THRESHOLD:
        points, thresholds = points_at(overview.ceilings, stops), stops.copy()
    else:
        curve = brief_curve(run, "recall", "correct")
        points = points_meeting(point.kind, stops, curve.x, curve.y)
        thresholds = shortest_thresholds(curve, points)
    is_known = thresholds >= predictions_in(run)._fronts.min_threshold
    means = {name: np.where(is_known, brief_means(run, name)[points], np.nan) for name in metrics}
    means[THRESHOLD] = thresholds
    # The overview has every stop but this one, which a link may put anywhere.
    if point.value not in (GRID if point.kind == THRESHOLD else STEPS[point.kind]):
        present = means_at(run, point, metrics)
        for name, values in means.items():
            values[stops == point.value] = present[name]
    return means


def rungs_at(ladder: pd.DataFrame, thresholds: Floats) -> Indices:
    """The row of an example's ladder that holds at each threshold, or -1 below the last."""
    rungs = points_at(ladder["high"].to_numpy(), thresholds)
    return np.where(thresholds < ladder["low"].iloc[-1], -1, rungs)
