"""A run that is one point, against a curve at that point's recall.

Each resample moves the point's recall too, so the curve is read anew, and exactly, wherever that falls.
A rival that mostly names leaves lies near the curve's end, or past it. The curve is then read at its end,
where it has less recall than the point, so a point that is ahead there is ahead in both.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from hierviz.comparison.bootstrap import Question, Resamples, group_draws
from hierviz.comparison.differences import Gap, PointGap
from hierviz.comparison.measures import largest_gap
from hierviz.core.arrays import Floats
from hierviz.core.envelopes import envelopes_of
from hierviz.core.figures import Sample, mean_of
from hierviz.core.labelled import LabelledFronts
from hierviz.core.metrics import RECALL, Metric
from hierviz.core.operating_points import falls_short


def gap_at_same_recall(
    point: Sequence[Resamples],
    curve: Sequence[Resamples],
    metrics: tuple[Metric, ...],
    confidence_level: float,
    random: np.random.Generator,
    *,
    is_of_baseline: bool,
) -> PointGap:
    """The point minus the curve, or the reverse if it is the baseline's. Either may be a group of seeds."""
    formulas = [mean_of(metric, _of_last_answers) for metric in (RECALL, *metrics)]

    def of_point(sample: Sample, _: slice = slice(None)) -> Tensor:
        return torch.stack([formula(sample) for formula in formulas], -1)

    def of_curve(recalls: Floats, sample: Sample, part: slice = slice(None)) -> Tensor:
        wanted, values = torch.from_numpy(recalls[part]), []
        for metric in metrics:
            recall, merit, y = sample.contenders(metric)
            values.append(envelopes_of(recall, merit, y, wanted.minimum(recall.amax(-1, keepdim=True)))[1])
        return torch.cat(values, -1)

    ours = np.stack([of_point(seed.evaluation._labelled) for seed in point])
    by_resample = np.stack([seed.rows(Question("point", metrics), of_point) for seed in point])
    our_draws = group_draws(ours, by_resample, random)

    recall, recalls = float(ours.mean(0)[0]), our_draws[:, :1].copy()
    theirs = np.stack([of_curve(np.array([recall]), seed.evaluation._labelled) for seed in curve])
    question = Question("curve at recalls", metrics, tuple(recalls[:, 0].tolist()))
    by_resample = np.stack([seed.rows(question, partial(of_curve, recalls)) for seed in curve])
    their_draws = group_draws(theirs, by_resample, random)

    ends = np.array([float(seed.evaluation._labelled.means(RECALL).max()) for seed in curve])
    curve_recall = float(ends.clip(max=recall).mean()) if falls_short(recall, ends).any() else recall
    sign = -1 if is_of_baseline else 1
    difference, draws = ours.mean(0)[1:] - theirs.mean(0), our_draws[:, 1:] - their_draws
    gap = Gap.of(sign * difference, sign * draws, confidence_level, ())
    return PointGap(recall, curve_recall, is_of_baseline, gap.within(np.array([*map(largest_gap, metrics)])))


def _of_last_answers(metric: Metric, labelled: LabelledFronts) -> Tensor:
    return metric(labelled.outcomes_at(labelled.fronts.min_threshold))
