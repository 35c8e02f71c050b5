"""Writes a project of 40 full-size runs, 8 groups of 5 seeds, and times its intervals and reopening it.

python -m benchmarks.many_runs [--hierarchy FILE] [--examples N] [--folder DIR]

The runs are one file of scores, 4 GB by default, at 40 temperatures: each has its own fronts, and no disk
needs 160 GB. The page runs through Streamlit's AppTest. `benchmarks.dashboard` times it in a browser.
"""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path
from time import perf_counter

from streamlit import config, logger
from streamlit.testing.v1 import AppTest

import hierviz
from benchmarks.interactions import seconds
from benchmarks.processes import apart, peak_bytes
from benchmarks.synthetic import inat21_shaped, write_files
from hierviz.project.locations import MANIFEST, app_folder

GROUPS, SEEDS = 8, 5
RUNS = [f"r{number}" for number in range(GROUPS * SEEDS)]


def write_project(folder: Path, tree: hierviz.Hierarchy, examples: int) -> None:
    write_files(folder, tree, examples)
    lines = ["format = 1", '[hierarchy]\npath = "hierarchy.csv"']
    lines.append('[splits.test]\nlabels = "labels.npy"\nlabels_as = "positions"')
    for number, run in enumerate(RUNS):
        lines.append(f'[runs.{run}]\nscores = {{ test = "scores.npy" }}\nclasses = "classes.json"')
        lines.append(f'parametrisation = "flat_softmax"\ntemperature = {0.6 + number / 50}')
        lines.append(f'group = "Loss {number // SEEDS}"\nseed = {number % SEEDS}')
    (folder / MANIFEST).write_text("\n".join(lines), "utf-8")


def evaluate_all(folder: Path) -> float:
    start = perf_counter()
    hierviz.Project(folder).summary()
    return perf_counter() - start


def compare_all(folder: Path) -> float:
    """Each group against the first, with 1,000 resamples of every run."""
    project = hierviz.Project(folder)
    runs = [project.evaluate(run) for run in RUNS]
    groups = {f"Loss {number}": runs[number * SEEDS : (number + 1) * SEEDS] for number in range(GROUPS)}
    start = perf_counter()
    hierviz.comparison.Comparison(groups).differences()
    return perf_counter() - start


def after_a_restart(folder: Path) -> None:
    os.environ.update({"HIERVIZ_PROJECT": str(folder), "HIERVIZ_DATA_DIR": str(folder / "data")})
    # No server runs, but the pages ask where it listens.
    config.set_option("server.address", "127.0.0.1")
    logger.set_log_level("error")
    import_module("hierviz.ui.curves.explorer")
    app = AppTest.from_file(app_folder() / "app.py", default_timeout=3600)
    app.query_params.update({"runs": RUNS})
    print(f"Reopening, once Python has started and imported hierviz: {seconds(app)[0]:.2f} s")
    if peak := peak_bytes():
        print(f"Peak memory: {peak / 1e9:.1f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hierarchy", help="a hierarchy file (default: a tree of iNat21's shape)")
    parser.add_argument("--examples", type=int, default=100_000)
    parser.add_argument("--folder", type=Path, help="keep the project here, and use it again if it is there")
    options = parser.parse_args()
    tree = hierviz.load_hierarchy(options.hierarchy) if options.hierarchy else inat21_shaped()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch)).resolve()
        if not (folder / MANIFEST).exists():
            folder.mkdir(parents=True, exist_ok=True)
            apart(write_project, folder, tree, options.examples)
        print(f"Evaluating what is not in the cache: {apart(evaluate_all, folder):.0f} s")
        print(f"Intervals, resampling what is not in the cache: {apart(compare_all, folder):.0f} s")
        print(f"The same intervals after a restart: {apart(compare_all, folder):.1f} s")
        apart(after_a_restart, folder)


if __name__ == "__main__":
    main()
