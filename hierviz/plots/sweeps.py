"""Figures of training: a family of curves for a hyper-parameter, and the loss by epoch."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sample_colorscale
from plotly.subplots import make_subplots

from hierviz.errors import InputError
from hierviz.plots.sketches import thinned
from hierviz.plots.style import (
    LEGEND_BELOW,
    NEUTRAL,
    as_distinct_texts,
    as_text,
    axis_for,
    colour_at,
    hover_lines,
    marked_text,
)
from hierviz.training import Sweep

_ROW_PIXELS, _GAP_PIXELS = 250, 95
# Viridis, without the ends that vanish on a dark or a light page.
_SHADES = 0.28, 0.88
_LOG_RATIO = 30


def plot_sweeps(sweeps: Sequence[Sweep]) -> go.Figure:
    """A row for each sweep: correct against recall, shaded by the value, beside AC against the value.

    Each run is a curve and a dot. The line joins the mean AC of the runs at each value.
    """
    if not isinstance(sweeps, Sequence) or not sweeps:
        raise InputError("Give a list with at least one sweep, as from `hierviz.training.find_sweeps`.")
    height = len(sweeps) * (_ROW_PIXELS + _GAP_PIXELS) - _GAP_PIXELS
    headings = [text for sweep in sweeps for text in (_heading(sweep), " ")]
    figure = make_subplots(
        len(sweeps),
        2,
        column_widths=[0.6, 0.4],
        horizontal_spacing=0.05,
        vertical_spacing=_GAP_PIXELS / height,
        subplot_titles=headings,
    )
    figure.update_annotations(font_size=14, x=0, xanchor="left", yshift=4)
    figure.update_layout(height=height + 90, hovermode="closest", margin={"l": 10, "r": 10, "t": 35, "b": 55})
    for row, sweep in enumerate(sweeps, 1):
        _draw(figure, row, sweep)
    return figure


def _heading(sweep: Sweep) -> str:
    return f"<b>{marked_text(as_text(sweep.title, 90), *(run.evaluation for run in sweep.runs))}</b>"


def _draw(figure: go.Figure, row: int, sweep: Sweep) -> None:
    table, name = sweep.table(), as_text(sweep.hyperparameter, 24)
    means = table.groupby("value")["AC"].mean()
    values = means.index.to_numpy()
    is_log = values[0] > 0 and values[-1] >= _LOG_RATIO * values[0]
    places = np.log(values) if is_log else values
    shades = sample_colorscale("Viridis", np.interp(places, places[[0, -1]], _SHADES).tolist())
    colours = dict(zip(values, shades, strict=True))

    # Curves leave the lower left corner free.
    legend, bottom = f"legend{row + 1}", figure.get_subplot(row, 1).yaxis.domain[0]
    place = {"x": 0.005, "y": bottom, "yanchor": "bottom", "bgcolor": "rgba(0,0,0,0)"}
    figure.update_layout({legend: place | {"tracegroupgap": 0, "title": {"text": name}}})
    figure.add_scatter(
        x=values,
        y=means,
        mode="lines",
        line={"color": NEUTRAL},
        hoverinfo="skip",
        showlegend=False,
        row=row,
        col=2,
    )
    listed = set()
    for run, area in zip(sweep.runs, table["AC"], strict=True):
        curve, colour = run.evaluation.curve(), colours[run.value]
        points = np.column_stack([curve.x, curve.y])
        x, y = points[thinned(points)].T.astype("float32")
        lines = [f"<b>{marked_text(as_text(run.title), run.evaluation)}</b>", f"{name} = {run.value:g}"]
        shared = {"name": f"{run.value:g}", "legend": legend, "legendgroup": f"{row} {run.value}", "row": row}
        figure.add_scatter(
            x=x,
            y=y,
            mode="lines",
            line={"color": colour, "width": 2},
            showlegend=run.value not in listed,
            hovertemplate="<br>".join([*lines, *hover_lines("recall", "correct")]) + "<extra></extra>",
            col=1,
            **shared,
        )
        figure.add_scatter(
            x=[run.value],
            y=[area],
            mode="markers",
            marker={"color": colour, "size": 11},
            showlegend=False,
            hovertemplate="<br>".join([*lines, "AC: %{y:.1%}"]) + "<extra></extra>",
            col=2,
            **shared,
        )
        listed.add(run.value)

    figure.update_xaxes(axis_for("recall"), row=row, col=1)
    figure.update_yaxes(axis_for("correct"), row=row, col=1)
    ticks = {"type": "log", "tickvals": values, "tickformat": "~g"} if is_log else {}
    figure.update_xaxes(axis_for("recall") | {"title": name, "tickformat": ""} | ticks, row=row, col=2)
    figure.update_yaxes(axis_for("correct") | {"title": "AC", "side": "right"}, row=row, col=2)


def plot_losses(losses: Mapping[str, Sequence[float]], colours: Mapping[str, str] | None = None) -> go.Figure:
    """The mean training loss of each epoch, for each {title: losses}."""
    epochs = max(map(len, losses.values()), default=1)
    values = [value for curve in losses.values() for value in curve]
    is_log = bool(values) and max(values) > 5 * min(values) > 0
    grid = {"showgrid": True, "zeroline": False, "automargin": True}
    figure = go.Figure(
        layout={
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
