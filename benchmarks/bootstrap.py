"""Times 1,000 resamples of a run against evaluating it, and measures what makes them quick.

python -m benchmarks.bootstrap [--hierarchy FILE] [--examples N]

The runs are one file of scores, and the same with noise added. A comparison resamples both, so the time for
each is half of the whole. Errors are those of an interval's ends, as a share of its exact width. They are
also given for awkward pairs of runs on a small tree, most with the fewest examples that get a grid.
"""

import argparse
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from math import inf
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch

import hierviz
from benchmarks.synthetic import inat21_shaped, model_outputs
from hierviz.comparison import Comparison
from hierviz.comparison.bootstrap import lots_of
from hierviz.comparison.comparisons import Runs
from hierviz.comparison.grid import FEWEST_FOR_GRID
from hierviz.core.figures import leaf_is_correct
from hierviz.core.parametrisations import FlatSoftmax

RESAMPLES, REPEATS = 1000, 5
SMALL_TREE = "a/b/1 a/b/2 a/b/3 a/c/4 a/c/5 a/6 d/e/7 d/e/8 f/g/h/9 f/g/h/10 f/g/11 f/12 13"
AWKWARD: dict[str, dict[str, Any]] = {
    "ordinary": {},
    "piled near 1": {"change": lambda scores: (15 * scores).astype(np.float32)},
    "ties": {"change": np.round},
    "very accurate": {"strength": 4.5},
    "R@95C on a level stretch": {"strength": 3.3},
    "cut short": {"min_threshold": 0.4},
    "alike": {"noise": 0.25, "count": 20_000},
    "40 groups": {"groups": 40},
}
"""Settings of `simulated_pair`."""
TOO_FINE: dict[str, dict[str, Any]] = {
    "nearly equal": {"noise": 0.1},
    "nearly perfect": {"strength": 6.5},
    "nearly perfect, at two temperatures": {"strength": 5.5, "noise": 0, "temperature": 0.8},
    "3 groups": {"groups": 3},
}
"""Those in which an interval is so narrow that every threshold may be used after all."""


def simulated_pair(
    strength: float = 2,
    noise: float = 0.5,
    change: Callable[[np.ndarray], np.ndarray] = np.asarray,
    count: int = FEWEST_FOR_GRID,
    groups: int | None = None,
    temperature: float = 1,
    min_threshold: float = 0,
) -> dict[str, hierviz.Evaluation]:
    """The second has `noise` added and the `temperature`, and is pooled if there are `groups`."""
    tree, random = hierviz.Hierarchy.from_paths(SMALL_TREE.split()), np.random.default_rng(0)
    classes = [tree.ids[leaf] for leaf in tree.leaves]
    labels = np.sort(random.integers(len(classes), size=count))
    of_other: dict[str, Any] = {"temperature": temperature}
    if groups is not None:
        table = pd.DataFrame({"group": np.arange(count) % groups})
        labels = table["group"].to_numpy() % len(classes)
        of_other |= {"examples": table, "pool_by": "group"}
    shared, own = random.normal(size=(2, count, len(classes)))
    scores = strength * np.eye(len(classes))[labels] + shared
    evaluate = partial(
        hierviz.evaluate, tree, parametrisation="flat_softmax", classes=classes, min_threshold=min_threshold
    )
    return {
        "one": evaluate(change(scores), labels),
        "other": evaluate(change(scores + noise * own), labels, **of_other),
    }


def intervals(runs: Runs, resamples: int) -> pd.DataFrame:
    """Of the second run minus the first: a row for each figure, and for each recall of both envelopes."""
    differences = Comparison(runs).differences(resamples=resamples)
    (title,) = differences.titles
    along = {y: differences.along_recall(title, y).set_index("recall") for y in ("correct", "precision")}
    return pd.concat({"figure": differences.table().loc[title].dropna(), **along})[["low", "high"]]


def grid_errors(runs: Runs, resamples: int = RESAMPLES) -> pd.Series:
    """For each of `intervals`, against the same resamples read at every threshold."""
    found = intervals(runs, resamples)
    with patch("hierviz.comparison.comparisons.FEWEST_FOR_GRID", inf):
        exact = intervals(runs, resamples)
    errors = (found - exact).abs().max(axis=1).fillna(inf)
    return (errors / (exact["high"] - exact["low"])).where(errors > 0, 0)


