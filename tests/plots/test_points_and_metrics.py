"""Runs that are one point, and a user's own metrics, in Plotly's figures."""

import numpy as np
import pytest

import hierviz
from hierviz.comparison import Comparison, rule_curve
from hierviz.plots import plot_comparison, plot_curves, plot_differences, plot_rules, plot_splits
from hierviz.plots.comparisons import curves_note
from hierviz.plots.drawing import Axis, Dots, Line, Name, Panel, Series
from hierviz.plots.gaps import plot_gaps
from hierviz.plots.on_screen.labels import labels_in
from tests.plots.runs import answered, drawn, evaluated

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")
NEAR = hierviz.Metric("near", "<b>Near", "Within one edge.", lambda outcomes: outcomes.distance() <= 1)
THEIRS = "theirs (given answers)"


@pytest.fixture(scope="module")
def runs(animals):
    return {"ours": evaluated(animals, 0), "theirs": answered(animals, evaluated(animals, 1), 0.6)}


@pytest.mark.parametrize(
    "plot",
    [
        lambda runs: plot_curves(runs, threshold=0.8),
        lambda runs: plot_comparison(Comparison(runs), "correct", threshold=0.8),
        lambda runs: plot_comparison(Comparison(runs), multiples=True),
        lambda runs: plot_splits({"Test": Comparison(runs)}),
        plot_rules,
    ],
)
def test_given_answers_are_one_labelled_point(runs, plot):
    (point,) = [trace for trace in plot(runs).data if THEIRS in (trace.name or "")]
    means = runs["theirs"].at(0)
    assert (point.mode, point.text) == ("markers+text", ("theirs",))
    assert [*point.x, *point.y] == pytest.approx([means["recall"], means["correct"]])


def test_labels_keep_clear_of_the_curve_and_of_each_other(animals, runs):
    on_the_curve = answered(animals, runs["ours"], 0.6)
    figure = plot_curves({"ours": runs["ours"], "one": on_the_curve, "two": on_the_curve})
    # The curve falls from the top left to the bottom right.
    assert {trace.textposition for trace in figure.data[-2:]} == {"top right", "bottom left"}


@pytest.mark.parametrize(
    ("lines", "clear"),
    [
        # No corner of a line is near the point.
        ([[(0, 0), (1, 1)]], {"top left", "bottom right"}),
        ([[(0, 0.55), (1, 0.55)], [(0, 0.45), (1, 0.45)]], {"middle left", "middle right"}),
    ],
)
def test_a_label_keeps_clear_of_long_straight_stretches(lines, clear):
    series = Series(0, Name("theirs"), "black")
    dots = Dots(series, np.array([[0.5, 0.5]]), is_labelled=True)
    corners = Dots(series, np.array([[0.0, 0.0], [1.0, 1.0]]))
    parts = (dots, corners, *(Line(series, np.array(line, dtype=float)) for line in lines))
    assert labels_in(Panel(Axis("x"), Axis("y"), parts))[dots][1] in clear


def test_a_rule_with_one_answer_is_a_point_too(runs):
    (point,) = plot_curves({"leaf": runs["ours"].with_rule("leaf")}).data
    assert point.y == pytest.approx([runs["ours"].at_leaf()["correct"]])


def test_each_seed_of_given_answers_is_a_point(animals, runs):
    seeds = [runs["theirs"], answered(animals, evaluated(animals, 2), 0.6)]
    comparison = Comparison({"theirs": seeds})
    (points,) = plot_comparison(comparison, "precision").data
    assert points.y == pytest.approx([seed.at(0)["precision"] for seed in seeds])
    assert curves_note(comparison) == "A run with one answer for each example is a point."


def test_against_the_threshold_given_answers_are_level(runs):
    line, _ = drawn(plot_curves(runs, "threshold", "f1"), THEIRS)
    assert [*line.x, *line.y] == pytest.approx([0, 1, *[runs["theirs"].at(0.99)["f1"]] * 2])


