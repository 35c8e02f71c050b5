"""Recent results, shared by every thread."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Generic, TypeVar

_T = TypeVar("_T")


class _Slot(Generic[_T]):
    def __init__(self) -> None:
        self.lock = Lock()
        self.results: list[_T] = []


class Memo(Generic[_T]):
    """Keeps the most recently used results. Threads that want the same one share a single computation."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._slots: OrderedDict[Hashable, _Slot[_T]] = OrderedDict()
        self._lock = Lock()

    def get(self, key: Hashable, compute: Callable[[], _T]) -> _T:
        with self._lock:
            slot = self._slots.setdefault(key, _Slot())
            self._slots.move_to_end(key)
            if len(self._slots) > self._capacity:
                self._slots.popitem(last=False)
        with slot.lock:
            if not slot.results:
                slot.results.append(compute())
            return slot.results[0]
