import html
import re
from threading import Event

import numpy as np
import pytest

from hierviz import OperatingPoint
from hierviz.comparison import Comparison
from hierviz.comparison.verdicts import verdict
from hierviz.ui.compare import downloads
from tests.ui.scripts import chart, finding

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
TITLES = ["Logits", "=1+1", "50%_a&b", "<b>x"]


def finished(app):
    app.session_state["bootstrap"][1].outcome.result()
    app.run()
    assert not app.exception
    return app


def tables(app):
    """Each as {run: {column: text}}."""
    found = []
    for element in app.get("html"):
        rows = [
            [html.unescape(re.sub("<.*?>", "", cell)) for cell in re.findall("<t[hd].*?>(.*?)</t[hd]>", row)]
            for row in re.findall("<tr>(.*?)</tr>", element.proto.body)
        ]
        if rows:
            found.append({title: dict(zip(rows[0][1:], cells, strict=True)) for title, *cells in rows[1:]})
    return found


def evaluations(project):
    return {title: project.evaluate(name) for name, title in project.runs.items()}


def test_the_tables_and_words_are_the_librarys(open_page, rivals, labelled):
    app, runs = finished(open_page("compare", levels="80")), evaluations(rivals)
    _, figures, gaps = tables(app)
    assert list(figures) == [*TITLES, "Seeded (3 seeds)"]
    assert figures["<b>x"]["R@80C"] == f"{100 * runs['<b>x'].recall_at(0.8):.1f}"
    seeds = [100 * runs[f"Seed {seed}"].summary()["AC"] for seed in (1, 2, 3)]
    assert figures["Seeded (3 seeds)"]["AC"] == f"{np.mean(seeds):.1f} ± {np.std(seeds, ddof=1):.1f}"
    assert "Logits" not in gaps

    labelled(app.selectbox, "Baseline").select("1-1")
    labelled(app.selectbox, "In words, at equal recall").select("precision").run()
    expected = Comparison({title: runs[title] for title in TITLES}, baseline="=1+1").differences()
    numbers = 100 * expected.table().loc["Logits", "AC"]
    assert tables(finished(app))[2]["Logits"]["AC"] == "{:+.1f} [{:+.1f}, {:+.1f}]".format(*numbers)
    assert html.escape(expected.in_words("Logits", "precision")) in app.main.get("html")[-1].proto.body


def test_the_page_leads_with_the_verdict_and_holds_each_run_to_the_target(open_page, rivals):
    app = finished(open_page("compare", runs=["logits", "1-1"], at="correct", **{"at.correct": "0.9"}))
    runs = {"Logits": rivals.evaluate("logits"), "=1+1": rivals.evaluate("1-1")}
    assert finding(app) == verdict(Comparison(runs), Comparison(runs).differences())
    assert chart(app, "gaps")["layout"]["yaxis"]["ticktext"] == list(runs)
    for title, row in tables(app)[0].items():
        means = runs[title].at(runs[title].threshold_at(OperatingPoint("correct", 0.9)))
        assert [row["Recall"], row["Unanswered"]] == [
            f"{100 * means[n]:.1f}" for n in ("recall", "root_rate")
        ]


def test_a_lead_on_training_data_is_not_called_real(open_page, rivals, messages):
    runs = ["logits", "1-1"]
    assert "a real difference" in messages(finished(open_page("compare", runs=runs)).caption)
    rivals.update_run("logits", trained_on="test")
    assert "a real difference" not in messages(finished(open_page("compare", runs=runs)).caption)


def test_a_figure_that_a_partial_run_lacks_has_no_gap(open_page, project):
    project.add_evaluations({"Cut": project.evaluate("logits", min_threshold=0.6)})
    gaps = chart(finished(open_page("compare", **{"compare.figure": "majority_F1"})), "gaps")
    assert [note["text"] for note in gaps["layout"]["annotations"]] == ["baseline", "n/a"]


def test_seeds_can_stand_alone_and_share_their_groups_colour(open_page, rivals):
    app = open_page("compare", seeds="each")
    assert list(tables(app)[0]) == list(rivals.runs.values())
    colours = {
        trace["name"]: trace["line"]["color"] for trace in chart(app, "comparison")["data"] if "line" in trace
    }
    assert colours["Seed 1"] == colours["Seed 3"]
    assert len(set(colours.values())) == 5


