"""What a loss has to put up with in someone's own training loop."""

import copy

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import hierviz
from hierviz import Hierarchy, InputError
from hierviz.core.devices import available_devices
from hierviz.losses import HXE, LOSSES, DeepRTC, FlatSoftmax, MultilabelFocal, SoftMaxMargin

SETTINGS = {"flat_softmax": {"label_smoothing": 0.1}, "deep_rtc": {"cut_probability": 0.3}}
every_loss = pytest.mark.parametrize("name", LOSSES)
both_kinds_of_label = pytest.mark.parametrize("inner", [False, True])


def bushy(size):
    return Hierarchy.from_edges((f"n{(node - 1) // 3}", f"n{node}") for node in range(1, size))


def case(name, inner, size=30, rows=40, **options):
    tree = bushy(size)
    loss = LOSSES[name](tree, **SETTINGS.get(name, {}), classes=tree.ids if inner else None, **options)
    generator = torch.Generator().manual_seed(0)
    theta = torch.randn(rows, loss.num_outputs, generator=generator)
    return loss, theta, torch.randint(len(loss.classes), (rows,), generator=generator)


def value_and_gradient(loss, theta, targets):
    if isinstance(loss, DeepRTC):
        loss.generator = torch.Generator().manual_seed(0)
    value = loss(theta := theta.detach().requires_grad_(), targets)
    return value.detach(), torch.autograd.grad(value.sum(), theta)[0]


@every_loss
@both_kinds_of_label
def test_extreme_logits_stay_finite_and_right(name, inner):
    loss, theta, targets = case(name, inner, reduction="none")
    for extreme in (1e4 * theta.sign(), torch.full_like(theta, 1e4), torch.full_like(theta, -1e4)):
        value, gradient = value_and_gradient(loss, extreme, targets)
        exact, exact_gradient = value_and_gradient(loss, extreme.double(), targets)
        assert value.isfinite().all()
        # float32 has steps of 0.001 at 1e4, and of 0.004 at a sum of four.
        torch.testing.assert_close(value.double(), exact, rtol=1e-5, atol=0.01)
        torch.testing.assert_close(gradient.double(), exact_gradient, rtol=0, atol=0.01)


@every_loss
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_autocast_changes_only_the_logits(name, dtype):
    loss, theta, targets = case(name, inner=True)
    low = (30 * theta).to(dtype)
    with torch.autocast("cpu", dtype):
        value, gradient = value_and_gradient(loss, low, targets)
    exact, exact_gradient = value_and_gradient(loss, low.float(), targets)
    torch.testing.assert_close(value, exact)
    torch.testing.assert_close(gradient, exact_gradient.to(dtype))


@every_loss
def test_reductions_and_leading_dimensions(name):
    loss, theta, targets = case(name, inner=True, reduction="none")
    each = value_and_gradient(loss, theta, targets)[0]
    assert torch.equal(value_and_gradient(loss, theta.view(5, 8, -1), targets.view(5, 8))[0], each.view(5, 8))
    assert loss(theta[:0], targets[:0]).shape == (0,)
    for reduction, expected in (("sum", each.sum()), ("mean", each.mean())):
        reduced = case(name, inner=True, reduction=reduction)[0]
        torch.testing.assert_close(value_and_gradient(reduced, theta, targets)[0], expected)


@every_loss
@both_kinds_of_label
@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
def test_ignored_rows_are_as_if_they_were_not_there(name, inner, reduction):
    loss, theta, targets = case(name, inner, reduction=reduction)
    # A random cut is drawn for each row, and so would differ.
    loss.cut_probability = 0
    ignored = torch.arange(40) % 3 == 0
    expected, expected_gradient = value_and_gradient(loss, theta[~ignored], targets[~ignored])
    theta[ignored], theta[0], theta[3], targets[ignored] = torch.nan, torch.inf, -torch.inf, -100
    value, gradient = value_and_gradient(loss, theta, targets)
    if reduction == "none":
        assert not value[ignored].any()
        value = value[~ignored]
    torch.testing.assert_close((value, gradient[~ignored]), (expected, expected_gradient))
    assert not gradient[ignored].any()

    value, gradient = value_and_gradient(loss, theta[ignored], targets[ignored])
    assert value.isnan() if reduction == "mean" else not value.any()
    assert not gradient.any()


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
@pytest.mark.parametrize("ignore_index", [-100, 0, 255])
@pytest.mark.parametrize("ignored", [slice(0), slice(0, 40, 3), slice(40)])
def test_ignore_index_means_what_it_does_in_torch(reduction, ignore_index, ignored):
    options = {"reduction": reduction, "ignore_index": ignore_index}
    loss, theta, targets = case("flat_softmax", inner=False, **options)
    targets[ignored] = ignore_index
    expected = value_and_gradient(torch.nn.CrossEntropyLoss(label_smoothing=0.1, **options), theta, targets)
    torch.testing.assert_close(value_and_gradient(loss, theta, targets), expected, equal_nan=True)


