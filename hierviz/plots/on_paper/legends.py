"""A legend that covers nothing: in a free corner, or else below the panels."""

from collections.abc import Sequence
from typing import Any, Final

import numpy as np
from matplotlib import rcParams, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox, ScaledTranslation, Transform

from hierviz.plots.on_paper.artists import LegendEntry
from hierviz.plots.on_paper.lettering import Lettering
from hierviz.plots.on_paper.space import in_pixels, in_points, ink_on, is_within

_CORNERS: Final = "lower left", "upper right", "lower right", "upper left"
# In units of the font's size.
_SPACING: dict[str, Any] = {"handlelength": 2, "handletextpad": 0.5, "columnspacing": 1, "labelspacing": 0.3}
# Among the curves, a symbol of a legend with no frame would pass for a result.
_FRAME: dict[str, Any] = {"frameon": True, "fancybox": False, "borderpad": 0.3, "borderaxespad": 0.3}
_NARROWEST_WRAPPED = 11
_MOST_COLUMNS = 8
_LETTERS_ACROSS = 32
_SMALLEST = 7
"""In points."""


def legend_size(every: Sequence[Axes]) -> float:
    """The user's, if they chose one. At matplotlib's own, a legend would fill a narrow figure."""
    size = Lettering(rcParams["legend.fontsize"]).size
    if rcParams["legend.fontsize"] != rcParamsDefault["legend.fontsize"]:
        return size
    width = in_points(every[0], Bbox.union([axes.bbox for axes in every]).width)
    return min(max(width / _LETTERS_ACROSS, _SMALLEST), size)


def add_legend(served: Sequence[Axes], entries: Sequence[LegendEntry], title: str, size: float) -> None:
    if not entries:
        return
    lettering = Lettering(size, title, *(entry.text for entry in entries))
    if not _fits_inside(served[0], entries, title, lettering):
        _add_below(served, entries, title, lettering)


def _fits_inside(axes: Axes, entries: Sequence[LegendEntry], title: str, lettering: Lettering) -> bool:
    """If it does, it is left there."""
    texts = [entry.text for entry in entries]
    legend = _legend(axes, entries, texts, title, lettering, loc=_CORNERS[0], **_FRAME)
    legend.get_frame().set_linewidth(rcParams["axes.linewidth"] / 2)
    ink = ink_on(axes)
    for corner in _CORNERS:
        legend.set_loc(corner)
        box = legend.get_window_extent()
        covered = box.padded(in_pixels(axes, lettering.size / 2)).count_contains(ink)
        if is_within(box, axes.bbox) and not covered:
            return True
    legend.remove()
    return False


def _add_below(
    served: Sequence[Axes], entries: Sequence[LegendEntry], title: str, lettering: Lettering
) -> None:
    axes = min(served, key=lambda one: (round(one.bbox.y0), -one.bbox.x1))
    around = Bbox.union([one.get_tightbbox() or one.bbox for one in served])
    room = in_points(axes, axes.bbox.x1 - max(around.x0, 0))
    columns, texts = _in_columns(entries, room, lettering)
    options = {"loc": "upper right", "ncols": columns, "borderpad": 0, "borderaxespad": 0, "frameon": False}
    legend = _legend(axes, entries, texts, lettering.wrapped(title, room), lettering, **options)

    # In inches from the last panel's corner, which holds wherever a layout moves it.
    width, height = legend.get_window_extent().size
    spare = max(axes.bbox.x1 - min(one.bbox.x0 for one in served) - width, 0)
    drop = axes.bbox.y0 - around.y0 + in_pixels(axes, lettering.size / 2)
    shift, drop, height = np.divide([spare / 2, drop, height], axes.figure.dpi)
    legend.set_bbox_to_anchor((-shift, -drop), _from_corner(axes))
    if any(one.bbox.x1 < axes.bbox.x0 for one in served):
        # A layout would push the next panel aside for it. It sees only these, which have the same height.
        legend.set_in_layout(False)
        look: dict[str, Any] = {"fill": False, "linewidth": 0, "clip_on": False}
        for one in (one for one in served if round(one.bbox.y0) == round(axes.bbox.y0)):
            one.add_artist(Rectangle((0, -drop - height), -0.01, height, transform=_from_corner(one), **look))


def _from_corner(axes: Axes) -> Transform:
    """Inches from its lower right."""
    return axes.figure.dpi_scale_trans + ScaledTranslation(1, 0, axes.transAxes)  # type: ignore[arg-type]


def _in_columns(entries: Sequence[LegendEntry], room: float, lettering: Lettering) -> tuple[int, list[str]]:
    """The number of columns that takes the fewest lines, and the texts as they are wrapped for it."""
    handle = (_SPACING["handlelength"] + _SPACING["handletextpad"]) * lettering.size
    between = _SPACING["columnspacing"] * lettering.size
    least = min(max(lettering.width(entry.text) for entry in entries), _NARROWEST_WRAPPED * lettering.size)
    choices = []
    for columns in range(1, min(len(entries), _MOST_COLUMNS) + 1):
        width = (room + between) / columns - between - handle
        if columns == 1 or width >= least:
            wrapped = [text if is_label else lettering.wrapped(text, width) for _, text, is_label in entries]
            lines = np.array_split([1 + text.count("\n") for text in wrapped], columns)
            choices.append((max(map(sum, lines)), columns, wrapped))
    return min(choices)[1:]


def _legend(
    axes: Axes,
    entries: Sequence[LegendEntry],
    texts: list[str],
    title: str,
    lettering: Lettering,
    **options: Any,
) -> Legend:
    handles = [entry.handle for entry in entries]
    legend = axes.legend(
        handles, ["?"] * len(handles), fontsize=lettering.size, alignment="left", **_SPACING, **options
    )
    for shown, entry, text in zip(legend.get_texts(), entries, texts, strict=True):
        if entry.is_label:
            shown.set(text=text, fontproperties=lettering.font)
        else:
            shown.set(**lettering.properties(text))
    legend.set_title(title)
    legend.get_title().set(**lettering.properties(title))
    return legend
