import html
import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import hierviz
from hierviz import inspection
from hierviz.evaluation.wording import answers_in_words
from hierviz.project.images import PLACEHOLDER
from hierviz.ui import pickers
from hierviz.ui.examples.listing import PAGE_ROWS, Listing
from hierviz.ui.hierarchy.views import VIEWS
from hierviz.ui.tables import value_text
from tests.ui.scripts import (
    button,
    chart,
    click_row,
    columns,
    finding,
    listed,
    reply,
    sent,
    slide,
    slider_value,
    text_of,
)

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


@pytest.fixture
def project(tmp_path, files):
    """Two runs, "logits" and "noisy", and a table of examples with text, images and sites."""
    table = pd.read_csv(files / "labels.csv")
    table = table.assign(
        text="<b>=seen</b> " + table["id"], image=table["id"] + ".png", site=["x", "y", "y"] * 100
    )
    logits = np.load(files / "logits.npy")
    project = hierviz.Project(tmp_path / "project")
    project.add_runs(
        {"Logits": logits, "Noisy": logits + np.random.default_rng(0).normal(size=logits.shape)},
        examples=table,
        hierarchy=files / "hierarchy.txt",
        classes=files / "classes.txt",
        parametrisation="flat_softmax",
    )
    return project


@pytest.fixture
def run(project):
    return project.evaluate("logits")


def open_node(app):
    return next(text.value.strip("*") for text in app.markdown[1:] if text.value.startswith("**"))


def test_the_page_opens_on_an_instructive_example_and_its_url_reopens_it(open_page, run):
    app, order = open_page("examples"), inspection.find_examples(run, 0.8, order="instructive")
    assert listed(app) == order[:PAGE_ROWS].tolist()
    button(app, "Next").click().run()
    button(app, "Next").click().run()
    button(app, "Previous").click().run()
    slide(app, 0.3)
    row = inspection.example_table(run, 0.3, order[1]).iloc[0]
    for visit in (app, open_page("examples", **app.query_params)):
        assert f"<b>{row['id']}</b>: {html.escape(row['text'])}" in text_of(visit)
        assert f"At τ = 0.30 the answer is <b>{row['prediction']}</b>" in text_of(visit)
        assert finding(visit) == f"With Logits at τ = 0.30, {answers_in_words(run.at(0.3))}."
        assert sent(visit)["examples"]["current"] == 1


def test_a_link_opens_the_page_of_its_example_under_its_run(open_page, project):
    app = open_page(
        "examples",
        run="noisy",
        threshold="0.4",
        example="runs",
        **{"example.id": "photo_222", "examples.order": "file"},
    )
    assert listed(app) == list(range(200, 250))
    runs = {"Noisy": project.evaluate("noisy"), "Logits": project.evaluate("logits")}
    expected = inspection.example_across_runs(runs, 222, 0.4)
    assert columns(app, "runs") == {
        "Run": list(runs),
        "Answer": expected["prediction"].tolist(),
        "Confidence": [f"{confidence:.3f}" for confidence in expected["confidence"]],
    }


def test_the_ladder_shows_and_sets_the_threshold(open_page, run):
    app = open_page("examples", **{"example.id": "photo_007"})
    ladder = inspection.ladder(run, 7)
    assert len(sent(app)["ladder"]["rows"]) == len(ladder)
    for number, rung in enumerate(ladder.itertuples()):
        click_row(app, "ladder", number)
        assert run.predict(slider_value(app))[7] == rung.node
        assert sent(app)["ladder"]["current"] == number
        assert rung.words.startswith(columns(app, "ladder")["At a threshold of"][number])


def test_filters_list_what_the_library_finds(open_page, project, run, labelled):
    app = open_page("examples", threshold="0.4")
    labelled(app.multiselect, "Outcome").set_value(["wrong", "coarser"])
    labelled(app.selectbox, "Order").select("severe")
    labelled(app.selectbox, "Label's node").select("animal > bird")
    labelled(app.selectbox, "Disagrees with").select("noisy")
    labelled(app.selectbox, "Group").select("site").run()
    labelled(app.text_input, "Search").input("PHOTO_1").run()
    found = inspection.find_examples(
        run,
        0.4,
        outcome=["wrong", "coarser"],
        order="severe",
        label="bird",
        differs_from=project.evaluate("noisy"),
        groups={"site": "y"},
        search="photo_1",
    )
    assert listed(app) == found.tolist() != []
    assert f"<b>{run.ids[found[0]]}</b>" in text_of(app)
    assert "label at or below bird, site: y, disagreeing with Noisy" in text_of(app)

    labelled(app.text_input, "Search").input("no such words").run()
    assert "Clear the filters" in app.info[0].value
    assert len(listed(button(app, "Clear the filters").click().run())) == PAGE_ROWS


