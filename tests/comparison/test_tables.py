import io

import numpy as np
import pandas as pd
import pytest

from hierviz import InputError, Metric, evaluate_answers
from hierviz.comparison import Comparison, curve_points, table_text
from hierviz.comparison.cells import difference_tables, figure_cells
from hierviz.comparison.tables import summary_cells
from hierviz.comparison.verdicts import verdict
from hierviz.inspection import example_table
from tests.tex import assert_fits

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
    assert said(runs | {"Twin": runs["Strong"]}, "Weak") == (
        f"{said(runs, 'Weak')} Its lead over the next best, Twin, is not tested here."
    )
    assert said(runs | {"Twin": runs["Weak"]}, "Weak") == said(runs, "Weak")
    assert said(runs, "Strong") == f"{first} over each run below is significant."
    assert said({"Twin": runs["Strong"], **runs}, "Strong") == (
        f"{first} is not significant over Twin. Over each of the others below, it is."
    )


def test_latex_has_an_arrow_where_lower_is_better(runs):
    comparison = Comparison(runs, metrics=["distance"])
    # Mistake severity, hAURC, and the distance at 0.5 and at the leaf.
    assert table_text(comparison, "latex").count(r"\downarrow") == 4
    assert table_text(comparison, "latex", comparison.differences(resamples=20)).count(r"\downarrow") == 8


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


@pytest.fixture(scope="module")
def with_points(simulate):
    """A curve; a point that is better at its recall; and one beyond the curve's end."""
    weak, strong = simulate(np.random.default_rng(0), 300, [2, 4])
    edges = Metric(
        "edges",
        "Edges_*",
        "To the label, if wrong.",
        lambda o: o.distance() * (o.counted != o.common),
        is_fraction=False,
        higher_is_better=False,
    )
    near = evaluate_answers(weak.tree, strong.predict(0.9), example_table(weak, 1)["label_id"])
    runs = {"Curve": weak, "Near": near, "Far": strong.with_rule("leaf")}
    comparison = Comparison(runs, metrics=[edges, "micro_f1"])
    return comparison, comparison.differences(resamples=50)


def test_the_gap_at_the_same_recall_is_in_every_form(with_points):
    comparison, differences = with_points
    recall, gap, low, high, _ = 100 * differences.at_same_recall().loc["Near"]
    _, cells = difference_tables(differences)
    near, far = cells.text.to_numpy().tolist()
    assert near[:2] == [f"{recall:.1f}", f"{gap:+.1f} [{low:+.1f}, {high:+.1f}]"]
    assert far[0] == "{0:.1f} (curve: {4:.1f})".format(*100 * differences.at_same_recall().loc["Far"])
    # One is above the curve's and the other below, and fewer edges are better.
    assert (differences.at_same_recall("edges")["high"]["Near"] < 0, low > 0) == (True, True)
    assert cells.marks[["Recall", "Correct", "Edges_*"]].to_numpy().tolist() == [[0, 1, 1], [0, 1, 1]]

    for text in (
        *(table_text(comparison, form, differences) for form in ("markdown", "latex")),
        differences._repr_html_(),
    ):
        assert "Minus Curve, at the same recall" in text.replace("~", " ")
        assert f"{recall:.1f}" in text
    table = pd.read_csv(io.StringIO(table_text(comparison, "csv", differences)), index_col="run")
    for name in ("correct", "edges"):
        columns = ["same_recall", *(f"{name}_at_same_recall_{end}" for end in ("difference", "low", "high"))]
        assert table.loc["Near", [*columns, "curve_recall"]].tolist() == pytest.approx(
            differences.at_same_recall(name).loc["Near"].tolist()
        )


def test_further_metrics_have_columns_and_their_unit_is_told(with_points, tmp_path):
    comparison, differences = with_points
    markdown = table_text(comparison, "markdown", differences)
    assert r"| Edges\_\* at 0.5 |" in markdown
    assert markdown.count(r"but for mistake severity and Edges\_\*") == 2
    assert "A run that is one point has small areas" in markdown
    assert_fits(table_text(comparison, "latex", differences), tmp_path)


def test_a_table_takes_only_a_comparison_and_its_own_differences(with_points):
    comparison, differences = with_points
    with pytest.raises(InputError, match="Give a comparison"):
        table_text(comparison.runs, "latex")
    with pytest.raises(InputError, match="own differences"):
        table_text(Comparison({"Another": comparison.runs["Curve"]}), "latex", differences)
