"""Allowed classes, pooling and ensembles, against what a user would write by hand."""

import pickle

import numpy as np
import pandas as pd
import pytest
import torch

import hierviz
from hierviz import InputError
from hierviz.comparison import Comparison
from hierviz.core.parametrisations import PARAMETRISATIONS, Values
from hierviz.deployment import deploy, fit_temperature, partition
from hierviz.evaluation.conditions import condition_columns
from hierviz.io.archives import read_archive, write_archive
from hierviz.io.records import Scores
from tests.field import BY_SITE, LISTS, LITERAL, TREE, Field, classes_of, nodes_of

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
FIELD = Field.of(60)
OWN_LISTS = [LISTS[site] for site in FIELD.table["site"]]
# One frame contradicts the others of its sequence.
MIXED = [*FIELD.labels]
MIXED[FIELD.table["sequence"].duplicated().idxmax()] = "lynx"
SMALL = {"parametrisation": "leaf_probabilities", "classes": ["owl", "jay", "cat", "dog"]}


def by_hand(name, scores, lists=None, temperature=1):
    scores, nodes = scores.clone(), nodes_of(name)
    for row, listed in enumerate(lists or ()):
        for column, node in enumerate(nodes):
            if not any(LITERAL.is_ancestor[node, TREE.index(one)] for one in listed):
                scores[row, column] = -torch.inf if PARAMETRISATIONS[name].takes is Values.LOGITS else 0
    return LITERAL.confidences(name, scores, nodes, temperature).numpy()


def pooled_by_hand(p):
    return pd.DataFrame(p).groupby(FIELD.table["sequence"], sort=False).mean().to_numpy()


def assert_fronts(run, p):
    assert len(run) == len(p)
    for example, row in enumerate(p):
        nodes, confidences = zip(*LITERAL.front(row), strict=True)
        front = getattr(run, "predictions", run).front(example)
        assert front["node"].tolist() == [TREE.ids[node] for node in nodes]
        assert front["confidence"].tolist() == pytest.approx(confidences, abs=1e-9)


def same_curves(one, other):
    return all(
        np.array_equal(getattr(one.curve(), v), getattr(other.curve(), v)) for v in ("thresholds", "x", "y")
    )


def notes(run):
    return {note.code: note for note in run.warnings}


@pytest.mark.parametrize("name", PARAMETRISATIONS)
def test_each_row_is_masked_by_its_sites_list_before_normalising(name):
    scores = FIELD.scores(name)
    before, run = scores.clone(), FIELD.evaluate(name, scores, **BY_SITE)
    assert_fronts(run, by_hand(name, scores, OWN_LISTS))
    assert scores.equal(before)
    assert run.tree.ids == TREE.ids


@pytest.mark.parametrize("name", PARAMETRISATIONS)
def test_a_group_has_the_mean_of_its_rows_confidences(name):
    run = FIELD.evaluate(name, pool_by="sequence", **BY_SITE)
    assert_fronts(run, pooled_by_hand(by_hand(name, FIELD.scores(name), OWN_LISTS)))
    firsts = FIELD.table.drop_duplicates("sequence")
    assert list(run.ids) == run.examples["id"].tolist() == firsts["sequence"].tolist()
    assert (
        run.examples[["site", "sequence"]].to_numpy().tolist()
        == firsts[["site", "sequence"]].to_numpy().tolist()
    )
    assert "text" not in run.examples


def test_an_ensemble_has_the_mean_of_any_parametrisations():
    runs = [FIELD.evaluate(name) for name in PARAMETRISATIONS]
    expected = np.mean([by_hand(name, FIELD.scores(name)) for name in PARAMETRISATIONS], 0)
    assert_fronts(hierviz.ensemble(runs), expected)


