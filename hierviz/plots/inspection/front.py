"""One example's front, as a staircase of confidence against information."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from hierviz.evaluation.any_run import AnyRun, predictions_in
from hierviz.evaluation.kept import recent
from hierviz.inspection.ladders import ladder, rung_at, threshold_within
from hierviz.inspection.one_row import example_nodes
from hierviz.plots.inspection.looks import (
    ANSWER_RING,
    finished,
    outcome_marker,
    outcome_title,
    threshold_shapes,
)
from hierviz.plots.style import NEUTRAL, Trace, as_text

_CELLS = 120
_LONGEST_NAME = 22
_TOP = 1.2
# The plot's rough size in pixels, and a name's, to keep names apart.
_WIDTH, _HEIGHT, _LETTER, _LINE = 500, 210, 6.5, 15
_HOVER = "<b>%{customdata[1]}</b><br>Confidence: %{y:.3f}<br>Information: %{x:.2f} bits<extra></extra>"


def plot_front(evaluation: AnyRun, example: int, threshold: float | None = None) -> go.Figure:
    """Draws one example's front as confidence against information, and faintly the nodes that it dominates.

    A marker's shape and colour give its outcome. Under a rule with a dial of its own, the line joins the
    answers in turn, and the threshold has no line.

    Args:
        evaluation: An `Evaluation` or `Predictions`.
        example: Its number.
        threshold: It is a line, and a ring marks its answer.

    Returns:
        A Plotly figure.

    >>> [name.text for name in hierviz.plots.plot_front(ev, 0).layout.annotations]
    ['tiger', 'cat', 'mammal', 'animal']
    """
    rungs, fronts = ladder(evaluation, example), predictions_in(evaluation)._fronts
    answer = None if threshold is None else rung_at(evaluation, example, threshold)
    most = float(evaluation.tree.information.max()) or 1.0
    # With room for a name beyond the last node.
    right = most / (1 - (_LETTER * min(max(map(len, rungs["name"])), _LONGEST_NAME) + 20) / _WIDTH)
    stairs = {
        "x": [*rungs["information"], rungs["information"].iloc[-1]],
        "y": [*rungs["high"], fronts.min_threshold],
        "mode": "lines",
        "line": {"shape": "vh", "color": NEUTRAL, "width": 2},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    has_dial = fronts.dials is not None
    if has_dial:
        stairs |= {"x": rungs["information"].tolist(), "y": rungs["confidence"].tolist()}
        stairs["line"] = {"color": NEUTRAL, "width": 2}
    traces = [_dominated(evaluation, example, most), stairs]
    traces += [_steps(str(outcome), part) for outcome, part in rungs.groupby("outcome", sort=False)]
    if answer is not None:
        at = {"x": [rungs["information"][answer]], "y": [rungs["confidence"][answer]]}
        traces.append(at | {"mode": "markers", "marker": ANSWER_RING, "name": "Answer", "hoverinfo": "skip"})
    layout = {
        "xaxis": {
            "title": {"text": "Information (bits)"},
            "range": [-0.04 * most, right],
            "zeroline": False,
        },
        "yaxis": {"title": {"text": "Confidence"}, "range": [-0.05, _TOP], "tickvals": np.arange(5) / 4},
        "annotations": _names(rungs, answer, right),
        "shapes": threshold_shapes(None if has_dial else threshold, "y"),
        "height": 330,
    }
    return finished(traces, layout, evaluation)


@recent(1)
def _dominated(evaluation: AnyRun, example: int, most: float) -> Trace:
    nodes = example_nodes(evaluation, example)
    nodes = nodes[~nodes["on_front"]]
    # Of the many that fall on one spot, the most confident stands for all.
    spots = (nodes[["information", "confidence"]] * [_CELLS / most, _CELLS]).round()
    nodes = nodes[~spots.duplicated()]
    return {
        "x": nodes["information"].to_numpy("float32"),
        "y": nodes["confidence"].to_numpy("float32"),
        "customdata": [["", as_text(name)] for name in nodes["name"]],
        "mode": "markers",
        "marker": {"color": NEUTRAL, "size": 5, "opacity": 0.35},
        "name": "Dominated" if predictions_in(evaluation)._fronts.dials is None else "Never the answer",
        "hovertemplate": _HOVER,
    }


def _steps(outcome: str, rungs: pd.DataFrame) -> Trace:
    return {
        "x": rungs["information"].tolist(),
        "y": rungs["confidence"].tolist(),
        "customdata": [
            [repr(threshold_within(low, high)), as_text(name)]
            for low, high, name in zip(rungs["low"], rungs["high"], rungs["name"], strict=True)
        ],
        "mode": "markers",
        "marker": outcome_marker(outcome),
        "name": outcome_title(outcome),
        "hovertemplate": _HOVER,
    }


def _names(rungs: pd.DataFrame, answer: int | None, limit: float) -> list[Trace]:
    """Above and right of a front there is nothing, so a name rises until it is clear of those before it."""
    xs, ys = rungs["information"] / limit * _WIDTH + 10, rungs["confidence"] / _TOP * _HEIGHT
    placed: list[tuple[float, float, float]] = []
    names = []
    for row in sorted(ys.dropna().index, key=lambda row: (row != answer, -row)):
        name: Any = rungs["name"][row]
        left, right = xs[row], xs[row] + _LETTER * min(len(name), _LONGEST_NAME) + 4
        for y in np.arange(ys[row] + 12, _HEIGHT + _LINE, 4):
            if all(right < start or end < left or abs(y - level) >= _LINE for start, end, level in placed):
                placed.append((left, right, y))
                text = as_text(name, _LONGEST_NAME)
                names.append(
                    {
                        "x": rungs["information"][row],
                        "y": rungs["confidence"][row],
                        "text": f"<b>{text}</b>" if row == answer else text,
                        "xanchor": "left",
                        "ax": 8,
                        "ay": ys[row] - y,
                        "standoff": 6,
                        "arrowcolor": NEUTRAL,
                        "arrowwidth": 0.6,
                        "borderpad": 0,
                        "font": {"size": 12},
                    }
                )
                break
    return names
