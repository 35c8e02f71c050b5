"""Times a rule of inference beside the usual evaluation, each from scores in memory to the summary.

python -m benchmarks.rules [--rule NAME] [--hierarchy FILE] [--examples N] [--parametrisation NAME ...]
                           [--device NAME]
"""

import argparse
import warnings

import torch

import hierviz
from benchmarks.speed import fastest
from benchmarks.synthetic import inat21_shaped, model_outputs
from hierviz.core.devices import resolve_device
from hierviz.core.parametrisations import PARAMETRISATIONS
from hierviz.evaluation.rules import RULES, obstacle_to


def compare(tree: hierviz.Hierarchy, name: str, options: argparse.Namespace) -> str:
    scores, columns, labels = model_outputs(tree, PARAMETRISATIONS[name], options.examples)
    classes, label_ids = [tree.ids[node] for node in columns], [tree.ids[node] for node in labels]

    def usual() -> hierviz.Evaluation:
        evaluation = hierviz.evaluate(
            tree, scores, label_ids, parametrisation=name, classes=classes, device=options.device
        )
        evaluation.summary()
        return evaluation

    seconds, evaluation = fastest(usual, 3)
    if obstacle_to(evaluation.predictions, RULES[options.rule]):
        return f"| `{name}` | {seconds:.2f} | can't serve it | |"
    ruled, _ = fastest(lambda: evaluation.with_rule(options.rule).summary(), 3)
    return f"| `{name}` | {seconds:.2f} | {ruled:.2f} | {ruled / seconds:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rule", choices=RULES, default="expected_recall")
    parser.add_argument("--hierarchy", help="a hierarchy file (default: a tree of iNat21's shape)")
    parser.add_argument("--examples", type=int, default=100_000)
    parser.add_argument("--parametrisation", nargs="+", choices=PARAMETRISATIONS, default=PARAMETRISATIONS)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()

    warnings.simplefilter("ignore", hierviz.InputWarning)
    tree = hierviz.load_hierarchy(options.hierarchy) if options.hierarchy else inat21_shaped()
    print(f"{tree.describe()}; {options.examples:,} examples in float32")
    print(
        f"torch {torch.__version__} on {resolve_device(options.device)}, {torch.get_num_threads()} threads\n"
    )
    print(f"| parametrisation | usual, s | `{options.rule}`, s | ratio |")
    print("|---|---|---|---|")
    for name in options.parametrisation:
        print(compare(tree, name, options), flush=True)


if __name__ == "__main__":
    main()
