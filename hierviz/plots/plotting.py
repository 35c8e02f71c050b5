"""The choice of library, which the public figures leave to their `ax`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

from hierviz.plots.drawing import Drawing
from hierviz.plots.on_screen import plotly_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Where: TypeAlias = "Axes | Iterable[Axes] | Figure | None"
Plotted: TypeAlias = Any
"""A Plotly figure, or with `ax` the matplotlib axes: one, or an array with one for each panel."""


def plotted(drawing: Drawing, ax: Where) -> Plotted:
    if ax is None:
        return plotly_figure(drawing)
    # matplotlib is slow to import, and the dashboard seldom needs it.
    from hierviz.plots.on_paper import draw

    return draw(drawing, ax)