def test_a_mistake_stays_open_when_the_threshold_cures_it(open_page, run):
    app = open_page(threshold="0.3")
    button(app, "See its mistakes").click().run()
    mistakes = inspection.find_examples(run, 0.3, outcome="wrong", order="confident")
    assert listed(app) == mistakes[:PAGE_ROWS].tolist()
    app = open_page("examples", **app.query_params)
    slide(app, 1.0)
    assert f"<b>{run.ids[mistakes[0]]}</b>" in text_of(app)
    assert "Not in the list" in text_of(app)


def test_nonsense_in_a_link_is_survived(open_page, messages):
    names = [
        "example.id",
        "example.row",
        "example.page",
        "examples.label",
        "examples.group",
        "examples.order",
    ]
    app = open_page("examples", **dict.fromkeys(names, "²"))
    assert "Example: there is no '²'" in messages(app.warning)
    assert len(listed(app)) == PAGE_ROWS
    assert listed(open_page("examples", **{"example.page": "99", "examples.order": "file"}))[-1] == 299
    app = open_page("hierarchy", node="?", tree="?", colour="?", least="?", **{"node.minus": "logits"})
    assert open_node(app) == "animal"


def test_the_download_has_every_page_and_the_mark(open_page, project, files, monkeypatch):
    table = pd.read_csv(files / "labels.csv").assign(run="morning")
    scores = {"Bare": np.load(files / "logits.npy")}
    project.add_runs(scores, examples=table, split="other", parametrisation="flat_softmax")
    seen, table = [], Listing.table
    monkeypatch.setattr(Listing, "table", lambda self, examples: seen.append(self) or table(self, examples))
    open_page("examples", split="other", **{"examples.order": "file"})
    saved = pd.read_csv(io.BytesIO(seen[0].csv()))
    assert saved["prediction_id"].tolist() == project.evaluate("bare", "other").predict(0.8).tolist()
    assert set(saved["run (given)"]) == {"morning"}
    assert {*zip(saved["run"], saved["threshold"], strict=True)} == {("Bare (order assumed)", 0.8)}


def test_images_show_once_their_folder_is_named(open_page, project, labelled, messages):
    (project.folder / "photos").mkdir()
    Image.new("RGB", (8, 8)).save(project.folder / "photos" / "photo_001.png")

    app = open_page("examples")
    assert sent(app)["examples"]["layout"] == "table"
    assert button(app, "Name the folder of images").click().run().query_params["data"] in (
        "images",
        ["images"],
    )
    app = open_page("data")
    labelled(app.text_input, "Folder of images").input("nowhere")
    assert "There is no folder" in messages(button(app, "Save the folder").click().run().error)
    labelled(app.text_input, "Folder of images").input("photos")
    button(app, "Save the folder").click().run()
    gallery = sent(open_page("examples", **{"examples.order": "file"}))["examples"]
    missing, present = (row[0]["image"] for row in gallery["rows"][:2])
    assert gallery["layout"] == "gallery"
    assert missing == PLACEHOLDER
    assert present.startswith("data:image/webp")


@pytest.mark.parametrize(
    ("by", "view"), [*(("label", view) for view in VIEWS), ("answer", "classes"), ("answer", "worst")]
)
def test_every_view_works_at_the_root_a_subtree_and_a_leaf(open_page, by, view):
    for node in ("animal", "animal > bird", "animal > bird > owl > barn owl"):
        app = open_page("hierarchy", node=node, by=by, tree=view, threshold="0.4", **{"node.minus": "noisy"})
        assert not app.error
        assert open_node(app) == node.split(" > ")[-1]
        assert len(sent(app).keys() - {"page", "slider"}) >= 2


def test_where_few_are_answered_the_page_says_so(open_page, run):
    means = run.at(0.995)
    assert means["root_rate"] > 0.5
    assert answers_in_words(means) in finding(open_page("hierarchy", threshold="0.995"))
    for by in ("label", "answer"):
        app = open_page("hierarchy", threshold="1", by=by, colour="answered_correct")
        assert finding(app).endswith("no example gets an answer.")


