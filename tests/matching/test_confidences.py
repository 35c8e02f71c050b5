import pytest
import torch

from hierviz import Confidences, InputError
from hierviz.core.parametrisations import PARAMETRISATIONS, Values

LOGIT_MODELS = [name for name, kind in PARAMETRISATIONS.items() if kind.takes is Values.LOGITS]


def scores_for(tree, name, *shape):
    width = next(iter(PARAMETRISATIONS[name].widths(tree)))
    return torch.randn(*shape, width, dtype=torch.float64, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize("name", LOGIT_MODELS)
def test_gradients_are_right(animals, name):
    assert torch.autograd.gradcheck(Confidences(animals, name), scores_for(animals, name, 3).requires_grad_())


@pytest.mark.parametrize("shape", [(), (0,), (2, 3)])
def test_leading_axes_are_kept(animals, shape):
    assert Confidences(animals, "ps_softmax")(scores_for(animals, "ps_softmax", *shape)).shape == (*shape, 6)


def test_masked_siblings_have_no_confidence(animals):
    theta = torch.tensor([0, 0, -torch.inf, -torch.inf, -torch.inf])
    assert Confidences(animals, "conditional_softmax")(theta).tolist() == [1, 0.5, 0.5, 0, 0, 0]


def test_a_missing_root_column_counts_as_zero(animals):
    module, theta = Confidences(animals, "deep_rtc"), scores_for(animals, "deep_rtc", 2)
    theta[:, 0] = 0
    assert torch.equal(module(theta), module(theta[:, 1:]))


def test_a_wrong_width_lists_what_fits(animals):
    with pytest.raises(InputError, match="fits flat_softmax, leaf_probabilities"):
        Confidences(animals, "multilabel")(torch.zeros(4))
