"""What a link holds, what it says of what is gone, and which page a choice belongs to."""

import numpy as np
import pandas as pd
import pytest

from hierviz.project.locations import app_folder
from tests.ui.scripts import at_stops, finding, sent, slider_value

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
PAGES = [path.stem for path in (app_folder() / "pages").glob("*.py")]

# The example files are too few for the promise that Deploy starts from, which it warns of.
ENOUGH = {"deploy.promise": "all"}


def link_of(app):
    return {name: " ".join(np.atleast_1d(values)) for name, values in app.query_params.items()}


def add(project, files, title, scale=1, **options):
    options |= {"classes": files / "classes.txt", "parametrisation": "flat_softmax"}
    project.add_runs({title: scale * np.load(files / "logits.npy")}, **options)


@pytest.mark.parametrize("page", PAGES)
def test_every_page_opens_with_a_question_and_its_answer(open_page, page):
    app = open_page(page, **ENOUGH)
    assert app.title[0].value.endswith("?")
    assert finding(app).endswith(".")
    assert not open_page(page, **app.query_params).warning


def test_a_link_holds_the_defaults_so_that_a_new_run_does_not_change_it(open_page, project, files):
    app = open_page()
    expected = {"project": "project", "split": "test", "runs": "logits", "run": "logits", "threshold": "0.8"}
    assert link_of(app).items() >= (expected | {"at": "threshold", "x": "recall", "y": "correct"}).items()
    add(project, files, "Later")
    assert list(at_stops(open_page(**app.query_params))) == ["Logits"]
    assert list(at_stops(open_page())) == ["Logits", "Later"]


def test_after_a_reload_all_runs_still_means_all(open_page, project, files):
    app = open_page(**open_page().query_params)
    add(project, files, "Later")
    assert list(at_stops(app.run())) == ["Logits", "Later"]


def test_a_page_that_ends_in_an_error_keeps_its_choices_in_the_link(open_page, messages):
    assert (
        link_of(open_page("deploy", **{"only.nodes": "wolff", "deploy.target": "99"}))["deploy.target"]
        == "99"
    )
    assert "under “More options”" in messages(open_page("deploy", **{"node.within": "wolff"}).error)


def test_a_link_to_a_sweep_keeps_its_split(open_page, project, files):
    labels = pd.read_csv(files / "labels.csv")["label"].tolist()
    for alpha in (1, 2):
        add(
            project,
            files,
            f"A{alpha}",
            alpha,
            labels=labels[::-1],
            split="night",
            hyperparameters={"a": alpha},
        )
    app = open_page("train", train="sweeps")
    for alpha in (1, 2, 3):
        add(project, files, f"B{alpha}", alpha, split="test", hyperparameters={"a": alpha})
    assert finding(open_page("train", train="sweeps")) != finding(app)
    assert finding(open_page("train", **app.query_params)) == finding(app)


@pytest.mark.parametrize(
    ("page", "name", "said"),
    [
        ("curves", "project", "Project"),
        ("curves", "split", "Split"),
        ("curves", "runs", "Runs"),
        ("curves", "run", "Look into"),
        ("curves", "threshold", "Threshold"),
        ("curves", "y", "Vertical axis"),
        ("compare", "run-baseline", "Baseline"),
        ("examples", "example.id", "Example"),
        ("examples", "examples.other", "Disagrees with"),
        ("hierarchy", "node", "Subtree"),
        ("deploy", "split.report", "Report on"),
        ("deploy", "only.ranks", "To these ranks"),
    ],
)
def test_what_is_gone_is_named_until_the_view_is_kept(open_page, messages, labelled, page, name, said):
    app = open_page(page, **ENOUGH, **{name: "gone"})
    for _ in range(2):
        assert f"{said}: there is no 'gone' here, so the page shows" in messages(app.warning)
        app.run()
    assert not labelled(app.button, "Keep this view").click().run().warning


def test_a_link_with_nonsense_falls_back_to_the_defaults(open_page):
    app = open_page(project="../..", split="x", runs="gone", threshold="nan", y="z", **{"run.logits": "no"})
    assert (list(at_stops(app)), slider_value(app)) == (["Logits"], 0.8)


def test_a_filter_on_examples_leaves_deploys_groups_alone(open_page, project, files, labelled):
    table = pd.read_csv(files / "labels.csv").assign(site=np.arange(300) // 2)
    add(project, files, "Logits", examples=table, split="sites")
    app = open_page("deploy", split="sites", **ENOUGH, **{"example.group": "site", "example.one": "yes"})
    promise = finding(app)
    assert promise != finding(open_page("deploy", split="sites", **ENOUGH))
    app.switch_page("pages/examples.py").run()
    labelled(app.multiselect, "Outcome").select("wrong").run()
    labelled(app.button, "Clear the filters").click().run()
    assert "example.group" not in link_of(app)
    assert finding(app.switch_page("pages/deploy.py").run()) == promise


@pytest.mark.parametrize("page", ["curves", "deploy"])
def test_a_mistyped_limit_shows_no_figures_for_another_limit(open_page, messages, page):
    app = open_page(page, **{"only.ranks": "depth 2", "only.nodes": "wolff"})
    for place in (app.main, app.sidebar):
        assert messages(place.error).startswith("'wolff' is not in the hierarchy")
    assert set(sent(app)) <= {"page", "slider"}
    assert not app.get("download_button")
    assert link_of(app)["only.ranks"] == "depth 2"


@pytest.mark.parametrize(("page", "name"), [("examples", "examples.other"), ("hierarchy", "node.minus")])
def test_choosing_the_other_run_swaps_the_two(open_page, project, files, labelled, page, name):
    add(project, files, "Sharp", 3)
    app = open_page(page, run="logits", **{name: "sharp"})
    link = link_of(labelled(app.selectbox, "Run").select("sharp").run())
    assert (link["run"], link[name]) == ("sharp", "logits")


@pytest.mark.parametrize("page", ["examples", "hierarchy", "deploy"])
def test_a_page_about_one_run_has_no_warnings_about_others(open_page, project, files, messages, page):
    project.add_runs({"Bare": np.load(files / "logits.npy")}, parametrisation="flat_softmax")
    assert "order assumed" not in messages(open_page(page, run="logits").warning)
    assert "order assumed" in messages(open_page(page, run="bare").warning)


@pytest.mark.parametrize(
    ("page", "name"), [("examples", "run"), ("examples", "examples.other"), ("hierarchy", "node.minus")]
)
def test_a_partial_runs_error_names_it(open_page, project, messages, page, name):
    project.add_evaluations({"Cut": project.evaluate("logits", min_threshold=0.6)})
    assert messages(open_page(page, threshold="0.3", **{name: "cut"}).error).startswith("Cut has no answers")


def test_a_click_in_a_stale_tab_confirms_no_other_run(open_page, project, files, labelled):
    logits = np.load(files / "logits.npy")
    project.remove_run("logits")
    project.add_runs({"First": logits, "Second": 2 * logits}, parametrisation="flat_softmax")
    app = open_page("data", data="runs", run="second")
    for box in app.checkbox:
        box.check()
    button = labelled(app.run().button, "I confirm that this order is right")
    assert not button.disabled
    project.remove_run("second")
    button.click().run()
    assert project.evaluate("first").order_assumed
