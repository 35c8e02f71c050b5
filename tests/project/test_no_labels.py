import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz import InputError, InputWarning, Project
from hierviz.cli.main import main
from hierviz.core.engine import Engine
from hierviz.project.locations import shipped_demo
from hierviz.training import Recipe, add_features, find_sweeps, train

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


@pytest.fixture
def answers(files, logits, model):
    return hierviz.infer(files / "hierarchy.txt", logits, **model)


@pytest.fixture
def field(tmp_path, files, model):
    """A project whose one split has no labels."""
    project = Project(tmp_path / "field")
    with pytest.warns(InputWarning, match="The split 'Field' has no labels"):
        project.add_runs(
            {"Logits": files / "logits.npy"}, hierarchy=files / "hierarchy.txt", split="Field", **model
        )
    return project


def test_scores_alone_give_answers_and_no_figures(field, answers):
    assert field.infer("logits").predict(0.7).tolist() == answers.predict(0.7).tolist()
    for needs_labels in (lambda: field.evaluate("logits"), field.summary):
        with pytest.raises(InputError, match=r"'Field' has no labels.*update_split"):
            needs_labels()


def test_predictions_come_from_the_cache_with_their_scores_ids_and_table(field, files, monkeypatch):
    field.update_split("field", examples=pd.read_csv(files / "labels.csv")[["id"]].assign(site="north"))
    expected = field.infer("logits").predict(0.7).tolist()
    monkeypatch.delattr(Engine, "fronts")
    again = Project(field.folder).infer("logits")
    assert again.predict(0.7).tolist() == expected
    assert again.has_scores
    assert again.ids[7] == "photo_007"
    assert again.examples["site"].tolist() == ["north"] * 300


def test_a_restart_does_not_change_how_later_labels_are_paired(field, files):
    table = pd.read_csv(files / "probabilities.csv").rename(columns={"id": "video_id"})
    table.drop(columns="label").to_csv(files / "videos.csv", index=False)
    field.add_runs(files / "videos.csv", parametrisation="leaf_probabilities")
    labels = pd.read_csv(files / "labels.csv")[::-1]
    for _ in range(2):
        evaluation = Project(field.folder).infer("videos").evaluate(labels)
        assert evaluation.summary()["AC"] == pytest.approx(0.814, abs=1e-3)


def test_with_few_labels_every_row_is_answered_and_only_those_are_scored(field, files):
    field.update_split("field", examples=pd.read_csv(files / "labels.csv")[["id"]])
    field.update_split("field", labels=pd.read_csv(files / "labels.csv")[40:45])
    assert len(field.infer("logits")) == 300
    assert field.evaluate("logits").rows.tolist() == [40, 41, 42, 43, 44]


@pytest.mark.parametrize("blank_in", ["scores", "labels", "examples"])
def test_a_blank_label_column_is_no_labels_until_some_come(tmp_path, files, blank_in):
    full = pd.read_csv(files / "probabilities.csv")
    given = {"scores": full.drop(columns="label")}
    given[blank_in] = (full if blank_in == "scores" else full[["id", "label"]]).assign(label=None)
    for kind, table in given.items():
        table.to_csv(tmp_path / f"{kind}.csv", index=False)
    project, how = Project(tmp_path / "blank"), {"parametrisation": "leaf_probabilities"}
    with pytest.warns(InputWarning, match="has no labels"):
        (run,) = project.add_runs(
            **{kind: tmp_path / f"{kind}.csv" for kind in given}, hierarchy=files / "hierarchy.txt", **how
        )
    assert len(project.infer(run)) == 300
    project.update_split("test", examples=files / "labels.csv")
    expected = hierviz.evaluate(files / "hierarchy.txt", files / "probabilities.csv", **how)
    assert project.evaluate(run).summary() == expected.summary()


def test_forgotten_labels_come_with_the_same_call_again(field, project, files, model, labels, classes):
    positions = [classes.index(label) for label in labels]
    with pytest.warns(InputWarning, match="Logits takes these labels"):
        assert field.add_runs({"Logits": files / "logits.npy"}, positions, **model) == ["logits"]
    # They keep their meaning beside a run whose columns are in another order.
    turned = {"Turned": np.load(files / "logits.npy")[:, ::-1]}
    field.add_runs(turned, classes=classes[::-1], parametrisation="flat_softmax")
    assert field.summary()["AC"].tolist() == pytest.approx([project.evaluate("logits").summary()["AC"]] * 2)


