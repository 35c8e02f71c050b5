import warnings

import numpy as np
import pytest

import hierviz
from hierviz import InputError, InputWarning
from hierviz.cli.main import main
from hierviz.project.comparing import seed_groups, unlike_seeds
from hierviz.training import find_sweeps


@pytest.fixture
def add(project, files):
    """Adds noisy scores: under these titles, or in files of these names."""
    logits, random = np.load(files / "logits.npy"), np.random.default_rng(0)

    def add_runs(*names, **options):
        scores = {name: logits + random.normal(0, 1, logits.shape) for name in names}
        if names[0].endswith(".npy"):
            for name, values in scores.items():
                if not (files / name).exists():
                    (files / name).parent.mkdir(parents=True, exist_ok=True)
                    np.save(files / name, values)
            scores = [files / name for name in names]
        labels = files / "labels.csv" if "split" in options else None
        return project.add_runs(
            scores, labels, classes=files / "classes.txt", parametrisation="flat_softmax", **options
        )

    return add_runs


def described(project):
    """Of all but the fixture's own run."""
    runs = list(project._manifest.runs.values())[1:]
    return [(run.title, run.group, run.seed, run.step) for run in runs]


def models(project):
    return seed_groups(project._manifest, project.runs)


def test_seeds_at_one_step_are_averaged_and_checkpoints_never(checkpointed):
    sizes = {title: len(names) for title, names in models(checkpointed).items()}
    assert sizes == {"Logits": 1} | {f"HXE, step {step:,}": 2 for step in (0, 1000, 2000, 3000)} | {
        f"<b>Flat, step {step:,}": 1 for step in (1000, 2000)
    }
    series, summary = checkpointed.checkpoints(), checkpointed.summary()
    assert list(series) == ["HXE", "<b>Flat"]
    means = summary[summary["group"] == "HXE"].groupby("step")["AC"].mean()
    assert series["HXE"].table()["AC"].to_dict() == pytest.approx(means.to_dict())
    assert series["HXE"].best() == 2000


@pytest.mark.parametrize(
    ("path", "word", "expected"),
    [
        ("hxe/seed1/step1000.npy", "step", ("hxe, seed 1, step 1,000", "hxe", 1, 1000)),
        ("hxe_epoch_007_test.npy", "Epoch", ("hxe, step 7", "hxe", None, 7)),
        ("hxe/checkpoint-500/logits.npy", "checkpoint", ("hxe, step 500", "hxe", None, 500)),
        ("hxe/checkpoints/epoch=3-step=800.npy", "epoch", ("hxe, step 3", "hxe", None, 3)),
        ("hxe/ckpt/800/logits.npy", "ckpt", ("hxe, step 800", "hxe", None, 800)),
        ("hxe/0.npy", "/", ("hxe, step 0", "hxe", None, 0)),
    ],
)
def test_a_step_is_taken_from_a_path_on_request(project, add, path, word, expected):
    add(path, step_after=word)
    assert described(project) == [expected]


def test_a_step_is_taken_from_a_title_on_request(project, add):
    add("HXE, epoch 1", "Flat, epoch 1,000", "Epoch 2", step_after="epoch")
    assert [run[1:] for run in described(project)] == [
        ("HXE", None, 1),
        ("Flat", None, 1000),
        (None, None, 2),
    ]


def test_a_step_is_never_guessed_but_can_be_given_afterwards(project, add):
    paths = "hxe/step1.npy", "hxe/step2.npy"
    names = add(*paths, group="HXE")
    assert [run[3] for run in described(project)] == [None, None]
    assert "titled like checkpoints" in unlike_seeds(project._manifest, models(project))[0]
    with pytest.raises(InputError, match="No run has a step"):
        project.checkpoints()

    with pytest.warns(InputWarning, match="is now at step"):
        assert add(*paths, group="HXE", step_after="step") == names
    assert list(project.checkpoints()["HXE"].runs) == [1, 2]
    assert unlike_seeds(project._manifest, models(project)) == []


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("last.npy", {"step_after": "round"}, "no whole number after 'round'"),
        ("round10k.npy", {"step_after": "round"}, "no whole number after"),
        ("round 1.5", {"step_after": "round"}, "no whole number after"),
        ("round 1", {"step_after": ""}, "takes the word"),
        ("round 1", {"step_after": "round", "step": 1}, "not both"),
        ("round 1", {"step": -1}, "Give a whole number"),
        ("round 1", {"step": "1"}, "Give a whole number"),
    ],
)
def test_a_step_that_is_not_clear_is_refused(project, add, name, options, message):
    with pytest.raises(InputError, match=message):
        add(name, **options)
    assert described(project) == []