def test_all_three_go_together_with_members_in_another_order_and_at_a_temperature():
    order = np.random.default_rng(0).permutation(len(FIELD.table))
    shuffled = Field(FIELD.table.iloc[order], [FIELD.labels[row] for row in order])
    options = {"pool_by": "sequence", **BY_SITE}
    one = FIELD.evaluate("flat_softmax", **options)
    other = shuffled.evaluate("deep_rtc", FIELD.scores("deep_rtc")[order], temperature=2, **options)
    p = by_hand("flat_softmax", FIELD.scores("flat_softmax"), OWN_LISTS)
    p += by_hand("deep_rtc", FIELD.scores("deep_rtc"), OWN_LISTS, 2)
    assert_fronts(hierviz.ensemble([one, other]), pooled_by_hand(p / 2))


def test_an_ensemble_as_a_member_counts_once():
    names = ["flat_softmax", "multilabel", "ps_softmax"]
    a, b, c = (FIELD.infer(name) for name in names)
    p = [by_hand(name, FIELD.scores(name)) for name in names]
    assert_fronts(hierviz.ensemble([hierviz.ensemble([a, b]), c]), (p[0] + p[1] + 2 * p[2]) / 4)


def test_combining_nothing_gives_the_plain_run_to_the_last_bit():
    scores = FIELD.scores("flat_softmax", dtype=torch.float32)
    plain = FIELD.evaluate(scores=scores)
    assert same_curves(plain, FIELD.evaluate(scores=scores, allowed=["life"]))
    assert same_curves(plain, FIELD.evaluate(scores=scores, pool_by="id"))
    assert same_curves(plain, hierviz.ensemble([plain] * 3))


def test_the_batch_size_changes_no_bit(monkeypatch):
    whole = FIELD.evaluate(pool_by="sequence", **BY_SITE)
    monkeypatch.setattr("hierviz.evaluation.score_sources._BATCH_CELLS", 3 * len(TREE))
    monkeypatch.setattr("hierviz.core.engine.Engine._cpu_batch_cells", 2 * len(TREE))
    assert same_curves(whole, FIELD.evaluate(pool_by="sequence", batch_size=1, **BY_SITE))


def test_even_one_large_group_is_read_a_batch_at_a_time(monkeypatch):
    monkeypatch.setattr("hierviz.evaluation.score_sources._BATCH_CELLS", 10 * len(TREE))
    matrix, sizes = FIELD.scores("flat_softmax"), []
    scores = Scores(tuple(matrix.shape), lambda start, stop: sizes.append(stop - start) or matrix[start:stop])
    monkeypatch.setattr("hierviz.evaluation.value_checks._SAMPLE_ROWS", 10)
    assert len(FIELD.infer(scores=scores, examples={"site": ["x"] * len(matrix)}, pool_by="site")) == 1
    assert max(sizes) == 10


def test_a_list_is_not_a_class_set_or_a_limit_on_answers(animals):
    def front(**options):
        run = hierviz.infer(animals, [[0.4, 0.4, 0.1, 0.1]], **SMALL, **options)
        return run.front(0).set_index("node").loc["owl", ["confidence", "information"]].round(3).tolist()

    assert front(allowed=["owl", "cat"]) == [0.8, 2]
    assert front(candidates=["owl", "cat"]) == [0.4, 2]
    assert front(class_set=["owl", "cat"])[1] == 1


def test_top_k_is_not_rescaled_and_a_row_with_nothing_left_stays_at_the_root(animals):
    lists = torch.tensor([[0.5, 0.125, 0.25, 0.125], [0, 0, 0.75, 0.25]]).topk(2)
    run = hierviz.infer(animals, lists, **SMALL, allowed=["owl", "jay"])
    assert run.front(0)[["node", "confidence"]].to_numpy().tolist() == [["animal", 1], ["owl", 0.5]]
    assert run.predict(0).tolist() == ["owl", "animal"]
    dense = hierviz.infer(animals, [[0, 0, 0.75, 0.25]], **SMALL, allowed={"bird"})
    assert dense.predict(0).tolist() == ["animal"]


