"""The shortcut for conditional parametrisations gives the fronts of the whole table, to the last bit."""

import numpy as np
import pytest
import torch

import hierviz
from hierviz.core.class_set import ClassSet
from hierviz.core.columns import ids_of
from hierviz.core.descent import Descent
from hierviz.core.engine import Engine, Hardware
from hierviz.core.readout import Readout
from tests.core.test_engine import fronts_of

pytestmark = pytest.mark.parametrize("name", ["conditional_softmax", "conditional_sigmoid"])
RANDOM = np.random.default_rng(0)
# Leaves at many depths, single children, and families that are added up in one, two and three stages.
TREE = hierviz.Hierarchy.from_parents([-1, *RANDOM.integers(np.arange(1, 400)), *[1] * 1100, *[2] * 33])
COLUMNS = RANDOM.permutation(np.arange(1, len(TREE)))
INNER = [TREE.ids[node] for node in range(1, 400, 3)]
LEAVES = list(ids_of(TREE, TREE.leaves))


def logits(rows=60):
    return 3 * torch.randn(rows, len(COLUMNS), generator=torch.Generator().manual_seed(0))


@pytest.fixture
def compare(name, monkeypatch):
    """Checks the fronts against those without a descent, and says whether one gave them."""

    def check(scores, most_read=1, failed=None, **settings):
        readout = Readout(
            parametrisation=name, class_set=ClassSet(TREE), columns=ids_of(TREE, COLUMNS), **settings
        )
        monkeypatch.setattr("hierviz.core.descent._MOST_READ", most_read)
        engine, batches = Engine(readout, Hardware("cpu")), []
        work = engine.best_of_groups
        monkeypatch.setattr(engine, "best_of_groups", lambda theta: batches.append(theta) or work(theta))
        found = fronts_of(engine, scores, failed=failed)
        monkeypatch.setattr(Descent, "best_of_groups", lambda *_: None)
        assert found == fronts_of(Engine(readout, Hardware("cpu")), scores, failed=failed)
        return not batches

    return check


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32, torch.float64])
@pytest.mark.parametrize("settings", [{}, {"temperature": 2.3}, {"min_threshold": 0.3}])
def test_the_fronts_are_the_same(compare, dtype, settings):
    assert compare(logits().to(dtype), **settings)


def test_ties_masks_and_extremes_give_the_same_fronts(compare):
    scores = logits().round()
    scores[:20] = torch.where(logits(20).flip(1) > 1, -torch.inf, scores[:20])
    scores[20], scores[21], scores[22], scores[23:30] = -torch.inf, 0, 200, 100 * scores[23:30]
    assert compare(scores)


def test_chosen_candidates_give_the_same_fronts(compare):
    wide = [id for id in INNER if TREE.child_counts[TREE.ids.index(id)] > 1]
    assert compare(logits(), candidates=(*LEAVES, *wide))


@pytest.mark.parametrize("candidates", [INNER, [*LEAVES[1:], *INNER], TREE.ids[1:]])
def test_candidates_that_it_does_not_suit_are_left_to_the_table(compare, candidates):
    assert not compare(logits(), candidates=tuple(candidates))


def test_too_many_nodes_in_the_running_are_left_to_the_table(compare):
    assert not compare(torch.full((5, len(COLUMNS)), 200.0), most_read=0.1)


def test_a_row_that_failed_may_hold_anything(compare):
    scores = logits()
    scores[7] = torch.nan
    assert not compare(scores, failed=np.arange(len(scores)) == 7)


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_a_bad_score_is_found_where_no_path_goes(compare, value):
    scores = logits()
    scores[7, COLUMNS == 1], scores[7, COLUMNS == 500] = -100, value
    with pytest.raises(hierviz.InputError, match="Row 7 "):
        compare(scores)