def test_what_does_not_fit_the_runs_leaves_the_split_as_it_was(field, files, logits, labels, model):
    table = pd.read_csv(files / "labels.csv")[["id"]]
    field.update_split("field", examples=table)
    before = (field.folder / "hierviz.toml").read_text("utf-8")
    with pytest.raises(InputError, match="Logits would not fit what is given for the split 'Field'"):
        field.add_runs({"Short": logits[:50]}, labels[:50], **model)
    with pytest.raises(InputError, match="has 50 rows, but the scores have 300"):
        field.update_split("field", examples=table[:50])
    with pytest.raises(InputError, match="already has another table of examples"):
        field.add_runs({"Other": logits + 1}, examples=table[::-1], **model)
    with pytest.raises(InputError, match="has 300 rows, but the scores have 50"):
        field.add_runs({"Short": logits[:50]}, **model)
    assert (field.folder / "hierviz.toml").read_text("utf-8") == before


def test_scores_of_other_examples_are_noted(field, logits, model):
    with pytest.warns(InputWarning, match="Short: Its examples or labels differ"):
        field.add_runs({"Short": logits[:50]}, **model)


def test_labels_that_only_other_runs_bring_are_still_missed(tmp_path, files, logits, model):
    project = Project(tmp_path / "beside")
    project.add_runs(
        files / "probabilities.csv", hierarchy=files / "hierarchy.txt", parametrisation="leaf_probabilities"
    )
    with pytest.raises(InputError, match="There are no labels for these"):
        project.add_runs({"Logits": logits}, **model)


def test_it_is_no_default_where_labels_are_needed(field, project, files, logits, model, capsys):
    field.add_runs({"Logits": logits}, files / "labels.csv", split="Test", **model)
    assert list(field.splits) == ["field", "test"]
    assert field.evaluate("logits").summary() == project.evaluate("logits").summary()
    assert field.summary()["examples"].tolist() == [300]
    report = ["report", "--resamples", "100", "-o", str(files / "report.html")]
    for command in (["eval"], ["threshold", "--correct", "0.8"], report):
        assert main([*command, str(field.folder)]) == 0
        assert main([*command, str(field.folder), "--split", "field"]) != 0
        assert capsys.readouterr().err.count("The split 'Field' has no labels") == 1


def test_the_command_says_that_there_are_none(project, files, capsys):
    line = ["add", str(project.folder), str(files / "logits.npy"), "--title", "Logits", "--split", "June"]
    assert main([*line, "--parametrisation", "flat_softmax"]) == 0
    assert "The split 'June' has no labels" in capsys.readouterr().err
    assert len(project.infer("logits", "june")) == 300


def test_the_project_can_still_be_corrected(tmp_path, files, logits, classes, answers):
    project = Project(tmp_path / "unnamed")
    project.add_runs(
        {"A": logits, "B": -logits}, hierarchy=files / "hierarchy.txt", parametrisation="flat_softmax"
    )
    assert project.infer("a").readout.order_assumed
    project.name_columns("a", classes)
    project.confirm_order("b")
    project.update_run("b", temperature=2.0)
    assert project.infer("a").predict(0.7).tolist() == answers.predict(0.7).tolist()
    assert (project.infer("b").readout.order_assumed, project.infer("b").readout.temperature) == (False, 2)
    project.set_class_set(classes[:8])
    assert len(project.infer("a").tree.leaves) == 8


def test_saved_predictions_take_the_labels_of_their_split(project, answers, tmp_path):
    answers.save(tmp_path / "answers.hierviz")
    with pytest.warns(InputWarning, match="'June' has no labels"):
        project.add_evaluations(tmp_path / "answers.hierviz", split="June")
    assert project.infer("answers", "june").predict(0.7).tolist() == answers.predict(0.7).tolist()
    project.add_evaluations({"answers": answers}, split="test")
    assert project.evaluate("answers").summary() == project.evaluate("logits").summary()


def test_heads_answer_on_features_alone_and_are_never_trained_or_judged_there(tmp_path, animals, clusters):
    project, (features, labels), (new, truth) = Project(tmp_path / "heads"), clusters(0), clusters(1)
    with pytest.warns(InputWarning, match="'field' has no labels"):
        add_features(project, {"field": new, "mine": features}, {"mine": labels}, hierarchy=animals)
    with pytest.raises(InputError, match=r"'field' has no labels\. Training needs them"):
        train(project, Recipe("flat_softmax"), split="field")
    with pytest.warns(InputWarning, match="No other split has features and labels"):
        train(project, Recipe("flat_softmax", epochs=30, learning_rate=0.1))
    assert project.infer("flat-softmax", "field").predict(0.0).tolist() == truth
    assert find_sweeps(project) == []
    add_features(project, {"field": new}, {"field": truth})
    assert project.evaluate("flat-softmax", "field").summary()["leaf_accuracy"] == 1


def test_the_demos_field_is_its_unseen_classes_without_their_labels():
    demo = Project(shipped_demo())
    answers, unseen = demo.infer("flat-softmax", "field"), demo.evaluate("flat-softmax", "unseen")
    assert (answers.ids, answers.predict(0.5).tolist()) == (unseen.ids, unseen.predict(0.5).tolist())
    assert set(answers.examples["length"]) == {"short", "medium", "long"}
    with pytest.raises(InputError, match="has no labels"):
        demo.summary("field")
