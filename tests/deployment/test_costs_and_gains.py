import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch

import hierviz
from hierviz import InputError
from hierviz.core.intervals import mean_interval
from hierviz.deployment import Costs, deploy, deploy_for_costs, gains, partition, target_costs

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
CLASSES = ["owl", "jay", "cat", "dog"]
COSTS = Costs(value={"leaves": 10, "bird": 4}, cost={"*": 20, "cat": 2}, review=1)


@pytest.fixture(scope="module")
def calibrated(animals):
    """Labels are drawn from the scores' own softmax, so the confidences are true."""
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, (4000, 4))
    labels = np.array(CLASSES)[(logits + random.gumbel(size=logits.shape)).argmax(1)]
    run = hierviz.evaluate(animals, logits, labels, classes=CLASSES, parametrisation="flat_softmax")
    return partition(run), logits, labels


def worth(answers, labels):
    def one(answer, label):
        if answer == "animal":
            return -1
        if answer == label or (answer == "bird" and label in ("owl", "jay")):
            return 4 if answer == "bird" else 10
        return -2 if answer == "cat" else -20

    return np.mean(list(map(one, answers, labels)))


def test_value_against_threshold_is_the_sum_done_by_hand(calibrated):
    parts, _, labels = calibrated
    found = deploy_for_costs(parts, COSTS, rule="threshold")
    for name, curve in found.curves.items():
        part = getattr(parts, name)
        for point in range(0, len(curve.y), 97):
            assert curve.y[point] == pytest.approx(worth(part.predict(curve.x[point]), labels[part.rows]))
    best = worth(parts.calibration.predict(found.threshold), labels[parts.calibration.rows])
    assert best == pytest.approx(found.curves["calibration"].y.max())
    assert found.table.set_index("rule")["value"]["review_all"] == -1


@pytest.mark.parametrize("rule", [None, "threshold"])
def test_the_policy_gives_the_answers_that_were_valued(calibrated, rule):
    parts, logits, labels = calibrated
    found, rows = deploy_for_costs(parts, COSTS, rule=rule), parts.held_out.rows
    # A cheap mistake at one class is what no single threshold can use.
    assert found.rule == (rule or "expected_value")
    policy = found.policy()
    answers = [policy.tree.ids[node] for node in policy(torch.from_numpy(logits[rows]))[0].tolist()]
    assert answers == found.held_out_answers().tolist()
    value = worth(answers, labels[rows])
    assert found.table.set_index("rule")["value"][found.rule] == pytest.approx(value)
    assert f"is worth {value:.2f} an example" in policy.evidence["promise"]
    assert policy.evidence["costs"]["cost"] == {"*": 20, "cat": 2}


def test_the_held_out_labels_choose_nothing(calibrated):
    parts = calibrated[0]
    other = replace(parts, held_out=parts.held_out.subset(np.arange(30)))
    one, another = (deploy_for_costs(given, COSTS, rule="threshold") for given in (parts, other))
    assert one.threshold == another.threshold


def test_a_run_with_only_its_fronts_gets_a_threshold_and_a_note(calibrated):
    parts = partition(pickle.loads(pickle.dumps(calibrated[0].calibration)))
    with pytest.warns(hierviz.InputWarning, match="Only thresholds were tried"):
        assert deploy_for_costs(parts, COSTS).rule == "threshold"
    with pytest.raises(InputError, match="has only its fronts"):
        deploy_for_costs(parts, COSTS, rule="expected_value")


def test_costs_that_leave_everything_to_review_say_so(calibrated):
    found = deploy_for_costs(calibrated[0], Costs(value=0, cost=5))
    assert [note.code for note in found.warnings] == ["only_root"]
    assert found.policy().evidence["held_out"]["rules"][0]["answered_correct"] is None


def test_an_interval_for_a_mean_covers_it_even_where_groups_are_alike():
    random, groups = np.random.default_rng(0), np.arange(1000) // 10
    draws = random.normal(3, 1, (600, 100))[:, groups] + random.normal(0, 1, (600, 1000))

    def coverage(given):
        return np.mean([low < 3 < high for low, high in (mean_interval(row, given, 0.9) for row in draws)])

    assert coverage(groups) == pytest.approx(0.9, abs=0.04)
    assert coverage(np.arange(1000)) < 0.6


