import json

import numpy as np
import pytest

from hierviz.core.figures import SUMMARY_FIGURES
from hierviz.evaluation.wording import operating_point

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


def sentences(app):
    return " ".join(element.proto.body for element in app.get("html"))


def axis_titles(app):
    layout = json.loads(app.get("plotly_chart")[0].proto.spec)["layout"]
    return [layout[axis]["title"]["text"] for axis in ("xaxis", "yaxis")]


def test_the_page_shows_the_librarys_figures(open_page, project, summary):
    app, evaluation = open_page(), project.evaluate("logits")
    assert axis_titles(app) == ["Recall", "Correct"]
    assert operating_point(evaluation, 0.8) in sentences(app)
    assert summary(app).iloc[0].to_dict() == {
        "Run": "Logits",
        "Examples": "300",
        **{SUMMARY_FIGURES[name].title: f"{100 * value:.1f}" for name, value in evaluation.summary().items()},
    }


def test_runs_that_are_left_out_at_first_are_owned_up_to(open_page, project, files, labelled, summary):
    logits = np.load(files / "logits.npy")
    project.add_runs({f"Run {n}": n * logits for n in range(1, 13)}, parametrisation="flat_softmax")
    app = open_page()
    assert app.main.caption[0].value == "Only the first 12 of 13 runs are shown."
    assert len(summary(labelled(app.button, "Show all").click().run())) == 13
    assert "Show all" not in [button.label for button in app.button]
    assert open_page(runs="logits").sidebar.caption[0].value == "1 of 13 runs."


def test_choices_go_into_the_url_and_come_back_from_it(open_page, project, labelled):
    app = open_page()
    app.slider[0].set_value(0.35).run()
    labelled(app.selectbox, "Horizontal axis").select("threshold").run()
    for visit in (app, open_page(**app.query_params)):
        assert operating_point(project.evaluate("logits"), 0.35) in sentences(visit)
        assert axis_titles(visit) == ["Threshold τ", "Correct"]


def test_choices_outlast_a_visit_to_another_page(open_page):
    app = open_page()
    app.slider[0].set_value(0.35).run()
    app.switch_page("pages/data.py").run().switch_page("pages/curves.py").run()
    assert app.slider[0].value == 0.35


def test_a_link_with_nonsense_falls_back_to_the_defaults(open_page):
    app = open_page(project="../..", split="x", runs="gone", threshold="nan", y="z", **{"run.logits": "no"})
    assert "Logits</b>: At 0.80" in sentences(app)


def test_another_parametrisation_can_be_tried(open_page, project, labelled, summary):
    project.add_runs({"Nodes": np.random.default_rng(0).normal(size=(300, 18))}, parametrisation="ps_softmax")
    app = open_page(runs="nodes")
    choice = labelled(app.selectbox, "Read its scores as")
    assert "Flat softmax" not in choice.options
    choice.select("multilabel").run()
    row = summary(app).iloc[0]
    assert row["Run"] == "Nodes, read as Multi-label sigmoid (order assumed)"
    area = project.evaluate("nodes", parametrisation="multilabel").summary()["AC"]
    assert row["AC"] == f"{100 * area:.1f}"
    assert any("leaves sum to 1" in text.value and "0 of the 300" in text.value for text in app.markdown)


def test_a_parametrisation_that_the_values_refuse_is_explained(open_page, labelled, messages):
    app = open_page()
    labelled(app.selectbox, "Read its scores as").select("leaf_probabilities").run()
    assert "takes probabilities from 0 to 1" in messages(app.error)
    assert labelled(app.selectbox, "Read its scores as").value == "flat_softmax"


def test_a_broken_run_leaves_the_others_on_show(open_page, project, files, messages, summary):
    project.add_runs(files / "top3.jsonl", parametrisation="leaf_probabilities")
    (files / "top3.jsonl").unlink()
    app = open_page()
    assert "top3: There is no file" in messages(app.error)
    assert "Correct that on the Data page" in [link.proto.label for link in app.get("page_link")]
    assert summary(app)["Run"].tolist() == ["Logits"]


def test_empty_states_say_what_to_do(open_page, project):
    assert "Choose one or more runs" in open_page().multiselect[0].set_value([]).run().info[0].value
    project.remove_run("logits")
    assert "no runs yet" in open_page().info[0].value
