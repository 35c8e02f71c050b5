"""Results for each group of examples, such as a site, averaged by example or by class."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hierviz.core.arrays import Floats, Indices
from hierviz.core.metric_names import by_name, with_axes, with_columns
from hierviz.core.metrics import LABEL_FREE, METRICS, Metric, MetricLike
from hierviz.errors import InputError, choose, quoted
from hierviz.evaluation.any_run import AnyRun
from hierviz.evaluation.evaluation import Evaluation, checked
from hierviz.evaluation.kept import recent
from hierviz.inspection.outcomes import JudgedAnswers, given_at, judged
from hierviz.io.examples import CONTENT_COLUMNS

AVERAGES = {"example": "By example", "class": "By class"}
ALL = "All examples"
_MOST_GROUPS = 1000


@recent(1)
def group_columns(evaluation: AnyRun) -> list[str]:
    """The columns of the table of examples that divide them into groups, and don't name nearly each one."""
    table = pd.DataFrame() if evaluation.examples is None else evaluation.examples
    most = min(len(table) // 2, _MOST_GROUPS)
    return [
        name for name in table.columns if name not in CONTENT_COLUMNS and 2 <= table[name].nunique() <= most
    ]


def group_column(evaluation: AnyRun, name: str) -> "pd.Series[str]":
    if evaluation.examples is None:
        raise InputError(
            f"There is no table of examples. Evaluate with one that has the column {quoted(name)}."
        )
    return choose({str(key): column for key, column in evaluation.examples.items()}, name, "column")


def value_title(value: str) -> str:
    return value or "(blank)"


@recent(4)
def groups_of(evaluation: AnyRun, by: str | None) -> tuple[Indices, list[str]]:
    """Each example's position among the groups, and their values, largest first."""
    if by is None:
        return np.zeros(len(evaluation), dtype=np.int64), [ALL]
    codes, values = pd.factorize(group_column(evaluation, by))
    order = np.argsort(-np.bincount(codes), kind="stable")
    return np.argsort(order)[codes], values[order].tolist()


def _weights_by_class(labels: Tensor) -> Tensor:
    """Each label gets the same weight, however many examples it has."""
    weights = 1 / torch.bincount(labels)[labels].double()
    return weights / weights.mean()


@recent(2)
def grouped(
    evaluation: Evaluation, by: str | None, average: str, most: int | None = None
) -> dict[str, Evaluation]:
    """Each group's evaluation, largest first. Averaged by class they serve for curves and means only."""
    choose(AVERAGES, average, "average")
    codes, values = groups_of(checked(evaluation), by)
    members = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])

    def part(examples: Indices) -> Evaluation:
        weights = _weights_by_class(evaluation._truth.labels[examples]) if average == "class" else None
        return evaluation._part(examples, weights=weights)

    return {value_title(value): part(members[code]) for code, value in enumerate(values[:most])}


def group_table(
    evaluation: AnyRun,
    threshold: float,
    by: str | None = None,
    *,
    average: str = "example",
    metrics: Iterable[MetricLike] = (),
) -> pd.DataFrame:
    """Every metric for each group of examples, such as a site.

    Args:
        evaluation: An `Evaluation`, or `Predictions`, which give no `classes` and only the metrics of
            `answer_rates`.
        threshold: An answer needs a confidence > this.
        by: A column of the table of examples. Without it there is one group, "All examples".
        average: "example" gives each example the same weight. "class" takes a mean for each label that the
            group has, and then over those, so rare classes count as much.
        metrics: Further metrics, such as your own. Their columns come last.

    Returns:
        A row for each `group`, the largest first, with its numbers of `examples` and `classes`, and a column
        for each metric.

    >>> import pandas as pd
    >>> sites = pd.DataFrame({"site": ["north"] * 200 + ["south"] * 100})
    >>> by_site = hierviz.evaluate(tree, "logits.npy", "labels.csv", examples=sites, **options)
    >>> hierviz.inspection.group_table(by_site, 0.5, "site")[["group", "examples", "correct"]].round(2)
       group  examples  correct
    0  north       200     0.86
    1  south       100     0.86
    """
    choose(AVERAGES, average, "average")
    answers, (codes, values) = given_at(evaluation, threshold), groups_of(evaluation, by)
    table = pd.DataFrame({"group": list(map(value_title, values)), "examples": np.bincount(codes)})
    weights = np.ones(len(codes))
    ours: Iterable[Metric] = LABEL_FREE.values()
    if isinstance(answers, JudgedAnswers) or average == "class":
        nodes, ours = len(evaluation.tree), METRICS.values()
        # One number for each pair of a group and a label.
        places, classes = pd.factorize(codes * nodes + judged(answers, "An average by class").labels)
        table["classes"] = np.bincount(classes // nodes)
        if average == "class":
            weights = 1 / np.bincount(places)[places]
    totals = np.bincount(codes, weights)

    def over_all(metric: Metric) -> Floats:
        return np.bincount(codes, weights * answers.values(metric)) / totals

    return with_columns(table, {metric: metric._mean(over_all) for metric in by_name(metrics, ours).values()})


def group_curves(
    evaluation: Evaluation,
    by: str | None = None,
    x: MetricLike = "recall",
    y: MetricLike = "correct",
    *,
    average: str = "example",
) -> pd.DataFrame:
    """The exact curve of each group of examples.

    Args:
        evaluation: The run.
        by, average: As for `group_table`.
        x, y: Each is a metric, by its name or as your own `Metric`, or "threshold".

    Returns:
        A row for each point of each curve, from τ = 1 down: its `group`, its `threshold`, and a column for
        each of the two metrics.

    >>> hierviz.inspection.group_curves(ev, average="class").tail(1).round(2)
                group  threshold  recall  correct
    900  All examples        0.0    0.85     0.66
    """
    curves = {title: part.curve(x, y) for title, part in grouped(evaluation, by, average).items()}
    parts = (
        with_axes(pd.DataFrame({"group": title, "threshold": curve.thresholds}), (x, curve.x), (y, curve.y))
        for title, curve in curves.items()
    )
    return pd.concat(parts, ignore_index=True)