def test_labels_outside_their_list_still_count(animals):
    run = hierviz.evaluate(animals, [[0.25] * 4] * 3, ["owl", "cat", "bird"], **SMALL, allowed=["owl"])
    assert run.at(0.5)["correct"] == pytest.approx(2 / 3)
    assert notes(run)["labels_not_allowed"].startswith(
        "1 label lies outside the row's allowed classes: 'cat'"
    )


def test_allowed_classes_that_the_model_lacks_are_named(animals):
    options = SMALL | {"classes": ["owl", "jay", "cat"]}
    run = hierviz.infer(animals, [[0.5, 0.25, 0.25]], **options, allowed=["jay", "dog"])
    assert run.predict(0.9).tolist() == ["jay"]
    assert "'dog'" in notes(run)["allowed_outside"]
    with pytest.raises(InputError, match="none of the model's classes"):
        hierviz.infer(animals, [[0.5, 0.25, 0.25]], **options, allowed=["dog"])


def pool(animals, labels, groups, **options):
    scores = [[0.625, 0.125, 0.125, 0.125]] * len(labels)
    table = {"burst": list(groups)}
    return hierviz.evaluate(animals, scores, labels, **SMALL, examples=table, pool_by="burst", **options)


def test_a_groups_label_is_the_deepest_on_one_path_and_else_it_is_not_scored(animals):
    labels = ["bird", "jay", "animal", "owl", "jay", None, "cat", None, "owl", "cat"]
    run = pool(animals, labels, "aaabbccdee")
    assert run.ids == ("a", "c")
    assert run.at(0.5)["correct"] == 0
    assert run.at(0.7)["correct"] == 0.5
    assert "2 mixed groups not scored" in repr(run)
    assert condition_columns(run)["mixed_groups"] == 2
    assert notes(run)["unlabelled_rows"] == "Left out 1 group with no label: 'd'."
    assert "2 mixed groups" in repr(run.subset([0]))


def test_an_unseen_label_contradicts_a_deeper_one(animals):
    run = pool(animals, ["bird", "owl", "bird", "bird"], "aabb", unseen=np.array([True, False, False, True]))
    assert run.ids == ("b",)
    assert run.at(0.5)["correct"] == 0


def test_rows_with_no_group_stay_apart(animals):
    run = pool(animals, ["owl", "cat", "jay", "jay"], ["", "", "a", "a"])
    assert run.ids == ("row 0", "row 1", "a")
    assert "2 rows have no 'burst'" in notes(run)["not_pooled"]


def test_a_failed_row_is_in_no_mean(animals):
    matrix = torch.tensor([[0.75, 0.25, 0, 0], [np.nan] * 4, [np.nan] * 4, [0, 0, 1, 0]])
    scores = Scores((4, 4), lambda start, stop: matrix[start:stop], failed=matrix[:, 0].isnan().numpy())
    run = hierviz.infer(animals, scores, **SMALL, examples={"burst": list("aabc")}, pool_by="burst")
    assert run.predict(0.7).tolist() == ["owl", "animal", "cat"]
    assert "'b'" in notes(run)["failed_rows"]
    assert run.evaluate(["owl", "owl", "jay", "cat"]).ids == ("a", "c")

    whole = hierviz.infer(animals, [[0.25] * 4] * 4, **SMALL)
    mean = hierviz.ensemble([whole, hierviz.infer(animals, scores, **SMALL)])
    assert mean.predict(0.45).tolist() == ["owl", "animal", "animal", "cat"]
    assert mean.evaluate(["owl", "owl", "jay", "cat"]).rows.tolist() == [0, 3]


