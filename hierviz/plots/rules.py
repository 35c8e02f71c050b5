"""Runs under each rule of inference."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import cycle
from typing import Any, get_args

from hierviz.core.arrays import Floats
from hierviz.core.metric_names import axis_name
from hierviz.core.metrics import MetricLike
from hierviz.errors import InputError, check_titled
from hierviz.evaluation.any_run import AnyRun
from hierviz.evaluation.conditions import marked
from hierviz.evaluation.evaluation import Evaluation, checked
from hierviz.evaluation.kept import recent
from hierviz.evaluation.rule_curves import rule_curve
from hierviz.evaluation.rules import RULES, AnyRule, RuleLike, obstacle_to, rules_named
from hierviz.plots.curves import point_parts, series_of
from hierviz.plots.drawing import Axis, Dash, Dots, Drawing, Line, Name, Panel, Part, Series
from hierviz.plots.plotting import Plotted, Where, plotted
from hierviz.plots.sketches import cells_for, thinned
from hierviz.plots.style import Colours, colours_other_than

_DASHES = get_args(Dash)
_SYMBOLS = (
    "square",
    "diamond-open",
    "circle-open",
    "star",
    "triangle-down",
    "x",
    "triangle-up",
    "cross",
    "square-open",
)


def plot_rules(
    evaluations: Mapping[str, Evaluation],
    rules: Iterable[RuleLike] | None = None,
    x: MetricLike = "recall",
    y: MetricLike = "correct",
    *,
    colours: Colours = None,
    ax: Where = None,
) -> Plotted:
    """Draws a panel for each run, with a curve or a point for each rule of inference.

    The run's usual curve, that of the rule "threshold", has the run's colour. Each other rule has its own.

    Args:
        evaluations: {title: evaluation}.
        rules: By name, or your own. By default, all of hierviz's. One that a run can't serve is left out.
        x, y: Each is a metric, by its name or as your own `Metric`.
        colours, ax: As for `plot_curves`, with axes for each run.

    Returns:
        A Plotly figure, or with `ax` the axes.

    >>> figure = hierviz.plots.plot_rules({"Mine": ev}, ["threshold", "expected_recall"])
    >>> [trace.name for trace in figure.data]
    ['Threshold: Mine', 'Expected recall']
    """
    return plotted(rules_drawing(evaluations, rules, x, y, colours), ax)


def rules_drawing(
    evaluations: Mapping[str, Evaluation],
    rules: Iterable[RuleLike] | None,
    x: MetricLike,
    y: MetricLike,
    colours: Colours,
) -> Drawing:
    chosen = rules_named(RULES if rules is None else rules)
    every = list(dict.fromkeys([*RULES.values(), *chosen]))
    check_titled(evaluations, AnyRun, "evaluations", "evaluation")
    if not evaluations:
        raise InputError("Give at least one evaluation, as each has a panel.")
    runs = series_of({title: marked("", run) for title, run in evaluations.items()}, colours)
    unused = colours_other_than({series.colour for series in runs.values()})
    others = {
        rule.name: Series(number, Name(rule.title), next(unused), has_default_colour=True)
        for number, rule in enumerate(every[1:], len(runs))
    }
    # A rule looks the same whichever others are chosen.
    dashes, symbols = cycle(_DASHES), cycle(_SYMBOLS)
    looks: dict[str, Any] = {rule.name: next(dashes if rule.parameter else symbols) for rule in every}
    cells, panels = cells_for(len(_DASHES) * 2 * len(evaluations)), []
    for own, evaluation in zip(runs.values(), evaluations.values(), strict=True):
        parts: list[Part] = []
        for rule in every:
            if rule not in chosen or obstacle_to(checked(evaluation).predictions, rule):
                continue
            usual = replace(own, name=Name(f"{rule.title}: {own.name.text}", own.name.marks))
            series, points = others.get(rule.name, usual), _rule_points(evaluation, rule, x, y, cells)
            if not rule.parameter:
                parts.append(Dots(series, points, symbol=looks[rule.name]))
            elif evaluation.predictions.readout.is_given:
                parts += point_parts(own, [evaluation], x, y)
            else:
                parts.append(Line(series, points, dash=looks[rule.name], parameter=rule.parameter))
        panels.append(Panel(Axis.of(x), Axis.of(y), tuple(parts), own.name))
    return Drawing(tuple(panels))


@recent(4 * len(RULES))
def _rule_points(evaluation: Evaluation, rule: AnyRule, x: MetricLike, y: MetricLike, cells: int) -> Floats:
    curve = rule_curve(evaluation, rule, x, y)
    axes = [axis_name(x), axis_name(y)]
    points = curve[[*axes, "parameter"] if rule.parameter else axes].to_numpy()
    return points[thinned(points[:, :2], cells)]
