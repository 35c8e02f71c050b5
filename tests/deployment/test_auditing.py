import io

import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz import InputError
from hierviz.deployment import (
    Costs,
    Target,
    deploy,
    deploy_for_costs,
    draw_audit,
    partition,
    predicting,
    read_audit,
)
from hierviz.deployment.exact_tests import highest_share, lowest_share
from tests.deployment.populations import SPECIES, TREE, evaluated, population
from tests.notes import codes

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
SCORES, LABELS = population(1, 6000)
NAMES = np.array(SPECIES)[LABELS]


def policy_for(division=None, **goal):
    return deploy(partition(evaluated(*population(size=12_000)), **division or {}), **goal).policy()


def labelled(sheet, names=NAMES):
    return sheet.rows.assign(true_class=names[sheet.rows["row"]].astype(object))


def is_correct(rows):
    pairs = zip(rows["answer"], rows["true_class"], strict=True)
    return np.array([TREE.index(answer) in TREE.lineage(TREE.index(label)) for answer, label in pairs])


def first(audit):
    return audit.table.iloc[0].to_dict()


@pytest.fixture(scope="module")
def policy():
    return policy_for(correct=0.9, among="answered")


@pytest.fixture(scope="module")
def sheet(policy):
    return draw_audit(policy, SCORES)


def test_the_sample_is_seeded_and_of_the_policys_answers(policy, sheet, monkeypatch):
    answers = evaluated(SCORES, LABELS).predict(policy.threshold)
    assert sheet.rows["answer"].tolist() == answers[sheet.rows["row"]].tolist()
    assert "animal" not in set(sheet.rows["answer"])
    plan = sheet.plan.iloc[0]
    assert (plan["available"], plan["drawn"]) == ((answers != "animal").sum(), len(sheet.rows))
    assert 0.8 <= plan["broken_at"] < 0.9 < plan["holds_at"] <= 0.95

    monkeypatch.setattr(predicting, "_MOST_CHUNK_ROWS", 500)
    for source in (SCORES, evaluated(SCORES, LABELS)):
        assert draw_audit(policy, source).csv_bytes() == sheet.csv_bytes()
    assert draw_audit(policy, SCORES, size=900).csv_bytes().startswith(sheet.csv_bytes())
    assert len(set(draw_audit(policy, SCORES, seed=1).rows["row"]) & set(sheet.rows["row"])) < 30


def test_the_three_verdicts(policy, sheet):
    rows = labelled(sheet)
    found, good = first(read_audit(policy, rows)), int(is_correct(rows).sum())
    assert (found["verdict"], found["checked"], found["wrong"]) == (
        "needs more labels",
        len(rows),
        len(rows) - good,
    )
    assert found["low"] == pytest.approx(lowest_share(good, len(rows), 0.05))
    assert found["high"] == pytest.approx(highest_share(good, len(rows), 0.05))

    assert first(read_audit(policy, rows.assign(true_class=rows["answer_id"])))["verdict"] == "holds"
    wrong = read_audit(policy, labelled(sheet, np.roll(NAMES, 1)))
    assert wrong.broken
    assert "the promise of 90% is broken" in str(wrong)


def test_about_as_many_more_labels_as_it_says_do_decide(policy, sheet):
    def with_labels(count):
        rows = sheet.rows[:count]
        return first(read_audit(policy, rows.assign(true_class=rows["answer"])))

    needed = 10 + with_labels(10)["more_labels"]
    assert (with_labels(needed)["verdict"], with_labels(needed - 5)["verdict"]) == (
        "holds",
        "needs more labels",
    )
    assert first(read_audit(policy, sheet.rows))["more_labels"] == len(sheet.rows)


def test_among_all_the_unanswered_count_without_labels():
    policy = policy_for(correct=0.97)
    sheet = draw_audit(policy, SCORES, size=6000)
    assert len(sheet.rows) < 5000
    found = first(read_audit(policy, labelled(sheet)))
    assert found["share"] == pytest.approx(evaluated(SCORES, LABELS).at(policy.threshold)["correct"])


