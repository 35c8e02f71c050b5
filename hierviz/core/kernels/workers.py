"""Running chunks side by side on the CPU's cores.

A batch that fits in one core's cache is too small for torch to share among threads with any gain.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from threading import Lock, Thread
from typing import TypeVar

import torch

_T = TypeVar("_T")
# Past this, workers mostly wait for Python's lock.
_MOST_WORKERS = 8
_setting_threads = Lock()


def side_by_side(jobs: Iterable[Callable[[], _T]], count: int) -> Generator[_T, None, None]:
    """The results in order. Jobs are made in this thread, and only a few ahead of the work."""
    workers = min(torch.get_num_threads(), _MOST_WORKERS, count)
    if workers < 2 or not torch.backends.openmp.is_available():  # type: ignore[no-untyped-call]
        yield from (job() for job in jobs)
        return
    pending: deque[Future[_T]] = deque()
    with ThreadPoolExecutor(workers, initializer=_use_one_thread) as pool:
        for job in jobs:
            pending.append(pool.submit(job))
            if len(pending) > workers + 1:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _use_one_thread() -> None:
    """Torch's setting is each thread's own, but the last call is also the default for new threads."""
    with _setting_threads:
        restoring = Thread(target=torch.set_num_threads, args=[torch.get_num_threads()])
        torch.set_num_threads(1)
        restoring.start()
        restoring.join()


@cache
def keep_freed_memory() -> None:
    """Once it has freed a block this big, glibc stops handing each batch's memory back to the system.

    Otherwise the page faults of getting it again take longer than the arithmetic. Once is enough: a second
    such block would come from the heap, where small objects then pin it.
    """
    torch.empty(30 * 2**20, dtype=torch.uint8, device="cpu")
