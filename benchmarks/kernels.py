"""What each trick in hierviz/core/kernels, and each shortcut, gains, from scores in memory to the summary.

python -m benchmarks.kernels [--hierarchy FILE] [--examples N] [--repeats N] [--trick NAME ...]
"""

import argparse
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any
from unittest.mock import patch

import numpy as np

import hierviz
from benchmarks.synthetic import inat21_shaped, model_outputs
from hierviz.core.kernels import quick
from hierviz.core.kernels.plain import GroupMax, Kernels
from hierviz.core.parametrisations import PARAMETRISATIONS


def plain(method: str) -> AbstractContextManager[Any]:
    return patch.object(quick.QuickKernels, method, getattr(Kernels, method))


def no_shortcut() -> AbstractContextManager[Any]:
    return patch("hierviz.core.engine.shortcut_for", return_value=None)


# Each with the parametrisation that it helps most, and how to do without it.
TRICKS: dict[str, tuple[str, Callable[[], AbstractContextManager[Any]]]] = {
    "transposing by a channel shuffle": ("flat_softmax", lambda: plain("table")),
    "softmax before any test for masks": ("flat_softmax", lambda: plain("softmax")),
    "dividing straight into the table": ("flat_softmax", lambda: plain("divide_into")),
    "a sigmoid with no gradient": ("conditional_sigmoid", lambda: plain("sigmoid")),
    "paths in place": ("deep_rtc", lambda: plain("down_paths")),
    "the best leaf by pooling": (
        "leaf_probabilities",
        lambda: patch.object(quick, "OneLargeGroup", GroupMax),
    ),
    "the other groups by pooling": (
        "leaf_probabilities",
        lambda: patch.object(quick, "ManyGroups", GroupMax),
    ),
    "only the heavy nodes": ("flat_softmax", no_shortcut),
    "descending from the root": ("conditional_softmax", no_shortcut),
    "sorting by radix": (
        "flat_softmax",
        lambda: patch("hierviz.core.curves.descending", lambda x: x.sort(descending=True, stable=True)),
    ),
    "chunks side by side": (
        "flat_softmax",
        lambda: patch("hierviz.core.engine.side_by_side", lambda jobs, _: (job() for job in jobs)),
    ),
    "keeping freed memory": ("flat_softmax", lambda: patch("hierviz.core.engine.keep_freed_memory")),
}
_IRREVERSIBLE = "keeping freed memory"
_FOR_FEW_CLASSES = "sorting by radix", "a sigmoid with no gradient"
"""Only there do these do much of the work, so they have 100 classes and ten times the examples."""


def timed(trick: str, tree: hierviz.Hierarchy, folder: Path, repeats: int) -> tuple[float, float]:
    """The median seconds with the trick and without. It needs a process that has freed no large block."""
    warnings.simplefilter("ignore", hierviz.InputWarning)
    name, without = TRICKS[trick]
    scores, columns, labels = (np.load(folder / f"{part}.npy") for part in range(3))
    classes, label_ids = [tree.ids[node] for node in columns], [tree.ids[node] for node in labels]
    turns = [False] * repeats + [True] * repeats if trick == _IRREVERSIBLE else [False, True] * repeats
    times: dict[bool, list[float]] = {True: [], False: []}
    for is_used in turns:
        with nullcontext() if is_used else without():
            start = perf_counter()
            hierviz.evaluate(tree, scores, label_ids, parametrisation=name, classes=classes).summary()
            times[is_used].append(perf_counter() - start)
    return median(times[True]), median(times[False])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hierarchy", help="a hierarchy file (default: a tree of iNat21's shape)")
    parser.add_argument("--examples", type=int, default=30_000)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--trick", nargs="+", choices=TRICKS, default=TRICKS)
    options = parser.parse_args()

    large = hierviz.load_hierarchy(options.hierarchy) if options.hierarchy else inat21_shaped()
    small = hierviz.Hierarchy.from_paths(product("abcd", "abcde", "abcde"))
    print("| trick | parametrisation | with, s | without, s | times as long without |\n|---|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        for trick in options.trick:
            name, _ = TRICKS[trick]
            tree, examples = (
                (small, 10 * options.examples) if trick in _FOR_FEW_CLASSES else (large, options.examples)
            )
            for part, values in enumerate(model_outputs(tree, PARAMETRISATIONS[name], examples)):
                np.save(Path(scratch) / f"{part}.npy", np.asarray(values))
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                used, unused = process.submit(timed, trick, tree, Path(scratch), options.repeats).result()
            print(f"| {trick} | `{name}` | {used:.2f} | {unused:.2f} | {unused / used:.2f} |", flush=True)


if __name__ == "__main__":
    main()
