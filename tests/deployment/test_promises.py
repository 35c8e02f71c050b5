"""Promises about the answers given, tiers and budgets: what they report, refuse and ship."""

import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
import torch

import hierviz
from hierviz import InputError, InputWarning
from hierviz.core.intervals import wilson_interval
from hierviz.deployment import Target, deploy, partition, proposals
from hierviz.deployment.deploying import deployment_of
from tests.deployment.populations import GENERA, SPECIES, evaluated, population
from tests.notes import codes

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
BOTH = {"depth 1": 0.8, "leaves": 0.85}


@pytest.fixture(scope="module")
def parts():
    return partition(evaluated(*population()))


def branch_nodes(deployment):
    return {tier.name: {one.name: list(one.nodes) for one in tier.branches} for tier in deployment.tiers}


def test_the_usual_promise_says_how_right_the_answers_given_are():
    deployment = deploy(partition(evaluated(*population(), candidates=SPECIES)), 0.9)
    means = deployment.held_out
    assert means["answered_correct"] < 0.87 < means["correct"]
    assert deployment.promise.endswith(
        f"{means['root_rate']:.1%} get no answer, and {means['answered_correct']:.1%} of the answers given "
        "are correct."
    )
    expected = wilson_interval(means["answered_correct"], 2000 * means["answer_rate"], 0.95)
    assert deployment.answered_interval == pytest.approx(expected)


def test_a_promise_among_the_answers_needs_no_scores(parts):
    deployment = deploy(
        partition(pickle.loads(pickle.dumps(evaluated(*population())))), 0.9, among="answered"
    )
    assert deployment.threshold == deploy(parts, 0.9, among="answered").threshold < 1
    assert deployment.guarantee.metric == deployment.evidence()["metric"] == "answered_correct"
    assert "at least 90% of the answers given to new examples are correct" in deployment.promise
    assert deployment.warnings == []
    with pytest.raises(InputError, match="only its fronts"):
        deploy(deployment.parts, targets=BOTH)


