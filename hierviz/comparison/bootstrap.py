"""Resampling examples and seeds."""

from collections.abc import Callable, Sequence
from hashlib import sha256

import numpy as np
import torch

from hierviz.comparison.weighted import Weighing, Weighted
from hierviz.core.arrays import Floats, Indices
from hierviz.core.curves import AREAS
from hierviz.core.figures import figures_for, recall_at
from hierviz.core.metrics import METRICS
from hierviz.evaluation.evaluation import Evaluation

_BATCH_CELLS = 2**21


def as_measured(evaluation: Evaluation, levels: Sequence[float]) -> Floats:
    """With every example once: each of `figures_for(levels)`, and then each of the envelopes."""
    overview = evaluation._overview()
    others = {name: level for level in levels if (name := recall_at(level).name) not in overview.figures}
    figures = overview.figures | {name: evaluation.recall_at(level) for name, level in others.items()}
    return np.concatenate([[figures[name] for name in figures_for(levels)], *overview.envelopes])


def resampled(
    evaluation: Evaluation,
    units: Indices,
    count: int,
    levels: Sequence[float],
    resamples: int,
    seed: int,
    on_done: Callable[[int], None],
) -> Floats:
    """A row like `as_measured` for each resample.

    `units` says which of the `count` things that are drawn each example belongs to. Runs with the same seed
    get the same resamples.
    """

    def compute() -> Floats:
        weighing, random = Weighing(evaluation._labelled), np.random.default_rng(seed)
        size, rows = max(_BATCH_CELLS // len(weighing.labelled.fronts.nodes), 1), []
        for start in range(0, resamples, size):
            # One draw for each resample, so that the size of a batch changes nothing.
            draws = (random.integers(count, size=count) for _ in range(min(size, resamples - start)))
            weights = np.stack([np.bincount(draw, minlength=count)[units] for draw in draws], 1, dtype=float)
            # Groups differ in size, so a resample may have more or fewer examples.
            weights *= len(units) / weights.sum(0)
            sample = Weighted(weighing, torch.from_numpy(weights))
            figures = [figure.formula(sample)[:, None] for figure in figures_for(levels).values()]
            rows.append(torch.cat([*figures, *(sample.envelope(METRICS[y])[1] for y in AREAS)], 1))
            on_done(start + weights.shape[1])
        return torch.cat(rows).numpy()

    key = sha256(units.tobytes()).digest(), count, resamples, seed, *levels
    return evaluation._memo.get(resampled, key, compute, keep=10)


def group_draws(measured: Floats, by_resample: Floats, random: np.random.Generator) -> Floats:
    """A group's mean in each resample, from arrays with a first axis for its k seeds.

    Resampling a few seeds in the plain way gives intervals that are far too narrow. Drawing k − 1 gives
    the right variance, and dividing by a χ draw allows for not knowing it, as Student's t does.
    """
    seeds, resamples, _ = by_resample.shape
    means: Floats = by_resample.mean(0)
    if seeds == 1:
        return means
    drawn = measured[random.integers(seeds, size=(seeds - 1, resamples))].mean(0) - measured.mean(0)
    widening = np.sqrt((seeds - 1) / random.chisquare(seeds - 1, (resamples, 1)))
    draws: Floats = means + drawn * widening
    return draws
