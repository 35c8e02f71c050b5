import json
from math import comb

import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz import InputError
from hierviz.deployment import (
    Costs,
    deploy,
    deploy_for_costs,
    draw_audit,
    monitor,
    partition,
    predicting,
    read_audit,
)
from hierviz.deployment.exact_tests import chance_of_gap, highest_share, lowest_share
from hierviz.plots import plot_monitoring
from hierviz.project.locations import app_folder
from tests.deployment.populations import SPECIES, TREE, evaluated, population
from tests.field import BY_SITE, LISTS, Field
from tests.notes import codes

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
RELEASE = app_folder() / "tests" / "releases" / "ce7680c"
OWLS = [0.4, 0.4, 0.05, 0.05, 0.05, 0.05]


def softer(probabilities):
    return 0.8 * probabilities + 0.2 / 6


def inferred(scores, **options):
    return hierviz.infer(
        TREE, scores, **{"parametrisation": "leaf_probabilities", "classes": SPECIES} | options
    )


def verdicts(result):
    return {one.value: one.verdict for one in result._findings}


def share(result, title):
    return result.shares.set_index("share").loc[title].to_dict()


@pytest.fixture(scope="module")
def deployment():
    return deploy(partition(evaluated(*population())), 0.97)


@pytest.fixture(scope="module")
def policy(deployment):
    return deployment.policy()


def test_the_tests_are_those_of_the_textbook():
    for first, size, second, other in [(0, 5, 5, 5), (3, 40, 20, 70), (30, 31, 2, 9), (4, 8, 4, 8)]:
        both = first + second
        ways = [comb(size, k) * comb(other, both - k) for k in range(both + 1)]
        tail = min(sum(ways[: first + 1]), sum(ways[first:])) / sum(ways)
        assert chance_of_gap(first, size, second, other) == pytest.approx(min(2 * tail, 1))
    for count, total, risk in [(1, 1, 0.05), (3, 10, 0.8), (180, 200, 0.001), (17, 600, 0.05)]:
        low, high = lowest_share(count, total, risk), highest_share(count - 1, total, 1 - risk)
        chance = sum(comb(total, k) * low**k * (1 - low) ** (total - k) for k in range(count, total + 1))
        assert (chance, high) == (pytest.approx(risk), pytest.approx(low))


def test_it_says_what_moved_from_what_to_what(deployment, policy):
    scores = softer(population(1)[0])
    found = monitor(policy, scores)
    before = (evaluated(*population()).predict(deployment.threshold) == "animal").mean()
    after = (inferred(scores).predict(deployment.threshold) == "animal").mean()
    assert found.alarm
    assert f"with no answer rose from {before:.1%} to {after:.1%}" in str(found)
    assert not found.shares.query("aspect == 'branch'")["moved"].any()

    found = monitor(policy, population(1, shares=OWLS)[0])
    assert found.shares.query("moved")["share"].tolist() == ["owl", "crow", "cat"]
    assert "The share of answers within 'owl' rose from 3" in str(found)


def test_confidence_can_move_alone():
    policy = deploy(partition(evaluated(*population())), 0.6).policy()
    scores = population(1)[0]
    found = monitor(policy, scores**1.5 / (scores**1.5).sum(1, keepdims=True))
    assert set(found.shares.query("moved")["aspect"]) == {"confidence"}


def test_quiet_is_no_proof_and_too_few_is_not_quiet(policy):
    scores = population(1)[0]
    quiet, few = monitor(policy, scores), monitor(policy, scores[:12])
    assert (quiet.alarm, verdicts(quiet), few.alarm, verdicts(few)) == (
        False,
        {None: "quiet"},
        False,
        {None: "too few"},
    )
    assert "doesn't prove the promise" in str(quiet)
    assert str(few).startswith("There are too few")
    assert monitor(policy, np.full((12, 6), 1 / 6)).alarm


def test_a_sure_but_small_shift_needs_a_lower_least_shift():
    policy = deploy(partition(evaluated(*population(size=40_000))), 0.97).policy()
    scores = population(1, 40_000, shares=[0.18, 0.18, 0.16, 0.16, 0.16, 0.16])[0]
    assert not monitor(policy, scores).alarm
    assert monitor(policy, scores, min_shift=0.02).alarm
    with pytest.raises(InputError, match="least shift is '5'"):
        monitor(policy, scores, min_shift=5)


