"""Cases worked out on paper, and what `evaluate` promises about its inputs."""

import math
import subprocess
import sys

import numpy as np
import pytest
import torch

import hierviz
from hierviz import InputError, InputWarning

CLASSES = ["owl", "jay", "cat", "dog"]
PROBABILITIES = np.array(
    [[0.5, 0.25, 0.125, 0.125], [0.125, 0.125, 0.75, 0], [0.625, 0.25, 0.125, 0], [0.25, 0.375, 0, 0.375]]
)
LABELS = ["owl", "cat", "jay", "dog"]
LOGITS = np.random.default_rng(0).normal(size=(4, 4))


@pytest.fixture
def evaluate(animals):
    def call(scores=PROBABILITIES, labels=LABELS, parametrisation="leaf_probabilities", **options):
        options = {"classes": CLASSES} | options
        return hierviz.evaluate(animals, scores, labels, parametrisation=parametrisation, **options)

    return call


def test_the_curve_has_one_point_for_each_distinct_confidence(evaluate):
    curve = evaluate().curve()
    assert curve.ceilings.tolist() == [1, 0.875, 0.75, 0.625, 0.5, 0.375]
    assert curve.thresholds.tolist() == [1, 0.75, 0.625, 0.5, 0.375, 0]
    assert curve.x.tolist() == [0, 0.125, 0.5, 0.5, 0.625, 0.875]
    assert curve.y.tolist() == [1, 1, 1, 0.5, 0.5, 0.75]


def test_summary(evaluate):
    summary = evaluate().summary()
    assert summary["AC"] == 0.5 + 0.375 * 0.75
    assert summary["R@90C"] == summary["R@95C"] == 0.5
    assert summary["majority_F1"] == pytest.approx((2 / 3 + 1 + 0.5 + 0) / 4)
    assert summary["leaf_accuracy"] == 0.75
    # Specificity runs 0, 1/8, 1/2, 3/4, 7/8, 1 while the share wrong runs 0, 0, 0, 1/2, 1/2, 1/4.
    assert summary["hAURC"] == 0.25 * 0.25 + 0.125 * 0.5 + 0.125 * 0.375


def test_a_prediction_needs_strictly_more_than_the_threshold(evaluate):
    evaluation = evaluate()
    assert evaluation.predict(0.75).tolist() == ["animal", "animal", "bird", "animal"]
    assert evaluation.predict(0.7499).tolist() == ["bird", "cat", "bird", "animal"]


def test_a_front_can_change_branch_and_ties_go_to_the_first_in_the_file(evaluate):
    front = evaluate().front(3)
    assert front[["node", "confidence", "information", "correct"]].to_numpy().tolist() == [
        ["animal", 1, 0, 1],
        ["bird", 0.625, 1, 0],
        ["dog", 0.375, 2, 1],
    ]


def test_detail_below_a_coarse_label_is_wrong_only_if_the_label_is_unseen(evaluate):
    assert evaluate(PROBABILITIES[:1], ["bird"]).at(0)["exact"] == 1
    unseen = evaluate(PROBABILITIES[:1], ["bird"], unseen=True).at(0)
    assert (unseen["correct"], unseen["recall"], unseen["precision"]) == (0, 1, 0.5)


def test_a_minimum_threshold_cuts_the_curve_and_says_so(evaluate):
    with pytest.warns(InputWarning, match="partial"):
        evaluation = evaluate(min_threshold=0.625)
    assert evaluation.curve().thresholds.tolist() == [1, 0.75, 0.625]
    assert evaluation.summary()["leaf_accuracy"] == 0.75
    assert math.isnan(evaluation.summary()["majority_F1"])
    with pytest.raises(InputError, match="below the minimum threshold"):
        evaluation.at(0.6)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_every_floating_type_gives_the_same_curve(evaluate, dtype):
    assert evaluate(torch.tensor(PROBABILITIES, dtype=dtype)).summary() == evaluate().summary()


@pytest.mark.parametrize("name", ["flat_softmax", "multilabel", "conditional_softmax", "deep_rtc"])
def test_the_callers_arrays_and_settings_are_left_alone(animals, name):
    classes = CLASSES if name == "flat_softmax" else ["bird", *CLASSES]
    scores = torch.linspace(-3, 3, len(classes))[None].requires_grad_()

    def state():
        settings = torch.get_num_threads(), torch.get_default_dtype(), torch.is_grad_enabled()
        return scores.tolist(), settings, torch.get_rng_state().tolist()

    before = state()
    hierviz.evaluate(animals, scores, ["owl"], parametrisation=name, classes=classes, temperature=2)
    assert state() == before


def test_minus_infinity_masks_a_class(evaluate):
    front = evaluate([[0, -np.inf, -np.inf, 0]], ["owl"], "flat_softmax").front(0)
    assert front[["node", "confidence"]].to_numpy().tolist() == [["animal", 1], ["dog", 0.5]]