def test_any_seed_chooses_its_group_as_the_baseline(open_page, rivals):
    app = finished(open_page("compare", **{"run-baseline": "seed-2"}))
    assert list(tables(app)[2]) == TITLES


def test_a_group_of_unlike_runs_is_warned_of(open_page, rivals, messages):
    assert not open_page("compare").warning
    rivals.update_run("seed-2", hyperparameters={"alpha": 2})
    assert "averaged as seeds of one model, but differ in alpha" in messages(open_page("compare").warning)


def test_the_page_works_while_intervals_are_computed(open_page, rivals, labelled, monkeypatch):
    release, compute = Event(), Comparison.differences

    def held_back(comparison, **options):
        release.wait()
        return compute(comparison, **options)

    monkeypatch.setattr(Comparison, "differences", held_back)
    try:
        app = open_page("compare")
        earlier = app.session_state["bootstrap"]
        labelled(app.text_input, "Also recall at, % correct").input("99").run()
        _, figures = tables(app)
        assert "R@99C" in figures["Logits"]
        assert app.get("progress")
    finally:
        release.set()
    assert earlier[1].outcome.result() is None
    assert "R@99C" in tables(finished(app))[2]["<b>x"]
    assert not app.get("progress")


def test_one_run_and_one_split_say_what_to_do_next(open_page, messages):
    for view in ("overlaid", "multiples"):
        app = open_page("compare", compare=view)
        assert "Choose another run" in messages(app.info)
        assert list(tables(app)[0]) == ["Logits"]
    assert "This project has one split" in messages(open_page("compare", compare="splits").info)


@pytest.mark.parametrize("typed", ["0.99", "101", "nan", "most"])
def test_a_level_must_be_a_percentage(open_page, messages, typed):
    app = open_page("compare", levels=typed)
    assert "is not a percentage from 1 to 100" in messages(app.error)
    assert tables(app)


def test_a_rule_that_cannot_be_served_is_disabled_with_the_reason(
    open_page, project, files, labelled, messages
):
    (top,) = project.add_runs({"Top 3": files / "top3.jsonl"}, parametrisation="leaf_probabilities")
    app = open_page("compare", compare="rules", **{"runs-ruled": top})
    assert [box.label for box in app.checkbox if box.disabled] == ["Minimum risk", "Expected F1"]
    assert "which top-k output doesn't give" in messages(app.caption)

    labelled(app.multiselect, "Runs to apply them to").select("logits").run()
    assert "Not for Top 3." in messages(app.caption)
    labelled(app.checkbox, "Plurality").uncheck().run()
    assert app.query_params["rule.plurality"] in ("off", ["off"])
    whole, top_k = tables(app)
    assert list(top_k) == ["Leaf", "Majority", "Expected information", "Top-down"]
    assert list(whole) == [*top_k, "Minimum risk", "Expected F1"]
    assert whole["Majority"]["F1"] == f"{100 * project.evaluate('logits').at(0.5)['f1']:.1f}"


def test_splits_stand_side_by_side(open_page, rivals, files, messages):
    rivals.add_runs(
        {"Logits": np.load(files / "logits.npy")[:50]},
        ["owl", "cat"] * 25,
        split="New species",
        unseen=True,
        classes=files / "classes.txt",
        parametrisation="flat_softmax",
    )
    app = open_page("compare", compare="splits")
    seen, unseen = tables(app)
    expected = rivals.evaluate("logits", "new-species").summary()["AC"]
    assert (len(seen), list(unseen), unseen["Logits"]["AC"]) == (5, ["Logits"], f"{100 * expected:.1f}")
    assert "No result on this split: =1+1, 50%_a&b, <b>x, Seeded." in messages(app.caption)


def test_large_curves_are_offered_one_at_a_time(open_page, rivals, labelled, monkeypatch):
    def offered():
        return labelled(open_page("compare").selectbox, "Every point of the exact curve of").options

    assert offered() == [*rivals.runs.values(), "All the chosen runs"]
    monkeypatch.setattr(downloads, "_MOST_POINTS", 1000)
    assert offered() == list(rivals.runs.values())
