import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz import InputError, InputWarning, Project
from hierviz.cli.main import main
from hierviz.deployment import deploy, partition
from hierviz.io.archives import Archive, read_archive, write_archive

STORED = Path(__file__).parents[1] / "data" / "run-format-1.hierviz"


@pytest.fixture
def accumulate(files):
    def compute(tree=files / "hierarchy.txt", rows=300, ids=None, **options):
        options = {"parametrisation": "flat_softmax", "classes": files / "classes.txt"} | options
        accumulator = hierviz.Accumulator(tree, **options)
        labels = list(pd.read_csv(files / "labels.csv")["label"])
        accumulator.update(np.load(files / "logits.npy")[:rows], labels[:rows], ids)
        return accumulator.compute()

    return compute


def test_a_run_of_format_1_opens_whole():
    with pytest.warns(InputWarning, match="minimum threshold|inner nodes"):
        found = hierviz.load_evaluation(STORED)
    assert (found.ids, found.min_threshold, found.tree.inner_classes) == (("a", "b", "c"), 0.125, (1,))
    assert found.predict(0.45).tolist() == ["owl", "cat", "bird"]
    assert found.front(0)["confidence"].tolist() == [1, 0.875, 0.5]
    assert found.at(0.45)["correct"] == pytest.approx(2 / 3)
    assert hierviz.comparison.rule_predictions(found, "top_down").tolist() == ["owl", "cat", "jay"]
    assert hierviz.comparison.rule_predictions(found, "climbing", 0.6).tolist() == ["bird", "cat", "bird"]


def test_a_saved_run_starts_a_project_that_scores_can_join(accumulate, files, tmp_path):
    project, evaluation = Project(tmp_path / "new"), accumulate(temperature=2)
    assert project.add_evaluations({"Epoch 3": evaluation}, group="Mine", seed=1) == ["epoch-3"]
    project.add_evaluations({"Epoch 3": accumulate(rows=50, temperature=2)}, split="Small")
    options = {"parametrisation": "flat_softmax", "classes": files / "classes.txt", "temperature": 2.0}
    project.add_runs(files / "logits.npy", files / "labels.csv", **options)
    assert project.summary()["AC"].tolist() == [evaluation.summary()["AC"]] * 2
    assert len(project.evaluate("epoch-3", "small")) == 50
    project.remove_run("epoch-3")
    assert not list(project.folder.rglob("*.hierviz"))


def test_adding_the_same_result_again_changes_nothing(project, accumulate):
    project.add_evaluations({"Mine": accumulate()})
    with pytest.warns(InputWarning, match="Mine is passed over. The project has these scores already"):
        assert project.add_evaluations({"Mine": accumulate()}) == []
    with pytest.warns(InputWarning, match="Mine starts a new run"):
        assert project.add_evaluations({"Mine": accumulate(temperature=2)}) == ["mine-2"]


def test_a_tree_in_another_order_is_renumbered(project, accumulate):
    tree = project.tree
    edges = [(tree.ids[tree.parents[node]], tree.ids[node]) for node in range(len(tree) - 1, 0, -1)]
    reordered = hierviz.Hierarchy.from_edges(edges).with_names(dict(zip(tree.ids, tree.names, strict=True)))
    project.add_evaluations({"Saved": accumulate(reordered, rules=["top_down"])})
    saved, scored = project.evaluate("saved"), project.evaluate("logits")
    assert saved.tree is scored.tree
    assert saved.summary() == pytest.approx(scored.summary())
    answers = [hierviz.comparison.rule_predictions(each, "top_down").tolist() for each in (saved, scored)]
    assert answers[0] == answers[1]


def test_what_fronts_cannot_give_is_refused(project, accumulate, files):
    flat = hierviz.Hierarchy.from_paths((files / "classes.txt").read_text("utf-8").splitlines())
    with pytest.raises(InputError, match="another tree"):
        project.add_evaluations({"Flat": accumulate(flat)})
    with pytest.warns(InputWarning, match="never paired"):
        project.add_evaluations({"Saved": accumulate(rows=100)})
    for ask in (
        lambda: project.evaluate("saved", parametrisation="leaf_probabilities"),
        lambda: project.evaluate("saved", min_threshold=0.5),
        lambda: project.update_run("saved", temperature=2.0),
    ):
        with pytest.raises(InputError, match="only its fronts"):
            ask()
    with pytest.raises(InputError, match="one class set alone"):
        project.set_class_set(["fox", "lion"])


