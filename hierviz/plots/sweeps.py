"""Figures of training: a family of curves for a hyper-parameter, and the loss by epoch."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from hierviz.errors import InputError
from hierviz.evaluation.conditions import marked
from hierviz.plots.drawing import Axis, Drawing, Name, Panel
from hierviz.plots.plotting import Plotted, Where, plotted
from hierviz.plots.shades import ShadedRun, axis_along, shaded_panels
from hierviz.plots.style import LEGEND_BELOW, Colours, as_distinct_texts, colour_of, empty_figure
from hierviz.training import Sweep

_AREA = Axis("AC", is_fraction=True, hover_format=".1%")


def plot_sweeps(sweeps: Sequence[Sweep], *, ax: Where = None) -> Plotted:
    """Draws a row for each sweep: its curves shaded by the hyper-parameter, beside AC against that.

    Each run is a curve and a dot. The line joins the mean AC of the runs at each value.

    Args:
        sweeps: What `training.find_sweeps` returns.
        ax: As for `plot_curves`, with two axes for each sweep.

    Returns:
        A Plotly figure, or with `ax` the axes.

    >>> project = hierviz.Project("mine")
    >>> for alpha in (0.1, 0.5):
    ...     added = project.add_evaluations({f"Alpha {alpha}": ev}, hyperparameters={"alpha": alpha})
    >>> figure = hierviz.plots.plot_sweeps(hierviz.training.find_sweeps(project))
    >>> figure.layout.xaxis2.title.text, figure.layout.yaxis2.title.text
    ('alpha', 'AC')
    """
    return plotted(sweeps_drawing(sweeps), ax)


def sweeps_drawing(sweeps: Sequence[Sweep]) -> Drawing:
    if not isinstance(sweeps, Sequence) or not sweeps or not all(isinstance(one, Sweep) for one in sweeps):
        raise InputError("Give a list with at least one sweep, as from `hierviz.training.find_sweeps`.")
    return Drawing(tuple(panel for sweep in sweeps for panel in _panels(sweep)), "pairs")


def _panels(sweep: Sweep) -> tuple[Panel, Panel]:
    runs = [
        ShadedRun(run.value, Name(run.title, marked("", run.evaluation)), run.evaluation, area)
        for run, area in zip(sweep.runs, sweep.table()["AC"], strict=True)
    ]
    heading = Name(sweep.title, marked("", *(run.evaluation for run in sweep.runs)))
    return shaded_panels(runs, heading, axis_along(sweep.hyperparameter, (run.value for run in runs)), _AREA)


def plot_losses(losses: Mapping[str, Sequence[float]], colours: Colours = None) -> go.Figure:
    """The mean training loss of each epoch, for each {title: losses}."""
    epochs = max(map(len, losses.values()), default=1)
    values = [value for curve in losses.values() for value in curve]
    is_log = bool(values) and max(values) > 5 * min(values) > 0
    grid = {"showgrid": True, "zeroline": False, "automargin": True}
    figure = empty_figure(
        {
            "xaxis": grid | {"title": "Epoch", "dtick": 1 if epochs <= 12 else None},
            "yaxis": grid
            | {"title": "Training loss"}
            | ({"type": "log", "tickformat": "~g", "dtick": "D2"} if is_log else {}),
            "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
            "showlegend": True,
            "legend": LEGEND_BELOW,
        }
    )
    names = as_distinct_texts(losses)
    for position, (title, curve) in enumerate(losses.items()):
        figure.add_scatter(
            x=list(range(1, len(curve) + 1)),
            y=list(curve),
            name=names[title],
            mode="lines+markers" if epochs <= 30 else "lines",
            line={"color": colour_of(title, position, colours)},
            hovertemplate=f"<b>{names[title]}</b><br>Epoch %{{x}}: %{{y:.4g}}<extra></extra>",
        )
    return figure
