"""An array that is read a few rows at a time, wherever it is kept."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from hierviz.errors import InputError

if TYPE_CHECKING:
    from torch import Tensor

Block: TypeAlias = "NDArray[Any] | Tensor"

MAX_ROWS = 50_000_000
"""As many as a machine with 24 GB can evaluate, by benchmarks/memory.py."""


@dataclass(frozen=True)
class Stored:
    shape: tuple[int, ...]
    kind: str
    """NumPy's letter for the type of the values: "f", "i", "U" and so on."""
    read: Callable[[int, int], Block]

    def __post_init__(self) -> None:
        check_row_count(self.shape[0] if self.shape else 0)

    @classmethod
    def of(cls, array: NDArray[Any]) -> "Stored":
        return cls(array.shape, array.dtype.kind, lambda start, stop: array[start:stop])

    @classmethod
    def unreadable(cls, shape: tuple[int, ...], kind: str, problem: str) -> "Stored":
        """Refused only if its rows are wanted, as settings and weights are often saved beside the scores."""

        def refuse(start: int, stop: int) -> Block:
            raise InputError(problem)

        return cls(shape, kind, refuse)

    @property
    def is_numeric(self) -> bool:
        return self.kind in "biuf"

    @property
    def is_matrix(self) -> bool:
        """Whether it has a row of numbers for each example."""
        return len(self.shape) == 2 and self.is_numeric

    @property
    def description(self) -> str:
        """For a message: "an array of numbers with shape (3, 2)"."""
        if not self.shape:
            return "a single value"
        if 0 in self.shape:
            return "empty"
        if self.is_numeric:
            return f"an array of numbers with shape {self.shape}"
        return f"an array of {'text' if self.kind in 'UST' else 'unusual values'} with shape {self.shape}"

    def whole(self) -> NDArray[Any]:
        return as_array(self.read(0, self.shape[0]))


Arrays = dict[str, Stored]
"""The arrays in a file, by key. A file of one bare array has the key ""."""


def check_row_count(count: int) -> None:
    if count > MAX_ROWS:
        raise InputError(
            f"There are {count:,} rows, and the limit is {MAX_ROWS:,}, since every row's answers are kept in "
            "memory. Evaluate a random sample, or split the rows into several runs."
        )


def are_plain(items: Iterable[object], types: Set[type] = frozenset({str, int, float})) -> bool:
    """A quick look, which spares a long list of labels from being examined item by item."""
    return set(map(type, items)) <= types


def is_list(value: object) -> TypeGuard[Sequence[Any]]:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def objects(items: Sequence[Any] | NDArray[Any]) -> NDArray[np.object_]:
    """One entry for each item, even where the items are lists."""
    return np.fromiter(items, dtype=object, count=len(items))


def as_array(block: Block) -> NDArray[Any]:
    if isinstance(block, np.ndarray):
        return block
    if block.is_floating_point() and block.element_size() < 4:
        block = block.float()
    return block.numpy(force=True)


def joined_blocks(blocks: Sequence[Any]) -> Block:
    if len(blocks) == 1:
        block: Block = blocks[0]
        return block
    if isinstance(blocks[0], np.ndarray):
        return np.concatenate(blocks)
    # Reading a hierarchy doesn't wait for torch to load.
    import torch

    return torch.cat([block.to(blocks[0].device) for block in blocks])


def are_batches(arrays: Sequence[Stored]) -> bool:
    """Whether their rows are of one kind and shape."""
    return all(array.shape for array in arrays) and len({(a.kind, a.shape[1:]) for a in arrays}) == 1


def joined_batches(batches: Sequence[Stored]) -> Stored:
    """One after another. Only the batches that hold the wanted rows are read."""
    edges = [0, *accumulate(batch.shape[0] for batch in batches)]

    def read(start: int, stop: int) -> Block:
        wanted = range(bisect_right(edges, start) - 1, bisect_left(edges, min(stop, edges[-1])))
        parts = [
            batches[n].read(max(start - edges[n], 0), min(stop, edges[n + 1]) - edges[n]) for n in wanted
        ]
        return joined_blocks(parts or [batches[0].read(0, 0)])

    return Stored((edges[-1], *batches[0].shape[1:]), batches[0].kind, read)