def test_gains_are_paired_on_the_held_out_examples(calibrated):
    parts = calibrated[0]
    usual, ruled = deploy(parts, 0.9), deploy(parts.with_rule("expected_recall"), 0.9)
    table = gains({"usual": usual, "again": usual, "ruled": ruled}).set_index("title")
    assert table.loc["again", ["gain", "low", "high"]].tolist() == [0, 0, 0]
    row = table.loc["ruled"]
    assert row["gain"] == pytest.approx(ruled.held_out["recall"] - usual.held_out["recall"])
    assert row["low"] < row["gain"] < row["high"]
    assert row["answered_correct"] == ruled.held_out["answered_correct"]
    correct = gains({"usual": usual, "ruled": ruled}, metric="correct")["gain"][1]
    assert correct == pytest.approx(ruled.held_out["correct"] - usual.held_out["correct"])
    with pytest.raises(InputError, match="other held-out examples"):
        gains({"usual": usual, "other": deploy(replace(parts, held_out=parts.calibration))})


def test_the_rule_travels_with_its_promise(calibrated):
    parts, logits, _ = calibrated
    found = deploy(parts.with_rule("expected_recall"), 0.85, among="answered")
    assert "under the rule “expected recall”" in found.promise
    nodes, _ = found.policy()(torch.from_numpy(logits[parts.held_out.rows]))
    assert [parts.held_out.tree.ids[node] for node in nodes.tolist()] == found.held_out_answers().tolist()
    assert found.held_out_answers().tolist() != parts.held_out.predict(found.threshold).tolist()


def test_each_targets_cost_among_the_answers_given_is_its_deployments(calibrated):
    parts = calibrated[0]
    table = target_costs(parts, 0.9, [0.8, 0.9, 0.9999], among="answered")
    for row in table[:2].itertuples():
        found = deploy(parts, row.target, 0.9, among="answered")
        assert (row.threshold, row.correct) == pytest.approx(
            (found.threshold, found.held_out["answered_correct"])
        )
    assert np.isnan(table["threshold"][2])


@pytest.mark.parametrize(("rule", "costs"), [("climbing", None), ("expected_value", Costs(1, 5))])
def test_new_costs_set_a_runs_own_rule_aside(calibrated, rule, costs):
    parts = calibrated[0]
    found, usual = deploy_for_costs(parts.with_rule(rule, costs=costs), COSTS), deploy_for_costs(parts, COSTS)
    assert found.table.equals(usual.table)
    assert found.policy()._readout.prices == usual.policy()._readout.prices
    assert [note.code for note in found.warnings] == ["rule_set_aside"]


def test_no_policy_answers_where_its_promise_says_that_none_is_given(calibrated):
    found = deploy(calibrated[0].with_rule("expected_value", costs=COSTS), 0.99)
    assert set(found.held_out_answers()) == {"animal"}
    assert "This rule's answers are too often wrong" in found.warnings[0]
    with pytest.raises(InputError, match="met only by answering nothing"):
        found.policy()


def test_a_genus_with_one_species_is_an_answer_at_its_own_price():
    tree = hierviz.Hierarchy.from_parents({"genus": "root", "species": "genus", "other": "root"})
    options = {"parametrisation": "leaf_probabilities", "classes": ["species", "other"], "min_threshold": 0.9}
    scores = torch.tensor([[0.8, 0.2]] * 10)
    parts = partition(hierviz.evaluate(tree, scores, ["species"] * 10, **options))
    found = deploy_for_costs(parts, Costs({"leaves": 10, "genus": 5}, {"leaves": 100, "genus": 5}))
    policy = found.policy()
    assert set(found.held_out_answers()) == {policy.tree.ids[policy(scores)[0][0]]} == {"genus"}
    assert "genus" in policy.candidates
    # Its confidence is below the minimum threshold, which this rule doesn't go by.
    assert "minimum threshold" not in found.promise


def test_a_stated_target_is_never_dropped(calibrated):
    with pytest.raises(InputError, match="each say what to promise"):
        deploy(calibrated[0], correct=0.95, review=0.3)
