import numpy as np

import hierviz
from hierviz.inspection.orders import telling_examples

CLASSES = ["owl", "jay", "cat", "dog"]


def evaluated(tree, rows, labels):
    return hierviz.evaluate(
        tree, np.array(rows), labels, classes=CLASSES, parametrisation="leaf_probabilities"
    )


def test_twins_give_way_to_an_example_with_other_answers(animals):
    owl, cat = [0.6, 0.3, 0.05, 0.05], [0.05, 0.05, 0.85, 0.05]
    run = evaluated(animals, [owl, owl, owl, cat], ["owl", "owl", "owl", "cat"])
    assert telling_examples(run)[:2] == [0, 3]


def test_a_run_with_two_examples_shows_each_once(animals):
    run = evaluated(animals, [[0.6, 0.3, 0.05, 0.05]] * 2, ["owl", "dog"])
    assert telling_examples(run) == [0, 1]
