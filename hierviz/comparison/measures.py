"""What a comparison measures of each run, laid out as one row of numbers: figures, and then envelopes."""

from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np
import torch
from torch import Tensor

from hierviz.core.arrays import Floats
from hierviz.core.curves import AREAS, RECALLS
from hierviz.core.figures import Figure, Sample, figures_for, figures_on, recall_at
from hierviz.core.metric_names import axis_name, by_name
from hierviz.core.metrics import METRICS, Metric, MetricLike
from hierviz.errors import InputError, quoted
from hierviz.evaluation.evaluation import Evaluation


@dataclass(frozen=True)
class Measures:
    levels: tuple[float, ...]
    metrics: tuple[Metric, ...]
    """Those that were asked for, beyond the usual figures."""

    @cached_property
    def figures(self) -> dict[str, Figure]:
        further = (figure for metric in self.metrics for figure in figures_on(metric).values())
        return figures_for(self.levels) | {figure.name: figure for figure in further}

    @cached_property
    def envelopes(self) -> dict[Metric, slice]:
        """Each metric that is followed along recall, and its place in the row."""
        metrics = by_name(self.metrics, (METRICS[name] for name in AREAS)).values()
        starts = range(len(self.figures), len(self.figures) + len(metrics) * len(RECALLS), len(RECALLS))
        return {one: slice(start, start + len(RECALLS)) for one, start in zip(metrics, starts, strict=True)}

    def along(self, y: MetricLike) -> Metric:
        """The one of the `envelopes` that is meant."""
        for metric in self.envelopes:
            if y is metric or y == metric.name:
                return metric
        names = ", ".join(metric.name for metric in self.envelopes)
        raise InputError(
            f"There is no envelope of {quoted(axis_name(y))}. Choose from: {names}. For another, give it to "
            "the comparison among its `metrics`."
        )

    def of_run(self, evaluation: Evaluation) -> Floats:
        """With every example once. What the run's overview has is not worked out again."""
        overview, labelled = evaluation._overview(), evaluation._labelled
        levels = {recall_at(level).name: level for level in self.levels}

        def value(figure: Figure) -> float:
            if figure.name in overview.figures:
                return overview.figures[figure.name]
            if figure.name in levels:
                return evaluation.recall_at(levels[figure.name])
            return float(figure.formula(labelled))

        further = [labelled.envelope(metric)[1].numpy() for metric in list(self.envelopes)[len(AREAS) :]]
        return np.concatenate([list(map(value, self.figures.values())), *overview.envelopes, *further])

    def of_resamples(self, sample: Sample, _: slice) -> Tensor:
        figures = [figure.formula(sample)[:, None] for figure in self.figures.values()]
        return torch.cat([*figures, *(sample.envelope(metric)[1] for metric in self.envelopes)], 1)

    @cached_property
    def largest_gaps(self) -> Floats:
        """For each place in the row, as `largest_gap` gives it."""
        of_figures = {name: 1.0 if figure.is_fraction else inf for name, figure in self.figures.items()}
        for metric in self.metrics:
            of_figures |= dict.fromkeys(figures_on(metric), largest_gap(metric))
        along = np.repeat([largest_gap(metric) for metric in self.envelopes], len(RECALLS))
        return np.concatenate([list(of_figures.values()), along])


def is_ours(metric: Metric) -> bool:
    return METRICS.get(metric.name) is metric


def largest_gap(metric: Metric) -> float:
    """How far apart two runs can be. A user's metric may be shown in percent and still pass 100."""
    return 1.0 if is_ours(metric) and metric.is_fraction else inf
