"""Times what the server does for each interaction on the Examples and Hierarchy pages.

python -m benchmarks.interactions [demo] [runs] [examples] [nodes]

Pages run through Streamlit's AppTest, whose own work is included. Each repeat asks for something new, so
that no answer is one that was remembered. The first opening of a page also evaluates the runs.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median
from time import perf_counter, process_time
from typing import Any

import numpy as np
import pandas as pd
import torch
from safetensors.numpy import save_file
from streamlit import config, logger
from streamlit.testing.v1 import AppTest

from hierviz import Project, inspection
from hierviz.project.locations import app_folder, shipped_demo
from hierviz.ui.hierarchy.views import VIEWS

# The runs, the examples, and the children of each node from the root down.
SIZES = {
    "runs": (40, 100_000, (4, 4, 4, 4)),
    "examples": (2, 1_000_000, (4, 4, 4, 4)),
    "nodes": (2, 5_000, (10, 10, 10, 10, 9)),
}
FEATURES = 32
REPEATS = 5

Interaction = tuple[str, str, Mapping[str, str], str, Sequence[str]]
"""A title, the page, the choices made before, and the choice that changes with its values in turn."""


def write_project(folder: Path, runs: int, examples: int, branching: Sequence[int]) -> None:
    """Runs are linear heads on features that relatives share, so that no large scores are written."""
    random = np.random.default_rng(0)
    paths, centres = ["all"], np.zeros((1, FEATURES), np.float32)
    for count in branching:
        paths = [f"{path}/{path.rpartition('/')[2]}.{child}" for path in paths for child in range(count)]
        centres = centres.repeat(count, 0) + random.standard_normal((len(paths), FEATURES), np.float32)
    for name in ("hierarchy.txt", "classes.txt"):
        (folder / name).write_text("\n".join(paths), "utf-8")
    labels, noise = random.integers(len(paths), size=examples), 3.5
    features = centres[labels] + noise * random.standard_normal((examples, FEATURES), np.float32)
    np.save(folder / "features.npy", features)
    numbers = pd.Series(range(examples)).astype(str)
    table = {
        "id": "e" + numbers,
        "label": np.array(paths, dtype=object)[labels],
        "text": "Specimen number " + numbers,
        "site": random.choice([f"site {n}" for n in range(6)], examples),
    }
    pd.DataFrame(table).to_parquet(folder / "examples.parquet")
    lines = ["format = 1", '[hierarchy]\npath = "hierarchy.txt"']
    lines.append('[splits.test]\nexamples = "examples.parquet"\nfeatures = "features.npy"')
    for run in range(runs):
        guess = centres + 0.3 * random.standard_normal(centres.shape, np.float32)
        head = {"weight": guess / noise**2, "bias": -(guess**2).sum(1) / (2 * noise**2)}
        save_file(head, folder / f"{run}.safetensors")
        lines.append(f'[runs.r{run}]\nhead = "{run}.safetensors"\nclasses = "classes.txt"')
        lines.append('parametrisation = "flat_softmax"')
    (folder / "hierviz.toml").write_text("\n".join(lines), "utf-8")


def interactions(project: Project) -> Iterator[Interaction]:
    first, second, *_ = project.runs
    evaluation = project.evaluate(first)
    nodes = inspection.node_table(evaluation, 0.8).nlargest(REPEATS + 1, "examples")[1:]
    subtrees, ids = nodes["node"].tolist(), (evaluation.ids or ())[100 : 100 + REPEATS]
    thresholds = [f"0.{71 + repeat}" for repeat in range(REPEATS)]
    mistakes = {"examples.outcome": "wrong", "examples.order": "confident"}
    yield "threshold", "examples", {}, "threshold", thresholds
    yield "threshold, listing mistakes", "examples", mistakes, "threshold", thresholds
    yield "threshold, listing disagreements", "examples", {"examples.other": second}, "threshold", thresholds
    yield "example", "examples", {}, "example.id", ids
    yield "page", "examples", {}, "example.page", [str(2 + repeat) for repeat in range(REPEATS)]
    yield "order", "examples", {}, "examples.order", ["confident", "severe", "file", "instructive"]
    yield "search", "examples", {}, "examples.search", [str(11 + repeat) for repeat in range(REPEATS)]
    yield "subtree", "examples", {}, "examples.label", subtrees
    yield "colour", "hierarchy", {}, "colour", ["recall", "f1", "distance", "exact", "precision"]
    yield "threshold, difference", "hierarchy", {"node.minus": second}, "threshold", thresholds
    for view, (title, _) in VIEWS.items():
        yield f"subtree, {title.lower()}", "hierarchy", {"tree": view}, "node", subtrees
        yield (
            f"threshold, {title.lower()}",
            "hierarchy",
            {"tree": view, "node": subtrees[0]},
            "threshold",
            thresholds,
        )


def sent_bytes(node: Any) -> int:
    children = getattr(node, "children", None)
    return sum(map(sent_bytes, children.values())) if children is not None else int(node.proto.ByteSize())


def seconds(app: AppTest) -> tuple[float, float]:
    """By the clock, and of the processor, which other programs disturb less."""
    start, used = perf_counter(), process_time()
    app.run()
    taken = perf_counter() - start, process_time() - used
    if problems := [*app.exception, *app.error]:
        raise RuntimeError(problems)
    return taken


def measure(folder: Path) -> None:
    os.environ["HIERVIZ_PROJECT"] = str(folder)
    project = Project(folder)
    examples = len(project.evaluate(next(iter(project.runs))))
    print(f"\n{len(project.runs)} runs of {examples:,} examples; {project.tree.describe()}\n")
    print("| page | a new | opening, s | median, s | slowest, s | median CPU, s | sent, kB |")
    print("|---|---|---|---|---|---|---|")
    for title, page, before, choice, values in interactions(project):
        app = AppTest.from_file(app_folder() / "app.py", default_timeout=3600)
        app.query_params.update({"runs": list(project.runs), **before})
        opening, times, sent = seconds(app.switch_page(f"pages/{page}.py")), [], 0
        for value in values:
            app.session_state["choices"].holding(choice)[choice] = [value]
            times.append(seconds(app))
            sent = max(sent, sent_bytes(app.main) + sent_bytes(app.sidebar))
        clock, cpu = zip(*times, strict=True)
        figures = " | ".join(f"{time:.2f}" for time in (opening[0], median(clock), max(clock), median(cpu)))
        print(f"| {page.title()} | {title} | {figures} | {sent / 1000:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of demo, {', '.join(SIZES)} (default: all)")
    cases = parser.parse_args().cases or ["demo", *SIZES]
    if unknown := set(cases) - {"demo", *SIZES}:
        parser.error(f"there is no case {unknown.pop()!r}")
    # No server runs, but the pages ask where it listens.
    config.set_option("server.address", "127.0.0.1")
    logger.set_log_level("error")
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads")
    for case in cases:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["HIERVIZ_DATA_DIR"] = str(Path(scratch, "data"))
            if case != "demo":
                write_project(Path(scratch), *SIZES[case])
            measure(shipped_demo() if case == "demo" else Path(scratch))


if __name__ == "__main__":
    main()
