"""A comparison as tables for people, papers and other programs."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import isnan

import pandas as pd

from hierviz.analysis.comparison.comparisons import Comparison, Runs, as_groups, group_title
from hierviz.analysis.comparison.differences import Differences
from hierviz.analysis.comparison.rules import RULES, obstacle_to, rule_curve
from hierviz.analysis.comparison.weighted import AREAS, LOWER_IS_BETTER, figures_for
from hierviz.analysis.evaluation import Evaluation
from hierviz.analysis.wording import marked
from hierviz.core.metrics import METRICS
from hierviz.errors import choose
from hierviz.io.export import csv_bytes, latex_table, markdown_table

_WRITERS = {"csv": None, "markdown": markdown_table, "latex": latex_table}
_IN_EDGES = ("mistake_severity", "distance")

TABLE_NOTE = (
    "In percent, but for mistake severity. The best of each column is bold. "
    "A group has the mean of its seeds, ± their standard deviation."
)


@dataclass(frozen=True, eq=False)
class Cells:
    text: pd.DataFrame
    """Percentages, but for mistake severity and distance, which are in edges."""
    marks: pd.DataFrame
    """1 where a cell stands out as good, −1 as bad, and else 0."""
    explanations: list[str]
    """A line on each column."""


def figure_cells(comparison: Comparison) -> Cells:
    """Mean ± spread. The best of each column is marked."""
    table, spread = comparison.table().to_dict("index"), comparison.spread().to_dict("index")
    rows = [
        [
            _number(name, table[title][name]) + f" ± {_number(name, spread[title][name])}" * (len(seeds) > 1)
            for name in figures_for(comparison.levels)
        ]
        for title, seeds in comparison.runs.items()
    ]
    return _cells(comparison, list(comparison.runs), rows, comparison.best().to_numpy(int).tolist())


def difference_cells(comparison: Comparison, differences: Differences) -> Cells:
    """Difference [low, high]. It is marked where the interval leaves out 0."""
    texts, flags, table = [], [], differences.table()
    for title in differences.titles:
        gaps = list(table.loc[title].itertuples())
        numbers = ([_number(str(name), value, "+") for value in values] for name, *values in gaps)
        texts.append(["{} [{}, {}]".format(*three) for three in numbers])
        flags.append(
            [
                (int(low > 0) - int(high < 0)) * (-1 if name in LOWER_IS_BETTER else 1)
                for name, _, low, high in gaps
            ]
        )
    return _cells(comparison, differences.titles, texts, flags)


def explanations(comparison: Comparison) -> dict[str, str]:
    """A line on each axis and column, by its title."""
    axes = {METRICS[name].title: METRICS[name].help for name in ("recall", *AREAS)}
    return axes | {figure.title: figure.help for figure in figures_for(comparison.levels).values()}


def differences_note(comparison: Comparison, differences: Differences) -> str:
    baseline = group_title(differences.baseline, comparison.runs[differences.baseline])
    return (
        f"Each run minus {baseline}, with {100 * differences.confidence_level:g}% intervals from "
        f"{differences.resamples:,} paired resamples of the examples, and of the seeds of a group. "
        "Bold where the interval leaves out 0: blue if better, and orange if worse. Each interval holds for "
        "its own figure or recall, not for all at once. "
        "A single run's says nothing of how another seed would do."
    )


def _cells(
    comparison: Comparison, titles: list[str], texts: list[list[str]], flags: list[list[int]]
) -> Cells:
    index = pd.Index([group_title(title, comparison.runs[title]) for title in titles], name="Run")
    figures = figures_for(comparison.levels).values()
    columns, lines = [figure.title for figure in figures], [figure.help for figure in figures]
    return Cells(pd.DataFrame(texts, index, columns), pd.DataFrame(flags, index, columns), lines)


def rule_cells(evaluation: Evaluation, rules: Iterable[str]) -> Cells:
    """A row for each of these rules that gives one point, if the run can serve it."""
    points = [
        RULES[name] for name in rules if not (RULES[name].parameter or obstacle_to(evaluation, RULES[name]))
    ]
    metrics = [METRICS[name] for name in ("correct", "recall", "precision", "f1", "distance")]
    rows = [
        [_number(m.name, rule_curve(evaluation, rule.name, m.name, m.name)[m.name].item()) for m in metrics]
        for rule in points
    ]
    text = pd.DataFrame(
        rows, pd.Index([rule.title for rule in points], name="Rule"), [m.title for m in metrics]
    )
    return Cells(text, pd.DataFrame(0, text.index, text.columns), [metric.help for metric in metrics])


def _number(figure: str, value: float, sign: str = "") -> str:
    if isnan(value):
        return "n/a"
    text = f"{value:{sign}.2f}" if figure in _IN_EDGES else f"{100 * value:{sign}.1f}"
    return text.replace("-", "−")


def table_text(comparison: Comparison, format: str, differences: Differences | None = None) -> str:
    """The table as "markdown" or "latex", in percent, or as "csv", in unrounded fractions.

    With `differences`, a second table follows with those; in CSV, they are further columns.
    """
    if (writer := choose(_WRITERS, format, "table format")) is None:
        return csv_bytes(_unrounded(comparison, differences)).decode("utf-8")
    tables = [figure_cells(comparison)]
    if differences is not None and differences.titles:
        baseline = group_title(differences.baseline, comparison.runs[differences.baseline])
        tables.append(difference_cells(comparison, differences))
        tables[-1].text.index.name = f"Minus {baseline}"
    return "\n".join(writer(cells.text, cells.marks != 0) for cells in tables)


def _unrounded(comparison: Comparison, differences: Differences | None) -> pd.DataFrame:
    groups = comparison.runs.values()
    table = comparison.table().assign(
        seeds=[len(seeds) for seeds in groups],
        order_assumed=[any(run.order_assumed for run in seeds) for seeds in groups],
        partial=[any(run.min_threshold > 0 for run in seeds) for seeds in groups],
    )
    table = table.join(comparison.spread().dropna(axis=1, how="all").add_suffix("_spread"))
    if differences is not None:
        table["baseline"] = differences.baseline
        for figure, gaps in differences.table().groupby("figure", sort=False):
            table = table.join(gaps.droplevel("figure").add_prefix(f"{figure}_"))
    return table.reset_index()


def curve_points(runs: Runs) -> pd.DataFrame:
    """Every point of each run's exact curve: the lowest threshold at which it holds, and every metric."""
    parts = [
        pd.DataFrame(
            {
                "run": marked(title + f" #{number}" * (len(seeds) > 1), run),
                "threshold": run.curve().thresholds,
                **{name: run.curve(y=name).y for name in METRICS},
            }
        )
        for title, seeds in as_groups(runs).items()
        for number, run in enumerate(seeds, 1)
    ]
    return pd.concat(parts, ignore_index=True)