def test_each_branch_has_its_own_sample_and_verdict():
    policy = policy_for(targets={"leaves": Target(0.85, {"owl": 0.9}), "depth 1": 0.8})
    sheet = draw_audit(policy, SCORES)
    assert sheet.plan["target"].tolist() == [0.9, 0.85, 0.8]
    rows = sheet.rows.assign(true_class=sheet.rows["answer"].replace({"barn": "snowy"}))
    table = read_audit(policy, rows).table
    assert table["verdict"].tolist() == ["broken", "holds", "holds"]
    assert table["checked"].tolist() == sheet.plan["drawn"].tolist()
    assert read_audit(policy, rows[:30]).table["checked"].tolist() == [10, 10, 10]


def test_a_budget_needs_no_labels_and_costs_promise_nothing():
    policy = policy_for(review=0.2)
    for scores, verdict in [(0.9 * SCORES + 0.1 / 6, "broken"), (SCORES[SCORES.max(1) > 0.7], "holds")]:
        table = read_audit(policy, draw_audit(policy, scores).rows).table
        assert table["verdict"].tolist() == [verdict, "no promise"]
        assert table["share"][0] == pytest.approx((policy(scores)[0] != 0).double().mean())

    policy = deploy_for_costs(partition(evaluated(*population())), Costs(1, 8)).policy()
    rows = labelled(draw_audit(policy, SCORES))
    found = first(read_audit(policy, rows))
    assert (found["verdict"], found["share"]) == ("no promise", pytest.approx(is_correct(rows).mean()))


@pytest.mark.parametrize(
    ("goal", "metric"),
    [
        ({"correct": 0.97}, "correct"),
        ({"correct": 0.9, "among": "answered"}, "answered_correct"),
        ({"review": 0.2}, "answer_rate"),
    ],
)
def test_labels_outside_the_promise_are_left_out(goal, metric):
    policy = policy_for({"within": ["owl", "cat"], "without": ["lynx"]}, **goal)
    found = first(read_audit(policy, labelled(draw_audit(policy, SCORES[:1500], size=1500))))
    covered = evaluated(SCORES[:1500], LABELS[:1500]).subset(np.isin(NAMES[:1500], ["barn", "snowy", "lion"]))
    assert found["share"] == pytest.approx(covered.at(policy.threshold)[metric])


def test_what_cannot_be_checked_counts_against_every_verdict(policy, sheet):
    rows = sheet.rows.assign(true_class=sheet.rows["answer"])
    leaves = rows.index[rows["answer"].isin(SPECIES)][:25]
    for label, code in [
        ("", "skipped_rows"),
        ("n/a", "skipped_rows"),
        ("animal", "coarse_labels"),
        ("brn", "unknown_labels"),
    ]:
        audit = read_audit(
            policy, rows.assign(true_class=rows["true_class"].mask(rows.index.isin(leaves), label))
        )
        found = first(audit)
        assert (found["verdict"], found["unchecked"], found["high"], codes(audit)) == (
            "needs more labels",
            25,
            1,
            [code],
        )
    assert first(read_audit(policy, rows.drop(leaves)))["unchecked"] == 25
    stopped = read_audit(policy, rows.assign(true_class=rows["true_class"].mask(rows.index >= 60, "")))
    assert (first(stopped)["verdict"], first(stopped)["unchecked"], codes(stopped)) == ("holds", 0, [])


def test_a_class_that_the_model_lacks(policy, sheet):
    right = (sheet.rows["answer"] == "owl").sum()
    edges = [(TREE.ids[TREE.parents[node]], TREE.ids[node]) for node in range(1, len(TREE))]
    fuller = hierviz.Hierarchy.from_edges([*edges, ("owl", "tawny")])
    for label, hierarchy in [("owl > tawny", None), ("Tawny", fuller)]:
        audit = read_audit(policy, sheet.rows.assign(true_class=label), hierarchy=hierarchy)
        assert (first(audit)["wrong"], codes(audit)) == (len(sheet.rows) - right, ["labels_outside"])
    assert first(read_audit(policy, sheet.rows.assign(true_class="animal > eel")))["share"] == 0


