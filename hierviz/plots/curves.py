"""Curves of several runs in one figure."""

from collections.abc import Mapping

import plotly.graph_objects as go

from hierviz.analysis.evaluation import THRESHOLD, Evaluation
from hierviz.analysis.wording import marked
from hierviz.core.fronts import checked_threshold
from hierviz.errors import InputError
from hierviz.plots.outlines import Point, outline, point_at
from hierviz.plots.style import NEUTRAL, as_text, axis_for, colour_at, hover_lines

_CHOSEN = {"symbol": "circle", "size": 13, "line": {"width": 2, "color": "white"}}
_MAJORITY = {"symbol": "diamond-open", "size": 10, "line": {"width": 2}}
_LEAF = {"symbol": "square", "size": 9}


def plot_curves(
    evaluations: Mapping[str, Evaluation],
    x: str = "recall",
    y: str = "correct",
    *,
    threshold: float | None = None,
    colours: Mapping[str, str] | None = None,
) -> go.Figure:
    """One curve for each {title: evaluation}: a metric against another, or against "threshold".

    Lines are solid for τ ≥ 0.5 and dashed below. A diamond marks τ = 0.5, a square the most confident
    leaf, and a disc the given `threshold`. Points are thinned for drawing only; `Evaluation.curve` has all.
    """
    if not isinstance(evaluations, Mapping) or not all(
        isinstance(e, Evaluation) for e in evaluations.values()
    ):
        raise InputError('Give the evaluations by title, as in {"My model": evaluation}.')
    if threshold is not None:
        threshold = checked_threshold(threshold, "threshold")
    figure = go.Figure(layout=_layout(x, y))
    for position, (title, evaluation) in enumerate(evaluations.items()):
        name = marked(as_text(str(title)), evaluation)
        drawing = _Drawing(figure, position, name, (colours or {}).get(title, colour_at(position)), x, y)
        drawing.curve(evaluation)
        if threshold is not None and threshold >= evaluation.min_threshold:
            drawing.mark(point_at(evaluation, x, y, threshold), _CHOSEN, "Chosen threshold", threshold)

    keys = {"Chosen threshold": _CHOSEN} if threshold is not None else {}
    keys["Majority (τ = 0.5)"] = _MAJORITY
    if THRESHOLD not in (x, y):
        keys["Most confident leaf"] = _LEAF
    for title, marker in keys.items():
        figure.add_scatter(
            x=[None],
            y=[None],
            mode="markers",
            name=title,
            marker=marker | {"color": NEUTRAL},
            legend="legend2",
        )
    return figure


class _Drawing:
    """The traces of one run, which its entry in the legend hides together."""

    def __init__(self, figure: go.Figure, position: int, name: str, colour: str, x: str, y: str) -> None:
        self._figure, self._name, self._colour, self._axes = figure, name, colour, (x, y)
        self._shared = {"name": name, "legendgroup": str(position), "showlegend": False}

    def curve(self, evaluation: Evaluation) -> None:
        shape = outline(evaluation, *self._axes)
        for points, dash in ((shape.solid, "solid"), (shape.dashed, "dash")):
            self._figure.add_scatter(
                x=points[:, 0].astype("float32"),
                y=points[:, 1].astype("float32"),
                mode="lines",
                line={"color": self._colour, "dash": dash, "width": 2.5},
                hoverinfo="skip",
                **self._shared | {"showlegend": dash == "solid"},
            )
        # A line can't be clicked, but invisible markers on it can.
        self._points(shape.handles.tolist(), {"size": 10, "opacity": 0}, None)
        if shape.majority is not None:
            self.mark(shape.majority, _MAJORITY, "Majority", 0.5)
        if shape.leaf is not None:
            self.mark(shape.leaf, _LEAF, "Most confident leaf", None)

    def mark(self, point: Point, marker: Mapping[str, object], what: str, threshold: float | None) -> None:
        self._points([[*point, threshold]], marker, what)

    def _points(self, rows: list[list[float | None]], marker: Mapping[str, object], what: str | None) -> None:
        xs, ys, thresholds = zip(*rows, strict=True)
        lines = [f"<b>{self._name}</b>", *([what] if what else [])]
        lines += ["Threshold: %{customdata[0]}"] * (thresholds[0] is not None)
        lines += hover_lines(*self._axes)
        unchanged = {"marker": {"opacity": marker.get("opacity", 1)}}
        self._figure.add_scatter(
            x=xs,
            y=ys,
            # As text, so that the browser hands back exactly this number.
            customdata=[["" if threshold is None else repr(threshold)] for threshold in thresholds],
            mode="markers",
            marker={**marker, "color": self._colour},
            selected=unchanged,
            unselected=unchanged,
            cliponaxis=False,
            hovertemplate="<br>".join(lines) + "<extra></extra>",
            **self._shared,
        )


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
