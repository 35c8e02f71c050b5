import numpy as np
import pytest

import hierviz
from hierviz import inspection
from hierviz.comparison import Comparison
from hierviz.comparison.verdicts import verdict
from tests.comparison.plain import best_with_recall

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


def answers_of(run, threshold):
    labels = inspection.example_table(run, 1)["label_id"]
    return hierviz.evaluate_answers(run.tree, run.predict(threshold), labels)


def plain_gap(point, run, y):
    means = point.at(0)
    return means[y] - best_with_recall(run, y, [min(means["recall"], run.curve().x.max())])[0]


@pytest.fixture(scope="module")
def runs(simulate):
    return simulate(np.random.default_rng(0), 300, [2, 3, 3.1])


@pytest.mark.parametrize("y", ["correct", "distance", "micro_precision"])
@pytest.mark.parametrize(("rival", "threshold"), [(1, 0.8), (0, 0.3), (1, 0)], ids=["within", "near", "past"])
def test_the_interval_is_that_of_resampling_both_runs_by_hand(runs, rival, threshold, y):
    point, random = answers_of(runs[rival], threshold), np.random.default_rng(7)
    comparison = Comparison({"model": runs[0], "rival": point}, metrics=[y])
    found = comparison.differences(resamples=40, seed=7).at_same_recall(y).loc["rival"]
    draws = [random.integers(300, size=300) for _ in range(40)]
    gaps = [plain_gap(point.subset(draw), runs[0].subset(draw), y) for draw in draws]
    expected = point.at(0)["recall"], plain_gap(point, runs[0], y), *np.quantile(gaps, [0.025, 0.975])
    assert found.tolist() == pytest.approx([*expected, min(expected[0], runs[0].curve().x.max())])


def test_the_point_may_be_the_baseline(runs):
    both = {"model": runs[0], "rival": answers_of(runs[1], 0.8)}
    one, other = (Comparison(both, baseline=title).differences(resamples=40) for title in both)
    recall, gap, low, high, _ = one.at_same_recall().loc["rival"]
    assert other.at_same_recall().loc["model"].tolist() == pytest.approx([recall, -gap, -high, -low, recall])
    assert one.in_words("rival") == (
        f"At its recall, {recall:.1%}, it is ahead of model by {100 * gap:.1f} points. That is significant."
    )
    assert f"the baseline, {recall:.1%}, it is behind rival by" in other.in_words("model")


def test_a_point_on_the_curve_is_no_better_than_it(runs):
    differences = Comparison({"model": runs[0], "own": runs[0].with_rule("majority")}).differences(
        resamples=40
    )
    _, gap, low, high, _ = differences.at_same_recall().loc["own"]
    assert low <= gap <= high == 0
    assert differences.in_words("own").endswith("That is not significant.")


def test_a_metric_that_rises_with_recall_is_read_at_that_recall(runs):
    point = hierviz.OperatingPoint("recall", 0.3)
    own = answers_of(runs[0], runs[0].threshold_at(point))
    comparison = Comparison({"model": runs[0], "own": own, "other": runs[1]}, metrics=["f1"])
    differences = comparison.differences(resamples=40)
    assert differences.at_same_recall("f1")["difference"]["own"] == 0
    ours, theirs = (run.at(run.threshold_at(point))["f1"] for run in runs[:2])
    assert differences.along_recall("other", "f1")["difference"][60] == pytest.approx(theirs - ours)


def test_a_curve_that_ends_sooner_counts_at_its_end_and_that_is_told(runs):
    differences = Comparison({"model": runs[0], "rival": answers_of(runs[1], 0)}).differences(resamples=40)
    recall, gap, _, _, end = differences.at_same_recall().loc["rival"]
    assert differences.in_words("rival") == (
        f"The curve of model ends at {end:.1%}, short of its recall, {recall:.1%}. Going by that end, it is "
        f"ahead of model by {100 * gap:.1f} points. That is significant."
    )


def test_seeds_are_averaged_on_both_sides_and_two_curves_have_no_row(runs):
    points = [answers_of(run, 0.85) for run in runs[1:]]
    comparison = Comparison({"model": runs[:2], "rival": points, "curve": runs[2]})
    table = comparison.differences(resamples=40).at_same_recall()
    recall, correct = (np.mean([point.at(0)[name] for point in points]) for name in ("recall", "correct"))
    theirs = np.mean([curve.y[curve.x >= recall].max() for curve in (run.curve() for run in runs[:2])])
    assert table.index.tolist() == ["rival"]
    assert table.iloc[0, :2].tolist() == pytest.approx([recall, correct - theirs])


def verdict_on(**runs):
    comparison = Comparison(runs)
    return verdict(comparison, comparison.differences(resamples=40))


def test_a_point_is_never_said_to_lose_by_its_area(runs):
    rival, area = answers_of(runs[1], 0.8), f"{runs[0].summary()['AC']:.1%}"
    opening = f"model has an AC of {area}. Recall for recall, the baseline is clearly"
    assert (
        verdict_on(model=runs[0], rival=rival) == f"{opening} less often correct than rival (given answers)."
    )
    assert verdict_on(rival=rival, model=runs[0]) == f"{opening} more often correct than model."
    both = verdict_on(strong=runs[1], weak=runs[0], rival=answers_of(runs[1], 1))
    assert both.startswith("Of the curves, strong")
    assert both.endswith("Its lead over each other curve is significant.")


def test_points_alone_are_judged_by_their_f1(runs):
    bold, shy = answers_of(runs[1], 0), answers_of(runs[1], 0.9)
    expected = f"bold (given answers) has the highest Majority F1, {bold.at(0)['f1']:.1%}. Its lead over the"
    assert verdict_on(shy=shy, bold=bold).startswith(expected)
