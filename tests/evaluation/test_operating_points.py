import numpy as np
import pytest

import hierviz
from hierviz import InputError, OperatingPoint

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
CLASSES = ["owl", "jay", "cat", "dog"]


def noisy(tree, examples, scale=1, **options):
    random = np.random.default_rng(0)
    labels = random.integers(4, size=examples)
    logits = scale * (random.normal(size=(examples, 4)) + 1.5 * np.eye(4)[labels]).round(3)
    return hierviz.evaluate(tree, logits, labels, classes=CLASSES, parametrisation="flat_softmax", **options)


def test_no_answer_is_not_a_correct_answer(animals):
    rows = [[0.9, 0.1, 0, 0], [0, 0.2, 0.8, 0], [0.25] * 4, [0.25] * 4]
    run = hierviz.evaluate(animals, rows, ["owl"] * 4, classes=CLASSES, parametrisation="leaf_probabilities")
    assert [run.at(0.6)[name] for name in ("correct", "answer_rate", "answered_correct")] == [0.75, 0.5, 0.5]
    assert (run.at(1)["correct"], run.at(1)["answer_rate"]) == (1, 0)
    curve = run.curve("answer_rate", "answered_correct")
    assert np.isnan([run.at(1)["answered_correct"], curve.y[0], run.front(0)["answered_correct"][0]]).all()
    assert (curve.x[1], curve.y[1]) == (0.25, 1)


@pytest.mark.parametrize("examples", [40, 9000])
@pytest.mark.parametrize("has_overview", [False, True])
def test_a_target_takes_the_best_point_that_meets_it(animals, examples, has_overview):
    run = noisy(animals, examples)
    curve = run.curve()
    if has_overview:
        run._overview()
    for target in (0.5, 0.8, 0.9123, 0.95, 1):
        means = run.at(run.threshold_at(OperatingPoint("correct", target)))
        assert means["correct"] >= target
        assert means["recall"] == pytest.approx(curve.x[curve.y >= target].max())
    for target in (0, 0.3, 0.4321):
        means = run.at(run.threshold_at(OperatingPoint("recall", target)))
        assert means["recall"] >= target - 1e-9
        assert means["correct"] == pytest.approx(curve.y[curve.x >= target - 1e-12].max())
    nearest = run.at(run.threshold_at(OperatingPoint("recall", 1)))
    assert nearest["recall"] == pytest.approx(curve.x.max())


def test_a_target_is_fair_to_runs_that_differ_only_in_calibration(animals):
    runs, point = [noisy(animals, 2000, scale) for scale in (1, 4)], OperatingPoint("correct", 0.9)
    assert np.ptp([run.at(0.8)["recall"] for run in runs]) > 0.3
    assert np.ptp([run.at(run.threshold_at(point))["recall"] for run in runs]) < 0.05


def test_a_threshold_is_as_short_as_it_can_be(animals):
    rows = [[0.875, 0.125, 0, 0], [0, 0, 0.625, 0.375]]
    run = hierviz.evaluate(
        animals, rows, ["owl", "dog"], classes=CLASSES, parametrisation="leaf_probabilities"
    )
    assert run.threshold_at(OperatingPoint("correct", 1)) == 0.7
    assert run.threshold_at(OperatingPoint("threshold", 0.123)) == run.threshold_at(0.123) == 0.123


def test_a_partial_run_keeps_above_its_minimum(animals):
    assert noisy(animals, 500, min_threshold=0.55).threshold_at(OperatingPoint("correct", 0.5)) >= 0.55


@pytest.mark.parametrize(
    ("kind", "value", "message"),
    [("f1", 0.5, "threshold, correct, recall"), ("correct", 95, "target"), ("recall", np.nan, "target")],
)
def test_a_bad_point_is_explained(kind, value, message):
    with pytest.raises(InputError, match=message):
        OperatingPoint(kind, value)
