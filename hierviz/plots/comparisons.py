"""The figures of a comparison."""

from collections.abc import Iterable, Mapping
from itertools import count, cycle

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from hierviz.comparison.comparisons import Comparison, group_title
from hierviz.comparison.differences import Differences
from hierviz.comparison.tables import figure_text
from hierviz.core.arrays import Floats
from hierviz.core.curves import AREAS
from hierviz.core.figures import figures_for
from hierviz.core.metrics import metric_named
from hierviz.core.operating_points import OperatingPoint
from hierviz.errors import InputError, choose
from hierviz.evaluation.evaluation import Evaluation, checked
from hierviz.evaluation.kept import recent
from hierviz.evaluation.rule_curves import rule_curve
from hierviz.evaluation.rules import RULES, obstacle_to
from hierviz.plots.curves import check_titled
from hierviz.plots.panels import Panels
from hierviz.plots.sketches import cells_for, point_at, sketch, thinned
from hierviz.plots.style import (
    NEUTRAL,
    as_distinct_texts,
    colour_at,
    figure_of,
    followed_by,
    marked_text,
    text_height,
)

Colours = Mapping[str, str] | None

_MOST_FINE_BANDS = 32
_PANEL_LETTERS, _TICK_LETTERS = 36, 60
_DASHES = ("solid", "dash", "dot", "dashdot")
_SYMBOLS = ("square", "diamond-open", "circle-open", "star", "triangle-down", "x")


def plot_comparison(
    comparison: Comparison,
    y: str | None = None,
    *,
    multiples: bool = False,
    colours: Colours = None,
    threshold: OperatingPoint | float | None = None,
) -> go.Figure:
    """The runs' "correct" or "precision" against recall: by default both, side by side.

    A single run shows its exact curve, dashed below τ = 0.5. A group shows the mean of its seeds' envelopes,
    with a band of one standard deviation. With `multiples`, each run has a panel, over the baseline in grey.
    A disc marks each run or seed at `threshold`, which may be an `OperatingPoint`.
    """
    titles = list(comparison.runs)
    if y is not None:
        choose(AREAS, y, "comparison of")
    if not multiples:
        ys = [y] if y else list(AREAS)
        panels = Panels([""] * len(ys), "recall", ys, titles, colours)
        cells = cells_for(len(ys) * len(titles))
        for panel, metric in enumerate(ys):
            for title, name in _names(comparison).items():
                _Shape(comparison, title, name, metric, cells).draw(panels, panel, threshold)
        return panels.figure

    y, cells = y or "correct", cells_for(3 * len(titles))
    shapes = {title: _Shape(comparison, title, name, y, cells) for title, name in _names(comparison).items()}
    headings = list(_names(comparison, _PANEL_LETTERS).values())
    panels = Panels(headings, "recall", [y] * len(titles), titles, colours, has_legend=False)
    for panel, title in enumerate(titles):
        if title != comparison.baseline:
            shapes[comparison.baseline].draw(panels, panel, None, faint=True)
        shapes[title].draw(panels, panel, threshold)
    return panels.figure


def curves_note(comparison: Comparison) -> str:
    """How to read `plot_comparison`."""
    has_seeds = {len(seeds) > 1 for seeds in comparison.runs.values()}
    notes = {
        False: "A single run's line is dashed below τ = 0.5.",
        True: "A group's line is the mean over its seeds of the best value at that recall or more, "
        "in a band of one standard deviation.",
    }
    return " ".join(notes[kind] for kind in sorted(has_seeds))


def plot_splits(
    comparisons: Mapping[str, Comparison],
    y: str = "correct",
    *,
    colours: Colours = None,
    threshold: OperatingPoint | float | None = None,
) -> go.Figure:
    """A panel for each {split: comparison}, all on one scale. See `plot_comparison`."""
    if not comparisons or not all(isinstance(each, Comparison) for each in comparisons.values()):
        raise InputError('Give a comparison for each split, as in {"Seen": one, "Unseen": another}.')
    choose(AREAS, y, "comparison of")
    short = as_distinct_texts(title for comparison in comparisons.values() for title in comparison.runs)
    headings = list(as_distinct_texts(comparisons).values())
    panels = Panels(headings, "recall", [y] * len(comparisons), short, colours)
    cells = cells_for(len(comparisons) * len(short))
    for panel, comparison in enumerate(comparisons.values()):
        for title, seeds in comparison.runs.items():
            _Shape(comparison, title, followed_by(short[title], group_title("", seeds)), y, cells).draw(
                panels, panel, threshold
            )
    return panels.figure


