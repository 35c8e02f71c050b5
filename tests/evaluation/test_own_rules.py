import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch

import hierviz
from hierviz import InputError, Rule, deployment, inspection, plots
from hierviz.comparison import Comparison, rule_curve, rule_predictions
from tests.heads import BEST_LEAF, LIKE_DARTS, like_darts

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
OPTIONS = {"parametrisation": "flat_softmax", "classes": ["jay", "dog", "owl", "cat"]}
_random = np.random.default_rng(0)
LABELS = _random.integers(4, size=300)
SCORES = _random.normal(0, 2, (300, 4)) + 3 * np.eye(4)[LABELS]
USUAL = Rule("usual", "Usual", "p itself.", lambda p, _: p, gives="scores")
TWINS = [(BEST_LEAF, "leaf", None), (LIKE_DARTS, "darts", 1.5), (USUAL, "threshold", 0.7)]


@pytest.fixture
def run(animals):
    return hierviz.evaluate(animals, SCORES, LABELS, **OPTIONS)


@pytest.mark.parametrize("limit", [{}, {"candidates": ["bird", "cat"]}])
@pytest.mark.parametrize(("own", "ours", "parameter"), TWINS)
def test_a_rule_gives_what_ours_with_the_same_formula_does(animals, own, ours, parameter, limit):
    run = hierviz.evaluate(animals, SCORES, LABELS, **OPTIONS, **limit)
    np.testing.assert_allclose(rule_curve(run, own), rule_curve(run, ours))
    assert rule_predictions(run, own, parameter).tolist() == rule_predictions(run, ours, parameter).tolist()
    found, expected = run.with_rule(own), run.with_rule(ours)
    assert found.summary() == pytest.approx(expected.summary(), nan_ok=True)
    tables = [inspection.example_table(one, 0.6)["confidence"] for one in (found, expected)]
    np.testing.assert_allclose(*tables)
    assert Comparison({"Own": found, "Ours": expected}).table()["AC"].nunique() == 1


@pytest.mark.parametrize("gives", ["scores", "gains"])
def test_a_dial_against_its_definition(run, animals, gives):
    def formula(p, _):
        return (p * 40 + torch.arange(6)).sin().abs()

    rule, p = (
        Rule("odd", "Odd", "", formula, gives=gives),
        hierviz.Confidences(animals, **OPTIONS)(torch.tensor(SCORES)),
    )
    values = formula(p, animals)
    for dial in (0, 0.2, 0.5, 0.9):
        if gives == "gains":
            worth = values - dial * (1 - p)
        else:
            worth = torch.where(values > dial, 10 * torch.tensor(animals.information) + values, -1)
            worth[:, 0] = 0
        assert rule_predictions(run, rule, dial).tolist() == [animals.ids[n] for n in worth.argmax(1)]
    front = run.with_rule(rule).front(0)
    assert front["confidence"].tolist() == pytest.approx(
        p[0, list(map(animals.index, front["node"]))].tolist()
    )


def test_a_rule_that_is_written_again_is_another(run):
    for node in (1, 2):
        rule = Rule("fixed", "Fixed", "", lambda p, _, node=node: np.full(len(p), node))
        assert set(rule_predictions(run, rule)) == {run.tree.ids[node]}
        assert rule_curve(run, rule, "leaf_rate", "correct")["leaf_rate"].item() == node - 1


def test_a_new_temperature_applies_the_rule_again(run):
    own, ours = (
        deployment.partition(run.with_rule(rule), fit_temperature=True) for rule in (LIKE_DARTS, "darts")
    )
    assert own.held_out.predictions.readout.temperature != 1
    assert own.held_out.summary() == pytest.approx(ours.held_out.summary())
    with pytest.raises(InputError, match="No policy can hold the rule 'like_darts'"):
        deployment.deploy(own, correct=0.8).policy()


@pytest.mark.parametrize("name", ["mine", "labels", "nodes", "combined"])
@pytest.mark.parametrize(("own", "ours", "parameter"), TWINS)
def test_answers_are_kept_and_saved_without_the_code(run, animals, tmp_path, own, ours, parameter, name):
    own, path = replace(own, name=name), tmp_path / "run.hierviz"
    accumulator = hierviz.Accumulator(animals, **OPTIONS, rules=[own])
    for rows in np.split(np.arange(300), 10):
        accumulator.update(SCORES[rows], LABELS[rows])
    kept = accumulator.compute()
    kept.save(path)
    for one in (kept, hierviz.load_evaluation(path), pickle.loads(pickle.dumps(kept))):
        np.testing.assert_allclose(rule_curve(one, own), rule_curve(run, ours))
    with pytest.raises(InputError, match="kept for another rule of that name"):
        kept.with_rule(replace(own, formula=like_darts))
    run.with_rule(own).save(path)
    assert hierviz.load_evaluation(path).predict(0.6).tolist() == run.with_rule(ours).predict(0.6).tolist()
    with pytest.raises(InputError, match="needs the scores"):
        kept.with_rule(replace(own, name="other"))


def test_rules_are_drawn_beside_ours(run):
    figure = plots.plot_rules({"Run": run}, ["leaf", BEST_LEAF, LIKE_DARTS])
    assert {trace.name for trace in figure.data} == {"Leaf", "Best leaf", "Like DARTS"}
    with pytest.raises(InputError, match="Two of the rules are called"):
        plots.plot_rules({"Run": run}, [BEST_LEAF, replace(BEST_LEAF)])


def test_a_formula_may_write_to_its_confidences(run):
    rule = Rule("zeroing", "Zeroing", "", lambda p, _: p.zero_().sum(1).long() + 1)
    assert run.with_rule(rule).front(0)["confidence"].iloc[-1] > 0


@pytest.mark.parametrize(
    ("formula", "gives", "message"),
    [
        (lambda p, _: p, "answers", r"shape \(300, 6\).*gives=\"scores\""),
        (lambda p, _: p[:, 1], "answers", "float64.*whole number"),
        (lambda p, _: p[:, 1] > 0.5, "answers", "torch.bool"),
        (
            lambda p, _: torch.full((len(p),), -1),
            "answers",
            "gave -1 for example 0.*from 0 for no answer to 5",
        ),
        (lambda p, _: torch.full((len(p),), 6), "answers", "gave 6"),
        (lambda p, _: ["owl"] * len(p), "answers", "'bad' failed"),
        (lambda p, _: 1 / 0, "answers", "'bad' failed.*ZeroDivisionError"),
        (lambda p, _: p[:, 1:], "gains", r"in the shape of p, \(300, 6\)"),
        (lambda p, _: p * 0 / 0, "gains", "gave NaN for example 0 at the node 'animal'"),
        (lambda p, _: (1 - p).log(), "gains", "gave -inf for example 0 at the node 'animal'"),
        (lambda p, _: p * 2, "scores", "gave 2 .*from 0 to 1"),
        (lambda p, _: p / p.amax(0), "scores", "another result when it was alone"),
    ],
)
def test_bad_output_is_blamed_on_the_rule(run, formula, gives, message):
    with pytest.raises(InputError, match=message):
        run.with_rule(Rule("bad", "Bad", "", formula, gives=gives))


@pytest.mark.parametrize("name", ["leaf", "threshold", "expected_value"])
def test_our_names_are_refused(run, name):
    with pytest.raises(InputError, match="has its own rule"):
        run.with_rule(replace(BEST_LEAF, name=name))
