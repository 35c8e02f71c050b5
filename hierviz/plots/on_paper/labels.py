"""The names beside points, each where it covers least."""

from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from hierviz.plots.drawing import Dots, Panel
from hierviz.plots.on_paper.lettering import Lettering
from hierviz.plots.on_paper.space import in_pixels, in_points, ink_on, is_within
from hierviz.plots.style import NEUTRAL, shortened

_LONGEST, _WIDEST = 40, 0.42
_DIRECTIONS = (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)
# In units of the font's size. From further than the first, a line leads to the point.
_DISTANCES = 0.6, 1.8, 3, 4.5, 6


def label_points(panel: Panel, axes: Axes, size: float) -> None:
    labelled = [
        part for part in panel.parts if isinstance(part, Dots) and part.is_labelled and not part.is_faint
    ]
    if not labelled:
        return
    names = shortened((dots.series.name.text for dots in labelled), _LONGEST)
    lettering, ink = Lettering(size, *names.values()), ink_on(axes)
    margin = in_pixels(axes, lettering.size / 4)
    centres = axes.transData.transform([dots.points[0] for dots in labelled])
    taken = [Bbox([centre, centre]).padded(margin) for centre in centres]
    taken += [text.get_window_extent() for text in (*axes.texts, axes.get_legend()) if text]
    for dots, centre in zip(labelled, centres, strict=True):
        text = lettering.wrapped(names[dots.series.name.text], _WIDEST * in_points(axes, axes.bbox.width))
        label = axes.annotate("", tuple(dots.points[0]), (0, 0), textcoords="offset points", in_layout=False)
        label.set(**lettering.properties(text), ha="center", va="center", zorder=5)
        half, choices = np.divide(label.get_window_extent().size, 2), []
        for distance, direction in product(_DISTANCES, np.array(_DIRECTIONS)):
            gap = in_pixels(axes, distance * lettering.size) * direction / np.hypot(*direction)
            middle = centre + gap + half * direction
            box = Bbox([middle - half, middle + half])
            covered = box.padded(margin).count_contains(ink)
            cost = not is_within(box, axes.bbox), box.count_overlaps(taken), covered + distance
            choices.append((cost, distance, middle, gap, box))
        _, distance, middle, gap, box = min(choices, key=lambda choice: choice[0])
        label.set_position((in_points(axes, middle[0] - centre[0]), in_points(axes, middle[1] - centre[1])))
        taken.append(box.padded(margin))
        if distance > _DISTANCES[0]:
            stroke = {"arrowstyle": "-", "color": NEUTRAL, "linewidth": 0.5, "shrinkA": 1, "shrinkB": 3}
            end = in_points(axes, gap[0]), in_points(axes, gap[1])
            axes.annotate("", label.xy, end, textcoords="offset points", arrowprops=stroke, in_layout=False)