def _names(comparison: Comparison, letters: int | None = None) -> dict[str, str]:
    """With `letters`, in lines of about that length."""
    short = as_distinct_texts(comparison.runs, letters) if letters else as_distinct_texts(comparison.runs)
    return {
        title: followed_by(short[title], group_title("", seeds), letters)
        for title, seeds in comparison.runs.items()
    }


class _Shape:
    """What is drawn of one run or group."""

    def __init__(self, comparison: Comparison, title: str, name: str, y: str, cells: int) -> None:
        self._title, self._name, self._band = title, name, None
        self._seeds, self._y = comparison.runs[title], y
        if len(self._seeds) == 1:
            shape = sketch(self._seeds[0], "recall", y, cells)
            self._lines = {"solid": shape.solid, "dash": shape.dashed}
        else:
            recall, mean, spread = comparison.envelope(title, y).to_numpy().T
            self._lines = {"solid": np.column_stack([recall, mean])}
            self._band = recall, mean - spread, mean + spread

    def draw(
        self, panels: Panels, panel: int, point: OperatingPoint | float | None, faint: bool = False
    ) -> None:
        if self._band and not faint:
            panels.band(panel, self._title, *self._band)
        for dash, points in self._lines.items():
            panels.line(panel, self._title, self._name, points, dash=dash, faint=faint)
        if point is not None:
            found = (point_at(run, "recall", self._y, point) for run in self._seeds)
            discs = np.array(list(filter(None, found))).reshape(-1, 2)
            panels.marker(panel, self._title, self._name, discs, "At the operating point", "circle")


def plot_gaps(
    comparison: Comparison, differences: Differences | None, name: str, colours: Colours
) -> go.Figure:
    """Each run minus the baseline in one summary figure, best first, with its interval where it has one."""
    kind, names = figures_for(comparison.levels)[name], _names(comparison)
    values, ticks = comparison.table()[name], _names(comparison, _TICK_LETTERS)
    gaps = pd.DataFrame({"difference": values - values[comparison.baseline], "low": np.nan, "high": np.nan})
    if differences is not None and differences.titles:
        gaps.update(differences.table().xs(name, level="figure"))
    gaps = gaps.sort_values("difference", ascending=not kind.higher_is_better)
    scale, traces, notes = 100 if kind.is_fraction else 1, [], []
    for row, (title, (gap, low, high)) in enumerate(zip(gaps.index, gaps.to_numpy().tolist(), strict=True)):
        colour = (colours or {}).get(title, colour_at(list(names).index(title)))
        words = "baseline" if title == comparison.baseline else figure_text(kind, gap, "+")
        if not np.isnan(low):
            words += f" ({figure_text(kind, low, '+')} to {figure_text(kind, high, '+')})"
        traces.append(
            {
                "x": [scale * low, scale * gap, scale * high],
                "y": [row] * 3,
                "mode": "lines+markers",
                "line": {"color": colour, "width": 2.5},
                "marker": {"color": colour, "symbol": ["line-ns-open", "circle", "line-ns-open"], "size": 9},
                "hovertemplate": f"<b>{names[title]}</b><br>{words}<extra></extra>",
            }
        )
        notes.append(
            {"text": words, "x": 1, "xref": "paper", "xanchor": "left", "y": row, "showarrow": False}
        )
    unit = ", in points" if kind.is_fraction else ""
    layout = {
        "xaxis": {
            "title": {"text": f"{kind.title} minus the baseline's{unit}"},
            "zeroline": True,
            "zerolinecolor": NEUTRAL,
            "automargin": True,
        },
        "yaxis": {
            "tickvals": list(range(len(gaps))),
            "ticktext": [ticks[title] for title in gaps.index],
            "range": [len(gaps) - 0.5, -0.5],
            "automargin": True,
            "zeroline": False,
        },
        "annotations": notes,
        "showlegend": False,
        "hovermode": "closest",
        "margin": {"l": 10, "r": 140, "t": 25, "b": 10},
        "height": 90 + max(28, text_height(ticks.values()) + 6) * len(gaps),
    }
    return figure_of(traces, layout)


