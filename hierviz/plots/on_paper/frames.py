"""What surrounds a panel: its scales, ticks and titles."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Ruler
from matplotlib.ticker import EngFormatter, FixedLocator, Formatter, FuncFormatter, MaxNLocator, NullLocator
from matplotlib.transforms import Bbox

from hierviz.plots.drawing import Axis, Dots, Drawing, Name
from hierviz.plots.on_paper.lettering import Lettering, written
from hierviz.plots.on_paper.space import in_pixels, in_points
from hierviz.plots.style import NEUTRAL

_MOST_TICKS = 8
# As a share of the data's range. With matplotlib's own, a narrow panel cuts off a dot at its edge.
_AROUND_DOTS = 0.08
_BEYOND_ENDS = 1.2
"""An upright title may be this much longer than its axis."""


def set_scales(drawing: Drawing, every: Sequence[Axes]) -> None:
    """Limits that the user has set stay."""
    whole = Bbox.union([axes.dataLim for axes in every if axes.has_data()] or [Bbox.unit()])
    for panel, axes in zip(drawing.panels, every, strict=True):
        if drawing.arrangement == "grid":
            axes.update_datalim(whole.get_points(), updatey=drawing.has_one_scale)
        if panel.x.log_ticks:
            axes.set_xscale("log")
        if panel.y.log_ticks:
            axes.set_yscale("log")
        if panel.y.is_difference:
            axes.axhline(0, color=NEUTRAL, linewidth=rcParams["axes.linewidth"], linestyle="-", zorder=1)
        if any(isinstance(part, Dots) for part in panel.parts):
            axes.margins(max(axes.get_xmargin(), _AROUND_DOTS), max(axes.get_ymargin(), _AROUND_DOTS))
        axes.autoscale_view()
        _set_ticks(axes.xaxis, panel.x)
        _set_ticks(axes.yaxis, panel.y)


def _set_ticks(ruler: Ruler, axis: Axis) -> None:
    if axis.log_ticks:
        ruler.set_major_locator(FixedLocator(axis.log_ticks))
        ruler.set_minor_locator(NullLocator())
    elif axis.whole_numbers:
        ruler.set_major_locator(MaxNLocator(_MOST_TICKS, steps=[1, 2, 5, 10], integer=True))
    if axis.whole_numbers:
        ruler.set_major_formatter(EngFormatter(sep=""))
    elif axis.log_ticks or axis.is_fraction or axis.is_difference:
        ruler.set_major_formatter(FuncFormatter(partial(_tick_text, axis, rcParams["text.usetex"])))


def _tick_text(axis: Axis, is_tex: bool, value: float, _: int | None) -> str:
    number = round(100 * value if axis.is_fraction else value, 12) + 0.0
    text = f"{number:+g}" if axis.is_difference and number else f"{number:g}"
    text, percent = (f"${text}$", r"\%") if is_tex else (Formatter.fix_minus(text), "%")
    return text + percent if axis.is_fraction else text


def write_axis_titles(drawing: Drawing, every: Sequence[Axes]) -> None:
    for panel, axes in zip(drawing.panels, every, strict=True):
        _write_title(axes.xaxis, panel.x.title, in_points(axes, axes.bbox.width))
        _write_title(axes.yaxis, panel.y.title, _BEYOND_ENDS * in_points(axes, axes.bbox.height))
    for axes in every:
        _drop_repeated_title(axes.xaxis, [one.xaxis for one in axes.get_shared_x_axes().get_siblings(axes)])
        _drop_repeated_title(axes.yaxis, [one.yaxis for one in axes.get_shared_y_axes().get_siblings(axes)])


def _write_title(ruler: Ruler, title: str, room: float) -> None:
    lettering = Lettering(ruler.label.get_fontsize(), title, weight=rcParams["axes.labelweight"])
    ruler.set_label_text(title).set(**lettering.properties(lettering.wrapped(title, room)))


def _drop_repeated_title(ruler: Ruler, sharing: Sequence[Ruler]) -> None:
    """An axis without numbers is read by one that has them, which is right only if all show the same."""
    titled = [one for one in sharing if one.get_label_text()]
    are_alike = len({"".join(one.get_label_text().split()) for one in titled}) == 1
    if are_alike and not ruler.get_ticklabels() and any(one.get_ticklabels() for one in titled):
        ruler.set_label_text("")


def write_heading(heading: Name, above: Sequence[Axes]) -> None:
    """Above several panels, it starts at the left of the first."""
    if text := written([heading])[0]:
        room = in_points(above[0], max(axes.bbox.x1 for axes in above) - above[0].bbox.x0)
        lettering = Lettering(rcParams["axes.titlesize"], text, weight=rcParams["axes.titleweight"])
        title = above[0].set_title("", loc="left" if len(above) > 1 else None)
        title.set(**lettering.properties(lettering.wrapped(text, room)))


def space_ticks(axes: Axes) -> None:
    """matplotlib allows each number along the bottom about three letters, and never drops a fixed one."""
    locator = axes.xaxis.get_major_locator()
    for count in range(_MOST_TICKS, 0, -1):
        boxes = [label.get_window_extent().padded(in_pixels(axes, 1.5)) for label in axes.get_xticklabels()]
        crowded = [place for place, (one, other) in enumerate(pairwise(boxes)) if one.overlaps(other)]
        if not crowded:
            return
        if isinstance(locator, MaxNLocator):
            locator.set_params(nbins=count)
        elif isinstance(locator, FixedLocator):
            # The ends stay.
            axes.xaxis.set_major_locator(FixedLocator(np.delete(axes.get_xticks(), crowded[0] or 1).tolist()))