def test_by_answer_it_says_how_often_a_name_is_right(open_page, run):
    node = "animal > bird > crow > rook"
    app = open_page("hierarchy", by="answer", node=node, threshold="0.4")
    row = inspection.class_table(run, 0.4).set_index("node").loc[node]
    assert f"when it says rook, that is right {row['right']} of {row['answers']} times" in finding(app)
    shown = columns(app, "classes")
    place = shown["Class"].index("rook")
    assert shown["Precision: right when it says so"][place] == value_text(row["precision"])
    assert shown["Recall: examples found"][place] == value_text(row["recall"])
    assert len(listed(click_row(app, "classes", place))) == row["answers"]


def test_an_open_leaf_is_seen_among_its_siblings(open_page, run):
    leaf = str(run.tree.index("rook"))
    app = reply(open_page("hierarchy", node="animal > bird > crow"), "hierarchy", {"id": leaf})
    for _ in range(2):
        tiles = chart(app, "hierarchy")["data"][0]["customdata"]
        assert (open_node(app), {tile[0] for tile in tiles}) == ("rook", {"crow", "rook", "raven", "jackdaw"})
        reply(app, "hierarchy", {"id": leaf})


def test_the_worst_subtrees_follow_the_difference(open_page, project, run):
    worst = inspection.worst_subtrees(run, 0.4, minus=project.evaluate("noisy"))
    shown = columns(open_page("hierarchy", threshold="0.4", **{"node.minus": "noisy"}), "worst")
    assert shown["Subtree"] == worst["name"].tolist() != inspection.worst_subtrees(run, 0.4)["name"].tolist()
    assert shown["Correct, minus Noisy"] == [value_text(gap, is_difference=True) for gap in worst["correct"]]


def test_the_hierarchy_page_shows_the_librarys_figures_and_leads_to_the_examples(open_page, run, labelled):
    app = open_page("hierarchy", threshold="0.4", colour="recall")
    labelled(app.selectbox, "Subtree").select("animal > bird").run()
    worst = inspection.worst_subtrees(run, 0.4, "recall", within="bird")
    assert columns(app, "worst")["Subtree"] == worst["name"].tolist()
    assert [row[3] for row in sent(app)["worst"]["rows"]] == [
        {"text": value_text(row.recall), "note": f"{value_text(row.low)} to {value_text(row.high)}"}
        for row in worst.itertuples()
    ]
    assert chart(app, "hierarchy")["data"][0]["customdata"][0][0] == "bird"

    mistakes = inspection.find_examples(run, 0.4, label="bird", outcome="wrong", order="confident")
    assert listed(button(app, f"See its {len(mistakes)} mistakes").click().run()) == mistakes.tolist()


def test_groups_are_those_of_the_chosen_subtree(open_page, run):
    app = open_page("hierarchy", node="animal > bird", tree="groups", average="class")
    expected = inspection.group_table(inspection.subtree(run, "bird"), 0.8, "site", average="class")
    assert columns(app, "group-table")["Recall"] == list(map(value_text, expected["recall"]))


def test_a_large_tree_is_searched_and_not_listed(open_page, labelled, monkeypatch):
    monkeypatch.setattr(pickers, "_MOST_LISTED", 5)
    app = open_page("hierarchy", node="animal > mammal")
    assert labelled(app.selectbox, "Subtree").options == ["animal", "mammal"]
    labelled(app.text_input, "Subtree: search").input("TAWNY").run()
    labelled(app.selectbox, "Subtree (1 match)").select("animal > bird > owl > tawny owl").run()
    assert open_node(app) == "tawny owl"
    assert open_node(button(app, "owl").click().run()) == "owl"


@pytest.mark.parametrize("page", ["examples", "hierarchy"])
def test_a_recall_that_is_out_of_reach_is_not_claimed(open_page, page):
    assert "short of 100% recall" in finding(open_page(page, at="recall", **{"at.recall": "1"}))
    assert "its own, for 10% recall" in finding(open_page(page, at="recall", **{"at.recall": "0.1"}))


def test_no_subtree_is_called_worst_without_a_clear_gap(open_page, project):
    project.add_evaluations({"Twin": project.evaluate("logits")})
    words = finding(open_page("hierarchy", run="logits", **{"node.minus": "twin"}))
    assert words.endswith("no subtree clearly does worse against Twin.")