def test_an_assumed_order_stays_marked_until_confirmed(project, accumulate):
    with pytest.warns(InputWarning):
        project.add_evaluations({"Saved": accumulate(classes=None)})
    with pytest.warns(InputWarning):
        assert project.evaluate("saved").order_assumed
    project.confirm_order("saved")
    with pytest.warns(InputWarning, match="near chance|fit better"):
        assert not project.summary().loc["saved", "order_assumed"]


@pytest.mark.parametrize("ids", [None, range(300), [f"photo {row}" for row in range(299, -1, -1)]])
def test_a_saved_run_finds_its_rows_in_the_table_of_examples(accumulate, files, tmp_path, ids):
    table = pd.DataFrame(
        {"id": [f"photo {row}" for row in range(300)], "site": [f"s{row}" for row in range(300)]}
    )
    table.to_csv(files / "examples.csv", index=False)
    project = Project(tmp_path / "new")
    project.add_evaluations({"Saved": accumulate(ids=ids)})
    manifest = project.folder / "hierviz.toml"
    text = manifest.read_text("utf-8")
    manifest.write_text(
        text.replace("[splits.test]", '[splits.test]\nexamples = "../files/examples.csv"'), "utf-8"
    )
    assert project.evaluate("saved").examples["site"][1] == ("s298" if isinstance(ids, list) else "s1")


def test_the_command_tells_saved_runs_from_scores(accumulate, files, monkeypatch, capsys):
    monkeypatch.chdir(files)
    for seed in (1, 2):
        accumulate().save(f"mine_seed{seed}.hierviz")
    assert main(["add", "new", "mine_*.hierviz"]) == 0
    assert Project("new").summary()["seed"].tolist() == [1, 2]
    for line, message in (
        ("add new mine_seed1.hierviz --temperature 2", "has its own settings"),
        ("add new mine_seed1.hierviz logits.npy", "each kind by itself"),
        ("eval --hierarchy hierarchy.txt --scores mine_seed1.hierviz", "This is a saved run"),
    ):
        assert main(line.split()) == 2
        assert message in capsys.readouterr().err


def test_damage_is_an_error_or_changes_nothing(accumulate, tmp_path):
    path, evaluation = tmp_path / "run.hierviz", accumulate(rows=5)
    evaluation.save(path)
    whole, refused = path.read_bytes(), 0
    for at in np.random.default_rng(0).integers(len(whole), size=150):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]):
            path.write_bytes(content)
            try:
                assert hierviz.load_evaluation(path).summary() == evaluation.summary()
            except InputError:
                refused += 1
    assert refused > 200


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: Archive({"hierviz_run": 3}, {}), "format 3.*Upgrade"),
        (lambda a: Archive({"novelty": 1}, {}), "unknown field"),
        (lambda a: Archive({"rules": ["top_down"]}, {}), "is missing"),
        (lambda a: Archive({}, {"labels": a["labels"] + 1000}), "out of range"),
        (lambda a: Archive({}, {"confidences": a["confidences"] * np.nan}), "out of range"),
        (lambda a: Archive({}, {"confidences": 1 - a["confidences"]}), "never rise"),
        (lambda a: Archive({}, {"leaves": a["leaves"][1:]}), "wrong type or length"),
        (lambda a: Archive({}, {"ids": a["ids"][1:]}), "one for each example"),
    ],
)
def test_a_file_that_another_program_made_is_checked(accumulate, tmp_path, change, message):
    accumulate().save(path := tmp_path / "run.hierviz")
    archive = read_archive(path)
    write_archive(path, archive | change(archive.arrays))
    with pytest.raises(InputError, match=message):
        hierviz.load_evaluation(path)


def test_nothing_in_a_saved_run_is_unpickled(accumulate, tmp_path):
    accumulate().save(path := tmp_path / "run.hierviz")
    with zipfile.ZipFile(path, "a") as zipped, zipped.open("extra.npy", "w") as member:
        np.save(member, np.array([{}]))
    with pytest.raises(InputError, match="can't be read as a saved run"):
        hierviz.load_evaluation(path)


def with_settings(project, heading, settings):
    manifest = project.folder / "hierviz.toml"
    manifest.write_text(manifest.read_text("utf-8").replace(heading, f"{heading}\n{settings}"), "utf-8")


