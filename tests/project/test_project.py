import shutil

import numpy as np
import pytest

import hierviz
from hierviz import InputError, Project
from hierviz.project.demo import users_demo, write_demo
from hierviz.project.example_files import example_files
from hierviz.project.locations import shipped_demo

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


def edit(project, change):
    path = project.folder / "hierviz.toml"
    path.write_text(change(path.read_text("utf-8")), "utf-8")


def add_unnamed(project, files):
    """The example scores, with their columns in the order of the hierarchy's file."""
    classes = (files / "classes.txt").read_text("utf-8").splitlines()
    order = [classes.index(project.tree.names[leaf]) for leaf in project.tree.leaves]
    project.add_runs({"Unnamed": np.load(files / "logits.npy")[:, order]}, parametrisation="flat_softmax")


def test_a_project_written_by_hand(files):
    (files / "hierviz.toml").write_text(
        """format = 1
hierarchy = { path = "hierarchy.txt" }
splits.val = { labels = "labels.csv" }
runs.mine = { parametrisation = "leaf_probabilities", scores = { val = "probabilities.csv" } }
""",
        "utf-8",
    )
    project = Project(files)
    project.update_run("mine", title="Mine", hyperparameters={"lr": 0.1})
    project.add_runs(files / "top3.jsonl", parametrisation="leaf_probabilities")
    assert project.summary()[["title", "leaf_accuracy"]].to_numpy().tolist() == [
        ["Mine", 0.67],
        ["top3", 0.67],
    ]


def test_changes_keep_the_users_comments(project):
    edit(project, lambda text: text.replace("[runs.logits]", "[runs.logits]\n# Trained on Monday"))
    project.update_run("logits", title="Renamed", group="baselines", seed=3)
    assert project.summary().loc["logits", ["title", "group", "seed"]].tolist() == ["Renamed", "baselines", 3]
    assert "# Trained on Monday" in (project.folder / "hierviz.toml").read_text("utf-8")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"parametrisation": "leaf_probabilities"}, "takes probabilities"),
        ({"temperature": -1}, "above 0"),
        ({"title": " "}, "needs a title"),
        ({"scores": {}}, "no setting 'scores'"),
    ],
)
def test_a_change_that_would_break_a_run_is_refused(project, changes, message):
    before = (project.folder / "hierviz.toml").read_bytes()
    with pytest.raises(InputError, match=message):
        project.update_run("logits", **changes)
    assert (project.folder / "hierviz.toml").read_bytes() == before


def test_removing_deletes_uploads_and_never_a_file_given_by_path(project, files):
    add_unnamed(project, files)
    (upload,) = project.folder.rglob("*.npy")
    inside = project.folder / "uploads" / "mine" / "own.npy"
    inside.parent.mkdir()
    inside.write_bytes(upload.read_bytes())
    for name in [*project.runs, *project.add_runs(inside, parametrisation="flat_softmax")]:
        project.remove_run(name)
    assert project.runs == {}
    assert (upload.exists(), inside.exists(), (files / "logits.npy").exists()) == (False, True, True)


def test_a_changed_file_is_evaluated_again(project, files):
    assert project.evaluate("logits").summary()["leaf_accuracy"] == 0.67
    np.save(files / "logits.npy", -np.load(files / "logits.npy"))
    assert project.evaluate("logits").summary()["leaf_accuracy"] < 0.05


def test_an_order_is_assumed_until_confirmed_and_then_outlasts_a_sorted_hierarchy(project, files):
    add_unnamed(project, files)
    assert project.evaluate("unnamed").order_assumed
    project.confirm_order("unnamed")
    lines = (files / "hierarchy.txt").read_text("utf-8").splitlines()
    (files / "hierarchy.txt").write_text("\n".join(reversed(lines)), "utf-8")
    assert not project.evaluate("unnamed").order_assumed
    assert project.evaluate("unnamed").summary()["leaf_accuracy"] == 0.67


