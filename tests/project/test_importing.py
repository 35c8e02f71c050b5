import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePath

import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz import InputError, InputWarning, Project
from hierviz.project.run_names import names_from_paths
from hierviz.project.staging import Staging

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


def contents(folder):
    return {
        path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"
    }


@pytest.fixture
def logits(files):
    return np.load(files / "logits.npy")


@pytest.fixture
def classes(files):
    return (files / "classes.txt").read_text("utf-8").splitlines()


@pytest.fixture
def labels(files):
    return pd.read_csv(files / "labels.csv")["label"].tolist()


def test_a_project_gives_what_evaluate_gives_and_can_be_moved(
    project, files, tmp_path, logits, labels, classes
):
    direct = hierviz.evaluate(
        files / "hierarchy.txt", logits, labels, parametrisation="flat_softmax", classes=classes
    )
    (tmp_path / "moved").mkdir()
    for folder in (project.folder, files):
        shutil.move(folder, tmp_path / "moved")
    assert Project(tmp_path / "moved" / "project").evaluate("logits").summary() == direct.summary()


def test_data_in_memory_is_saved_in_the_project(tmp_path, animals):
    scores, labels, classes = np.eye(4)[[0, 1, 3]], [0, 0, 3], ["jay", "owl", "dog", "cat"]
    options = {"parametrisation": "leaf_probabilities", "classes": classes}
    assert Project(tmp_path).add_runs({"My model": scores}, labels, hierarchy=animals, **options) == [
        "my-model"
    ]
    expected = hierviz.evaluate(animals, scores, labels, **options).summary()
    assert Project(tmp_path).evaluate("my-model").summary() == expected


def test_labels_given_as_text_stay_ids_once_saved(tmp_path):
    tree = hierviz.Hierarchy.from_edges([(0, 1), (0, 2), (0, 3)])
    options = {"hierarchy": tree, "classes": ["1", "2", "3"], "parametrisation": "leaf_probabilities"}
    Project(tmp_path).add_runs({"a": np.eye(3)[:2]}, ["1", "2"], **options)
    assert Project(tmp_path).evaluate("a").at(0)["exact"] == 1


def test_a_glob_adds_a_run_for_each_file_once(project, tmp_path, logits, classes):
    for folder in ("hxe/seed1", "hxe/seed10", "hxe/seed2", "flat/seed1"):
        (tmp_path / "runs" / folder).mkdir(parents=True)
        np.save(tmp_path / "runs" / folder / "logits.npy", logits)
    options = {
        "scores": tmp_path / "runs/*/*/logits.npy",
        "classes": classes,
        "parametrisation": "flat_softmax",
    }
    project.add_runs(**options)
    assert project.summary()[["group", "seed"]].to_numpy().tolist()[1:] == [
        ["flat", 1],
        ["hxe", 1],
        ["hxe", 2],
        ["hxe", 10],
    ]
    with pytest.warns(InputWarning, match="has these scores already"):
        assert project.add_runs(**options) == []


@pytest.mark.parametrize(("pattern", "shards"), [("model", False), ("model/*.npy", True), ("mod*", False)])
def test_shards_are_one_run(project, tmp_path, logits, classes, pattern, shards):
    (tmp_path / "model").mkdir()
    for number, part in enumerate(np.split(logits, 12)):
        np.save(tmp_path / "model" / f"part{number}.npy", part)
    added = project.add_runs(
        tmp_path / pattern, classes=classes, parametrisation="flat_softmax", shards=shards
    )
    assert added == ["model"]
    assert project.evaluate("model").summary() == project.evaluate("logits").summary()


def test_hyperparameters_come_from_the_path():
    first, _ = names_from_paths(
        [PurePath("out/margin_alpha=5/seed0.pt"), PurePath("out/margin_alpha=0.5/seed0.pt")]
    )
    assert (first.group, first.seed, first.hyperparameters) == ("margin_alpha=5", 0, {"alpha": 5})