def test_a_training_loop_may_keep_one_title_even_if_nothing_is_learnt(project, tmp_path):
    evaluation, loop = project.evaluate("logits"), hierviz.Project(tmp_path / "loop")
    with warnings.catch_warnings(action="error"):
        for step in np.arange(3):
            loop.add_evaluations({"Mine": evaluation}, group="Mine", step=step)
    with pytest.warns(InputWarning, match="passed over"):
        loop.add_evaluations({"Mine": evaluation}, group="Mine", step=1)
    assert list(loop.runs.values()) == ["Mine, step 0", "Mine, step 1", "Mine, step 2"]


def test_scores_for_another_split_join_the_checkpoint_at_their_step(project, add):
    _, second = (add("Mine", step=step)[0] for step in (1, 2))
    with pytest.raises(InputError, match="Give this one its step"):
        add("Mine", split="Other")
    assert add("Mine", step=2, split="Other") == [second]
    assert [list(series.runs) for series in project.checkpoints("other").values()] == [[2]]


def test_a_file_that_is_written_over_is_not_two_checkpoints(project, add):
    add("latest.npy", step=1)
    with pytest.warns(InputWarning, match="give each a file of its own"):
        add("latest.npy", step=2)
    assert [run[3] for run in described(project)] == [2]


def test_two_models_in_folders_of_one_name_are_not_silently_seeds(add):
    add("hxe/out/step1.npy", step_after="step")
    with pytest.warns(InputWarning, match="now seeds of one model"):
        add("flat/out/step1.npy", step_after="step")


def test_runs_with_no_group_are_a_series_until_two_share_a_step(project, add):
    add("Epoch 1", "Epoch 2", step_after="epoch")
    assert list(project.checkpoints()["Runs with no group"].runs) == [1, 2]
    add("Another", step=2)
    with pytest.warns(InputWarning, match="Epoch 2 and Another are all at step 2"):
        assert project.checkpoints() == {}


def test_a_step_can_be_set_removed_and_written_by_hand(project):
    project.update_run("logits", step=np.int64(0))
    manifest = project.folder / "hierviz.toml"
    assert "step = 0\n" in manifest.read_text()
    for wrong in ("-1", "1.5"):
        before = manifest.read_text()
        manifest.write_text(before.replace("step = 0", f"step = {wrong}"))
        assert "whole number" in project.summary().loc["logits", "error"]
        manifest.write_text(before)
    project.update_run("logits", step=None)
    assert "step =" not in manifest.read_text()


def test_a_sweep_has_runs_of_one_step(project, add):
    add(*(f"hxe_alpha={alpha}/step{step}.npy" for alpha in (1, 2) for step in (10, 20)), step_after="step")
    found = {sweep.title: [run.value for run in sweep.runs] for sweep in find_sweeps(project)}
    assert found == {"hxe by alpha, step 10": [1, 2], "hxe by alpha, step 20": [1, 2]}


def test_the_command_offers_a_step_and_takes_it_when_told(project, files, capsys):
    (files / "hxe").mkdir()
    for epoch in (1, 2, 3):
        np.save(files / "hxe" / f"epoch{epoch}.npy", (1 + epoch) * np.load(files / "logits.npy"))
    command = [
        "add",
        str(project.folder),
        f"--classes={files / 'classes.txt'}",
        "--parametrisation=flat_softmax",
    ]
    assert main([*command, str(files / "hxe" / "epoch[12].npy")]) == 0
    assert "repeat this with --step-after epoch" in capsys.readouterr().err
    assert main([*command, str(files / "hxe" / "epoch[12].npy"), "--step-after", "epoch"]) == 0
    assert main([*command, str(files / "hxe" / "epoch3.npy"), "--step", "30", "--group", "hxe"]) == 0
    assert "repeat this" not in capsys.readouterr().err
    assert {title: list(series.runs) for title, series in project.checkpoints().items()} == {
        "hxe": [1, 2, 30]
    }


def test_names_that_split_one_model_into_many_are_pointed_out(project, add):
    add("hxe/epoch=1-val_loss=0.81.npy", "hxe/epoch=2-val_loss=0.71.npy", step_after="epoch")
    with pytest.warns(InputWarning, match="Each group has only one checkpoint"):
        project.checkpoints()
