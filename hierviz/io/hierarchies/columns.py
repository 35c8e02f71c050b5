"""A table as named columns, and what the values in them show."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from itertools import chain, compress, islice

from hierviz.errors import InputError, counted, quoted, some_of
from hierviz.io.tables import Table, first_row_is_header, header_key
from hierviz.io.tables.headers import is_number, names_a_column

_WHOLE_NUMBER = re.compile(r"(-?\d+)(\.0+)?|")
_FILE_NAME = re.compile(r".+\.(jpe?g|png|gif|bmp|tiff?|webp|wav|mp3|flac|ogg|mp4|avi|npy|dcm)", re.IGNORECASE)
_LIST_MARKS = ("|", ";", ",")
_SAMPLE = 500


class TableColumns:
    """The rows below the header, if there is one, and the columns that the user chose."""

    def __init__(
        self, table: Table, wanted: Sequence[str | int] = (), *, has_header: bool | None = None
    ) -> None:
        self.warnings: list[str] = []
        self.width = table.width
        named = any(not str(column).strip().isdecimal() for column in wanted)
        self.has_header = (named or self._starts_with_header(table)) if has_header is None else has_header
        first = table.rows[0] if self.has_header else ()
        self.header = (*first, *[""] * (self.width - len(first)))
        self._header_length = len(first)
        self.keys = [header_key(cell) for cell in self.header]
        self.body = table.below() if self.has_header else table
        if first and first in self.body.rows:
            self.body = self.body.keeping(
                [number for number, row in enumerate(self.body.rows) if row != first]
            )
        self.chosen = [self._position(str(column).strip()) for column in wanted]
        if len(set(self.chosen)) < len(self.chosen):
            raise InputError(f"The columns {some_of(wanted)} name one column twice. Give each once.")
        if not self.body.rows:
            raise InputError(f"There is a header, {some_of(first)}, and nothing below it.")
        self._cells: dict[int, list[str]] = {}

    def __len__(self) -> int:
        return len(self.body)

    def __getitem__(self, position: int) -> list[str]:
        if position not in self._cells:
            self._cells[position] = self.body.column(position)
        return self._cells[position]

    def keeping(self, rows: Sequence[int]) -> "TableColumns":
        """A copy with only the rows at these positions."""
        kept = copy(self)
        kept.body, kept._cells = self.body.keeping(rows), {}
        return kept

    def check_row_lengths(self) -> None:
        """A row that runs past the header has the separator in one of its names."""
        if self._header_length in (0, self.width):
            return
        for line, row in zip(self.body.lines, self.body.rows, strict=True):
            if any(row[self._header_length :]):
                raise InputError(
                    f"Line {line} has {len(row)} cells, and the header {self._header_length}: "
                    f"{some_of(row)}. Put a name that holds the separator in quotes."
                )

    def matching(self, pattern: re.Pattern[str]) -> list[int]:
        """The columns whose `header_key` is this."""
        return [position for position, key in enumerate(self.keys) if pattern.fullmatch(key)]

    def titles(self, positions: Iterable[int]) -> str:
        return ", ".join(quoted(self.header[p]) if self.header[p] else str(p + 1) for p in positions)

    def _position(self, wanted: str) -> int:
        if wanted.isdecimal() and 1 <= int(wanted) <= self.width:
            return int(wanted) - 1
        if wanted in self.header:
            return self.header.index(wanted)
        if header_key(wanted) and header_key(wanted) in self.keys:
            return self.keys.index(header_key(wanted))
        known = f": {some_of(self.header, 20)}" if self.has_header else ""
        raise InputError(
            f"There is no column {quoted(wanted)}. The table has {counted(self.width, 'column')}{known}. "
            "Give a name from the header, or a number from 1."
        )

    def _starts_with_header(self, table: Table) -> bool:
        """A hierarchy's rows are linked by the names that they share, and a header is linked to none."""
        verdict = first_row_is_header(table)
        if table.declares_header or verdict is False or table.width == 1 or len(table) == 1:
            return bool(verdict)
        first = table.rows[0]
        rest = [row for row in table.rows[1:] if row != first]
        shared = set(first).intersection(chain.from_iterable(rest)) - {""}
        line = f"Line {table.lines[0]}, {some_of(first)},"
        if shared and verdict and all(map(names_a_column, shared)):
            # A node may be called "child". If it has a place of its own, the first row isn't that place.
            if table.width > 2 or any(row[:1] == first[:1] or row[1:] == first[1:] for row in rest):
                return True
            self.warnings.append(
                f"{line} looks like a header, but links to other rows, so it was read as data."
            )
        if shared or verdict or len(set(first)) == 1:
            return bool(verdict) and not shared
        uses = Counter(cell for row in rest for cell in set(row) if cell)
        unlinked = sum(all(uses[cell] <= 1 for cell in row) for row in rest)
        if unlinked == 0 and len(rest) > 2 and all(first):
            self.warnings.append(
                f"{line} shares no name with any other row, so it was read as a header. "
                "If it is data, put a header above it."
            )
            return True
        if 2 * unlinked <= len(rest):
            self.warnings.append(
                f"{line} shares no name with any other row, and was read as data. If it is a header, "
                "remove it or give the columns by name."
            )
        return False


