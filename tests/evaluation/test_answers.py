import numpy as np
import pandas as pd
import pytest
from hiclass import LocalClassifierPerParentNode
from hiclass import metrics as theirs
from sklearn.linear_model import LogisticRegression

import hierviz
from hierviz import InputError, deployment, evaluate_answers, inspection, read_as

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")

ANSWERS, LABELS = ["owl", "bird", "cat", "animal"], ["owl", "jay", "owl", "cat"]
IDS, CLASSES = ["a", "b", "c", "d"], ["owl", "jay", "cat", "dog"]
LEVELS = [["bird", "owl"], ["bird", ""], ["cat", ""], ["", ""]]


@pytest.fixture(scope="module")
def run(animals):
    return evaluate_answers(animals, ANSWERS, LABELS)


def test_the_answers_hold_at_every_threshold_below_one(run):
    for threshold in (0, 0.5, np.nextafter(1, 0)):
        assert run.predict(threshold).tolist() == ANSWERS
        assert [run.at(threshold)[name] for name in ("correct", "recall")] == [3 / 4, (1 + 0.5) / 4]
    assert run.at(1)["root_rate"] == 1
    assert (run.curve().x.tolist(), run.curve().y.tolist()) == ([0, 0.375], [1, 0.75])
    assert repr(run) == "<Evaluation: 4 examples, given answers>"
    assert inspection.example_table(run, 0.5)["outcome"].tolist() == ["exact", "coarser", "wrong", "root"]


def test_only_answers_that_are_all_leaves_have_a_leaf_accuracy(animals, run):
    assert np.isnan([run.summary()[name] for name in ("leaf_accuracy", "leaf_F1", "hAURC")]).all()
    assert np.isnan(run.at_leaf()["correct"])
    assert evaluate_answers(animals, ["owl", "cat", "cat", "cat"], LABELS).summary()["leaf_accuracy"] == 0.5


@pytest.mark.parametrize(
    "answers",
    [
        ["Owl", "bird", "animal > cat", None],
        np.array(LEVELS),
        pd.DataFrame(LEVELS),
        pd.DataFrame(LEVELS, columns=["class", "species"]),
        pd.Series(ANSWERS),
        pd.DataFrame({"label": LABELS, "prediction": ANSWERS, "confidence": [0.5] * 4}),
        pd.DataFrame({"answer": LABELS, "prediction": ANSWERS}),
        pd.DataFrame({"text": ["Who calls?"] * 4, "gpt": ANSWERS, "score": [0.5] * 4}),
        {"y_true": LABELS, "y_pred": ANSWERS},
        read_as(pd.DataFrame({"gpt": ANSWERS, "other": LABELS}), label="gpt"),
        read_as([*ANSWERS[:3], "not sure"], missing="not sure"),
    ],
)
def test_answers_come_in_any_form_that_labels_do(animals, answers):
    found = evaluate_answers(animals, answers, LABELS)
    assert (found.predict(0).tolist(), found.at(0)["correct"]) == (ANSWERS, 0.75)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "npz"])
def test_one_file_may_hold_the_answers_and_the_labels(animals, run, tmp_path, suffix):
    table, path = pd.DataFrame({"id": IDS, "label": LABELS, "answer": ANSWERS}), tmp_path / f"rival.{suffix}"
    if suffix == "npz":
        np.savez(path, **{name: np.array(list(column)) for name, column in table.items()})
    else:
        getattr(table, f"to_{suffix}")(path, index=False)
    found = evaluate_answers(animals, path)
    assert (found.ids, found.at(0), found.warnings) == (tuple(IDS), run.at(0), [])


@pytest.mark.parametrize(
    "text",
    [
        "prediction,label\nbird,owl\nbird,jay\nanimal,owl\nanimal,cat\n",
        "My results\n\nanswer;truth\nbird;owl\nbird;jay\nanimal;owl\nanimal;cat\n",
        "answer\nbird\nbird\nanimal\nanimal\n",
        "species,class\n,bird\n,bird\n,animal\n,animal\n",
    ],
)
def test_a_header_says_where_the_answers_are(animals, tmp_path, text):
    (tmp_path / "answers.csv").write_text(text)
    found = evaluate_answers(animals, tmp_path / "answers.csv", LABELS)
    assert found.predict(0).tolist() == ["bird", "bird", "animal", "animal"]


@pytest.mark.parametrize("header", ["answer", "Response", "model_answer", "prediction"])
def test_the_usual_header_of_one_column_needs_no_note(animals, tmp_path, header):
    (tmp_path / "answers.csv").write_text(f"{header}\nbird\nbird\nanimal\nanimal\n")
    found = evaluate_answers(animals, tmp_path / "answers.csv", LABELS)
    assert found.predict(0).tolist() == ["bird", "bird", "animal", "animal"]
    assert found.warnings == []


def test_a_coarse_label_is_not_joined_to_the_prediction_beside_it(animals, tmp_path):
    (tmp_path / "labels.csv").write_text("label,prediction\nbird,owl\nbird,jay\n")
    found = evaluate_answers(animals, ["owl", "jay"], tmp_path / "labels.csv")
    assert inspection.example_table(found, 0)["label"].tolist() == ["bird", "bird"]


