"""What makes large runs quick: a grid of thresholds, and drawing in lots."""

import numpy as np
import pytest
import torch

from benchmarks.bootstrap import AWKWARD, TOO_FINE, grid_errors, intervals, lot_errors, simulated_pair
from hierviz.comparison import Comparison, bootstrap, comparisons
from hierviz.comparison.grid import FEWEST_FOR_GRID, would_show
from hierviz.core.figures import leaf_is_correct

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")

RESAMPLES = 100


@pytest.mark.parametrize("settings", AWKWARD.values(), ids=AWKWARD)
def test_the_grid_moves_no_end_by_a_tenth_of_the_width(settings):
    errors = grid_errors(simulated_pair(**settings), RESAMPLES)
    # Some error shows that the grid was used.
    assert 1e-4 < errors.max() < 0.1
    assert {"AP", "AC", "R@90C", "R@95C", "hAURC"} < set(errors["figure"].index)


@pytest.mark.parametrize("settings", TOO_FINE.values(), ids=TOO_FINE)
def test_nor_does_it_where_intervals_are_very_narrow(settings):
    assert grid_errors(simulated_pair(**settings), RESAMPLES).max() < 0.1


@pytest.mark.parametrize("rule", ["darts", "majority"])
def test_nor_does_it_under_a_rule(rule):
    runs = simulated_pair()
    assert 1e-4 < grid_errors(runs | {"other": runs["other"].with_rule(rule)}, RESAMPLES).max() < 0.1


@pytest.mark.parametrize("settings", [{"count": FEWEST_FOR_GRID - 1}, {"groups": 29}], ids=str)
def test_few_examples_or_groups_are_exact(settings):
    assert grid_errors(simulated_pair(**settings), 20).max() == 0


@pytest.mark.parametrize("rule", [None, "climbing"])
def test_runs_too_alike_for_the_grid_are_exact(monkeypatch, rule):
    runs = simulated_pair(noise=0.005)
    if rule:
        runs["other"] = runs["one"].with_rule(rule)
    assert grid_errors(runs, RESAMPLES).max() == 0
    monkeypatch.setattr(comparisons, "would_show", lambda *_: False)
    assert grid_errors(runs, RESAMPLES).max() > 0.1


def test_an_interval_as_narrow_as_rounding_is_not_left_to_the_grid():
    assert would_show(np.zeros(2), np.array([0.01, 1e-7]))
    assert not would_show(np.zeros(3), np.array([0.01, 0, np.nan]))


def test_runs_that_agree_do_not_differ_by_rounding():
    perfect = intervals(simulated_pair(strength=30, noise=3), 20).loc["figure"]
    assert (perfect.loc[["AP", "AC"]] == 0).all(axis=None)
    run = simulated_pair()["one"]
    same_leaves = intervals({"curve": run, "point": run.with_rule("majority")}, 20).loc["figure"]
    assert (same_leaves.loc["majority_F1"] == 0).all()


def test_lots_give_the_width_that_single_examples_give():
    count = 2 * bootstrap.MOST_LOTS + 123
    one, other = simulated_pair(count=count).values()
    gains = (leaf_is_correct(other._labelled) - leaf_is_correct(one._labelled)).numpy()
    assert 0 < lot_errors(gains).max() < 0.02
    # In the worst order, lots of neighbours would be far from independent.
    assert lot_errors(np.sort(gains)).max() < 0.02
    low, high = intervals({"one": one, "other": other}, 600).loc["figure"].loc["leaf_accuracy"]
    reach = 1.96 * gains.std() / np.sqrt(count)
    assert [low, high] == pytest.approx([gains.mean() - reach, gains.mean() + reach], abs=0.2 * reach)


def test_the_number_of_threads_changes_nothing():
    def table(threads):
        before = torch.get_num_threads()
        torch.set_num_threads(threads)
        try:
            return Comparison(simulated_pair()).differences(resamples=RESAMPLES).table()
        finally:
            torch.set_num_threads(before)

    assert table(1).equals(table(2))