@pytest.mark.parametrize(
    "make",
    [
        lambda parts: deploy(parts, 0.9, among="answered"),
        lambda parts: deploy(parts, review=0.2),
        lambda parts: deploy(parts, targets={"leaves": 0.85, "depth 1": 0.8}),
        lambda parts: deploy(parts.with_rule("expected_recall"), 0.95),
        lambda parts: deploy_for_costs(parts, Costs(1, 8), rule="threshold"),
        lambda parts: deploy_for_costs(parts, Costs({"leaves": 3, "*": 1}, 8), rule="expected_value"),
    ],
)
def test_every_kind_records_the_answers_that_its_policy_gives(make, monkeypatch):
    monkeypatch.setattr(predicting, "_MOST_CHUNK_ROWS", 700)
    scores, labels = population(size=2000, steps=16)
    policy = make(partition(evaluated(scores, labels))).policy()
    for source in (scores, inferred(scores), evaluated(scores, labels).with_rule("expected_recall")):
        shares = monitor(policy, source).shares
        assert set(shares["aspect"]) == {"scores", "rank", "branch", "confidence"}
        assert shares["before"].tolist() == shares["after"].tolist()
    assert monitor(policy, population(1, 2000, shares=OWLS)[0]).alarm


def test_held_out_examples_that_were_given_apart_are_no_part_of_the_reference():
    parts = partition(evaluated(*population()), evaluated(*population(1, shares=OWLS)))
    found = monitor(deploy(parts, 0.97).policy(), population(2)[0])
    assert (found.alarm, found.verdicts["reference_examples"][0]) == (False, 4000)


def test_predictions_that_were_read_otherwise_are_refused():
    scores, labels = population()
    logits, reading = 2 * np.log(scores + 1e-6), {"parametrisation": "flat_softmax"}
    policy = deploy(partition(evaluated(logits, labels, **reading), fit_temperature=True), 0.97).policy()
    with pytest.raises(InputError, match=f"another temperature .* of {policy.temperature}"):
        monitor(policy, inferred(logits, **reading))
    reading["temperature"] = policy.temperature
    assert monitor(policy, inferred(logits, **reading)).shares.equals(monitor(policy, logits).shares)
    with pytest.raises(InputError, match="another set of candidates"):
        monitor(policy, inferred(logits, **reading, candidates=SPECIES))
    with pytest.raises(InputError, match="another parametrisation"):
        monitor(policy, inferred(scores))


def two_sites(seed, size=3000):
    """The north has mostly owls."""
    north, south = population(seed, size, shares=OWLS), population(seed + 100, size)
    table = pd.DataFrame({"site": ["north"] * size + ["south"] * size, "note": range(2 * size)})
    return *(np.concatenate(both) for both in zip(north, south, strict=True)), table


def test_a_site_is_compared_with_itself():
    scores, labels, table = two_sites(0)
    policy = deploy(partition(evaluated(scores, labels, examples=table)), 0.97).policy()
    assert list(policy.evidence["reference"]["by"]) == ["site"]
    scores, _, table = two_sites(1)
    found = monitor(policy, scores, examples=table, by="site")
    assert (verdicts(found), codes(found)) == ({None: "quiet", "north": "quiet", "south": "quiet"}, [])

    found = monitor(policy, scores[:3300], examples=table[:3300], by="site")
    assert verdicts(found) == {None: "moved", "north": "quiet", "south": "quiet"}
    assert "their mix" in str(found)

    scores[-200:] = softer(scores[-200:])
    table.loc[5800:, "site"], table.loc[:4, "site"] = "east", ""
    found = monitor(policy, inferred(scores), examples=table, by="site")
    assert verdicts(found) == {
        None: "quiet",
        "(blank)": "too few",
        "east": "moved",
        "north": "quiet",
        "south": "quiet",
    }
    assert found.alarm
    assert codes(found) == ["compared_with_whole"]
    assert "For 'east', 200 examples against 6,000 in all" in str(found)
    figure = plot_monitoring(found, "east")
    assert "Now, and moved" in [trace.name for trace in figure.data]
    assert "Now, and moved" not in [trace.name for trace in plot_monitoring(found).data]


@pytest.mark.parametrize("written", [str, lambda day: day, lambda day: f"{day:%Y:%m:%d %H:%M:%S}"])
def test_dates_go_by_month(policy, written):
    days = pd.date_range("2024-01-01", "2024-03-31", periods=3000)
    scores = population(1, 3000)[0]
    scores[days.month == 3] = softer(scores[days.month == 3])
    table = pd.DataFrame({"taken": list(map(written, days))})
    for source in (scores, inferred(scores)):
        found = monitor(policy, source, examples=table, by="taken")
        assert list(verdicts(found).items())[1:] == [
            ("2024-01", "quiet"),
            ("2024-02", "quiet"),
            ("2024-03", "moved"),
        ]
        assert codes(found) == []


