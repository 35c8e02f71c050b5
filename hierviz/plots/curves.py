"""Curves of several runs in one figure."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from hierviz.core.curves import THRESHOLD
from hierviz.core.fronts import MAJORITY
from hierviz.core.operating_points import OperatingPoint
from hierviz.errors import InputError
from hierviz.evaluation.any_run import AnyRun, threshold_of
from hierviz.evaluation.wording import threshold_text
from hierviz.plots.sketches import Point, Sketch, cells_for, point_at, sketch
from hierviz.plots.style import (
    NEUTRAL,
    Trace,
    as_distinct_texts,
    axis_for,
    colour_at,
    figure_of,
    hover_lines,
    marked_text,
)


class _Mark(NamedTuple):
    title: str
    symbol: str
    size: int
    edge: int


_CHOSEN = _Mark("Chosen threshold", "circle", 13, 2)
_MAJORITY = _Mark("Majority (τ = 0.5)", "diamond-open", 10, 2)
_LEAF = _Mark("Most confident leaf", "square", 9, 0)
_MOST_MARKED = 24


def plot_curves(
    evaluations: Mapping[str, AnyRun],
    x: str = "recall",
    y: str = "correct",
    *,
    threshold: OperatingPoint | float | None = None,
    colours: Mapping[str, str] | None = None,
) -> go.Figure:
    """One curve for each {title: evaluation}: a metric against another, or against "threshold".

    Lines are solid for τ ≥ 0.5 and dashed below. A diamond marks τ = 0.5, a square the most confident
    leaf, and a disc the given `threshold`, which may be an `OperatingPoint`. Points are thinned for drawing
    only; `Evaluation.curve` has all.

    A run may be `Predictions` where the axes need no labels, as with x="threshold" and y="answer_rate".
    """
    check_titled(evaluations)
    return curves_figure(evaluations, x, y, colours or {}, threshold)


def curves_figure(
    evaluations: Mapping[str, AnyRun],
    x: str,
    y: str,
    colours: Mapping[str, str],
    threshold: OperatingPoint | float | None = None,
    *,
    is_light: bool = False,
) -> go.Figure:
    """A light one is quicker to draw. It has no handles for the pointer, and with many runs no marks."""
    names, cells = as_distinct_texts(evaluations), cells_for(len(evaluations))
    traces: list[Trace] = []
    on_top: list[Trace] = []
    for position, (title, evaluation) in enumerate(evaluations.items()):
        colour = colours.get(title, colour_at(position))
        drawing = _Drawing(position, marked_text(names[title], evaluation), colour, x, y)
        shape = sketch(evaluation, x, y, cells)
        marks = [(_MAJORITY, shape.majority, MAJORITY), (_LEAF, shape.leaf, None)]
        if threshold is not None:
            own = threshold_of(evaluation, threshold)
            marks.append((_CHOSEN, point_at(evaluation, x, y, own), own))
        traces += drawing.lines(shape)
        if not is_light:
            traces.append(drawing.handles(shape))
        on_top.append(drawing.marks(marks))

    if is_light and len(evaluations) > _MOST_MARKED:
        return figure_of(traces, _layout(x, y))
    keys = [_MAJORITY] if threshold is None else [_CHOSEN, _MAJORITY]
    if THRESHOLD not in (x, y):
        keys.append(_LEAF)
    for key in keys:
        marker = {
            "symbol": key.symbol,
            "size": key.size,
            "color": NEUTRAL,
            "line": {"width": key.edge, "color": "white"},
        }
        traces.append(
            {
                "x": [None],
                "y": [None],
                "mode": "markers",
                "name": key.title,
                "marker": marker,
                "legend": "legend2",
            }
        )
    return figure_of(traces + on_top, _layout(x, y))


def check_titled(evaluations: object) -> None:
    if not isinstance(evaluations, Mapping) or not all(
        isinstance(each, AnyRun) for each in evaluations.values()
    ):
        raise InputError('Give the evaluations by title, as in {"My model": evaluation}.')


class _Drawing:
    """The traces of one run, which its entry in the legend hides together. They are few, as each is slow."""

    def __init__(self, position: int, name: str, colour: str, x: str, y: str) -> None:
        self._name, self._colour, self._axes = name, colour, (x, y)
        self._shared = {"name": name, "legendgroup": str(position), "showlegend": False}

    def lines(self, shape: Sketch) -> list[Trace]:
        return [
            self._shared
            | {
                "x": points[:, 0].astype("float32"),
                "y": points[:, 1].astype("float32"),
                "mode": "lines",
                "line": {"color": self._colour, "dash": dash, "width": 2.5},
                "hoverinfo": "skip",
                "showlegend": dash == "solid",
            }
            for points, dash in ((shape.solid, "solid"), (shape.dashed, "dash"))
        ]

    def handles(self, shape: Sketch) -> Trace:
        """An unseen line for the pointer, through points whose thresholds are known."""
        xs, ys, thresholds = shape.handles.T
        return self._points("Threshold: %{customdata[0]}", thresholds.tolist()) | {
            "x": xs.astype("float32"),
            "y": ys.astype("float32"),
            "mode": "lines",
            "line": {"color": self._colour, "width": 0},
        }

    def marks(self, marks: list[tuple[_Mark, Point | None, float | None]]) -> Trace:
        present = [(mark, point, threshold) for mark, point, threshold in marks if point is not None]
        return self._points("%{text}", [threshold for _, _, threshold in present]) | {
            "x": [point[0] for _, point, _ in present],
            "y": [point[1] for _, point, _ in present],
            "text": [
                f"{mark.title}<br>Threshold: {threshold_text(at or 0)}" if mark is _CHOSEN else mark.title
                for mark, _, at in present
            ],
            "mode": "markers",
            "marker": {
                "color": self._colour,
                "symbol": [mark.symbol for mark, _, _ in present],
                "size": [mark.size for mark, _, _ in present],
                "line": {"width": [mark.edge for mark, _, _ in present], "color": "white"},
                "opacity": 1,
            },
            "cliponaxis": False,
        }

    def _points(self, note: str, thresholds: list[float | None]) -> Trace:
        lines = [f"<b>{self._name}</b>", note, *hover_lines(*self._axes)]
        return self._shared | {
            # As text, so that the browser hands back exactly this number.
            "customdata": np.array(["" if at is None else repr(at) for at in thresholds], dtype=str)[:, None],
            "hovertemplate": "<br>".join(lines) + "<extra></extra>",
        }


def _layout(x: str, y: str) -> dict[str, object]:
    return {
        "xaxis": axis_for(x),
        "yaxis": axis_for(y),
        "hovermode": "closest",
        "margin": {"l": 10, "r": 10, "t": 40, "b": 10},
        "legend": {"tracegroupgap": 0},
        "legend2": {
            "orientation": "h",
            "x": 0,
            "y": 1.01,
            "yanchor": "bottom",
            "itemclick": False,
            "itemdoubleclick": False,
        },
        # A reader's zoom outlasts a new threshold, but not new axes.
        "uirevision": f"{x} {y}",
    }
