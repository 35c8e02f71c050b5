import numpy as np
import pytest

import hierviz
from tests.ui.scripts import sent


@pytest.fixture
def saved(project, files):
    accumulator = hierviz.Accumulator(
        project.tree, parametrisation="flat_softmax", classes=files / "classes.txt"
    )
    accumulator.update(np.load(files / "logits.npy") / 2, files / "labels.csv")
    accumulator.compute().save(files / "halved.hierviz")
    return files / "halved.hierviz"


def test_one_is_added_on_the_data_page(open_page, project, saved, labelled):
    app = open_page("data")
    app.session_state["kind of input"] = "Saved runs"
    app.session_state["saved runs way"] = "Path"
    app.run().text_input(key="saved runs path").set_value(str(saved)).run()
    labelled(app.button, "Add 1 run").click().run()
    assert (list(app.exception), list(app.error)) == ([], [])
    assert project.evaluate("halved").summary() == hierviz.load_evaluation(saved).summary()


@pytest.mark.parametrize(
    ("page", "query"),
    [(page, {}) for page in ("curves", "examples", "hierarchy", "deploy", "data")]
    + [("compare", {"compare": view}) for view in ("overlaid", "rules")],
)
def test_every_page_shows_one_without_an_error(open_page, project, saved, messages, page, query):
    project.add_evaluations(saved)
    app = open_page(page, runs="halved", run="halved", **query)
    assert messages(app.error) == ""
    assert any("figure" in data for data in sent(app).values()) or page == "data"
    assert page != "deploy" or "Download policy.json" in [
        one.proto.label for one in app.get("download_button")
    ]


def test_the_device_is_shown_and_chosen(open_page, labelled, monkeypatch, messages):
    monkeypatch.setattr("hierviz.ui.devices.device_titles", lambda: {"cpu": "CPU", "cuda:99": "GPU 99"})
    app = open_page()
    assert labelled(app.selectbox, "Device").options == ["CPU", "GPU 99"]
    labelled(app.selectbox, "Device").set_value("cuda:99").run()
    assert "'cuda:99' is not available" in messages(app.error)


@pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
@pytest.mark.parametrize("page", ["curves", "compare", "deploy"])
def test_a_partial_one_does_not_stop_a_page(open_page, project, messages, page):
    project.add_evaluations({"Partial": project.evaluate("logits", min_threshold=0.6)})
    app = open_page(page, threshold="0.3", run="partial" if page == "deploy" else "logits")
    assert messages(app.error) == ""
    assert "partial" in messages(app.warning)
