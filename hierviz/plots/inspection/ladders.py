"""One example under several runs."""

from collections.abc import Mapping

import plotly.graph_objects as go

from hierviz.core.operating_points import OperatingPoint
from hierviz.evaluation.any_run import AnyRun, threshold_of
from hierviz.inspection.ladders import ladders_across_runs
from hierviz.plots.inspection.looks import ANSWER_RING, LOOKS, finished, outcome_title, threshold_shapes
from hierviz.plots.style import Trace, as_distinct_texts, as_text, marked_text, text_height

_LETTERS = 32


def plot_ladders(
    evaluations: Mapping[str, AnyRun], example: int, threshold: OperatingPoint | float | None = None
) -> go.Figure:
    """Draws a bar for each run, divided into its answers to one example as the threshold rises.

    Args:
        evaluations: {title: an `Evaluation` or `Predictions`}. A run that lacks the example has no bar.
        example: Its number in the first run.
        threshold: It is a line across the bars. An `OperatingPoint` gives each run its own.

    Returns:
        A Plotly figure.

    >>> [trace.name for trace in hierviz.plots.plot_ladders(runs, 10, 0.8).data]
    ['Correct but coarser', 'No answer', 'Wrong']
    """
    rungs = ladders_across_runs(evaluations, example)
    names = as_distinct_texts(evaluations, _LETTERS)
    ticks = [marked_text(names[title], run, letters=_LETTERS) for title, run in evaluations.items()]
    rows = {title: row for row, title in enumerate(evaluations)}
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "width": 0.8,
            "y": [rows[title] for title in part["run"]],
            "base": part["low"].tolist(),
            "x": (part["high"] - part["low"]).tolist(),
            "text": [f"{look.sign} {as_text(name)}" for name in part["name"]],
            "customdata": part[["low", "high"]].to_numpy().tolist(),
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "textfont": {"color": "white", "size": 12},
            "marker": {"color": look.colour, "line": {"color": "white", "width": 1}},
            "name": outcome_title(outcome),
            "hovertemplate": "%{customdata[0]:.3f} to %{customdata[1]:.3f}: %{text}<extra></extra>",
        }
        for outcome, look in LOOKS.items()
        if len(part := rungs[rungs["outcome"] == outcome])
    ]
    layout = {
        "barmode": "overlay",
        "uniformtext": {"mode": "hide", "minsize": 10},
        "xaxis": {"title": {"text": "Threshold τ"}, "range": [0, 1]},
        "yaxis": {
            "tickvals": list(rows.values()),
            "ticktext": ticks,
            "range": [len(rows) - 0.5, -0.5],
            "automargin": True,
            "showgrid": False,
            "zeroline": False,
        },
        "shapes": [] if threshold is None else _thresholds(list(evaluations.values()), threshold),
        "height": 125 + max(32, text_height(ticks) + 6) * len(rows),
        "showlegend": True,
    }
    return finished(traces, layout)


def _thresholds(runs: list[AnyRun], point: OperatingPoint | float) -> list[Trace]:
    """One line across all the bars, or a stroke on each where their thresholds differ."""
    thresholds = [threshold_of(run, point) for run in runs]
    if len(set(thresholds)) == 1:
        return threshold_shapes(thresholds[0], "x")
    look = {"type": "line", "line": {"color": ANSWER_RING["color"], "width": 3}}
    return [
        look | {"x0": at, "x1": at, "y0": row - 0.5, "y1": row + 0.5} for row, at in enumerate(thresholds)
    ]