def test_scores_for_another_split_join_the_run(project, logits, labels, classes):
    options = {"classes": classes, "parametrisation": "flat_softmax", "split": "Hard cases"}
    assert project.add_runs({"Logits": logits[:50]}, labels[:50], **options) == ["logits"]
    assert project.splits == {"test": "test", "hard-cases": "Hard cases"}
    assert [len(project.evaluate("logits", split)) for split in project.splits] == [300, 50]


def test_adding_a_run_never_changes_anothers_figures(tmp_path, files, logits, labels, classes):
    project, options = Project(tmp_path / "cut"), {"parametrisation": "flat_softmax"}
    project.add_runs(
        {"few": logits[:, :8]}, labels, classes=classes[:8], hierarchy=files / "hierarchy.txt", **options
    )
    before = project.evaluate("few").summary()
    with pytest.warns(InputWarning, match="4 columns lie outside the class set"):
        project.add_runs({"all": logits}, classes=classes, **options)
    assert project.evaluate("few").summary() == before
    assert len(project.evaluate("all").tree.leaves) == 8

    project.set_class_set(None)
    assert len(project.tree.leaves) == 12
    assert project.evaluate("few").summary() != before


def test_integer_labels_keep_their_meaning_for_a_run_in_another_order(
    tmp_path, files, logits, labels, classes
):
    project, options = Project(tmp_path / "new"), {"parametrisation": "flat_softmax"}
    positions = [classes.index(label) for label in labels]
    project.add_runs({"a": logits}, positions, classes=classes, hierarchy=files / "hierarchy.txt", **options)
    project.add_runs({"b": logits[:, ::-1]}, classes=classes[::-1], **options)
    assert project.evaluate("b").summary() == pytest.approx(project.evaluate("a").summary(), abs=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda o: o["scores"].update(bad=np.full((300, 12), np.nan)), "bad: Row 0 .* NaN"),
        (lambda o: o.update(labels=["fox"] * 300), "already has other labels"),
        (lambda o: o.update(hierarchy=hierviz.Hierarchy.from_paths(o["classes"])), "another hierarchy"),
        (lambda o: o["scores"].update(top=[[{"label": "fox", "score": 0.5}]] * 300), "Save top-k"),
        (lambda o: o.update(split="new"), "no labels"),
        (lambda o: o.update(seed="one"), "whole number"),
        (lambda o: o.update(scores=np.eye(2)), "need a title"),
    ],
)
def test_a_failed_import_changes_nothing(project, logits, classes, change, message):
    before = contents(project.folder)
    options = {"scores": {"good": logits}, "classes": classes, "parametrisation": "flat_softmax"}
    change(options)
    with pytest.raises(InputError, match=message):
        project.add_runs(**options)
    assert contents(project.folder) == before


def test_a_failed_first_import_leaves_no_project(tmp_path, animals):
    with pytest.raises(InputError):
        Project(tmp_path / "new").add_runs(
            {"a": np.eye(3)}, [0, 1, 2], hierarchy=animals, parametrisation="flat_softmax"
        )
    assert not (tmp_path / "new").exists()


def test_a_full_disk_changes_nothing(project, logits, classes, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    before = contents(project.folder)
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(InputError, match="unchanged: No space left"):
        project.add_runs({"more": logits}, classes=classes, parametrisation="flat_softmax")
    assert contents(project.folder) == before


def test_writers_at_once_keep_each_others_runs(project, logits, classes):
    def add(number):
        return Project(project.folder).add_runs(
            {"same": logits * number}, classes=classes, parametrisation="flat_softmax"
        )

    with ThreadPoolExecutor(4) as pool:
        added = [name for names in pool.map(add, range(1, 5)) for name in names]
    assert sorted(project.runs) == sorted(["logits", *added])
    assert project.summary()["AC"].nunique() == 4
    assert len(set(project.runs.values())) == 5


@pytest.mark.parametrize(
    "name", ["../../evil.npy", "..\\..\\evil.npy", "/etc/evil.npy", "C:evil.npy", "..", "nul"]
)
def test_an_uploads_name_cannot_leave_its_folder(name):
    with Staging() as staging:
        path = Path(staging.file(name, b"content"))
        assert path.resolve().parent.parent == staging.path
        assert path.read_bytes() == b"content"
