"""A Plotly trace for each part of a drawing. They are few, as each is slow."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from hierviz.core.arrays import Floats
from hierviz.evaluation.wording import threshold_text
from hierviz.plots.drawing import (
    MEANINGS,
    Band,
    Dots,
    Drawing,
    Handles,
    Line,
    Marks,
    Meaning,
    Name,
    Part,
    Series,
)
from hierviz.plots.on_screen.labels import labels_in
from hierviz.plots.style import NEUTRAL, Trace, as_text, axis_number, followed_by, in_full


class _Look(NamedTuple):
    symbol: str
    size: int
    edge: int


_LOOKS: dict[Meaning, _Look] = {
    "chosen": _Look("circle", 13, 2),
    "majority": _Look("diamond-open", 10, 2),
    "leaf": _Look("square", 9, 0),
    "best": _Look("star", 18, 1),
}


def key_to(meaning: Meaning) -> Trace:
    symbol, size, edge = _LOOKS[meaning]
    marker = {"symbol": symbol, "size": size, "color": NEUTRAL, "line": {"width": edge, "color": "white"}}
    entry = {"name": MEANINGS[meaning], "legend": "legend2"}
    return {"x": [None], "y": [None], "mode": "markers", "marker": marker} | entry


class PanelTraces:
    def __init__(self, drawing: Drawing, position: int, names: Mapping[Series, str]) -> None:
        self._panel, self._position, self._names = drawing.panels[position], position, names
        self._arrangement, self._entries = drawing.arrangement, drawing.legend(position)
        self._labels = labels_in(self._panel)

    def of(self, part: Part) -> Trace:
        """One click in the legend hides all the traces of a series."""
        number, row = axis_number(self._position), self._position // 2
        shared = {"xaxis": f"x{number}", "yaxis": f"y{number}", "legendgroup": str(part.series.number)}
        shared_legend = {"showlegend": part in self._entries, "legendrank": part.series.number + 1}
        if self._arrangement == "pairs":
            shared |= {"legend": f"legend{row + 2}", "legendgroup": f"{row} {part.series.number}"}
        match part:
            case Band():
                return shared | shared_legend | _band(part)
            case Line():
                own = self._line(part)
            case Dots():
                own = self._dots(part)
            case Marks():
                own = self._marks(part)
            case Handles():
                own = self._handles(part)
        return shared | shared_legend | {"name": self._names[part.series]} | own

    def _line(self, line: Line) -> Trace:
        look = {"color": line.series.colour, "width": 4 if line.is_bold else 2.3}
        if line.is_faint:
            look = {"color": NEUTRAL, "width": 1.2}
        dash = "dash" if line.is_below_majority else line.dash
        mode = "lines+markers" if line.has_dots else "lines"
        trace = _columns(line.points) | {"mode": mode, "line": look | {"dash": dash}}
        if self._arrangement == "single" or not (line.series.name.text or line.run):
            return trace | {"hoverinfo": "skip"}
        note = f"{in_full(line.parameter)} = %{{customdata:.3~g}}" if line.parameter else ""
        return trace | self._hover(line.series, note, line.run)

    def _dots(self, dots: Dots) -> Trace:
        colour = NEUTRAL if dots.is_faint else dots.series.colour
        marker = {
            "color": colour,
            "symbol": dots.symbol,
            "size": 11,
            "line": {"width": 2 if "open" in dots.symbol else 0},
        }
        x, y = dots.points.T.tolist()
        trace: Trace = {"x": x, "y": y, "mode": "markers", "marker": marker}
        note = ""
        if dots in self._labels:
            text, place = self._labels[dots]
            trace |= {"mode": "markers+text", "text": [text] + [""] * (len(x) - 1), "textposition": place}
            trace |= {"textfont": {"size": 12}, "cliponaxis": False}
        if dots.interval:
            low, high = dots.interval
            trace["error_y"] = {"array": [high - y[0]], "arrayminus": [y[0] - low], "color": colour}
            digits = "+.1%" if self._panel.y.is_fraction else "+.2f"
            note = f"Interval: {low:{digits}} to {high:{digits}}"
        return trace | self._hover(dots.series, note, dots.run)

    def _marks(self, part: Marks) -> Trace:
        looks = [_LOOKS[mark.meaning] for mark in part.marks]
        return self._hover(part.series, "%{text}") | {
            "x": [mark.point[0] for mark in part.marks],
            "y": [mark.point[1] for mark in part.marks],
            "customdata": _thresholds([mark.threshold for mark in part.marks]),
            "text": [
                MEANINGS[meaning]
                + (f"<br>Threshold: {threshold_text(at or 0)}" if meaning == "chosen" else "")
                for meaning, _, at in part.marks
            ],
            "mode": "markers",
            "marker": {
                "color": part.series.colour,
                "symbol": [look.symbol for look in looks],
                "size": [look.size for look in looks],
                "line": {"width": [look.edge for look in looks], "color": "white"},
                "opacity": 1,
            },
            "cliponaxis": False,
        }

    def _handles(self, handles: Handles) -> Trace:
        return {
            **_columns(handles.points[:, :2]),
            **self._hover(handles.series, "Threshold: %{customdata[0]}"),
            "customdata": _thresholds(handles.points[:, 2].tolist()),
            "mode": "lines",
            "line": {"color": handles.series.colour, "width": 0},
        }

    def _hover(self, series: Series, note: str, run: Name | None = None) -> Trace:
        lines = [f"<b>{followed_by(as_text(run.text), run.marks) if run else self._names[series]}</b>", note]
        if run and self._panel.legend_title:
            lines.append(f"{as_text(self._panel.legend_title)} = {self._names[series]}")
        for letter, axis in (("x", self._panel.x), ("y", self._panel.y)):
            if axis.hover_format:
                lines.append(f"{as_text(axis.title)}: %{{{letter}:{axis.hover_format}}}")
        return {"hovertemplate": "<br>".join(filter(None, lines)) + "<extra></extra>"}


def _band(band: Band) -> Trace:
    around = np.column_stack([np.append(band.x, band.x[::-1]), np.append(band.low, band.high[::-1])])
    look = {"fill": "toself", "fillcolor": band.series.colour, "opacity": 0.2}
    return _columns(around) | look | {"mode": "none", "hoverinfo": "skip"}


def _columns(points: Floats) -> Trace:
    return dict(zip(("x", "y", "customdata"), points.T.astype("float32"), strict=False))


def _thresholds(thresholds: list[float | None]) -> object:
    """As text, so that the browser hands back exactly this number."""
    return np.array(["" if at is None else repr(at) for at in thresholds], dtype=str)[:, None]
