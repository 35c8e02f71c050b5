"""What all figures share."""

import colorsys
import html
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from copy import deepcopy
from itertools import count
from typing import Any

import plotly.graph_objects as go
import plotly.io

from hierviz.errors import InputError
from hierviz.evaluation.conditions import Conditional, marked

# Okabe and Ito's colours, without those that vanish on a light or a dark page. The next three stay as far
# from those as they are from each other, also without red or green cones.
_PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#785EF0",
    "#DDCC77",
    "#117733",
    "#AA4499",
    "#8C564B",
    "#B2182B",
)
# Each next multiple of this, around a circle, falls in the widest gap among those before it.
GOLDEN_TURN = 0.381966
NEUTRAL = "#888888"
LEGEND_BELOW = {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"}
_LONGEST, _LINE_PIXELS = 48, 17

Trace = dict[str, Any]
Colours = Mapping[str, str] | None
"""A user's choice for some runs, by title."""

# An SVG or a PNG has only the fonts that are installed. These are everywhere, and have the same widths.
PORTABLE_FONT = "Arial, Helvetica, 'Liberation Sans', sans-serif"
_AXIS = {"gridcolor": "#E6E6E6", "zerolinecolor": "#E6E6E6", "automargin": True, "title": {"standoff": 8}}
_TEMPLATE = {
    "font": {"color": "#222222", "family": PORTABLE_FONT, "size": 13},
    "paper_bgcolor": "white",
    "plot_bgcolor": "white",
    "xaxis": _AXIS,
    "yaxis": _AXIS,
    "legend": {"bgcolor": "rgba(0,0,0,0)", "font": {"size": 12}},
}


def figure_of(traces: list[Trace], layout: dict[str, Any]) -> go.Figure:
    """Without Plotly's checks, which take longer than all else on a page of many runs. Tests make them."""
    figure = go.Figure(traces, _template() | layout, _validate=False)
    # The caller's own changes need them, as they also expand shorthands such as title="…".
    for part in (figure, figure.layout, *figure.data):
        part._validate = True
    return figure


def empty_figure(layout: dict[str, Any]) -> go.Figure:
    """With Plotly's checks and shorthands."""
    return go.Figure(layout=_template() | layout)


def _template() -> dict[str, Any]:
    """Ours, unless the user has chosen one. Streamlit chooses one that only its charts can read."""
    is_chosen = plotly.io.templates.default not in ("plotly", "streamlit")
    return {} if is_chosen else {"template": {"layout": deepcopy(_TEMPLATE)}}


def axis_number(position: int) -> str:
    """As in "xaxis", "xaxis2" and so on."""
    return str(position + 1) if position else ""


def chart_config(image_format: str, name: str) -> dict[str, object]:
    """For Plotly in a browser. Left to itself, it offers to send the chart to its makers' cloud."""
    image = {"format": image_format, "filename": name, "scale": 3 if image_format == "png" else 1}
    return {"displaylogo": False, "showSendToCloud": False, "toImageButtonOptions": image}


def colour_at(position: int) -> str:
    """Past the palette, colours still differ, but colour-blind readers can't tell them all apart."""
    if position < len(_PALETTE):
        return _PALETTE[position]
    lightness = (0.42, 0.55, 0.68)[position % 3]
    return hex_colour(colorsys.hls_to_rgb(position * GOLDEN_TURN % 1, lightness, 0.6))


def colours_other_than(taken: Container[str]) -> Iterator[str]:
    return (colour for colour in map(colour_at, count()) if colour not in taken)


def colour_of(title: str, position: int, colours: Colours) -> str:
    """The one that the user chose, or else ours."""
    if colours is None:
        return colour_at(position)
    # matplotlib takes a tuple of channels too.
    if not isinstance(colours, Mapping) or not all(isinstance(one, str | tuple) for one in colours.values()):
        raise InputError('Give the colours by title, as in colours={"My model": "black"}.')
    return colours.get(title, colour_at(position))


def hex_colour(channels: Iterable[float]) -> str:
    """Both libraries read this form."""
    return "#" + "".join(f"{round(255 * channel):02X}" for channel in channels)


def as_text(name: str, longest: int = _LONGEST) -> str:
    """A user's name for a legend or a hover, where Plotly would read tags, %{fields} and $maths$."""
    return html.escape(_elided(name, longest), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def in_full(text: str) -> str:
    """`as_text`, however long it is."""
    return as_text(text, len(text))


def marked_text(text: str, *results: Conditional, letters: int | None = None) -> str:
    """`marked`, for a text that is escaped already. See `followed_by`."""
    return followed_by(text, marked("", *results), letters)


def followed_by(text: str, marks: str, letters: int | None = None) -> str:
    """An escaped text and its marks, which may name a user's column.

    Where the two are longer than `letters`, the marks go on lines of their own.

    >>> followed_by("Mine", " (mean of 2) (pooled by <b>)", 20)
    'Mine<br>(mean of 2)<br>(pooled by &lt;b&gt;)'
    """
    if letters is None or len(html.unescape(text) + marks) <= letters:
        return text + in_full(marks)
    lines: list[str] = []
    for mark in filter(None, re.split(r"(?<=\)) (?=\()", marks.strip())):
        if lines and len(lines[-1]) + len(mark) < letters:
            lines[-1] += f" {mark}"
        else:
            lines.append(mark)
    return "<br>".join([text, *map(in_full, lines)])


def text_height(texts: Iterable[str]) -> int:
    """Of the one with the most lines, in pixels."""
    return _LINE_PIXELS * (1 + max((text.count("<br>") for text in texts), default=0))


def as_distinct_texts(names: Iterable[str], longest: int = _LONGEST) -> dict[str, str]:
    """`as_text` of each, but `shortened` together."""
    return {name: in_full(text) for name, text in shortened(names, longest).items()}


def shortened(names: Iterable[str], longest: int) -> dict[str, str]:
    """Long names lose their middle. Those that would then look alike show the words in which they differ."""
    shown = {name: _elided(str(name), longest) for name in names}
    for group in _alike(shown):
        words = {name: re.findall(r"[^\s_/,]+", str(name)) for name in group}
        shared = set.intersection(*map(set, words.values()))
        for name in group:
            own = " ".join(word for word in words[name] if word not in shared)
            shown[name] = _elided(f"{str(name)[: longest // 3]}… {own}", longest)
    for group in _alike(shown):
        shown |= {name: f"{shown[name]} #{number}" for number, name in enumerate(group, 1)}
    return shown


def _alike(shown: dict[str, str]) -> list[list[str]]:
    groups: dict[str, list[str]] = {}
    for name, text in shown.items():
        groups.setdefault(text, []).append(name)
    return [group for group in groups.values() if len(group) > 1]


def _elided(name: str, longest: int) -> str:
    # Runs of one family tend to differ at the end.
    return name if len(name) <= longest else f"{name[: longest // 2]}…{name[1 - longest // 2 :]}"
