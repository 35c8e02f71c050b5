"""Metrics as the keys and columns of results. A user's name for one must never replace another's figure."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike
from pandas import DataFrame

from hierviz.core.curves import THRESHOLD
from hierviz.core.metrics import METRICS, Metric, MetricLike, metric_named
from hierviz.errors import InputError, one_or_several, quoted


def by_name(metrics: MetricLike | Iterable[MetricLike], beside: Iterable[Metric] = ()) -> dict[str, Metric]:
    """Each once. Those `beside` come first."""
    named: dict[str, Metric] = {}
    for metric in (*beside, *map(metric_named, one_or_several(metrics))):
        if named.setdefault(metric.name, metric) is not metric or metric.name == THRESHOLD:
            raise _name_taken(metric)
    return named


def with_ours(metrics: MetricLike | Iterable[MetricLike]) -> dict[str, Metric]:
    return by_name(metrics, METRICS.values())


def beyond_ours(metrics: MetricLike | Iterable[MetricLike]) -> list[Metric]:
    return [metric for name, metric in with_ours(metrics).items() if name not in METRICS]


def axis_name(axis: MetricLike) -> str:
    return axis.name if isinstance(axis, Metric) else axis


def with_columns(table: DataFrame, columns: Mapping[Metric, ArrayLike]) -> DataFrame:
    if taken := [metric for metric in columns if metric.name in table]:
        raise _name_taken(taken[0])
    return table.assign(**{metric.name: np.asarray(values) for metric, values in columns.items()})


def with_axes(table: DataFrame, *axes: tuple[MetricLike, ArrayLike]) -> DataFrame:
    """A column for each axis that is a metric."""
    columns = {metric_named(axis): values for axis, values in axes if axis != THRESHOLD}
    return with_columns(table, {metric: columns[metric] for metric in by_name(columns).values()})


def _name_taken(metric: Metric) -> InputError:
    return InputError(f"This result already has a {quoted(metric.name)}. Give your metric another name.")