def test_naming_the_columns_corrects_a_run(project, files):
    (name,) = project.add_runs({"Same": np.load(files / "logits.npy")}, parametrisation="flat_softmax")
    assert project.evaluate(name).summary()["leaf_accuracy"] < 0.3
    with pytest.raises(InputError, match="12 columns"):
        project.name_columns(name, ["fox", "wolf"])
    project.name_columns(name, files / "classes.txt")
    assert project.evaluate(name).summary() == project.evaluate("logits").summary()
    assert not project.evaluate(name).order_assumed


def test_unnamed_columns_do_not_move_with_the_class_set(project, files):
    add_unnamed(project, files)
    project.set_class_set(["fox", "wolf", "raven", "rook", "lion"])
    named, unnamed = project.evaluate("logits"), project.evaluate("unnamed")
    assert unnamed.summary() == pytest.approx(named.summary(), abs=1e-6)
    assert unnamed.order_assumed


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('parametrisation = "flat_softmax"\nscores = { test = "gone.npy" }', "no file"),
        ('parametrisation = "flat_softmax"\nscores = { tset = "a.npy" }', "split 'tset'"),
        ('parameterisation = "flat_softmax"', "Did you mean `parametrisation`"),
        ('parametrisation = "flat_softmax"\nscores = "a.npy"', "must be a table"),
    ],
)
def test_a_broken_run_does_not_block_the_others_and_can_be_removed(project, entry, message):
    edit(project, lambda text: f"{text}\n[runs.broken]\n{entry}\n")
    summary = project.summary()
    assert summary.loc["logits", "leaf_accuracy"] == 0.67
    assert message in summary.loc["broken", "error"]
    project.remove_run("broken")
    assert project.summary().index.tolist() == ["logits"]


@pytest.mark.parametrize(
    ("first_line", "message"), [("format = 3", "Upgrade hierviz"), ("", "format = 2"), ("format =", "line 1")]
)
def test_a_file_that_cannot_be_read_is_refused_and_left_alone(project, first_line, message):
    edit(project, lambda text: text.replace("format = 2", first_line))
    before = (project.folder / "hierviz.toml").read_bytes()
    for call in (project.summary, lambda: project.remove_run("logits")):
        with pytest.raises(InputError, match=message):
            call()
    assert (project.folder / "hierviz.toml").read_bytes() == before


def test_only_readable_folders_are_read(project, files, tmp_path):
    assert len(Project(project.folder, readable=[files]).evaluate("logits")) == 300
    with pytest.raises(InputError, match="outside the folders"):
        Project(project.folder, readable=[]).evaluate("logits")

    (tmp_path / "secret.csv").write_bytes((files / "probabilities.csv").read_bytes())
    (files / "link.csv").symlink_to(tmp_path / "secret.csv")
    limited = Project(project.folder, readable=[files])
    for path in ("../secret.csv", "../absent.csv", "link.csv", "lin*.csv", "*/../../secret.csv", "../*.csv"):
        with pytest.raises(InputError, match="outside the folders"):
            limited.add_runs(files / path, parametrisation="leaf_probabilities")


def test_the_demo_is_as_described():
    demo = Project(shipped_demo())
    assert demo.tree.describe() == "1,282 nodes, 636 leaves, depth 15"
    assert sum(path.stat().st_size for path in shipped_demo().rglob("*")) < 15e6
    summary = demo.summary()
    assert summary["error"].isna().all()
    assert not summary["order_assumed"].any()
    assert summary.loc["flat-softmax", "AC"] > summary.loc["conditional-softmax", "AC"] > 0.4
    assert demo.evaluate("flat-softmax", "unseen").at_leaf()["correct"] == 0


def test_the_shipped_demo_is_never_written_to(data_folder):
    with pytest.raises(InputError, match="never changed"):
        Project(shipped_demo()).remove_run("flat-softmax")
    assert users_demo().is_relative_to(data_folder)
    Project(users_demo()).remove_run("flat-softmax")
    assert "flat-softmax" not in Project(users_demo()).runs
    assert "flat-softmax" in Project(shipped_demo()).runs


