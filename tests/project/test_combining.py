import json
import shutil

import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz import InputError, InputWarning, Project
from hierviz.cli.main import main
from hierviz.core.engine import Engine
from hierviz.deployment import load_policy
from hierviz.project.comparing import seed_groups
from hierviz.project.locations import shipped_demo
from hierviz.training import find_sweeps

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")

LISTS = {"north": ["owl", "fox", "wolf", "raven"], "south": ["cat", "jackal", "rook"]}
BY_SITE = {"allowed": LISTS, "allowed_by": "site"}


@pytest.fixture
def table(files):
    """Sequences of up to three photos of one class, each at one site."""
    table = pd.read_csv(files / "labels.csv")
    bursts = table.groupby("label").cumcount() // 3
    table["sequence"] = table["label"] + " " + bursts.astype(str)
    table["site"] = np.where(bursts % 2, "north", "south")
    table.drop(columns="label").to_csv(files / "examples.csv", index=False)
    return table.drop(columns="label")


@pytest.fixture
def pair(project, files, logits, table, model):
    """The project, with a table of examples and a second run, "other"."""
    np.save(files / "other.npy", logits + np.random.default_rng(0).normal(0, 2, logits.shape))
    project.add_runs(
        {"Other": files / "other.npy"}, examples=files / "examples.csv", temperature=2.0, **model
    )
    return project


@pytest.fixture
def direct(files, model):
    """What the library gives for the two runs, with these settings."""

    def evaluate(**settings):
        given = {"labels": files / "labels.csv", "examples": files / "examples.csv", **model, **settings}
        tree = files / "hierarchy.txt"
        return [
            hierviz.evaluate(tree, files / "logits.npy", **given),
            hierviz.evaluate(tree, files / "other.npy", temperature=2.0, **given),
        ]

    return evaluate


def figures(evaluation):
    return evaluation.summary(), evaluation.ids, evaluation.predict(0.6).tolist()


def append(project, text):
    with (project.folder / "hierviz.toml").open("a", encoding="utf-8") as file:
        file.write(text)


SETTINGS = [{"allowed": ["owl", "cat"]}, BY_SITE, {"pool_by": "sequence"}, BY_SITE | {"pool_by": "sequence"}]


@pytest.mark.parametrize("settings", SETTINGS)
def test_each_way_to_set_them_gives_the_librarys_result(pair, direct, files, model, settings):
    plain, expected = figures(pair.evaluate("other")), direct(**settings)
    twin = pair.combine_runs("Twin", ["other"], **settings)
    both = pair.combine_runs("Both", ["logits", "other"], **settings)
    (added,) = pair.add_runs({"Added": files / "logits.npy"}, **model, **settings)
    assert figures(pair.evaluate("other")) == plain != figures(expected[1])
    pair.update_run("other", **settings)
    again = Project(pair.folder)
    assert figures(again.evaluate(twin)) == figures(again.evaluate("other")) == figures(expected[1])
    assert figures(again.evaluate(added)) == figures(expected[0])
    assert figures(again.evaluate(both)) == figures(hierviz.ensemble(expected))
    assert again.infer(both).predict(0.6).tolist() == hierviz.ensemble(expected).predict(0.6).tolist()
    pair.update_run("other", allowed=None, pool_by=None)
    assert figures(pair.evaluate("other")) == plain


def test_a_cached_run_gets_back_its_members_scores_and_its_table(pair, direct, monkeypatch):
    settings = BY_SITE | {"pool_by": "sequence"}
    pair.combine_runs("Both", ["logits", "other"], **settings)
    expected = hierviz.ensemble(direct(**settings))
    with monkeypatch.context() as patched:
        patched.delattr(Engine, "fronts")
        cached = Project(pair.folder).evaluate("both")
    assert cached.examples.equals(expected.examples)
    assert figures(cached.with_rule("expected_recall")) == figures(expected.with_rule("expected_recall"))


def test_it_follows_every_file_and_setting_of_its_members_and_lists(pair, files, logits):
    for site, names in LISTS.items():
        (files / f"{site}.txt").write_text("\n".join(names), "utf-8")
    north, south = files / "north.txt", files / "south.txt"
    pair.combine_runs(
        "Both", ["logits", "other"], allowed={"north": north, "south": south}, allowed_by="site"
    )
    changes = [
        lambda: np.save(files / "other.npy", logits[::-1]),
        lambda: pair.update_run("other", temperature=3.0),
        lambda: north.write_text("owl\nfox\n", "utf-8"),
        lambda: pair.update_run("both", allowed={"south": north, "north": south}),
        lambda: pair.update_run("both", pool_by="sequence"),
        lambda: pair.update_run("both", members=["other"]),
    ]
    areas = [pair.evaluate("both").summary()["AC"]]
    for change in changes:
        change()
        areas.append(pair.evaluate("both").summary()["AC"])
        assert Project(pair.folder).evaluate("both").summary()["AC"] == areas[-1]
    assert len(set(areas)) == len(areas)


