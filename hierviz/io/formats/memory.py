"""Arrays, tensors, lists and DataFrames that the user holds in memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from hierviz.errors import InputError
from hierviz.io.formats.cells import text_of
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.stored import Block, Stored, are_plain, as_array, is_list, objects
from hierviz.io.formats.table import INDEX, Matrix, Table

_TORCH_FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)


def in_memory(values: object) -> Stored:
    """An array, a tensor or nested lists. Only lists are copied."""
    if isinstance(values, Tensor):
        return _of_tensor(values.detach())
    if isinstance(values, np.ma.MaskedArray):
        return Stored(values.shape, values.dtype.kind, lambda start, stop: _unmasked(values[start:stop]))
    return Stored.of(_of_lists(values) if isinstance(values, list | tuple) else _of_array_like(values))


def _of_tensor(tensor: Tensor) -> Stored:
    if tensor.layout != torch.strided or tensor.is_nested or tensor.is_quantized or tensor.is_meta:
        raise InputError("The tensor is sparse, nested, quantised or has no data. Give a plain, dense one.")
    return Stored(tuple(tensor.shape), _kind_of(tensor), lambda start, stop: tensor[start:stop])


def _kind_of(tensor: Tensor) -> str:
    if tensor.is_floating_point():
        return "f"
    if tensor.is_complex():
        return "c"
    return "b" if tensor.dtype == torch.bool else "i"


def _unmasked(rows: Any) -> NDArray[Any]:
    return np.where(np.ma.getmaskarray(rows), np.nan if rows.dtype.kind in "biuf" else "", rows.data)


def _of_array_like(values: object) -> NDArray[Any]:
    if hasattr(values, "toarray"):
        raise InputError("The matrix is sparse. Make it dense with .toarray().")
    array = np.asarray(values)
    # NumPy knows JAX's bfloat16 only as two bytes of no kind.
    return array.astype(np.float32) if array.dtype.name == "bfloat16" else array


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


def as_scores(block: Block) -> Tensor:
    """The rows in floating point, in the same memory where torch can use it."""
    if isinstance(block, Tensor):
        return block if block.dtype in _TORCH_FLOATS else block.float()
    is_usable = block.dtype.kind == "f" and block.itemsize <= 8
    rows = np.require(block, block.dtype.newbyteorder("=") if is_usable else np.float64, ("C", "W", "A"))
    # NumPy calls a single row contiguous whatever its stride, and torch refuses a negative one.
    if any(step < 0 or step % rows.itemsize for step in rows.strides):
        rows = rows.copy()
    return torch.from_numpy(rows)


class FrameTable(Table):
    """A DataFrame. Its index counts as a column, unless it only counts the rows."""

    def __init__(self, frame: pd.DataFrame, choices: Choices) -> None:
        self._frame = frame
        levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
        index = [level for level in levels if level.name is not None or level.dtype.kind not in "iuf"]
        index = [level for level in index if level.name is None or level.name not in frame.columns]
        self._first = len(index)
        names = [".".join(map(text_of, name)) if isinstance(name, tuple) else name for name in frame.columns]
        # Columns that pandas numbered by itself say nothing of the classes.
        if isinstance(frame.columns, pd.RangeIndex) and names == list(range(len(names))):
            names = [f"column {number}" for number in range(len(names))]
        super().__init__(
            [text_of(name) for name in (*(level.name for level in index), *names)],
            [_values_of(column) for column in (*index, *(column for _, column in frame.items()))],
            choices,
        )
        is_numbered = frame.index.name is None and frame.index.dtype.kind in "iu"
        if is_numbered and not frame.index.equals(pd.RangeIndex(len(frame))):
            self.add_column(INDEX, frame.index.to_numpy())

    def matrix(self, columns: Sequence[int]) -> Matrix:
        dtypes = {self.cells(column).dtype for column in columns}
        is_index = min(columns) < self._first or self.index in columns
        if is_index or any(dtype.kind not in "iuf" for dtype in dtypes):
            return super().matrix(columns)
        frame, dtype, positions = self._frame, np.result_type(*dtypes), np.array(columns) - self._first

        def read(start: int, stop: int) -> NDArray[Any]:
            return np.asarray(frame.iloc[start:stop].iloc[:, positions].to_numpy(dtype))

        return Matrix(Stored((len(self), len(columns)), dtype.kind, read), self.empty_rows(columns))


def _values_of(column: Any) -> NDArray[Any]:
    is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufO"
    values: NDArray[Any] = column.to_numpy(dtype=None if is_plain else object)
    return values
