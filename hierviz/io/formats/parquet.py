"""Parquet files, read only as far as their columns are wanted."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hierviz.errors import InputError, quoted
from hierviz.io.formats.cells import texts_of
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.disk import SavedFile, refusing_damage
from hierviz.io.formats.stored import Stored, check_row_count, objects
from hierviz.io.formats.streams import Stream, rows_per_block
from hierviz.io.formats.table import INDEX, Kind, Matrix, Table, repeated_name_error

_LIST_STEP = re.compile(r"\.(list\.(element|item)|bag\.array(_element)?|array)(?=\.|$)")
_MAP_STEP = {"key_value.key": "labels", "key_value.value": "scores"}
_SPARK_VECTOR = ("type", "size", "indices", "values")
_NUMBER_TYPES = ("FLOAT", "DOUBLE", "INT32", "INT64")
_BUFFER_BYTES = 1 << 16
_KIND = "a Parquet file"


class ParquetTable(Table):
    """Nested fields are columns of their own, with names such as "classifications.scores"."""

    def __init__(self, path: Path, choices: Choices) -> None:
        self._file = SavedFile(path)
        with refusing_damage(_KIND):
            self._about = self._open().metadata
            pandas = self._about.schema.to_arrow_schema().pandas_metadata or {}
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
            raise repeated_name_error(repeated)
        super().__init__([], [], choices)
        self._name_columns([_LIST_STEP.sub("", name).strip() for name in paths])
        for index in pandas.get("index_columns", ()):
            # pandas keeps evenly spaced whole numbers only as a range.
            if isinstance(index, dict) and index.get("kind") == "range":
                numbers = range(index["start"], index["stop"], index["step"])
                if len(numbers) == len(self) and (index["name"] or numbers != range(len(self))):
                    self.add_column(str(index["name"] or INDEX), np.asarray(numbers))

    def _name_columns(self, names: list[str]) -> None:
        for column, name in enumerate(names):
            owner, _, last = name.rpartition(".")
            step = ".".join(name.split(".")[-2:])
            if name == "__index_level_0__" and self._holds_numbers(column):
                name = INDEX
            elif step in _MAP_STEP:
                name = name.removesuffix(step) + _MAP_STEP[step]
            elif last in _SPARK_VECTOR and {f"{owner}.{field}" for field in _SPARK_VECTOR}.issubset(names):
                name = owner if last == "values" else f"{owner}.vector {last}"
            self.add_column(name, None)
        for column, name in enumerate(self.names):
            if name.endswith(".vector type") and not self.cells(column).all():
                raise InputError(
                    f"The column {quoted(name.rpartition('.')[0])} holds sparse Spark vectors. "
                    "Make them dense with pyspark.ml.functions.vector_to_array."
                )

    def __len__(self) -> int:
        return int(self._starts[-1])

    def _open(self, **options: Any) -> Any:
        import pyarrow.parquet as pq

        self._file.check_unchanged()
        return pq.ParquetFile(SavedFile(self._file.path), pre_buffer=False, **options)

    def _chunks(self, column: int) -> list[Any]:
        return [group.column(column) for group in self._groups]

    def _read(self, column: int) -> NDArray[Any]:
        path = self._fields[column].path
        with refusing_damage(_KIND):
            # As a dictionary, a long text that fills many rows is held once.
            file = self._open(metadata=self._about, read_dictionary=[path])
            content = file.read([path], use_threads=False).column(0)
            cells = np.concatenate([_values_of(chunk) for chunk in content.chunks])
        self._check_is_whole(column, len(cells))
        return cells

    def _check_is_whole(self, column: int, rows: int) -> None:
        if rows != len(self):
            raise InputError(f"The {self.title(column)} is damaged. Save or copy the file again.")

    def top(self, column: int, count: int) -> list[str]:
        if column >= len(self._fields) or self._cells[column] is not None:
            return super().top(column, count)
        with refusing_damage(_KIND):
            return texts_of(_values_of(next(self._batches([column], 0, count)).column(0)))

    def _holds_numbers(self, column: int) -> bool:
        field = self._fields[column]
        is_plain = field.physical_type in _NUMBER_TYPES and field.logical_type.type in ("NONE", "INT")
        return bool(is_plain or str(field.logical_type) == "Float16")

    def _find_kind(self, column: int) -> Kind:
        if column >= len(self._fields):
            return "numbers"
        if self._fields[column].max_repetition_level:
            return "lists"
        # Images in Hugging Face data sets.
        if self.names[column].endswith(".bytes"):
            return "nothing"
        return "numbers" if self._holds_numbers(column) else super()._find_kind(column)

    def matrix(self, columns: Sequence[int]) -> Matrix:
        fields = [self._fields[n] for n in columns if n < len(self._fields) and self._holds_numbers(n)]
        # The field of a struct has a longer path than its name.
        paths = [field.path for field in fields if field.name == field.path]
        if len(paths) < len(columns):
            return super().matrix(columns)

        def arrange(batch: Any, first_row: int) -> NDArray[Any]:
            return np.stack([batch.column(path).to_numpy(zero_copy_only=False) for path in paths]).T

        return Matrix(self._streamed(columns, len(columns), arrange), self.empty_rows(columns))

    def lists(self, column: int) -> Matrix:
        if self._fields[column].max_repetition_level != 1 or not self._holds_numbers(column):
            return super().lists(column)
        with refusing_damage(_KIND):
            chunks = self._chunks(column)
            step = rows_per_block(8 * sum(chunk.num_values for chunk in chunks) // len(self))
            lengths = np.concatenate([_lengths(batch) for batch in self._batches([column], 0, step)])
        self._check_is_whole(column, len(lengths))
        width = self._first_length(column, lengths)
        self._check_lengths(column, lengths, width, self.place)

        def arrange(batch: Any, first_row: int) -> NDArray[Any]:
            values = _bare(batch.column(0)).flatten().to_numpy(zero_copy_only=False).reshape(-1, width)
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


def _bare(array: Any) -> Any:
    """One field of a struct comes inside the struct, and a tensor inside a type of its own."""
    import pyarrow as pa

    array = getattr(array, "storage", array)
    return _bare(array.flatten()[0]) if pa.types.is_struct(array.type) else array


def _lengths(batch: Any) -> NDArray[Any]:
    import pyarrow.compute as pc

    return np.asarray(pc.list_value_length(_bare(batch.column(0))).fill_null(0))


def _values_of(chunk: Any) -> NDArray[Any]:
    import pyarrow as pa

    chunk = _bare(chunk)
    if pa.types.is_dictionary(chunk.type):
        values = objects([*chunk.dictionary.to_pylist(), None])
        return np.asarray(values[chunk.indices.cast("int64").fill_null(-1).to_numpy()])
    if pa.types.is_floating(chunk.type) or (pa.types.is_integer(chunk.type) and not chunk.null_count):
        return np.asarray(chunk)
    return objects([_unwrapped(value) for value in chunk.to_pylist()])


def _unwrapped(value: object) -> object:
    """Without the struct that is around one field's value, in a list too."""
    if isinstance(value, dict) and len(value) == 1:
        return _unwrapped(next(iter(value.values())))
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return [_unwrapped(item) for item in value]
    return value