def test_a_member_may_be_combined_itself_and_keeps_what_is_not_replaced(pair, direct):
    pair.combine_runs("Both", ["logits", "other"], **BY_SITE)
    pair.combine_runs("Pooled", "both", pool_by="sequence")
    assert figures(pair.evaluate("pooled")) == figures(
        hierviz.ensemble(direct(**BY_SITE, pool_by="sequence"))
    )
    with pytest.raises(InputError, match=r"another set of allowed classes.*'Both' and 'Logits'"):
        pair.combine_runs("Unlike", ["both", "logits"])


def test_one_member_can_be_read_in_another_way_and_an_ensemble_cannot(pair, files, direct):
    pair.combine_runs("Twin", "logits", **BY_SITE)
    viewed = pair.evaluate("twin", parametrisation="flat_softmax", min_threshold=0.3)
    assert figures(viewed) == figures(direct(**BY_SITE, min_threshold=0.3)[0])
    with pytest.raises(InputError, match="probabilit"):
        pair.evaluate("twin", parametrisation="leaf_probabilities")
    with pytest.raises(InputError, match="no parametrisation of its own"):
        pair.evaluate(pair.combine_runs("Both", ["logits", "other"]), parametrisation="flat_softmax")


def test_it_comes_to_a_new_split_with_its_last_member_and_needs_no_labels(pair, files, direct, table):
    pair.combine_runs("Both", ["logits", "other"], pool_by="sequence")
    how = {"parametrisation": "flat_softmax", "split": "June", "examples": table}
    pair.add_runs({"Logits": files / "logits.npy"}, **how)
    with pytest.raises(InputError, match="'Other' has no scores for the split 'june'"):
        pair.infer("both", "june")
    pair.add_runs({"Other": files / "other.npy"}, temperature=2.0, **how)
    answers, expected = pair.infer("both", "june"), hierviz.ensemble(direct(pool_by="sequence"))
    assert (answers.ids, answers.predict(0.6).tolist()) == figures(expected)[1:]
    assert answers.examples["site"].tolist() == expected.examples["site"].tolist()


def test_further_scores_take_their_runs_settings_and_repeats_add_nothing(pair, files, model, table):
    scores = {"Masked": files / "logits.npy"}
    assert pair.add_runs(scores, **model, **BY_SITE) == ["masked"]
    assert pair.add_runs(scores, **model, **BY_SITE) == []
    assert pair.add_runs(scores, split="June", examples=table, **model) == ["masked"]
    assert pair.infer("masked", "june").readout.allowed.sites == ("north", "south")
    assert [pair.combine_runs("Twin", "other", **BY_SITE) for _ in range(2)] == ["twin", "twin"]
    assert pair.combine_runs("Twin", "other", allowed=["owl"]) == "twin-2"


def test_a_split_without_the_column_is_a_warning_and_stops_no_other(pair, files):
    pair.add_runs({"Logits": files / "logits.npy"}, split="June", parametrisation="flat_softmax")
    with pytest.warns(InputWarning, match=r"no result on the split 'June'.*no table of examples"):
        pair.combine_runs("Pooled", "logits", pool_by="sequence")
    assert len(pair.evaluate("pooled")) < 300
    with pytest.raises(InputError, match=r"On the split 'test': .*'south'.* On the split 'June': .*no table"):
        pair.combine_runs("Masked", "logits", allowed={"north": ["owl"]}, allowed_by="site")


@pytest.mark.parametrize(
    ("members", "settings", "words"),
    [
        (["logits"], {}, "the same run again"),
        ([], {}, "one or more members"),
        (["logits", "nobody"], {}, "'nobody', which is no run. Choose from: logits, other"),
        (["logits", "logits"], {}, "twice"),
        (["logits", "saved"], {}, "'saved', which has only its fronts"),
        (["saved"], {"pool_by": "sequence"}, "only its fronts"),
        (["logits"], {"pool_by": "burst"}, "no column 'burst'"),
        (["logits"], {"allowed": []}, "is empty"),
        (["logits"], {"allowed_by": "site"}, "has no lists"),
        (
            ["logits"],
            {"allowed": {"north": ["owl"]}, "allowed_by": "site"},
            "no list of allowed classes for 'south'",
        ),
    ],
)
def test_what_cannot_be_combined_changes_nothing(pair, members, settings, words):
    pair.add_evaluations({"Saved": pair.evaluate("logits")})
    before = (pair.folder / "hierviz.toml").read_bytes(), sorted(pair.folder.glob("uploads/*"))
    with pytest.raises(InputError, match=words):
        pair.combine_runs("New", members, **settings)
    assert ((pair.folder / "hierviz.toml").read_bytes(), sorted(pair.folder.glob("uploads/*"))) == before


