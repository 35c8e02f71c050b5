"""Which parts of a panel are taken, in the figure's pixels."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from hierviz.core.arrays import Floats
from hierviz.plots.on_paper.lettering import POINTS_TO_AN_INCH
from hierviz.plots.sketches import points_along

_STEPS_ACROSS = 150


def in_points(axes: Axes, pixels: float) -> float:
    return pixels * POINTS_TO_AN_INCH / axes.figure.dpi


def in_pixels(axes: Axes, points: float) -> float:
    return points / POINTS_TO_AN_INCH * axes.figure.dpi


def ink_on(axes: Axes) -> Floats:
    """Points all along its lines and the edges of its bands, and one at each marker."""
    step, found = axes.bbox.width / _STEPS_ACROSS, [np.empty((0, 2))]
    for line in axes.lines:
        corners = line.get_transform().transform(line.get_xydata())
        found.append(corners if line.get_linestyle() == "None" else points_along(corners, step))
    for collection in axes.collections:
        found.append(collection.get_offset_transform().transform(collection.get_offsets()))
        found += [
            points_along(collection.get_transform().transform(path.vertices), step)
            for path in collection.get_paths()
        ]
    return np.vstack(found)


def is_within(box: Bbox, frame: Bbox) -> bool:
    return frame.count_contains(box.get_points()) == 2
