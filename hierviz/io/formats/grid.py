"""Named columns of equal length, from a table, a DataFrame or JSON records."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hierviz.core.arrays import Flags, Floats
from hierviz.errors import InputError, quoted
from hierviz.io.formats.cells import NOTHING, Place, number_in, numbers_of, row_place, text_of, texts_of
from hierviz.io.formats.roles import key_of
from hierviz.io.formats.stored import Stored, in_memory, is_list, objects

Kind = Literal["numbers", "text", "lists", "nothing"]

_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Matrix:
    """Columns of a grid, read as numbers."""

    values: Stored
    empty_rows: Flags


class Grid:
    def __init__(
        self,
        names: Sequence[str] | None,
        columns: Sequence[NDArray[Any]],
        *,
        has_types: bool = True,
        place: Place = row_place,
        warnings: tuple[str, ...] = (),
    ) -> None:
        """`names` is None where there is no header. With `has_types`, the text "3" is not the number 3."""
        self.has_header = names is not None
        self.names = ("",) * len(columns) if names is None else tuple(names)
        self.has_types = has_types
        self.place = place
        self.warnings = warnings
        self.position_warnings: tuple[str, ...] = ()
        """What matters only if the rows have no ids."""
        self._columns = columns
        self._kinds: dict[int, Kind] = {}

    def __len__(self) -> int:
        return len(self._columns[0]) if self._columns else 0

    @property
    def columns(self) -> range:
        return range(len(self.names))

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The names in one spelling."""
        return tuple(map(key_of, self.names))

    def check_has_rows(self) -> None:
        if len(self) == 0:
            raise InputError("The table has no rows of data. Save it again, with its rows.")

    def title(self, column: int) -> str:
        return f"column {quoted(self.names[column]) if self.names[column] else column + 1}"

    def named(self, name: str) -> int:
        """The column that the user asked for."""
        for wanted, known in ((name, self.names), (key_of(name) or name, self.keys)):
            if wanted in known:
                return known.index(wanted)
        names = ", ".join(map(quoted, self.names[:20])) if self.has_header else "not named: add a header"
        raise InputError(f"There is no column {quoted(name)}. The columns are {names}.")

    def cells(self, column: int) -> NDArray[Any]:
        return self._columns[column]

    def texts(self, column: int) -> list[str]:
        return texts_of(self.cells(column))

    def numbers(self, column: int) -> Floats:
        return numbers_of(self.cells(column), lambda row: f"{self.place(row)}, {self.title(column)},")

    def sample(self, column: int) -> list[str]:
        """Some of the cells that hold a value, from all over the column."""
        return [text for text in map(text_of, self._spread(column)) if text.casefold() not in NOTHING]

    def _spread(self, column: int) -> NDArray[Any]:
        cells = self.cells(column)
        spread = cells[:: len(cells) // _SAMPLE_ROWS + 1]
        return (
            spread if any(map(text_of, spread)) else objects([c for c in cells if text_of(c)][:_SAMPLE_ROWS])
        )

    def kind(self, column: int) -> Kind:
        if column not in self._kinds:
            self._kinds[column] = self._find_kind(column)
        return self._kinds[column]

    def _find_kind(self, column: int) -> Kind:
        if self.cells(column).dtype.kind in "iuf":
            return "numbers"
        if any(map(is_list, self._spread(column))):
            return "lists"
        if not (sample := self.sample(column)):
            return "nothing"
        # A mistyped number doesn't make its column text. Python would take "12_3" for a number.
        numbers = sum("_" not in text and number_in(text) is not None for text in sample)
        return "numbers" if 2 * numbers >= len(sample) else "text"

    def matrix(self, columns: Sequence[int]) -> Matrix:
        numbers = [self.numbers(column) for column in columns]

        def read(start: int, stop: int) -> Floats:
            return np.stack([column[start:stop] for column in numbers]).T

        return Matrix(Stored((len(self), len(columns)), "f", read), self.empty_rows(columns))

    def empty_rows(self, columns: Sequence[int]) -> Flags:
        empty = np.ones(len(self), dtype=bool)
        for column in columns:
            empty &= np.isnan(self.numbers(column))
            if not empty.any():
                break
        return empty

    def lists(self, column: int) -> Matrix:
        """A column with a list of numbers in each cell."""
        cells = self.cells(column)
        lengths = np.array([len(cell) if is_list(cell) else 0 for cell in cells])
        width = self.common_length(column, lengths)
        for row in np.flatnonzero(lengths == 0).tolist():
            if text := text_of(cells[row]):
                raise InputError(f"{quoted(text)} in {self.place(row)}, {self.title(column)}, is not a list.")
        rows = [self._listed(cells[row], row) for row in np.flatnonzero(lengths).tolist()]
        values = np.full((len(self), width), np.nan, dtype=np.result_type(*{row.dtype for row in rows}))
        values[lengths > 0] = rows
        return Matrix(in_memory(values), lengths == 0)

    def _listed(self, cell: Any, row: int) -> NDArray[Any]:
        if isinstance(cell, np.ndarray) and cell.dtype.kind == "f" and cell.ndim == 1:
            return cell
        return numbers_of(objects(cell), lambda _: self.place(row))

    def common_length(self, column: int, lengths: NDArray[Any]) -> int:
        """The length of every list that isn't empty."""
        if not (width := int(lengths[np.argmax(lengths > 0)])):
            raise InputError(f"Every list in {self.title(column)} is empty. Save the scores again.")
        if len(others := np.flatnonzero((lengths != width) & (lengths > 0))):
            raise InputError(
                f"The list in {self.place(int(others[0]))}, {self.title(column)}, has length "
                f"{lengths[others[0]]:,}, and the first has length {width:,}. Give a number for every class."
            )
        return width


class FrameGrid(Grid):
    """A DataFrame. Its index counts as a column if it has a name or holds text."""

    def __init__(self, frame: pd.DataFrame) -> None:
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
        )

    def matrix(self, columns: Sequence[int]) -> Matrix:
        dtypes = {self.cells(column).dtype for column in columns}
        if min(columns) < self._first or any(dtype.kind not in "iuf" for dtype in dtypes):
            return super().matrix(columns)
        frame, dtype, positions = self._frame, np.result_type(*dtypes), np.array(columns) - self._first

        def read(start: int, stop: int) -> NDArray[Any]:
            return np.asarray(frame.iloc[start:stop].iloc[:, positions].to_numpy(dtype))

        return Matrix(Stored((len(self), len(columns)), dtype.kind, read), self.empty_rows(columns))


def _values_of(column: Any) -> NDArray[Any]:
    is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufO"
    values: NDArray[Any] = column.to_numpy(dtype=None if is_plain else object)
    return values
