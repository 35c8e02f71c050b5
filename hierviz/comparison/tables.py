"""A comparison as tables for people, papers and other programs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import isnan

import pandas as pd

from hierviz.comparison.comparisons import Comparison, Runs, as_groups, best_of, group_title
from hierviz.comparison.differences import UNFAIR, Differences
from hierviz.core.curves import AREAS, THRESHOLD
from hierviz.core.figures import SUMMARY_FIGURES, Figure
from hierviz.core.metric_names import with_columns, with_ours
from hierviz.core.metrics import METRICS, Metric, MetricLike
from hierviz.core.operating_points import FALLS_SHORT, OperatingPoint, falls_short
from hierviz.errors import choose
from hierviz.evaluation.conditions import condition_columns, marked
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.rule_curves import rule_curve
from hierviz.evaluation.rules import RuleLike, obstacle_to, rules_named
from hierviz.evaluation.wording import threshold_text
from hierviz.io.export import csv_bytes, markdown_table
from hierviz.io.latex import latex_tables

_BEST_NOTE = " The best of each column is bold."


@dataclass(frozen=True, eq=False)
class Cells:
    text: pd.DataFrame
    """Percentages, but for mistake severity and distance, which are in edges."""
    marks: pd.DataFrame
    """1 where a cell stands out as good, −1 as bad, and else 0."""
    explanations: list[str]
    """A line on each column."""
    note: str
    """How to read it. It has none of the user's text."""


def summary_cells(evaluations: Mapping[str, Evaluation]) -> Cells:
    """`Evaluation.summary` of each, written as in `figure_cells`."""
    index = pd.Index([marked(title, run) for title, run in evaluations.items()], name="Run")
    table = pd.DataFrame([run.summary() for run in evaluations.values()], index, list(SUMMARY_FIGURES))
    counts = [f"{len(run):,}" for run in evaluations.values()]
    text = {"Examples": counts} | {
        figure.title: [figure_text(figure, value) for value in table[name]]
        for name, figure in SUMMARY_FIGURES.items()
    }
    marks = best_of(table, SUMMARY_FIGURES).astype(int).set_axis(list(text)[1:], axis=1)
    marks.insert(0, "Examples", 0)
    lines = ["How many labelled examples it has.", *(figure.help for figure in SUMMARY_FIGURES.values())]
    note = f"In percent.{_BEST_NOTE}" if len(index) > 1 else "In percent."
    return Cells(pd.DataFrame(text, index), marks, lines, note)


def figure_cells(comparison: Comparison) -> Cells:
    """Mean ± spread. The best of each column is marked."""
    table, spread = comparison.table().to_dict("index"), comparison.spread().to_dict("index")
    rows = [
        [
            _with_spread(figure, table[title][name], spread[title][name], len(seeds))
            for name, figure in comparison._figures.items()
        ]
        for title, seeds in comparison.runs.items()
    ]
    note = "In percent, but for mistake severity."
    if len(rows) > 1:
        note += _BEST_NOTE
    if any(len(seeds) > 1 for seeds in comparison.runs.values()):
        note += " A group has the mean and standard deviation of its seeds."
    return _cells(comparison, list(comparison.runs), rows, comparison.best().to_numpy(int).tolist(), note)


def _with_spread(figure: Figure | Metric, mean: float, spread: float, seeds: int) -> str:
    return figure_text(figure, mean) + (
        f" ± {figure_text(figure, spread)}" if seeds > 1 and not isnan(mean) else ""
    )


