"""Named columns of equal length, whatever they came from, and the role that each is given."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from hierviz.core.arrays import Flags, Floats
from hierviz.core.reading import ROLES
from hierviz.errors import InputError, counted, quoted, some_of
from hierviz.io.formats.cells import (
    NOTHING,
    Place,
    number_in,
    numbers_of,
    row_place,
    spread,
    text_of,
    texts_of,
)
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.roles import Role, has_role, key_of, with_role, words_of
from hierviz.io.formats.stored import Stored, is_list, objects

Kind = Literal["numbers", "text", "lists", "nothing"]

MAX_CELLS = 50_000_000
"""Of a table that is held whole."""
INDEX = "(index)"
"""The name of row numbers that have none of their own, as pandas and R write them."""
POSSIBLE_ID = "possible id"
"""The role of a column that may hold ids. It is still free to take another."""
SAMPLE_ROWS = 200
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)


@dataclass(frozen=True)
class Matrix:
    """Columns of a table, read as numbers."""

    values: Stored
    empty_rows: Flags


class Table:
    """A reader gives its columns their `roles`, with `assign`. Columns are known by their number from 0."""

    separator: str | None = None
    """What stood between the cells, if they were split from lines of text."""

    def __init__(
        self,
        names: Sequence[str] | None,
        columns: Sequence[NDArray[Any] | None],
        choices: Choices,
        place: Place = row_place,
    ) -> None:
        """`names` is None where there is no header. A column that is None is read when it is wanted."""
        self.has_header = names is not None
        self.names = [""] * len(columns) if names is None else list(names)
        self.choices = choices
        self.place = place
        self.has_types = True
        """Whether the text "3" differs from the number 3."""
        self.index: int | None = None
        self.roles: dict[str, list[int]] = {}
        self._cells = list(columns)
        self._texts: dict[int, list[str]] = {}
        self._kinds: dict[int, Kind] = {}

    def __len__(self) -> int:
        return len(self.cells(0)) if self._cells else 0

    def fork(self) -> Self:
        """The same cells with no roles, for trying one way of reading them among several."""
        other = copy(self)
        other.choices, other.roles = self.choices.copy(), {}
        return other

    def add_column(self, name: str, cells: NDArray[Any] | None) -> None:
        if name == INDEX:
            self.index = len(self.names)
        self.names.append(name)
        self._cells.append(cells)

    @cached_property
    def columns(self) -> list[int]:
        """Without the index, and those that are to be ignored."""
        ignored = {self.index, *(self.stated("ignore") or ())}
        return [column for column in range(len(self.names)) if column not in ignored]

    @cached_property
    def words(self) -> list[str]:
        """The names in one spelling, such as "parent id"."""
        return list(map(words_of, self.names))

    @cached_property
    def keys(self) -> list[str]:
        """The words without their spaces."""
        return [words.replace(" ", "") for words in self.words]

    def title(self, column: int) -> str:
        return f"column {self.titles([column])}"

    def titles(self, columns: Iterable[int]) -> str:
        return ", ".join(quoted(self.names[n]) if self.names[n] else str(n + 1) for n in columns)

    def named(self, wanted: str | int) -> int:
        """The column that the user asked for."""
        if isinstance(wanted, str):
            for name, known in ((wanted, self.names), (key_of(wanted), self.keys)):
                if name and name in known:
                    return known.index(name)
        if str(wanted).isdecimal() and 1 <= int(wanted) <= len(self.names):
            return int(wanted) - 1
        header = f": {some_of(self.names, 20)}" if self.has_header else ""
        raise InputError(
            f"There is no column {quoted(wanted)}. The table has {counted(len(self.names), 'column')}"
            f"{header}. Give a name from the header, or a number from 1."
        )

    def stated(self, role: str) -> list[int] | None:
        wanted = getattr(self.choices.stated, role)
        if wanted is None:
            return None
        found = list(map(self.named, wanted))
        if len(set(found)) < len(found):
            raise InputError(f"The columns {some_of(wanted)} name one column twice. Give each once.")
        return found

    @property
    def free(self) -> list[int]:
        """The columns that have no role so far."""
        taken = {n for role in ROLES for n in self.roles.get(role) or self.stated(role) or ()}
        return [column for column in self.columns if column not in taken]

    def assign(self, role: str, found: Iterable[int]) -> list[int]:
        """Gives the role to the columns that are stated for it, or else to those that were found."""
        stated = self.stated(role)
        columns = self.roles[role] = list(found) if stated is None else stated
        self.choices.settled[role] = tuple(map(self.reference, columns))
        return columns

    def assign_stated(self, role: str) -> list[int]:
        """Gives the role to the columns that are stated for it, and to no others."""
        return self.assign(role, [])

    def is_called(self, column: int, role: Role) -> bool:
        """Whether the column's name says that it has the role."""
        return has_role(self.keys[column], role)

    def with_role(self, role: Role, *kinds: Kind) -> list[int]:
        """The free columns whose names say so, the best first; of these kinds, if any are given."""
        return [n for n in with_role(self.keys, role, self.free) if not kinds or self.kind(n) in kinds]

    def assign_one(self, role: str, find: Callable[[], int | None]) -> int | None:
        found = None if self.choices.is_stated(role) else find()
        columns = self.assign(role, [] if found is None else [found])
        if len(columns) > 1:
            raise InputError(f"The {role} is stated to be in {self.titles(columns)}. Give one column.")
        return next(iter(columns), None)

    def reference(self, column: int) -> str | int:
        """What states this column: its name if no other has it, and else its number."""
        name = self.names[column]
        return name if name and self._name_counts[name] == 1 else column + 1

    @cached_property
    def _name_counts(self) -> Counter[str]:
        return Counter(self.names)

    def leave_out_unused(self, used: Iterable[int] = ()) -> list[int]:
        """Records the columns that have no role, and are not among these."""
        given = (columns for role, columns in self.roles.items() if role not in ("ignore", POSSIBLE_ID))
        taken = set(used).union(*given)
        unused = [column for column in range(len(self.names)) if column not in taken]
        self.choices.left_out += map(self.title, unused)
        return unused

    def note_total(self, column: int) -> bool:
        """Notes a last row that this column calls a total, as in a spreadsheet. Says if there is one."""
        last = text_of(self.cells(column)[-1])
        is_total = bool(_TOTAL.fullmatch(last)) and self.texts(column).count(last) == 1
        if is_total:
            where = self.place(len(self) - 1).capitalize()
            self.choices.notes.append(f"{where}, {quoted(last)}, may be a row of sums. If so, remove it.")
        return is_total

    def check_has_rows(self) -> None:
        if len(self) == 0:
            raise InputError("The table has no rows of data. Save it again, with its rows.")

    def check_row_lengths(self) -> None:
        """Only a row of text can run past its header."""

    def about_empty_rows(self) -> list[str]:
        """For where rows are paired by position, and one that was skipped may have stood for an example."""
        return []

    def cells(self, column: int) -> NDArray[Any]:
        if (cells := self._cells[column]) is None:
            cells = self._cells[column] = self._read(column)
        return cells

    def _read(self, column: int) -> NDArray[Any]:
        raise NotImplementedError

    def texts(self, column: int) -> list[str]:
        if column not in self._texts:
            self._texts[column] = texts_of(self.cells(column))
        return self._texts[column]

    def numbers(self, column: int) -> Floats:
        return self._as_numbers(column, self.cells(column), self.place)

    def _as_numbers(self, column: int, cells: NDArray[Any], place: Place) -> Floats:
        return numbers_of(cells, lambda row: f"{place(row)}, {self.title(column)},")

    def text_rows(self, columns: Iterable[int]) -> Iterator[tuple[str, ...]]:
        """Each row's cells in these columns."""
        return zip(*map(self.texts, columns), strict=True)

    def first_row(self) -> list[str]:
        return [self.top(column, 1)[0] for column in self.columns]

    def top(self, column: int, count: int) -> list[str]:
        """The first cells, to show."""
        return texts_of(self.cells(column)[:count])

    def sample(self, column: int) -> list[str]:
        """Some of the cells that hold a value."""
        return [text for text in map(text_of, self._some(column)) if text.casefold() not in NOTHING]

    def _some(self, column: int) -> NDArray[Any]:
        cells = self.cells(column)
        some = spread(cells, SAMPLE_ROWS)
        return some if any(map(text_of, some)) else objects([*filter(text_of, cells)][:SAMPLE_ROWS])

    def kind(self, column: int) -> Kind:
        if column not in self._kinds:
            self._kinds[column] = self._find_kind(column)
        return self._kinds[column]

    def _find_kind(self, column: int) -> Kind:
        some = self._some(column)
        if some.dtype.kind in "iuf":
            return "numbers"
        if any(map(is_list, some)):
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
        values = self._stacked(column, cells, self._first_length(column, list_lengths(cells)), self.place)
        return Matrix(Stored.of(values), np.isnan(values).all(axis=1))

    def _first_length(self, column: int, lengths: NDArray[Any]) -> int:
        if not lengths.any():
            raise InputError(f"Every list in {self.title(column)} is empty. Save the scores again.")
        return int(lengths[lengths.astype(bool).argmax()])

    def _stacked(
        self, column: int, cells: Sequence[Any] | NDArray[Any], width: int, place: Place
    ) -> NDArray[Any]:
        """An empty cell gives a row of NaN."""
        lengths = list_lengths(cells)
        self._check_lengths(column, lengths, width, place)
        for row in np.flatnonzero(lengths == 0).tolist():
            if text := text_of(cells[row]):
                raise InputError(f"{quoted(text)} in {place(row)}, {self.title(column)}, is not a list.")
        rows = [_numbers_in(cells[row], place(row)) for row in np.flatnonzero(lengths).tolist()]
        dtype = np.result_type(np.float16, *{row.dtype for row in rows})
        values = np.full((len(cells), width), np.nan, dtype=dtype)
        values[lengths > 0] = rows or np.nan
        return values

    def _check_lengths(self, column: int, lengths: NDArray[Any], width: int, place: Place) -> None:
        if len(others := np.flatnonzero((lengths != width) & (lengths > 0))):
            raise InputError(
                f"The list in {place(int(others[0]))}, {self.title(column)}, has length "
                f"{lengths[others[0]]:,}, and the first has length {width:,}. Give a number for every class."
            )


def list_lengths(cells: Iterable[Any]) -> NDArray[Any]:
    return np.array([len(cell) if is_list(cell) else 0 for cell in cells])


def _numbers_in(cell: Any, where: str) -> NDArray[Any]:
    if isinstance(cell, np.ndarray) and cell.dtype.kind == "f" and cell.ndim == 1:
        return cell
    return numbers_of(objects(cell), lambda _: where)


def repeated_name_error(names: Iterable[str]) -> InputError:
    return InputError(f"Several columns are called {some_of(names)}. Give each its own name.")


def check_cell_count(count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(
            f"The table has more than {MAX_CELLS:,} cells, which is the limit. Remove unused columns, and "
            "give every entry the same keys."
        )