@pytest.mark.parametrize("name", ["multilabel", "deep_rtc"])
def test_sigmoids_that_would_tie_in_float32_stay_apart(evaluate, name):
    random = np.random.default_rng(0)
    logits = random.uniform(18, 29, (200, 5)).astype(np.float32)
    logits[:, 0] *= name == "multilabel"
    labels = np.array(CLASSES)[logits[:, 1:].argmax(1)]
    labels[logits[:, 1:].max(1) < 25] = "cat"
    hot, cool = (evaluate(logits, labels, name, classes=["bird", *CLASSES], temperature=t) for t in (1, 10))
    assert hot.summary()["AC"] == pytest.approx(cool.summary()["AC"], abs=1e-9)
    assert len(hot.curve().x) > 190


def test_saturated_sigmoids_are_ranked_by_their_logits_with_a_warning(evaluate):
    with pytest.warns(InputWarning, match="temperature"):
        evaluation = evaluate([[0, 50, 60, 40, 45]], ["jay"], "multilabel", classes=["bird", *CLASSES])
    assert evaluation.predict(0.9).tolist() == ["jay"]


def test_small_probabilities_are_not_lost_beside_a_large_one():
    tree = hierviz.Hierarchy.from_paths([f"all/many/{n}" for n in range(50_000)] + ["all/other"])
    logits = torch.full((50_001,), math.log(1e-8))
    logits[0] = logits[-1] = 0
    p = hierviz.Confidences(tree, "flat_softmax")(logits)
    assert float(p[tree.index("many")]) == pytest.approx(1.0005 / 2.0005, abs=1e-6)


def damaged(scores, value):
    scores = scores.copy()
    scores[2, 1] = value
    return scores


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scores": damaged(PROBABILITIES, np.nan)}, r"Row 2 .* NaN in column 1 \(node 'jay'\)"),
        ({"scores": damaged(LOGITS, np.nan), "parametrisation": "flat_softmax"}, "Row 2 .* NaN"),
        ({"scores": damaged(LOGITS, np.inf), "parametrisation": "flat_softmax"}, r"Row 2 .* \+inf"),
        ({"scores": damaged(PROBABILITIES, 0.5)}, "Row 2 of the scores sums to 1.25"),
        ({"scores": LOGITS}, "Row 0 .* use flat_softmax"),
        ({"scores": np.ones((4, 5)), "classes": None}, "5 columns, .* needs 4 .* fits multilabel"),
        ({"scores": np.ones((4, 9)), "classes": None}, r"4 \(each leaf\), 5 \(each node but the root\), 6"),
        ({"labels": ["owl", "cat", "jayy", "dog"]}, "row 2, 'jayy'.* Did you mean 'jay'"),
        ({"labels": LABELS[:3]}, "4 rows, but there are 3 labels"),
        ({"scores": PROBABILITIES[:3].T, "labels": LABELS[:3]}, "transposed"),
        ({"scores": PROBABILITIES[:3].T, "classes": None}, "3 columns, .* needs 4 .* transposed"),
        ({"scores": np.ones((3, 9)), "classes": None}, r"9 columns, .* give its class list\.$"),
        ({"labels": None}, "no labels"),
        ({"parametrisation": "softmax"}, "Choose from: flat_softmax"),
        ({"device": "tpu"}, "no device 'tpu'"),
        ({"device": "cuda:99"}, "not available"),
        ({"temperature": 0}, "above 0"),
        ({"min_threshold": 2}, "from 0 to 1"),
        ({"unseen": [True]}, "for each label"),
    ],
)
def test_bad_input_names_its_cause(evaluate, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(**options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ev: ev.at(95), "from 0 to 1"),
        (lambda ev: ev.predict(float("nan")), "from 0 to 1"),
        (lambda ev: ev.front(4), "from 0 to 3"),
        (lambda ev: ev.curve(y="accuracy"), "Choose from: correct"),
    ],
)
def test_bad_questions_name_their_cause(evaluate, call, message):
    with pytest.raises(InputError, match=message):
        call(evaluate())


def test_probabilities_declared_as_logits_get_a_warning(evaluate):
    with pytest.warns(InputWarning, match="sum to 1.* use leaf_probabilities"):
        evaluate(parametrisation="flat_softmax")


def test_arrays_need_only_torch_numpy_and_pandas():
    script = """
import sys
absent = "streamlit plotly pyarrow openpyxl yaml safetensors tomlkit filelock platformdirs chardet"
sys.modules.update(dict.fromkeys(absent.split()))
import hierviz, numpy
tree = hierviz.Hierarchy.from_edges([("r", "0"), ("r", "1")])
print(hierviz.evaluate(tree, numpy.eye(2) * 9, [0, 1], parametrisation="flat_softmax").summary()["AC"])
named = hierviz.Hierarchy.from_edges([("r", "a"), ("r", "b")])
evaluation = hierviz.evaluate(named, numpy.eye(2), ["a", "b"], parametrisation="leaf_probabilities")
print(evaluation.at(0.5)["correct"])
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert result.stdout.split() == ["1.0", "1.0"], result.stderr
