import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz.deployment import deploy, partition, reliability_at, target_costs
from hierviz.deployment.rounding import rounded_up
from hierviz.ui.tables import value_text
from tests.ui.scripts import at_stops, chart, finding, offers, slider_value

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


@pytest.fixture
def open_all(open_page):
    """With the promise about all examples, which the example files are enough for."""
    return lambda **query: open_page("deploy", **{"deploy.promise": "all"} | query)


def figures(app):
    return {metric.label: metric.value for metric in app.metric}


def figures_of(deployment):
    means = deployment.held_out
    names = {
        "Correct": "correct",
        "Unanswered": "root_rate",
        "Correct if answered": "answered_correct",
        "Recall": "recall",
    }
    return {"Threshold": rounded_up(deployment.threshold)} | {
        k: value_text(means[v]) for k, v in names.items()
    }


def test_the_page_shows_the_librarys_figures(open_all, project, files, messages):
    project.add_runs(files / "top3.jsonl", parametrisation="leaf_probabilities")
    app, parts = open_all(threshold="0.65"), partition(project.evaluate("logits"))
    assert figures(app) == figures_of(deploy(parts))
    assert deploy(parts).promise in messages(app.success)
    means = deploy(parts).held_out
    wrong, unanswered = 1 - means["correct"], means["root_rate"]
    assert finding(app).endswith(f"{wrong:.1%} then get a wrong answer, and {unanswered:.1%} get none.")
    assert offers(app, "policy.json")
    assert "hierviz.load_policy" in app.code[0].value

    lines = chart(app, "costs")["data"]
    for run, line, star in zip(project.runs, lines[0:4:2], lines[1:4:2], strict=True):
        parts = partition(project.evaluate(run))
        assert line["y"] == target_costs(parts)["recall"].dropna().tolist()
        assert star["y"] == [parts.held_out.at(0.65)["recall"]]


def test_choices_go_into_the_url_and_come_back_from_it(open_all, project, labelled):
    app = open_all()
    for label, value in (
        ("Correct, %", 90.1),
        ("Confidence, %", 80.0),
        ("Calibrate on, %", 70.0),
        ("Seed", 4),
    ):
        labelled(app.number_input, label).set_value(value)
    labelled(app.text_area, "Only labels within").set_value("mammal\nowl")
    labelled(app.text_area, "Leave out labels within").set_value("fox").run()
    parts = partition(project.evaluate("logits"), share=0.7, seed=4, within=["mammal", "owl"], without="fox")
    for visit in (app, open_all(**app.query_params)):
        assert figures(visit) == figures_of(deploy(parts, 0.901, 0.8))


def test_a_link_with_nonsense_falls_back_to_the_defaults(open_page, project):
    query = {"deploy.target": "nan", "deploy.seed": "1.5", "deploy.share": "100", "split.report": "gone"}
    app = open_page("deploy", run="gone", **query)
    assert figures(app) == figures_of(deploy(partition(project.evaluate("logits"))))


def test_the_threshold_goes_to_the_other_pages_as_it_is_shown(open_all, project, labelled):
    app = open_all()
    labelled(app.button, "Use on the other pages").click().run().switch_page("pages/curves.py").run()
    assert slider_value(app) == float(rounded_up(deploy(partition(project.evaluate("logits"))).threshold))


def test_a_fitted_temperature_is_shown_before_and_after(
    open_all, project, files, labelled, messages, summary
):
    project.add_runs(files / "top3.jsonl", parametrisation="leaf_probabilities")
    app = labelled(open_all().button, "Fit a temperature").click().run()
    parts = partition(project.evaluate("logits"), fit_temperature=True)
    assert not app.error
    assert figures(app) == figures_of(deploy(parts))
    assert "the 100 calibration examples" in messages(app.success)
    for trace, part in zip(
        chart(app, "predicted")["data"], (parts.held_out_before, parts.held_out), strict=True
    ):
        assert trace["name"].endswith(f"{reliability_at(part, 0).error:.1%}")
    summaries = [part.summary()["AC"] for part in (parts.held_out_before, parts.held_out)]
    assert summary(app)["AC"].tolist() == [f"{100 * area:.1f}" for area in summaries]
    # It is the threshold of other confidences than those on the other pages.
    assert "Use on the other pages" not in [button.label for button in app.button]

    labelled(app.selectbox, "Run").select("top3").run()
    assert figures(app) == figures_of(deploy(partition(project.evaluate("top3"))))
    assert "No temperature can be fitted" in messages(app.caption)
    assert "keeps each row's top 3" in messages(app.markdown)


