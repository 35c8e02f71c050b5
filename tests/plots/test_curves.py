import numpy as np
import pytest

import hierviz
from hierviz.plots import plot_curves
from hierviz.plots.sketches import sketch

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


def evaluated(tree, examples, **options):
    random = np.random.default_rng(0)
    labels = random.integers(4, size=examples)
    logits = random.normal(size=(examples, 4)) + np.eye(4)[labels]
    return hierviz.evaluate(tree, logits, labels, parametrisation="flat_softmax", **options)


@pytest.fixture(scope="module")
def large(animals):
    return evaluated(animals, 30_000)


def means_at(evaluation, threshold, *names):
    return [(evaluation.at(threshold) | {"threshold": threshold})[name] for name in names]


def test_thinning_moves_no_point_by_more_than_a_pixel(large):
    curve, shape = large.curve(), sketch(large, "recall", "correct")
    drawn, exact = np.vstack([shape.solid, shape.dashed]), np.column_stack([curve.x, curve.y])
    assert len(drawn) < len(exact) / 5
    gaps = np.abs(exact[::25, None] - drawn) / np.ptp(exact, axis=0)
    assert gaps.max(2).min(1).max() < 1 / 1400


@pytest.mark.parametrize("axes", [("recall", "correct"), ("threshold", "f1"), ("distance", "threshold")])
def test_dashes_begin_at_the_majority_point(large, axes):
    shape = sketch(large, *axes)
    for point in (shape.majority, shape.solid[-1], shape.dashed[0]):
        assert list(point) == pytest.approx(means_at(large, 0.5, *axes))


@pytest.mark.parametrize("examples", [3, 3000])
@pytest.mark.parametrize("axes", [("recall", "correct"), ("threshold", "correct")])
def test_a_handles_threshold_gives_exactly_its_point(animals, examples, axes):
    evaluation = evaluated(animals, examples)
    for x, y, threshold in sketch(evaluation, *axes).handles:
        assert [x, y] == pytest.approx(means_at(evaluation, threshold, *axes), abs=1e-12)


def test_against_the_threshold_the_line_is_a_staircase(animals):
    evaluation = hierviz.evaluate(
        animals,
        [[0.125, 0.125, 0.25, 0.5]],
        ["jay"],
        parametrisation="leaf_probabilities",
        min_threshold=0.625,
    )
    shape = sketch(evaluation, "threshold", "recall")
    assert shape.solid.tolist() == [[1, 0], [0.75, 0], [0.75, 0.5], [0.625, 0.5]]
    assert (shape.majority, len(shape.dashed)) == (None, 0)


def test_the_figure_marks_the_threshold_and_keeps_names_as_text(animals):
    evaluation = evaluated(animals, 50, min_threshold=0.1)
    figure = plot_curves({"<b>$x$</b> %{y}": evaluation}, threshold=0.7)
    (name,) = {trace.name for trace in figure.data if trace.legendgroup}
    assert name == "&lt;b&gt;&#36;x&#36;&lt;/b&gt; %&#123;y} (order assumed) (partial)"
    (marks,) = [trace for trace in figure.data if trace.text]
    assert {text: [x, y] for text, x, y in zip(marks.text, marks.x, marks.y, strict=True)} == {
        "Chosen threshold<br>Threshold: 0.70": means_at(evaluation, 0.7, "recall", "correct"),
        "Majority (τ = 0.5)": pytest.approx(means_at(evaluation, 0.5, "recall", "correct")),
        "Most confident leaf": [evaluation.at_leaf()["recall"], evaluation.at_leaf()["correct"]],
    }


def test_evaluations_need_titles(large):
    with pytest.raises(hierviz.InputError, match="by title"):
        plot_curves([large])
