"""How the engine runs: on several threads, within memory, and without waiting for a device."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import hierviz
from hierviz.core.class_set import ClassSet
from hierviz.core.columns import ids_of
from hierviz.core.engine import Engine, Hardware
from hierviz.core.kernels.plain import PLAIN
from hierviz.core.parametrisations import PARAMETRISATIONS, Values
from hierviz.core.readout import Readout

every_parametrisation = pytest.mark.parametrize("name", PARAMETRISATIONS)
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
TREE = hierviz.Hierarchy.from_parents([-1, *np.random.default_rng(0).integers(np.arange(1, 3000))])


def engine_and_scores(name="flat_softmax", rows=3000, **options):
    kind = PARAMETRISATIONS[name]
    columns = ids_of(TREE, kind.spans[0].nodes(TREE))
    scores = 3 * torch.randn(rows, len(columns), generator=torch.Generator().manual_seed(0))
    scores = scores if kind.takes is Values.LOGITS else scores.softmax(1)
    readout = Readout(parametrisation=name, class_set=ClassSet(TREE), columns=columns)
    return Engine(readout, Hardware(**{"device": "cpu"} | options)), scores


def fronts_of(engine, scores, **options):
    fronts = engine.fronts(lambda start, stop: scores[start:stop], len(scores), **options)
    return {key: value.tolist() for key, value in vars(fronts).items() if torch.is_tensor(value)}


@pytest.fixture
def threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@every_parametrisation
def test_threads_change_no_bit(name, threads):
    found = []
    for count in (1, 3):
        threads(count)
        found.append(fronts_of(*engine_and_scores(name, rows=1500, batch_size=48)))
    assert found[0] == found[1]


@every_parametrisation
@pytest.mark.parametrize("rows", [1, 40])
def test_the_scores_are_never_written_to(name, rows):
    engine, scores = engine_and_scores(name, rows)
    before = scores.clone()
    fronts_of(engine, scores)
    assert scores.equal(before)


@every_parametrisation
def test_the_quick_kernels_change_no_bit(name, monkeypatch):
    engine, scores = engine_and_scores(name, rows=40)
    if PARAMETRISATIONS[name].takes is Values.LOGITS:
        scores[1, ::2], scores[2], scores[3], scores[4] = -torch.inf, 60 * scores[2], -torch.inf, 1
    monkeypatch.setattr("hierviz.core.engine.kernels_for", lambda _: PLAIN)
    plain, _ = engine_and_scores(name, rows=1)
    assert all(map(torch.equal, engine.best_of_groups(scores), plain.best_of_groups(scores)))


def test_the_number_of_threads_is_left_as_it_was(threads):
    threads(3)
    steps = []
    fronts_of(*engine_and_scores(batch_size=48), progress=lambda done, total: steps.append(done))
    with ThreadPoolExecutor(1) as new_thread:
        assert torch.get_num_threads() == new_thread.submit(torch.get_num_threads).result() == 3
    assert (len(steps) > 1, steps[-1], steps) == (True, 3000, sorted(steps))


def test_the_first_bad_row_is_named_whichever_thread_finds_one_first(threads):
    threads(3)
    engine, scores = engine_and_scores(batch_size=48)
    scores[[1343, 1345, 2999], 5] = torch.nan
    with pytest.raises(hierviz.InputError, match="Row 1343 "):
        fronts_of(engine, scores)


@pytest.mark.parametrize("error", [torch.OutOfMemoryError("CUDA"), RuntimeError("MPS backend out of memory")])
@pytest.mark.parametrize("fitting", [10, 0])
def test_a_batch_that_runs_out_of_memory_is_made_smaller(monkeypatch, error, fitting):
    engine, scores = engine_and_scores("leaf_probabilities", rows=100)
    expected, work = fronts_of(engine, scores), engine.best_of_groups

    def in_little_memory(theta):
        if len(theta) > fitting:
            raise error
        return work(theta)

    monkeypatch.setattr(engine, "best_of_groups", in_little_memory)
    if fitting:
        assert fronts_of(engine, scores) == expected
    else:
        with pytest.raises(hierviz.InputError, match="too little free memory"):
            fronts_of(engine, scores)


@every_parametrisation
def test_a_batch_never_looks_at_a_value(name, monkeypatch):
    """Tensors on the meta device have none, so whatever would wait for a GPU fails there."""
    monkeypatch.setattr("hierviz.core.engine.resolve_device", torch.device)
    engine, scores = engine_and_scores(name, rows=8, device="meta")
    assert [len(result) for result in engine.best_of_groups(scores.to("meta"))] == [8] * 3


@pytest.mark.gpu
@needs_cuda
@every_parametrisation
def test_a_batch_never_waits_for_a_gpu(name):
    engine, scores = engine_and_scores(name, rows=64, device="cuda")
    scores = scores.cuda()
    torch.cuda.set_sync_debug_mode("error")
    try:
        unusable, _, _ = engine.best_of_groups(scores)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert not unusable.any()


@pytest.mark.gpu
@needs_cuda
@every_parametrisation
def test_overlapped_copies_give_what_scores_on_the_gpu_give(name):
    engine, scores = engine_and_scores(name, device="cuda", batch_size=16)
    assert fronts_of(engine, scores) == fronts_of(engine, scores.cuda())
