"""A large run is sorted in bands and walked in blocks, which must change no point of its curve."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import hierviz
from hierviz.core.envelopes import envelopes_of
from hierviz.core.figures import figures_of
from hierviz.core.fronts import Fronts
from hierviz.core.metrics import METRICS
from hierviz.core.overview import Overview


@pytest.fixture(scope="module", params=["smooth", "tied", "weighted", "by a rule", "all at the root"])
def labelled(request):
    random = np.random.default_rng(0)
    tree = hierviz.Hierarchy.from_edges((f"n{node // 2}", f"n{node}") for node in range(2, 14))
    labels = random.integers(len(tree), size=60)
    logits = random.normal(size=(len(labels), len(tree.leaves))) * 2
    evaluation = hierviz.evaluate(
        tree,
        logits.round() * 30 if request.param == "tied" else logits,
        [tree.ids[node] for node in labels],
        parametrisation="flat_softmax",
        classes=[tree.ids[leaf] for leaf in tree.leaves],
        unseen=random.random(len(labels)) < 0.3,
        min_threshold=0.999999 if request.param == "all at the root" else 0,
    )
    found = (
        evaluation.with_rule("expected_recall") if request.param == "by a rule" else evaluation
    )._labelled
    weights = torch.tensor(random.exponential(size=len(labels)))
    return replace(found, weights=weights / weights.mean()) if request.param == "weighted" else found


pytestmark = pytest.mark.filterwarnings("ignore::hierviz.InputWarning")


@pytest.fixture
def in_blocks(monkeypatch):
    def shrunk(labelled):
        monkeypatch.setattr("hierviz.core.curves._AT_ONCE", 13)
        monkeypatch.setattr("hierviz.core.curves._ENTRIES_IN_A_BAND", 40)
        monkeypatch.setattr("hierviz.core.labelled._EXAMPLES_IN_A_PART", 17)
        return labelled.for_one_use()

    return shrunk


def test_each_point_is_the_mean_of_the_answers_at_its_threshold(labelled, in_blocks):
    labelled = in_blocks(labelled)
    fronts, ceilings = labelled.fronts, labelled.steps.ceilings
    assert ceilings[1:].tolist() == fronts.ceilings[fronts.nodes != 0].unique().flip(0).tolist()
    for point, floor in enumerate([*ceilings[1:].tolist(), fronts.min_threshold]):
        passed = torch.bincount(fronts.examples()[fronts.ceilings > floor], minlength=len(fronts))
        entries = fronts.offsets[:-1] + (passed - 1).clamp(min=0)
        assert torch.equal(fronts.entries_at(floor), entries)
        expected = labelled.weighted(METRICS["f1"](labelled.outcomes_of(fronts.nodes[entries]))).mean()
        assert float(labelled.means("f1")[point]) == pytest.approx(float(expected), abs=1e-12)


def test_the_figures_are_those_of_the_whole_curve(labelled, in_blocks):
    figures = figures_of(in_blocks(labelled))
    recall, correct, precision, specificity = map(
        labelled.for_one_use().means, ("recall", "correct", "precision", "specificity")
    )
    expected = {
        "AC": envelopes_of(recall, correct, correct)[0],
        "AP": envelopes_of(recall, precision, precision)[0],
        "R@90C": recall[correct >= 0.9].max(),
        "hAURC": torch.trapezoid(1 - correct, specificity),
    }
    for name, value in expected.items():
        assert figures[name] == pytest.approx(float(value), abs=1e-14)


def test_blocks_change_no_bit_of_an_overview_s_points(labelled, in_blocks):
    whole = Overview.of(labelled)
    blocked = Overview.of(in_blocks(labelled))
    for name in ("ceilings", "floors", "table", "envelopes"):
        np.testing.assert_array_equal(getattr(blocked, name), getattr(whole, name))
    assert blocked.figures == pytest.approx(whole.figures, abs=1e-14, nan_ok=True)
    assert blocked.at_leaf == pytest.approx(whole.at_leaf, abs=1e-14, nan_ok=True)


def test_parts_join_to_the_whole_though_only_a_later_one_has_dials(labelled):
    fronts = labelled.fronts
    first, second, third = map(fronts.take, torch.arange(len(fronts)).tensor_split(3))
    joined = Fronts.joined([first, replace(second, dials=second.ceilings / 2), third])
    for name in ("offsets", "nodes", "confidences", "leaves", "leaf_confidences"):
        assert torch.equal(getattr(joined, name), getattr(fronts, name))
    assert torch.equal(joined.ceilings, torch.cat([first.ceilings, second.ceilings / 2, third.ceilings]))