def test_sequence_numbers_that_start_again_at_each_site_are_noticed():
    table = FIELD.table.assign(sequence=FIELD.table.groupby("site").cumcount() // 2)
    assert "pooled_across_sites" in notes(FIELD.infer(examples=table, pool_by="sequence", **BY_SITE))
    assert "pooled_across_sites" not in notes(FIELD.infer(pool_by="sequence", **BY_SITE))


@pytest.mark.parametrize("column", ["sequence", "seq_id", "file", "observation_id", "burst"])
def test_any_column_can_be_pooled_by_whatever_role_its_name_has(column):
    run = FIELD.evaluate(examples=pd.DataFrame({column: FIELD.table["sequence"]}), pool_by=column)
    assert same_curves(run, FIELD.evaluate(pool_by="sequence"))
    assert not run.warnings


@pytest.mark.parametrize("key", ["id", "video"])
def test_a_table_in_another_order_is_joined_by_id(key):
    names = [f"f{row}" for row in range(len(FIELD.table))]
    scores = pd.DataFrame(FIELD.scores("flat_softmax").numpy(), columns=classes_of("flat_softmax"))
    table = FIELD.table.drop(columns="id").assign(**{key: names})[[key, "site", "sequence"]][::-1]
    run = FIELD.infer(scores=scores.assign(**{key: names}), examples=table.reset_index(drop=True), **BY_SITE)
    assert run.predict(0.5).tolist() == FIELD.infer(**BY_SITE).predict(0.5).tolist()
    assert run.examples["site"].tolist() == FIELD.table["site"].tolist()


def test_sites_may_be_numbers():
    numbers = {"north": 10, "south": 2, "coast": 1}
    table = FIELD.table.assign(site=FIELD.table["site"].map(numbers).astype(float))
    lists = {numbers[site]: listed for site, listed in LISTS.items()}
    run = FIELD.evaluate(examples=table, allowed=lists, allowed_by="site")
    assert same_curves(run, FIELD.evaluate(**BY_SITE))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"allowed": {"north": ["fox"]}, "allowed_by": "site"}, "no list of allowed classes for '.*', '"),
        ({"allowed": LISTS | {"coast": []}, "allowed_by": "site"}, "for 'coast' is empty"),
        ({"allowed": []}, "is empty"),
        ({"allowed": ["fox", "wolff"]}, "'wolff' is not in the hierarchy.*'wolf'"),
        ({"allowed": LISTS}, "allowed_by="),
        ({"allowed": ["fox"], "allowed_by": "site"}, "a list for each value of 'site'"),
        ({"allowed_by": "site"}, "there are no lists"),
        ({"allowed": LISTS, "allowed_by": "place"}, "no column 'place'.*site"),
        ({"pool_by": "burst"}, "no column 'burst'"),
        ({"pool_by": "sequence", "examples": None}, "each row's 'sequence'. Give a table of examples"),
        ({"pool_by": ["site", "sequence"]}, "That is a list. Give the name of one column"),
        ({"pool_by": "site"}, "No group of 'site' can be scored"),
        (BY_SITE | {"examples": FIELD.table.replace("coast", "")}, "gives no 'site' for 'frame "),
    ],
)
def test_bad_settings_name_the_cause(options, message):
    with pytest.raises(InputError, match=message):
        FIELD.evaluate(**options)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_bad_score_is_found_in_its_own_row_though_it_is_masked(value):
    scores = FIELD.scores("flat_softmax")
    scores[17, classes_of("flat_softmax").index("fern")] = value
    with pytest.raises(InputError, match=r"Row 17 .*'fern'"):
        FIELD.evaluate(scores=scores, allowed=["bird"], pool_by="sequence")


