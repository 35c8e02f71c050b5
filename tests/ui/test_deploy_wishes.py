"""The Deploy page's other promises, and runs shown by a rule of inference."""

import json

import numpy as np
import pytest

from hierviz.deployment import Costs, Target, deploy, deploy_for_costs, gains, partition
from hierviz.deployment.costing import amount_text
from hierviz.deployment.rounding import rounded_up
from hierviz.ui.deploy import export
from hierviz.ui.tables import value_text
from tests.ui.scripts import at_stops, chart, click_row, columns, finding, offers, sent, slider_value

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
RULE = "expected_recall"


@pytest.fixture
def run(project, files):
    """The split "many" has enough examples for these promises. Its confidences are too high."""
    random, classes = np.random.default_rng(0), (files / "classes.txt").read_text("utf-8").splitlines()
    logits = np.load(files / "logits.npy")[random.integers(300, size=4000)] + random.normal(size=(4000, 12))
    labels = np.array(classes)[(logits + random.gumbel(size=logits.shape)).argmax(1)].tolist()
    project.add_runs(
        {"Logits": 1.5 * logits}, labels, split="many", classes=classes, parametrisation="flat_softmax"
    )
    return project.evaluate("logits", "many")


@pytest.fixture
def open_with(open_page, run):
    def opened(promise, **query):
        return open_page("deploy", split="many", **({"deploy.promise": promise} if promise else {}), **query)

    return opened


@pytest.fixture
def shipped(monkeypatch):
    """The policies that the page has offered."""
    policies, make = [], export.policy_from_json
    monkeypatch.setattr(export, "policy_from_json", lambda text: policies.append(text) or make(text))
    return lambda: without_evidence(policies[-1])


def without_evidence(text):
    return {key: value for key, value in json.loads(text).items() if key not in ("evidence", "checksum")}


def policy_of(deployment):
    return without_evidence(deployment.policy_json())


def test_the_page_starts_from_the_answers_given_and_an_old_link_keeps_its_meaning(open_with, run, messages):
    app, found = open_with(None), deploy(partition(run), among="answered")
    assert found.promise in messages(app.success)
    assert app.query_params["deploy.promise"] in ("answered", ["answered"])
    line = chart(app, "costs")["data"][0]
    assert line["y"][line["x"].index(0.95)] == pytest.approx(found.held_out["recall"])

    old = open_with(None, **{"deploy.target": "90"})
    assert deploy(partition(run), 0.9).promise in messages(old.run().success)


def test_a_promise_that_needs_more_examples_says_so(open_page, messages):
    app = open_page("deploy", **{"deploy.promise": "answered", "deploy.target": "99.5"})
    assert finding(app).startswith("No threshold can be promised")
    assert "Too few examples" in messages(app.warning)
    assert not app.success


def test_a_threshold_for_each_rank_beside_todays(open_with, run, labelled, shipped):
    query = {
        "deploy.ranks": ["leaves", "depth 1"],
        "tier.target.leaves": "80",
        "tier.subtrees.leaves": "mammal = 85%",
        "tier.target.depth 1": "99.9",
        "tier.today.leaves": "0.7",
    }
    app = open_with("ranks", **query)
    targets = {"leaves": Target(0.8, {"mammal": 0.85}), "depth 1": 0.999}
    found = deploy(partition(run), targets=targets)
    table = columns(app, "tiers")
    assert table["Threshold"] == [*map(rounded_up, found.table["threshold"][:2]), "never answers", ""]
    assert table["Correct"] == list(map(value_text, found.table["correct"]))
    assert table["Why it can't be promised"][2] == found.table["why_not"][2] != ""
    assert columns(app, "today")["Share"] == list(map(value_text, found.beside({"leaves": 0.7})["share"]))
    assert shipped() == policy_of(found)
    assert columns(app, "gains")["Way"] == ["As given", "With a fitted temperature"]
    # The temperature takes a third of the examples, which leaves too few for any branch.
    fitted = deploy(partition(run, fit_temperature=True), targets=targets)
    assert (fitted.table["why_not"][:3] != "").all()
    notes = [way["note"] for way, *_ in sent(app)["gains"]["rows"]]
    assert notes == ["can't promise depth 1", "can't promise leaves and depth 1"]
    assert labelled(app.toggle, "Answer by expected recall").disabled


def test_a_share_just_under_its_target_is_put_down_to_chance(open_with, run):
    seeds = {}
    for seed in range(12):
        found = deploy(partition(run, seed=seed), 0.9, 0.5, among="answered")
        if found.held_out["answered_correct"] >= 0.9:
            seeds["met"] = seed
        else:
            seeds["near" if found.answered_interval[1] >= 0.9 else "missed"] = seed
    for case in ("met", "near", "missed"):
        query = {"deploy.target": "90", "deploy.confidence": "50", "deploy.seed": str(seeds[case])}
        assert finding(open_with("answered", **query)).endswith("within sampling error.") == (case == "near")


@pytest.mark.parametrize(
    ("promise", "choice", "typed", "message"),
    [
        ("ranks", "tier.subtrees.leaves", "mamal = 90", "'mamal'"),
        ("ranks", "tier.subtrees.leaves", "mammal 90", "not in the form 'bird = 99'"),
        ("ranks", "tier.subtrees.leaves", "mammal = 90; mammal = 80", "there twice"),
        ("ranks", "tier.today.leaves", "0,8", "'0,8' is not a number"),
        ("ranks", "tier.today.leaves", "80", "from 0 to 1"),
        ("costs", "price.nodes", "owl = 3", "not in the form"),
        ("costs", "price.nodes", "oul = 3 4", "neither a rank nor a node"),
    ],
)
def test_a_mistake_is_explained_and_can_be_corrected(open_with, messages, promise, choice, typed, message):
    app = open_with(promise, **{choice: typed})
    assert message in messages(app.error)
    assert typed in [field.value for field in app.text_input]


