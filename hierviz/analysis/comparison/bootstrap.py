"""Resampling examples and seeds."""

from collections.abc import Callable, Sequence
from hashlib import sha256

import numpy as np
import torch

from hierviz.analysis.comparison.weighted import AtAnyLevel, Weighing, Weighted, figures_for, mistakes
from hierviz.analysis.evaluation import Evaluation, labelled_of, overview_of
from hierviz.analysis.kept import kept, recent
from hierviz.core.arrays import Floats, Indices
from hierviz.core.curves import AREAS

_BATCH_CELLS = 2**21


def as_measured(evaluation: Evaluation, levels: Sequence[float]) -> Weighted:
    """Every example once. At the usual levels, a project's cache has nearly all of it."""
    known = evaluation.summary() | {"mistake_severity": _mistake_severity(evaluation)}
    if not known.keys() >= figures_for(levels).keys():
        return _at_any_level(evaluation).at(levels)
    figures = torch.tensor([[known[name] for name in figures_for(levels)]], dtype=torch.float64)
    envelopes = torch.tensor(overview_of(evaluation).envelopes)[:, None]
    return Weighted(figures, dict(zip(AREAS, envelopes, strict=True)))


@recent(1)
def _mistake_severity(evaluation: Evaluation) -> float:
    is_wrong, heights = mistakes(labelled_of(evaluation))
    return float(heights.sum() / is_wrong.sum())


@recent(1)
def _at_any_level(evaluation: Evaluation) -> AtAnyLevel:
    return Weighing(labelled_of(evaluation))(torch.ones(len(evaluation), 1, dtype=torch.float64))


def resampled(
    evaluation: Evaluation,
    places: Indices,
    levels: Sequence[float],
    resamples: int,
    seed: int,
    on_done: Callable[[int], None],
) -> Weighted:
    """Runs with the same seed get the same resamples, where `places` lines their examples up."""

    def compute() -> Weighted:
        weighing, count, random = Weighing(labelled_of(evaluation)), len(places), np.random.default_rng(seed)
        size, parts = max(_BATCH_CELLS // weighing.step_count, 1), []
        for start in range(0, resamples, size):
            # One draw for each resample, so that the size of a batch changes nothing.
            draws = (random.integers(count, size=count) for _ in range(min(size, resamples - start)))
            weights = np.stack([np.bincount(draw, minlength=count)[places] for draw in draws], 1, dtype=float)
            parts.append(weighing(torch.from_numpy(weights)).at(levels))
            on_done(start + weights.shape[1])
        envelopes = {y: torch.cat([part.envelopes[y] for part in parts]) for y in AREAS}
        return Weighted(torch.cat([part.figures for part in parts]), envelopes)

    return kept(
        evaluation, "resampled", (sha256(places.tobytes()).digest(), resamples, seed, *levels), compute
    )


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
