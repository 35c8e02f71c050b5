"""An array that is read a few rows at a time, wherever it is kept."""

from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hierviz.errors import InputError

Block = NDArray[Any] | Tensor

MAX_ROWS = 100_000_000
_TORCH_FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)


@dataclass(frozen=True)
class Stored:
    shape: tuple[int, ...]
    kind: str
    """NumPy's letter for the type of the values: "f", "i", "U" and so on."""
    read: Callable[[int, int], Block]

    def __post_init__(self) -> None:
        check_row_count(self.shape[0] if self.shape else 0)

    @property
    def is_numeric(self) -> bool:
        return self.kind in "biuf"

    @property
    def description(self) -> str:
        """For a message: "an array of numbers with shape (3, 2)"."""
        if not self.shape or 0 in self.shape:
            return "empty" if self.shape else "a single value"
        values = "numbers" if self.is_numeric else "text" if self.kind in "UST" else "unusual values"
        return f"an array of {values} with shape {self.shape}"

    def whole(self) -> NDArray[Any]:
        return as_array(self.read(0, self.shape[0]))


Arrays = dict[str, Stored]
"""The arrays in a file, by key. A file of one bare array has the key ""."""


def check_row_count(count: int) -> None:
    if count > MAX_ROWS:
        raise InputError(f"There are {count:,} rows, and the limit is {MAX_ROWS:,}. Evaluate a sample.")


def in_memory(values: object) -> Stored:
    """An array, a tensor or nested lists. Only lists are copied."""
    if isinstance(values, Tensor):
        return _of_tensor(values.detach())
    if isinstance(values, np.ma.MaskedArray):
        return Stored(values.shape, values.dtype.kind, lambda start, stop: _unmasked(values[start:stop]))
    array = _of_lists(values) if isinstance(values, list | tuple) else _of_array_like(values)
    return Stored(array.shape, array.dtype.kind, lambda start, stop: array[start:stop])


def _of_tensor(tensor: Tensor) -> Stored:
    if tensor.layout != torch.strided or tensor.is_nested or tensor.is_quantized or tensor.is_meta:
        raise InputError("The tensor is sparse, nested, quantised or has no data. Give a plain, dense one.")
    kind = "f" if tensor.is_floating_point() else "c" if tensor.is_complex() else "i"
    kind = "b" if tensor.dtype == torch.bool else kind
    return Stored(tuple(tensor.shape), kind, lambda start, stop: tensor[start:stop])


def _unmasked(rows: Any) -> NDArray[Any]:
    return np.where(np.ma.getmaskarray(rows), np.nan if rows.dtype.kind in "biuf" else "", rows.data)


def _of_array_like(values: object) -> NDArray[Any]:
    if hasattr(values, "toarray"):
        raise InputError("The matrix is sparse. Make it dense with .toarray().")
    return np.asarray(values)


def _of_lists(values: Sequence[Any]) -> NDArray[Any]:
    if are_plain(values):
        return objects(values)
    items = [as_array(item)[()] if isinstance(item, Tensor) else item for item in values]
    if any(is_list(item) and len(item) and isinstance(item[0], str) for item in items):
        return objects(items)
    lengths = [len(item) if is_list(item) else None for item in items]
    if len(set(lengths)) > 1:
        row = next(row for row, length in enumerate(lengths) if length != lengths[0])
        raise InputError(
            f"Row {row} has length {lengths[row] or 0:,}, but row 0 has length {lengths[0] or 0:,}. "
            "Give every row the same length."
        )
    if not items or lengths[0] is None:
        return objects(items)
    if all(isinstance(item, np.ndarray) and item.shape == items[0].shape for item in items):
        return np.stack(items)
    cells = np.stack([objects(item) for item in items])
    types = set(map(type, cells.flat))
    if any(issubclass(cell_type, list | tuple | np.ndarray) for cell_type in types):
        raise InputError("The lists are nested three deep. Give one flat list for each example.")
    if not all(issubclass(cell_type, int | float | np.number | None) for cell_type in types):
        return cells
    try:
        return cells.astype(np.int64 if types == {int} else np.float64)
    except OverflowError:
        return cells


def are_plain(items: Iterable[object], types: Set[type] = frozenset({str, int, float})) -> bool:
    """A quick look, which spares a long list of labels from being examined item by item."""
    return set(map(type, items)) <= types


def is_list(value: object) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def objects(items: Sequence[Any] | NDArray[Any]) -> NDArray[np.object_]:
    """One entry for each item, even where the items are lists."""
    return np.fromiter(items, dtype=object, count=len(items))


def as_array(block: Block) -> NDArray[Any]:
    if not isinstance(block, Tensor):
        return block
    if block.is_floating_point() and block.element_size() < 4:
        block = block.float()
    return block.numpy(force=True)


def as_scores(block: Block) -> Tensor:
    """The rows in floating point, in the same memory where torch can use it."""
    if isinstance(block, Tensor):
        return block if block.dtype in _TORCH_FLOATS else block.float()
    is_usable = block.dtype.kind == "f" and block.itemsize <= 8
    rows = np.require(block, block.dtype.newbyteorder("=") if is_usable else np.float64, ("C", "W", "A"))
    # NumPy calls a single row contiguous whatever its stride, and torch refuses a negative one.
    return torch.from_numpy(
        rows.copy() if any(step < 0 or step % rows.itemsize for step in rows.strides) else rows
    )


def joined(blocks: Sequence[Any]) -> Block:
    if len(blocks) == 1:
        block: Block = blocks[0]
        return block
    return torch.cat(list(blocks)) if isinstance(blocks[0], Tensor) else np.concatenate(blocks)
