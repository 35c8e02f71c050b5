import io

import numpy as np
import pandas as pd
import pytest

from hierviz.comparison import Comparison, curve_points, table_text
from hierviz.comparison.tables import figure_cells, summary_cells, verdict

# Simulated mistakes take no notice of the tree.
pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


@pytest.fixture(scope="module")
def runs(simulate):
    weak, strong = simulate(np.random.default_rng(0), 400, [1, 3])
    return {"Weak": weak, "Strong": strong}


def test_a_summary_is_written_as_a_comparison_is(runs):
    summary, compared = summary_cells(runs), figure_cells(Comparison(runs))
    shared = compared.text.columns.drop("Mistake severity")
    assert summary.text.columns.tolist() == ["Examples", *shared]
    assert summary.text[shared].equals(compared.text[shared])
    assert summary.marks[shared].equals(compared.marks[shared])


def test_the_verdict_follows_the_intervals(runs):
    def said(runs, baseline):
        comparison = Comparison(runs, baseline=baseline)
        return verdict(comparison, comparison.differences(resamples=100))

    gap, low, high = 100 * Comparison(runs).differences(resamples=100).table().loc["Strong", "AC"]
    first = f"Strong has the highest AC, {runs['Strong'].summary()['AC']:.1%}. Its lead"
    lead = f"{gap:.1f} points ({low:.1f} to {high:.1f})"
    assert said(runs, "Weak") == f"{first} over the baseline, {lead}, is significant."
    assert said(runs, "Strong") == f"{first} over each run below is significant."
    assert said({"Twin": runs["Strong"], **runs}, "Strong") == (
        f"{first} is not significant over Twin. Over each of the others below, it is."
    )


def test_a_lead_within_the_noise_is_not_called_significant(simulate):
    close = sorted(simulate(np.random.default_rng(0), 100, [2, 2]), key=lambda run: run.summary()["AC"])
    comparison = Comparison(dict(zip("ab", close, strict=True)))
    assert verdict(comparison, comparison.differences(resamples=200)).endswith("), is not significant.")


def test_latex_has_every_interval(runs):
    comparison = Comparison(runs)
    latex = table_text(comparison, "latex", comparison.differences(resamples=50))
    assert latex.count("{[}") == 9


def test_a_limit_on_answers_is_marked_in_every_export(runs, simulate, tree):
    (limited,) = simulate(np.random.default_rng(0), 400, [1], candidates=[tree.ids[1]])
    both = {"Free": runs["Weak"], "Few": limited}
    for name in ("markdown", "latex"):
        text = table_text(Comparison(both), name)
        assert "Few (answers limited)" in text
        assert text.count("limited") == text.count("In percent") == 1
    table = pd.read_csv(io.StringIO(table_text(Comparison(both), "csv")))
    assert table["answers_limited"].tolist() == [False, True]
    assert set(curve_points(both)["run"]) == {"Free", "Few (answers limited)"}
