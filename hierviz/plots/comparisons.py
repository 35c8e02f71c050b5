"""The curves of a comparison, and their differences."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from hierviz.comparison.comparisons import Comparison, group_title
from hierviz.comparison.differences import Differences
from hierviz.core.curves import AREAS
from hierviz.core.operating_points import OperatingPoint
from hierviz.errors import InputError, choose
from hierviz.plots.curves import Colours, chosen_marks, curve_parts, series_of
from hierviz.plots.drawing import Axis, Band, Dots, Drawing, Line, Marks, Name, Panel, Part, Series
from hierviz.plots.plotting import Plotted, Where, plotted
from hierviz.plots.sketches import cells_for, sketch

Threshold = OperatingPoint | float | None

_RECALL = Axis.of("recall")
_MOST_FINE_BANDS = 32


def plot_comparison(
    comparison: Comparison,
    y: str | None = None,
    *,
    multiples: bool = False,
    colours: Colours = None,
    threshold: OperatingPoint | float | None = None,
    ax: Where = None,
) -> Plotted:
    """The runs' "correct" or "precision" against recall: by default both, side by side.

    A single run shows its exact curve, dashed below τ = 0.5. A group shows the mean of its seeds' envelopes,
    with a band of one standard deviation. With `multiples`, each run has a panel, over the baseline in grey.
    Each run or seed is marked at `threshold`, which may be an `OperatingPoint`.

    `ax` is as for `plot_curves`, with axes for each panel: two, or one with `y`, or with `multiples` one for
    each run.
    """
    return plotted(comparison_drawing(comparison, y, multiples, colours, threshold), ax)


def comparison_drawing(
    comparison: Comparison,
    y: str | None = None,
    multiples: bool = False,
    colours: Colours = None,
    threshold: Threshold = None,
) -> Drawing:
    every = _series_of(comparison, colours)
    if not multiples:
        ys = [y] if y else list(AREAS)
        cells = cells_for(len(ys) * len(every))
        return Drawing(tuple(_overlaid(comparison, every, metric, threshold, cells) for metric in ys))

    y, cells = y or "correct", cells_for(3 * len(every))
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
    ax: Where = None,
) -> Plotted:
    """A panel for each {split: comparison}, all on one scale. See `plot_comparison`."""
    return plotted(splits_drawing(comparisons, y, colours, threshold), ax)


def splits_drawing(
    comparisons: Mapping[str, Comparison], y: str, colours: Colours, threshold: Threshold
) -> Drawing:
    if not comparisons or not all(isinstance(each, Comparison) for each in comparisons.values()):
        raise InputError('Give a comparison for each split, as in {"Seen": one, "Unseen": another}.')
    unmarked = series_of({title: "" for each in comparisons.values() for title in each.runs}, colours)
    cells, panels = cells_for(len(comparisons) * len(unmarked)), []
    for split, comparison in comparisons.items():
        every = {
            title: replace(unmarked[title], name=Name(title, group_title("", seeds)))
            for title, seeds in comparison.runs.items()
        }
        panels.append(replace(_overlaid(comparison, every, y, threshold, cells), heading=Name(str(split))))
    return Drawing(tuple(panels))


def plot_differences(
    comparison: Comparison,
    differences: Differences,
    y: str | None = None,
    *,
    colours: Colours = None,
    ax: Where = None,
) -> Plotted:
    """Each run minus the baseline along recall, with its band: "correct", "precision", or by default both.

    `ax` is as for `plot_curves`, with two axes, or one with `y`.
    """
    return plotted(differences_drawing(comparison, differences, y, colours), ax)


def differences_drawing(
    comparison: Comparison, differences: Differences, y: str | None = None, colours: Colours = None
) -> Drawing:
    ys, every = [y] if y else list(AREAS), _series_of(comparison, colours)
    baseline = every[differences.baseline].name
    stride = 1 + len(ys) * len(differences.titles) // _MOST_FINE_BANDS
    panels = []
    for metric in ys:
        parts: list[Part] = []
        for title in differences.titles:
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


def _series_of(comparison: Comparison, colours: Colours) -> dict[str, Series]:
    return series_of({title: group_title("", seeds) for title, seeds in comparison.runs.items()}, colours)


def _overlaid(
    comparison: Comparison, every: Mapping[str, Series], y: str, threshold: Threshold, cells: int
) -> Panel:
    parts = (part for title in every for part in _parts(comparison, title, every[title], y, threshold, cells))
    return Panel(_RECALL, Axis.of(y), tuple(parts))


def _parts(
    comparison: Comparison, title: str, series: Series, y: str, threshold: Threshold, cells: int
) -> list[Part]:
    """Of one run or group."""
    choose(AREAS, y, "comparison of")
    seeds = comparison.runs[title]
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