def test_a_sheet_as_spreadsheets_save_it(policy, sheet, tmp_path):
    rows = labelled(sheet)
    expected = read_audit(policy, rows).table
    shuffled = rows.sample(frac=1, random_state=0).iloc[:, ::-1]
    shuffled = shuffled.assign(true_class=" " + shuffled["true_class"].str.upper(), answer_id="1-Mar")
    shuffled.to_csv(tmp_path / "german.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    shuffled.to_csv(tmp_path / "unicode.txt", sep="\t", index=False, encoding="utf-16")
    shuffled.rename(columns={"true_class": "True class"}).to_excel(tmp_path / "book.xlsx", index=False)
    for name in ("german.csv", "unicode.txt", "book.xlsx"):
        assert read_audit(policy, tmp_path / name).table.equals(expected)
    stated = hierviz.read_as(rows.rename(columns={"true_class": "verified"}), label="verified")
    assert read_audit(policy, stated).table.equals(expected)


def test_text_stays_text_there_and_back(tmp_path):
    names = ["=barn", "-snowy", "007", "@rook", "lion", "NA"]
    tree = hierviz.Hierarchy.from_edges([("animal", name) for name in names])
    evaluation = hierviz.evaluate(
        tree, *population(), parametrisation="leaf_probabilities", classes=names, labels_as="positions"
    )
    policy = deploy(partition(evaluation), 0.85, among="answered").policy()
    table = pd.DataFrame({"id": [f"+p{n}" for n in range(6000)], "answer": "=1+1"})
    draw_audit(policy, SCORES, examples=table).save(tmp_path / "sheet.csv")
    rows = pd.read_csv(tmp_path / "sheet.csv", dtype=str, keep_default_na=False)
    assert (rows["id"][0][:3], rows["example_answer"][0]) == ("'+p", "'=1+1")
    assert set(rows["answer"]) == {"'=barn", "'-snowy", "007", "'@rook", "lion", "NA"}
    rows.assign(true_class=rows["answer"]).to_csv(tmp_path / "filled.csv", index=False)
    found = first(read_audit(policy, tmp_path / "filled.csv"))
    assert (found["checked"], found["wrong"]) == (len(rows), 0)


def test_a_second_sheet_adds_to_the_first(policy, sheet):
    more = labelled(draw_audit(policy, SCORES, size=600))
    rest = more.assign(true_class=more["true_class"].mask(more.index < len(sheet.rows), ""))
    assert read_audit(policy, [labelled(sheet), rest]).table.equals(read_audit(policy, more).table)
    with pytest.raises(InputError, match="there twice"):
        read_audit(policy, [more, sheet.rows.assign(true_class="lion")])
    with pytest.raises(InputError, match="not one sample"):
        read_audit(policy, [more, draw_audit(policy, SCORES, seed=1).rows])


def test_a_sheet_that_is_not_this_policys(policy, sheet):
    rows = labelled(sheet)
    with pytest.raises(InputError, match="drawn for another policy"):
        read_audit(policy_for(correct=0.91, among="answered"), rows)
    assert len(read_audit(policy_for(correct=0.9, among="answered"), rows).table) == 1
    with pytest.raises(InputError, match="no column 'audit_key'"):
        read_audit(policy, rows.drop(columns="audit_key"))
    with pytest.raises(InputError, match="no column 'true_class'"):
        read_audit(policy, rows.drop(columns="true_class"))
    rows.loc[3, "audit_key"] = rows["audit_key"][3].replace("k4-", "k999-")
    with pytest.raises(InputError, match=r"in row 3, 'k999-.*1 row has none"):
        read_audit(policy, rows)


def test_what_cannot_be_drawn_or_saved(policy, sheet, tmp_path):
    with pytest.raises(InputError, match="answers none of the 9 new examples"):
        draw_audit(policy, np.full((9, 6), 1 / 6))
    with pytest.raises(InputError, match="The size is '0'"):
        draw_audit(policy, SCORES, size=0)
    (tmp_path / "sheet.csv").write_text("a week's work", "utf-8")
    with pytest.raises(InputError, match="may hold labels"):
        sheet.save(tmp_path / "sheet.csv")
    assert (tmp_path / "sheet.csv").read_text("utf-8") == "a week's work"
    assert pd.read_csv(io.BytesIO(sheet.csv_bytes())).columns[0] == "row"