def test_members_that_do_not_go_together_are_refused():
    run, other = FIELD.evaluate(), FIELD.evaluate("multilabel")
    renamed = FIELD.table.assign(id=["other", *FIELD.table["id"][1:]])
    moved = FIELD.table.assign(site=np.roll(FIELD.table["site"], 1))
    regrouped = FIELD.table.assign(sequence=np.roll(FIELD.table["sequence"], 1))
    for members, message in [
        ([run], "two or more"),
        (run, "two or more"),
        ([run, other.predictions], "all from `evaluate` or all from `infer`"),
        ([run, pickle.loads(pickle.dumps(other))], "member 2 has only its fronts"),
        ([run, other.subset(range(50))], "Member 2 has other examples"),
        ([run, FIELD.evaluate(examples=renamed)], "Member 2 has other examples"),
        ([run, FIELD.evaluate(labels=FIELD.labels[::-1])], "Member 2 has other labels"),
        ([run, FIELD.evaluate(class_set=["barn", "fox"])], "another hierarchy or class set"),
        ([run, FIELD.evaluate(**BY_SITE)], "another set of allowed classes"),
        ([run, FIELD.evaluate(pool_by="sequence")], "another column to pool by"),
        ([FIELD.infer(**BY_SITE), FIELD.infer(examples=moved, **BY_SITE)], "another site or group"),
        ([FIELD.infer(pool_by="sequence"), FIELD.infer(examples=regrouped, pool_by="sequence")], "or group"),
    ]:
        with pytest.raises(InputError, match=message):
            hierviz.ensemble(members)


def test_a_member_with_a_further_row_is_refused_though_it_has_the_same_groups_or_others_failed():
    kept = np.delete(np.arange(len(FIELD.table)), FIELD.table["sequence"].duplicated().idxmax())
    fewer = Field(FIELD.table.iloc[kept], [FIELD.labels[row] for row in kept])
    for members in (
        [fewer.infer(pool_by="sequence"), FIELD.infer(pool_by="sequence")],
        [fewer.evaluate(), FIELD.evaluate(scores=with_failures("flat_softmax", [0, 1, 2]))],
    ):
        with pytest.raises(InputError, match="Member 2 has other examples"):
            hierviz.ensemble(members)


def test_a_member_whose_scores_changed_is_refused():
    scores = FIELD.scores("multilabel")
    runs = [FIELD.evaluate(), FIELD.evaluate("multilabel", scores)]
    scores.neg_()
    with pytest.raises(InputError, match="have changed"):
        hierviz.ensemble(runs)


def test_an_ensemble_rests_on_what_any_member_does():
    run = hierviz.ensemble([FIELD.evaluate(), FIELD.evaluate("multilabel", classes=None)])
    assert run.order_assumed
    assert [one.mark for one in run.conditions] == ["order assumed", "mean of 2"]


@pytest.fixture(params=["one list", "pooled", "all three"])
def run(request):
    if request.param == "one list":
        return FIELD.evaluate(labels=MIXED, allowed=["bird", "fox"])
    options = {"labels": MIXED, "pool_by": "sequence", **BY_SITE}
    runs = [FIELD.evaluate(name, **options) for name in ("flat_softmax", "deep_rtc")]
    return runs[0] if request.param == "pooled" else hierviz.ensemble(runs)


def test_a_saved_run_is_whole(run, tmp_path):
    run.save(tmp_path / "run")
    loaded = hierviz.load_evaluation(tmp_path / "run")
    assert same_curves(loaded, run)
    assert (loaded.conditions, loaded.ids) == (run.conditions, run.ids)
    assert loaded.predictions.readout.difference_from(run.predictions.readout) is None
    assert Comparison({"plain": FIELD.evaluate(labels=MIXED), "it": loaded}).differences(resamples=20).titles


@pytest.mark.parametrize("array", ["rows", "groups", "sites", "failed", "ids"])
def test_a_saved_run_with_a_part_cut_short_is_refused(array, tmp_path):
    FIELD.evaluate(pool_by="sequence", **BY_SITE).save(tmp_path / "run")
    archive = read_archive(tmp_path / "run")
    archive.arrays[f"combined.{array}"] = archive.arrays[f"combined.{array}"][1:]
    write_archive(tmp_path / "run", archive)
    with pytest.raises(InputError, match="damaged"):
        hierviz.load_evaluation(tmp_path / "run")


