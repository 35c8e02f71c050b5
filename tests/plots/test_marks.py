"""Marks name a user's columns, and a run may have several."""

import numpy as np
import pandas as pd
import pytest

import hierviz
from hierviz import plots
from hierviz.comparison import Comparison
from hierviz.plots.gaps import plot_gaps

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
COLUMN = "<b>visit %{x}"


@pytest.fixture(scope="module")
def runs(animals):
    classes, table = ["owl", "jay", "cat", "dog"], pd.DataFrame({COLUMN: np.arange(40) % 20})
    options = {"classes": classes, "parametrisation": "flat_softmax", "examples": table, "pool_by": COLUMN}
    one, two = (
        hierviz.evaluate(animals, scores, classes * 10, allowed=classes, **options)
        for scores in np.random.default_rng(0).normal(size=(2, 40, 4))
    )
    return {"One": one, "An ensemble of two": hierviz.ensemble([one, two])}


@pytest.mark.parametrize(
    "draw",
    [
        plots.plot_curves,
        lambda runs: plots.plot_rules(runs, "leaf"),
        lambda runs: plots.plot_ladders(runs, 0),
        lambda runs: plots.plot_depths(runs["One"]),
        lambda runs: plots.plot_comparison(Comparison(runs), multiples=True),
        lambda runs: plots.plot_splits({"Test": Comparison(runs)}),
        lambda runs: plot_gaps(Comparison(runs), None, "AC", None),
    ],
)
def test_a_column_in_a_mark_stays_text(runs, draw):
    text = str(draw(runs).to_dict())
    assert "pooled by &lt;b&gt;visit %&#123;x}" in text
    assert "<b>visit" not in text


def test_long_marks_leave_room_for_the_figure(runs):
    lines = plots.plot_ladders(runs, 0).layout.yaxis.ticktext[1].split("<br>")
    assert lines[:2] == ["An ensemble of two", "(mean of 2) (allowed classes)"]
