"""What surrounds a panel: its scales, ticks and titles."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Ruler
from matplotlib.ticker import FixedLocator, Formatter, FuncFormatter, MaxNLocator, NullLocator
from matplotlib.transforms import Bbox

from hierviz.plots.drawing import Axis, Drawing, Panel
from hierviz.plots.on_paper.lettering import Lettering
from hierviz.plots.on_paper.space import in_points
from hierviz.plots.style import NEUTRAL, shortened

_LONGEST = 100
_MOST_TICKS = 8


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
        axes.autoscale_view()
        _set_ticks(axes.xaxis, panel.x)
        _set_ticks(axes.yaxis, panel.y)


def _set_ticks(ruler: Ruler, axis: Axis) -> None:
    if axis.log_ticks:
        ruler.set_major_locator(FixedLocator(axis.log_ticks))
        ruler.set_minor_locator(NullLocator())
    if axis.log_ticks or axis.is_fraction or axis.is_difference:
        ruler.set_major_formatter(FuncFormatter(partial(_tick_text, axis, rcParams["text.usetex"])))


def _tick_text(axis: Axis, is_tex: bool, value: float, _: int | None) -> str:
    number = round(100 * value if axis.is_fraction else value, 12) + 0.0
    text = f"{number:+g}" if axis.is_difference and number else f"{number:g}"
    if is_tex:
        return f"${text}$" + r"\%" * axis.is_fraction
    return Formatter.fix_minus(text) + "%" * axis.is_fraction


def write_titles(panel: Panel, axes: Axes) -> None:
    """An axis that shows no numbers, as where it is shared, gets no title."""
    width, height = in_points(axes, axes.bbox.width), in_points(axes, axes.bbox.height)
    for ruler, axis, room in ((axes.xaxis, panel.x, width), (axes.yaxis, panel.y, 1.2 * height)):
        if ruler.get_ticklabels():
            lettering = Lettering(ruler.label.get_fontsize(), axis.title, weight=rcParams["axes.labelweight"])
            ruler.set_label_text(axis.title).set(**lettering.properties(lettering.wrapped(axis.title, room)))
    if heading := (shortened([panel.heading.text], _LONGEST)[panel.heading.text] + panel.heading.marks):
        lettering = Lettering(rcParams["axes.titlesize"], heading, weight=rcParams["axes.titleweight"])
        axes.set_title("").set(**lettering.properties(lettering.wrapped(heading, width)))


def space_ticks(axes: Axes) -> None:
    """matplotlib allows each number along the bottom about three letters."""
    locator = axes.xaxis.get_major_locator()
    for count in range(_MOST_TICKS, 0, -1):
        boxes = [label.get_window_extent().padded(2) for label in axes.get_xticklabels()]
        if not isinstance(locator, FixedLocator | MaxNLocator) or not any(
            a.overlaps(b) for a, b in pairwise(boxes)
        ):
            return
        locator.set_params(nbins=count)