def test_a_budget_for_review(open_with, run, messages, shipped):
    app, found = open_with("review", **{"deploy.review": "20"}), deploy(partition(run), review=0.2)
    assert found.promise in messages(app.success)
    shown = {metric.label: metric.value for metric in app.metric}
    assert shown["Threshold"] == found.rounded_threshold
    assert shown["Correct if answered"] == value_text(found.held_out["answered_correct"])
    ruled = deploy(partition(run).with_rule(RULE), review=0.2)
    lost = gains({"usual": found, "ruled": ruled}, metric="correct")["gain"][1]
    assert columns(app, "gains")["Correct gained"][2] == value_text(lost, is_difference=True)
    assert shipped() == policy_of(found)


def test_value_and_costs(open_with, run, shipped, labelled):
    app = open_with("costs", **{"price.ranks": "leaves", "price.review": "2", "price.nodes": "owl = 30 5"})
    costs = Costs({"leaves": 10, "*": 1, "owl": 30}, {"*": 20, "owl": 5}, review=2)
    found = deploy_for_costs(partition(run), costs)
    assert columns(app, "ways")["Value"] == list(map(amount_text, found.table["value"]))
    assert sent(app)["ways"]["current"] == 1
    assert chart(app, "value")["data"][-1]["y"] == [found.table["value"][1]] * 2
    assert shipped() == policy_of(found)
    labelled(app.selectbox, "Ship").select("threshold").run()
    assert shipped() == policy_of(deploy_for_costs(partition(run), costs, rule="threshold"))


def test_what_a_temperature_and_the_rule_add_can_be_shipped(open_with, run, labelled, messages, shipped):
    given, fitted = partition(run), partition(run, fit_temperature=True)
    ways = [
        deploy(parts, 0.9, among="answered")
        for parts in (given, fitted, given.with_rule(RULE), fitted.with_rule(RULE))
    ]
    app = open_with("answered", **{"deploy.target": "90"})
    expected = gains(dict(enumerate(ways)))["gain"][1:]
    assert columns(app, "gains")["Recall gained"][1:] == [value_text(g, is_difference=True) for g in expected]
    for row in (3, 1, 2):
        app = click_row(app, "gains", row)
        assert ways[row].promise in messages(app.success)
        assert (sent(app)["gains"]["current"], shipped()) == (row, policy_of(ways[row]))

    labelled(app.button, "Use on the other pages").click().run().switch_page("pages/curves.py").run()
    assert slider_value(app) == float(ways[2].rounded_threshold)
    assert labelled(app.selectbox, "Look into").value == "logits ruled"


def test_an_onnx_model_is_offered_for_the_policy_on_show_only(open_with, labelled, onnx_in_this_process):
    app = labelled(open_with("all").button, "Make an ONNX model").click().run(timeout=120)
    assert offers(app, "policy.onnx")
    labelled(app.number_input, "Correct, %").set_value(80).run()
    assert not offers(app, "policy.onnx")


def test_a_run_is_shown_again_by_a_rule(open_page, run, summary):
    query, ruled = {"split": "many", "also": RULE}, run.with_rule(RULE)
    usual, twin = at_stops(open_page("curves", **query)).items()
    assert twin[0] == "Logits + rule (by expected recall)"
    assert twin[1][0.3]["recall"] == value_text(ruled.at(0.3)["recall"]) != usual[1][0.3]["recall"]
    areas = [f"{100 * one.summary()['AC']:.1f}" for one in (run, ruled)]
    assert [text[:4] for text in summary(open_page("compare", **query))["AC"]] == areas
    for page in ("examples", "hierarchy"):
        app = open_page(page, run="logits ruled", **query)
        assert not (app.error)
        assert not (app.warning)


def test_the_twins_of_seeds_are_a_group_of_their_own(open_page, rivals, summary):
    titles = summary(open_page("compare", also="climbing")).iloc[:, 0].tolist()
    assert [title.split(" (")[0] for title in titles if "Seed" in title] == ["Seeded", "Seeded + rule"]


def test_a_run_with_only_its_fronts_says_that_the_scores_are_needed(open_page, project, messages):
    project.add_evaluations({"Fronts": project.evaluate("logits")})
    app = open_page("curves", also=RULE)
    assert "Fronts: This run can't serve the rule expected_recall" in messages(app.error)
    assert len(at_stops(app)) == 3
    app = open_page("deploy", run="fronts", **{"deploy.promise": "ranks"})
    assert "has only its fronts" in messages(app.error)
    app = open_page("deploy", run="fronts", **{"deploy.promise": "all", "deploy.rule": "yes"})
    assert "expected recall needs the scores" in messages(app.caption)
    assert "under the rule" not in messages(app.success)


def test_a_run_whose_own_name_ends_like_a_twins_keeps_it(open_page, project):
    manifest = project.folder / "hierviz.toml"
    manifest.write_text(manifest.read_text("utf-8").replace("runs.logits", 'runs."a ruled"'), "utf-8")
    assert "a ruled" in project.runs
    assert list(at_stops(open_page("curves"))) == ["Logits"]
