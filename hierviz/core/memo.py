"""Results that are kept for reuse, within bounds, and shared by every thread."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, ClassVar, Generic, TypeVar
from weakref import WeakKeyDictionary

from torch import Tensor

_T = TypeVar("_T")


class _Slot(Generic[_T]):
    def __init__(self) -> None:
        self.lock = Lock()
        self.results: list[_T] = []


class Memo(Generic[_T]):
    """Keeps the most recently used results. Threads that want the same one share a single computation.

    With `most_bytes`, the tensors that `weighed` finds in the results are bounded too.
    """

    def __init__(
        self, capacity: int, most_bytes: int = 0, weighed: Callable[[_T], object] = lambda _: None
    ) -> None:
        self._capacity, self._most_bytes, self._weighed = capacity, most_bytes, weighed
        self._slots: OrderedDict[Hashable, _Slot[_T]] = OrderedDict()
        self._bytes: dict[Hashable, int] = {}
        self._lock = Lock()

    def get(self, key: Hashable, compute: Callable[[], _T]) -> _T:
        with self._lock:
            slot = self._slots.setdefault(key, _Slot())
            self._slots.move_to_end(key)
            self._trim()
        with slot.lock:
            if not slot.results:
                slot.results.append(compute())
                with self._lock:
                    if key in self._slots:
                        self._bytes[key] = bytes_in(self._weighed(slot.results[0]))
                        self._trim()
            return slot.results[0]

    def at_hand(self, key: Hashable) -> _T | None:
        """The result, if it needs no computing and no waiting."""
        with self._lock:
            if key not in self._slots:
                return None
            self._slots.move_to_end(key)
            return next(iter(self._slots[key].results), None)

    def _trim(self) -> None:
        while len(self._slots) > self._capacity or (
            len(self._slots) > 1 and sum(self._bytes.values()) > self._most_bytes
        ):
            self._bytes.pop(self._slots.popitem(last=False)[0], None)


class Workings:
    """One object's intermediate results. They go with it, or sooner if all objects' outgrow their bound."""

    MOST_BYTES: ClassVar[int] = 2**30
    # In the order of their last use.
    _bytes: ClassVar[WeakKeyDictionary["Workings", int]] = WeakKeyDictionary()
    _lock: ClassVar = Lock()

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}

    def __reduce__(self) -> tuple[type["Workings"], tuple[()]]:
        return Workings, ()

    def get(self, key: Hashable, compute: Callable[[], _T]) -> _T:
        result: _T | None = self._results.get(key)
        if result is None:
            result = compute()
        with self._lock:
            added = 0 if key in self._results else bytes_in(result)
            self._results[key] = result
            self._bytes[self] = self._bytes.pop(self, 0) + added
            while (
                added and len(kept := list(self._bytes)) > 1 and sum(self._bytes.values()) > self.MOST_BYTES
            ):
                kept[0]._results = {}
                del self._bytes[kept[0]]
        return result


def bytes_in(result: object) -> int:
    """Of a tensor, or of the tensors among an object's attributes."""
    parts = getattr(result, "__dict__", {}).values()
    return sum(part.nbytes for part in (result, *parts) if isinstance(part, Tensor))
