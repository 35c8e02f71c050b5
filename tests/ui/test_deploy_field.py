"""The Deploy page's monitoring and audit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz.cli.main import main
from hierviz.deployment import deploy, draw_audit, monitor, partition, read_audit
from hierviz.project.runs import RunOnSplit
from hierviz.ui.deploy import export
from tests.field import BY_SITE, Field
from tests.ui.scripts import chart, click_row, columns, finding, sent

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
SITES = pd.DataFrame({"id": [f"new{n}" for n in range(900)], "site": np.repeat(["**a**", "b", "c"], 300)})


@pytest.fixture
def scores(project, files):
    """Of the split "field", which has no labels. At the site "c" the model is less sure."""
    scores = np.tile(np.load(files / "logits.npy"), (3, 1))
    scores[600:] /= 3
    reading = {"classes": files / "classes.txt", "parametrisation": "flat_softmax"}
    project.add_runs({"Logits": scores}, split="field", examples=SITES, **reading)
    return scores


@pytest.fixture
def open_with(open_page, scores):
    return lambda **query: open_page("deploy", **{"deploy.promise": "all", "split.monitor": "field"} | query)


def policy_of(project, **division):
    return deploy(partition(project.evaluate("logits"), **division)).policy()


def test_nothing_is_read_until_a_split_is_chosen(open_with, labelled, monkeypatch):
    monkeypatch.setattr(RunOnSplit, "predictions", lambda *_, **__: pytest.fail("It was read."))
    app = open_with(**{"split.monitor": ""})
    assert labelled(app.selectbox, "Check the policy on").options[1:] == ["field"]
    assert labelled(app.selectbox, "Report on").options == ["The rest of this split"]
    assert "monitoring" not in sent(app)


@pytest.mark.parametrize("fits", [False, True])
def test_the_page_says_what_the_library_does(open_with, project, scores, messages, fits):
    app = open_with(**{"example.monitor": "site", "deploy.temperature": "yes" if fits else "no"})
    found = monitor(policy_of(project, fit_temperature=fits), scores, examples=SITES, by="site")
    assert found._findings[0].sentences[0] in messages(app.warning)
    table = columns(app, "monitored")
    assert (table["site"], table["Verdict"]) == (
        ["All", "c", "**a**", "b"],
        ["Moved", "Moved", "Quiet", "Quiet"],
    )
    click_row(app, "monitored", 1)
    assert found._findings[3].sentences[0] in messages(app.warning)
    (moved, *_) = (
        trace for trace in chart(app, "monitoring")["data"] if trace.get("name") == "Now, and moved"
    )
    assert moved["x"][0] == found.shares.query("value == 'c' and share == 'no answer'")["after"].item()


def test_a_sheet_from_the_library_is_read_on_the_page(open_with, project, scores, messages):
    policy, app = policy_of(project), open_with()
    sheet = draw_audit(policy, scores, examples=SITES)
    assert sheet._sentences[0] in messages(app.caption)
    rows = sheet.rows.assign(true_class="tiger")
    app.file_uploader[0].set_value([("filled.csv", rows.to_csv(index=False).encode(), "text/csv")]).run()
    assert read_audit(policy, rows)._sentences[0] in messages(app.error)
    app.number_input(key="choice deploy.target").set_value(90.0).run()
    assert "drawn for another policy" in messages(app.error)


def test_a_split_with_no_labels_leads_to_monitoring_it(open_with, messages):
    app = open_with(split="field", **{"split.monitor": ""})
    assert finding(app).startswith("Calibrating needs labels, and field has none.")
    next(button for button in app.button if "and monitor" in button.label).click().run()
    assert "have moved since calibration" in messages(app.warning)


def test_an_ensembles_members_are_named_in_their_order(open_page, rivals, messages):
    rivals.combine_runs("Both", ["seed-2", "logits"])
    app = open_page("deploy", runs="both", **{"deploy.promise": "all"})
    assert "confidences of 'Seed 2' and 'Logits'" in messages(app.markdown)


@pytest.mark.parametrize("options", [{}, BY_SITE, {"pool_by": "sequence"}])
@pytest.mark.parametrize("count", [1, 2])
def test_the_code_that_the_page_offers_gives_the_runs_answers(options, count, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    field, names = Field.of(200), ["flat_softmax", "deep_rtc"][:count]
    given = {f"scores_{n}" if count > 1 else "scores": field.scores(name) for n, name in enumerate(names, 1)}
    runs = [field.evaluate(name, one, **options) for name, one in zip(names, given.values(), strict=True)]
    run = hierviz.ensemble(runs) if count > 1 else runs[0]
    deployment = deploy(partition(run), 0.9)
    deployment.save_policy("policy.json")
    expected = run.predict(deployment.threshold).tolist()

    scope = given | {"sites": field.table["site"].tolist(), "table": field.table}
    exec(export._python(deployment.policy()), scope)
    assert list(scope["answers"]["node"] if "pool_by" in options else scope["answers"]) == expected

    field.table.to_csv("examples.csv", index=False)
    for name, one in given.items():
        np.save(name, one.numpy())
    inputs = export._inputs(deployment.policy()).split()
    assert main(["predict", "policy.json", *inputs, "--output", "answers.csv"]) == 0
    assert pd.read_csv("answers.csv")["node"].tolist() == expected
    assert main(["monitor", "policy.json", *inputs]) == 0


def test_a_policys_columns_are_listed_by_name_from_the_root():
    tree = replace(hierviz.Hierarchy.from_edges([("r", "a"), ("r", "b")]), names=("Life", "Owl", "Cat"))
    options = {"classes": ["r", "a", "b"], "parametrisation": "ps_softmax"}
    run = hierviz.evaluate(tree, [[0.0, 9.0, 0.0]] * 200, ["a"] * 200, **options)
    policy = deploy(partition(run), 0.9).policy()
    assert "in this order: 'Life', 'Owl', 'Cat'." in export._contents(policy, [], is_limited=False)
