"""Against figures from the code published with the paper."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

import hierviz

REFERENCE = json.loads((Path(__file__).parents[1] / "data" / "reference-values.json").read_text("utf-8"))
TREE = hierviz.Hierarchy.from_edges(REFERENCE["edges"])
PAPER_FIGURES = ("AP", "AC", "R@90C", "R@95C", "majority_F1", "leaf_F1")

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


@pytest.fixture(params=REFERENCE["parametrisations"])
def name(request):
    return request.param


def evaluated(name, labels="labels", dtype=np.float64):
    case = REFERENCE["parametrisations"][name]
    scores = np.array(case["scores"], dtype)
    return case, hierviz.evaluate(
        TREE, scores, REFERENCE[labels], parametrisation=name, classes=case["columns"]
    )


def test_confidences(name):
    case = REFERENCE["parametrisations"][name]
    p = hierviz.Confidences(TREE, name, classes=case["columns"])(torch.tensor(case["scores"][:3]))
    in_order = p[:, [TREE.index(node) for node in REFERENCE["nodes"]]]
    np.testing.assert_allclose(in_order, case["confidences_of_first_three"], atol=1e-5)


def test_fronts(name):
    case, evaluation = evaluated(name)
    assert [evaluation.front(row)["node"].tolist() for row in range(len(case["fronts"]))] == case["fronts"]


def test_means_at_thresholds(name):
    case, evaluation = evaluated(name)
    for threshold, expected in case["means_at_threshold"].items():
        found = evaluation.at(float(threshold))
        assert {metric: found[metric] for metric in expected} == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("labels", "key"), [("labels", "summary"), ("mixed_labels", "summary_with_mixed_labels")]
)
def test_summaries(name, labels, key, dtype):
    case, evaluation = evaluated(name, labels, dtype)
    found = evaluation.summary()
    assert {figure: found[figure] for figure in PAPER_FIGURES} == pytest.approx(case[key], abs=1e-5)


def paper_figures(evaluation):
    return [evaluation.summary()[figure] for figure in PAPER_FIGURES]


def imagenet(cases, tree, classes="wnids.txt"):
    folder = cases / "imagenet"
    return hierviz.evaluate(
        folder / tree,
        folder / "resnet18_logits.npy",
        folder / "labels.npy",
        parametrisation="flat_softmax",
        classes=classes and folder / classes,
    )


@pytest.mark.parametrize("tree", ["imagenet_fiveai.csv", "imagenet_isa.txt"])
def test_imagenet(cases, tree):
    evaluation = imagenet(cases, tree)
    expected = [0.855568, 0.847836, 0.803131, 0.742940, 0.845105, 0.864785]
    assert paper_figures(evaluation) == pytest.approx(expected, abs=1e-4)
    assert evaluation.warnings == []


def recalls_by_the_rule(evaluation):
    ruled = evaluation.with_rule("expected_recall")
    return [ruled.recall_at(0.9), ruled.recall_at(0.95)]


def test_expected_recall_on_imagenet(cases):
    """The reference was interpolated from 70 values of λ."""
    assert recalls_by_the_rule(imagenet(cases, "imagenet_isa.txt")) == pytest.approx(
        [0.830, 0.771], abs=0.005
    )


def test_imagenet_in_the_wrong_order_is_marked(cases):
    evaluation = imagenet(cases, "imagenet_isa.txt", classes=None)
    assert evaluation.order_assumed
    assert evaluation.summary()["leaf_accuracy"] == pytest.approx(0.802)
    assert any("sorted as text by id" in warning for warning in evaluation.warnings)


def test_imagenet_cuts_wordnet_down(cases):
    tree = imagenet(cases, "../hierarchies/wordnet.parent-child.txt").tree
    assert (len(tree), len(tree.leaves), tree.inner_classes) == (1815, 1000, ())


def test_cifar100(cases):
    folder = cases / "cifar100"
    evaluation = hierviz.evaluate(
        folder / "cifar.parent-child.txt",
        folder / "probs_float16.npy",
        folder / "labels.npy",
        parametrisation="leaf_probabilities",
    )
    expected = [0.777694, 0.767298, 0.682886, 0.612977, 0.796570, 0.798460]
    assert recalls_by_the_rule(evaluation) == pytest.approx([0.688, 0.614], abs=0.005)
    assert paper_figures(evaluation) == pytest.approx(expected, abs=1e-4)
    assert not evaluation.order_assumed