def test_labels_can_come_later_even_to_saved_predictions(tmp_path):
    options, labels = {"pool_by": "sequence", **BY_SITE}, MIXED
    FIELD.infer(**options).save(tmp_path / "run")
    later = hierviz.load_predictions(tmp_path / "run").evaluate(labels)
    at_once = FIELD.evaluate(labels=labels, **options)
    assert same_curves(later, at_once)
    assert (later.ids, later.warnings) == (at_once.ids, at_once.warnings)


@pytest.mark.parametrize("rule", ["expected_recall", "climbing", "top_down", "minimum_risk"])
def test_rules_read_the_combined_confidences(rule):
    run = FIELD.evaluate(pool_by="sequence", **BY_SITE).subset(range(59, 5, -2))
    p = pooled_by_hand(by_hand("flat_softmax", FIELD.scores("flat_softmax"), OWN_LISTS))[59:5:-2]
    twin = hierviz.infer(TREE, p[:, TREE.leaves], parametrisation="leaf_probabilities")
    twin = twin.evaluate(["fox"] * len(p))
    assert run.with_rule(rule).predict(0.4).tolist() == twin.with_rule(rule).predict(0.4).tolist()


def test_a_temperature_is_fitted_to_the_combined_confidences():
    labels = [
        TREE.index(one)
        for one in pd.Series(FIELD.labels).groupby(FIELD.table["sequence"], sort=False).first()
    ]

    scores = FIELD.scores("flat_softmax")
    scores += torch.from_numpy(np.random.default_rng(0).normal(0, 3, scores.shape))

    def log_likelihood(temperature):
        p = pooled_by_hand(by_hand("flat_softmax", scores, OWN_LISTS, temperature))
        return np.log(p[np.arange(len(p)), labels]).sum()

    fitted = fit_temperature(FIELD.evaluate(scores=scores, pool_by="sequence", **BY_SITE))
    assert log_likelihood(fitted) > max(log_likelihood(fitted * 1.02), log_likelihood(fitted / 1.02))
    with pytest.raises(InputError, match="Only its members"):
        fit_temperature(hierviz.ensemble([FIELD.evaluate()] * 2))


def test_the_guarantee_counts_groups_and_says_what_it_leaves_out():
    field = Field.of(300)
    crowded = field.table["sequence"].duplicated().idxmax()
    labels = [*field.labels]
    labels[crowded] = "fern" if labels[crowded] != "fern" else "fox"
    deployment = deploy(partition(field.evaluate(labels=labels, pool_by="sequence")), 0.9)
    assert len(deployment.parts.calibration) + len(deployment.parts.held_out) == 299
    assert "the rows of each 'sequence' are pooled into one example" in deployment.promise
    assert "different branches (1 so far)" in deployment.promise
    with pytest.raises(InputError, match="another column to pool by"):
        partition(field.evaluate(pool_by="sequence"), FIELD.evaluate())


def test_each_can_be_compared_with_the_plain_run():
    field = Field.of(300)
    plain = field.evaluate()
    runs = {
        "plain": plain,
        "allowed": field.evaluate(**BY_SITE),
        "pooled": field.evaluate(pool_by="sequence"),
        "mean": hierviz.ensemble([plain, field.evaluate("ps_softmax")]),
    }
    differences = Comparison(runs).differences(resamples=200)
    for title in list(runs)[1:]:
        gap, low, high = differences.table().loc[title, "AC"]
        assert gap == pytest.approx(runs[title].summary()["AC"] - plain.summary()["AC"])
        assert 0 < low < gap < high
    assert "counts groups" in differences.in_words("pooled")
    backwards = Comparison(runs, baseline="pooled").differences(resamples=200).table()
    assert backwards.loc["plain", "AC"]["low"] == pytest.approx(
        -differences.table().loc["pooled", "AC"]["high"]
    )