def plot_differences(
    comparison: Comparison, differences: Differences, y: str | None = None, *, colours: Colours = None
) -> go.Figure:
    """Each run minus the baseline along recall, with its band: "correct", "precision", or by default both."""
    ys = [y] if y else list(AREAS)
    names = _names(comparison)
    heading = f"Minus {_names(comparison, _TICK_LETTERS)[differences.baseline]}"
    panels = Panels([heading] * len(ys), "recall", ys, names, colours)
    stride = 1 + len(ys) * len(differences.titles) // _MOST_FINE_BANDS
    for panel, metric in enumerate(ys):
        for title in differences.titles:
            # Counted from the end, which must stay where it is.
            recall, gap, low, high = differences.along_recall(title, metric).to_numpy()[::-stride][::-1].T
            panels.band(panel, title, recall, low, high)
            panels.line(panel, title, names[title], np.column_stack([recall, gap]), note="Minus the baseline")
    for axis, metric in zip(panels.figure.select_yaxes(), ys, strict=True):
        words = f"{metric_named(metric).title}, difference"
        axis.update(title_text=words, tickformat="+~%", zeroline=True, zerolinecolor=NEUTRAL)
    return panels.figure


def plot_rules(
    evaluations: Mapping[str, Evaluation],
    rules: Iterable[str] | None = None,
    x: str = "recall",
    y: str = "correct",
    *,
    colours: Colours = None,
) -> go.Figure:
    """A panel for each run, under each rule that it can serve, by default all: a curve, or a point.

    The run's usual curve, that of the rule "threshold", has the run's colour. Each other rule has its own.
    """
    wanted = RULES if rules is None else [rules] if isinstance(rules, str) else rules
    chosen = [choose(RULES, name, "rule").name for name in wanted]
    check_titled(evaluations)
    short = as_distinct_texts(evaluations)
    names = {title: marked_text(short[title], run) for title, run in evaluations.items()}
    own = {f"run {title}": (colours or {}).get(title, colour_at(n)) for n, title in enumerate(evaluations)}
    unused = (colour for colour in map(colour_at, count()) if colour not in own.values())
    every = own | dict(zip(list(RULES)[1:], unused, strict=False))
    letters = _PANEL_LETTERS if len(names) > 1 else None
    headings = [marked_text(short[title], run, letters=letters) for title, run in evaluations.items()]
    panels = Panels(headings, x, [y] * len(names), every, every)
    dashes, symbols, cells = cycle(_DASHES), cycle(_SYMBOLS), cells_for(len(_DASHES) * 2 * len(evaluations))
    for rule in RULES.values():
        # A rule looks the same whichever others are chosen.
        look = next(dashes if rule.parameter else symbols)
        for panel, (title, evaluation) in enumerate(evaluations.items()):
            if rule.name not in chosen or obstacle_to(checked(evaluation).predictions, rule):
                continue
            points = _rule_points(evaluation, rule.name, x, y, cells)
            group, name = rule.name, rule.title
            if group not in every:
                group, name = f"run {title}", f"{rule.title}: {names[title]}"
            if rule.parameter:
                panels.key(name, group, mode="lines", line={"color": every[group], "dash": look})
                panels.line(
                    panel, group, name, points, note=f"{rule.parameter} = %{{customdata:.3~g}}", dash=look
                )
            else:
                panels.key(
                    name, group, mode="markers", marker={"color": every[group], "symbol": look, "size": 10}
                )
                panels.marker(panel, group, name, points, "", look)
    return panels.figure


@recent(4 * len(RULES))
def _rule_points(evaluation: Evaluation, rule: str, x: str, y: str, cells: int) -> Floats:
    curve = rule_curve(evaluation, rule, x, y)
    points = curve[[x, y, "parameter"] if "parameter" in curve else [x, y]].to_numpy()
    return points[thinned(points[:, :2], cells)]