def test_a_column_that_cannot_serve(policy):
    scores = population(1, 2500)[0]
    table = pd.DataFrame({"day": "03/04/2024", "serial": np.arange(2500) + 7})
    for by, cause in [
        ("day", "year first"),
        ("serial", "over 2,000 values"),
        ("site", "Choose from: day, serial"),
    ]:
        with pytest.raises(InputError, match=cause):
            monitor(policy, scores, examples=table, by=by)
    with pytest.raises(InputError, match="needs a table of examples"):
        monitor(policy, scores, by="site")


def test_rows_with_no_scores_raise_an_alarm_of_their_own(policy):
    scores = population(1)[0]
    scores[::4] = np.nan
    found = monitor(policy, scores)
    assert found.shares.query("moved")["share"].tolist() == ["no scores"]
    assert "rows with no scores rose from 0.0% to 25.0%" in str(found)
    assert monitor(policy, scores[::4]).alarm


@pytest.mark.parametrize("rule", ["threshold", "expected_recall"])
def test_predictions_with_failed_rows_are_counted_as_their_file_is(rule, tmp_path):
    scores = pd.DataFrame(population(1, 500)[0], columns=SPECIES).assign(id=[f"p{n}" for n in range(500)])
    scores.loc[::5, SPECIES] = np.nan
    scores.to_csv(path := tmp_path / "scores.csv", index=False)
    parts = partition(evaluated(*population())).with_rule(rule)
    policy = deploy(parts, targets={"leaves": 0.85} if rule == "threshold" else None).policy()
    found = monitor(policy, inferred(path))
    assert found.shares.equals(monitor(policy, path).shares)
    assert share(found, "no scores")["after"] == 0.2


