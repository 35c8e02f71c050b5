"""Times the paired bootstrap of a project's runs, from their fronts to every interval.

python -m benchmarks.bootstrap [PROJECT] [--resamples N]
"""

import argparse
from time import perf_counter

import torch

from hierviz import Project, comparison
from hierviz.project.locations import shipped_demo


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", nargs="?", default=shipped_demo(), help="default: the demo")
    parser.add_argument("--resamples", type=int, default=1000)
    options = parser.parse_args()

    project = Project(options.project)
    runs = {title: project.evaluate(name) for name, title in project.runs.items()}
    first, *_, last = runs
    print(f"{len(runs)} runs of {len(runs[first]):,} examples; {project.tree.describe()}")
    print(f"torch {torch.__version__} on the CPU, {torch.get_num_threads()} threads\n")
    print("| intervals | s |\n|---|---|")
    for title, baseline in ((f"{options.resamples:,} resamples", first), ("then another baseline", last)):
        start = perf_counter()
        comparison.Comparison(runs, baseline=baseline).differences(resamples=options.resamples)
        print(f"| {title} | {perf_counter() - start:.2f} |", flush=True)


if __name__ == "__main__":
    main()
