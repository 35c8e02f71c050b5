import numpy as np
import pytest

from hierviz.training import Recipe, add_features, train
from hierviz.ui.train.training_job import latest_job
from tests.ui.scripts import chart


@pytest.fixture
def with_features(project, files):
    logits = files / "logits.npy"
    add_features(project, {"train": logits, "test": np.load(logits) + 0.01}, {"train": files / "labels.csv"})
    return project


def finished(app, project):
    latest_job(project.folder).outcome.result(60)
    assert not app.run().exception
    return app


def test_without_features_the_page_explains_and_takes_them(open_page, project, files, labelled, messages):
    app = open_page("train")
    assert "no features to train on" in messages(app.info)
    for key, name in {
        "Training features": "logits.npy",
        "Training labels": "labels.csv",
        "Test features": "logits.npy",
    }.items():
        app.session_state[f"{key} way"], app.session_state[f"{key} path"] = "Path", str(files / name)
    assert "300 examples with 12 features each" in messages(app.run().markdown)
    assert list(project.splits) == ["test"]
    labelled(app.button, "Add the features").click().run()
    assert list(project.splits) == ["test", "training"]
    labelled(app.button, "Train 1 head").click().run()
    assert "Added 1 head" in messages(finished(app, project).success)


def test_values_and_seeds_become_runs(open_page, with_features, labelled, messages, summary):
    app = open_page("train", **{"train.loss": "hxe", "train.hxe.epochs": "3"})
    labelled(app.text_input, "Seeds").input("0, x").run()
    assert "Give one or more numbers" in messages(app.error)
    labelled(app.text_input, "Seeds").input("0, 1")
    app.text_input(key="choice train.hxe.alpha").input("0.2 0.4").run()
    labelled(app.button, "Train 4 heads").click().run()
    finished(app, with_features)
    titles = [f"HXE, α = {alpha}, seed {seed}" for alpha in (0.2, 0.4) for seed in (0, 1)]
    assert list(with_features.runs.values())[1:] == titles
    assert [(trace["name"], len(trace["y"])) for trace in chart(app, "training-loss")["data"]] == [
        (t, 3) for t in titles
    ]
    assert summary(app)["AC"].tolist() == [
        f"{100 * area:.1f}" for area in with_features.summary("test")["AC"][1:]
    ]


def test_training_shows_progress_and_stops(open_page, with_features, labelled, messages):
    app = open_page("train", **{"train.flat_softmax.epochs": "1e9"})
    try:
        labelled(app.button, "Train 1 head").click().run()
        assert "Head 1 of 1" in app.get("progress")[0].proto.text
        assert labelled(app.button, "Train 1 head").disabled
        labelled(app.button, "Stop training").click().run()
        assert "Stopped after 0 of 1" in messages(finished(app, with_features).info)
    finally:
        latest_job(with_features.folder).stop()
    assert list(with_features.runs) == ["logits"]


def test_the_papers_figure_takes_one_click(open_page, with_features, labelled):
    train(with_features, [Recipe(loss, epochs=1) for loss in ("flat_softmax", "hxe", "soft_max_margin")])
    app = open_page("train")
    labelled(app.button, "Make the paper's figure").click().run()
    figure = chart(finished(app, with_features), "sweeps")
    headings = [note["text"] for note in figure["layout"]["annotations"] if note["text"].strip()]
    assert headings == ["<b>Flat softmax by ε</b>", "<b>HXE by α</b>", "<b>Soft-max-margin by α</b>"]
    assert sum(trace["mode"] == "markers" for trace in figure["data"]) == 15


@pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
def test_loaded_runs_get_the_same_view_and_stay_marked(open_page, project, files, messages):
    assert "no such runs yet" in messages(open_page("train", train="sweeps").info)
    for alpha in (1, 2):
        np.save(files / f"mine_alpha={alpha}.npy", alpha * np.load(files / "logits.npy"))
    project.add_runs(str(files / "mine*.npy"), parametrisation="flat_softmax")
    figure = chart(open_page("train", train="sweeps"), "sweeps")
    assert figure["layout"]["annotations"][0]["text"] == "<b>mine by alpha (order assumed)</b>"
