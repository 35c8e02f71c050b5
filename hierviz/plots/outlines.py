"""What is drawn of an exact curve: few enough points for a browser, with no visible change."""

from dataclasses import dataclass

import numpy as np

from hierviz.analysis.evaluation import MAJORITY, THRESHOLD, Evaluation
from hierviz.core.arrays import Floats, Indices
from hierviz.core.curves import Curve

# A cell of the first grid is under a pixel, and one of the second is about the reach of a pointer.
_LINE_CELLS = 1500
_POINTER_CELLS = 200

Point = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Outline:
    """Each array has a row for each point, with x and y in its first two columns."""

    solid: Floats
    """τ ≥ 0.5."""
    dashed: Floats
    handles: Floats
    """Where the pointer finds the curve. A third column has a threshold that gives exactly that point."""
    majority: Point | None
    leaf: Point | None


def outline(evaluation: Evaluation, x: str, y: str) -> Outline:
    curve = evaluation.curve(x, y)
    floors = np.append(curve.ceilings[1:], evaluation.min_threshold)
    # The point that holds at τ = 0.5, or else the last.
    middle = int(np.count_nonzero(curve.ceilings > MAJORITY)) - 1
    is_whole = evaluation.min_threshold <= MAJORITY
    majority = point_at(evaluation, x, y, MAJORITY) if is_whole else None

    if THRESHOLD not in (x, y):
        points = np.column_stack([curve.x, curve.y])
        kept = thinned(points, _POINTER_CELLS)
        thresholds = _shortest_between(floors[kept], curve.ceilings[kept])
        thresholds[0] = 1
        at_leaf = evaluation.at_leaf()
        solid, dashed = points[: middle + 1], points[middle:]
        handles, leaf = np.column_stack([points[kept], thresholds]), (at_leaf[x], at_leaf[y])
    else:
        stairs = _stairs(curve, floors, x, y)
        solid, dashed = stairs[: 2 * middle + 1], stairs[2 * middle + 1 :]
        if majority is None:
            solid, dashed = stairs, stairs[:0]
        else:
            solid, dashed = np.vstack([solid, majority]), np.vstack([majority, dashed])
        handles, leaf = _handles_along_threshold(curve, evaluation.min_threshold, x, y), None
    solid, dashed = (part[thinned(part)] for part in (solid, dashed))
    return Outline(solid, dashed, handles, majority, leaf)


def point_at(evaluation: Evaluation, x: str, y: str, threshold: float) -> Point:
    means = evaluation.at(threshold) | {THRESHOLD: threshold}
    return means[x], means[y]


def _stairs(curve: Curve, floors: Floats, x: str, y: str) -> Floats:
    """Against the threshold, each point is a level stretch from its ceiling to its floor."""
    ends = np.column_stack([curve.ceilings, floors]).ravel()
    return np.column_stack(
        [ends if name == THRESHOLD else values.repeat(2) for name, values in ((x, curve.x), (y, curve.y))]
    )


def _handles_along_threshold(curve: Curve, lowest: float, x: str, y: str) -> Floats:
    thresholds = np.arange(_POINTER_CELLS, -1, -1) / _POINTER_CELLS
    thresholds = thresholds[thresholds >= lowest]
    points = np.searchsorted(-curve.ceilings[1:], -thresholds)
    axes = [
        thresholds if name == THRESHOLD else values[points] for name, values in ((x, curve.x), (y, curve.y))
    ]
    return np.column_stack([*axes, thresholds])


def thinned(points: Floats, cells: int = _LINE_CELLS) -> Indices:
    """The ends, and each point that enters another cell of a grid: no other is a cell away from these."""
    if len(points) < cells // 2:
        return np.arange(len(points))
    cell = np.floor((points - points.min(0)) / np.maximum(np.ptp(points, axis=0), 1e-12) * cells)
    moves = np.abs(np.diff(cell, axis=0)).max(1)
    kept = np.append(True, moves > 0)
    # A long step has to start where it really does.
    kept[:-1] |= moves > 1
    kept[-1] = True
    return np.flatnonzero(kept)


def _shortest_between(floors: Floats, ceilings: Floats) -> Floats:
    """For each range, the number with the fewest decimals from its floor up to below its ceiling."""
    shortest = floors.copy()
    for digits in range(15, 0, -1):
        rounded = np.ceil(floors * 10**digits) / 10**digits
        shortest = np.where((rounded >= floors) & (rounded < ceilings), rounded, shortest)
    return shortest
