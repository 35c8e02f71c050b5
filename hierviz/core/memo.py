"""The one way to keep results in memory. An object owns its `Memo`, and the results go when it does."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

_T = TypeVar("_T")


class _Slot:
    def __init__(self) -> None:
        self.lock = Lock()
        self.results: tuple[Any, ...] = ()
        """Empty, or the one result, which may be None."""


def tensor_bytes(result: object) -> int:
    """Of a tensor or an array, or of those among an object's attributes, or of a tuple of such things."""
    if isinstance(result, tuple):
        return sum(map(tensor_bytes, result))
    parts = getattr(result, "__dict__", {}).values()
    return sum(getattr(part, "nbytes", 0) for part in (result, *parts))


class Budget:
    """A bound on the bytes that some memos hold together. The results used longest ago go first."""

    def __init__(self, most_bytes: int = 2**30, weigh: Callable[[Any], int] = tensor_bytes) -> None:
        self._most_bytes, self._weigh = most_bytes, weigh
        self._bytes: WeakKeyDictionary[_Slot, int] = WeakKeyDictionary()
        self._lock = Lock()

    def charge(self, slot: _Slot, result: object) -> None:
        with self._lock:
            known = self._bytes.pop(slot, None)
            self._bytes[slot] = self._weigh(result) if known is None else known
            if known is None:
                held = list(self._bytes.items())
                excess = sum(size for _, size in held) - self._most_bytes
                for oldest, size in held[:-1]:
                    if excess <= 0:
                        break
                    oldest.results, excess = (), excess - size
                    del self._bytes[oldest]


class Memo:
    """Results by kind and key. They are shared, so never change one. A copy of a memo starts empty."""

    def __init__(self, budget: Budget | None = None) -> None:
        self.budget = budget
        self._slots: dict[Hashable, OrderedDict[Hashable, _Slot]] = {}
        self._lock = Lock()

    def __reduce__(self) -> tuple[type["Memo"], tuple[()]]:
        return Memo, ()

    def get(self, kind: Hashable, key: Hashable, compute: Callable[[], _T], keep: int = 1) -> _T:
        """Keeps the latest `keep` results of each kind. Threads that want one share its computation."""
        with self._lock:
            slots = self._slots.setdefault(kind, OrderedDict())
            slot = slots.setdefault(key, _Slot())
            slots.move_to_end(key)
            while len(slots) > keep:
                slots.popitem(last=False)
        with slot.lock:
            results = slot.results = slot.results or (compute(),)
        result: _T = results[0]
        if self.budget is not None:
            self.budget.charge(slot, result)
        return result

    def at_hand(self, kind: Hashable, key: Hashable) -> Any:
        """The result if it needs no computing and no waiting, and else None."""
        with self._lock:
            slot = self._slots.get(kind, OrderedDict()).get(key)
        return next(iter(slot.results), None) if slot else None
