"""Dividing the examples, and what is promised and reported on the parts."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz import InputError, InputWarning
from hierviz.deployment import deploy, fit_temperature, partition, target_costs
from hierviz.deployment.held_out import interval_for_groups
from hierviz.deployment.rounding import rounded_up
from hierviz.project.locations import shipped_demo

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
LEAVES = ["owl", "jay", "cat", "dog"]


@pytest.fixture
def bursts(photos):
    """The photos in bursts of five, but for the last ten."""
    table = {
        "id": [f"photo_{row:03}" for row in range(300)],
        "burst": [f"b{row // 5}" if row < 290 else "" for row in range(300)],
        "camera": "north",
    }
    return photos(examples=pd.DataFrame(table))


def test_a_seed_divides_all_examples_in_one_way(photos):
    evaluation = photos()
    parts = partition(evaluation, share=0.3, seed=5)
    assert len(parts.calibration) == 90
    assert sorted([*parts.calibration.rows, *parts.held_out.rows]) == list(range(300))
    assert partition(evaluation, share=0.3, seed=5).calibration.ids == parts.calibration.ids
    assert partition(evaluation, share=0.3, seed=6).calibration.ids != parts.calibration.ids


@pytest.mark.parametrize("options", [{}, {"group_by": "burst", "one_per_group": True}])
def test_runs_that_list_the_examples_in_other_orders_get_the_same_parts(bursts, options):
    shuffled = bursts.subset(np.random.default_rng(0).permutation(300))
    first, second = (partition(evaluation, **options).calibration for evaluation in (bursts, shuffled))
    assert set(first.ids) == set(second.ids)


def test_groups_stay_together_and_the_temperatures_examples_stay_apart(bursts, photos):
    parts = partition(bursts, group_by="burst", fit_temperature=True)
    three = parts.fitting, parts.calibration, parts.held_out
    assert sorted(np.concatenate([part.rows for part in three])) == list(range(300))
    assert [len(part) for part in three] == pytest.approx([50, 100, 150], abs=4)
    assert sum(len(set(part.examples["burst"]) - {""}) for part in three) == 58

    assert parts.temperature == fit_temperature(bursts.subset(parts.fitting.rows)) != 1
    tempered, deployment = photos(temperature=parts.temperature), deploy(parts, 0.9)
    assert deployment.guarantee == tempered.subset(parts.calibration.rows).threshold_for(0.9)
    assert deployment.held_out == tempered.subset(parts.held_out.rows).at(deployment.threshold)
    assert parts.held_out_before.summary() == bursts.subset(parts.held_out.rows).summary()
    assert deployment.policy().temperature == parts.temperature
    assert "count" in deployment.warnings[0]
    assert "as independent" in deployment.warnings[0]


def test_one_example_of_each_group(bursts):
    deployment = deploy(partition(bursts, group_by="burst", one_per_group=True), 0.8)
    used = pd.concat([deployment.parts.calibration.examples, deployment.parts.held_out.examples])["burst"]
    assert (len(used), used.nunique()) == (58 + 10, 58 + 1)
    assert "(one for each 'burst')" in deployment.promise
    assert deployment.warnings == []


def test_easy_blanks_meet_a_pooled_target_alone_until_left_out(animals):
    # Dogs stand for blank frames, and are always right. The birds are guesses.
    random = np.random.default_rng(0)
    labels = np.append(np.full(1900, 3), random.integers(2, size=200))
    logits = 20 * np.eye(4)[labels] * (labels == 3)[:, None] + random.normal(size=(2100, 4)) + [6, 6, 0, 0]
    evaluation = hierviz.evaluate(animals, logits, labels, parametrisation="flat_softmax", classes=LEAVES)
    birds = evaluation.subset(labels < 2)
    assert birds.at(deploy(partition(evaluation)).threshold)["correct"] < 0.7
    for options, words in (({"without": "dog"}, "outside 'dog'"), ({"within": ["bird"]}, "within 'bird'")):
        deployment = deploy(partition(evaluation, **options))
        assert deployment.guarantee.examples == len(deployment.parts.held_out) == 100
        assert birds.at(deployment.threshold)["correct"] > 0.95
        assert f"new examples whose true class is {words} get" in deployment.promise
    owls = partition(evaluation, within="bird", without="jay")
    assert len(owls.calibration) + len(owls.held_out) == (labels == 0).sum()


def test_the_report_is_of_the_held_out_examples(photos, files):
    deployment = deploy(partition(photos()), correct=0.9, confidence_level=0.8)
    held_out, tree = deployment.parts.held_out, deployment.parts.held_out.tree
    answers = held_out.predict(deployment.threshold)
    labels = pd.read_csv(files / "labels.csv")["label"][held_out.rows]
    is_correct = np.array(
        [tree.ids[tree.index(y)].startswith(a) for y, a in zip(labels, answers, strict=True)]
    )
    depths = np.array([answer.count(">") for answer in answers])

    assert deployment.held_out["correct"] == is_correct.mean()
    assert deployment.interval == interval_for_groups(is_correct * 1.0, np.arange(150), 0.8)
    table = deployment.answers
    assert table["rank"].tolist() == ["root", "depth 1", "depth 2", "depth 3"]
    assert table["share"].tolist() == [(depths == depth).mean() for depth in range(4)]
    assert (table["examples"] * table["correct"].fillna(0)).tolist() == pytest.approx(
        np.bincount(depths, is_correct)
    )
    assert deployment.promise.startswith("With 80% confidence, at least 90% of new examples")
    assert "150 calibration examples are drawn independently from the same distribution" in deployment.promise


def test_answers_go_by_the_hierarchys_own_ranks(animals):
    ranks = {"animal": "kingdom", "bird": "class"}
    tree = replace(animals, ranks=tuple(ranks.get(node, "species") for node in animals.ids))
    evaluation = hierviz.evaluate(
        tree, [[9, 0, 0, 0]] * 40, ["owl"] * 40, parametrisation="flat_softmax", classes=LEAVES
    )
    answers = deploy(partition(evaluation), 0.8).answers.set_index("rank")
    assert answers["examples"].to_dict() == {"root": 0, "class": 0, "species": 20}


def test_the_interval_counts_copies_as_one_example():
    correct, groups = (np.arange(100) < 90) * 1.0, np.arange(100)
    # Wilson's interval for 90 of 100.
    assert interval_for_groups(correct, groups, 0.95) == pytest.approx((0.8256, 0.9448), abs=1e-4)
    assert interval_for_groups(correct.repeat(5), groups.repeat(5), 0.95) == pytest.approx(
        interval_for_groups(correct, groups, 0.95)
    )
    assert interval_for_groups(np.ones(500), groups.repeat(5), 0.95) == pytest.approx((0.9630, 1), abs=1e-4)


def test_each_targets_cost_is_that_of_deploying_it(photos):
    parts = partition(photos())
    costs = target_costs(parts, 0.9).set_index("target")
    assert costs.index.tolist() == [percent / 100 for percent in range(80, 100)]
    for target in (0.8, 0.93, 0.98):
        deployment = deploy(parts, target, 0.9)
        expected = [deployment.threshold, deployment.held_out["correct"], deployment.held_out["recall"]]
        assert costs.loc[target].tolist()[:3] == expected
        assert costs.loc[target, "unanswered"] == deployment.held_out["root_rate"]
    assert costs.loc[0.99].isna().tolist() == [True, True, True, False, True]
    assert costs.loc[0.99, "examples_needed"] == 230


def test_the_demo_meets_its_target_on_test_and_says_that_it_misses_on_unseen_classes():
    demo = hierviz.Project(shipped_demo())
    test = demo.evaluate("flat-softmax", "test")
    kept = deploy(partition(test))
    assert kept.interval[1] >= 0.95
    assert kept.warnings == []
    with pytest.warns(InputWarning, match="held-out examples miss the target"):
        broken = deploy(partition(test, demo.evaluate("flat-softmax", "unseen")))
    assert broken.guarantee == test.threshold_for()
    assert broken.interval[1] < 0.95


def test_hopeful_reports_get_a_warning(photos):
    evaluation = photos()
    overlapping = partition(evaluation.subset(range(200)), evaluation.subset(range(190, 300)))
    assert "share 10 ids" in deploy(overlapping).warnings[0]
    cut_short = deploy(partition(photos(min_threshold=0.99)), 0.8)
    assert (cut_short.threshold, "is the minimum threshold" in cut_short.warnings[0]) == (0.99, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"share": 50}, "share to calibrate on is '50'"),
        ({"seed": -1}, "seed is '-1'"),
        ({"group_by": "site"}, "no column 'site'. Choose from: id, burst, camera"),
        ({"group_by": "camera"}, "only one value of 'camera'"),
        ({"one_per_group": True}, "which column to group by"),
        ({"within": "unicorn"}, "^'unicorn' is not in the hierarchy"),
        ({"within": "owl", "without": "bird"}, "No example has a label among"),
    ],
)
def test_a_division_that_cannot_be_made(bursts, options, message):
    with pytest.raises(InputError, match=message):
        partition(bursts, **options)


def test_held_out_examples_must_be_others_of_the_same_model(photos):
    evaluation = photos()
    for other, message in (
        (evaluation, "are those that calibrate"),
        (photos(temperature=2), "another temperature"),
        (photos(candidates=["owl"]), "another set of candidates"),
        (photos("probabilities.csv", "leaf_probabilities"), "another parametrisation"),
        ([1, 2], "That is a list"),
    ):
        with pytest.raises(InputError, match=message):
            partition(evaluation, other)
    with pytest.raises(InputError, match="not both"):
        partition(evaluation, photos(), share=0.5)
    with pytest.raises(InputError, match="needs a table of examples"):
        partition(evaluation, group_by="burst")
    with pytest.raises(InputError, match=r"Give what `partition"):
        deploy(evaluation)


def test_a_copied_evaluation_gives_the_same_policy(photos):
    deployment = deploy(partition(pickle.loads(pickle.dumps(photos()))))
    assert deployment.threshold == deploy(partition(photos())).threshold
    assert deployment.policy_json() == deploy(partition(photos())).policy_json()


def test_a_threshold_in_words_is_never_below_the_real_one():
    random = np.random.default_rng(0)
    for threshold in [0.0, 1.0, 5e-324, *random.random(50), *(1 - 10 ** -random.uniform(0, 16, 50))]:
        shown = float(rounded_up(float(threshold)))
        assert threshold <= shown <= threshold + 0.001 * (1 - threshold)