def test_another_split_and_groups(open_all, project, files, labelled, messages):
    sites = pd.DataFrame({"label": pd.read_csv(files / "labels.csv")["label"], "site": np.arange(300) // 3})
    project.add_runs(
        {"Logits": np.load(files / "logits.npy")[::-1].copy()},
        examples=sites,
        split="night",
        classes=files / "classes.txt",
        parametrisation="flat_softmax",
    )
    night = project.evaluate("logits", "night")
    app = labelled(open_all().selectbox, "Report on").select("night").run()
    assert figures(app) == figures_of(deploy(partition(project.evaluate("logits"), night)))
    assert "held-out examples miss the target" in messages(app.warning)
    assert not app.success

    app = labelled(open_all(split="night").selectbox, "Keep together").select("site").run()
    assert figures(app) == figures_of(deploy(partition(night, group_by="site")))
    labelled(app.toggle, "Use one example of each group").set_value(True).run()
    assert "needs at least 59 calibration examples, and there are 50" in messages(app.error)
    assert (figures(app), offers(app, "policy.json")) == ({}, False)


def test_a_target_that_only_the_root_meets(open_all, project, messages):
    project.add_runs({"Sure": np.eye(12)[[0] * 300]}, parametrisation="leaf_probabilities")
    app = open_all(run="sure")
    assert "Only the root meets the target of 95%" in messages(app.warning)
    assert (figures(app)["Unanswered"], len(app.success)) == ("100.0%", 0)


def test_no_policy_until_the_order_is_confirmed(open_all, project, messages):
    project.add_runs({"Nodes": np.random.default_rng(0).normal(size=(300, 18))}, parametrisation="ps_softmax")
    app = open_all(run="nodes")
    assert "Nodes (order assumed)" in messages(app.info)
    assert "No policy is exported" in messages(app.error)
    assert not offers(app, "policy.json")
    project.confirm_order("nodes")
    assert offers(app.run(), "policy.json")


def test_a_limit_on_answers_holds_here_and_on_curves(open_page, files, labelled, messages):
    paths = (files / name for name in ("hierarchy.txt", "logits.npy", "labels.csv"))
    limited = hierviz.evaluate(
        *paths,
        parametrisation="flat_softmax",
        classes=files / "classes.txt",
        candidates=["owl", "crow", "cat", "dog", "wolf"],
    )
    app = open_page("curves")
    labelled(app.multiselect, "To these ranks").select("depth 2")
    labelled(app.text_area, "And these nodes").set_value("wolf").run()
    (stops,) = at_stops(app).values()
    assert stops[0.3]["recall"] == value_text(limited.at(0.3)["recall"])
    labelled(app.switch_page("pages/deploy.py").run().selectbox, "Promise about").select("all").run()
    assert "Answers are limited to depth 2, 1 named node" in messages(app.info)
    assert figures(app) == figures_of(deploy(partition(limited)))
    assert "keeps your limit on answers: 5 nodes" in messages(app.markdown)


@pytest.mark.parametrize("choice", ["only.nodes", "node.within"])
def test_an_unknown_node_is_explained_and_can_be_corrected(open_all, messages, choice):
    app = open_all(**{choice: "wolff"})
    assert "'wolff' is not in the hierarchy" in messages(app.error)
    assert "wolff" in [area.value for area in app.text_area]


def test_similarities_are_offered_a_temperature(open_page, open_all, project, files, messages, labelled):
    similarities = np.load(files / "logits.npy") / 100
    project.add_runs({"Cosines": similarities}, classes=files / "classes.txt", parametrisation="flat_softmax")
    assert "Cosines: The confidences are nearly uniform" in messages(open_page("curves").warning)
    app = open_all(runs="cosines")
    assert "Fit a temperature, with" in messages(app.warning)
    labelled(app.button, "Fit a temperature").click().run()
    fitted = partition(project.evaluate("cosines"), fit_temperature=True).temperature
    assert fitted < 1 / 64
    assert f"{fitted:g}" in messages([*app.success, *app.error, *app.caption])