def point_cells(comparison: Comparison, point: OperatingPoint) -> Cells:
    """Each run at an operating point. A group has the mean ± spread of its seeds."""
    metrics = [METRICS[name] for name in ("correct", "recall", "root_rate", "answered_correct", "leaf_rate")]
    rows, titles = [], []
    for title, seeds in comparison.runs.items():
        means = pd.DataFrame([run._quickly_at(point) for run in seeds])
        mean, spread = means.mean(skipna=False), means.std(skipna=False)
        ends = dict.fromkeys(map(threshold_text, (means[THRESHOLD].min(), means[THRESHOLD].max())))
        rows.append(
            [" to ".join(ends), *(_with_spread(m, mean[m.name], spread[m.name], len(seeds)) for m in metrics)]
        )
        is_short = point.kind == "recall" and falls_short(point.value, means["recall"].to_numpy()).any()
        titles.append(group_title(title, seeds) + (f" ({FALLS_SHORT})" if is_short else ""))
    text = pd.DataFrame(rows, pd.Index(titles, name="Run"), ["Threshold", *(m.title for m in metrics)])
    lines = ["The confidence that an answer must be above.", *(metric.help for metric in metrics)]
    return Cells(text, pd.DataFrame(0, text.index, text.columns), lines, "In percent, but for the threshold.")


def difference_cells(comparison: Comparison, differences: Differences) -> Cells:
    """Difference [low, high]. It is marked where the interval leaves out 0, unless the contest is unfair."""
    figures, table = comparison._figures.values(), differences.table()
    texts, flags = [], []
    for title in differences.titles:
        gaps = list(zip(figures, table.loc[title].to_numpy().tolist(), strict=True))
        texts.append(
            ["{} [{}, {}]".format(*(figure_text(figure, end, "+") for end in gap)) for figure, gap in gaps]
        )
        is_fair = differences._is_fair(title)
        flags.append([_standing(figure, low, high) if is_fair else 0 for figure, (_, low, high) in gaps])
    note = (
        "Each run minus the baseline, in percentage points but for mistake severity, with "
        f"{100 * differences.confidence_level:g}% intervals from {differences.resamples:,} paired resamples "
        "of the examples, and of the seeds of a group. Bold where the interval leaves out 0. Each interval "
        "holds for its own figure or recall, not for all at once. A single run's says nothing of how another "
        "seed would do."
    )
    if not differences._are_all_fair():
        note += " Nothing is bold where either run is judged on its training data."
    cells = _cells(comparison, differences.titles, texts, flags, note)
    baseline = group_title(differences.baseline, comparison.runs[differences.baseline])
    cells.text.index.name = f"Minus {baseline}"
    return cells


def _standing(figure: Figure, low: float, high: float) -> int:
    sign = int(low > 0) - int(high < 0)
    return sign if figure.higher_is_better else -sign


def explanations(comparison: Comparison) -> dict[str, str]:
    """A line on each axis and column, by its title."""
    axes = {METRICS[name].title: METRICS[name].help for name in ("recall", *AREAS)}
    return axes | {figure.title: figure.help for figure in comparison._figures.values()}


def leader(comparison: Comparison) -> str:
    """The title with the highest AC, which is the baseline's if that is level with it."""
    areas = comparison.table()["AC"]
    return comparison.baseline if areas[comparison.baseline] == areas.max() else str(areas.idxmax())


def verdict(comparison: Comparison, differences: Differences | None) -> str:
    """Which run has the highest AC, and what the intervals say of its lead, once there are any."""
    names = {title: group_title(title, seeds) for title, seeds in comparison.runs.items()}
    best = leader(comparison)
    words = f"{names[best]} has the highest AC, {comparison.table()['AC'][best]:.1%}."
    if differences is None:
        return words
    if not differences._is_fair(best):
        return f"{words} {UNFAIR}."
    table = differences.table()
    gaps = {
        title: gap
        for (title, figure), gap in zip(table.index, table.to_dict("records"), strict=True)
        if figure == "AC"
    }
    if best in gaps:
        gap, low, high = (figure_text(SUMMARY_FIGURES["AC"], value) for value in gaps[best].values())
        return (
            f"{words} Its lead over the baseline, {gap} points ({low} to {high}), "
            f"is {'significant' if gaps[best]['low'] > 0 else 'not significant'}."
        )
    if best != differences.baseline or not gaps:
        return words
    if close := [names[title] for title, gap in gaps.items() if gap["high"] >= 0]:
        rest = " Over each of the others below, it is." if len(close) < len(gaps) else ""
        return f"{words} Its lead is not significant over {'; '.join(close)}.{rest}"
    return f"{words} Its lead over each run below is significant."


