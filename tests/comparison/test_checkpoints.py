import numpy as np
import pytest

from hierviz import InputError, Metric
from hierviz.comparison import Checkpoints

pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


@pytest.fixture(scope="module")
def runs(simulate):
    """From the weakest to the strongest."""
    return simulate(np.random.default_rng(0), 300, [0.5, 1.5, 2.5, 4])


def test_the_table_has_the_mean_of_the_seeds_at_each_step(runs):
    series = Checkpoints({np.int64(20): runs[2:], 3: runs[:2]})
    areas = np.array([run.summary()["AC"] for run in runs]).reshape(2, 2)
    assert series.table().index.tolist() == [3, 20]
    assert series.table()["AC"].tolist() == pytest.approx(areas.mean(1))
    assert series.spread()["AC"].tolist() == pytest.approx(areas.std(1, ddof=1))
    assert series.warnings == []
    assert repr(series) == "<Checkpoints: 2 steps, from 3 to 20>"


@pytest.mark.parametrize(("figure", "word"), [("AC", "highest"), ("R@90C", "highest"), ("hAURC", "lowest")])
def test_the_best_is_the_strongest_whichever_way_the_figure_runs(runs, figure, word):
    series = Checkpoints({0: runs[0], 1000: runs[3], 2000: runs[1]})
    best, last = runs[3].summary()[figure], runs[1].summary()[figure]
    assert series.best(figure) == 1000
    assert series.in_words(figure) == (
        f"{figure} is {word} at step 1,000, with {best:.1%}. At the last, 2,000, it is {last:.1%}. The best "
        "is chosen on the examples shown, so its figure is optimistic. Report it on another split."
    )


def test_the_best_step_has_the_best_mean_and_not_the_best_seed(runs):
    assert Checkpoints({1: [runs[0], runs[3]], 2: [runs[2], runs[2]]}).best() == 2


def test_of_equals_the_earliest_is_the_best(runs):
    assert Checkpoints({9: runs[1], 4: runs[1], 1: runs[0]}).best() == 4


def test_a_figure_with_no_value_is_never_the_best(runs, simulate):
    # Cut off above 0.5, a curve has no majority F1.
    (cut,) = simulate(np.random.default_rng(0), 300, [6], min_threshold=0.7)
    series = Checkpoints({1: cut, 2: runs[0], 3: runs[1], 4: [cut, runs[3]]})
    assert series.best("majority_F1") == 3
    assert "(partial). At the last, 4, it is n/a" in series.in_words("majority_F1")
    assert Checkpoints({1: cut}).best("majority_F1") is None
    assert Checkpoints({1: cut}).in_words("majority_F1") == "Majority F1 has no value at any step (partial)."


def test_further_levels_and_metrics_can_choose_the_best(runs):
    far = Metric("far", "Far", "Over two edges away.", lambda o: o.distance() > 2, higher_is_better=False)
    series = Checkpoints({1: runs[0], 2: runs[3], 3: runs[1]}, levels=[0.8], metrics=[far])
    assert (series.best("R@80C"), series.best("far_at_leaf")) == (2, 2)
    with pytest.raises(InputError, match="Choose from: AP, AC, R@80C"):
        series.best("R@90C")


def test_steps_that_are_unlike_are_warned_of(runs, simulate):
    (elsewhere,) = simulate(np.random.default_rng(1), 300, [2])
    unpaired, uneven = Checkpoints({1: runs[:2], 2: runs[2:], 3: elsewhere}).warnings
    assert (unpaired.code, uneven.code) == ("unpaired", "uneven_seeds")
    assert "at step 3 were measured on other examples" in unpaired
    assert "fewer than 2 seeds at step 3" in uneven


@pytest.mark.parametrize("step", ["Epoch 1", "1", 1.5, -1, True, None, 10**30])
def test_a_step_is_a_whole_number(runs, step):
    with pytest.raises(InputError, match="Give a whole number"):
        Checkpoints({step: runs[0], 7: runs[1]})


def test_only_evaluations_by_step_are_taken(runs):
    for given in ({}, runs, {1: []}, {1: runs[0].predictions}, {1: "run.hierviz"}):
        with pytest.raises(InputError, match="Give evaluations by step"):
            Checkpoints(given)
