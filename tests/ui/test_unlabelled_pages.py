"""The pages on a split with no labels, and on one with few."""

import json

import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz import inspection
from hierviz.plots.inspection.looks import LOOKS
from hierviz.ui import run_choice
from hierviz.ui.tables import value_text
from tests.ui.scripts import (
    at_stops,
    button,
    chart,
    click_row,
    columns,
    finding,
    listed,
    reply,
    sent,
    slide,
    text_of,
)

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


@pytest.fixture
def add_split(tmp_path, files):
    """Adds two runs, "logits" and "noisy", on a split with labels for so many of its 300 rows."""
    table = pd.read_csv(files / "labels.csv").assign(site=["x", "y", "y"] * 100)
    logits = np.load(files / "logits.npy")
    scores = {"Logits": logits, "Noisy": logits + np.random.default_rng(0).normal(size=logits.shape)}
    project = hierviz.Project(tmp_path / "project")

    def add(split, count):
        project.add_runs(
            scores,
            table[["id", "label"]][:count] if count else None,
            examples=table[["id", "site"]].assign(text="<b>=seen</b> " + table["id"]),
            hierarchy=files / "hierarchy.txt" if split == "field" else None,
            classes=files / "classes.txt",
            parametrisation="flat_softmax",
            split=split,
        )
        return project

    return add


@pytest.fixture
def project(add_split):
    return add_split("field", 0)


@pytest.fixture
def answers(project):
    return project.infer("logits", "field")


def assert_nothing_looks_like_correctness(app):
    text = json.dumps(
        [{k: v for k, v in part.items() if k not in ("script", "shortNote")} for part in sent(app).values()],
        ensure_ascii=False,
    )
    signs = [LOOKS[outcome].sign for outcome in ("exact", "coarser", "wrong")]
    text = f"{text} {text_of(app)} {finding(app)}".lower()
    assert [word for word in ("correct", "mistake", "recall", *signs) if word in text] == []
    assert not app.error


def test_curves_show_how_many_are_answered_and_how_deep(open_page, project):
    app = open_page()
    assert app.title[0].value == "How many examples get an answer, and how specific is it?"
    stops, at_point = at_stops(app), {}
    for name, title in (("logits", "Logits"), ("noisy", "Noisy")):
        rates = inspection.answer_rates(project.infer(name, "field"), list(stops[title]))
        shown = rates[["answer_rate", "leaf_rate", "specificity"]].map(value_text)
        assert stops[title] == shown.to_dict("index")
        at_point[title] = rates["answer_rate"][0.8]
    most = max(at_point, key=at_point.get)
    assert f"At τ = 0.80, {most} answers {at_point[most]:.0%} of examples" in finding(app)
    assert [band["name"] for band in chart(app, "depths")["data"]] == [
        "depth 3",
        "depth 2",
        "depth 1",
        "root",
    ]
    assert [card["label"] for card in sent(app)["curves"]["examples"]] == [None] * 3
    assert "Operating point" not in [box.label for box in app.selectbox]
    assert_nothing_looks_like_correctness(app)
    assert "At τ = 0.30" in finding(slide(app, 0.3))


def test_scores_can_be_read_in_another_way_without_labels(open_page, project, files):
    scores, usual, other = files / "probabilities.csv", "leaf_probabilities", "independent_probabilities"
    project.add_runs(
        {"Wide": pd.read_csv(scores).drop(columns="label")}, split="field", parametrisation=usual
    )
    (stops,) = at_stops(open_page(runs="wide", **{"run.wide": other})).values()
    rates = inspection.answer_rates(hierviz.infer(project.tree, scores, parametrisation=other), [0.8])
    assert stops[0.8]["answer_rate"] == value_text(rates["answer_rate"].item())
    assert stops != at_stops(open_page(runs="wide"))["Wide"]


def test_limits_and_rules_work_without_labels(open_page):
    query = {"only.ranks": "depth 1", "also": "reject", "runs": "logits"}
    app = open_page(**query)
    assert list(at_stops(app)) == ["Logits (answers limited)", "Logits + rule (answers limited) (by reject)"]
    assert {row["leaf_rate"] for stops in at_stops(app).values() for row in stops.values()} == {"0.0%"}
    app.session_state["formula"] = app.session_state["figures"] = True
    assert not app.run().exception
    assert "These figures need labels" in app.info[-1].value
    assert any("all 300 rows checked" in text.value for text in app.markdown)