@every_loss
def test_a_loss_moves_and_copies_like_any_module(name):
    loss, theta, targets = case(name, inner=True)
    before = theta.clone()
    assert loss.state_dict() == {}
    halved = copy.deepcopy(loss).half()
    assert value_and_gradient(halved, theta, targets)[0] == value_and_gradient(loss, theta, targets)[0]
    assert torch.equal(theta, before)
    # The meta device refuses a tensor left on the CPU, and any look at a value.
    value, gradient = value_and_gradient(loss.to("meta"), theta.to("meta"), targets.to("meta"))
    assert value.is_meta
    assert gradient.shape == theta.shape


class Largest(TorchDispatchMode):
    cells = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        if isinstance(result, torch.Tensor):
            self.cells = max(self.cells, result.numel())
        return result


@every_loss
def test_no_array_is_nodes_by_nodes(name):
    with Largest() as largest:
        value_and_gradient(*case(name, inner=True, size=3000, rows=4))
    assert 4 * 2000 <= largest.cells < 4 * 2 * 3000


@every_loss
def test_a_trained_model_is_evaluated_with_the_loss_own_columns(name, animals):
    classes = ["dog", "jay", "cat", "owl"]
    loss, targets = LOSSES[name](animals, classes=classes), torch.arange(4)
    theta = torch.zeros(4, loss.num_outputs, requires_grad=True)
    for _ in range(30):
        theta = theta - 4 * torch.autograd.grad(loss(theta, targets), theta)[0]
    evaluation = hierviz.evaluate(
        animals, theta.detach(), targets, parametrisation=loss.parametrisation, classes=loss.columns
    )
    assert evaluation.predict(0).tolist() == classes
    assert evaluation.summary()["leaf_accuracy"] == 1


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda tree: FlatSoftmax("tree.csv"), "Give a Hierarchy"),
        (lambda tree: FlatSoftmax(tree, reduction="batchmean"), "reduction"),
        (lambda tree: FlatSoftmax(tree, label_smoothing=1.5), "from 0 to 1"),
        (lambda tree: HXE(tree, alpha=np.nan), "from 0 up"),
        (lambda tree: MultilabelFocal(tree, gamma="2"), "gamma"),
        (lambda tree: SoftMaxMargin(tree, classes=["owl", "emu"]), "emu"),
        (lambda tree: SoftMaxMargin(tree)(torch.zeros(1, 4), torch.tensor([0])), "5 columns"),
        (lambda tree: FlatSoftmax(tree)(torch.zeros(1, 4), torch.tensor([-1])), "0 to 3.*ignore_index"),
        (lambda tree: HXE(tree, ignore_index=None)(torch.zeros(1, 4), torch.tensor([-100])), "from 0 to 3"),
        (lambda tree: HXE(tree, ignore_index="-100"), "whole number"),
        (lambda tree: FlatSoftmax(tree)(torch.zeros(1, 4), torch.eye(4)[:1]), "Give integers"),
        (lambda tree: FlatSoftmax(tree)(torch.zeros(1, 4, device="meta"), torch.tensor([0])), "loss.to"),
    ],
)
def test_misuse_is_explained(misuse, words, animals):
    with pytest.raises(InputError, match=words):
        misuse(animals)


@pytest.mark.gpu
@every_loss
@both_kinds_of_label
@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_a_gpu_agrees_with_the_cpu(name, inner, device):
    if device not in available_devices():
        pytest.skip(f"no {device} device")
    loss, theta, targets = case(name, inner, size=500, reduction="none")
    targets[::7] = -100
    for logits in (3 * theta, 1e4 * theta.sign(), (3 * theta).half()):
        expected = value_and_gradient(loss.cpu(), logits, targets)
        with torch.autocast(device, torch.float16, enabled=logits.dtype == torch.float16):
            found = value_and_gradient(loss.to(device), logits.to(device), targets.to(device))
        tolerance = 0.01 if logits.max() == 1e4 else 1e-3 if logits.dtype == torch.float16 else 1e-5
        assert found[0].device.type == device
        torch.testing.assert_close(found, expected, rtol=1e-4, atol=tolerance, check_device=False)