def test_ids_join_answers_to_labels(animals, run):
    labels = dict(reversed(list(zip(IDS, LABELS, strict=True))))
    assert evaluate_answers(animals, dict(zip(IDS, ANSWERS, strict=True)), labels).at(0) == run.at(0)


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        (pd.DataFrame({"label": LABELS, "gpt": ANSWERS}), "not clear which column holds the answers"),
        (pd.DataFrame({"label": LABELS, "gpt": ["It is an owl."] * 4}), "not clear which column"),
        (pd.DataFrame({"label": LABELS, "output": ANSWERS}), "not clear which column"),
        (pd.DataFrame({"answer": LABELS, "gpt": ANSWERS}), "not clear which column"),
        (pd.DataFrame({"species": LABELS, "gpt": ["It is an owl."] * 4}), "not clear which column"),
        (pd.DataFrame(LEVELS, columns=["class", "species"]).assign(gpt="An owl."), "not clear which column"),
        (pd.DataFrame({"one": LABELS, "other": ANSWERS}), "not clear which column"),
        (pd.DataFrame({"id": IDS}), "has ids, but no column of answers"),
        (pd.DataFrame({"class": ["Aves"] * 4, "species": [""] * 3 + ["owl"]}), "row 0, 'Aves', is not in"),
        (["owl", "dodo", "cat", "cat"], "The answer in row 1, 'dodo', is not in the hierarchy"),
        (ANSWERS[:3], "The answers have 3 rows, but there are 4 labels"),
        (np.eye(4), "For a row of scores, use `evaluate`"),
        ([0, 1, 2, 7], "The answer in row 3 is 7"),
    ],
)
def test_answers_that_are_unclear_are_refused(animals, answers, message):
    with pytest.raises(InputError, match=message):
        evaluate_answers(animals, answers, LABELS)


def test_answers_in_another_order_than_their_labels_are_doubted(project, files):
    answers, labels = project.evaluate("logits").predict(0.7), files / "labels.csv"
    in_order, reordered = (evaluate_answers(project.tree, one, labels) for one in (answers, answers[::-1]))
    assert "near_chance" in {note.code for note in reordered.warnings}
    assert "near_chance" not in {note.code for note in in_order.warnings}


def test_numbers_are_positions_among_the_classes(animals):
    named = evaluate_answers(animals, [3, 0], [3, 1], classes=CLASSES)
    assert (named.predict(0).tolist(), named.at(0)["exact"], named.order_assumed) == (
        ["dog", "owl"],
        0.5,
        False,
    )
    assumed = evaluate_answers(animals, [0, 1, 2, 3], LABELS)
    from_scores = hierviz.evaluate(animals, np.eye(4), LABELS, parametrisation="leaf_probabilities")
    assert (assumed.predict(0).tolist(), assumed.order_assumed) == (from_scores.predict(0).tolist(), True)


def test_whatever_flatters_the_answers_is_told(animals):
    answers = read_as(["jay", "bird > dodo", "", "owl"], unknown="ancestor")
    with pytest.warns(hierviz.InputWarning):
        found = evaluate_answers(animals, answers, ["owl"] * 4, classes=["owl", "cat", "dog"])
    assert found.predict(0).tolist() == ["bird", "bird", "animal", "owl"]
    assert {"answers_unknown", "answers_outside", "answers_empty"} <= {note.code for note in found.warnings}
    assert evaluate_answers(animals, [None] * 4, LABELS).at(0)["root_rate"] == 1


@pytest.mark.parametrize(
    "ask",
    [
        lambda run: run.with_rule("leaf"),
        lambda run: run.with_rule("expected_recall"),
        lambda run: run.threshold_for(0.5, 0.5),
        deployment.partition,
        deployment.fit_temperature,
        lambda run: deployment.reliability_at(run, 0.5),
        deployment.reliability_by_depth,
        lambda run: hierviz.ensemble([run, run.subset([0, 1, 2, 3])]),
    ],
)
def test_what_needs_confidences_says_that_there_are_none(run, ask):
    with pytest.raises(InputError, match="no scores or confidences"):
        ask(run)


def test_it_is_saved_and_joins_a_project(project, files, tmp_path):
    model = project.evaluate("logits")
    run = evaluate_answers(
        project.tree, model.predict(0.7), files / "labels.csv", classes=files / "classes.txt"
    )
    run.save(tmp_path / "rival.npz")
    project.add_evaluations({"Rival": run})
    for stored in (hierviz.load_evaluation(tmp_path / "rival.npz"), project.evaluate("rival")):
        assert (stored.at(0.1), stored.conditions) == (model.at(0.7), run.conditions)


def test_micro_averages_are_those_of_hiclass():
    """With leaves at two depths, answers that stop early, and labels that stop above their answers."""
    written = ["a/b/c", "a/b/d", "a/e/", "f/g/h", "f/g/i", "f/j/k", "l//"]
    paths = np.array([path.split("/") for path in written])
    tree = hierviz.Hierarchy.from_paths([step for step in path if step] for path in paths.tolist())
    random = np.random.default_rng(0)
    classes = random.integers(len(paths), size=400)
    features, labels = np.eye(len(paths))[classes] + random.normal(0, 0.6, (400, len(paths))), paths[classes]
    model = LocalClassifierPerParentNode(LogisticRegression()).fit(features[:200], labels[:200])
    answers, labels = model.predict(features[200:]), labels[200:]
    answers[:30, 1:], labels[20:60, 2:] = "", ""
    means = evaluate_answers(tree, answers, labels).at(0)
    for name in ("precision", "recall", "f1"):
        assert means[f"micro_{name}"] == pytest.approx(
            getattr(theirs, name)(labels, answers, average="micro")
        )
    assert means["depth_recall"] == pytest.approx(theirs.recall(labels, answers, average="macro"))


def test_scores_are_never_read_as_given_answers(animals, run):
    with pytest.raises(InputError, match="no scores or confidences"):
        hierviz.evaluate(animals, np.eye(len(animals))[:4], LABELS, parametrisation=run.parametrisation)
