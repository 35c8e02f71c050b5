"""The names beside points. Only the browser knows their size, so this goes by a typical one."""

from itertools import product

import numpy as np

from hierviz.core.arrays import Floats
from hierviz.plots.drawing import Dots, Line, Panel
from hierviz.plots.style import as_distinct_texts

_LETTERS = 24
# As shares of a panel.
_LETTER_WIDTH, _HEIGHT, _OVERHANG = 0.02, 0.07, 0.06
_SIDES = {"right": 1, "left": -1}
_LEVELS = {"top": 1, "bottom": -1}


def labels_in(panel: Panel) -> dict[Dots, tuple[str, str]]:
    """The text of each, and the corner where it stays in the panel, meets no other, and covers least."""
    labelled = [part for part in panel.parts if isinstance(part, Dots) and part.is_labelled]
    if not labelled:
        return {}
    ink = np.vstack([part.points[:, :2] for part in panel.parts if isinstance(part, Line | Dots)])
    start, extent = np.fmin.reduce(ink), np.maximum(np.fmax.reduce(ink) - np.fmin.reduce(ink), 1e-12)
    ink = (ink - start) / extent
    texts = as_distinct_texts((dots.series.name.text for dots in labelled), _LETTERS)
    labels: dict[Dots, tuple[str, str]] = {}
    taken: list[tuple[Floats, Floats]] = []
    for dots in sorted(labelled, key=lambda dots: -dots.points[0, 1]):
        text, point = texts[dots.series.name.text], (dots.points[0] - start) / extent
        choices = []
        for level, side in product(_LEVELS, _SIDES):
            reach = _SIDES[side] * _LETTER_WIDTH * len(text), _LEVELS[level] * _HEIGHT
            low, high = np.sort([point, point + reach], axis=0)
            is_outside = low[0] < -_OVERHANG or high[0] > 1 + _OVERHANG
            met = sum(((low < other_high) & (high > other_low)).all() for other_low, other_high in taken)
            covered = ((ink > low) & (ink < high)).all(1).sum()
            choices.append(((is_outside, met, covered), f"{level} {side}", (low, high)))
        _, corner, box = min(choices, key=lambda choice: choice[0])
        labels[dots] = text, corner
        taken.append(box)
    return labels
