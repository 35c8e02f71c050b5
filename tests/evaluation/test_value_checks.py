"""What is said of scores and labels that would give a misleading figure."""

import numpy as np
import pytest
import torch

import hierviz
from hierviz import InputError
from hierviz.deployment import fit_temperature, partition
from hierviz.project.locations import shipped_demo
from tests.notes import notes

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")

HOW = {"parametrisation": "leaf_probabilities", "classes": ["owl", "jay", "cat"]}


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16])
def test_rows_within_one_percent_are_read_in_every_type(animals, dtype):
    rows = [[a, b, total - a - b] for total in (99, 101) for a in range(100) for b in range(100 - a)]
    scores = (torch.tensor(rows, dtype=torch.float64) / 100).to(dtype)
    assert len(hierviz.infer(animals, scores, **HOW)) == len(rows)
    for row in ([0.68, 0.17, 0.17], [0.32, 0.33, 0.33]):
        with pytest.raises(InputError, match="If they were rounded, save more decimals"):
            hierviz.infer(animals, torch.tensor([row], dtype=dtype), **HOW)


def test_a_label_at_an_inner_class_is_right_only_for_a_leaf_below_it(animals):
    how = HOW | {"classes": ["bird", "owl", "cat"]}
    scores = [[0.9, 0.04, 0.06], [0.9, 0.06, 0.04]]
    evaluation = hierviz.evaluate(animals, scores, ["bird", "bird"], **how)
    assert (evaluation.at(0.5)["exact"], evaluation.summary()["leaf_accuracy"]) == (1, 0.5)
    (note,) = notes(evaluation, "inner_class_labels")
    assert note.startswith("2 labels are classes at inner nodes: 'bird'.")
    assert notes(hierviz.evaluate(animals, scores, ["owl", "cat"], **how), "inner_class_labels") == []


FLAT = {"parametrisation": "flat_softmax", "classes": ["owl", "jay", "cat", "dog"]}


def similarities(rows=3000):
    """Scores near 0.25 that are calibrated at a temperature of 0.01, and their labels."""
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, (rows, 4))
    return 0.25 + logits / 100, (logits + random.gumbel(size=logits.shape)).argmax(1)


def test_similarities_are_offered_a_temperature_that_cures_them(animals):
    scores, labels = similarities()
    evaluation = hierviz.evaluate(animals, scores, labels, **FLAT)
    (note,) = notes(evaluation, "nearly_uniform")
    assert all(way in note for way in ("deployment.fit_temperature", "--fit-temperature", "Deploy page"))
    temperature = fit_temperature(evaluation)
    assert temperature == pytest.approx(0.01, rel=0.05)
    assert hierviz.evaluate(animals, scores, labels, temperature=temperature, **FLAT).warnings == []
    parts = partition(evaluation, fit_temperature=True)
    assert [*parts.warnings, *parts.calibration.warnings, *parts.held_out.warnings] == []


def test_nearly_uniform_however_the_scores_come(animals):
    scores, labels = similarities(20)
    scores[::2, 0] = -np.inf
    accumulator = hierviz.Accumulator(animals, **FLAT)
    accumulator.update(scores, labels)
    for result in (
        accumulator.compute(),
        hierviz.infer(animals, scores - 0.25, **FLAT),
        hierviz.infer(animals, scores * 100, temperature=100, **FLAT),
        hierviz.infer(animals, similarities(100)[0].reshape(-1, 5), parametrisation="conditional_softmax"),
    ):
        assert len(notes(result, "nearly_uniform")) == 1


def test_ordinary_runs_are_not_called_nearly_uniform(animals, project):
    logits = 100 * similarities()[0]
    demo = hierviz.Project(shipped_demo())
    for result in (
        hierviz.infer(animals, logits / 2, **FLAT),
        hierviz.infer(animals, [[1.5, 0, 0, 0]], **FLAT),
        hierviz.infer(animals, torch.tensor(logits).softmax(1), **FLAT),
        hierviz.infer(animals, np.full((20, 5), 8.0), parametrisation="multilabel"),
        project.evaluate("logits"),
        *map(demo.evaluate, demo.runs),
    ):
        assert notes(result, "nearly_uniform") == []
