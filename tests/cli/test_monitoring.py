"""`hierviz monitor` and `hierviz audit`."""

import json

import numpy as np
import pandas as pd
import pytest

from hierviz.cli import monitor
from hierviz.deployment import deploy, partition
from tests.deployment.populations import evaluated, population


@pytest.fixture
def hierviz(tmp_path, monkeypatch, command):
    """Runs a command where there is a policy. In moved.npy, the model is less sure in the south."""
    monkeypatch.chdir(tmp_path)
    deploy(partition(evaluated(*population())), 0.9, among="answered").save_policy("policy.json")
    scores = population(1, 2000)[0]
    np.save("same.npy", scores)
    scores[1000:] = 0.8 * scores[1000:] + 0.2 / 6
    np.save("moved.npy", scores)
    pd.DataFrame({"id": range(2000), "site": np.repeat(["north", "south"], 1000)}).to_csv(
        "sites.csv", index=False
    )
    return command


def test_the_status_is_the_verdict(hierviz):
    status, out, _ = hierviz("monitor policy.json same.npy")
    assert (status, "look as they did" in out) == (0, True)
    status, out, _ = hierviz("monitor policy.json moved.npy --examples sites.csv --by site --json")
    verdicts = [(row["value"], row["verdict"]) for row in json.loads(out)["verdicts"]]
    assert (status, verdicts) == (1, [(None, "moved"), ("north", "quiet"), ("south", "moved")])
    assert hierviz("monitor policy.json moved.npy --min-shift 0.9")[0] == 0


def test_no_failure_passes_for_an_alarm(hierviz, monkeypatch):
    status, _, err = hierviz("monitor policy.json same.npy --by site")
    assert (status, "--examples" in err) == (2, True)
    assert hierviz("monitor policy.json lost.npy")[0] == 2
    monkeypatch.setattr(monitor, "monitor", lambda *_, **__: 1 / 0)
    status, _, err = hierviz("monitor policy.json same.npy")
    assert (status, "ZeroDivisionError" in err) == (2, True)


def test_a_sheet_goes_out_and_comes_back(hierviz):
    status, out, _ = hierviz("audit policy.json same.npy --examples sites.csv -o sheet.csv --json")
    rows = pd.read_csv("sheet.csv")
    assert (status, json.loads(out)["plan"][0]["drawn"], rows.columns[1]) == (0, len(rows), "site")
    assert hierviz("audit policy.json same.npy --examples sites.csv")[1].count("\n") == len(rows) + 1

    rows.assign(true_class=rows["answer"]).to_csv("right.csv", index=False)
    status, out, _ = hierviz("audit policy.json --sheet right.csv")
    assert (status, "the promise of 90% holds" in out) == (0, True)
    rows.assign(checked="lion").to_csv("wrong.csv", index=False)
    status, out, _ = hierviz("audit policy.json --sheet wrong.csv --read-sheet label=checked --json")
    assert (status, json.loads(out)["table"][0]["verdict"]) == (1, "broken")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "either SCORES"),
        ("same.npy --sheet sites.csv", "either SCORES"),
        ("--sheet sites.csv --seed 3", "--seed is for drawing"),
        ("--sheet sites.csv", "no column"),
        ("same.npy -o sites.csv", "there already"),
        ("same.npy --json", "--output"),
    ],
)
def test_an_audit_that_cannot_be_done(hierviz, line, cause):
    status, _, err = hierviz(f"audit policy.json {line}")
    assert (status, cause in err) == (2, True)
