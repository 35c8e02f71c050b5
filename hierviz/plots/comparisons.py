"""The curves of a comparison, and their differences."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from hierviz.comparison.comparisons import (
    Comparison,
    check_comparison,
    check_differences,
    each_is_one_point,
    group_title,
)
from hierviz.comparison.differences import Differences
from hierviz.core.metrics import Metric, MetricLike
from hierviz.core.operating_points import OperatingPoint
from hierviz.errors import InputError
from hierviz.plots.curves import chosen_marks, curve_parts, labelled_dots, point_parts, series_of
from hierviz.plots.drawing import Axis, Band, Dots, Drawing, Line, Marks, Name, Panel, Part, Series
from hierviz.plots.plotting import Plotted, Where, plotted
from hierviz.plots.sketches import cells_for, sketch
from hierviz.plots.style import Colours

Threshold = OperatingPoint | float | None

_RECALL = Axis.of("recall")
_MOST_FINE_BANDS = 32
_NOTES = {
    "run": "A single run's line is dashed below τ = 0.5.",
    "group": "A group's line is the mean over its seeds of the best point with that recall or more, "
    "in a band of one standard deviation.",
    "point": "A run with one answer for each example is a point.",
}


def plot_comparison(
    comparison: Comparison,
    y: MetricLike | None = None,
    *,
    multiples: bool = False,
    colours: Colours = None,
    threshold: Threshold = None,
    ax: Where = None,
) -> Plotted:
    """Draws the runs of a comparison against recall, with a band for a group of seeds.

    A single run shows its exact curve, dashed below τ = 0.5. A group shows the mean of its seeds' envelopes,
    with a band of one standard deviation. A run with one answer for each example is a labelled point.

    Args:
        comparison: The runs.
        y: "correct", "precision" or one of its `metrics`. By default, each has a panel.
        multiples: Gives each run a panel, over the baseline in grey.
        colours, threshold, ax: As for `plot_curves`, with axes for each panel.

    Returns:
        A Plotly figure, or with `ax` the axes.

    >>> figure = hierviz.plots.plot_comparison(hierviz.comparison.Comparison(runs))
    >>> figure.layout.yaxis.title.text, figure.layout.yaxis2.title.text
    ('Correct', 'Precision')
    """
    return plotted(comparison_drawing(comparison, y, multiples, colours, threshold), ax)


def comparison_drawing(
    comparison: Comparison,
    y: MetricLike | None = None,
    multiples: bool = False,
    colours: Colours = None,
    threshold: Threshold = None,
) -> Drawing:
    every = _series_of(comparison, colours)
    if not multiples:
        ys = _metrics_of(comparison, y)
        cells = cells_for(len(ys) * len(every))
        return Drawing(tuple(_overlaid(comparison, every, metric, threshold, cells) for metric in ys))

    y, cells = _metrics_of(comparison, y)[0], cells_for(3 * len(every))
    parts = {title: _parts(comparison, title, series, y, threshold, cells) for title, series in every.items()}
    faint = [
        replace(part, is_faint=True) for part in parts[comparison.baseline] if isinstance(part, Line | Dots)
    ]
    panels = (
        Panel(
            _RECALL, Axis.of(y), (*([] if title == comparison.baseline else faint), *own), every[title].name
        )
        for title, own in parts.items()
    )
    return Drawing(tuple(panels), has_legend=False)


def curves_note(comparison: Comparison) -> str:
    """How to read `plot_comparison`."""
    kinds = {
        "point" if each_is_one_point(seeds) else "run" if len(seeds) == 1 else "group"
        for seeds in comparison.runs.values()
    }
    return " ".join(note for kind, note in _NOTES.items() if kind in kinds)


def plot_splits(
    comparisons: Mapping[str, Comparison],
    y: MetricLike = "correct",
    *,
    colours: Colours = None,
    threshold: Threshold = None,
    ax: Where = None,
) -> Plotted:
    """Draws the runs on each split, in panels with one scale.

    Args:
        comparisons: {split's title: `Comparison`}.
        y, colours, threshold, ax: As for `plot_comparison`, with axes for each split.

    Returns:
        A Plotly figure, or with `ax` the axes.

    >>> from hierviz.comparison import Comparison
    >>> birds = {title: hierviz.inspection.subtree(run, "bird") for title, run in runs.items()}
    >>> figure = hierviz.plots.plot_splits({"All": Comparison(runs), "Birds": Comparison(birds)})
    >>> [heading.text for heading in figure.layout.annotations]
    ['All', 'Birds']
    """
    return plotted(splits_drawing(comparisons, y, colours, threshold), ax)


def splits_drawing(
    comparisons: Mapping[str, Comparison], y: MetricLike, colours: Colours, threshold: Threshold
) -> Drawing:
    given = comparisons.values() if isinstance(comparisons, Mapping) else ()
    if not given or not all(isinstance(each, Comparison) for each in given):
        raise InputError('Give a comparison for each split, as in {"Seen": one, "Unseen": another}.')
    unmarked = series_of({title: "" for each in comparisons.values() for title in each.runs}, colours)
    cells, panels = cells_for(len(comparisons) * len(unmarked)), []
    for split, comparison in comparisons.items():
        every = {
            title: replace(unmarked[title], name=Name(title, group_title("", seeds)))
            for title, seeds in comparison.runs.items()
        }
        panel = _overlaid(comparison, every, comparison._measures.along(y), threshold, cells)
        panels.append(replace(panel, heading=Name(str(split))))
    return Drawing(tuple(panels))


def plot_differences(
    comparison: Comparison,
    differences: Differences,
    y: MetricLike | None = None,
    *,
    colours: Colours = None,
    ax: Where = None,
) -> Plotted:
    """Draws each run minus the baseline along recall, with its interval as a band.

    Where the run or the baseline is one point, so is their difference, with a bar for its interval: see
    `Differences.at_same_recall`. Where both are, it stands at the highest recall that both reach.

    Args:
        comparison: The runs.
        differences: What its `differences` returns.
        y, colours, ax: As for `plot_comparison`.

    Returns:
        A Plotly figure, or with `ax` the axes.

    >>> comparison = hierviz.comparison.Comparison(runs)
    >>> figure = hierviz.plots.plot_differences(comparison, comparison.differences(resamples=100), "correct")
    >>> figure.layout.annotations[0].text, figure.layout.yaxis.title.text
    ('Minus Plain', 'Correct, difference')
    """
    return plotted(differences_drawing(comparison, differences, y, colours), ax)


def differences_drawing(
    comparison: Comparison, differences: Differences, y: MetricLike | None = None, colours: Colours = None
) -> Drawing:
    every = _series_of(comparison, colours)
    check_differences(comparison, differences)
    ys = _metrics_of(differences, y)
    baseline = every[differences.baseline].name
    stride = 1 + len(ys) * len(differences.titles) // _MOST_FINE_BANDS
    panels = []
    for metric in ys:
        parts: list[Part] = []
        for title in differences.titles:
            if each_is_one_point(comparison.runs[title]) or each_is_one_point(
                comparison.runs[differences.baseline]
            ):
                parts.append(_gap_at_a_point(differences, title, every[title], metric))
                continue
            # Counted from the end, which must stay where it is.
            recall, gap, low, high = differences.along_recall(title, metric).to_numpy()[::-stride][::-1].T
            parts += [
                Band(every[title], recall, low, high),
                Line(every[title], np.column_stack([recall, gap])),
            ]
        plain = Axis.of(metric)
        up = replace(plain, title=f"{plain.title}, difference", is_difference=True)
        panels.append(Panel(_RECALL, up, tuple(parts), Name(f"Minus {baseline.text}", baseline.marks)))
    return Drawing(tuple(panels))


def _gap_at_a_point(differences: Differences, title: str, series: Series, y: Metric) -> Dots:
    at_points = differences.at_same_recall(y)
    rows = at_points.loc[[title]] if title in at_points.index else differences.along_recall(title, y).tail(1)
    rows = rows.dropna(subset="difference")
    if rows.empty:
        return labelled_dots(series, np.empty((0, 2)))
    recall, gap, low, high = rows.iloc[0][["recall", "difference", "low", "high"]].tolist()
    if rows.iloc[0].get("curve_recall", recall) < recall:
        series = replace(series, name=Name(series.name.text, f"{series.name.marks} (past the curve's end)"))
    return labelled_dots(series, np.array([[recall, gap]]), None if np.isnan(low) else (low, high))


def _metrics_of(result: Comparison | Differences, y: MetricLike | None) -> list[Metric]:
    return [result._measures.along(y)] if y else list(result._measures.envelopes)


def _series_of(comparison: Comparison, colours: Colours) -> dict[str, Series]:
    check_comparison(comparison)
    return series_of({title: group_title("", seeds) for title, seeds in comparison.runs.items()}, colours)


def _overlaid(
    comparison: Comparison, every: Mapping[str, Series], y: Metric, threshold: Threshold, cells: int
) -> Panel:
    parts = (part for title in every for part in _parts(comparison, title, every[title], y, threshold, cells))
    return Panel(_RECALL, Axis.of(y), tuple(parts))


def _parts(
    comparison: Comparison, title: str, series: Series, y: Metric, threshold: Threshold, cells: int
) -> list[Part]:
    """Of one run or group."""
    seeds = comparison.runs[title]
    if each_is_one_point(seeds):
        return [*point_parts(series, seeds, "recall", y)]
    parts: list[Part] = []
    if len(seeds) == 1:
        parts += curve_parts(series, sketch(seeds[0], "recall", y, cells))
    else:
        recall, mean, spread = comparison.envelope(title, y).to_numpy().T
        parts += [
            Band(series, recall, mean - spread, mean + spread),
            Line(series, np.column_stack([recall, mean])),
        ]
    if marks := chosen_marks(seeds, "recall", y, threshold):
        parts.append(Marks(series, tuple(marks)))
    return parts
