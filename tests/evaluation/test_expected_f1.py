"""The rule against the sum, over every label, of its chance times the literal metric."""

import numpy as np
import pytest
import torch

import hierviz
from benchmarks.literal import Literal
from hierviz import InputError
from hierviz.comparison import rule_predictions
from hierviz.core import expected_f1

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


def random_tree(random):
    """Often with long chains of single children, and with a single child of the root."""
    while True:
        reach = random.choice([2, 4, 30])
        parents = [-1, *(random.integers(max(n - reach, 0), n) for n in range(1, random.integers(4, 22)))]
        tree = hierviz.Hierarchy.from_parents(parents, ids=[f"n{n}" for n in range(len(parents))])
        if len(tree.leaves) > 1:
            return tree


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("form", ["leaves", "inner classes", "every node"])
def test_against_brute_force(form, seed):
    random = np.random.default_rng(seed)
    tree = random_tree(random)
    inner = np.flatnonzero(tree.child_counts)
    nodes = {
        "leaves": tree.leaves,
        "inner classes": np.append(tree.leaves, random.choice(inner, 3)[:1].tolist() + inner[1::3].tolist()),
        "every node": np.arange(len(tree)),
    }[form]
    nodes = random.permutation(np.unique(nodes))
    # Small whole numbers give ties and zeros.
    weights = np.vstack([random.integers(3, size=(20, len(nodes))), random.random((20, len(nodes))) ** 6])
    weights[weights.sum(1) == 0] = 1
    chances = weights / weights.sum(1, keepdims=True)
    limit = None if seed % 2 else [tree.ids[n] for n in (tree.leaves[0], *random.choice(len(tree), 5))]
    name = "descendant_softmax" if form == "every node" else "flat_softmax"
    classes = [tree.ids[node] for node in nodes]
    scores = torch.tensor(chances).log()
    run = hierviz.evaluate(
        tree, scores, classes[:1] * 40, parametrisation=name, classes=classes, candidates=limit
    )

    literal = Literal(tree.parents.tolist(), inner_classes=run.tree.inner_classes)
    allowed = [0, *np.flatnonzero(run.predictions.readout.candidate_flags())] if limit else range(len(tree))
    f1 = np.array([[literal.metrics(label, answer)["f1"] for answer in range(len(tree))] for label in nodes])
    expected, answers = chances @ f1, list(map(tree.index, rule_predictions(run, "expected_f1")))
    assert set(answers) <= set(allowed)
    np.testing.assert_allclose(expected[np.arange(40), answers], expected[:, allowed].max(1), atol=1e-12)


def test_ties_and_rows_with_nothing_to_gain(animals):
    scores = [[0, 0, 0.5, 0.5, 0], [0, 0, 0, 0, 1], [0.5, 0.5, 0, 0, 0]]
    classes = ["jay", "owl", "dog", "cat", "animal"]
    run = hierviz.evaluate(
        animals, scores, ["cat"] * 3, parametrisation="leaf_probabilities", classes=classes
    )
    assert rule_predictions(run, "expected_f1").tolist() == ["cat", "animal", "owl"]


def test_an_ensemble_counts_every_members_inner_nodes(animals):
    options = {"parametrisation": "descendant_softmax", "classes": ["bird", "owl", "jay", "cat", "dog"]}
    coarse = hierviz.evaluate(animals, np.log([[0.96, 0.01, 0.01, 0.01, 0.01]]), ["owl"], **options)
    options = {"parametrisation": "leaf_probabilities", "classes": ["owl", "jay", "cat", "dog"]}
    flat = hierviz.evaluate(animals, [[0.1, 0, 0.9, 0]], ["owl"], **options)
    assert rule_predictions(hierviz.ensemble([flat, coarse]), "expected_f1").tolist() == ["owl"]


def test_it_is_refused_without_a_distribution(animals, monkeypatch):
    def rule_for(scores, name):
        return hierviz.evaluate(animals, scores, ["owl"], parametrisation=name).with_rule("expected_f1")

    with pytest.raises(InputError, match="distribution over the classes, which Multi-label sigmoid"):
        rule_for(np.zeros((1, 5)), "multilabel")
    with pytest.raises(InputError, match="top-k output"):
        rule_for([[{"label": "owl", "score": 0.5}, {"label": "cat", "score": 0.25}]], "leaf_probabilities")
    monkeypatch.setattr(expected_f1, "_MOST_TERMS", 1)
    with pytest.raises(InputError, match="too deep"):
        rule_for(np.zeros((1, 5)), "descendant_softmax")
