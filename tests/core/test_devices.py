"""What happens on a GPU, with the CPU standing in for one."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode

import hierviz
from hierviz.core import devices
from hierviz.core.engine import _batch_cells
from hierviz.core.kernels.plain import PLAIN
from hierviz.core.parametrisations import PARAMETRISATIONS

CLASSES = ["owl", "jay", "cat", "dog"]
SCORES = np.random.default_rng(0).normal(size=(60, 4))
LABELS = [CLASSES[column] for column in SCORES.argmax(1)]


class PretendedDevice(TorchFunctionMode):
    """Whatever is sent to the device stays on the CPU, once `on_use` has been told its type."""

    def __init__(self, kind, on_use):
        super().__init__()
        self.kind, self.on_use, self.uses = kind, on_use, 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        is_sent = function is torch.Tensor.to or "device" in kwargs
        if not (is_sent and any(map(self._is_ours, [*args, *kwargs.values()]))):
            return function(*args, **kwargs)
        args = [devices.CPU if self._is_ours(value) else value for value in args]
        kwargs = {key: devices.CPU if self._is_ours(value) else value for key, value in kwargs.items()}
        result = function(*args, **kwargs)
        self.uses += 1
        self.on_use(result.dtype)
        return result

    def _is_ours(self, value):
        return isinstance(value, torch.device) and value.type == self.kind


@pytest.fixture
def pretend(monkeypatch):
    def forget():
        devices._best_that_works.cache_clear()
        devices._tried_out.cache_clear()

    def device(kind, on_use):
        monkeypatch.setattr(devices, "available_devices", lambda: [kind, "cpu"])
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
        forget()
        return PretendedDevice(kind, on_use)

    yield device
    forget()


def evaluated(tree, scores=SCORES, **options):
    return hierviz.evaluate(tree, scores, LABELS, parametrisation="flat_softmax", classes=CLASSES, **options)


def as_mps_does(dtype):
    if dtype == torch.float64:
        raise TypeError("Cannot convert a MPS Tensor to float64 dtype")


def failing_with(error, after=0):
    allowed = iter(range(after))

    def on_use(_):
        if next(allowed, None) is None:
            raise error

    return on_use


@pytest.mark.parametrize("device", ["auto", "mps"])
def test_float64_scores_leave_mps_for_the_cpu(animals, pretend, device):
    expected = evaluated(animals, device="cpu")
    with pretend("mps", as_mps_does) as mps:
        found = evaluated(animals, device=device)
        assert found.summary() == expected.summary()
        assert found.with_rule("expected_recall").at(0.4) == expected.with_rule("expected_recall").at(0.4)
    assert mps.uses


@pytest.mark.filterwarnings("ignore:No other split")
def test_no_other_thread_can_use_mps_meanwhile(animals, pretend, tmp_path, clusters):
    def is_taken():
        is_free = devices._mps_in_use.acquire(blocking=False)
        if is_free:
            devices._mps_in_use.release()
        return not is_free

    scores, taken = SCORES.astype("float32"), []
    parts = hierviz.deployment.partition(evaluated(animals, scores, device="cpu"))
    policy = hierviz.deployment.deploy(parts, correct=0.5).policy()
    project, (features, labels) = hierviz.Project(tmp_path / "project"), clusters(0)
    hierviz.training.add_features(project, {"train": features}, {"train": labels}, hierarchy=animals)
    works = [
        lambda: evaluated(animals, scores, device="mps").with_rule("expected_recall").summary(),
        lambda: list(hierviz.deployment.predict_batches(policy, scores, classes=CLASSES, device="mps")),
        lambda: hierviz.training.train(project, hierviz.training.Recipe(epochs=1), device="mps"),
    ]
    with ThreadPoolExecutor(1) as other:
        for work in works:
            taken.clear()
            with pretend("mps", lambda _: taken.append(other.submit(is_taken).result())):
                work()
            assert set(taken) == {True}
            assert not other.submit(is_taken).result()


class OnMps(torch.Tensor):
    is_cpu, is_mps = False, True


@pytest.mark.parametrize("target", [-1, 4])
def test_a_loss_notices_a_target_out_of_range_on_mps(animals, target):
    loss = hierviz.losses.FlatSoftmax(animals, classes=CLASSES)
    with pytest.raises(hierviz.InputError, match=f"A target is {target}"):
        loss(torch.zeros(2, 4), torch.tensor([0, target]).as_subclass(OnMps))


UNUSABLE = [
    RuntimeError("CUDA error: no kernel image is available for execution on the device\nMore advice."),
    torch.OutOfMemoryError("CUDA out of memory"),
]


@pytest.mark.parametrize("error", UNUSABLE, ids=["no kernels", "full"])
def test_a_card_that_cannot_work_is_passed_over_or_named(animals, pretend, error):
    expected, cause = evaluated(animals, device="cpu").summary(), str(error)[:18]
    with pretend("cuda", failing_with(error)):
        with pytest.warns(hierviz.InputWarning, match=f"using the CPU.*{cause}"):
            assert evaluated(animals).summary() == expected
        with pytest.raises(hierviz.InputError, match=f'{cause}.*choose the device "cpu"'):
            evaluated(animals, device="cuda")


def test_a_device_that_fills_up_at_any_moment_is_left_or_named(animals, pretend):
    scores, error = SCORES.astype("float32"), RuntimeError("MPS backend out of memory")
    expected = evaluated(animals, scores, device="cpu").summary()
    with pretend("mps", as_mps_does) as mps:
        evaluated(animals, scores)
    for uses in (1, mps.uses // 2, mps.uses - 1):
        with pretend("mps", failing_with(error, after=uses)):
            assert evaluated(animals, scores).summary() == expected
        with (
            pretend("mps", failing_with(error, after=uses)),
            pytest.raises(hierviz.InputError, match="too little free memory"),
        ):
            evaluated(animals, scores, device="mps")


def test_making_an_accumulator_starts_no_card(animals, pretend):
    with pretend("cuda", as_mps_does) as card:
        hierviz.Accumulator(animals, parametrisation="flat_softmax", classes=CLASSES)
    assert card.uses == 0


def test_memory_that_torch_has_cached_counts_as_free(monkeypatch):
    def cells(free, reserved, allocated):
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (free, 2**32))
        monkeypatch.setattr(torch.cuda, "memory_reserved", lambda _: reserved)
        monkeypatch.setattr(torch.cuda, "memory_allocated", lambda _: allocated)
        return _batch_cells(torch.device("cuda"), on_the_cpu=1)

    before_training = cells(2**30, 0, 0)
    assert cells(2**20, 2**30 - 2**20, 0) == before_training
    assert cells(2**20, 2**30 - 2**20, 2**29) == before_training // 2


def test_a_gpu_gets_the_same_masses_with_no_softmax(monkeypatch):
    logits = torch.tensor(SCORES[:5])
    logits[1, :2], logits[2], logits[3, 0], logits[4, 0] = -torch.inf, -torch.inf, torch.inf, torch.nan
    shares, peaks = PLAIN.softmax(logits)
    monkeypatch.setattr(OnMps, "softmax", None)
    found, found_peaks = PLAIN.softmax(logits.as_subclass(OnMps))
    torch.testing.assert_close((found / found_peaks[:, None])[:3], (shares / peaks[:, None])[:3])
    assert found[3:].isnan().any(1).all()


@pytest.mark.gpu
@pytest.mark.skipif(devices.available_devices() == ["cpu"], reason="no GPU")
@pytest.mark.parametrize("name", ["flat_softmax", "descendant_softmax"])
def test_the_batch_size_changes_no_bit_on_a_gpu(name):
    tree = hierviz.Hierarchy.from_parents([-1, 0, 0, *[1] * 2000, *[2] * 1001])
    classes = [tree.ids[node] for node in PARAMETRISATIONS[name].spans[0].nodes(tree)]
    scores = 3 * torch.randn(20, len(classes), generator=torch.Generator().manual_seed(0))
    whole, apart = (
        hierviz.infer(tree, scores, parametrisation=name, classes=classes, batch_size=size)
        for size in (20, 3)
    )
    assert all(whole.front(row).equals(apart.front(row)) for row in range(20))
