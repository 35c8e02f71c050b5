"""A grid of panels in which each run has one colour and one entry in the legend."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from hierviz.core.arrays import Floats
from hierviz.plots.outlines import thinned
from hierviz.plots.style import NEUTRAL, axis_for, colour_at, hover_lines

_MOST_COLUMNS = 3
_ROW_PIXELS = 260


class Panels:
    def __init__(
        self,
        headings: Sequence[str],
        x: str,
        ys: Sequence[str],
        titles: Iterable[str],
        colours: Mapping[str, str] | None,
    ) -> None:
        """`headings` are escaped already. `ys` has each panel's metric; one metric has one scale."""
        self._columns = 2 if len(headings) == 4 else min(len(headings), _MOST_COLUMNS)
        rows, is_shared = -(-len(headings) // self._columns), len(set(ys)) == 1
        height = 130 + max(rows * _ROW_PIXELS, 310)
        self.figure: go.Figure = make_subplots(
            rows,
            self._columns,
            subplot_titles=headings,
            horizontal_spacing=0.03 if is_shared else 0.09,
            vertical_spacing=60 / height,
        )
        self.figure.update_annotations(font_size=13)
        self.figure.update_layout(
            height=height,
            hovermode="closest",
            margin={"l": 10, "r": 10, "t": 30, "b": 10},
            legend={"tracegroupgap": 0},
        )
        for panel, y in enumerate(ys):
            has_x_title, has_y_title = (
                panel >= len(ys) - self._columns,
                panel % self._columns == 0 or not is_shared,
            )
            across = axis_for(x) | {"matches": "x"} | ({} if has_x_title else {"title": None})
            up = axis_for(y) | {"matches": "y" if is_shared else None, "showticklabels": has_y_title}
            self.figure.update_xaxes(across, **self._place(panel))
            self.figure.update_yaxes(up | ({} if has_y_title else {"title": None}), **self._place(panel))
        self._x, self._ys = x, ys
        self._colours = {title: (colours or {}).get(title, colour_at(n)) for n, title in enumerate(titles)}
        self._in_legend: set[tuple[str, str]] = set()

    def _place(self, panel: int) -> dict[str, int]:
        return {"row": panel // self._columns + 1, "col": panel % self._columns + 1}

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
        self._draw(
            panel, title, name, points[thinned(points[:, :2])], note, mode="lines", line=look | {"dash": dash}
        )

    def marker(self, panel: int, title: str, name: str, points: Floats, note: str, symbol: str) -> None:
        look = {
            "color": self._colours[title],
            "symbol": symbol,
            "size": 11,
            "line": {"width": 2 * ("open" in symbol)},
        }
        self._draw(panel, title, name, points, note, mode="markers", marker=look)

    def _draw(self, panel: int, title: str, name: str, points: Floats, note: str, **look: Any) -> None:
        if (title, name) not in self._in_legend:
            # The entry is a trace of its own, so that it is a solid line whatever is drawn first.
            self._in_legend.add((title, name))
            self.key(name, legendgroup=self._group(title), mode="lines", line={"color": self._colours[title]})
        lines = [f"<b>{name}</b>", *[note] * bool(note), *hover_lines(self._x, self._ys[panel])]
        self.figure.add_scatter(
            **dict(zip(("x", "y", "customdata"), points.T.astype("float32"), strict=False)),
            name=name,
            legendgroup=self._group(title),
            showlegend=False,
            hovertemplate="<br>".join(lines) + "<extra></extra>",
            **look,
            **self._place(panel),
        )

    def band(self, panel: int, title: str, x: Floats, low: Floats, high: Floats) -> None:
        self.figure.add_scatter(
            x=np.append(x, x[::-1]),
            y=np.append(low, high[::-1]),
            fill="toself",
            fillcolor=self._colours[title],
            opacity=0.2,
            mode="none",
            hoverinfo="skip",
            legendgroup=self._group(title),
            showlegend=False,
            **self._place(panel),
        )

    def key(self, name: str, **look: Any) -> None:
        """An entry in the legend."""
        self.figure.add_scatter(x=[None], y=[None], name=name, **look)

    def _group(self, title: str) -> str:
        return str(list(self._colours).index(title))
