"""How the work grows, what memory it takes, and how quickly the command starts.

python -m benchmarks.scale [--hierarchy FILE] [--examples N]

It writes the scores, 4 GB by default, to a temporary folder.
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import torch

import hierviz
from benchmarks.processes import apart, peak_bytes
from benchmarks.speed import fastest
from benchmarks.synthetic import inat21_shaped, model_outputs, write_files
from hierviz.cli.main import main as command
from hierviz.core.parametrisations import FlatSoftmax

LOOP_BATCH = 256


def evaluation_seconds(tree: hierviz.Hierarchy, examples: int) -> float:
    scores, columns, labels = model_outputs(tree, FlatSoftmax, examples)
    classes, label_ids = [tree.ids[node] for node in columns], [tree.ids[node] for node in labels]

    def summary() -> dict[str, float]:
        options = {"parametrisation": "flat_softmax", "classes": classes, "device": "cpu"}
        return hierviz.evaluate(tree, scores, label_ids, **options).summary()  # type: ignore[arg-type]

    return fastest(summary, 3)[0]


def growth(tree: hierviz.Hierarchy, examples: int) -> tuple[float, float]:
    """The time taken, as a multiple of that for a tenth of the examples, and of the classes."""
    warnings.simplefilter("ignore", hierviz.InputWarning)
    whole = evaluation_seconds(tree, examples)
    smaller = tree.cut_to(np.random.default_rng(0).choice(tree.leaves, len(tree.leaves) // 10, replace=False))
    return whole / evaluation_seconds(tree, examples // 10), whole / evaluation_seconds(smaller, examples)


def eval_command(folder: Path) -> tuple[float, int | None]:
    files = {
        "hierarchy": "hierarchy.csv",
        "scores": "scores.npy",
        "labels": "labels.npy",
        "classes": "classes.json",
    }
    flags = [f"--{flag}={folder / name}" for flag, name in files.items()]
    start = perf_counter()
    with redirect_stdout(StringIO()):
        status = command(
            ["eval", *flags, "--labels-as=positions", "--parametrisation=flat_softmax", "--device=cpu"]
        )
    if status:
        raise SystemExit(status)
    return perf_counter() - start, peak_bytes()


def expected_recall(folder: Path) -> tuple[float, int | None]:
    """Only the rule is timed, but the peak is the whole process's."""
    evaluation = hierviz.evaluate(
        *(folder / name for name in ("hierarchy.csv", "scores.npy", "labels.npy")),
        parametrisation="flat_softmax",
        classes=folder / "classes.json",
        labels_as="positions",
        device="cpu",
    )
    return fastest(lambda: evaluation.with_rule("expected_recall").summary(), 1)[0], peak_bytes()


def combined(folder: Path, kind: str) -> tuple[float, int | None]:
    """Twenty sites that each allow a third of the classes, and bursts of five rows."""
    tree, labels = hierviz.load_hierarchy(folder / "hierarchy.csv"), np.load(folder / "labels.npy")
    random, rows = np.random.default_rng(0), np.arange(len(labels))
    table = {"site": rows % 20, "burst": rows // 5, "scattered": random.permutation(rows) // 5}
    leaves = [tree.ids[leaf] for leaf in tree.leaves]
    lists = {site: random.choice(leaves, len(leaves) // 3, replace=False).tolist() for site in range(20)}

    def infer(**options: Any) -> hierviz.Predictions:
        options |= {"parametrisation": "flat_softmax", "classes": folder / "classes.json", "device": "cpu"}
        return hierviz.infer(tree, folder / "scores.npy", **options)

    seconds, plain = fastest(infer, 2)
    works = {
        "allowed": lambda: infer(examples=table, allowed=lists, allowed_by="site"),
        "ensemble": lambda: hierviz.ensemble([plain, plain]),
    }
    work = works.get(kind, lambda: infer(examples=table, pool_by=kind))
    return fastest(work, 1)[0] / seconds, peak_bytes()


def validation_loop(folder: Path) -> tuple[float, int | None]:
    """Each batch's scores are made afresh, as a model's are."""
    accumulator = hierviz.Accumulator(
        folder / "hierarchy.csv",
        parametrisation="flat_softmax",
        classes=folder / "classes.json",
        labels_as="positions",
        device="cpu",
    )
    seconds, labels = 0.0, np.load(folder / "labels.npy")
    for first in range(0, len(labels), LOOP_BATCH):
        batch = torch.tensor(np.load(folder / "scores.npy", mmap_mode="r")[first : first + LOOP_BATCH])
        start = perf_counter()
        accumulator.update(batch, labels[first : first + LOOP_BATCH])
        seconds += perf_counter() - start
    return seconds + fastest(lambda: accumulator.compute().summary(), 1)[0], peak_bytes()


def memory(peak: int | None, size: int) -> str:
    return f"{peak / 1e9:.2f} GB at the peak, {peak / size:.2f} of the file" if peak else "memory unknown"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hierarchy", help="a hierarchy file (default: a tree of iNat21's shape)")
    parser.add_argument("--examples", type=int, default=100_000)
    options = parser.parse_args()
    tree = hierviz.load_hierarchy(options.hierarchy) if options.hierarchy else inat21_shaped()
    print(f"{tree.describe()}; {options.examples:,} examples in float32")
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads\n")

    for what, ratio in zip(("examples", "classes"), apart(growth, tree, options.examples), strict=True):
        print(f"Ten times the {what}: {ratio:.1f} times the time")
    with tempfile.TemporaryDirectory() as scratch:
        apart(write_files, Path(scratch), tree, options.examples)
        size = Path(scratch, "scores.npy").stat().st_size
        works = {
            "hierviz eval": eval_command,
            "expected_recall": expected_recall,
            "An Accumulator": validation_loop,
        }
        for title, work in works.items():
            seconds, peak = apart(work, Path(scratch))
            print(f"{title}: {seconds:.1f} s, {memory(peak, size)}")
        for kind in ("allowed", "burst", "scattered", "ensemble"):
            ratio, peak = apart(combined, Path(scratch), kind)
            print(f"Combining, {kind}: {ratio:.1f} times the plain pass, {memory(peak, size)}")
    helping = [sys.executable, "-m", "hierviz", "--help"]
    seconds, _ = fastest(lambda: subprocess.run(helping, capture_output=True, check=True), 5)
    print(f"hierviz --help: {seconds:.2f} s")


if __name__ == "__main__":
    main()
