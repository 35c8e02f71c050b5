"""A run that is one point, against a curve at that point's recall.

Each resample moves the point's recall too, so the curve is read anew, and exactly, wherever that falls.
A rival that mostly names leaves lies near the curve's end, or past it. The curve is then read at its end,
where it has less recall than the point, so a point that is ahead there is ahead in both.
"""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

import numpy as np
import torch
from torch import Tensor

from hierviz.comparison.bootstrap import Resamples, group_draws
from hierviz.core.arrays import Floats
from hierviz.core.envelopes import envelopes_of
from hierviz.core.figures import Sample, mean_of
from hierviz.core.labelled import LabelledFronts
from hierviz.core.metrics import RECALL, Metric
from hierviz.core.operating_points import falls_short
from hierviz.evaluation.evaluation import Evaluation


def point_minus_curve(
    point: Sequence[Resamples],
    curve: Sequence[Resamples],
    metrics: tuple[Metric, ...],
    random: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The difference in each metric, as measured and in each resample.

    Either side may be a group of seeds.
    """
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
    our_draws = group_draws(ours, np.stack([seed.rows(metrics, of_point) for seed in point]), random)
    recall, recalls = ours.mean(0)[:1], our_draws[:, :1].copy()
    theirs = np.stack([of_curve(recall, seed.evaluation._labelled) for seed in curve])
    by_resample = [seed.rows((metrics, recalls.tobytes()), partial(of_curve, recalls)) for seed in curve]
    their_draws = group_draws(theirs, np.stack(by_resample), random)
    return ours.mean(0)[1:] - theirs.mean(0), our_draws[:, 1:] - their_draws


def recalls_compared(point: Sequence[Evaluation], curve: Sequence[Evaluation]) -> tuple[float, float]:
    """The point's, and that at which the curve is read."""
    recall = fmean(float(_of_last_answers(RECALL, seed._labelled).mean()) for seed in point)
    ends = np.array([float(seed._labelled.means(RECALL).max()) for seed in curve])
    return recall, float(ends.clip(max=recall).mean()) if falls_short(recall, ends).any() else recall


def _of_last_answers(metric: Metric, labelled: LabelledFronts) -> Tensor:
    return metric(labelled.outcomes_at(labelled.fronts.min_threshold))
