"""Times each loss, forward and backward, beside a plain cross-entropy of the same width.

python -m benchmarks.losses [--hierarchy FILE] [--examples N] [--inner-labels] [--device D]
"""

import argparse
from collections.abc import Callable
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

import hierviz
from benchmarks.synthetic import inat21_shaped
from hierviz.core.devices import resolve_device
from hierviz.losses import LOSSES

# Settings that take each loss's longer way, where its default would skip work.
SETTINGS = {"flat_softmax": {"label_smoothing": 0.1}, "deep_rtc": {"cut_probability": 0.1}}
REPEATS = 21


def seconds(loss: Callable[[Tensor, Tensor], Tensor], theta: Tensor, targets: Tensor) -> float:
    start = perf_counter()
    (gradient,) = torch.autograd.grad(loss(theta, targets), theta)
    # Reading a value waits for a GPU.
    gradient[0, 0].item()
    return perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hierarchy", help="a hierarchy file (default: a tree of iNat21's shape)")
    parser.add_argument("--examples", type=int, default=256)
    parser.add_argument("--inner-labels", action="store_true", help="labels at any node, not only at leaves")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()

    tree = hierviz.load_hierarchy(options.hierarchy) if options.hierarchy else inat21_shaped()
    device = resolve_device(options.device)
    # A data set's order need not be the tree's, and columns in order would be kinder to the cache.
    nodes = np.random.default_rng(0).permutation(
        np.arange(len(tree)) if options.inner_labels else tree.leaves
    )
    torch.manual_seed(0)
    print(f"{tree.describe()}; {options.examples:,} examples in float32; medians of {REPEATS}")
    print(f"torch {torch.__version__} on {device}, {torch.get_num_threads()} threads\n")
    print("| loss | width | loss, ms | cross-entropy, ms | ratio |\n|---|---|---|---|---|")
    for name, kind in LOSSES.items():
        settings: dict[str, Any] = SETTINGS.get(name, {})
        loss = kind(tree, classes=[tree.ids[node] for node in nodes], **settings).to(device)
        theta = torch.randn(options.examples, loss.num_outputs, device=device, requires_grad=True)
        targets = torch.randint(len(nodes), (options.examples,), device=device)
        # Taking turns exposes both to the same load on the machine.
        pairs = [
            (seconds(loss, theta, targets), seconds(cross_entropy, theta, targets % loss.num_outputs))
            for _ in range(REPEATS)
        ]
        own, plain = (1000 * median(times) for times in zip(*pairs, strict=True))
        print(
            f"| {kind.title} | {loss.num_outputs:,} | {own:.1f} | {plain:.1f} | {own / plain:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
