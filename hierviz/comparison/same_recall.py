"""A run that is one point, against a curve at that point's recall.

Each resample moves the point's recall too, so the curve is read anew, and exactly, wherever that falls.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from hierviz.comparison.bootstrap import Resamples, group_draws
from hierviz.core.arrays import Floats
from hierviz.core.envelopes import envelopes_of
from hierviz.core.figures import Sample, mean_of
from hierviz.core.labelled import LabelledFronts
from hierviz.core.metrics import RECALL, Metric


def point_minus_curve(
    point: Sequence[Resamples],
    curve: Sequence[Resamples],
    metrics: tuple[Metric, ...],
    random: np.random.Generator,
) -> tuple[float, Floats, Floats]:
    """The point's recall; and the difference in each metric, as measured and in each resample.

    Either side may be a group of seeds.
    """
    formulas = [mean_of(metric, _of_last_answers) for metric in (RECALL, *metrics)]

    def of_point(sample: Sample, _: slice = slice(None)) -> Tensor:
        return torch.stack([formula(sample) for formula in formulas], -1)

    def of_curve(recalls: Floats, sample: Sample, part: slice = slice(None)) -> Tensor:
        at = torch.from_numpy(recalls[part])
        return torch.cat([envelopes_of(metric, *sample.corners(metric), at)[1] for metric in metrics], -1)

    ours = np.stack([of_point(seed.evaluation._labelled) for seed in point])
    our_draws = group_draws(ours, np.stack([seed.rows(metrics, of_point) for seed in point]), random)
    recall, recalls = ours.mean(0)[:1], our_draws[:, :1].copy()
    theirs = np.stack([of_curve(recall, seed.evaluation._labelled) for seed in curve])
    by_resample = [seed.rows((metrics, recalls.tobytes()), partial(of_curve, recalls)) for seed in curve]
    their_draws = group_draws(theirs, np.stack(by_resample), random)
    return float(recall[0]), ours.mean(0)[1:] - theirs.mean(0), our_draws[:, 1:] - their_draws


def _of_last_answers(metric: Metric, labelled: LabelledFronts) -> Tensor:
    return metric(labelled.outcomes_at(labelled.fronts.min_threshold))