def _cells(
    comparison: Comparison, titles: list[str], texts: list[list[str]], flags: list[list[int]], note: str
) -> Cells:
    index = pd.Index([group_title(title, comparison.runs[title]) for title in titles], name="Run")
    figures = comparison._figures.values()
    columns, lines = [figure.title for figure in figures], [figure.help for figure in figures]
    return Cells(pd.DataFrame(texts, index, columns), pd.DataFrame(flags, index, columns), lines, note)


def rule_cells(evaluation: Evaluation, rules: Iterable[RuleLike]) -> Cells:
    """A row for each of these rules that gives one point, if the run can serve it."""
    points = [
        rule
        for rule in rules_named(rules)
        if not (rule.parameter or obstacle_to(evaluation.predictions, rule))
    ]
    metrics = [METRICS[name] for name in ("correct", "root_rate", "recall", "precision", "f1", "distance")]
    rows = [
        [figure_text(m, rule_curve(evaluation, rule, m.name, m.name)[m.name].item()) for m in metrics]
        for rule in points
    ]
    text = pd.DataFrame(
        rows, pd.Index([rule.title for rule in points], name="Rule"), [m.title for m in metrics]
    )
    marks = pd.DataFrame(0, text.index, text.columns)
    return Cells(text, marks, [metric.help for metric in metrics], "In percent, but for distance.")


def figure_text(figure: Figure | Metric, value: float, sign: str = "") -> str:
    if isnan(value):
        return "n/a"
    text = f"{100 * value:{sign}.1f}" if figure.is_fraction else f"{value:{sign}.2f}"
    return text.replace("-", "−")


def table_text(comparison: Comparison, format: str, differences: Differences | None = None) -> str:
    """The table as "markdown" or "latex", in percent, or as "csv", in unrounded fractions.

    With `differences`, those follow, in CSV as further columns. LaTeX needs the package booktabs, and comes
    in as many parts as it takes to fit a page of the class article.
    """
    writers = {"csv": None, "markdown": _as_markdown, "latex": _as_latex}
    if (write := choose(writers, format, "table format")) is None:
        return csv_bytes(_unrounded(comparison, differences)).decode("utf-8")
    tables = [figure_cells(comparison)]
    if differences is not None and differences.titles:
        tables.append(difference_cells(comparison, differences))
    return "\n".join(map(write, tables))


def _as_markdown(cells: Cells) -> str:
    return f"{markdown_table(cells.text, cells.marks != 0)}\n{cells.note}\n"


def _as_latex(cells: Cells) -> str:
    return latex_tables(cells.text, cells.marks != 0, cells.note)


def _unrounded(comparison: Comparison, differences: Differences | None) -> pd.DataFrame:
    about = [{"seeds": len(seeds), **condition_columns(*seeds)} for seeds in comparison.runs.values()]
    table = comparison.table().join(pd.DataFrame(about, list(comparison.runs)))
    table = table.join(comparison.spread().dropna(axis=1, how="all").add_suffix("_spread"))
    if differences is not None:
        table["baseline"] = differences.baseline
        for figure, gaps in differences.table().groupby("figure", sort=False):
            table = table.join(gaps.droplevel("figure").add_prefix(f"{figure}_"))
    return table.reset_index()


def curve_points(runs: Runs, *, metrics: Iterable[MetricLike] = ()) -> pd.DataFrame:
    """Every point of each run's exact curve: the lowest threshold at which it holds, and every metric.

    Any further `metrics` come last.
    """
    every = with_ours(metrics).values()

    def points(title: str, run: Evaluation) -> pd.DataFrame:
        table = pd.DataFrame({"run": marked(title, run), "threshold": run.curve().thresholds})
        return with_columns(table, {metric: run.curve(y=metric).y for metric in every})

    parts = [
        points(f"{title} #{number}" if len(seeds) > 1 else title, run)
        for title, seeds in as_groups(runs).items()
        for number, run in enumerate(seeds, 1)
    ]
    return pd.concat(parts, ignore_index=True)
