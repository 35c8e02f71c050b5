"""The guaranteed threshold: its rank, its literal definition, and how often its promise is kept."""

from fractions import Fraction
from math import ceil, comb, sqrt

import numpy as np
import pytest

import hierviz
from hierviz import InputError, InputWarning
from hierviz.evaluation.guarantee import examples_needed, required_rank

LEAVES = ["owl", "jay", "cat", "dog"]


def exact_rank(n, target, level):
    c, cdf = Fraction(str(target)), 0
    for k in range(1, n + 1):
        cdf += comb(n, k - 1) * c ** (k - 1) * (1 - c) ** (n - k + 1)
        if cdf >= Fraction(str(level)):
            return k
    return None


def overconfident(animals, examples, **options):
    random = np.random.default_rng(0)
    labels = random.integers(4, size=examples)
    logits = 3 * (1.5 * np.eye(4)[labels] + random.normal(size=(examples, 4)))
    return hierviz.evaluate(
        animals, logits, labels, parametrisation="flat_softmax", classes=LEAVES, **options
    )


@pytest.mark.parametrize("target", [0.5, 0.8, 0.95, 0.99])
@pytest.mark.parametrize("level", [0.5, 0.75, 0.95, 0.999])
def test_the_rank_is_that_of_exact_arithmetic(target, level):
    for n in (1, 2, 3, 13, 14, 58, 59, 100, 299):
        assert required_rank(n, target, level) == exact_rank(n, target, level)
    needed = examples_needed(target, level)
    assert required_rank(needed, target, level) == needed
    assert required_rank(needed - 1, target, level) is None


def test_the_rank_among_a_million_is_near_the_normal_approximation():
    n = 10**6
    assert required_rank(n, 0.95, 0.95) == pytest.approx(0.95 * n + 1.6449 * sqrt(n * 0.95 * 0.05), abs=2)


@pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
@pytest.mark.parametrize("min_threshold", [0, 0.3])
@pytest.mark.parametrize("parametrisation", ["conditional_softmax", "multilabel"])
def test_the_threshold_is_the_kth_smallest_first_wrong_confidence(animals, parametrisation, min_threshold):
    random = np.random.default_rng(1)
    evaluation = hierviz.evaluate(
        animals,
        random.normal(0, 2, (60, 5)).round(),
        random.choice(animals.ids, 60).tolist(),
        parametrisation=parametrisation,
        classes=animals.ids[1:],
        unseen=random.random(60) < 0.3,
        min_threshold=min_threshold,
    )
    fronts = map(evaluation.front, range(60))
    safe = sorted(next(iter(front["confidence"][front["correct"] == 0]), min_threshold) for front in fronts)
    for target in (0.1, 0.5, 0.8, 0.9):
        guarantee = evaluation.threshold_for(correct=target, confidence_level=0.9)
        assert guarantee.threshold == safe[exact_rank(60, target, 0.9) - 1]
        assert guarantee.metrics == evaluation.at(guarantee.threshold)
        assert guarantee.correct >= target
        assert (guarantee.target, guarantee.confidence_level, guarantee.examples) == (target, 0.9, 60)


@pytest.mark.parametrize(("n", "target", "level"), [(100, 0.95, 0.95), (400, 0.9, 0.8)])
def test_the_target_is_met_in_the_promised_share_of_calibration_sets(animals, n, target, level):
    # Calibration sets are drawn with replacement, so the population's own curve is the exact truth.
    population, random, trials = overconfident(animals, 20_000), np.random.default_rng(1), 500
    curve = population.curve("threshold", "correct")

    def is_met(threshold):
        return curve.y[np.argmax(curve.thresholds <= threshold)] >= target

    met = plain_met = 0
    for _ in range(trials):
        sample = population.subset(random.integers(len(population), size=n))
        met += is_met(sample.threshold_for(target, level).threshold)
        own = sample.curve("threshold", "correct")
        plain_met += is_met(own.thresholds[own.y >= (ceil((n + 1) * target) - 0.5) / n].min())

    error = sqrt(level * (1 - level) / trials)
    assert met / trials >= level - 2 * error
    # Nor is it more careful than it has to be.
    k = required_rank(n, target, level)
    chance = sum(comb(n, hits) * target**hits * (1 - target) ** (n - hits) for hits in range(k))
    assert met / trials == pytest.approx(chance, abs=3 * error)
    # The simulation can tell a broken rule: the plain quantile misses far more often.
    assert plain_met / trials < 0.65


def test_too_few_examples_are_told_how_many_are_needed(animals):
    assert overconfident(animals, 59).threshold_for().examples == 59
    with pytest.raises(InputError, match="at least 59 calibration examples, and there are 58"):
        overconfident(animals, 58).threshold_for()
    with pytest.raises(InputError, match=r"99\.9% correct with 99% confidence needs at least 4,603"):
        overconfident(animals, 58).threshold_for(0.999, 0.99)


@pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
@pytest.mark.parametrize(("peak", "cause"), [(1.0, "saturated"), (0.7, "too often wrong")])
def test_a_target_that_only_the_root_meets_is_said_to_be(animals, peak, cause):
    scores = [[0, 0, peak, 1 - peak]] * 100
    evaluation = hierviz.evaluate(
        animals, scores, ["cat"] * 90 + ["dog"] * 10, parametrisation="leaf_probabilities", classes=LEAVES
    )
    with pytest.warns(InputWarning, match=f"Only the root meets the target of 95%.*{cause}"):
        guarantee = evaluation.threshold_for()
    assert guarantee.only_root
    assert (guarantee.threshold, guarantee.correct, guarantee.recall) == (pytest.approx(peak), 1, 0)
    assert not evaluation.threshold_for(0.7).only_root


@pytest.mark.parametrize("share", [0, 1, 95, -0.5, float("nan"), "0.95", None, True])
def test_targets_and_levels_must_be_shares(animals, share):
    evaluation = overconfident(animals, 100)
    with pytest.raises(InputError, match=r"target share.*such as 0\.9 for 90%"):
        evaluation.threshold_for(correct=share)
    with pytest.raises(InputError, match="confidence level"):
        evaluation.threshold_for(confidence_level=share)
