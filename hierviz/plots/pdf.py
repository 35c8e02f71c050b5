"""Figures as PDF files with their fonts embedded. matplotlib draws them, so they need no browser."""

from io import BytesIO
from threading import RLock
from typing import TYPE_CHECKING, Any

import numpy as np

from hierviz.errors import InputError
from hierviz.io.output import replacing
from hierviz.io.text import FilePath
from hierviz.plots.drawing import Drawing
from hierviz.plots.plotting import Where, plotted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDTHS = {"column": 3.3, "article": 4.8, "page": 6.8}
"""In inches: one column of a two-column paper, the line of LaTeX's plain article, and both columns."""
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "legend.fontsize": 7,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E8E8E8",
    "grid.linewidth": 0.4,
    # Text is measured in pixels, and hinting would change its width at a coarse resolution.
    "figure.dpi": 300,
}
# matplotlib's own choice is Type 3, which many publishers refuse. 42 is TrueType.
_EMBEDDED: dict[Any, Any] = {"pdf.fonttype": 42, "pdf.use14corefonts": False}
# matplotlib's settings are global, and each of the dashboard's visitors has a thread.
_SETTINGS = RLock()


def save_pdf(figure: Where, path: FilePath) -> None:
    """Writes a matplotlib figure as a PDF for a paper, with its fonts embedded as TrueType.

    The same figure gives the same bytes, as the file has no date.

    Args:
        figure: The figure, or any of its axes, as a plot with `ax` returns them.
        path: A file that is there is replaced only by a whole new one.

    >>> from pathlib import Path
    >>> from matplotlib.figure import Figure
    >>> axes = hierviz.plots.plot_curves(runs, ax=Figure(figsize=(3.3, 3)))
    >>> hierviz.plots.save_pdf(axes, "curves.pdf")
    >>> Path("curves.pdf").read_bytes()[:4]
    b'%PDF'
    """
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    given = figure.flat[0] if isinstance(figure, np.ndarray) and figure.size else figure
    given = given.get_figure(root=True) if isinstance(given, Axes) else given
    if not isinstance(given, Figure):
        raise InputError(
            "A PDF is made from a matplotlib figure. Give the plot an `ax`, as in "
            "`save_pdf(plot_curves(runs, ax=plt.figure(figsize=(3.3, 3))), path)`."
        )
    content = _as_bytes(given)
    with replacing(path) as file:
        file.write(content)


def pdf_of(drawing: Drawing, width: float) -> bytes:
    """As the pages and the report give it: so many inches wide, in a style of our own."""
    from matplotlib import style
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    with _SETTINGS, style.context(["default", _STYLE]):
        figure = FigureCanvasAgg(Figure((width, width))).figure
        plotted(drawing, figure)
        return _as_bytes(figure)


def _as_bytes(figure: "Figure") -> bytes:
    from matplotlib import rc_context

    with _SETTINGS, rc_context(_EMBEDDED), BytesIO() as file:
        figure.savefig(file, format="pdf", metadata={"CreationDate": None})
        return file.getvalue()