def lot_errors(values: np.ndarray, seeds: int = 100) -> np.ndarray:
    """For the mean of these values, and each way of dealing them. A sum's variance needs no resampling."""
    centred = values - values.mean()
    totals = (
        np.bincount(lots_of(len(values), np.random.default_rng(seed)), centred) for seed in range(seeds)
    )
    widths = np.array([np.linalg.norm(of_lots) for of_lots in totals]) / np.linalg.norm(centred)
    errors: np.ndarray = np.abs(widths - 1) / 2
    return errors


def seconds(work: Callable[[int], object]) -> float:
    """The median. The work is given the number of the repeat."""
    times = []
    for repeat in range(REPEATS):
        start = perf_counter()
        work(repeat)
        times.append(perf_counter() - start)
    return median(times)


def print_times(runs: dict[str, hierviz.Evaluation], evaluating: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        names = hierviz.Project(folder).add_evaluations(runs)
        # Each is as after a restart, with nothing in memory but the evaluations.
        first, again = (
            [
                Comparison({name: hierviz.Project(folder).evaluate(name) for name in names})
                for _ in range(REPEATS)
            ]
            for _ in range(2)
        )
        resampling = seconds(lambda seed: first[seed].differences(resamples=RESAMPLES, seed=seed)) / len(runs)
        reading = seconds(lambda seed: again[seed].differences(resamples=RESAMPLES, seed=seed)) / len(runs)
        size = max(file.stat().st_size for file in Path(folder).rglob("*.resamples"))
    print("| for each run | s | times evaluating it |\n|---|---|---|")
    for work, time in (
        ("evaluating, from scores to the summary", evaluating),
        (f"{RESAMPLES:,} resamples, drawn, measured and written to disk, and the intervals", resampling),
        (f"the same intervals after a restart, from {size / 1e6:.1f} MB on disk", reading),
    ):
        print(f"| {work} | {time:.2f} | {time / evaluating:.2f} |", flush=True)


def print_errors(runs: dict[str, hierviz.Evaluation]) -> None:
    errors = grid_errors(runs)
    first, second = (leaf_is_correct(run._labelled).numpy() for run in runs.values())
    print("\n| error from | in | largest, as a share of the width |\n|---|---|---|")
    for cause, where, shares in (
        ("the grid", f"the figures (worst: {errors['figure'].idxmax()})", errors["figure"]),
        ("the grid", "the envelope of correct", errors["correct"]),
        ("the grid", "the envelope of precision", errors["precision"]),
        ("drawing in lots", "leaf accuracy, over 100 seeds", lot_errors(second - first)),
    ):
        print(f"| {cause} | {where} | {shares.max():.3f} |")
    for name, settings in (AWKWARD | TOO_FINE).items():
        print(f"| the grid | small runs: {name} | {grid_errors(simulated_pair(**settings)).max():.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hierarchy", help="a hierarchy file (default: a tree of iNat21's shape)")
    parser.add_argument("--examples", type=int, default=100_000)
    options = parser.parse_args()

    warnings.simplefilter("ignore", hierviz.InputWarning)
    tree = hierviz.load_hierarchy(options.hierarchy) if options.hierarchy else inat21_shaped()
    scores, columns, labels = model_outputs(tree, FlatSoftmax, options.examples)
    classes, label_ids = [tree.ids[node] for node in columns], [tree.ids[node] for node in labels]
    print(f"{tree.describe()}; {options.examples:,} examples in float32")
    print(f"torch {torch.__version__} on the CPU, {torch.get_num_threads()} threads; medians of {REPEATS}\n")

    def evaluated(_: int = 0) -> hierviz.Evaluation:
        run = hierviz.evaluate(
            tree, scores, label_ids, parametrisation="flat_softmax", classes=classes, device="cpu"
        )
        run.summary()
        return run

    runs, evaluating = {"plain": evaluated()}, seconds(evaluated)
    generator = torch.Generator().manual_seed(1)
    for batch in torch.split(scores, 256):
        batch.add_(torch.randn(batch.shape, generator=generator), alpha=0.5)
    runs["noisy"] = evaluated()
    print_times(runs, evaluating)
    print_errors(runs)


if __name__ == "__main__":
    main()
