"""What all figures share."""

import html

from hierviz.analysis.evaluation import THRESHOLD
from hierviz.core.metrics import metric_named

# Okabe and Ito's colours, then Paul Tol's, without those that vanish on a light or a dark page.
_PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#999933",
    "#AA4499",
    "#44AA99",
    "#CC6677",
    "#8877DD",
    "#999999",
)
NEUTRAL = "#888888"


def chart_config(image_format: str, name: str) -> dict[str, object]:
    """For Plotly in a browser. Left to itself, it offers to send the chart to its makers' cloud."""
    image = {"format": image_format, "filename": name, "scale": 3 if image_format == "png" else 1}
    return {"displaylogo": False, "showSendToCloud": False, "toImageButtonOptions": image}


def colour_at(position: int) -> str:
    return _PALETTE[position % len(_PALETTE)]


def as_text(name: str, longest: int = 48) -> str:
    """A user's name for a legend or a hover, where Plotly would read tags, %{fields} and $maths$."""
    if len(name) > longest:
        # Runs of one family tend to differ at the end.
        name = f"{name[: longest // 2]}…{name[1 - longest // 2 :]}"
    return html.escape(name, quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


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
