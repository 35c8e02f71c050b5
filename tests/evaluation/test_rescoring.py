import pickle

import numpy as np
import pytest
import torch

import hierviz
from hierviz import InputError
from hierviz.deployment import fit_temperature
from hierviz.evaluation.rescoring import at_temperature, confidences_of

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")

LABELS = np.array(["owl", "bird", "cat", "bird", "jay", "dog"])
UNSEEN = np.arange(6) == 3
SOME = [5, 3, 1, 3]


@pytest.fixture
def logits():
    return np.random.default_rng(0).normal(0, 2, (6, 4))


def evaluate(tree, logits, rows=slice(None), **options):
    options |= {"parametrisation": "flat_softmax", "unseen": UNSEEN[rows]}
    return hierviz.evaluate(tree, logits[rows], LABELS[rows], **options)


def test_a_subset_is_what_its_rows_give_alone(animals, logits):
    assert evaluate(animals, logits).subset(SOME).summary() == evaluate(animals, logits, SOME).summary()


@pytest.mark.parametrize("examples", [[], [6], [0.5], [True], [False] * 6, 3])
def test_a_bad_subset(animals, logits, examples):
    with pytest.raises(InputError):
        evaluate(animals, logits).subset(examples)


def test_a_subset_finds_its_own_rows_again(animals, logits):
    subset = evaluate(animals, logits).subset(SOME)
    expected = hierviz.Confidences(animals, "flat_softmax")(torch.tensor(logits[SOME]))
    assert torch.equal(torch.cat(list(confidences_of(subset.predictions))), expected)
    limit = {"candidates": ["bird", "cat"]}
    tempered = at_temperature(evaluate(animals, logits, **limit).subset(SOME), 3)
    assert tempered.summary() == evaluate(animals, logits, SOME, temperature=3, **limit).summary()


def test_scores_that_were_overwritten_are_noticed(animals, logits):
    evaluation = evaluate(animals, logits)
    logits *= 2
    with pytest.raises(InputError, match="have changed"):
        fit_temperature(evaluation)


def test_a_pickled_evaluation_keeps_its_fronts_and_not_its_scores(animals, logits):
    evaluation = evaluate(animals, logits)
    copy = pickle.loads(pickle.dumps(evaluation))
    assert copy.summary() == evaluation.summary()
    with pytest.raises(InputError, match="only its fronts"):
        next(confidences_of(copy.predictions))
