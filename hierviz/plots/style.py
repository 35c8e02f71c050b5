"""What all figures share."""

import html
from collections.abc import Iterable
from os.path import commonprefix
from typing import Any

from hierviz.analysis.evaluation import THRESHOLD
from hierviz.core.metrics import metric_named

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
    "#999999",
)
NEUTRAL = "#888888"
_LONGEST = 48

Trace = dict[str, Any]
"""Plotly checks a figure's traces far sooner when it gets them all at once."""


def chart_config(image_format: str, name: str) -> dict[str, object]:
    """For Plotly in a browser. Left to itself, it offers to send the chart to its makers' cloud."""
    image = {"format": image_format, "filename": name, "scale": 3 if image_format == "png" else 1}
    return {"displaylogo": False, "showSendToCloud": False, "toImageButtonOptions": image}


def colour_at(position: int) -> str:
    return _PALETTE[position % len(_PALETTE)]


def as_text(name: str, longest: int = _LONGEST) -> str:
    """A user's name for a legend or a hover, where Plotly would read tags, %{fields} and $maths$."""
    return html.escape(_elided(name, longest), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def as_distinct_texts(names: Iterable[str], longest: int = _LONGEST) -> dict[str, str]:
    """`as_text` of each, but long names that would look alike show the part where they differ."""
    shown = {name: str(name) for name in names}
    while True:
        alike: dict[str, list[str]] = {}
        for name, text in shown.items():
            alike.setdefault(_elided(text, longest), []).append(name)
        before = dict(shown)
        for group in alike.values():
            start = len(commonprefix([shown[name] for name in group])) - longest // 4  # noqa: RUF071 (not paths)
            if len(group) > 1 and start > 1:
                shown |= {name: f"…{shown[name][start:]}" for name in group}
        if shown == before:
            return {name: as_text(text, longest) for name, text in shown.items()}


def _elided(name: str, longest: int) -> str:
    # Runs of one family tend to differ at the end.
    return name if len(name) <= longest else f"{name[: longest // 2]}…{name[1 - longest // 2 :]}"


def axis_for(name: str) -> dict[str, object]:
    common = {"showgrid": True, "zeroline": False, "automargin": True}
    if name == THRESHOLD:
        return common | {"title": {"text": "Threshold τ"}}
    metric = metric_named(name)
    return common | {"title": {"text": metric.title}, "tickformat": "~%" if metric.is_fraction else ""}


def hover_lines(x: str, y: str) -> list[str]:
    """Lines of a hover template, for the axes that are metrics."""
    metrics = {axis: metric_named(name) for axis, name in (("x", x), ("y", y)) if name != THRESHOLD}
    return [f"{m.title}: %{{{axis}:{'.1%' if m.is_fraction else '.2f'}}}" for axis, m in metrics.items()]
