"""Links that a release made still set the same controls."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hierviz.training import add_features
from tests.ui.scripts import sent, slider_value

RELEASES = Path(__file__).parents[1] / "releases"
LINKS = [link for path in RELEASES.glob("*/links.json") for link in json.loads(path.read_text("utf-8"))]


@pytest.fixture
def every_choice(project, files):
    """Two splits, seeds, a sweep, groups of examples and features."""
    logits, labels = np.load(files / "logits.npy"), pd.read_csv(files / "labels.csv")
    table = labels.assign(site=["north", "south", "east"] * 100)
    shared = {"classes": files / "classes.txt", "parametrisation": "flat_softmax", "examples": table}
    for split in ("test", "other"):
        project.add_runs({"Logits": files / "logits.npy"}, labels, split=split, **shared)
        for title, alpha, group in (("B", 1, None), ("C", 2, "Seeds"), ("D", 2, "Seeds")):
            settings = {"hyperparameters": {"alpha": alpha}, "group": group, "split": split}
            project.add_runs({title: logits / ord(title) * 50}, **shared, **settings)
    add_features(project, {"test": logits, "other": logits})


def as_in_a_link(value):
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:g}" if isinstance(value, int | float) else value


@pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
def test_every_parameter_sets_its_control(every_choice, open_page):
    for page, query in LINKS:
        app = open_page(page, **query)
        assert not app.error, query
        assert "Keep this view" not in [button.label for button in app.button], query
        for name, value in query.items():
            assert list(np.atleast_1d(app.query_params[name])) == list(np.atleast_1d(value))
            if name.startswith("rule."):
                assert app.checkbox(key=f"choice {name}").value == (value == "on")
            elif name == "threshold":
                assert slider_value(app) == float(value)
            elif name in ("example.id", "example.row"):
                assert any(f"{value}</b>" in part.proto.body for part in app.get("html"))
            elif name == "example.page":
                assert sent(app)["examples"]["values"][0][1] == str(50 * (int(value) - 1))
            elif name.startswith("run."):
                looked_into = open_page(page, **query | {"run": name.removeprefix("run.")})
                assert looked_into.session_state[f"choice {name}"] == value
            # With one device there is no control.
            elif name != "device":
                assert as_in_a_link(app.session_state[f"choice {name}"]) == value, name