@pytest.mark.parametrize(
    ("page", "query"),
    [
        ("curves", {"at": "correct"}),
        ("curves", {"x": "recall"}),
        ("examples", {"at": "recall"}),
        ("examples", {"examples.outcome": "wrong"}),
        ("examples", {"examples.order": "severe"}),
        ("examples", {"examples.label": "animal > bird"}),
        ("hierarchy", {"colour": "correct"}),
        ("hierarchy", {"by": "label"}),
        ("hierarchy", {"tree": "confusion"}),
    ],
)
def test_a_link_to_what_needs_labels_is_told_so(open_page, messages, page, query):
    app = open_page(page, **query)
    assert f"{next(iter(query.values()))!r} needs labels, so the page shows" in messages(app.warning)
    assert "τ = 0.80" in finding(app)
    assert not button(app, "Keep this view").click().run().warning


def test_examples_are_listed_and_opened(open_page, answers):
    app = open_page("examples", **{"examples.order": "doubtful", "threshold": "0.6"})
    rows = inspection.find_examples(answers, 0.6, order="doubtful")[:50]
    table, shown = inspection.example_table(answers, 0.6, rows), columns(app, "examples")
    assert listed(app) == rows.tolist()
    assert list(shown) == ["Example", "Answer", "Confidence"]
    assert shown["Example"] == table["text"].tolist()
    assert shown["Answer"] == table["prediction"].replace("animal", "no answer").tolist()
    assert shown["Confidence"] == ["" if p == 1 else f"{p:.3f}" for p in table["confidence"]]

    click_row(app, "examples", 7)
    assert columns(app, "ladder")["The answer is"][1:] == answers.front(rows[7])["name"][1:].tolist()
    for view, key in (("front", "front"), ("tree", "example-tree"), ("runs", "ladders")):
        app.button_group(key="choice example").set_value(view).run()
        assert chart(app, key)["data"]
        assert_nothing_looks_like_correctness(app)
    assert columns(app, "runs")["Run"] == ["Logits", "Noisy"]
    assert not button(app, "Its answer in the tree").click().run().warning
    assert app.query_params["node"] == table["prediction_id"].iloc[7]


def test_the_hierarchy_shows_where_the_answers_fall(open_page, answers, project):
    app = open_page("hierarchy", **{"node.minus": "noisy"})
    counts = inspection.answer_counts(answers, 0.8).set_index("name")
    theirs = inspection.answer_counts(project.infer("noisy", "field"), 0.8).set_index("name")
    branches = columns(app, "branches")
    assert sorted(branches["Branch"]) == ["bird", "mammal"]
    assert branches["Examples"] == [str(count) for count in counts["answers"][branches["Branch"]]]
    assert branches["Share with Noisy"] == list(map(value_text, theirs["share"][branches["Branch"]]))
    largest = counts["answers"][["bird", "mammal"]]
    assert f"{largest.idxmax()} takes {largest.max() / largest.sum():.0%} of the answers" in finding(app)

    reply(app, "hierarchy", {"id": str(answers.tree.index("owl"))})
    assert f"{counts['answers']['owl']} of 300 examples" in finding(app)
    for view in ("depths", "groups", "commonest"):
        app.button_group(key="choice tree").set_value(view).run()
        assert_nothing_looks_like_correctness(app)
        if view == "groups":
            in_owl = pd.Series([" > owl" in node for node in answers.predict(0.8)])
            shares = in_owl.groupby(answers.examples["site"]).mean()[["y", "x"]]
            assert columns(app, "group-table")["Answered in owl"] == list(map(value_text, shares))
    commonest = columns(app, "commonest")["Answer"][0]
    click_row(app, "commonest", 0)
    assert f"{counts['exactly'][commonest]} of 300 examples" in text_of(app)
    assert set(columns(app, "examples")["Answer"]) == {commonest}


