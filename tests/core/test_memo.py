import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import torch

from hierviz.core.memo import Memo, Workings


def kilobyte():
    return torch.zeros(1024, dtype=torch.uint8)


def test_ten_threads_share_one_computation():
    memo, calls, all_asking = Memo(4), [], threading.Barrier(10)

    def ask(_):
        all_asking.wait()
        return memo.get("key", lambda: calls.append(1) or torch.randn(500, 500).svd())

    with ThreadPoolExecutor(10) as pool:
        results = list(pool.map(ask, range(10)))
    assert len(calls) == 1
    assert all(result is results[0] for result in results)


def test_the_results_used_longest_ago_go_when_they_weigh_too_much():
    memo = Memo(100, 2500, lambda result: result)
    first, second = memo.get(1, kilobyte), memo.get(2, kilobyte)
    memo.get(1, kilobyte)
    memo.get(3, kilobyte)
    assert memo.get(1, kilobyte) is first
    assert memo.get(2, kilobyte) is not second


def test_workings_are_bounded_together_and_go_with_their_owner(monkeypatch):
    monkeypatch.setattr(Workings, "MOST_BYTES", 2500)
    owners = [Workings() for _ in range(3)]
    kept = [weakref.ref(owner.get("key", kilobyte)) for owner in owners]
    assert [result() is not None for result in kept] == [False, True, True]
    del owners
    gc.collect()
    assert [result() for result in kept] == [None] * 3
