import numpy as np
import pytest

from tests.ui.scripts import button, chart, finding, sent, text_of
from tests.ui.test_data_page import upload

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


def starred(app):
    traces = chart(app, "checkpoints")["data"]
    return [(one["x"][0], one["y"][0]) for one in traces if one.get("marker", {}).get("symbol") == ["star"]]


def test_the_view_is_offered_only_with_steps(open_page, labelled):
    assert "Checkpoints" not in labelled(open_page("compare").button_group, "View").options
    assert not any("Checkpoints" in one.label for one in open_page().button)


def test_the_view_has_every_step_whichever_runs_are_chosen(open_page, checkpointed, labelled):
    app = open_page(runs="logits")
    button(app, "Checkpoints along").click().run()
    app.switch_page("pages/compare.py").run()
    models = checkpointed.checkpoints(levels=[0.8])
    assert starred(app) == [(2000, pytest.approx(model.table()["AC"][2000])) for model in models.values()]
    assert "<b>Flat: AC is highest at step 2,000" in finding(app)
    assert "optimistic" in finding(app)

    labelled(app.text_input, "Also recall at, % correct").input("80").run()
    labelled(app.selectbox, "Best by").select("R@80C").run()
    labelled(app.multiselect, "Models").set_value(["HXE"]).run()
    assert starred(app) == [(2000, pytest.approx(models["HXE"].table()["R@80C"][2000]))]
    assert "steps" not in sent(app)


def test_the_best_can_be_compared_with_the_other_runs(open_page, checkpointed, labelled):
    app = open_page("compare", compare="checkpoints")
    button(app, "Compare the best").click().run()
    assert "has optimistic figures here" in text_of(app)
    assert labelled(app.selectbox, "Baseline").options == ["Logits", "HXE, step 2,000", "<b>Flat, step 2,000"]


def test_a_broken_checkpoint_is_left_out_and_named(open_page, checkpointed, messages):
    for name in ("a-step-2-000", "b-step-2-000"):
        (checkpointed.folder / checkpointed._manifest.runs[name].scores["test"]).unlink()
    app = open_page("compare", compare="checkpoints")
    assert "a-step-2-000 is left out" in messages(app.warning)
    assert starred(app)[0][0] == 1000


@pytest.mark.parametrize(("word", "expected"), [(None, [None, None]), ("epoch", [1, 2]), ("step", [50, 100])])
def test_a_step_in_a_files_name_is_offered(open_page, project, files, labelled, word, expected):
    paths = [files / f"hxe-epoch={epoch}-step={50 * epoch}.npy" for epoch in (1, 2)]
    for scale, path in enumerate(paths, 2):
        np.save(path, scale * np.load(files / "logits.npy"))
    app = open_page("data")
    upload(app, "scores", *paths)
    upload(app, "classes", files / "classes.txt")
    if word:
        next(radio for radio in app.radio if "look like checkpoints" in radio.label).set_value(word).run()
    labelled(app.button, "Add 2 runs").click().run()
    added = list(project._manifest.runs.values())[1:]
    assert [(run.group, run.step) for run in added] == [(word and "hxe", step) for step in expected]


def test_a_runs_step_can_be_changed(open_page, project, labelled):
    app = open_page("data", data="runs")
    labelled(app.number_input, "Step").set_value(0)
    labelled(app.button, "Save").click().run()
    assert project.summary()["step"].tolist() == [0]