@pytest.mark.parametrize(("baseline", "name", "sign"), [("ours", THEIRS, 1), ("theirs", "ours", -1)])
def test_a_points_difference_is_at_its_recall_with_its_interval(runs, baseline, name, sign):
    comparison = Comparison(runs, baseline=baseline)
    differences = comparison.differences(resamples=50)
    (point,) = drawn(plot_differences(comparison, differences), name, "y2")
    means, curve = runs["theirs"].at(0), runs["ours"].curve(y="precision")
    gap = sign * (means["precision"] - curve.y[curve.x >= means["recall"]].max())
    assert [*point.x, *point.y] == pytest.approx([means["recall"], gap])
    ends = [gap - point.error_y.arrayminus[0], gap + point.error_y.array[0]]
    assert ends == pytest.approx(differences.at_same_recall("precision").iloc[0][["low", "high"]].tolist())


def test_two_points_differ_at_the_recall_that_both_reach(animals, runs):
    bolder = answered(animals, runs["ours"], 0)
    comparison = Comparison({"bolder": bolder, "theirs": runs["theirs"]})
    (point,) = plot_differences(comparison, comparison.differences(resamples=50), "correct").data
    assert point.y == pytest.approx([runs["theirs"].at(0)["correct"] - bolder.at(0)["correct"]])
    assert 0 < point.x[0] <= runs["theirs"].at(0)["recall"] < bolder.at(0)["recall"]


def test_a_point_beyond_the_curves_end_is_marked_so(animals, runs):
    labels = ["cat", "dog", "owl", "jay"] * 50
    perfect = hierviz.evaluate_answers(animals, labels, labels)
    comparison = Comparison({"ours": runs["ours"], "perfect": perfect})
    (point,) = plot_differences(comparison, comparison.differences(resamples=20), "correct").data
    assert (point.name, point.x) == ("perfect (given answers) (past the curve's end)", (1,))


def test_a_users_metric_is_an_axis_and_its_title_stays_text(runs):
    ours = runs["ours"]
    figure = plot_curves(runs, NEAR, "correct")
    solid, dashed, *_ = drawn(figure, "ours")
    assert np.unique([*solid.x, *dashed.x]) == pytest.approx(np.unique(ours.curve(x=NEAR).x), abs=1e-6)
    assert drawn(figure, THEIRS)[0].x == pytest.approx([runs["theirs"].curve(x=NEAR).x[-1]])
    assert figure.layout.xaxis.title.text == "&lt;b&gt;Near"

    (point,) = plot_rules({"ours": ours}, "leaf", y=NEAR).data
    assert point.y == pytest.approx(rule_curve(ours, "leaf", y=NEAR)["near"].tolist())


def test_a_comparisons_further_metric_has_a_panel_and_a_figure_of_gaps(animals, runs):
    comparison = Comparison({"ours": runs["ours"], "other": evaluated(animals, 2)}, metrics=[NEAR])
    differences = comparison.differences(resamples=20)
    for figure, axis in ((plot_comparison(comparison), "y3"), (plot_comparison(comparison, "near"), "y")):
        assert drawn(figure, "ours", axis)[1].y[-1] == pytest.approx(runs["ours"].curve(y=NEAR).y[-1])
    (line,) = drawn(plot_differences(comparison, differences), "other", "y3")
    assert line.y == pytest.approx(differences.along_recall("other", NEAR)["difference"].tolist(), abs=1e-6)

    gaps = plot_gaps(comparison, differences, "near_area", None)
    assert sum(trace.x[1] for trace in gaps.data) == pytest.approx(
        100 * comparison.table()["near_area"].diff()["other"]
    )
    assert "<b>" not in gaps.layout.xaxis.title.text


def test_a_group_is_not_flattered_in_a_metric_that_improves_with_recall(animals):
    seeds = [evaluated(animals, seed) for seed in range(2)]
    line = plot_comparison(Comparison({"group": seeds}, metrics=["f1"]), "f1").data[-1]
    point = hierviz.OperatingPoint("recall", 0.1)
    assert line.y[20] == pytest.approx(np.mean([seed.at(seed.threshold_at(point))["f1"] for seed in seeds]))
    assert line.y[20] < line.y[-1]


def test_the_axes_of_a_lone_point_start_at_zero(runs):
    alone, beside = (plot_curves(shown).layout for shown in ({"theirs": runs["theirs"]}, runs))
    assert (alone.xaxis.rangemode, alone.yaxis.rangemode, beside.yaxis.rangemode) == (
        "tozero",
        "tozero",
        None,
    )
