"""Seeded simulations: each promise is broken no more often than its confidence level allows."""

from functools import partial
from math import sqrt

import numpy as np
import pandas as pd
import pytest
import torch

import hierviz
from hierviz.deployment import Target, partition
from hierviz.deployment.deploying import deployment_of
from tests.deployment.populations import drawn, evaluated, population

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
# At a low confidence level, few draws tell a kept promise from a broken one.
TARGET, LEVEL, DRAWS = 0.85, 0.8, 200
MOST_BROKEN = 1 - LEVEL + 2 * sqrt(LEVEL * (1 - LEVEL) / DRAWS)
BOTH = {"leaves": TARGET, "depth 1": TARGET}
MODELS = {"calibrated": {}, "ties": {"steps": 16}, "noise among the surest": {"noise": 0.4}}


@pytest.fixture(autouse=True)
def one_thread():
    """On a busy machine, threads make thousands of tiny operations ten times slower."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def branch_rates(partitions, targets, level=LEVEL):
    """For each branch: how often it `answers`, how often its promise is `broken`, and its `share`."""
    tables = [
        deployment_of(parts, confidence_level=level, targets=targets).table[:-1] for parts in partitions
    ]
    rows = pd.concat(tables)
    rows = rows.assign(answers=rows["examples"] > 0, broken=rows["correct"] < rows["target"])
    return rows.groupby(["tier", "branch"])[["answers", "broken", "share"]].sum() / len(tables)


@pytest.mark.parametrize("model", MODELS)
def test_the_promise_among_the_answers_given(model):
    partitions = drawn(*population(**MODELS[model]), DRAWS, 900)
    truth = pd.DataFrame(
        deployment_of(parts, TARGET, LEVEL, among="answered").held_out for parts in partitions
    )
    assert (truth["answered_correct"] < TARGET).mean() <= MOST_BROKEN
    assert truth["answer_rate"].mean() > 0.4


@pytest.mark.parametrize("model", MODELS)
def test_the_promise_of_each_tier(model):
    rates = branch_rates(drawn(*population(**MODELS[model]), DRAWS, 900), BOTH)
    assert rates["broken"].max() <= MOST_BROKEN
    assert rates["answers"].min() > 0.6


def test_the_promise_of_each_branch_with_small_classes():
    model = population(size=12000, shares=[0.5, 0.3, 0.14, 0.02, 0.02, 0.02])
    targets = {"leaves": Target(0.75, {"owl": TARGET}, each_class=True), "depth 1": Target(0.8, {"cat": 0.7})}
    rates = branch_rates(drawn(*model, DRAWS, 900), targets)
    assert rates["broken"].max() <= MOST_BROKEN
    assert rates["answers"]["leaves"][["barn", "snowy", "raven"]].min() > 0.5
    assert rates["answers"]["leaves"]["rare classes"] > 0


def test_a_tier_keeps_its_promise_on_what_a_failed_first_test_leaves():
    # Both tiers fall just short at every threshold, so any answer breaks a promise. The species are wrong
    # on the same examples as the genera, so that a failed test says as much as it can about the next tier.
    model = population(size=40000, flat=(0.84, 0.84))
    rates = branch_rates(drawn(*model, DRAWS, 900), BOTH)
    assert rates["answers"].max() <= MOST_BROKEN
    assert rates["broken"].min() > 0


@pytest.mark.parametrize("model", ["calibrated", "ties"])
def test_a_budget_for_review_is_kept_and_used(model):
    partitions = drawn(*population(**MODELS[model]), DRAWS, 300)
    reviewed = np.array(
        [
            deployment_of(parts, confidence_level=LEVEL, review=0.3).held_out["root_rate"]
            for parts in partitions
        ]
    )
    assert (reviewed > 0.3).mean() <= MOST_BROKEN
    assert reviewed.mean() > (0.2 if model == "ties" else 0.26)


def test_the_examples_asked_for_are_enough_and_not_far_too_many():
    probabilities, labels = population(size=20000)
    random, asked = np.random.default_rng(2), []
    for parts in drawn(probabilities, labels, 60, 100):
        asked.append(deployment_of(parts, 0.9, among="answered").guarantee.more_examples)
    asked = [more for more in asked if more]
    assert len(asked) > 40

    def is_promised(size):
        rows = random.integers(len(labels), size=size)
        parts = partition(evaluated(probabilities[rows], labels[rows]), everyone)
        return deployment_of(parts, 0.9, among="answered").threshold < 1

    everyone = evaluated(probabilities[:10], labels[:10])
    assert np.mean([is_promised(100 + more) for more in asked]) > 0.7
    assert np.mean([is_promised(100 + more // 4) for more in asked]) < 0.6


def test_cifar_100_gives_the_share_of_answers_that_the_method_is_known_for(cases):
    folder = cases / "cifar100"
    options = {"parametrisation": "leaf_probabilities", "classes": folder / "classes.txt"}
    evaluate = partial(hierviz.evaluate, hierviz.load_hierarchy(folder / "superclasses.csv"), **options)
    model = np.load(folder / "probs_float16.npy"), np.load(folder / "labels.npy")
    rates = branch_rates(drawn(*model, 100, 5000, evaluate), {"class": 0.9, "superclass": 0.9}, 0.95)
    assert rates["share"].tolist() == pytest.approx([0.546, 0.129], abs=0.01)
    assert rates["broken"].max() <= 0.09
