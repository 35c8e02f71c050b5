"""Resampling examples and seeds."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from hashlib import sha256

import numpy as np
import torch
from torch import Tensor

from hierviz.comparison.weighted import Weighing, Weighted
from hierviz.core.arrays import Floats, Indices
from hierviz.evaluation.evaluation import Evaluation

_BATCH_CELLS = 2**21


@dataclass(frozen=True, eq=False)
class Resamples:
    """Of one run. Runs with the same `count`, `number` and `seed` get the same ones."""

    evaluation: Evaluation
    units: Indices
    """Which of the `count` things that are drawn each example belongs to."""
    count: int
    number: int
    seed: int
    on_done: Callable[[int], None]
    """Called with how many are done."""

    def rows(self, question: Hashable, measure: Callable[[Weighted, slice], Tensor]) -> Floats:
        """A row for each. `measure` gets a batch and its place among them, and `question` names it."""
        key = question, sha256(self.units.tobytes()).digest(), self.count, self.number, self.seed
        rows = self.evaluation._memo.get(Resamples, key, lambda: self._measured(measure), keep=24)
        self.on_done(self.number)
        return rows

    def _measured(self, measure: Callable[[Weighted, slice], Tensor]) -> Floats:
        weighing, random = Weighing(self.evaluation._labelled), np.random.default_rng(self.seed)
        size, rows = max(_BATCH_CELLS // len(weighing.labelled.fronts.nodes), 1), []
        for start in range(0, self.number, size):
            stop, count = min(start + size, self.number), self.count
            # One draw for each resample, so that the size of a batch changes nothing.
            draws = (
                np.bincount(random.integers(count, size=count), minlength=count) for _ in range(start, stop)
            )
            weights = np.stack([draw[self.units] for draw in draws], 1, dtype=float)
            # Groups differ in size, so a resample may have more or fewer examples.
            weights *= len(self.units) / weights.sum(0)
            rows.append(measure(Weighted(weighing, torch.from_numpy(weights)), slice(start, stop)))
            self.on_done(stop)
        return torch.cat(rows).numpy()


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
