"""What is drawn of an exact curve: few enough points for a browser, with no visible change."""

from dataclasses import dataclass

import numpy as np

from hierviz.core.arrays import Floats, Indices
from hierviz.core.curves import THRESHOLD, Curve
from hierviz.core.fronts import MAJORITY
from hierviz.core.metric_names import axis_name
from hierviz.core.metrics import MetricLike
from hierviz.core.operating_points import OperatingPoint, shortest_thresholds
from hierviz.core.overview import points_at
from hierviz.evaluation.any_run import AnyRun, predictions_in
from hierviz.inspection.rates import brief_curve, means_at, means_at_leaf

# A cell of the finest grid is under a pixel. Ten make about the reach of a pointer.
_LINE_CELLS, _FEWEST_CELLS, _CELLS_IN_A_FIGURE = 1500, 150, 13_500
_CELLS_TO_A_HANDLE = 10
_MOST_STEPS = 5000

Point = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Sketch:
    """Each array has a row for each point, with x and y in its first two columns."""

    solid: Floats
    """τ ≥ 0.5."""
    dashed: Floats
    majority: Point | None
    leaf: Point | None
    _curve: Curve
    _axes: tuple[MetricLike, MetricLike]
    _cells: int

    @property
    def handles(self) -> Floats:
        """Where the pointer finds the curve. A third column has a threshold that gives exactly that point."""
        curve, count = self._curve, self._cells // _CELLS_TO_A_HANDLE
        if THRESHOLD in self._axes:
            return _handles_along_threshold(curve, *self._axes, 200 if count >= 100 else 50)
        points = np.stack([curve.x, curve.y]).T
        kept = thinned(points, count)
        return np.column_stack([points[kept], shortest_thresholds(curve, kept)])


def cells_for(lines: int) -> int:
    """How fine a grid each of a figure's lines may have, for the figure to stay well under a megabyte."""
    return min(max(_CELLS_IN_A_FIGURE // max(lines, 1), _FEWEST_CELLS), _LINE_CELLS)


def sketch(evaluation: AnyRun, x: MetricLike, y: MetricLike, cells: int = _LINE_CELLS) -> Sketch:
    curve = brief_curve(evaluation, x, y)
    values = [curve.x, curve.y]
    # The point that holds at τ = 0.5, or else the last.
    middle = int(np.count_nonzero(curve.ceilings > MAJORITY)) - 1
    majority = None
    if predictions_in(evaluation)._fronts.min_threshold <= MAJORITY:
        first, second = (
            MAJORITY if name == THRESHOLD else float(v[middle])
            for name, v in zip((x, y), values, strict=True)
        )
        majority = first, second

    if THRESHOLD not in (x, y):
        points, at_leaf = np.stack(values).T, means_at_leaf(evaluation, (x, y))
        solid, dashed = points[: middle + 1], points[middle:]
        leaf = at_leaf[axis_name(x)], at_leaf[axis_name(y)]
    else:
        points, leaf = _stairs(curve, x, y), None
        solid, dashed = points, points[:0]
        if majority is not None:
            solid = np.vstack([points[: 2 * middle + 1], majority])
            dashed = np.vstack([majority, points[2 * middle + 1 :]])
    # One grid for both parts: a short part needs few points.
    extent = np.fmax.reduce(points) - np.fmin.reduce(points)
    solid, dashed = (part[thinned(part, cells, extent)] for part in (solid, dashed))
    return Sketch(solid, dashed, majority, leaf, curve, (x, y), cells)


def is_one_point(run: AnyRun) -> bool:
    return predictions_in(run)._fronts.is_one_point


def point_at(evaluation: AnyRun, x: MetricLike, y: MetricLike, point: OperatingPoint | float) -> Point | None:
    """None where there is none, as when the curve stops above the threshold."""
    means = means_at(evaluation, point, [axis for axis in (x, y) if axis != THRESHOLD])
    first, second = means[axis_name(x)], means[axis_name(y)]
    return None if np.isnan(first + second) else (first, second)


def _stairs(curve: Curve, x: MetricLike, y: MetricLike) -> Floats:
    """Against the threshold, each point is a level stretch from its ceiling to its floor."""
    ends = np.column_stack([curve.ceilings, curve.thresholds]).ravel()
    return np.stack(
        [ends if name == THRESHOLD else values.repeat(2) for name, values in ((x, curve.x), (y, curve.y))]
    ).T


def _handles_along_threshold(curve: Curve, x: MetricLike, y: MetricLike, count: int) -> Floats:
    thresholds = np.arange(count, -1, -1) / count
    thresholds = thresholds[thresholds >= curve.thresholds[-1]]
    points = points_at(curve.ceilings, thresholds)
    axes = [
        thresholds if name == THRESHOLD else values[points] for name, values in ((x, curve.x), (y, curve.y))
    ]
    return np.column_stack([*axes, thresholds])


def thinned(points: Floats, cells: int = _LINE_CELLS, extent: Floats | None = None) -> Indices:
    """The ends, and each point that enters another cell of a grid: no other is a cell away from these.

    The grid covers the points, or else has this width and height. Points that are undefined are left out.
    """
    defined = np.flatnonzero(~np.isnan(points).any(1))
    if len(defined) < cells // 8:
        return defined
    axes = np.ascontiguousarray(points[defined].T)
    sizes = np.maximum(np.ptp(axes, axis=1) if extent is None else extent, 1e-12) / cells
    moves = np.abs(np.diff(np.floor((axes - axes[:, :1]) / sizes[:, None]))).max(0)
    kept = np.append(True, moves > 0)
    # A long step has to start where it really does.
    kept[:-1] |= moves > 1
    kept[-1] = True
    return defined.compress(kept)


def points_along(corners: Floats, step: float) -> Floats:
    """All along the line through these corners, about `step` apart, to tell what a text would cover."""
    corners = corners[np.isfinite(corners).all(1)]
    if len(corners) < 2:
        return corners
    distances = np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum())
    places = np.linspace(0, distances[-1], min(int(distances[-1] / step) + 2, _MOST_STEPS))
    return np.column_stack([np.interp(places, distances, values) for values in corners.T])
