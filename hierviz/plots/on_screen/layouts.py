"""Where Plotly puts the panels, headings and legends of a drawing."""

import html
from collections.abc import Mapping
from math import ceil
from typing import Any

from hierviz.plots.drawing import Axis, Drawing, Line, Series
from hierviz.plots.style import (
    LEGEND_BELOW,
    NEUTRAL,
    as_distinct_texts,
    as_text,
    axis_number,
    followed_by,
    text_height,
)

Layout = dict[str, Any]

# In pixels. The gap between rows holds tick labels, and a heading besides.
_ONLY_ROW, _ROW, _GAP, _MARGINS, _LEGEND_ROW = 330, 200, 45, 60, 20
_PAIR_ROW, _PAIR_GAP = 250, 78
_PAIR_SPANS = (0, 0.57), (0.62, 1)
_MOST_WHOLE_TICKS = 7
_CHARACTERS_ACROSS = 145
_HEADING_LETTERS = {1: 90, 2: 48, 3: 36}
"""By the number of columns."""
_BESIDE_TICKS = _HEADING_LETTERS | {3: 28}
"""The same, where each panel has its own y axis."""


def layout_of(drawing: Drawing, names: Mapping[Series, str]) -> Layout:
    match drawing.arrangement:
        case "single":
            layout = _single(drawing)
        case "grid":
            layout = _grid(drawing, names)
        case "pairs":
            layout = _pairs(drawing)
    if not any(isinstance(part, Line) for part in drawing.parts()):
        # Around a lone point, Plotly would show 100% to either side.
        for name in filter(lambda name: name.startswith(("xaxis", "yaxis")), layout):
            layout[name]["rangemode"] = "tozero"
    return layout | {"hovermode": "closest", "showlegend": drawing.has_legend}


def _single(drawing: Drawing) -> Layout:
    (panel,) = drawing.panels
    key = {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"}
    return {
        "xaxis": _axis(panel.x),
        "yaxis": _axis(panel.y),
        "margin": {"l": 10, "r": 10, "t": 40, "b": 10},
        "legend": _legend(panel.legend_title),
        "legend2": key | {"itemclick": False, "itemdoubleclick": False},
        # A reader's zoom outlasts a new threshold, but not new axes.
        "uirevision": f"{panel.x.title} {panel.y.title}",
    }


def _grid(drawing: Drawing, names: Mapping[Series, str]) -> Layout:
    count, columns, rows = len(drawing.panels), drawing.columns, drawing.rows
    is_shared = drawing.has_one_scale
    headings = _headings(drawing, _HEADING_LETTERS[columns] if is_shared else _BESIDE_TICKS[columns])
    gap, above = _GAP + text_height(headings), 13 + text_height(headings[:columns])
    height = _ONLY_ROW if rows == 1 else rows * (_ROW + gap) - gap
    layout: Layout = {"annotations": []}
    for position, (panel, heading) in enumerate(zip(drawing.panels, headings, strict=True)):
        (row, column), number = divmod(position, columns), axis_number(position)
        left, right = _span(column, columns, 0.03 if is_shared else 0.11)
        bottom, top = _span(rows - 1 - row, rows, gap / height)
        across = _axis(panel.x) | {"domain": [left, right], "anchor": f"y{number}"}
        up = _axis(panel.y) | {"domain": [bottom, top], "anchor": f"x{number}"}
        if position:
            across["matches"] = "x"
        if position and is_shared:
            up["matches"] = "y"
        if position < count - columns:
            del across["title"]
        if column and is_shared:
            del up["title"]
            up["showticklabels"] = False
        layout |= {f"xaxis{number}": across, f"yaxis{number}": up}
        if heading:
            layout["annotations"].append(_heading(heading, (left + right) / 2, top, "center"))

    layout["legend"] = _legend(drawing.panels[0].legend_title)
    if count > 1:
        # Beside several panels, long names would leave them no room.
        layout["legend"] |= LEGEND_BELOW
        height += _legend_height([names[part.series] for part in drawing.legend(0)])
    return layout | {"height": height + above + _MARGINS, "margin": {"l": 10, "r": 10, "t": above, "b": 10}}


def _pairs(drawing: Drawing) -> Layout:
    headings = _headings(drawing, _HEADING_LETTERS[1])
    gap, above = _PAIR_GAP + text_height(headings), 18 + text_height(headings[:1])
    height = drawing.rows * (_PAIR_ROW + gap) - gap
    layout: Layout = {"annotations": []}
    for position, (panel, heading) in enumerate(zip(drawing.panels, headings, strict=True)):
        (row, column), number = divmod(position, 2), axis_number(position)
        bottom, top = _span(drawing.rows - 1 - row, drawing.rows, gap / height)
        layout[f"xaxis{number}"] = _axis(panel.x) | {"domain": _PAIR_SPANS[column], "anchor": f"y{number}"}
        layout[f"yaxis{number}"] = _axis(panel.y) | {"domain": [bottom, top], "anchor": f"x{number}"}
        if column:
            layout[f"yaxis{number}"]["side"] = "right"
            continue
        layout["annotations"].append(_heading(f"<b>{heading}</b>", 0, top, "left") | {"yshift": 4})
        # Curves leave the lower left corner free.
        place = {"x": 0.005, "y": bottom, "yanchor": "bottom", "bgcolor": "rgba(0,0,0,0)"}
        layout[f"legend{row + 2}"] = _legend(panel.legend_title) | place
    return layout | {"height": height + above + 55, "margin": {"l": 10, "r": 10, "t": above, "b": 55}}


def _axis(axis: Axis) -> Layout:
    layout = {"title": {"text": as_text(axis.title)}, "showgrid": True, "zeroline": False, "automargin": True}
    if axis.log_ticks:
        digits = ",d" if axis.whole_numbers else "~g"
        return layout | {"type": "log", "tickvals": axis.log_ticks, "tickformat": digits}
    if axis.whole_numbers:
        return layout | {"nticks": min(axis.whole_numbers, _MOST_WHOLE_TICKS), "separatethousands": True}
    if axis.is_difference:
        signed = "+~%" if axis.is_fraction else "+"
        zero = {"rangemode": "tozero", "zeroline": True, "zerolinecolor": NEUTRAL}
        return layout | zero | {"tickformat": signed, "labelalias": {"+0%": "0%", "+0": "0"}}
    return layout | {"tickformat": "~%" if axis.is_fraction else ""}


def _headings(drawing: Drawing, letters: int) -> list[str]:
    short = as_distinct_texts((panel.heading.text for panel in drawing.panels), letters)
    return [followed_by(short[panel.heading.text], panel.heading.marks, letters) for panel in drawing.panels]


def _heading(text: str, x: float, y: float, anchor: str) -> Layout:
    place = {"x": x, "y": y, "xref": "paper", "yref": "paper", "xanchor": anchor, "yanchor": "bottom"}
    return {"text": text, "showarrow": False, "align": anchor, "font": {"size": 13}, **place}


def _legend(title: str) -> Layout:
    return {"tracegroupgap": 0} | ({"title": {"text": as_text(title)}} if title else {})


def _legend_height(names: list[str]) -> int:
    """An estimate: Plotly makes the room that is really needed, and the panels get the rest."""
    widest = 8 + max((len(html.unescape(name)) for name in names), default=0)
    return _LEGEND_ROW * ceil(len(names) / max(_CHARACTERS_ACROSS // widest, 1))


def _span(place: int, count: int, gap: float) -> tuple[float, float]:
    pitch = (1 + gap) / count
    return place * pitch, min((place + 1) * pitch - gap, 1)
