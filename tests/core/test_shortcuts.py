"""The shortcuts give the fronts of the whole table, to the last bit."""

from unittest.mock import patch

import numpy as np
import pytest
import torch

import hierviz
from hierviz.core.class_set import ClassSet
from hierviz.core.columns import ids_of
from hierviz.core.engine import Engine, Hardware
from hierviz.core.readout import Readout
from hierviz.core.shortcuts import Descent, HeavyNodes
from tests.core.test_engine import fronts_of

RANDOM = np.random.default_rng(0)
# Leaves at many depths, single children, and families that are added up in one, two and three stages.
TREE = hierviz.Hierarchy.from_parents([-1, *RANDOM.integers(np.arange(1, 400)), *[1] * 1100, *[2] * 33])
BELOW_ROOT = RANDOM.permutation(np.arange(1, len(TREE)))
INNER = [TREE.ids[node] for node in range(1, 400, 3)]
LEAVES = list(ids_of(TREE, TREE.leaves))


@pytest.fixture(params=["flat_softmax", "conditional_softmax", "conditional_sigmoid"])
def name(request):
    return request.param


@pytest.fixture
def columns(name):
    return BELOW_ROOT[np.isin(BELOW_ROOT, TREE.leaves)] if name == "flat_softmax" else BELOW_ROOT


@pytest.fixture
def scores(columns):
    return 3 * torch.randn(60, len(columns), generator=torch.Generator().manual_seed(0))


@pytest.fixture
def compare(name, columns, monkeypatch):
    """Checks the fronts against those without a shortcut, and says whether one gave them."""

    def check(scores, most_share=1, failed=None, columns=columns, **settings):
        readout = Readout(
            parametrisation=name, class_set=ClassSet(TREE), columns=ids_of(TREE, columns), **settings
        )
        for shortcut in (Descent, HeavyNodes):
            monkeypatch.setattr(shortcut, "most_share", most_share)
        engine, batches = Engine(readout, Hardware("cpu", batch_size=25)), []
        work = engine.best_of_groups
        monkeypatch.setattr(engine, "best_of_groups", lambda theta: batches.append(theta) or work(theta))
        found = fronts_of(engine, scores, failed=failed)
        with patch("hierviz.core.engine.shortcut_for", return_value=None):
            assert found == fronts_of(Engine(readout, Hardware("cpu")), scores, failed=failed)
        return not batches

    return check


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32, torch.float64])
@pytest.mark.parametrize("settings", [{}, {"temperature": 2.3}, {"min_threshold": 0.3}])
def test_the_fronts_are_the_same(compare, scores, dtype, settings):
    assert compare(scores.to(dtype), **settings)


def test_ties_masks_and_extremes_give_the_same_fronts(compare, scores):
    scores = scores.round()
    scores[:20] = torch.where(scores[20:40] > 1, -torch.inf, scores[:20])
    scores[21], scores[22], scores[23:30], scores[30:40] = 0, 200, 100 * scores[23:30], scores[30:40].sign()
    assert compare(scores)


def test_a_row_with_every_class_masked_gives_the_same_front(compare, scores, name):
    scores[7] = -torch.inf
    assert compare(scores) == (name != "flat_softmax")


def test_chosen_candidates_give_the_same_fronts(compare, scores):
    wide = [id for id in INNER if TREE.child_counts[TREE.ids.index(id)] > 1]
    assert compare(scores, candidates=(*LEAVES, *wide))


@pytest.mark.parametrize("candidates", [INNER, [*LEAVES[1:], *INNER], TREE.ids[1:]])
def test_candidates_that_it_does_not_suit_are_left_to_the_table(compare, scores, candidates):
    assert not compare(scores, candidates=tuple(candidates))


@pytest.mark.parametrize("name", ["flat_softmax"])
def test_a_flat_model_with_other_columns_than_one_for_each_leaf(compare, scores, columns):
    assert compare(torch.cat([scores, scores.flip(0)], 1), columns=np.tile(columns, 2))
    assert not compare(scores, columns=np.append(columns[1:], 1))
    assert compare(scores[:, :-1], columns=columns[columns != len(TREE) - 1])
    assert not compare(scores[:, ::2], columns=columns[::2])


def test_too_many_nodes_in_the_running_are_left_to_the_table(compare, scores):
    assert not compare(torch.full_like(scores, 200), most_share=0.1)


def test_a_row_that_failed_may_hold_anything(compare, scores):
    scores[7] = torch.nan
    assert not compare(scores, failed=np.arange(len(scores)) == 7)


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_a_bad_score_is_found_where_no_path_goes(compare, scores, columns, value):
    scores[7, columns == 1], scores[7, columns == 500] = -100, value
    with pytest.raises(hierviz.InputError, match="Row 7 "):
        compare(scores)
