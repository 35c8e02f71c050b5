"""The names beside points. Only the browser knows their size, so this goes by a typical one."""

import numpy as np

from hierviz.core.arrays import Floats
from hierviz.plots.drawing import Dots, Line, Marks, Panel
from hierviz.plots.sketches import points_along
from hierviz.plots.style import as_distinct_texts

_LETTERS = 24
# As shares of a panel. The gap lies between a point and its name.
_LETTER_WIDTH, _HEIGHT, _GAP, _OVERHANG, _STEP = 0.02, 0.05, 0.02, 0.06, 0.005
_PLACES = {
    "top right": (1, 1),
    "top left": (-1, 1),
    "bottom right": (1, -1),
    "bottom left": (-1, -1),
    "middle right": (1, 0),
    "middle left": (-1, 0),
    "top center": (0, 1),
    "bottom center": (0, -1),
}
"""Plotly's names, and their directions. Of equally good places, the first is taken."""


def labels_in(panel: Panel) -> dict[Dots, tuple[str, str]]:
    """The text of each, and the place where it stays in the panel, meets no other, and covers least."""
    labelled = [part for part in panel.parts if isinstance(part, Dots) and part.is_labelled]
    if not labelled:
        return {}
    strokes = _strokes(panel)
    corners = np.vstack(strokes)
    start = np.fmin.reduce(corners)
    extent = np.maximum(np.fmax.reduce(corners) - start, 1e-12)
    ink = np.vstack([points_along((stroke - start) / extent, _STEP) for stroke in strokes])
    texts = as_distinct_texts((dots.series.name.text for dots in labelled), _LETTERS)
    labels: dict[Dots, tuple[str, str]] = {}
    taken: list[tuple[Floats, Floats]] = []
    for dots in sorted(labelled, key=lambda dots: -dots.points[0, 1]):
        text, point = texts[dots.series.name.text], (dots.points[0] - start) / extent
        half = np.array([_LETTER_WIDTH * len(text), _HEIGHT]) / 2
        choices = []
        for place, direction in _PLACES.items():
            middle = point + (_GAP + half) * direction
            low, high = middle - half, middle + half
            is_outside = low[0] < -_OVERHANG or high[0] > 1 + _OVERHANG
            met = sum(((low < other_high) & (high > other_low)).all() for other_low, other_high in taken)
            covered = ((ink > low) & (ink < high)).all(1).sum()
            choices.append(((is_outside, met, covered), place, (low, high)))
        _, place, box = min(choices, key=lambda choice: choice[0])
        labels[dots] = text, place
        taken.append(box)
    return labels


def _strokes(panel: Panel) -> list[Floats]:
    """The corners of each line and bar. A marker is a stroke with one corner."""
    strokes: list[Floats] = []
    for part in panel.parts:
        match part:
            case Line():
                strokes.append(part.points[:, :2])
            case Marks():
                strokes += [np.array([mark.point]) for mark in part.marks]
            case Dots():
                strokes += [point[None] for point in part.points]
                if part.interval:
                    strokes.append(np.column_stack([part.points[[0, 0], 0], part.interval]))
    return strokes
