"""The figures of a comparison."""

from collections.abc import Iterable, Mapping
from itertools import cycle

import numpy as np
import plotly.graph_objects as go

from hierviz.analysis.comparison.comparisons import Comparison, group_title
from hierviz.analysis.comparison.differences import Differences
from hierviz.analysis.comparison.rules import RULES, obstacle_to, rule_curve
from hierviz.analysis.comparison.weighted import AREAS
from hierviz.analysis.evaluation import Evaluation
from hierviz.analysis.wording import marked
from hierviz.core.metrics import metric_named
from hierviz.errors import InputError, choose
from hierviz.plots.outlines import outline
from hierviz.plots.panels import Panels
from hierviz.plots.style import NEUTRAL, as_text

Colours = Mapping[str, str] | None

_DASHES = ("solid", "dash", "dot", "dashdot")
_SYMBOLS = ("square", "diamond-open", "circle-open", "star", "triangle-down", "x")


def plot_comparison(
    comparison: Comparison, y: str | None = None, *, multiples: bool = False, colours: Colours = None
) -> go.Figure:
    """The runs' "correct" or "precision" against recall: by default both, side by side.

    A single run shows its exact curve, dashed below τ = 0.5. A group shows the mean of its seeds' envelopes,
    with a band of one standard deviation. With `multiples`, each run has a panel, over the baseline in grey.
    """
    titles = list(comparison.runs)
    if y is not None:
        choose(AREAS, y, "comparison of")
    if not multiples:
        ys = [y] if y else list(AREAS)
        panels = Panels([""] * len(ys), "recall", ys, titles, colours)
        for panel, metric in enumerate(ys):
            for title in titles:
                _draw_run(panels, panel, comparison, title, metric)
        return panels.figure

    y = y or "correct"
    headings = [_name(comparison, title, 30) for title in titles]
    panels = Panels(headings, "recall", [y] * len(titles), titles, colours)
    for panel, title in enumerate(titles):
        if title != comparison.baseline:
            _draw_run(panels, panel, comparison, comparison.baseline, y, faint=True)
        _draw_run(panels, panel, comparison, title, y)
    return panels.figure.update_layout(showlegend=False)


def plot_splits(
    comparisons: Mapping[str, Comparison], y: str = "correct", *, colours: Colours = None
) -> go.Figure:
    """A panel for each {split: comparison}, all on one scale."""
    if not comparisons:
        raise InputError('Give a comparison for each split, as in {"Seen": one, "Unseen": another}.')
    titles = dict.fromkeys(title for comparison in comparisons.values() for title in comparison.runs)
    panels = Panels(
        [as_text(split) for split in comparisons], "recall", [y] * len(comparisons), titles, colours
    )
    for panel, comparison in enumerate(comparisons.values()):
        for title in comparison.runs:
            _draw_run(panels, panel, comparison, title, y)
    return panels.figure


def _name(comparison: Comparison, title: str, longest: int = 48) -> str:
    return group_title(as_text(title, longest), comparison.runs[title])


def _draw_run(
    panels: Panels, panel: int, comparison: Comparison, title: str, y: str, faint: bool = False
) -> None:
    seeds, name = comparison.runs[title], _name(comparison, title)
    if len(seeds) == 1:
        shape = outline(seeds[0], "recall", y)
        panels.line(panel, title, name, shape.solid, faint=faint)
        panels.line(panel, title, name, shape.dashed, faint=faint, dash="dash")
        return
    recall, mean, spread = comparison.envelope(title, y).to_numpy().T
    if not faint:
        panels.band(panel, title, recall, mean - spread, mean + spread)
    panels.line(panel, title, name, np.column_stack([recall, mean]), faint=faint)


def plot_differences(
    comparison: Comparison, differences: Differences, y: str | None = None, *, colours: Colours = None
) -> go.Figure:
    """Each run minus the baseline along recall, with its band: "correct", "precision", or by default both."""
    ys = [y] if y else list(AREAS)
    panels = Panels([""] * len(ys), "recall", ys, comparison.runs, colours)
    for panel, metric in enumerate(ys):
        for title in differences.titles:
            recall, gap, low, high = differences.along_recall(title, metric).to_numpy().T
            panels.band(panel, title, recall, low, high)
            name = _name(comparison, title)
            panels.line(panel, title, name, np.column_stack([recall, gap]), note="Minus the baseline")
        axis = f"{metric_named(metric).title}, minus<br>{_name(comparison, differences.baseline, 28)}"
        panels.figure.update_yaxes(
            title_text=axis, tickformat="+~%", zeroline=True, zerolinecolor=NEUTRAL, row=1, col=panel + 1
        )
    return panels.figure


def plot_rules(
    evaluations: Mapping[str, Evaluation],
    rules: Iterable[str] | None = None,
    x: str = "recall",
    y: str = "correct",
    *,
    colours: Colours = None,
) -> go.Figure:
    """Each run under each rule that it can serve, by default all: a curve, or a point."""
    chosen = [choose(RULES, name, "rule").name for name in (RULES if rules is None else rules)]
    panels = Panels([""], x, [y], evaluations, colours)
    dashes, symbols, keys = cycle(_DASHES), cycle(_SYMBOLS), {}
    for rule in RULES.values():
        # A rule looks the same whichever others are chosen.
        look = next(dashes if rule.parameter else symbols)
        for title, evaluation in evaluations.items():
            if rule.name not in chosen or obstacle_to(evaluation, rule):
                continue
            name, curve = marked(as_text(title), evaluation), rule_curve(evaluation, rule.name, x, y)
            if rule.parameter:
                note = f"{rule.title}, {rule.parameter} = %{{customdata:.3~g}}"
                panels.line(0, title, name, curve[[x, y, "parameter"]].to_numpy(), note=note, dash=look)
                keys[rule.title] = {"mode": "lines", "line": {"color": NEUTRAL, "dash": look}}
            else:
                panels.marker(0, title, name, curve[[x, y]].to_numpy(), rule.title, look)
                keys[rule.title] = {
                    "mode": "markers",
                    "marker": {"color": NEUTRAL, "symbol": look, "size": 10},
                }
    for title, key in keys.items():
        panels.key(title, legendgroup="rules", **key)
    return panels.figure
