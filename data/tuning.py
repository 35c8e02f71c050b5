"""Tunes every loss with the same number of trials, by AC on a fifth held out of the training split."""

from itertools import product

import pandas as pd
import torch
from tqdm import tqdm

from hierviz import evaluate
from hierviz.losses import LOSSES
from hierviz.training.examples import TrainingSet
from hierviz.training.fitting import fit_head
from hierviz.training.recipes import Recipe

TRIALS = 20
OPTIMISER = {
    "learning_rate": (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2),
    "weight_decay": (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3),
}
OWN: dict[str, dict[str, tuple[float, ...]]] = {
    "flat_softmax": {"label_smoothing": (0, 0.01, 0.03, 0.1, 0.3)},
    # At 0 it would be the flat softmax again.
    "hxe": {"alpha": (0.02, 0.05, 0.1, 0.2, 0.5)},
    "multilabel_focal": {"alpha": (0.25, 0.5, 0.75, 0.95, 0.99), "gamma": (0, 1, 2, 3)},
    "deep_rtc": {"cut_probability": (0, 0.02, 0.05, 0.1, 0.2, 0.5)},
    "soft_max_margin": {"alpha": (0, 1, 2.5, 5, 7.5, 10)},
}


def tune(examples: TrainingSet, seed: int) -> pd.DataFrame:
    """A row for each trial, in the order they were made."""
    rows = torch.randperm(len(examples.targets), generator=torch.Generator().manual_seed(seed))
    held, fitted = (examples.take(part) for part in rows.tensor_split([len(rows) // 5]))
    trials = [trial for loss in LOSSES for trial in _search(Recipe(loss, seed=seed), fitted, held)]
    return pd.DataFrame(trials, columns=["loss", "AC", *OPTIMISER, *sorted(set().union(*OWN.values()))])


def best_recipes(trials: pd.DataFrame, seed: int) -> list[Recipe]:
    best = trials.loc[trials.groupby("loss", sort=False)["AC"].idxmax()].set_index("loss").drop(columns="AC")
    return [Recipe(loss, seed=seed, **best.T[loss].dropna().to_dict()) for loss in best.index]


def _search(start: Recipe, fitted: TrainingSet, held: TrainingSet) -> list[dict[str, object]]:
    """From the defaults, always the untried point of the grid that is nearest to the best so far."""
    grid = OPTIMISER | OWN.get(start.loss, {})
    untried = list(product(*(range(len(values)) for values in grid.values())))
    best = tuple(values.index(start.hyperparameters[name]) for name, values in grid.items())
    scores: dict[tuple[int, ...], float] = {}
    trials: list[dict[str, object]] = []
    for _ in tqdm(range(TRIALS), desc=start.kind.title):
        point = min(untried, key=lambda point: sum((a - b) ** 2 for a, b in zip(point, best, strict=True)))
        untried.remove(point)
        settings = {name: grid[name][at] for name, at in zip(grid, point, strict=True)}
        scores[point] = _held_out_ac(start.changed(**settings), fitted, held)
        best = max(scores, key=scores.__getitem__)
        trials.append({"loss": start.loss, "AC": scores[point], **settings})
    return trials


def _held_out_ac(recipe: Recipe, fitted: TrainingSet, held: TrainingSet) -> float:
    head = fit_head(fitted, recipe, "cpu")
    evaluation = evaluate(
        held.tree,
        head.bias.addmm(held.features, head.weight.T),
        [held.classes[target] for target in held.targets.tolist()],
        parametrisation=recipe.kind.parametrisation,
        classes=head.columns,
        device="cpu",
    )
    return round(evaluation.summary()["AC"], 5)
