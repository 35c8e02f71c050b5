"""Times training one head on the demo with each loss, from reading the features to the saved run.

python -m benchmarks.training [--device D]
"""

import argparse
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import torch

from hierviz import Project
from hierviz.losses import LOSSES
from hierviz.project.locations import shipped_demo
from hierviz.training import train
from hierviz.training.runs import starting_recipe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device

    print(f"torch {torch.__version__} on {device}, {torch.get_num_threads()} threads\n")
    print("| head | seconds | CPU seconds |\n|---|---|---|")
    with TemporaryDirectory() as scratch:
        project = Project(copytree(shipped_demo(), Path(scratch) / "demo"))
        for loss in LOSSES:
            # The demo has seed 0 already.
            recipe = starting_recipe(project._folder.manifest().runs, loss).changed(seed=1)
            start, used = perf_counter(), process_time()
            train(project, recipe, device=device)
            print(
                f"| {recipe.title} | {perf_counter() - start:.1f} | {process_time() - used:.1f} |", flush=True
            )


if __name__ == "__main__":
    main()