def test_groups_with_mixed_labels_raise_no_alarm_and_are_no_part_of_an_audit():
    scores, labels = (np.repeat(one, 2, axis=0) for one in population())
    scores[:1200], labels[:1200] = 1 / 6, np.tile([0, 5], 600)
    table = pd.DataFrame({"id": [f"p{n}" for n in range(8000)], "burst": np.arange(8000) // 2})
    policy = deploy(partition(evaluated(scores, labels, examples=table, pool_by="burst")), 0.97).policy()
    found = monitor(policy, scores, examples=table)
    assert share(found, "no answer")["after"] > share(found, "no answer")["before"] + found.min_shift
    assert not found.alarm
    assert monitor(policy, softer(scores), examples=table).alarm

    rows = draw_audit(policy, scores, examples=table).rows
    audit = read_audit(policy, rows.assign(true_class=rows["answer"].mask(rows.index < 10, "Mixed")))
    assert audit.table.loc[0, ["checked", "unchecked"]].tolist() == [len(rows) - 10, 0]


def test_branches_begin_below_a_chain_of_single_children():
    edges = [(TREE.ids[TREE.parents[node]], TREE.ids[node]) for node in range(1, len(TREE))]
    tree = hierviz.Hierarchy.from_edges([("all", "life"), ("life", "animal"), *edges])
    evaluation = hierviz.evaluate(tree, *population(), parametrisation="leaf_probabilities", classes=SPECIES)
    found = monitor(deploy(partition(evaluation), 0.97).policy(), population(1, shares=OWLS)[0])
    assert found.shares.query("moved")["share"].tolist() == ["owl", "crow", "cat"]


def test_one_of_each_group_is_counted_as_at_calibration():
    def bursts(seed):
        """A burst of a hundred that nothing is seen in, for every ten single frames."""
        scores, labels = population(seed, 1100)
        scores[::11], repeats = 1 / 6, np.where(np.arange(1100) % 11, 1, 100)
        rows = np.repeat(np.arange(1100), repeats)
        return scores[rows], labels[rows], pd.DataFrame({"burst": rows})

    scores, labels, table = bursts(0)
    parts = partition(evaluated(scores, labels, examples=table), group_by="burst", one_per_group=True)
    policy, (scores, _, table) = deploy(parts, 0.97).policy(), bursts(1)
    found = monitor(policy, scores, examples=table)
    assert (verdicts(found), found.verdicts["examples"][0]) == ({None: "quiet"}, 1100)
    assert codes(monitor(policy, scores)) == ["no_groups"]


@pytest.mark.parametrize("options", [BY_SITE, {"pool_by": "sequence"}, BY_SITE | {"pool_by": "sequence"}])
@pytest.mark.parametrize("names", [["flat_softmax"], ["flat_softmax", "deep_rtc"]])
def test_combined_scores_are_counted_as_they_were_evaluated(options, names):
    field = Field.of(400)
    scores = [field.scores(name) for name in names]
    runs = [field.evaluate(name, one, **options) for name, one in zip(names, scores, strict=True)]
    run, given = (hierviz.ensemble(runs), scores) if names[1:] else (runs[0], scores[0])
    policy = deploy(partition(run), 0.9).policy()
    for source, table in [(given, field.table), (run, None), (run, field.table)]:
        found = monitor(policy, source, examples=table, by="site")
        assert found.verdicts["own_reference"].all()
        assert found.shares["before"].tolist() == found.shares["after"].tolist()
    streamed, at_hand = draw_audit(policy, given, examples=field.table).rows, draw_audit(policy, run).rows
    assert (
        streamed[["id", "site", "audit_key"]].values.tolist()
        == at_hand[["id", "site", "audit_key"]].values.tolist()
    )
    with pytest.raises(InputError, match="These predictions have another"):
        monitor(policy, field.infer())


def test_a_site_with_its_own_classes_is_compared_with_no_other():
    field, absent = Field.of(400), next(iter(LISTS))
    run = field.evaluate(**BY_SITE)
    policy = deploy(partition(run.subset(run.examples["site"].to_numpy() != absent)), 0.9).policy()
    found = monitor(policy, run, by="site")
    assert (verdicts(found)[absent], codes(found)) == ("too few", ["not_checked"])


def test_a_policy_of_format_1_is_checked_on_its_ranks():
    policy, logits = (
        hierviz.load_policy(RELEASE / "policy-full.json"),
        np.load(RELEASE / "files" / "logits.npy"),
    )
    reading = {"classes": RELEASE / "files" / "classes.txt"}
    found = monitor(policy, logits, **reading)
    assert (found.alarm, codes(found), set(found.shares["aspect"])) == (False, ["ranks_only"], {"rank"})
    assert share(found, "depth 3")["before"] == 39 / 45
    assert monitor(policy, logits / 20, **reading).alarm


def test_evidence_that_is_gone_or_about_another_threshold(deployment, tmp_path):
    document = json.loads(deployment.policy_json())
    del document["checksum"]
    (tmp_path / "edited.json").write_text(json.dumps(document), "utf-8")
    with pytest.raises(InputError, match="no evidence"):
        monitor(hierviz.load_policy(tmp_path / "edited.json"), population()[0])
    policy = deployment.policy()
    policy.threshold = 0.5
    with pytest.raises(InputError, match="threshold was changed"):
        monitor(policy, population()[0])


def test_many_columns_do_not_make_the_file_large():
    scores, labels = population(size=20_000)
    table = pd.DataFrame({f"tag_{n}": np.arange(20_000) % (50 + n) for n in range(20)})
    policy = deploy(partition(evaluated(scores, labels, examples=table)), 0.97).policy_json()
    assert len(policy) < 70_000
    assert "tag_0" in json.loads(policy)["evidence"]["reference"]["by"]


def test_the_demos_unseen_classes_raise_an_alarm_and_its_test_split_does_not():
    project = hierviz.Project(app_folder() / "data" / "demo")
    test, unseen = (project.evaluate("flat-softmax", split) for split in ("test", "unseen"))
    first, second = (test.subset(np.arange(len(test)) % 2 == half) for half in (0, 1))
    policy = deploy(partition(first), among="answered").policy()
    assert [verdicts(monitor(policy, new))[None] for new in (second, test, unseen)] == [
        "quiet",
        "quiet",
        "moved",
    ]


def test_more_failures_than_at_calibration_raise_an_alarm(tmp_path):
    def with_failures(seed, every):
        scores, labels = population(seed)
        table = pd.DataFrame(scores, columns=SPECIES).assign(id=[f"p{n}" for n in range(len(scores))])
        table.loc[::every, SPECIES] = np.nan
        table.to_csv(tmp_path / f"{seed}.csv", index=False)
        return tmp_path / f"{seed}.csv", labels

    policy = deploy(partition(evaluated(*with_failures(0, 10)))).policy()
    assert not monitor(policy, with_failures(1, 10)[0]).alarm
    found = monitor(policy, with_failures(2, 2)[0])
    assert found.alarm
    assert [share(found, "no scores")[when] for when in ("before", "after")] == [0.1, 0.5]
