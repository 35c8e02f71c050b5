import shutil
import subprocess
import sys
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
        (lambda o: o.update(split="new", labels=["owl"]), "there are 1 label"),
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


def test_no_shard_is_lost_when_a_failed_copy_is_tried_again():
    with Staging() as staging:
        shards = [staging.file(name, name.encode()) for name in ("0.csv", "1.csv")]
        Path(shards[1]).unlink()
        with pytest.raises(InputError, match="temporary copy can't be written"):
            staging.shards(shards)
        staging.file("1.csv", b"1.csv")
        assert sorted(contents(Path(staging.shards(shards))).values()) == [b"0.csv", b"1.csv"]


@pytest.mark.parametrize("listed", ["first", "second", "header"])
def test_scores_for_another_split_join_whichever_came_with_the_list(
    tmp_path, files, logits, labels, classes, listed
):
    project, options = Project(tmp_path / "new"), {"parametrisation": "flat_softmax"}
    positions = np.array([classes.index(label) for label in labels])
    first = pd.DataFrame(logits, columns=classes) if listed == "header" else logits
    given = {listed: {"classes": classes}}
    project.add_runs(
        {"A": first}, positions, hierarchy=files / "hierarchy.txt", **options, **given.get("first", {})
    )
    assert project.add_runs(
        {"A": logits[:100]}, positions[:100], split="Few", **options, **given.get("second", {})
    ) == ["a"]
    for split, rows in (("test", 300), ("few", 100)):
        expected = hierviz.evaluate(project.tree, logits[:rows], labels[:rows], classes=classes, **options)
        assert project.evaluate("a", split).summary() == pytest.approx(expected.summary())
        assert project.evaluate("a", split).conditions == ()


def test_a_namesake_with_other_columns_starts_a_run_and_says_why(project, logits, labels, classes):
    before = project.evaluate("logits").summary()
    options = {"classes": classes[::-1], "parametrisation": "flat_softmax", "split": "Other"}
    with pytest.warns(InputWarning, match="Logits starts a new run.*class list"):
        assert project.add_runs({"Logits": logits[:, ::-1]}, labels, **options) == ["logits-2"]
    assert project.evaluate("logits").summary() == before


@pytest.mark.parametrize(
    ("paths", "titles", "group"),
    [
        (["vit_s16.npy", "vit_s32.npy"], ["vit_s16", "vit_s32"], None),
        (["ckpt/1000/logits.npy", "ckpt/20000/logits.npy"], ["ckpt/1000", "ckpt/20000"], None),
        (["vit/probs_float16.npy", "vit/logits_2.npy"], ["probs_float16", "logits_2"], None),
        (["vit_seed1.npy", "vit_Seed=2_test.npy"], ["vit, seed 1", "vit, seed 2"], "vit"),
    ],
)
def test_runs_are_seeds_only_where_the_word_says_so(project, tmp_path, logits, classes, paths, titles, group):
    for path in paths:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        np.save(tmp_path / path, logits)
    added = project.add_runs(
        [tmp_path / path for path in paths], classes=classes, parametrisation="flat_softmax"
    )
    summary = project.summary().loc[added]
    assert summary["title"].tolist() == titles
    assert summary["group"].fillna("").tolist() == [group or ""] * 2


@pytest.mark.parametrize("form", [np.array, pd.DataFrame])
def test_a_cell_that_is_run_again_changes_nothing(tmp_path, animals, form):
    def cell():
        scores = {"Mine": form(np.eye(4))}
        options = {"hierarchy": animals, "classes": ["owl", "jay", "cat", "dog"], "group": "G", "seed": 1}
        return Project(tmp_path).add_runs(scores, [0, 1, 2, 3], parametrisation="flat_softmax", **options)

    assert cell() == ["mine"]
    Project(tmp_path).update_run("mine", title="Renamed")
    before = contents(tmp_path / "uploads"), (tmp_path / "hierviz.toml").read_bytes()
    with pytest.warns(InputWarning, match="passed over"):
        assert cell() == []
    assert (contents(tmp_path / "uploads"), (tmp_path / "hierviz.toml").read_bytes()) == before


def test_a_tree_from_memory_is_kept_whole(tmp_path, files):
    (files / "tree.csv").write_text(
        "id,parent,name\n0,,animal\n1,0,bird\n2,1,owl\n3,1,jay\n4,0,cat\n", "utf-8"
    )
    tree = hierviz.load_hierarchy(files / "tree.csv", names={"2": "Hibou", "3": "Geai", "4": "=Chat\xa0"})
    options = {"hierarchy": tree, "classes": ["owl", "Geai", "cat"], "parametrisation": "leaf_probabilities"}
    Project(tmp_path / "new").add_runs({"a": np.eye(3)}, ["Hibou", "jay", "cat"], **options)
    kept = Project(tmp_path / "new").tree
    assert (kept.ids, kept.names, kept.own_names, kept.aliases) == (
        tree.ids,
        tree.names,
        tree.own_names,
        tree.aliases,
    )
    assert Project(tmp_path / "new").summary()["leaf_accuracy"].tolist() == [1]


def test_every_importer_minds_the_hierarchy_that_it_is_given(project, logits, animals):
    saved = {"Saved": project.evaluate("logits")}
    for hierarchy, message in ((animals, "another hierarchy"), ("absent.csv", "no file")):
        with pytest.raises(InputError, match=message):
            project.add_evaluations(saved, hierarchy=hierarchy)
        with pytest.raises(InputError, match=message):
            hierviz.training.add_features(project, {"test": logits}, hierarchy=hierarchy)


@pytest.mark.parametrize("call", ["numpy.save", "pathlib.Path.write_bytes", "shutil.copyfile"])
def test_a_disk_that_fills_at_any_step_is_a_clear_error(project, logits, classes, monkeypatch, call):
    def fail(*_):
        raise OSError(28, "No space left on device")

    before = contents(project.folder)
    monkeypatch.setattr(call, fail)
    with pytest.raises(InputError, match="unchanged: No space left"):
        project.add_runs({"more": logits}, classes=classes, parametrisation="flat_softmax")
    assert contents(project.folder) == before


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's size from /proc")
def test_many_small_files_take_little_address_space(tmp_path, files, logits):
    (tmp_path / "many").mkdir()
    for number in range(60):
        np.save(tmp_path / "many" / f"model{number}.npy", logits + number)
    script = """import hierviz, re
def size(): return int(re.search(r"VmSize:\\s+(\\d+)", open("/proc/self/status").read())[1]) // 1024
def add(pattern):
    options = dict(hierarchy="hierarchy.txt", classes="classes.txt", parametrisation="flat_softmax")
    hierviz.Project("../big").add_runs(pattern, "labels.csv", **options)
add("logits.npy"); before = size(); add("../many/*.npy"); print(size() - before)"""
    result = subprocess.run([sys.executable, "-c", script], cwd=files, capture_output=True, check=True)
    # In megabytes. Each file once took 30.
    assert int(result.stdout) < 400
