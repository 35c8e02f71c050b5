import numpy as np
import pytest

import hierviz
from hierviz import OperatingPoint
from hierviz.core.figures import SUMMARY_FIGURES
from hierviz.evaluation.wording import percentage, threshold_text
from hierviz.ui.curves.words import WORKED_EXAMPLE
from hierviz.ui.tables import value_text
from tests.ui.scripts import at_stops, chart, discs, finding, reply, sent, slide, slider_value

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


def axis_titles(app):
    return [chart(app, "curves")["layout"][axis]["title"]["text"] for axis in ("xaxis", "yaxis")]


def unfolded(app, panel):
    app.session_state[panel] = True
    return app.run()


def test_the_page_shows_the_librarys_figures(open_page, project, summary):
    app, evaluation = open_page(), project.evaluate("logits")
    assert axis_titles(app) == ["Recall", "Correct"]
    unanswered = evaluation.at(evaluation.threshold_at(OperatingPoint("correct", 0.95)))["root_rate"]
    assert finding(app).endswith(
        f"Logits reaches {percentage(evaluation.recall_at(0.95))} recall, and leaves "
        f"{percentage(unanswered)} of examples unanswered."
    )
    assert summary(unfolded(app, "figures")).iloc[0].to_dict() == {
        "Run": "Logits",
        "Examples": "300",
        **{SUMMARY_FIGURES[name].title: f"{100 * value:.1f}" for name, value in evaluation.summary().items()},
    }


@pytest.mark.parametrize(
    ("kind", "name"), [("threshold", "threshold"), ("correct", "at.correct"), ("recall", "at.recall")]
)
def test_the_figures_and_examples_at_every_stop_are_exact(open_page, project, kind, name):
    # With this many examples, most points of the curve are left out of what is kept for drawing.
    random = np.random.default_rng(0)
    classes = [project.tree.ids[leaf] for leaf in project.tree.leaves]
    labels = random.integers(12, size=9000)
    scores = {"Many": random.normal(size=(9000, 12)) + 3 * np.eye(12)[labels]}
    labels = [classes[label] for label in labels]
    project.add_runs(scores, labels, split="many", classes=classes, parametrisation="flat_softmax")
    run, app = project.evaluate("many", "many"), open_page(split="many", at=kind, y="f1", **{name: "0.71234"})
    stops, data = at_stops(app)["Many"], sent(app)["curves"]
    assert {0.71234, *(step["value"] for step in sent(app)["slider"]["steps"])} <= set(stops)
    assert len(data["examples"]) == 3
    for place, ((value, texts), disc) in enumerate(zip(stops.items(), discs(app), strict=True)):
        threshold = run.threshold_at(OperatingPoint(kind, value))
        exact = run.at(threshold)
        assert disc == pytest.approx([exact["recall"], exact["f1"]], abs=1e-7)
        own = {} if kind == "threshold" else {"threshold": threshold_text(threshold)}
        shown = ("f1", "recall", "root_rate", "answered_correct")
        assert texts == own | {metric: value_text(exact[metric]) for metric in shown}
        for card in data["examples"]:
            answer = card["answers"][card["answerAt"][place]]
            (node,) = run.subset([int(card["text"].removeprefix("row "))]).predict(threshold)
            assert answer["text"] == ("no answer" if node == "animal" else node.split(" > ")[-1])


def test_below_a_partial_runs_minimum_there_are_no_figures(open_page, project):
    project.add_evaluations({"Cut": project.evaluate("logits", min_threshold=0.6)})
    stops = at_stops(open_page(run="cut"))
    assert stops["Cut (partial)"][0.6] == stops["Logits"][0.6]
    assert set(stops["Cut (partial)"][0.59].values()) == {"n/a"}


def test_the_worked_example_is_right():
    tree = hierviz.Hierarchy.from_paths(["bird/owl", "bird/crow", "mammal/cat", "mammal/fox"])
    rows = {"owl": [1, 0, 0, 0], "bird": [0.5, 0.5, 0, 0], "no answer": [0.25] * 4, "crow": [0, 1, 0, 0]}
    options = {"classes": ["owl", "crow", "cat", "fox"], "parametrisation": "leaf_probabilities"}
    for outcome, (answer, recall) in WORKED_EXAMPLE.items():
        run = hierviz.evaluate(tree, [rows[answer]], ["owl"], **options)
        assert hierviz.inspection.example_table(run, 0.8)["outcome"][0] == outcome
        assert (run.at(0.8)["recall"], run.at(0.8)["correct"]) == (recall, outcome != "wrong")


