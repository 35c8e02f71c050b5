"""A grid of panels in which each run has one colour and one entry in the legend."""

import html
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np
import plotly.graph_objects as go

from hierviz.core.arrays import Floats
from hierviz.plots.style import (
    LEGEND_BELOW,
    NEUTRAL,
    Trace,
    axis_for,
    colour_at,
    figure_of,
    hover_lines,
    text_height,
)

_MOST_COLUMNS = 3
# In pixels. The gap between rows holds tick labels, and a heading besides.
_ONLY_ROW, _ROW, _GAP, _MARGINS, _LEGEND_ROW = 330, 200, 45, 60, 20
_CHARACTERS_ACROSS = 145


class Panels:
    """Draw into it, and then take `figure`."""

    def __init__(
        self,
        headings: Sequence[str],
        x: str,
        ys: Sequence[str],
        titles: Iterable[str],
        colours: Mapping[str, str] | None,
        *,
        has_legend: bool = True,
    ) -> None:
        """`headings` are escaped already. `ys` has each panel's metric; one metric has one scale."""
        self._headings, self._x, self._ys, self._has_legend = headings, x, ys, has_legend
        self._colours = {title: (colours or {}).get(title, colour_at(n)) for n, title in enumerate(titles)}
        self._traces: list[Trace] = []
        self._keys: dict[tuple[str, str], Trace] = {}

    def line(
        self,
        panel: int,
        title: str,
        name: str,
        points: Floats,
        *,
        note: str = "",
        dash: str = "solid",
        faint: bool = False,
    ) -> None:
        """A third column of `points` is `%{customdata}` in the `note`."""
        look = {"color": NEUTRAL, "width": 1.2} if faint else {"color": self._colours[title], "width": 2.2}
        self._draw(panel, title, name, points, note, mode="lines", line=look | {"dash": dash})

    def marker(self, panel: int, title: str, name: str, points: Floats, note: str, symbol: str) -> None:
        edge = {"width": 2 * ("open" in symbol)}
        look = {"color": self._colours[title], "symbol": symbol, "size": 11, "line": edge}
        self._draw(panel, title, name, points, note, mode="markers", marker=look)

    def _draw(self, panel: int, title: str, name: str, points: Floats, note: str, **look: Any) -> None:
        # The entry is a trace of its own, so that it is a solid line whatever is drawn first.
        self.key(name, title, mode="lines", line={"color": self._colours[title]})
        lines = filter(None, [f"<b>{name}</b>", note, *hover_lines(self._x, self._ys[panel])])
        self._add(
            panel, title, points.T, name=name, hovertemplate="<br>".join(lines) + "<extra></extra>", **look
        )

    def band(self, panel: int, title: str, x: Floats, low: Floats, high: Floats) -> None:
        around = np.stack([np.append(x, x[::-1]), np.append(low, high[::-1])])
        look = {"fill": "toself", "fillcolor": self._colours[title], "opacity": 0.2}
        self._add(panel, title, around, mode="none", hoverinfo="skip", **look)

    def _add(self, panel: int, title: str, rows: Floats, **look: Any) -> None:
        self._traces.append(
            dict(zip(("x", "y", "customdata"), rows.astype("float32"), strict=False))
            | {"xaxis": f"x{_number(panel)}", "yaxis": f"y{_number(panel)}"}
            | {"legendgroup": self._group(title), "showlegend": False, **look}
        )

    def key(self, name: str, title: str, **look: Any) -> None:
        """An entry in the legend. Of those with one name and title, only the first counts."""
        if self._has_legend:
            entry = {"x": [None], "y": [None], "name": name, "legendgroup": self._group(title), **look}
            self._keys.setdefault((title, name), entry)

    def _group(self, title: str) -> str:
        return str(list(self._colours).index(title))

    @cached_property
    def figure(self) -> go.Figure:
        count, is_shared = len(self._ys), len(set(self._ys)) == 1
        columns = 2 if count == 4 else min(count, _MOST_COLUMNS)
        rows = ceil(count / columns)
        gap, above = _GAP + text_height(self._headings), 13 + text_height(self._headings[:columns])
        height = _ONLY_ROW if rows == 1 else rows * (_ROW + gap) - gap
        layout: dict[str, Any] = {}
        for panel, (heading, y) in enumerate(zip(self._headings, self._ys, strict=True)):
            row, column = divmod(panel, columns)
            left, right = _span(column, columns, 0.03 if is_shared else 0.11)
            bottom, top = _span(rows - 1 - row, rows, gap / height)
            across = axis_for(self._x) | {"domain": [left, right], "anchor": f"y{_number(panel)}"}
            up = axis_for(y) | {"domain": [bottom, top], "anchor": f"x{_number(panel)}"}
            if panel:
                across["matches"] = "x"
            if panel and is_shared:
                up["matches"] = "y"
            if panel < count - columns:
                del across["title"]
            if column and is_shared:
                del up["title"]
                up["showticklabels"] = False
            layout |= {f"xaxis{_number(panel)}": across, f"yaxis{_number(panel)}": up}
            place = {"x": (left + right) / 2, "y": top, "xref": "paper", "yref": "paper"}
            look = {"xanchor": "center", "yanchor": "bottom", "showarrow": False, "font": {"size": 13}}
            if heading:
                layout.setdefault("annotations", []).append({"text": heading, **place, **look})

        legend: dict[str, object] = {"tracegroupgap": 0}
        if count > 1:
            # Beside several panels, long names would leave them no room.
            legend |= LEGEND_BELOW
            height += self._legend_height()
        layout |= {"legend": legend, "showlegend": self._has_legend, "height": height + above + _MARGINS}
        layout |= {"hovermode": "closest", "margin": {"l": 10, "r": 10, "t": above, "b": 10}}
        return figure_of([*self._keys.values(), *self._traces], layout)

    def _legend_height(self) -> int:
        """An estimate: Plotly makes the room that is really needed, and the panels get the rest."""
        widest = 8 + max((len(html.unescape(name)) for _, name in self._keys), default=0)
        return _LEGEND_ROW * ceil(len(self._keys) / max(_CHARACTERS_ACROSS // widest, 1))


def _number(panel: int) -> str:
    return str(panel + 1) if panel else ""


def _span(place: int, count: int, gap: float) -> tuple[float, float]:
    pitch = (1 + gap) / count
    return place * pitch, min((place + 1) * pitch - gap, 1)
