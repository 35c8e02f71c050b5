import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import torch

from hierviz.core.memo import Budget, Memo


def kilobyte():
    return torch.zeros(1024, dtype=torch.uint8)


def test_ten_threads_share_one_computation():
    memo, calls, all_asking = Memo(), [], threading.Barrier(10)

    def ask(_):
        all_asking.wait()
        return memo.get("kind", "key", lambda: calls.append(1) or torch.randn(500, 500).svd())

    with ThreadPoolExecutor(10) as pool:
        results = list(pool.map(ask, range(10)))
    assert len(calls) == 1
    assert all(result is results[0] for result in results)


def test_results_of_one_kind_never_push_out_those_of_another():
    memo = Memo()
    other, first = memo.get("other", 1, kilobyte), memo.get("kind", 1, kilobyte, keep=2)
    second = memo.get("kind", 2, kilobyte, keep=2)
    memo.get("kind", 1, kilobyte, keep=2)
    memo.get("kind", 3, kilobyte, keep=2)
    assert (memo.at_hand("other", 1) is other, memo.at_hand("kind", 1) is first) == (True, True)
    assert memo.get("kind", 2, kilobyte, keep=2) is not second


def test_the_results_used_longest_ago_go_when_they_weigh_too_much():
    memo = Memo(Budget(2500))
    first, second = memo.get(1, (), kilobyte), memo.get(2, (), kilobyte)
    memo.get(1, (), kilobyte)
    memo.get(3, (), kilobyte)
    assert memo.get(1, (), kilobyte) is first
    assert memo.get(2, (), kilobyte) is not second


def test_memos_with_one_budget_are_bounded_together_and_results_go_with_their_owner():
    budget = Budget(2500)
    owners = [Memo(budget) for _ in range(3)]
    kept = [weakref.ref(owner.get("kind", "key", kilobyte)) for owner in owners]
    assert [result() is not None for result in kept] == [False, True, True]
    del owners
    gc.collect()
    assert [result() for result in kept] == [None] * 3