def test_changes_that_would_break_it_are_refused(pair, table, classes):
    pair.add_evaluations({"Saved": pair.evaluate("logits")})
    pair.combine_runs("Both", ["logits", "other"], **BY_SITE)
    pair.combine_runs("Outer", "both", pool_by="sequence")
    for change, words in [
        (lambda: pair.remove_run("other"), "a member of 'Both'"),
        (lambda: pair.update_run("both", members=["outer", "logits"]), "member of itself"),
        (lambda: pair.update_run("both", temperature=2.0), "no `temperature` of its own"),
        (lambda: pair.update_run("saved", pool_by="sequence"), "only its fronts"),
        (lambda: pair.name_columns("both", classes), "no columns of its own"),
        (lambda: pair.update_split("test", examples=table.drop(columns="site")), "Both would not fit"),
    ]:
        with pytest.raises(InputError, match=words):
            change()
    pair.remove_run("saved")
    with pytest.raises(InputError, match=r"Both would not fit that class set.*'south' has none"):
        pair.set_class_set(["barn owl", "fox", "wolf"])
    pair.remove_split("test")
    assert (pair.runs, pair._manifest.broken_runs) == ({}, {})


def test_a_member_that_comes_to_differ_is_a_warning(pair):
    pair.combine_runs("Both", ["logits", "other"])
    with pytest.warns(InputWarning, match="Both: It has no result now: Member 2 has another column to pool"):
        pair.update_run("other", pool_by="sequence")


def test_by_hand_a_broken_run_stops_only_those_that_are_made_of_it(pair, direct):
    (pair.folder / "north.txt").write_text("\n".join(LISTS["north"]), "utf-8")
    (pair.folder / "south.json").write_text(json.dumps(LISTS["south"]), "utf-8")
    append(
        pair,
        """
[runs.good]
members = ["logits", "other"]
allowed = { north = "north.txt", south = "south.json" }
allowed_by = "site"
[runs.hen]
members = ["egg"]
[runs.egg]
members = ["hen", "logits"]
[runs.lost]
members = ["nobody"]
[runs.after]
members = ["lost", "logits"]
[runs.mixed]
members = ["logits"]
parametrisation = "flat_softmax"
""",
    )
    summary = pair.summary()
    assert summary.loc["good", "AC"] == hierviz.ensemble(direct(**BY_SITE)).summary()["AC"]
    words = {"hen": "itself", "egg": "itself", "lost": "no run", "after": "is broken", "mixed": "of its own"}
    errors = summary["error"].dropna()
    assert set(errors.index) == set(words)
    assert all(words[name] in error for name, error in errors.items())


def test_lists_move_with_their_folder_and_obey_the_limits(pair, files, tmp_path):
    lists = tmp_path / "lists"
    lists.mkdir()
    rows = [(site, name) for site, names in LISTS.items() for name in names]
    pd.DataFrame(rows, columns=["site", "species"]).to_csv(lists / "all.csv", index=False)
    (lists / "one.txt").write_text("owl\ncat\n", "utf-8")
    pair.combine_runs("Table", "logits", allowed=lists / "all.csv", allowed_by="site")
    pair.combine_runs(
        "Each", "logits", allowed={"north": lists / "one.txt", "south": ["dog"]}, allowed_by="site"
    )
    assert pair.readings["allowed", "../lists/all.csv"].settings()["name"] == "species"
    with pytest.raises(InputError, match="a list for each value of column 'site'"):
        pair.update_run("table", allowed_by=None)
    expected = pair.summary()["AC"].tolist()
    shutil.move(lists, tmp_path / "moved")
    pair.relocate(lists, tmp_path / "moved")
    assert pair.summary()["AC"].tolist() == expected

    limited = Project(pair.folder, readable=[files])
    assert limited.summary()["error"].str.contains("outside the folders", na=False).tolist() == [
        False,
        False,
        True,
        True,
    ]
    with pytest.raises(InputError, match="outside the folders"):
        limited.combine_runs("New", "logits", allowed=tmp_path / "moved" / "one.txt")


