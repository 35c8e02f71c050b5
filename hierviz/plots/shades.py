"""Runs that are shaded along a number, such as a hyper-parameter or a step."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from plotly.colors import sample_colorscale

from hierviz.core.arrays import Floats
from hierviz.evaluation.evaluation import Evaluation
from hierviz.inspection.rates import brief_curve
from hierviz.plots.drawing import NO_NAME, Axis, Dots, Line, Mark, Marks, Name, Panel, Part, Series
from hierviz.plots.sketches import cells_for, is_one_point, thinned
from hierviz.plots.style import NEUTRAL, hex_colour

# Viridis, without the ends that vanish on a dark or a light page. In grey it still runs from dark to light.
_SHADES = 0.28, 0.88
# Neighbouring shades are alike, so the best has a colour that is none of them.
_BEST = "#D55E00"
_LOG_RATIO = 30
_MOST_LISTED = 8


class ShadedRun(NamedTuple):
    value: float
    name: Name
    evaluation: Evaluation
    figure: float


def shaded_panels(
    runs: Sequence[ShadedRun], heading: Name, across: Axis, up: Axis, best: float | None = None
) -> tuple[Panel, Panel]:
    """Each run's curve; and its figure against its value, with a line through the means at each value."""
    shades = _shaded_series([run.value for run in runs], best)
    figures = pd.Series([run.figure for run in runs], [run.value for run in runs])
    means = figures.groupby(level=0).agg(lambda seeds: seeds.mean(skipna=False))
    line = Line(Series(len(shades), NO_NAME, NEUTRAL), means.reset_index().to_numpy(float), is_faint=True)
    curves: list[Part] = []
    along: list[Part] = [line]
    # The best goes on top.
    for run in sorted(runs, key=lambda run: run.value == best):
        curves.append(_curve(run, shades[run.value], cells_for(len(runs)), is_bold=run.value == best))
        if not np.isnan(run.figure):
            # On paper, an unlisted series has a small dot in place of a symbol.
            series = replace(shades[run.value], is_listed=len(shades) <= _MOST_LISTED)
            along.append(Dots(series, np.array([[run.value, run.figure]]), run=run.name))
    if best is not None:
        along.append(Marks(shades[best], (Mark("best", (best, means[best])),)))
    return (
        Panel(Axis.of("recall"), Axis.of("correct"), tuple(curves), heading, across.title),
        Panel(across, up, tuple(along)),
    )


def _curve(run: ShadedRun, series: Series, cells: int, is_bold: bool) -> Line | Dots:
    curve = brief_curve(run.evaluation, "recall", "correct")
    points = np.column_stack([curve.x, curve.y])
    if is_one_point(run.evaluation):
        return Dots(series, points[-1:], run=run.name)
    return Line(series, points[thinned(points, cells)], is_bold=is_bold, run=run.name)


def _shaded_series(values: Iterable[float], best: float | None) -> dict[float, Series]:
    """One for each distinct value."""
    rising = np.unique(list(values))
    places = np.log(rising) if _is_log(rising) else rising
    shades = sample_colorscale(
        "Viridis", np.interp(places, places[[0, -1]], _SHADES).tolist(), colortype="tuple"
    )
    listed = {*_listed(rising), best}
    # The listed come first, so that on paper no two of them have the same symbol.
    in_order = sorted(zip(rising.tolist(), shades, strict=True), key=lambda pair: pair[0] not in listed)
    every = {
        value: Series(number, Name(_text(value)), hex_colour(shade), value in listed)
        for number, (value, shade) in enumerate(in_order)
    }
    if best is not None:
        every[best] = replace(every[best], name=Name(_text(best), " (best)"), colour=_BEST)
    return every


def axis_along(title: str, values: Iterable[float], *, is_whole: bool = False) -> Axis:
    """Logarithmic where the shades are."""
    rising = np.unique(list(values))
    return Axis(
        title,
        log_ticks=_listed(rising) if _is_log(rising) else (),
        whole_numbers=int(np.ptp(rising)) + 1 if is_whole else 0,
        hover_format=",d" if is_whole else "~g",
    )


def _listed(rising: Floats) -> tuple[float, ...]:
    """Of many values, the ends and a few between."""
    places = np.unique(np.linspace(0, len(rising) - 1, _MOST_LISTED).round()).astype(int)
    return tuple(rising[places].tolist())


def _is_log(rising: Floats) -> bool:
    """Where they span a wide range, and lie no less evenly so. The epochs from 1 to 100 don't.

    >>> _is_log(np.array([0.001, 0.01, 0.1])), _is_log(np.arange(1, 101))
    (True, False)
    """
    if not 0 < _LOG_RATIO * rising[0] <= rising[-1]:
        return False
    return _widest_gap(np.log(rising)) <= _widest_gap(rising)


def _widest_gap(places: Floats) -> float:
    return float(np.diff(places).max() / np.ptp(places))


def _text(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 and value == round(value) else f"{value:g}"
