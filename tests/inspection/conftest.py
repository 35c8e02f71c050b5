import numpy as np
import pandas as pd
import pytest

import hierviz


@pytest.fixture(scope="package")
def make_run():
    """Runs on one uneven tree and 240 examples, some with coarse labels and some with unseen ones."""
    random = np.random.default_rng(0)
    parents = [-1, 0, 0, *(int(random.integers(max(node - 9, 1), node)) for node in range(3, 45))]
    tree = hierviz.Hierarchy.from_parents(parents, ids=[f"n{node}" for node in range(45)])
    labels = np.where(random.random(240) < 0.8, random.choice(tree.leaves, 240), random.integers(1, 45, 240))
    unseen = (tree.child_counts[labels] > 0) & (random.random(240) < 0.5)
    table = pd.DataFrame(
        {
            "id": [f"e{n}" for n in range(240)],
            "text": [f"Specimen {n % 7} (a+b)" for n in range(240)],
            "site": random.choice(["north", "south", ""], 240, p=[0.6, 0.3, 0.1]),
        }
    )
    kinship = np.array(
        [[len({*tree.lineage(y)} & {*tree.lineage(leaf)}) for leaf in tree.leaves] for y in labels]
    )

    def make(seed=0, rows=slice(None), **options):
        scores = 0.8 * kinship + np.random.default_rng(seed).normal(0, 1.5, kinship.shape)
        return hierviz.evaluate(
            tree,
            scores[rows],
            [tree.ids[label] for label in labels[rows]],
            classes=[tree.ids[leaf] for leaf in tree.leaves],
            parametrisation="flat_softmax",
            unseen=unseen[rows],
            **{"examples": table.iloc[rows].reset_index(drop=True)} | options,
        )

    make.labels, make.unseen = labels, unseen
    return make


@pytest.fixture(scope="package")
def run(make_run):
    return make_run()


@pytest.fixture(scope="package")
def slowly(make_run, run):
    """(label, prediction, outcome) of each example, by walking up the tree."""
    tree = run.tree

    def outcome(label, answer, unseen):
        if answer == label or (label in tree.lineage(answer) and not unseen):
            return "exact"
        return "root" if answer == 0 else "coarser" if answer in tree.lineage(label) else "wrong"

    def at(threshold):
        answers = map(tree.index, run.predict(threshold))
        return [
            (label, answer, outcome(label, answer, unseen))
            for label, answer, unseen in zip(make_run.labels, answers, make_run.unseen, strict=True)
        ]

    return at