def test_it_is_judged_on_training_data_where_a_member_is(pair):
    pair.combine_runs("Both", ["logits", "other"])
    marks = []
    for trained_on in (None, "test", ""):
        pair.update_run("other", trained_on=trained_on)
        marks.append(Project(pair.folder).summary().loc["both", "judged_on_training_data"])
    assert marks == [False, True, False]


def test_it_is_no_seed_and_no_point_of_a_sweep(pair):
    pair.update_run("other", temperature=1.0)
    pair.combine_runs("Twin", "logits", pool_by="sequence")
    for alpha, run in enumerate(pair.runs):
        pair.update_run(run, title=f"model alpha={alpha}", group="Model", hyperparameters={"alpha": alpha})
    assert sorted(seed_groups(pair._manifest, pair.runs).values()) == [["logits", "other"], ["twin"]]
    assert [len(sweep.runs) for sweep in find_sweeps(pair)] == [2]


def test_the_commands_take_the_three_settings(pair, files, direct, monkeypatch, capsys):
    monkeypatch.chdir(files)
    (files / "lists.json").write_text(json.dumps(LISTS), "utf-8")
    flags = (
        "--classes classes.txt --parametrisation flat_softmax --examples examples.csv --labels labels.csv "
    )
    flags += "--allowed lists.json --allowed-by site --pool-by sequence"
    of_files = ["--hierarchy", "hierarchy.txt", "--scores", "logits.npy", *flags.split()]
    expected = direct(**BY_SITE, pool_by="sequence")[0]

    assert main(["eval", *of_files, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["AC"] == expected.summary()["AC"]
    assert main(["add", str(pair.folder), "logits.npy", "--title", "Added", *flags.split()]) == 0
    assert figures(pair.evaluate("added")) == figures(expected)

    promise = ["threshold", "--correct", "0.4", "--policy"]
    assert main([*promise, "files.json", *of_files]) == 0
    assert main([*promise, "project.json", str(pair.folder), "--run", "added"]) == 0
    ours, theirs = (load_policy(name) for name in ("files.json", "project.json"))
    assert (ours.threshold, ours.pool_by, ours.allowed_by) == (theirs.threshold, "sequence", "site")


def test_the_policy_of_a_projects_ensemble_gives_its_answers(pair, files, monkeypatch):
    monkeypatch.chdir(files)
    both = pair.combine_runs("Both", ["logits", "other"], **BY_SITE, pool_by="sequence")
    assert main(["threshold", str(pair.folder), "--run", both, "--correct", "0.5", "--policy", "p.json"]) == 0
    assert (
        main(["predict", "p.json", "logits.npy", "other.npy", "--examples", "examples.csv", "-o", "out.csv"])
        == 0
    )
    expected = pair.infer(both).predict(load_policy("p.json").threshold)
    assert len(set(expected)) > 2
    assert pd.read_csv("out.csv")["node"].tolist() == expected.tolist()
    assert main(["report", str(pair.folder), "--resamples", "100"]) == 0


def test_the_demos_ensemble_beats_its_members():
    demo = Project(shipped_demo())
    members = demo._manifest.runs["ensemble"].members
    best = max(demo.evaluate(member).summary()["AC"] for member in members)
    assert demo.evaluate("ensemble").summary()["AC"] > best


def test_saved_predictions_that_were_pooled_take_the_labels_of_their_rows(project, files, table):
    options = {"classes": files / "classes.txt", "parametrisation": "flat_softmax"}
    pooled = hierviz.infer(project.tree, files / "logits.npy", examples=table, pool_by="sequence", **options)
    (name,) = project.add_evaluations({"Pooled": pooled})
    assert project.evaluate(name).summary() == pooled.evaluate(files / "labels.csv").summary()


def test_lists_can_stand_in_the_file_itself(project, files, table):
    project.update_split("test", examples=files / "examples.csv")
    project.combine_runs("By file", ["logits"], **BY_SITE)
    manifest = project.folder / "hierviz.toml"
    (project.folder / "north.txt").write_text("\n".join(LISTS["north"]))
    entry = '\n[runs.inline]\nmembers = ["logits"]\nallowed_by = "site"\n'
    entry += f'allowed = {{ north = "north.txt", south = {json.dumps(LISTS["south"])} }}\n'
    manifest.write_text(manifest.read_text() + entry)
    assert project.evaluate("inline").summary() == project.evaluate("by-file").summary()
    project.update_run("inline", title="Renamed")
    assert project.evaluate("inline").summary() == project.evaluate("by-file").summary()
    manifest.write_text(manifest.read_text().replace('"jackal"', '"lynx"'))
    assert project.evaluate("inline").summary() != project.evaluate("by-file").summary()