def test_frames_are_resampled_with_their_group():
    """Copies of a frame add nothing, so the pooled run is the plain one in every resample."""
    one = Field(FIELD.table.assign(sequence=FIELD.table["id"]), FIELD.labels)
    rows = np.tile(np.arange(len(one.table)), 3)
    copies = Field(one.table.iloc[rows].drop(columns="id"), [one.labels[row] for row in rows])
    scores = one.scores("flat_softmax")[rows]
    runs = {
        "plain": copies.evaluate(scores=scores),
        "pooled": copies.evaluate(scores=scores, pool_by="sequence"),
    }
    assert Comparison(runs).differences(resamples=50).table().loc["pooled", "AC"].abs().max() < 1e-9


def test_a_pooled_run_is_paired_only_with_its_own_rows():
    labels = MIXED
    pooled = FIELD.evaluate(labels=labels, pool_by="sequence")
    assert condition_columns(pooled)["mixed_groups"] == 1
    runs = {
        "pooled": pooled,
        "own": FIELD.evaluate(labels=labels),
        "other labels": FIELD.evaluate(labels=labels[::-1]),
        "fewer": FIELD.evaluate(labels=labels).subset(range(40)),
    }
    assert Comparison(runs).differences(resamples=20).unpaired == ["other labels", "fewer"]
    with pytest.raises(InputError, match="not pooled alike"):
        hierviz.inspection.find_examples(pooled, 0.5, differs_from=runs["own"])


def with_failures(name, rows):
    matrix = FIELD.scores(name)
    matrix[rows] = torch.nan
    return Scores(
        tuple(matrix.shape), lambda start, stop: matrix[start:stop], failed=matrix[:, 0].isnan().numpy()
    )


@pytest.mark.parametrize("options", [{}, {"pool_by": "sequence"}])
def test_members_may_fail_on_different_rows_and_still_be_compared(options):
    alone = np.flatnonzero(~FIELD.table["sequence"].duplicated(keep=False))
    scores = {
        "flat_softmax": with_failures("flat_softmax", [alone[0], 3]),
        "deep_rtc": with_failures("deep_rtc", [alone[1], 5]),
    }
    runs = {name: FIELD.evaluate(name, one, **options) for name, one in scores.items()}
    mean = hierviz.ensemble(runs.values())
    later = hierviz.ensemble(FIELD.infer(name, one, **options) for name, one in scores.items())
    assert same_curves(mean, later.evaluate(FIELD.labels))
    assert len(mean) < min(map(len, runs.values()))
    runs |= {"mean": mean, "plain": FIELD.evaluate(), "fewer": FIELD.evaluate(**options).subset(range(40))}
    differences = Comparison(runs).differences(resamples=20)
    assert differences.unpaired == ["fewer"]
    assert differences.table().xs("AC", level="figure").notna().all().all()


def test_members_are_paired_by_position_only_with_a_warning():
    named, bare = FIELD.infer(), FIELD.infer("deep_rtc", examples=None)
    assert "members_by_position" in notes(hierviz.ensemble([named, bare]))
    assert not hierviz.ensemble([named.evaluate(FIELD.labels), bare.evaluate(FIELD.labels)]).warnings


def test_what_is_said_of_the_examples_is_said_once():
    labels = [None] * 8 + FIELD.labels[8:]
    backwards = Field(FIELD.table[::-1], labels[::-1])
    other = backwards.evaluate(scores=FIELD.scores("flat_softmax").flip(0))
    assert [note.code for note in hierviz.ensemble([FIELD.evaluate(labels=labels), other]).warnings] == [
        "unlabelled_rows"
    ]


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_a_gpu_combines_as_the_cpu_does():
    options = {"pool_by": "sequence", "device": "cuda", **BY_SITE}
    run = hierviz.ensemble([FIELD.evaluate(name, **options) for name in ("flat_softmax", "deep_rtc")])
    p = sum(by_hand(name, FIELD.scores(name), OWN_LISTS) for name in ("flat_softmax", "deep_rtc"))
    assert_fronts(run, pooled_by_hand(p / 2))
