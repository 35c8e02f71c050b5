"""A `Drawing` on matplotlib's axes, in the user's own fonts and sizes. It changes none of `rcParams`."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from hierviz.plots.drawing import Drawing
from hierviz.plots.on_paper.artists import Artists, in_unused_colours
from hierviz.plots.on_paper.frames import set_scales, space_ticks, write_axis_titles, write_heading
from hierviz.plots.on_paper.labels import label_points
from hierviz.plots.on_paper.legends import add_legend, legend_size
from hierviz.plots.on_paper.sheets import sheet_for


def draw(drawing: Drawing, ax: object) -> Axes | NDArray[np.object_]:
    """Text is wrapped and placed by measuring, so the figure is laid out after each step that takes room."""
    sheet = sheet_for(drawing, ax)
    drawing = in_unused_colours(drawing, sheet.axes)
    panels = list(zip(drawing.panels, sheet.axes, strict=True))
    artists = Artists(drawing, sheet.axes)
    set_scales(drawing, sheet.axes)
    sheet.lay_out()

    is_paired = drawing.arrangement == "pairs"
    write_axis_titles(drawing, sheet.axes)
    for position, (panel, axes) in enumerate(panels):
        write_heading(panel.heading, sheet.axes[position : position + 2] if is_paired else [axes])
    sheet.lay_out()

    count, size = 2 if is_paired else len(panels), legend_size(sheet.axes)
    for first in range(0, len(panels), count):
        served = sheet.axes[first : first + count]
        add_legend(served, artists.entries(first), drawing.panels[first].legend_title, size)
    sheet.lay_out()
    sheet.check_room()

    for panel, axes in panels:
        space_ticks(axes)
        label_points(panel, axes, size)
    return sheet.axes[0] if len(panels) == 1 else np.array(sheet.axes, dtype=object)
