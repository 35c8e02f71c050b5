import json
import shlex

import numpy as np
import pytest

from hierviz import Project
from hierviz.losses import LOSSES

OWN = (
    "train p --hierarchy tree.txt --features train.npy --labels train.txt "
    "--test-features test.npy --test-labels test.txt"
)


@pytest.fixture
def hierviz(tmp_path, monkeypatch, command, clusters):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tree.txt").write_text("all > bird > owl\nall > bird > jay\nall > cat\nall > dog\n", "utf-8")
    for split, (features, labels) in {"train": clusters(0), "test": clusters(1, 40)}.items():
        np.save(f"{split}.npy", features)
        (tmp_path / f"{split}.txt").write_text("\n".join(labels), "utf-8")
    return command


def test_a_sweep_on_the_users_own_files(hierviz):
    line = f"{OWN} --loss soft_max_margin --set alpha=0,2 --set epochs=3 --seeds 0,1 --json"
    status, out, err = hierviz(line)
    result = json.loads(out)
    assert (status, result["trained_on"], result["split"]) == (0, "train", "test")
    # After three epochs, the heads have hardly left their start.
    assert [warning.partition(",")[0] for warning in result["warnings"]] == [
        "The confidences are nearly uniform"
    ]
    assert [(run["hyperparameters"]["alpha"], run["seed"]) for run in result["runs"]] == [
        (0, 0),
        (0, 1),
        (2, 0),
        (2, 1),
    ]
    assert err.count("Added") == err.count("Loss by epoch") == 4
    for run in result["runs"]:
        assert (run["AC"], len(run["losses"])) == (
            Project("p").evaluate(run["name"], "test").summary()["AC"],
            3,
        )
    status, again, err = hierviz(line)
    assert (json.loads(again)["runs"][3], err.count("already has")) == (
        result["runs"][3] | {"is_new": False},
        4,
    )


def test_every_loss_and_the_papers_sweeps(hierviz):
    status, out, _ = hierviz(f"{OWN} --loss all --set epochs=1")
    assert status == 0
    assert all(kind.title in out for kind in LOSSES.values())
    assert hierviz("train p --paper")[0] == 0
    assert len(Project("p").runs) == 9 + 12
    assert all(word in hierviz("train --list")[1] for word in (*LOSSES, "cut_probability=0", "epochs=10"))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("train", "project's folder"),
        ("train p", "no hierviz.toml"),
        ("train p --features train.npy --labels train.txt", "needs a hierarchy"),
        ("train p --labels train.txt", "--labels goes with --features"),
        ("train p --classes train.txt", "--classes goes with --features"),
        (f"{OWN} --loss margin", "no loss 'margin'"),
        (f"{OWN} --set alpha=1", "no hyper-parameter 'alpha'"),
        (f"{OWN} --set epochs", "--set is 'epochs'"),
        (f"{OWN} --seeds 0-2", "Give one or more numbers"),
        (f"{OWN} --paper --set alpha=1", "its own values"),
        (f"{OWN} --split test", "are the same"),
        (f"{OWN} --device tpu", "no device"),
        (f"{OWN} --test-labels train.txt", "test: The features have 40 rows"),
    ],
)
def test_a_slip_is_explained_and_writes_nothing(hierviz, tmp_path, line, words):
    status, out, err = hierviz(line)
    assert (status, out, (tmp_path / "p").exists()) == (2, "", False)
    assert words in err


def test_a_project_with_no_features_says_what_to_give(hierviz, project):
    status, _, err = hierviz(f"train {shlex.quote(str(project.folder))}")
    assert status == 2
    assert "--features" in err