def chained(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Whether the same nodes turn up in both columns, as they do in an edge list of some depth."""
    linked = [one and other and one != other for one, other in zip(upper, lower, strict=True)]
    above = set(compress(upper, linked))
    shared = len(above.intersection(compress(lower, linked)))
    return shared > 0 and (2 * shared >= len(above) or 2 * shared >= len(set(compress(lower, linked))))


def distinct(cells: Iterable[str]) -> set[str]:
    return set(filter(None, cells))


def are_unique(cells: Sequence[str], share: float = 1.0) -> bool:
    """Whether at least this share of the cells are filled and differ."""
    return len(distinct(cells)) >= share * len(cells)


def are_numbers(cells: Iterable[str]) -> bool:
    sample = list(islice(filter(None, cells), _SAMPLE))
    return bool(sample) and all(map(is_number, sample))


def are_measurements(cells: Sequence[str]) -> bool:
    return are_numbers(cells) and not all(map(_WHOLE_NUMBER.fullmatch, cells[:_SAMPLE]))


def is_file_name(cell: str) -> bool:
    return _FILE_NAME.fullmatch(cell) is not None


def are_file_names(cells: Sequence[str]) -> bool:
    return 2 * sum(map(is_file_name, cells[:_SAMPLE])) > len(cells[:_SAMPLE])


def are_prose(cells: Sequence[str]) -> bool:
    return sum(cell.count(" ") for cell in cells[:_SAMPLE]) > 7 * len(cells[:_SAMPLE])


def as_ids(*columns: list[str]) -> list[list[str]]:
    """pandas writes 3 as 3.0 in a column with gaps. Beside a code such as 3.1, though, 3.0 is a code too."""
    if not any(".0\n" in "\n".join(column) + "\n" for column in columns):
        return list(columns)
    numbers = filter(is_number, chain.from_iterable(columns))
    if not all(map(_WHOLE_NUMBER.fullmatch, numbers)):
        return list(columns)
    return [[cell.split(".")[0] if is_number(cell) else cell for cell in column] for column in columns]


def list_items(cell: str, known: Collection[str] = ()) -> list[str]:
    """The names in a cell such as "a|b", "a, b" or "['a', 'b']", unless the whole cell is `known`."""
    if cell in known:
        return [cell]
    bracketed = cell.startswith("[") and cell.endswith("]")
    cell = cell[1:-1] if bracketed else cell
    mark = next((mark for mark in _LIST_MARKS if mark in cell), "|")
    items = (item.strip(" '\"" if bracketed else None) for item in cell.split(mark))
    return [item for item in items if item]
