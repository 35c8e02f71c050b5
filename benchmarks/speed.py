"""Times the engine beside the literal algorithms, from scores in memory to the summary: the median of five.

python -m benchmarks.speed [--hierarchy FILE] [--examples N] [--parametrisation NAME ...]
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from statistics import median
from time import perf_counter
from typing import TypeVar

import torch
from torch import Tensor

import hierviz
from benchmarks.literal import Literal, area
from benchmarks.synthetic import inat21_shaped, model_outputs
from hierviz.core.devices import resolve_device
from hierviz.core.parametrisations import PARAMETRISATIONS

_T = TypeVar("_T")
_RUNS = 5


def timed(work: Callable[[], _T]) -> tuple[float, _T]:
    start = perf_counter()
    result = work()
    return perf_counter() - start, result


def fastest(work: Callable[[], _T], repeats: int) -> tuple[float, _T]:
    """The shortest of several runs, in seconds, and the result."""
    return min((timed(work) for _ in range(repeats)), key=lambda run: run[0])


def literal_ac(literal: Literal, name: str, scores: Tensor, columns: list[int], labels: list[int]) -> float:
    batches = (literal.confidences(name, batch, columns).numpy() for batch in torch.split(scores, 256))
    fronts = [literal.front(p) for batch in batches for p in batch]
    return area(literal.curve(fronts, labels, [False] * len(labels)), "correct")


def softmax_seconds(scores: Tensor) -> float:
    """One softmax over the same scores on the CPU, at its fastest batch size: about the limit."""

    def one_pass(rows: int) -> None:
        for batch in torch.split(scores, rows):
            batch.softmax(1)

    return min(timed(partial(one_pass, rows))[0] for rows in (16, 64, 256))


def compare(tree: hierviz.Hierarchy, literal: Literal, name: str, options: argparse.Namespace) -> str:
    scores, columns, labels = model_outputs(tree, PARAMETRISATIONS[name], options.examples)
    classes, label_ids = [tree.ids[node] for node in columns], [tree.ids[node] for node in labels]

    def engine_ac(rows: int) -> float:
        evaluation = hierviz.evaluate(
            tree,
            scores[:rows],
            label_ids[:rows],
            parametrisation=name,
            classes=classes,
            device=options.device,
        )
        return evaluation.summary()["AC"]

    part = min(options.literal_examples, options.examples)
    # The faster of two runs leaves out the building of the dense matrix, which scaling would overcount.
    literal_seconds, expected = fastest(
        lambda: literal_ac(literal, name, scores[:part], columns.tolist(), labels[:part].tolist()), 2
    )
    if abs((found := engine_ac(part)) - expected) > 1e-4:
        raise SystemExit(f"{name}: the engine gives AC {found}, and the literal version {expected}.")
    literal_seconds *= options.examples / part
    # Each run has its own softmax beside it, as the speed of a machine's memory drifts.
    runs = [(*timed(lambda: engine_ac(options.examples)), softmax_seconds(scores)) for _ in range(_RUNS)]
    seconds, ac = median(run[0] for run in runs), runs[0][1]
    ratios = [own / softmax for own, _, softmax in runs]
    return (
        f"| `{name}` | {seconds:.2f} | {literal_seconds:.0f} | {literal_seconds / seconds:.0f} | "
        f"{median(ratios):.1f} | {min(ratios):.1f} to {max(ratios):.1f} | {ac:.3f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hierarchy", help="a hierarchy file (default: a tree of iNat21's shape)")
    parser.add_argument("--examples", type=int, default=100_000)
    parser.add_argument("--literal-examples", type=int, default=1024, help="its time is scaled up from these")
    parser.add_argument("--parametrisation", nargs="+", choices=PARAMETRISATIONS, default=PARAMETRISATIONS)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()

    warnings.simplefilter("ignore", hierviz.InputWarning)
    tree = hierviz.load_hierarchy(options.hierarchy) if options.hierarchy else inat21_shaped()
    literal = Literal(tree.parents.tolist(), dtype=torch.float32)
    print(f"{tree.describe()}; {options.examples:,} examples in float32")
    print(
        f"torch {torch.__version__} on {resolve_device(options.device)}, {torch.get_num_threads()} threads\n"
    )
    print("| parametrisation | engine, s | literal, s | times faster | times one softmax | range | AC |")
    print("|---|---|---|---|---|---|---|")
    for name in options.parametrisation:
        print(compare(tree, literal, name, options), flush=True)


if __name__ == "__main__":
    main()
