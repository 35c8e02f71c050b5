import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import hierviz
from hierviz.comparison import Comparison
from hierviz.comparison.weighted import Weighing, Weighted
from hierviz.core.curves import RECALLS
from tests.comparison.plain import best_with_recall

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")

LEVELS = (0.5, 0.9, 0.95)
FURTHER = ("distance", "micro_precision", hierviz.Metric("gain", "Gain", "", lambda o: 1 - o.distance()))


@settings(max_examples=60)
@given(
    st.integers(0, 10**6), st.integers(1, 40), st.sampled_from([0, 1, 9]), st.sampled_from([0, 0.3, 0.6, 1])
)
def test_weights_give_exactly_what_the_resampled_examples_give(tree, seed, examples, decimals, lowest):
    random = np.random.default_rng(seed)
    evaluation = hierviz.evaluate(
        tree,
        random.normal(size=(examples, len(tree) - 1)).round(decimals),
        random.choice(tree.ids, examples),
        parametrisation=random.choice(["multilabel", "conditional_softmax"]),
        unseen=random.random(examples) < 0.2,
        min_threshold=lowest,
    )
    draws = random.integers(examples, size=(3, examples))
    weights = np.stack([np.bincount(draw, minlength=examples) for draw in draws], 1)
    sample = Weighted(Weighing(evaluation._labelled, torch.arange(examples)), torch.tensor(weights))

    for number, draw in enumerate(draws):
        resample = evaluation.subset(draw)
        comparison = Comparison({"": resample}, levels=LEVELS, metrics=FURTHER)
        figures = {
            name: float(figure.formula(sample)[number]) for name, figure in comparison._figures.items()
        }
        expected = comparison.table().iloc[0].to_dict()
        assert expected | resample.summary() == pytest.approx(expected, nan_ok=True)
        assert figures == pytest.approx(expected, abs=1e-12, nan_ok=True)
        for y in comparison._measures.envelopes:
            envelope = best_with_recall(resample, y, RECALLS.tolist())
            np.testing.assert_allclose(sample.envelope(y)[1][number], envelope, atol=1e-12)


def test_mistake_severity_is_the_mean_height_over_the_mistakes(animals):
    evaluation = hierviz.evaluate(
        animals,
        np.eye(4)[[0, 0, 0, 0, 0]],
        ["owl", "jay", "cat", "dog", "bird"],
        parametrisation="leaf_probabilities",
        classes=["owl", "jay", "cat", "dog"],
    )
    assert Comparison({"a": evaluation}).table().loc["a", "mistake_severity"] == pytest.approx(
        (1 + 2 + 2) / 3
    )
