import html
import io
import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import hierviz
from hierviz import inspection
from hierviz.project.images import PLACEHOLDER
from hierviz.ui import pickers
from hierviz.ui.examples.listing import PAGE_ROWS, Listing
from hierviz.ui.hierarchy.views import VIEWS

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


def text_of(app):
    parts = [element.proto.body for element in app.get("html")] + [c.value for c in app.caption]
    return " ".join(parts).replace("\\", "").replace("\u2060", "")


def button(app, start):
    return next(button for button in app.button if button.label.startswith(start))


def listed(app):
    return app.dataframe[0].value.index.tolist()


def rungs(app):
    return [b for b in app.button if (b.key or "").startswith("rung")]


def test_the_page_opens_on_an_instructive_example_and_its_url_reopens_it(open_page, run):
    app, order = open_page("examples"), inspection.find_examples(run, 0.8, order="instructive")
    assert listed(app) == order[:PAGE_ROWS].tolist()
    button(app, "Next").click().run()
    button(app, "Next").click().run()
    button(app, "Previous").click().run()
    app.slider[0].set_value(0.3).run()
    row = inspection.example_table(run, 0.3, order[1]).iloc[0]
    for visit in (app, open_page("examples", **app.query_params)):
        assert f"<b>{row['id']}</b>: {html.escape(row['text'])}" in text_of(visit)
        assert f"At 0.30 the answer is <b>{row['prediction']}</b>" in text_of(visit)
        assert len(visit.get("plotly_chart")) == 3


def test_a_link_opens_the_page_of_its_example_under_its_run(open_page, project):
    app = open_page(
        "examples", run="noisy", threshold="0.4", **{"example.id": "photo_222", "examples.order": "file"}
    )
    assert listed(app) == list(range(200, 250))
    runs = {"Noisy": project.evaluate("noisy"), "Logits": project.evaluate("logits")}
    columns = ["run", "prediction", "confidence"]
    expected = inspection.example_across_runs(runs, 222, 0.4)[columns]
    assert app.dataframe[1].value[columns].to_numpy().tolist() == expected.to_numpy().tolist()


def test_the_ladder_shows_and_sets_the_threshold(open_page, run):
    app = open_page("examples", **{"example.id": "photo_007"})
    ladder = inspection.ladder(run, 7)
    assert len(rungs(app)) == len(ladder)
    for number, rung in enumerate(ladder.itertuples()):
        rungs(app)[number].click().run()
        assert run.predict(app.slider[0].value)[7] == rung.node
        (current,) = (b.label for b in rungs(app) if "background" in b.label)
        assert rung.words in current.replace("\\", "").replace("\u2060", "")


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
    button(app, "See the").click().run()
    mistakes = inspection.find_examples(run, 0.3, outcome="wrong", order="confident")
    assert listed(app) == mistakes[:PAGE_ROWS].tolist()
    app = open_page("examples", **app.query_params)
    app.slider[0].set_value(1.0).run()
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
    assert "has no example '²'" in messages(app.warning)
    assert len(listed(app)) == PAGE_ROWS
    assert listed(open_page("examples", **{"example.page": "99", "examples.order": "file"}))[-1] == 299
    app = open_page("hierarchy", node="?", tree="?", colour="?", least="?", **{"node.minus": "logits"})
    assert "<b>animal</b>" in text_of(app)


def test_the_download_has_every_page_and_the_mark(open_page, project, files, monkeypatch):
    project.add_runs({"Bare": np.load(files / "logits.npy")}, parametrisation="flat_softmax")
    seen, table = [], Listing.table
    monkeypatch.setattr(Listing, "table", lambda self, examples: seen.append(self) or table(self, examples))
    open_page("examples", run="bare", **{"examples.order": "file"})
    saved = pd.read_csv(io.BytesIO(seen[0].csv()))
    assert saved["prediction_id"].tolist() == project.evaluate("bare").predict(0.8).tolist()
    assert {*zip(saved["run"], saved["threshold"], strict=True)} == {("Bare (order assumed)", 0.8)}


def test_images_show_once_their_folder_is_named(open_page, project, labelled, messages):
    (project.folder / "photos").mkdir()
    Image.new("RGB", (8, 8)).save(project.folder / "photos" / "photo_001.png")

    def images():
        return open_page("examples", **{"examples.order": "file"}).dataframe[0].value["image"]

    assert images()[1] == "photo_001.png"
    app = open_page("data")
    labelled(app.text_input, "Folder of images").input("nowhere")
    assert "There is no folder" in messages(button(app, "Save the folder").click().run().error)
    labelled(app.text_input, "Folder of images").input("photos")
    button(app, "Save the folder").click().run()
    missing, present = images()[:2]
    assert missing == PLACEHOLDER
    assert present.startswith("data:image/webp")


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_works_at_the_root_a_subtree_and_a_leaf(open_page, view):
    for node in ("animal", "animal > bird", "animal > bird > owl > barn owl"):
        app = open_page("hierarchy", node=node, tree=view, threshold="0.4", **{"node.minus": "noisy"})
        assert not app.error
        assert f"<b>{node.split(' > ')[-1]}</b>" in text_of(app)
        assert len(app.get("plotly_chart")) + len(app.dataframe) >= 2


def test_the_hierarchy_page_shows_the_librarys_figures_and_leads_to_the_examples(open_page, run, labelled):
    app = open_page("hierarchy", threshold="0.4", colour="recall")
    labelled(app.selectbox, "Subtree").select("animal > bird").run()
    worst = inspection.worst_subtrees(run, 0.4, "recall", within="bird")
    shown = app.dataframe[0].value
    assert shown["name"].tolist() == worst["name"].tolist()
    np.testing.assert_allclose(shown[["recall", "low", "high"]], 100 * worst[["recall", "low", "high"]])
    assert json.loads(app.get("plotly_chart")[0].proto.spec)["data"][0]["labels"][0] == "bird"

    mistakes = inspection.find_examples(run, 0.4, label="bird", outcome="wrong", order="confident")
    assert listed(button(app, f"See its {len(mistakes)} mistakes").click().run()) == mistakes.tolist()


def test_groups_are_those_of_the_chosen_subtree(open_page, run):
    app = open_page("hierarchy", node="animal > bird", tree="groups", average="class")
    expected = inspection.group_table(inspection.subtree(run, "bird"), 0.8, "site", average="class")
    np.testing.assert_allclose(app.dataframe[0].value["recall"], 100 * expected["recall"])


def test_a_large_tree_is_searched_and_not_listed(open_page, labelled, monkeypatch):
    monkeypatch.setattr(pickers, "_MOST_LISTED", 5)
    app = open_page("hierarchy", node="animal > mammal")
    assert labelled(app.selectbox, "Subtree").options == ["animal", "mammal"]
    labelled(app.text_input, "Subtree: search").input("TAWNY").run()
    labelled(app.selectbox, "Subtree (1 match)").select("animal > bird > owl > tawny owl").run()
    assert "<b>tawny owl</b>" in text_of(app)
    assert "<b>owl</b>" in text_of(button(app, "owl").click().run())
