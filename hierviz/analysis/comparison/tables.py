"""A comparison as tables for people, papers and other programs."""

from dataclasses import dataclass
from math import isnan

import pandas as pd

from hierviz.analysis.comparison.comparisons import Comparison, Runs, as_groups, group_title
from hierviz.analysis.comparison.differences import Differences
from hierviz.analysis.comparison.weighted import figures_for
from hierviz.analysis.wording import marked
from hierviz.core.metrics import METRICS
from hierviz.errors import choose
from hierviz.io.export import csv_bytes, latex_table, markdown_table

_WRITERS = {"csv": None, "markdown": markdown_table, "latex": latex_table}


@dataclass(frozen=True, eq=False)
class Cells:
    text: pd.DataFrame
    """Percentages, but for mistake severity, which is in edges."""
    bold: pd.DataFrame


def figure_cells(comparison: Comparison) -> Cells:
    """Mean ± spread. The best of each column is bold."""
    table, spread = comparison.table().to_dict("index"), comparison.spread().to_dict("index")
    rows = [
        [
            _number(name, table[title][name]) + f" ± {_number(name, spread[title][name])}" * (len(seeds) > 1)
            for name in figures_for(comparison.levels)
        ]
        for title, seeds in comparison.runs.items()
    ]
    return _cells(comparison, list(comparison.runs), rows, comparison.best().to_numpy().tolist())


def difference_cells(comparison: Comparison, differences: Differences) -> Cells:
    """Difference [low, high]. It is bold where the interval leaves out 0."""
    texts, flags = [], []
    for title in differences.titles:
        gaps = list(differences.table().loc[title].itertuples())
        numbers = ([_number(str(name), value, "+") for value in values] for name, *values in gaps)
        texts.append(["{} [{}, {}]".format(*three) for three in numbers])
        flags.append([low > 0 or high < 0 for _, _, low, high in gaps])
    return _cells(comparison, differences.titles, texts, flags)


def _cells(
    comparison: Comparison, titles: list[str], texts: list[list[str]], flags: list[list[bool]]
) -> Cells:
    index = pd.Index([group_title(title, comparison.runs[title]) for title in titles], name="Run")
    columns = [figure.title for figure in figures_for(comparison.levels).values()]
    return Cells(pd.DataFrame(texts, index, columns), pd.DataFrame(flags, index, columns))


def _number(figure: str, value: float, sign: str = "") -> str:
    if isnan(value):
        return "n/a"
    text = f"{value:{sign}.2f}" if figure == "mistake_severity" else f"{100 * value:{sign}.1f}"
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
    return "\n".join(writer(cells.text, cells.bold) for cells in tables)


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