def test_of_many_runs_the_best_are_shown_and_no_group_is_cut(open_page, project, files, labelled):
    logits, random = np.load(files / "logits.npy"), np.random.default_rng(0)
    options = {"classes": files / "classes.txt", "parametrisation": "flat_softmax"}
    for noise in (20, 10, 6, 4, 2, 1):
        seeds = {f"Noise {noise}, seed {n}": logits + random.normal(0, noise, logits.shape) for n in range(5)}
        project.add_runs(seeds, group=f"Noise {noise}", **options)

    def models(app):
        titles = [title.partition(",")[0] for title in at_stops(app)]
        return {title: titles.count(title) for title in titles}

    app = open_page()
    assert app.main.caption[0].value == "The best 21 of 31 runs are shown, by AC."
    assert models(app) == {"Logits": 1, "Noise 6": 5, "Noise 4": 5, "Noise 2": 5, "Noise 1": 5}
    choice = labelled(app.multiselect, "Runs")
    assert "Noise 20 (5 seeds)" in choice.options
    assert models(choice.set_value(["group of noise-20-seed-0"]).run()) == {"Noise 20": 5}
    assert app.sidebar.caption[0].value == "5 of 31 runs."
    assert len(at_stops(labelled(app.button, "Show all").click().run())) == 31
    assert len(at_stops(labelled(app.button, "Show the best").click().run())) == 21
    assert "Noise 20" in models(open_page(run="noise-20-seed-3"))
    ruled = {"compare": "rules", "runs-ruled": ["noise-20-seed-3", "noise-10-seed-0"]}
    assert sorted(open_page("compare", **ruled).multiselect(key="choice runs-ruled").value) == sorted(
        ruled["runs-ruled"]
    )


def test_choices_go_into_the_url_and_come_back_from_it(open_page, labelled):
    app = slide(open_page(), 0.35)
    labelled(app.selectbox, "Horizontal axis").select("threshold").run()
    for visit in (app, open_page(**app.query_params)):
        assert slider_value(visit) == 0.35
        assert axis_titles(visit) == ["Threshold τ", "Correct"]


def test_the_curve_that_was_dragged_and_its_point_follow_to_other_pages(open_page, rivals):
    app = open_page(at="correct")
    reply(app, "slider", {"kind": "correct", "value": 0.9, "run": "seed-2", "turn": 1})
    threshold = rivals.evaluate("seed-2").threshold_at(OperatingPoint("correct", 0.9))
    app.switch_page("pages/data.py").run()
    for page in ("examples", "hierarchy"):
        words = finding(app.switch_page(f"pages/{page}.py").run())
        assert words.startswith(f"With Seed 2 at τ = {threshold}")
        assert "its own, for 90% correct" in words


def test_another_parametrisation_can_be_tried(open_page, project, labelled):
    project.add_runs({"Nodes": np.random.default_rng(0).normal(size=(300, 18))}, parametrisation="ps_softmax")
    app = open_page(runs="nodes")
    choice = labelled(app.selectbox, "Parametrisation")
    assert "Flat softmax" not in choice.options
    stops = at_stops(choice.select("multilabel").run())["Nodes, read as Multi-label sigmoid (order assumed)"]
    means = project.evaluate("nodes", parametrisation="multilabel").at(0.8)
    assert stops[0.8]["recall"] == value_text(means["recall"])
    texts = [text.value for text in unfolded(app, "formula").markdown]
    assert any("leaves sum to 1" in text and "0 of the 300" in text for text in texts)


def test_a_parametrisation_that_the_values_refuse_is_explained(open_page, labelled, messages):
    app = open_page()
    labelled(app.selectbox, "Parametrisation").select("leaf_probabilities").run()
    assert "takes probabilities from 0 to 1" in messages(app.main.error)
    assert labelled(app.selectbox, "Parametrisation").value == "flat_softmax"


def test_a_broken_run_leaves_the_others_on_show(open_page, project, files, messages, labelled):
    project.add_runs(files / "top3.jsonl", parametrisation="leaf_probabilities")
    (files / "top3.jsonl").unlink()
    app = open_page()
    assert "top3: There is no file" in messages(app.error)
    assert list(at_stops(app)) == ["Logits"]
    labelled(app.button, "Correct that on the Data page").click().run()
    assert labelled(app.selectbox, "Change a run").value == "top3"


def test_empty_states_say_what_to_do(open_page, project):
    assert "Choose one or more runs" in open_page().multiselect[0].set_value([]).run().info[0].value
    project.remove_run("logits")
    assert "no runs yet" in open_page().info[0].value
