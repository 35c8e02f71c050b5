import numpy as np
import pytest

import hierviz


@pytest.fixture(scope="package")
def tree():
    """Leaves at several depths, and a node with one child."""
    paths = "a/b/1 a/b/2 a/b/3 a/c/4 a/c/5 a/6 d/e/7 d/e/8 f/g/h/9 f/g/h/10 f/g/11 f/12 13"
    return hierviz.Hierarchy.from_paths(paths.split())


@pytest.fixture(scope="package")
def simulate(tree):
    """Runs with these strengths of signal, on the same new examples and with some noise in common."""
    classes = [tree.ids[leaf] for leaf in tree.leaves]

    def runs(random, count, strengths, **options):
        labels = random.integers(len(classes), size=count)
        shared = random.normal(size=(count, len(classes)))
        return [
            hierviz.evaluate(
                tree,
                strength * np.eye(len(classes))[labels] + shared + 0.5 * random.normal(size=shared.shape),
                labels,
                parametrisation="flat_softmax",
                classes=classes,
                **options,
            )
            for strength in strengths
        ]

    return runs
