"""Figures of training: a family of curves for a hyper-parameter, and the loss by epoch."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from hierviz.errors import InputError
from hierviz.evaluation.conditions import marked
from hierviz.plots.drawing import NO_NAME, Axis, Dots, Drawing, Line, Name, Panel, Part, Series
from hierviz.plots.plotting import Plotted, Where, plotted
from hierviz.plots.shades import axis_along, shaded_series
from hierviz.plots.sketches import is_one_point, thinned
from hierviz.plots.style import LEGEND_BELOW, NEUTRAL, as_distinct_texts, colour_at, empty_figure
from hierviz.training import Sweep

_AREA = Axis("AC", is_fraction=True, hover_format=".1%")


def plot_sweeps(sweeps: Sequence[Sweep], *, ax: Where = None) -> Plotted:
    """A row for each sweep: correct against recall, shaded by the value, beside AC against the value.

    Each run is a curve and a dot. The line joins the mean AC of the runs at each value.
    `ax` is as for `plot_curves`, with two axes for each sweep.
    """
    return plotted(sweeps_drawing(sweeps), ax)


def sweeps_drawing(sweeps: Sequence[Sweep]) -> Drawing:
    if not isinstance(sweeps, Sequence) or not sweeps:
        raise InputError("Give a list with at least one sweep, as from `hierviz.training.find_sweeps`.")
    return Drawing(tuple(panel for sweep in sweeps for panel in _panels(sweep)), "pairs")


def _panels(sweep: Sweep) -> tuple[Panel, Panel]:
    table, name = sweep.table(), sweep.hyperparameter
    shades = shaded_series(table["value"])
    means = table.groupby("value")["AC"].mean().reset_index().to_numpy()
    curves: list[Part] = []
    areas: list[Part] = [Line(Series(len(shades), NO_NAME, NEUTRAL), means, is_faint=True)]
    for run, area in zip(sweep.runs, table["AC"], strict=True):
        curve, title = run.evaluation.curve(), Name(run.title, marked("", run.evaluation))
        points = np.column_stack([curve.x, curve.y])
        if is_one_point(run.evaluation):
            curves.append(Dots(shades[run.value], points[-1:], run=title))
        else:
            curves.append(Line(shades[run.value], points[thinned(points)], run=title))
        areas.append(Dots(shades[run.value], np.array([[run.value, area]]), run=title))
    heading = Name(sweep.title, marked("", *(run.evaluation for run in sweep.runs)))
    return (
        Panel(Axis.of("recall"), Axis.of("correct"), tuple(curves), heading, name),
        Panel(axis_along(name, shades), _AREA, tuple(areas)),
    )


def plot_losses(losses: Mapping[str, Sequence[float]], colours: Mapping[str, str] | None = None) -> go.Figure:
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
            line={"color": (colours or {}).get(title, colour_at(position))},
            hovertemplate=f"<b>{names[title]}</b><br>Epoch %{{x}}: %{{y:.4g}}<extra></extra>",
        )
    return figure
