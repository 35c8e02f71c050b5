"""A comparison's figures and differences, as cells of text."""

from collections.abc import Sequence
from math import isnan
from typing import TYPE_CHECKING

import pandas as pd

from hierviz.comparison.measures import Measures
from hierviz.core.figures import Figure
from hierviz.core.metrics import RECALL, Metric
from hierviz.errors import listed
from hierviz.evaluation.wording import figure_text
from hierviz.io.cells import Cells

if TYPE_CHECKING:
    from hierviz.comparison.comparisons import Comparison
    from hierviz.comparison.differences import Differences

BEST_NOTE = " The best of each column is bold."
_POINT_NOTE = " A run that is one point has small areas, for want of a curve. Compare it at its own recall."


def figure_cells(comparison: "Comparison") -> Cells:
    """Mean ± spread. The best of each column is marked."""
    table, spread = comparison.table().to_dict("index"), comparison.spread().to_dict("index")
    rows = [
        [
            with_spread(figure, table[title][name], spread[title][name], len(seeds))
            for name, figure in comparison._figures.items()
        ]
        for title, seeds in comparison.runs.items()
    ]
    note = f"In percent, but for {_not_in_percent(comparison._measures)}."
    if len(rows) > 1:
        note += BEST_NOTE
    if any(len(seeds) > 1 for seeds in comparison.runs.values()):
        note += " A group has the mean and standard deviation of its seeds."
    if comparison._has_points_and_curves():
        note += _POINT_NOTE
    index = pd.Index(list(comparison._marked_titles.values()), name="Run")
    return _cells(
        index, list(comparison._figures.values()), rows, comparison.best().to_numpy(int).tolist(), note
    )


def with_spread(figure: Figure | Metric, mean: float, spread: float, seeds: int) -> str:
    text = figure_text(figure, mean)
    return f"{text} ± {figure_text(figure, spread)}" if seeds > 1 and not isnan(mean) else text


def difference_tables(differences: "Differences") -> list[Cells]:
    """Those that have a row: of the figures, and then of points against curves."""
    tables = difference_cells(differences), _same_recall_cells(differences)
    return [cells for cells in tables if len(cells.text)]


def difference_cells(differences: "Differences") -> Cells:
    """Difference [low, high]. It is marked where the interval leaves out 0, unless the contest is unfair."""
    figures, table = list(differences._measures.figures.values()), differences.table()
    texts, marks = [], []
    for title in differences.titles:
        row = _gaps(differences, title, figures, table.loc[title].to_numpy().tolist())
        texts.append([text for text, _ in row])
        marks.append([mark for _, mark in row])
    note = (
        "Each run minus the baseline, in percentage points but for "
        f"{_not_in_percent(differences._measures)}, with {100 * differences.confidence_level:g}% intervals "
        f"from {differences.resamples:,} paired resamples of the examples, and of the seeds of a group. Bold "
        "where the interval leaves out 0. Each interval holds for its own figure or recall, not for all at "
        "once. A single run's says nothing of how another seed would do."
    )
    if not differences._are_all_fair():
        note += " Nothing is bold where either run is judged on its training data."
    return _cells(_minus_baseline(differences, differences.titles), figures, texts, marks, note)


def _same_recall_cells(differences: "Differences") -> Cells:
    metrics = list(differences._measures.envelopes)
    tables = [differences.at_same_recall(metric) for metric in metrics]
    titles, texts, marks = list(tables[0].index), [], []
    for title in titles:
        gaps = [table.loc[title][["difference", "low", "high"]].tolist() for table in tables]
        row = _gaps(differences, title, metrics, gaps)
        recall, end = tables[0].loc[title][["recall", "curve_recall"]].tolist()
        where = figure_text(RECALL, recall) + (
            f" (curve: {figure_text(RECALL, end)})" if end < recall else ""
        )
        texts.append([where, *(text for text, _ in row)])
        marks.append([0, *(mark for _, mark in row)])
    note = (
        "One of the two is a single point, and the other's curve is read at that point's recall, which is in "
        "percent. A curve that ends sooner is read at its end. The rest is as in the table above."
    )
    index = _minus_baseline(differences, titles, ", at the same recall")
    return _cells(index, [RECALL, *metrics], texts, marks, note)


def _gaps(
    differences: "Differences", title: str, columns: Sequence[Figure | Metric], gaps: list[list[float]]
) -> list[tuple[str, int]]:
    """A text and a mark for each difference, low and high."""
    cells = []
    for column, (gap, low, high) in zip(columns, gaps, strict=True):
        text, *ends = (figure_text(column, value, "+") for value in (gap, low, high))
        sign = int(low > 0) - int(high < 0) if differences._is_fair(title) else 0
        cells.append(
            (
                text if isnan(gap) else f"{text} [{', '.join(ends)}]",
                sign if column.higher_is_better else -sign,
            )
        )
    return cells


def _minus_baseline(differences: "Differences", titles: list[str], where: str = "") -> pd.Index:
    marked = differences._marked_titles
    return pd.Index([marked[title] for title in titles], name=f"Minus {marked[differences.baseline]}{where}")


def _not_in_percent(measures: Measures) -> str:
    return listed(
        ["mistake severity", *(metric.title for metric in measures.metrics if not metric.is_fraction)]
    )


def _cells(
    index: pd.Index,
    columns: Sequence[Figure | Metric],
    texts: list[list[str]],
    marks: list[list[int]],
    note: str,
) -> Cells:
    titles, lines = [column.title for column in columns], [column.help for column in columns]
    return Cells(pd.DataFrame(texts, index, titles), pd.DataFrame(marks, index, titles), lines, note)