def test_ids_that_count_rows_pair_with_named_examples(project, accumulate):
    project.add_evaluations({"Saved": accumulate(ids=range(300))})
    runs = {name: project.evaluate(name) for name in project.runs}
    assert hierviz.comparison.Comparison(runs).differences(resamples=20).unpaired == []
    assert len(hierviz.inspection.example_across_runs(runs, 7, 0.5).dropna(subset="prediction")) == 2


@pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
@pytest.mark.parametrize("unlabelled", [[], [0, 150], [299]])
def test_rows_that_count_from_0_meet_a_table_that_counts_from_1(files, tmp_path, unlabelled):
    labels = list(pd.read_csv(files / "labels.csv")["label"])
    options = {"parametrisation": "flat_softmax", "classes": files / "classes.txt"}
    accumulator = hierviz.Accumulator(files / "hierarchy.txt", **options)
    given = [None if row in unlabelled else label for row, label in enumerate(labels)]
    accumulator.update(np.load(files / "logits.npy"), given, range(300))
    project = Project(tmp_path / "new")
    project.add_evaluations({"Saved": accumulator.compute()})
    pd.DataFrame({"id": range(1, 301), "note": labels}).to_csv(files / "examples.csv", index=False)
    with_settings(project, "[splits.test]", 'examples = "../files/examples.csv"')
    assert project.evaluate("saved").examples["note"].tolist() == list(filter(None, given))


def test_scores_that_join_saved_runs_keep_the_splits_settings(accumulate, files, tmp_path):
    project = Project(tmp_path / "new")
    project.add_evaluations({"Saved": accumulate()})
    with_settings(project, "[splits.test]", 'examples = "../files/labels.csv"\nimages = "."\nunseen = true')
    options = {"parametrisation": "flat_softmax", "classes": files / "classes.txt"}
    project.add_runs(files / "logits.npy", files / "labels.csv", **options)
    split = project._folder.manifest().splits["test"]
    assert (split.examples, split.images, split.unseen) == ("../files/labels.csv", ".", True)
    assert project.evaluate("saved")._truth.unseen.all()


@pytest.mark.parametrize("setting", ["sede = 1", 'fronts = { test = "old.hierviz" }'])
def test_labels_that_another_run_needs_are_never_replaced(project, files, setting):
    with_settings(project, "[runs.logits]", setting)
    options = {"parametrisation": "flat_softmax", "classes": files / "classes.txt"}
    with pytest.raises(InputError, match="already has other labels"):
        project.add_runs({"Other": np.load(files / "logits.npy")}, ["fox"] * 300, **options)


def test_a_summary_marks_a_partial_or_limited_run(project, accumulate):
    with pytest.warns(InputWarning):
        project.add_evaluations({"Saved": accumulate(min_threshold=0.2, candidates=["owl", "cat"])})
    with pytest.warns(InputWarning):
        assert project.summary()[["partial", "answers_limited"]].values.tolist() == [[False] * 2, [True] * 2]


@pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
@pytest.mark.parametrize("options", [{}, {"temperature": 2, "candidates": ["owl", "cat", "fox"]}])
def test_an_accumulated_or_saved_run_exports_the_policy_that_its_scores_do(
    project, accumulate, files, options
):
    def policy(evaluation):
        return deploy(partition(evaluation), 0.9).policy_json()

    options = {"parametrisation": "flat_softmax", "classes": files / "classes.txt"} | options
    labels = list(pd.read_csv(files / "labels.csv")["label"])
    expected = policy(hierviz.evaluate(project.tree, files / "logits.npy", labels, **options))
    accumulate(**options).save(files / "run.hierviz")
    (name,) = project.add_evaluations(files / "run.hierviz")
    found = accumulate(**options), hierviz.load_evaluation(files / "run.hierviz"), project.evaluate(name)
    assert list(map(policy, found)) == [expected] * 3


@pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
def test_a_run_of_format_1_gets_codes_for_its_sentences_and_says_why_it_has_no_policy(tmp_path):
    release = Path(__file__).parents[1] / "releases" / "ce7680c"
    project = Project(tmp_path)
    project.add_evaluations([release / "assumed.hierviz", release / "limited.hierviz"])
    assert [note.code for note in project.evaluate("assumed").warnings][:2] == [
        "order_assumed",
        "near_chance",
    ]
    assert [note.code for note in project.evaluate("limited").warnings] == ["partial"]
    project.confirm_order("assumed")
    assert [note.code for note in project.evaluate("assumed").warnings] == ["near_chance"]
    with pytest.raises(InputError, match=r"names of its columns.*accumulate it again"):
        deploy(partition(project.evaluate("limited")), 0.8).policy()