def test_a_written_demo_has_the_example_files_and_two_runs_as_plain_scores(tmp_path):
    write_demo(tmp_path)
    assert {
        file.name: file.read_bytes() for file in (tmp_path / "example-files").iterdir()
    } == example_files()
    assert np.load(tmp_path / "test" / "flat-softmax.npy").shape == (8393, 636)
    for run in ("flat-softmax", "ps-softmax"):
        assert Project(tmp_path).evaluate(run).summary() == Project(shipped_demo()).evaluate(run).summary()
    with pytest.raises(InputError, match="not an empty folder"):
        write_demo(tmp_path)


@pytest.mark.parametrize("pattern", ["*/*.csv", "l*/*"])
def test_a_refused_glob_does_not_name_what_it_matched(project, files, tmp_path, pattern):
    (tmp_path / "private" / "takeover").mkdir(parents=True)
    (tmp_path / "private" / "takeover.csv").write_text("1,2", "utf-8")
    (files / "link").symlink_to(tmp_path / "private")
    with pytest.raises(InputError, match="outside the folders") as refusal:
        Project(project.folder, readable=[files]).add_runs(files / pattern, parametrisation="flat_softmax")
    assert "takeover" not in str(refusal.value)


def test_what_is_done_to_a_result_stays_with_it(project, files):
    project.add_runs(files / "logits.npy", examples=files / "labels.csv", parametrisation="flat_softmax")
    first = project.evaluate("logits")
    for evaluation in (first, hierviz.inspection.subtree(first, "bird")):
        evaluation.warnings.append("Mine")
        evaluation.examples["id"], evaluation.rows[0] = "spoilt", 7
    again = project.evaluate("logits")
    assert (again.warnings, again.examples["id"][0], again.rows[0]) == ([], "photo_000", 0)
    assert hierviz.inspection.subtree(first, "bird").warnings == []


def test_saving_keeps_the_files_mode(project):
    (project.folder / "hierviz.toml").chmod(0o660)
    mode = (project.folder / "hierviz.toml").stat().st_mode
    project.rename("Shared")
    assert (project.title, (project.folder / "hierviz.toml").stat().st_mode) == ("Shared", mode)


def test_a_project_moves_to_another_depth_without_its_files(project, files, tmp_path):
    expected = project.evaluate("logits").summary()
    for place in (tmp_path / "a" / "b", tmp_path / "c"):
        place.mkdir(parents=True)
        project = Project(shutil.move(project.folder, place))
        assert project.evaluate("logits").summary() == expected
        project.add_runs(files / "top3.jsonl", parametrisation="leaf_probabilities")
    assert project.summary()["error"].isna().tolist() == [True, True]
    with pytest.raises(InputError, match="outside the folders"):
        Project(project.folder, readable=[]).evaluate("logits")


@pytest.mark.parametrize("way", ["file", "folder", "import"])
def test_a_moved_file_is_pointed_to_again(project, files, tmp_path, way):
    expected = project.evaluate("logits").summary()
    old, new = (
        (files, tmp_path / "moved") if way == "folder" else (files / "logits.npy", tmp_path / "moved.npy")
    )
    old.rename(new)
    with pytest.raises(InputError, match="no file"):
        project.evaluate("logits")
    with pytest.raises(InputError, match="Check the new path"):
        project.relocate(old, tmp_path / "nowhere")
    if way == "import":
        project.add_runs({"Logits": new}, parametrisation="flat_softmax")
    else:
        project.relocate(old, new)
    assert (list(project.runs), project.evaluate("logits").summary()) == (["logits"], expected)


def test_a_split_is_renamed_and_removed(project, logits, labels, classes):
    before = set(project.folder.glob("uploads/*"))
    options = {"classes": classes, "parametrisation": "flat_softmax", "split": "Few"}
    project.add_runs({"Logits": logits[:50], "Only here": -logits[:50]}, labels[:50], **options)
    project.update_split("few", title="Some")
    assert project.splits == {"test": "test", "few": "Some"}
    with pytest.raises(InputError, match="Another split is called"):
        project.update_split("few", title="Test")
    project.remove_split("few")
    assert (list(project.splits), list(project.runs)) == (["test"], ["logits"])
    assert set(project.folder.glob("uploads/*")) == before
    assert len(project.evaluate("logits")) == 300
