"""Curves of several runs in one figure."""

from collections.abc import Iterable, Mapping

import numpy as np

from hierviz.core.arrays import Floats
from hierviz.core.curves import THRESHOLD
from hierviz.core.fronts import MAJORITY
from hierviz.core.metrics import MetricLike
from hierviz.core.operating_points import OperatingPoint
from hierviz.errors import check_titled
from hierviz.evaluation.any_run import AnyRun, threshold_of
from hierviz.evaluation.conditions import marked
from hierviz.plots.drawing import Axis, Dots, Drawing, Handles, Line, Mark, Marks, Name, Panel, Part, Series
from hierviz.plots.plotting import Plotted, Where, plotted
from hierviz.plots.sketches import Sketch, cells_for, is_one_point, point_at, sketch
from hierviz.plots.style import Colours, colour_of

_MOST_MARKED = 24


def plot_curves(
    evaluations: Mapping[str, AnyRun],
    x: MetricLike = "recall",
    y: MetricLike = "correct",
    *,
    threshold: OperatingPoint | float | None = None,
    colours: Colours = None,
    ax: Where = None,
) -> Plotted:
    """Draws a curve for each run: one metric against another, or against the threshold.

    Lines are solid for τ ≥ 0.5 and dashed below. Marks show τ = 0.5 and the most confident leaf. A run with
    one answer for each example is a labelled point. Points are thinned for drawing only; `Evaluation.curve`
    has all.

    Args:
        evaluations: {title: evaluation}. A run may be `Predictions` where the axes need no labels, as with
            x="threshold" and y="answer_rate".
        x, y: Each is a metric, by its name or as your own `Metric`, or "threshold".
        threshold: It is marked on each curve. An `OperatingPoint` gives each run its own.
        colours: {title: colour}, for any of the runs.
        ax: Draws with matplotlib in place of Plotly. It is axes for each panel, here one, or an empty
            `Figure`, which gets the panels and the height that they need.

    Returns:
        A Plotly figure. With `ax`, the axes: one, or an array where there are several panels.

    >>> figure = hierviz.plots.plot_curves(runs, threshold=0.8)
    >>> [trace.name for trace in figure.data if trace.showlegend]
    ['Plain', 'Sharp (T = 0.5)']
    """
    return plotted(curves_drawing(evaluations, x, y, colours, threshold), ax)


def curves_drawing(
    evaluations: Mapping[str, AnyRun],
    x: MetricLike,
    y: MetricLike,
    colours: Colours,
    threshold: OperatingPoint | float | None = None,
    *,
    is_light: bool = False,
    legend_title: str = "",
) -> Drawing:
    """A light one is quicker to draw. It has no handles for the pointer, and with many runs no marks."""
    check_titled(evaluations, AnyRun, "evaluations", "evaluation")
    parts: list[Part] = []
    every = series_of({title: marked("", run) for title, run in evaluations.items()}, colours)
    for series, run in zip(every.values(), evaluations.values(), strict=True):
        if is_one_point(run):
            parts += point_parts(series, [run], x, y)
            continue
        shape = sketch(run, x, y, cells_for(len(evaluations)))
        parts += curve_parts(series, shape)
        if not is_light:
            parts.append(Handles(series, shape.handles))
        marks = [Mark("majority", shape.majority, MAJORITY)] if shape.majority else []
        marks += [Mark("leaf", shape.leaf)] if shape.leaf else []
        marks += chosen_marks([run], x, y, threshold)
        if marks and not (is_light and len(evaluations) > _MOST_MARKED):
            parts.append(Marks(series, tuple(marks)))
    return Drawing((Panel(Axis.of(x), Axis.of(y), tuple(parts), legend_title=legend_title),), "single")


def series_of(marks: Mapping[str, str], colours: Colours) -> dict[str, Series]:
    """For each {title: its marks}."""
    return {
        title: Series(
            number,
            Name(str(title), own),
            colour_of(title, number, colours),
            has_default_colour=title not in (colours or {}),
        )
        for number, (title, own) in enumerate(marks.items())
    }


def curve_parts(series: Series, shape: Sketch) -> list[Line]:
    return [Line(series, shape.solid), Line(series, shape.dashed, is_below_majority=True)]


def point_parts(series: Series, runs: Iterable[AnyRun], x: MetricLike, y: MetricLike) -> list[Line | Dots]:
    """For runs that are one point. Against the threshold, a level line shows that it holds at any below 1."""
    points = np.array([point for run in runs if (point := point_at(run, x, y, 0))]).reshape(-1, 2)
    parts: list[Line | Dots] = [labelled_dots(series, points)]
    if THRESHOLD in (x, y):
        ends = np.where([x == THRESHOLD, y == THRESHOLD], 1, points)
        parts += [Line(series, np.stack(pair)) for pair in zip(points, ends, strict=True)]
    return parts


def labelled_dots(series: Series, points: Floats, interval: tuple[float, float] | None = None) -> Dots:
    """On a screen, its symbol is none of those that mark a curve."""
    return Dots(series, points, symbol="cross", is_labelled=len(points) > 0, interval=interval)


def chosen_marks(
    runs: Iterable[AnyRun], x: MetricLike, y: MetricLike, point: OperatingPoint | float | None
) -> list[Mark]:
    """For each run that reaches the point."""
    if point is None:
        return []
    thresholds = [(run, threshold_of(run, point)) for run in runs]
    return [Mark("chosen", found, at) for run, at in thresholds if (found := point_at(run, x, y, at))]
