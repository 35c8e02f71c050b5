"""What the figures of examples and subtrees share."""

from typing import NamedTuple

import plotly.graph_objects as go

from hierviz.core.fronts import checked_threshold
from hierviz.evaluation.any_run import AnyRun
from hierviz.evaluation.wording import threshold_text
from hierviz.inspection.outcomes import OUTCOME_WORDS
from hierviz.plots.style import LEGEND_BELOW, NEUTRAL, Trace, figure_of, marked_text


class Look(NamedTuple):
    colour: str
    symbol: str
    sign: str
    """The symbol, for use in text."""


LOOKS = {
    "exact": Look("#009E73", "star", "★"),
    "coarser": Look("#2B8CCB", "circle", "●"),
    "root": Look(NEUTRAL, "square", "■"),
    "wrong": Look("#D55E00", "x", "✖"),
    # Without a label, no colour or shape may pass for one of those.
    "leaf": Look("#785EF0", "diamond", "◆"),
    "broader": Look("#B565A7", "triangle-up", "▲"),
}
ANSWER_RING = {"symbol": "circle-open", "size": 22, "color": "#E69F00", "line": {"width": 2.5}}


def outcome_marker(outcome: str, *, filled: bool = True) -> Trace:
    colour, symbol, _ = LOOKS[outcome]
    size = 14 if outcome == "exact" else 11
    return {
        "color": colour,
        "symbol": symbol if filled else f"{symbol}-open",
        "size": size,
        "line": {"width": 0.0 if filled else 1.5},
    }


def outcome_title(outcome: str) -> str:
    return OUTCOME_WORDS[outcome].capitalize()


def threshold_shapes(threshold: float | None, axis: str) -> list[Trace]:
    """A line across the whole plot, at this value of the axis "x" or "y"."""
    if threshold is None:
        return []
    threshold = checked_threshold(threshold, "threshold")
    other = "y" if axis == "x" else "x"
    beyond = {"textposition": "end", "xanchor": "center" if axis == "x" else "right", "yanchor": "bottom"}
    line = {
        "type": "line",
        f"{axis}0": threshold,
        f"{axis}1": threshold,
        f"{other}ref": "paper",
        f"{other}0": 0,
        f"{other}1": 1,
        "line": {"color": ANSWER_RING["color"], "width": 2, "dash": "dash"},
        "label": {"text": f"τ = {threshold_text(threshold)}", "textangle": 0, **beyond},
    }
    return [line]


def finished(traces: list[Trace], layout: Trace, *evaluations: AnyRun | None) -> go.Figure:
    """The figure, headed by whatever has to be said wherever these results are shown."""
    marks = marked_text("", *filter(None, evaluations))
    heading = {"text": marks.strip(), "font": {"size": 12}, "x": 0, "y": 1, "yanchor": "top", "pad": {"t": 4}}
    shared = {
        "title": heading,
        "hovermode": "closest",
        "margin": {"l": 10, "r": 10, "t": 28, "b": 10},
        "legend": LEGEND_BELOW | {"itemclick": False, "itemdoubleclick": False},
    }
    return figure_of(traces, shared | layout)