def test_the_table_is_of_the_held_out_examples(parts):
    deployment, labels = deploy(parts, targets=BOTH), population()[1][parts.held_out.rows]
    answers, table = deployment.held_out_answers(), deployment.table
    assert table["tier"].tolist() == ["leaves", "depth 1", "unanswered"]
    for row, names, truth in ((0, SPECIES, labels), (1, GENERA, labels // 2)):
        given = np.isin(answers, names)
        correct = (answers == np.array(names)[truth])[given].mean()
        expected = [given.sum(), given.mean(), correct, *wilson_interval(correct, given.sum(), 0.95)]
        assert table.loc[row, "examples":"high"].tolist() == pytest.approx(expected)
    assert table["share"].iloc[-1] == (answers == "animal").mean() == deployment.held_out["root_rate"]
    assert "at least 85% correct at 'leaves' and 80% correct at 'depth 1'" in deployment.promise
    assert deployment.warnings == []


def test_todays_thresholds_are_judged_at_todays_temperature():
    probabilities, labels = population()
    sharp = probabilities**2 / (probabilities**2).sum(1, keepdims=True)
    parts = partition(evaluated(sharp, labels), fit_temperature=True)
    table = deploy(parts, targets={"depth 1": 0.9}).beside({"depth 1": 0.9, "leaves": 0.95})
    p = sharp[parts.held_out.rows]
    species = p.max(1) > 0.95
    genus = ~species & (p.reshape(-1, 3, 2).sum(2).max(1) > 0.9)
    assert parts.temperature > 1.2
    assert table["examples"].tolist() == [species.sum(), genus.sum(), (~species & ~genus).sum()]


def test_the_search_part_keeps_groups_whole_or_is_the_temperatures():
    evaluation = evaluated(*population(), examples=pd.DataFrame({"site": np.arange(4000) // 20}))
    search, test = partition(evaluation, group_by="site")._search_and_test
    assert (len(search), len(test)) == (660, 1340)
    assert not set(search.examples["site"]) & set(test.examples["site"])
    parts = partition(evaluation, fit_temperature=True)
    search, test = parts._search_and_test
    assert (search.rows.tolist(), test) == (parts.fitting.rows.tolist(), parts.calibration)
    assert search.predictions.readout.temperature == parts.temperature != 1


def test_other_targets_do_not_read_the_scores_again(parts, monkeypatch):
    deploy(parts, targets=BOTH)
    monkeypatch.delattr(proposals, "proposals_of")
    assert deploy(parts, targets={"leaves": Target(0.8, each_class=True)}).held_out["answer_rate"] > 0


def test_who_belongs_to_which_tier_and_branch():
    children = {"life": "bird beast", "bird": "owl jay", "owl": "barn snowy", "jay": "blue", "beast": "cat"}
    tree = hierviz.Hierarchy.from_edges([(up, down) for up in children for down in children[up].split()])

    def nodes_for(targets, **options):
        options |= {"parametrisation": "flat_softmax", "classes": ["barn", "snowy", "blue", "cat"]}
        evaluation = hierviz.evaluate(tree, np.eye(4)[[0] * 300], [0] * 300, **options)
        return branch_nodes(deploy(partition(evaluation), targets=targets))

    # The jay has one child, and the cat is a leaf at depth 2.
    assert list(nodes_for({"depth 2": 0.9, "leaves": Target(0.9, {"bird": 0.8, "owl": 0.7})}).items()) == [
        ("leaves", {"bird": ["blue"], "owl": ["barn", "snowy"], "others": ["cat"]}),
        ("depth 2", {"all": ["owl", "jay"]}),
    ]
    assert nodes_for({"depth 2": 0.9}, candidates=["jay", "barn"]) == {"depth 2": {"all": ["jay"]}}
    assert nodes_for({"leaves": Target(0.9, {"owl": 0.8}, each_class=True)})["leaves"] == {
        "barn": ["barn"],
        "rare classes in owl": ["snowy"],
        "rare classes": ["blue", "cat"],
    }
    with pytest.raises(InputError, match="limit on answers excludes every node of 'depth 1'"):
        nodes_for({"depth 1": 0.9}, candidates=["barn"])


@pytest.mark.parametrize(
    ("model", "words", "asks_for_more"),
    [({"size": 60}, "Too few examples to show 90%", True), ({"flat": (0.5, 0.5)}, "Not right often", False)],
)
def test_a_target_that_cannot_be_promised_says_why(model, words, asks_for_more):
    parts = partition(evaluated(*population(**model)))
    with pytest.warns(InputWarning, match=words):
        single = deploy(parts, 0.9, among="answered")
    with pytest.warns(InputWarning, match=f"'leaves' can't be promised.*{words}"):
        tiered = deploy(parts, targets={"leaves": 0.9})
    row = tiered.evidence()["held_out"]["tiers"][0]
    assert single.threshold == row["threshold"] == 1
    assert bool(single.guarantee.more_examples) == bool(row["more_examples"]) == asks_for_more
    for deployment in (single, tiered):
        assert deployment.promise.endswith("no example gets an answer.")
        assert json.loads(deployment.policy_json())["evidence"]["held_out"]["answered_correct"] is None


def test_a_good_model_with_few_examples_is_not_called_hopeless():
    for seed in range(20):
        parts = partition(evaluated(*population(seed, 80)))
        assert deploy(parts, targets={"leaves": 0.9}).table["why_not"][0].startswith("Too few")


def test_a_target_far_out_of_reach_gets_no_estimate(parts):
    guarantee = deploy(parts, 0.999999, among="answered").guarantee
    assert (guarantee.more_examples, "Lower the target" in guarantee.why_not) == (None, True)


def test_a_tier_that_finer_ones_leave_nothing(parts):
    table = deploy(parts, targets={"leaves": 0.6, "depth 1": 0.9}).table
    assert table["share"].tolist() == [1, 0, 0]
    assert table["why_not"][1].startswith("Finer tiers left it nothing")


def test_answers_below_a_coarse_label_count_as_wrong_unless_shown_right():
    probabilities, labels = population(flat=(1, 1))
    labels = [GENERA[label // 2] if row % 5 == 0 else SPECIES[label] for row, label in enumerate(labels)]
    parts = partition(evaluated(probabilities, labels, candidates=SPECIES))
    coarse = int((parts.held_out.rows % 5 == 0).sum())
    tiered, single = deploy(parts, targets={"leaves": 0.7}), deploy(parts, 0.7, among="answered")
    assert tiered.table["unchecked"][0] == single.unchecked == coarse
    assert tiered.table["correct"][0] == 1 - coarse / 2000
    assert codes(tiered) == codes(single) == ["unchecked_answers"]
    assert f"leaves {1 - coarse / 2000:.1%}" in single.warnings[0]
    assert "below a coarse label" in deploy(parts, 0.95, among="answered").guarantee.why_not


@pytest.mark.parametrize("wish", [{"correct": 0.9, "among": "answered"}, {"targets": {"leaves": 0.9}}])
def test_held_out_examples_from_elsewhere_get_a_warning(wish):
    parts = partition(evaluated(*population()), evaluated(*population(1, flat=(0.5, 0.5))))
    assert codes(deploy(parts, **wish)) == ["target_missed"]


@pytest.mark.parametrize("steps", [16, 2**16])
def test_a_budget_takes_the_highest_threshold_that_enough_examples_pass(steps):
    deployment = deploy(partition(evaluated(*population(size=200, steps=steps))), review=0.05)
    calibration, threshold = deployment.parts.calibration, deployment.threshold
    # To promise 95% with 95% confidence takes 99 of 100.
    assert calibration.at(threshold)["answer_rate"] >= 0.99
    assert calibration.at(math.nextafter(threshold, 1))["answer_rate"] < 0.99
    assert threshold - 1e-3 < float(deployment.rounded_threshold) <= threshold
    assert (
        f"at most 5% of new examples are left for review at a threshold of {deployment.rounded_threshold},"
        in (deployment.promise)
    )


def test_what_a_budget_cannot_cover():
    probabilities, labels = population()
    with pytest.raises(InputError, match=r"even the lowest threshold, 0\.9, leaves .* lower the minimum"):
        deploy(partition(evaluated(probabilities, labels, min_threshold=0.9)), review=0.1)
    unsure = evaluated(probabilities * 0.6 + np.float32(0.4 / 6), labels)
    assert codes(deploy(partition(evaluated(probabilities, labels), unsure), review=0.3)) == ["target_missed"]
    rows = [{"classes": [], "scores": []}] + [{"classes": ["barn"], "scores": [0.9]}] * 99
    assert codes(deploy(partition(evaluated(rows, ["barn"] * 100)), review=0.3)) == ["failed_rows_reviewed"]


@pytest.mark.parametrize(
    ("wish", "message"),
    [
        ({"among": "some"}, "'some'. Choose from: all, answered"),
        ({"correct": 0.9, "targets": BOTH}, "`correct` and `targets` each say"),
        ({"review": 0.3, "targets": BOTH}, "`targets` and `review` each say"),
        ({"review": 0.3, "among": "answered"}, "Leave it out"),
        ({"review": 30}, "reviewed is '30'"),
        ({"review": 0.001}, "needs at least 2,995 calibration examples, and there are 2,000"),
        ({"targets": {}}, "at least one rank"),
        ({"targets": 0.9}, "as a dict"),
        ({"targets": {"genus": 0.9}}, "no rank 'genus'. Choose from: depth 1, depth 2, leaves"),
        ({"targets": {"leaves": 90}}, "target for 'leaves' is '90'"),
        ({"targets": {"leaves": 0.9, "depth 2": 0.8}}, "Every node of 'depth 2' is in a finer tier"),
        ({"targets": {"leaves": Target(0.9, {"owls": 0.8})}}, "no node 'owls'"),
        ({"targets": {"leaves": Target(0.9, ["owl"])}}, "subtrees of 'leaves' as a dict"),
        ({"targets": {"leaves": Target(0.9, {"owl": 1})}}, "target for 'leaves' within 'owl' is '1'"),
        ({"targets": {"leaves": Target(0.9, {"owl": 0.8, "animal > owl": 0.7})}}, "two targets for 'owl'"),
        ({"targets": {"depth 1": Target(0.9, {"barn": 0.8})}}, "'barn' has no node of the tier 'depth 1'"),
        ({"targets": BOTH, "confidence_level": 95}, "confidence level is '95'"),
    ],
)
def test_a_wish_that_makes_no_sense(parts, wish, message):
    with pytest.raises(InputError, match=message):
        deploy(parts, **wish)


def test_a_rule_serves_one_target_and_must_be_that_of_the_held_out_examples():
    evaluation = evaluated(*population())
    ruled = evaluation.with_rule("expected_recall")
    with pytest.raises(InputError, match="has one dial"):
        deploy(partition(ruled), targets=BOTH)
    with pytest.raises(InputError, match="another rule of inference"):
        partition(evaluation, ruled)


@pytest.mark.parametrize("name", ["flat_softmax", "conditional_softmax", "deep_rtc", "leaf_probabilities"])
@pytest.mark.parametrize("fit_temperature", [False, True])
def test_a_policy_gives_the_deployments_answers(bush, model_output, name, fit_temperature):
    scores, labels, classes = model_output(name, rows=1500)
    evaluation = hierviz.evaluate(bush, scores, labels, parametrisation=name, classes=classes)
    tiers = {"leaves": Target(0.7, {"n5": 0.8}), "depth 3": Target(0.9, each_class=True), "depth 1": 0.8}
    wishes = [{"correct": 0.6, "among": "answered"}, {"review": 0.3}]
    plain, ruled = (
        partition(one, fit_temperature=fit_temperature)
        for one in (evaluation, evaluation.with_rule("expected_recall"))
    )
    deployments = [deployment_of(parts, **wish) for parts in (plain, ruled) for wish in wishes]
    for deployment in [*deployments, deployment_of(plain, targets=tiers)]:
        policy = deployment.policy()
        nodes = policy(scores[torch.from_numpy(deployment.parts.held_out.rows)])[0]
        assert [policy.tree.ids[node] for node in nodes] == deployment.held_out_answers().tolist()
        assert deployment.held_out["answer_rate"] > 0
