"""Parquet files, read only as far as their columns are wanted."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hierviz.errors import InputError, some_of
from hierviz.io.formats.disk import SavedFile, refusing_damage
from hierviz.io.formats.grid import Grid, Kind, Matrix
from hierviz.io.formats.stored import Stored, check_row_count, objects
from hierviz.io.formats.streams import Stream, rows_per_block

_LIST_STEP = re.compile(r"\.(list\.(element|item)|bag\.array(_element)?|array)(?=\.|$)")
_NUMBER_TYPES = ("FLOAT", "DOUBLE", "INT32", "INT64")
_BUFFER_BYTES = 1 << 16
_KIND = "a Parquet file"


class ParquetGrid(Grid):
    """Nested fields are columns of their own, with names such as "classifications.scores"."""

    def __init__(self, path: Path) -> None:
        self._file = SavedFile(path)
        self._read: dict[int, NDArray[Any]] = {}
        with refusing_damage(_KIND):
            self._about = self._open().metadata
            self._fields = [self._about.schema.column(n) for n in range(self._about.num_columns)]
            self._groups = [self._about.row_group(n) for n in range(self._about.num_row_groups)]
            self._starts = [0, *accumulate(group.num_rows for group in self._groups)]
            values = sum(chunk.num_values for n in range(len(self._fields)) for chunk in self._chunks(n))
            self._file.check_expansion(max(4 * values, sum(group.total_byte_size for group in self._groups)))
            paths = [field.path for field in self._fields]
        if any(group.num_rows < 0 for group in self._groups) or len(self) * len(paths) > values:
            raise InputError("The file's index is damaged. Save or copy it again.")
        check_row_count(len(self))
        if repeated := [name for name, count in Counter(paths).items() if count > 1]:
            raise InputError(f"Several columns are called {some_of(repeated)}. Give each its own name.")
        super().__init__([_LIST_STEP.sub("", name).strip() for name in paths], [])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def _open(self, **options: Any) -> Any:
        import pyarrow.parquet as pq

        self._file.check_unchanged()
        return pq.ParquetFile(SavedFile(self._file.path), pre_buffer=False, **options)

    def _chunks(self, column: int) -> list[Any]:
        return [group.column(column) for group in self._groups]

    def cells(self, column: int) -> NDArray[Any]:
        if column not in self._read:
            path = self._fields[column].path
            with refusing_damage(_KIND):
                # As a dictionary, a long text that fills many rows is held once.
                file = self._open(metadata=self._about, read_dictionary=[path])
                content = file.read([path], use_threads=False).column(0)
                cells = np.concatenate([_values_of(chunk) for chunk in content.chunks])
            if len(cells) != len(self):
                raise InputError(f"The {self.title(column)} is damaged. Save or copy the file again.")
            self._read[column] = cells
        return self._read[column]

    def _holds_numbers(self, column: int) -> bool:
        field = self._fields[column]
        is_plain = field.physical_type in _NUMBER_TYPES and field.logical_type.type in ("NONE", "INT")
        return bool(is_plain or str(field.logical_type) == "Float16")

    def _is_flat(self, column: int) -> bool:
        """Whether the column is at the top of the file, and no field of a struct."""
        return "." not in self.names[column] or self._fields[column].name == self._fields[column].path

    def _find_kind(self, column: int) -> Kind:
        if self._fields[column].max_repetition_level:
            return "lists"
        # Images in Hugging Face data sets.
        if self.names[column].endswith(".bytes"):
            return "nothing"
        return "numbers" if self._holds_numbers(column) else super()._find_kind(column)

    def matrix(self, columns: Sequence[int]) -> Matrix:
        if not all(self._holds_numbers(column) and self._is_flat(column) for column in columns):
            return super().matrix(columns)
        paths = [self._fields[column].path for column in columns]

        def arrange(batch: Any, first_row: int) -> NDArray[Any]:
            return np.stack([batch.column(path).to_numpy(zero_copy_only=False) for path in paths]).T

        return Matrix(self._streamed(columns, len(columns), arrange), self.empty_rows(columns))

    def lists(self, column: int) -> Matrix:
        is_simple = self._is_flat(column) and self._fields[column].max_repetition_level == 1
        if not (is_simple and self._holds_numbers(column)):
            return super().lists(column)
        with refusing_damage(_KIND):
            chunks = self._chunks(column)
            step = rows_per_block(8 * sum(chunk.num_values for chunk in chunks) // len(self))
            lengths = np.concatenate([_lengths(batch) for batch in self._batches([column], 0, step)])
        if len(lengths) != len(self):
            raise InputError(f"The {self.title(column)} is damaged. Save or copy the file again.")
        width = self.common_length(column, lengths)

        def arrange(batch: Any, first_row: int) -> NDArray[Any]:
            values = batch.column(0).flatten().to_numpy(zero_copy_only=False).reshape(-1, width)
            rows = np.zeros((len(batch), width), dtype=values.dtype)
            rows[lengths[first_row : first_row + len(batch)] > 0] = values
            return rows

        return Matrix(self._streamed([column], width, arrange), lengths == 0)

    def _streamed(
        self, columns: Sequence[int], width: int, arrange: Callable[[Any, int], NDArray[Any]]
    ) -> Stored:
        def blocks_from(row: int) -> Iterator[NDArray[Any]]:
            with refusing_damage(_KIND):
                for batch in self._batches(columns, row, rows_per_block(8 * width)):
                    yield arrange(batch, row)
                    row += len(batch)

        return Stored((len(self), width), "f", Stream(len(self), self._starts[:-1], blocks_from).read)

    def _batches(self, columns: Sequence[int], row: int, step: int) -> Iterator[Any]:
        file = self._open(metadata=self._about, buffer_size=_BUFFER_BYTES)
        paths = [self._fields[column].path for column in columns]
        for group in range(self._starts.index(row), len(self._groups)):
            yield from file.iter_batches(step, [group], paths, use_threads=False)


def _lengths(batch: Any) -> NDArray[Any]:
    import pyarrow.compute as pc

    return np.asarray(pc.list_value_length(batch.column(0)).fill_null(0))


def _values_of(chunk: Any) -> NDArray[Any]:
    import pyarrow as pa

    if pa.types.is_dictionary(chunk.type):
        values = objects([*chunk.dictionary.to_pylist(), None])
        return np.asarray(values[chunk.indices.cast("int64").fill_null(-1).to_numpy()])
    if pa.types.is_floating(chunk.type) or (pa.types.is_integer(chunk.type) and not chunk.null_count):
        return np.asarray(chunk)
    return objects([_unwrapped(value) for value in chunk.to_pylist()])


def _unwrapped(value: object) -> object:
    """One field of a struct comes inside the struct."""
    if isinstance(value, dict) and len(value) == 1:
        return _unwrapped(next(iter(value.values())))
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return [_unwrapped(item) for item in value]
    return value
