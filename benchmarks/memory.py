"""The memory that each example takes, from its files to the summary.

python -m benchmarks.memory [--examples N] [--depth D] [--signal S] [--way NAME ...]

Each way has a process of its own. Its peak resident memory, less that after the imports, is divided by the
examples. The tree is binary, and the scores are written to a temporary folder.
"""

import argparse
import tempfile
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib import import_module
from io import StringIO
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

import hierviz
from benchmarks.processes import apart, peak_bytes
from hierviz.cli.main import main as command
from hierviz.project.locations import MANIFEST

LOOP_BATCH = 4096
WRITTEN_AT_ONCE = 2**18
PROJECT = """\
format = 1
hierarchy = { path = "hierarchy.csv" }
splits.test = { labels = "labels.npy" }
runs.model = { scores = { test = "scores.npy" }, classes = "classes.txt", parametrisation = "flat_softmax" }
"""


def write_files(folder: Path, options: argparse.Namespace) -> None:
    width, random = 2**options.depth, np.random.default_rng(0)
    edges = [(f"n{node // 2}", f"n{node}") for node in range(2, 2 * width)]
    classes = np.array([f"n{node}" for node in range(width, 2 * width)])
    pd.DataFrame(edges, columns=["parent", "child"]).to_csv(folder / "hierarchy.csv", index=False)
    (folder / "classes.txt").write_text("\n".join(classes), "utf-8")
    (folder / MANIFEST).write_text(PROJECT, "utf-8")

    labels = random.integers(width, size=options.examples)
    np.save(folder / "labels.npy", labels)
    scores = np.lib.format.open_memmap(folder / "scores.npy", "w+", np.float32, (len(labels), width))
    for start in range(0, len(labels), WRITTEN_AT_ONCE):
        own = labels[start : start + WRITTEN_AT_ONCE]
        logits = random.standard_normal((len(own), width), dtype=np.float32)
        logits[np.arange(len(own)), own] += options.signal
        scores[start : start + len(own)] = logits
    scores.flush()
    if "csv" in options.way:
        pd.DataFrame({"label": classes[labels]}).to_csv(folder / "labels.csv", index=False)
    if "csv-ids" in options.way:
        ids = (f"img{row:08}.jpg" for row in range(len(labels)))
        pd.DataFrame({"id": ids, "label": classes[labels]}).to_csv(folder / "ids.csv", index=False)


def settings(folder: Path) -> dict[str, Any]:
    return {"parametrisation": "flat_softmax", "classes": folder / "classes.txt", "device": "cpu"}


def evaluated(folder: Path, labels: str = "labels.npy") -> hierviz.Evaluation:
    files = (folder / name for name in ("hierarchy.csv", "scores.npy", labels))
    return hierviz.evaluate(*files, **settings(folder))


def eval_command(folder: Path) -> None:
    files = {"hierarchy": "hierarchy.csv", "scores": "scores.npy", "labels": "labels.npy"}
    flags = settings(folder) | {flag: folder / name for flag, name in files.items()}
    with redirect_stdout(StringIO()):
        status = command(["eval", *(f"--{flag}={value}" for flag, value in flags.items())])
    if status:
        raise SystemExit(status)


def validation_loop(folder: Path) -> None:
    """The scores and labels are mapped anew for each batch, as mapped pages would count as resident."""
    accumulator = hierviz.Accumulator(folder / "hierarchy.csv", **settings(folder))
    files = folder / "scores.npy", folder / "labels.npy"
    for start in range(0, len(np.load(files[1], mmap_mode="r")), LOOP_BATCH):
        scores, labels = (np.array(np.load(file, mmap_mode="r")[start:][:LOOP_BATCH]) for file in files)
        accumulator.update(scores, labels)
    accumulator.compute().summary()


def project_summary(folder: Path) -> None:
    hierviz.Project(folder).summary(device="cpu")


WAYS: dict[str, tuple[str, Callable[[Path], object]]] = {
    "evaluate": ("`evaluate` and `summary`", lambda folder: evaluated(folder).summary()),
    "command": ("`hierviz eval`", eval_command),
    "curve": ("`evaluate` and the whole `curve`", lambda folder: evaluated(folder).curve()),
    "csv": ("Labels in a CSV", lambda folder: evaluated(folder, "labels.csv").summary()),
    "csv-ids": ("Labels in a CSV, with ids", lambda folder: evaluated(folder, "ids.csv").summary()),
    "loop": ("An `Accumulator`", validation_loop),
    "save": ("`evaluate` and `save`", lambda folder: evaluated(folder).save(folder / "run.hierviz")),
    "load": ("`load_evaluation`", lambda folder: hierviz.load_evaluation(folder / "run.hierviz").summary()),
    "project": ("A project, filling its cache", project_summary),
    "cached": ("A project, from its cache", project_summary),
}
AFTER = {"load": "save", "cached": "project"}
"""The ways that read what another has written."""


def measured(folder: Path, way: str) -> tuple[int, int, float]:
    """The peak after the imports, the peak in the end, and the seconds."""
    warnings.simplefilter("ignore", hierviz.InputWarning)
    for module in ("cli.eval", "evaluation.accumulating", "evaluation.saving", "project.project"):
        import_module(f"hierviz.{module}")
    imports, start = peak_bytes(), perf_counter()
    WAYS[way][1](folder)
    peak = peak_bytes()
    if imports is None or peak is None:
        raise SystemExit("This system doesn't tell the peak memory of a process.")
    return imports, peak, perf_counter() - start


def described(folder: Path) -> str:
    warnings.simplefilter("ignore", hierviz.InputWarning)
    scores, labels = (np.load(folder / name, mmap_mode="r") for name in ("scores.npy", "labels.npy"))
    first = hierviz.evaluate(folder / "hierarchy.csv", scores[:10_000], labels[:10_000], **settings(folder))
    return (
        f"{len(labels):,} examples of {scores.shape[1]:,} classes. Leaf accuracy is "
        f"{first.summary()['leaf_accuracy']:.0%}, and a front has "
        f"{len(first.predictions._fronts.nodes) / len(first):.2f} answers with the root."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=5_000_000)
    parser.add_argument("--depth", type=int, default=3, help="of the tree, which has 2**depth classes")
    parser.add_argument("--signal", type=float, default=2.0, help="what the label adds to its logit")
    parser.add_argument("--way", nargs="+", choices=WAYS, default=list(WAYS))
    options = parser.parse_args()
    wanted = {*options.way, *map(AFTER.get, options.way)}
    with tempfile.TemporaryDirectory() as scratch:
        apart(write_files, Path(scratch), options)
        print(apart(described, Path(scratch)), end="\n\n")
        print("| way | bytes for each example | peak with the imports, GB | seconds |\n|---|---|---|---|")
        for way in filter(wanted.__contains__, WAYS):
            imports, peak, seconds = apart(measured, Path(scratch), way)
            each = (peak - imports) / options.examples
            print(f"| {WAYS[way][0]} | {each:.0f} | {peak / 1e9:.2f} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