def test_a_row_that_failed_is_shown_with_no_answer(open_page, project, files, messages):
    rows = [json.loads(line) for line in (files / "top3.jsonl").read_text("utf-8").splitlines()]
    rows[4] |= {"classes": [], "scores": []}
    (files / "top3.jsonl").write_text("\n".join(map(json.dumps, rows)), "utf-8")
    project.add_runs({"Top": files / "top3.jsonl"}, split="field", parametrisation="leaf_probabilities")
    for run, view in (("top", "front"), ("top", "tree"), ("top ruled", "runs")):
        app = open_page(
            "examples", runs="top", also="top_down", run=run, example=view, **{"example.id": "photo_004"}
        )
        assert "as the model gave it no scores" in text_of(app)
        assert columns(app, "ladder")["The answer is"] == ["no answer"]
        assert "Left 1 row with no scores at the root" in messages(app.warning)
        assert not app.error


def test_saved_predictions_say_where_their_answers_stop(open_page, project, files, messages):
    options = {"classes": files / "classes.txt", "parametrisation": "flat_softmax", "min_threshold": 0.5}
    hierviz.infer(project.tree, files / "logits.npy", **options).save(files / "saved.hierviz")
    project.add_evaluations({"Saved": files / "saved.hierviz"}, split="field")
    assert "saved only down to 0.50" in finding(open_page(runs="saved", threshold="0.3"))
    assert "saved only down to 0.50" in messages(open_page("hierarchy", runs="saved", threshold="0.3").error)
    assert "saved without its scores" in text_of(open_page("examples", runs="saved"))


@pytest.mark.parametrize("page", ["curves", "examples", "hierarchy"])
def test_a_threshold_of_one_answers_nothing(open_page, page):
    app = open_page(page, threshold="1")
    assert finding(app).count("answers nothing") + finding(app).count("no example gets an answer") == 1
    assert not app.error


def test_compare_says_that_it_needs_labels(open_page, messages, add_split):
    app = open_page("compare")
    assert "has no labels. This page needs them" in messages(app.info)
    assert not app.error
    assert "This split has no labels" in messages(button(app, "Add labels").click().run().info)

    add_split("test", 300)
    app = open_page("compare", compare="splits", splits=["test", "field"])
    assert app.query_params["split"] == "test"
    assert "'field' needs labels" in messages(app.warning)
    assert not app.error


def test_train_says_that_it_needs_labels(open_page, project, files, messages):
    hierviz.training.add_features(project, {"field": files / "logits.npy"})
    app = open_page("train")
    assert "once its features have labels" in finding(app)
    assert "has no labels. Training needs them" in messages(app.info)

    for run, alpha in (("logits", 0.1), ("noisy", 0.5)):
        project.update_run(run, hyperparameters={"alpha": alpha}, title=f"hxe_alpha={alpha}")
    assert "has no labels. Judging a sweep needs them" in messages(open_page("train", train="sweeps").info)


def test_of_many_runs_the_first_are_shown(open_page, monkeypatch):
    monkeypatch.setattr(run_choice, "_MOST_MODELS", 1)
    app = open_page()
    assert list(at_stops(app)) == ["Logits"]
    assert "The first 1 of 2 runs are shown, as ranking them needs labels." in text_of(app)


@pytest.mark.parametrize(("count", "default", "other"), [(40, "all", "labelled"), (120, "labelled", "all")])
def test_with_some_labels_either_set_of_rows_can_be_shown(open_page, add_split, count, default, other):
    add_split("some", count)
    app = open_page("examples", split="some")
    for rows in (default, other):
        if rows == other:
            app.button_group(key="choice rows").set_value(rows).run()
        total = 300 if rows == "all" else count
        assert app.query_params["rows"] == rows
        assert f"{count} of 300 rows" in text_of(app)
        assert f"{total} of {total} examples" in text_of(app)
        assert ("Label" in columns(app, "examples")) == (rows == "labelled")
    assert ("Correct" in json.dumps(sent(open_page(split="some", rows=other)))) == (other == "labelled")
    assert f"These figures rest on {count} of 300 rows" in text_of(
        open_page("compare", split="some", rows="all")
    )


def test_with_all_labels_there_is_no_such_choice(open_page, add_split):
    add_split("test", 300)
    app = open_page("examples", split="test")
    assert "rows" not in app.query_params
    assert "rest on" not in text_of(app)
