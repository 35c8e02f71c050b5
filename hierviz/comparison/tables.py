"""A comparison as tables for people, papers and other programs."""

from collections.abc import Iterable, Mapping
from functools import partial

import pandas as pd

from hierviz.comparison.cells import BEST_NOTE, difference_tables, figure_cells, with_spread
from hierviz.comparison.comparisons import (
    Comparison,
    Runs,
    as_groups,
    best_of,
    check_comparison,
    check_differences,
)
from hierviz.comparison.differences import Differences
from hierviz.core.curves import THRESHOLD
from hierviz.core.figures import SUMMARY_FIGURES, Figure
from hierviz.core.metric_names import with_columns, with_ours
from hierviz.core.metrics import METRICS, RECALL, Metric, MetricLike
from hierviz.core.operating_points import FALLS_SHORT, OperatingPoint, falls_short
from hierviz.errors import choose
from hierviz.evaluation.cells import POINT_METRICS
from hierviz.evaluation.conditions import condition_columns, marked
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.rule_curves import rule_curve
from hierviz.evaluation.rules import RuleLike, obstacle_to, rules_named
from hierviz.evaluation.wording import figure_text, threshold_text
from hierviz.io.cells import Cells
from hierviz.io.export import csv_bytes, markdown_table, markdown_text
from hierviz.io.latex import latex_tables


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
    note = f"In percent.{BEST_NOTE}" if len(index) > 1 else "In percent."
    return Cells(pd.DataFrame(text, index), marks, lines, note)


def point_cells(comparison: Comparison, point: OperatingPoint) -> Cells:
    """Each run at an operating point. A group has the mean ± spread of its seeds."""
    metrics = [METRICS[name] for name in ("correct", "recall", "root_rate", "answered_correct", "leaf_rate")]
    rows, titles = [], []
    for title, seeds in comparison.runs.items():
        means = pd.DataFrame([run._quickly_at(point) for run in seeds])
        mean, spread = means.mean(skipna=False), means.std(skipna=False)
        ends = dict.fromkeys(map(threshold_text, (means[THRESHOLD].min(), means[THRESHOLD].max())))
        rows.append(
            [" to ".join(ends), *(with_spread(m, mean[m.name], spread[m.name], len(seeds)) for m in metrics)]
        )
        is_short = point.kind == "recall" and falls_short(point.value, means["recall"].to_numpy()).any()
        titles.append(comparison._marked_titles[title] + (f" ({FALLS_SHORT})" if is_short else ""))
    text = pd.DataFrame(rows, pd.Index(titles, name="Run"), ["Threshold", *(m.title for m in metrics)])
    lines = ["The confidence that an answer must be above.", *(metric.help for metric in metrics)]
    return Cells.unmarked(text, lines, "In percent, but for the threshold.")


def explanations(comparison: Comparison) -> dict[str, str]:
    """A line on each axis and column, by its title."""
    axes = {metric.title: metric.help for metric in (RECALL, *comparison._measures.envelopes)}
    return axes | {figure.title: figure.help for figure in comparison._figures.values()}


def rule_cells(evaluation: Evaluation, rules: Iterable[RuleLike]) -> Cells:
    """A row for each of these rules that gives one point, if the run can serve it."""
    points = [
        rule
        for rule in rules_named(rules)
        if not (rule.parameter or obstacle_to(evaluation.predictions, rule))
    ]
    metrics = POINT_METRICS
    rows = [
        [figure_text(m, rule_curve(evaluation, rule, m.name, m.name)[m.name].item()) for m in metrics]
        for rule in points
    ]
    text = pd.DataFrame(
        rows, pd.Index([rule.title for rule in points], name="Rule"), [m.title for m in metrics]
    )
    return Cells.unmarked(text, [metric.help for metric in metrics], "In percent, but for distance.")


def table_text(comparison: Comparison, format: str, differences: Differences | None = None) -> str:
    """A comparison's table, for a paper or another program.

    Args:
        comparison: The runs.
        format: "markdown" or "latex", in percent, or "csv", in unrounded fractions. LaTeX needs the package
            booktabs, and comes in as many parts as it takes to fit a page of the class article.
        differences: The comparison's own. They follow as further tables, or in CSV as further columns.

    Returns:
        The text of the file.

    >>> print(hierviz.comparison.table_text(hierviz.comparison.Comparison(runs), "markdown"))
    | Run | AP | AC | R@90C | ...
    | Plain | **83.3** | **81.4** | **74.1** | ...
    """
    check_comparison(comparison)
    if differences is not None:
        check_differences(comparison, differences)
    writers = {"csv": None, "markdown": _as_markdown, "latex": partial(_as_latex, comparison)}
    if (write := choose(writers, format, "table format")) is None:
        return csv_bytes(_unrounded(comparison, differences)).decode("utf-8")
    tables = [figure_cells(comparison)]
    if differences is not None:
        tables += difference_tables(differences)
    return "\n".join(map(write, tables))


def _as_markdown(cells: Cells) -> str:
    return f"{markdown_table(cells.text, cells.marks != 0)}\n{markdown_text(cells.note)}\n"


def _as_latex(comparison: Comparison, cells: Cells) -> str:
    """A paper's reader has no tooltip, so an arrow says where lower is better."""
    columns: list[Figure | Metric] = [*comparison._figures.values(), *comparison._measures.envelopes]
    headings = {one.title: f"{one.title} ↓" for one in columns if not one.higher_is_better}
    return latex_tables(cells.text.rename(columns=headings), cells.marks != 0, cells.note)


def _unrounded(comparison: Comparison, differences: Differences | None) -> pd.DataFrame:
    about = [{"seeds": len(seeds), **condition_columns(*seeds)} for seeds in comparison.runs.values()]
    table = comparison.table().join(pd.DataFrame(about, list(comparison.runs)))
    table = table.join(comparison.spread().dropna(axis=1, how="all").add_suffix("_spread"))
    if differences is not None:
        table["baseline"] = differences.baseline
        for figure, gaps in differences.table().groupby("figure", sort=False):
            table = table.join(gaps.droplevel("figure").add_prefix(f"{figure}_"))
        if len(points := differences.at_same_recall()):
            table[["same_recall", "curve_recall"]] = points[["recall", "curve_recall"]]
            for metric in differences._measures.envelopes:
                gaps = differences.at_same_recall(metric)[["difference", "low", "high"]]
                table = table.join(gaps.add_prefix(f"{metric.name}_at_same_recall_"))
    return table.reset_index()


def curve_points(runs: Runs, *, metrics: Iterable[MetricLike] = ()) -> pd.DataFrame:
    """Every point of each run's exact curve.

    Args:
        runs: Evaluations by title, as in `Comparison`.
        metrics: Further metrics, as names or your own `Metric`. Their columns come last.

    Returns:
        A row for each point, with its `run`, the lowest `threshold` at which it holds, and every metric.
        Seeds are numbered, as in "Mine #2".

    >>> hierviz.comparison.curve_points(runs).loc[[500], ["run", "threshold", "correct"]].round(2)
           run  threshold  correct
    500  Plain       0.81     0.99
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
