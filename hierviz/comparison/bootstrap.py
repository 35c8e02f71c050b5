"""Resampling examples and seeds."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from hashlib import sha256

import numpy as np
import torch
from torch import Tensor

from hierviz.comparison.measures import is_ours
from hierviz.comparison.weighted import Weighing, Weighted
from hierviz.core.arrays import Floats, Indices
from hierviz.core.kernels.workers import keep_freed_memory, side_by_side
from hierviz.core.metrics import Metric
from hierviz.evaluation.evaluation import Evaluation

MOST_LOTS = 10_000
_BATCH_CELLS = 2**21
_BATCH_ON_GRID = 32

Measure = Callable[[Weighted, slice], Tensor]
"""From a batch of resamples, and its place among them all, to a row for each."""


@dataclass(frozen=True)
class Question:
    """All that a `Measure` depends on besides the resamples. Its rows are kept under this."""

    name: str
    metrics: tuple[Metric, ...]
    numbers: tuple[float, ...] = ()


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

    def rows(self, question: Question, measure: Measure, *, on_grid: bool = False) -> Floats:
        """A row for each: from memory, else from the cache of the run's project, else measured now."""
        rows = self._kept(question, measure, on_grid)[1:]
        self.on_done(self.number)
        return rows

    def run_on_grid(self, question: Question, measure: Measure) -> Floats:
        """The row of the run itself, with every example once, which shows the grid's error."""
        row: Floats = self._kept(question, measure, on_grid=True)[0]
        return row

    def _kept(self, question: Question, measure: Measure, on_grid: bool) -> Floats:
        store, compute = self.evaluation._truth.resample_store, partial(self._measured, measure, on_grid)

        def load() -> Floats:
            # Nothing shows that a user's own formula is unchanged.
            if store is None or not all(map(is_ours, question.metrics)):
                return compute()
            return store.get(self._digest(question, on_grid), compute)

        key = question, on_grid, self._units_digest, self.count, self.number, self.seed
        return self.evaluation._memo.get(Resamples, key, load, keep=24)

    @cached_property
    def _units_digest(self) -> str:
        return sha256(self.units.tobytes()).hexdigest()

    def _digest(self, question: Question, on_grid: bool) -> str:
        """Of the very numbers that the rows come from, whichever files, settings or rule gave those."""
        labelled = self.evaluation._labelled
        tree, metrics = labelled.tree, [metric.name for metric in question.metrics]
        run = [
            tree.parents,
            tree.information,
            labelled.labels,
            labelled.unseen,
            *vars(labelled.fronts).values(),
        ]
        # Another NumPy may draw otherwise, and its resamples would not be paired with these.
        draws = [self._units_digest, self.count, int(self.number), int(self.seed), np.__version__]
        parts = [*run, *draws, question.name, metrics, question.numbers, on_grid]
        return sha256(json.dumps(parts, default=_array_digest).encode("ascii")).hexdigest()

    def _measured(self, measure: Measure, on_grid: bool) -> Floats:
        """The row of the run itself, and then those of the resamples."""
        keep_freed_memory()
        random, labelled = np.random.default_rng(self.seed), self.evaluation._labelled
        lots = lots_of(self.count, random)
        weighing = Weighing(labelled, torch.from_numpy(lots[self.units]), on_grid=on_grid)
        size = _BATCH_ON_GRID if on_grid else max(_BATCH_CELLS // len(labelled.fronts.nodes), 1)
        starts, count = range(0, self.number, size), min(self.count, MOST_LOTS)

        def job(start: int) -> Callable[[], Tensor]:
            stop = min(start + size, self.number)
            # One draw for each resample, so that the size of a batch changes nothing.
            draws = [
                np.bincount(random.integers(count, size=count), minlength=count) for _ in range(start, stop)
            ]
            return lambda: measure(
                Weighted(weighing, torch.from_numpy(np.stack(draws)).T), slice(start, stop)
            )

        # This also sets up what the batches share, which goes best with all of torch's threads.
        rows = [measure(Weighted(weighing, torch.ones(count, 1)), slice(1))]
        for start, batch in zip(starts, side_by_side(map(job, starts), len(starts)), strict=True):
            rows.append(batch)
            self.on_done(start + len(batch))
        return torch.cat(rows).numpy()


def _array_digest(values: object) -> str:
    array = np.ascontiguousarray(values)
    return f"{array.dtype} {array.shape} {sha256(array.data).hexdigest()}"


def lots_of(count: int, random: np.random.Generator) -> Indices:
    """Very many things are dealt at random into equal lots, which are drawn whole.

    Such lots are as independent as the things are, so a figure varies as much. There are enough of them to
    put an interval's width within about 1% of that from drawing singly, and few enough for the CPU's cache.
    """
    return np.arange(count) if count <= MOST_LOTS else random.permutation(count) % MOST_LOTS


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
