"""The pages with allowed classes, a pooled run and an ensemble beside their plain run."""

import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz import inspection
from hierviz.ui.hierarchy.views import VIEWS
from hierviz.ui.tables import value_text
from tests.ui.scripts import at_stops, button, click_row, columns, finding, sent, text_of

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")

TITLES = {
    "logits": "Logits",
    "noisy": "Noisy",
    "local": "Local (allowed by site)",
    "burst": "Burst (pooled by sequence)",
    "both": "Both (mean of 2)",
}


@pytest.fixture
def labels(files):
    return pd.read_csv(files / "labels.csv")["label"]


@pytest.fixture
def sequences(labels):
    """Each has up to three rows of one class."""
    return pd.factorize(labels.groupby(labels).cumcount().floordiv(3).astype(str) + labels)[0] + 1


@pytest.fixture
def project(tmp_path, files, labels, sequences):
    """On the splits "test" and "field". Rows and sequences are both numbered."""
    table = pd.DataFrame({"id": np.arange(300), "sequence": sequences})
    table["site"] = np.where(labels.str.contains("owl|raven|rook|jackdaw"), "sky", "land")
    logits = np.load(files / "logits.npy")
    scores = {"Logits": logits, "Noisy": logits + np.random.default_rng(0).normal(size=logits.shape)}
    project = hierviz.Project(tmp_path / "project")
    options = {"examples": table, "classes": files / "classes.txt", "parametrisation": "flat_softmax"}
    project.add_runs(scores, labels.tolist(), hierarchy=files / "hierarchy.txt", **options)
    project.add_runs(scores, split="field", **options)
    lists = {site: sorted(set(labels[table["site"] == site])) for site in ("sky", "land")}
    project.combine_runs("Local", "logits", allowed=lists, allowed_by="site")
    project.combine_runs("Burst", "logits", pool_by="sequence")
    project.combine_runs("Both", ["logits", "noisy"])
    return project


def offered(app, label):
    return next(box for box in app.selectbox if box.label == label).options


def test_each_kind_has_its_own_curve_and_its_mark(open_page, project):
    labelled, unlabelled = at_stops(open_page()), at_stops(open_page(split="field"))
    assert list(labelled) == list(unlabelled) == list(TITLES.values())
    for name, title in TITLES.items():
        means = project.evaluate(name).at(0.8)
        assert labelled[title][0.8]["recall"] == value_text(means["recall"])
        assert unlabelled[title][0.8]["leaf_rate"] == value_text(means["leaf_rate"])


@pytest.mark.parametrize(
    ("run", "words"),
    [("both", "the mean of its members' confidences"), ("burst", "mean confidences"), ("local", "is masked")],
)
def test_the_formula_says_how_scores_are_combined(open_page, run, words):
    app = open_page(run=run)
    app.session_state["formula"] = True
    assert not app.run().exception
    assert not app.error
    assert any(words in text.value for text in app.markdown)
    assert ("Parametrisation" in [box.label for box in app.selectbox]) == (run != "both")


@pytest.mark.parametrize("split", ["test", "field"])
def test_a_pooled_group_is_never_taken_for_a_row(open_page, project, sequences, messages, split):
    pooled = project.evaluate("burst")
    app = open_page("examples", split=split, example="runs", **{"example.id": "7", "examples.other": "burst"})
    assert "'burst' is not pooled alike" in messages(app.warning)
    assert offered(app, "Disagrees with") == ["None", TITLES["noisy"], TITLES["local"], TITLES["both"]]
    answers = dict(zip(*list(columns(app, "runs").values())[:2], strict=True))
    assert [title for title in answers if "not pooled alike" in answers[title]] == [TITLES["burst"]]

    # There is a sequence 7 too, and row 7 is not in it.
    app.selectbox(key="choice run").set_value("burst").run()
    assert app.query_params["example.id"] == sent(app)["examples"]["values"][0][0] != "7"
    assert f"{len(pooled)} of {len(pooled)} pooled groups" in text_of(app)
    group = sent(app)["examples"]["values"][3][0]
    size = sequences.tolist().count(int(group))
    assert f"This is the mean of {size} row" in text_of(click_row(app, "examples", 3))
    assert not app.error


def test_the_hierarchy_counts_groups_and_pairs_only_what_is_alike(open_page, project):
    pooled = project.evaluate("burst")
    app = open_page("hierarchy", run="burst")
    assert button(app, "See its").label == f"See its {len(pooled)} pooled groups"
    assert "Pooled groups" in columns(app, "worst")
    assert "Difference from" not in [box.label for box in app.selectbox]
    for view in VIEWS:
        assert not app.button_group(key="choice tree").set_value(view).run().exception
        assert not app.error

    app = open_page("hierarchy", run="local", **{"node.minus": "logits"})
    assert offered(app, "Difference from") == ["None", TITLES["logits"], TITLES["noisy"], TITLES["both"]]
    worst = inspection.worst_subtrees(project.evaluate("local"), 0.8, minus=project.evaluate("logits"))
    assert columns(app, "worst")["Subtree"] == worst["name"].tolist()

    app = open_page("hierarchy", split="field", run="burst", node="animal > bird", **{"node.minus": "logits"})
    assert f"of {len(pooled)} pooled groups" in finding(app)
    assert "Share with Logits" in columns(app, "branches")


@pytest.mark.parametrize("view", ["overlaid", "multiples", "rules", "splits"])
def test_every_kind_can_be_compared(open_page, view):
    app = open_page("compare", compare=view, **{"runs-ruled": list(TITLES)})
    assert not app.error
    shown = text_of(app) + " ".join(text.value.replace("\\", "") for text in app.markdown)
    assert [title for title in TITLES.values() if title not in shown] == []
    if view == "overlaid":
        assert "A pooled run counts groups" in shown
