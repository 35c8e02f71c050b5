"""Rows of text as a table: without the titles, padding and row numbers around it, and under its header."""

import re
from array import array
from collections.abc import Sequence
from itertools import compress
from typing import Any

from numpy.typing import NDArray

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, quoted, some_of
from hierviz.io.formats.cells import is_number
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.delimited import NO_SEPARATOR, SPACE, Row
from hierviz.io.formats.headers import find_header, has_header, names_a_column
from hierviz.io.formats.roles import ANSWER, is_called
from hierviz.io.formats.stored import objects
from hierviz.io.formats.table import INDEX, SAMPLE_ROWS, Table
from hierviz.io.formats.titles import count_titles, count_titles_above_names, is_one_heading
from hierviz.notes import Note

SKIPPED_HEADER = "skipped_header"
"""The code of the note that the top of a single column was taken for its name."""

_INDEX_NAME = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__")


class TextTable(Table):
    """`rows` are as they were split, and `places` says where each of the table's columns is in them."""

    def __init__(
        self,
        rows: list[Row],
        lines: Sequence[int],
        choices: Choices,
        tree: Hierarchy | None,
        blank_lines: Sequence[int] = (),
    ) -> None:
        """The `tree` helps to tell a header. Without one, the rows are themselves a hierarchy's."""
        self.separator = choices.settled.get("separator")
        self.rows, self.lines, self.blank_lines = rows, lines, blank_lines
        self._skip_titles(choices, tree)
        self.header: Row = self.rows[0]
        names, index = self._names(choices, tree), []
        while names and len(self.places) > 1 and self._is_index(names[0], self.places[0]):
            names, index = names[1:], [self.places.pop(0)]
        noun = "row" if self.separator is None else "line"
        super().__init__(names, [None] * len(self.places), choices, lambda row: f"{noun} {self.lines[row]}")
        self.has_types = False
        if index:
            self.places += index
            self.add_column(INDEX, None)

    def _skip_titles(self, choices: Choices, tree: Hierarchy | None) -> None:
        self.places = _filled_places(self.rows)
        start, count = self._start(), 0
        if not choices.is_stated("skip") and len(self.places) == 1 and tree is not None:
            count = count_titles_above_names(start, tree)
        elif not choices.is_stated("skip") and self.separator != NO_SEPARATOR:
            count = count_titles(start, self.lines, is_spaced=self.separator == SPACE)
        if skip := choices.settle("skip", lambda: self.lines[count - 1] if count else 0):
            choices.left_out.append("line 1" if skip == 1 else f"lines 1 to {skip}")
        if count:
            title = quoted(" ".join(start[0]).strip())
            if count == 1:
                skipped = f"Line {skip}, {title}, was"
            else:
                skipped = f"Lines {self.lines[0]} to {skip}, {title}, were"
            if has_header(start[count:], tree) or is_one_heading(start):
                choices.notes.append(f"{skipped} skipped as a title.")
            else:
                choices.guess(f"{skipped} skipped as a title, and may be data.", "skip")
            self.rows, self.lines = self.rows[count:], self.lines[count:]
            self.places = _filled_places(self.rows)

    def _start(self) -> list[Row]:
        """The first rows, without padding."""
        return [
            tuple(row[n] for n in self.places if n < len(row)) or ("",) for row in self.rows[:SAMPLE_ROWS]
        ]

    def _names(self, choices: Choices, tree: Hierarchy | None) -> list[str] | None:
        """Takes the header off the rows, if there is one."""
        start = self._start()
        lacks_a_name = _lacks_first_name(start)
        is_indexed = len(self.places) > 1 and self._is_index(start[0][0], self.places[0], first=1)
        rows = [*start, *self.rows[SAMPLE_ROWS:]]
        is_evident = lacks_a_name or is_indexed
        is_header = choices.settle(
            "header", lambda: is_evident or find_header(rows, self.lines[0], tree, choices)
        )
        if not is_header:
            self.header = ()
            return None
        names = ["", *start[0]] if lacks_a_name else list(start[0])
        self.width = self.places[len(names) - 1] + 1
        is_usual = names_a_column(names[0]) or is_called(names[0], ANSWER)
        if len(names) == 1 and not is_usual and not choices.is_stated("header"):
            choices.notes.append(Note(SKIPPED_HEADER, f"Skipped {quoted(names[0])} at the top, as a header."))
        is_kept = [False, *(not self.repeats_header(row) for row in self.rows[1:])]
        if not all(is_kept[1:]):
            choices.left_out.append("lines that repeat the header")
            if choices.settled["skip"] and tree is None:
                doubt = "The header comes again, so the titles above it may be groups, which need a column."
                choices.guess(doubt, "skip")
        self.rows, self.lines = list(compress(self.rows, is_kept)), array("q", compress(self.lines, is_kept))
        return names + [""] * (len(self.places) - len(names))

    def repeats_header(self, row: Row) -> bool:
        """As in files that were joined end to end."""
        return row == self.header and not all(map(is_number, row))

    def _is_index(self, name: str, place: int, first: int = 0) -> bool:
        """Whether a column has no name, and a different whole number on every row."""
        if not _INDEX_NAME.fullmatch(name):
            return False
        numbers = self._at(place)[first:]
        return all(map(str.isdecimal, numbers)) and 0 < len(numbers) == len(set(numbers))

    def __len__(self) -> int:
        return len(self.rows)

    def _at(self, place: int) -> list[str]:
        return [row[place] if place < len(row) else "" for row in self.rows]

    def texts(self, column: int) -> list[str]:
        if column not in self._texts:
            self._texts[column] = self._at(self.places[column])
        return self._texts[column]

    def _read(self, column: int) -> NDArray[Any]:
        return objects(self.texts(column))

    def check_row_lengths(self) -> None:
        if self.has_header and self.separator is not None and max(self.places) >= self.width:
            for line, row in zip(self.lines, self.rows, strict=True):
                if any(row[self.width :]):
                    raise too_many_cells(line, row, self.width)

    def about_empty_rows(self) -> list[str]:
        return about_blank_lines(self.blank_lines, self.lines[0], self.lines[-1])


def too_many_cells(line: int, row: Row, expected: int) -> InputError:
    return InputError(
        f"Line {line} has {len(row):,} cells where {expected:,} are expected: {some_of(row)}. Name every "
        "column, and put quotes around any value that has the separator in it."
    )


def about_blank_lines(blank: Sequence[int], first: int, last: int) -> list[str]:
    if not (skipped := [line for line in blank if first < line < last]):
        return []
    return [
        f"Skipped {counted(len(skipped), 'empty row')}, the first on line {skipped[0]}. "
        "If an empty row stands for an example, write NA in it."
    ]


def _filled_places(rows: Sequence[Row]) -> list[int]:
    places = range(max(map(len, rows)))
    empty = set(places)
    for row in rows:
        empty.difference_update([place for place, cell in enumerate(row) if cell])
        if not empty:
            break
    return [place for place in places if place not in empty] or [0]


def _lacks_first_name(rows: Sequence[Row]) -> bool:
    """R leaves out the cell above its row names, which shifts every name by one."""
    header, *body = rows
    if len(body) < 2 or any(len(row) != len(header) + 1 for row in body) or any(map(is_number, header)):
        return False
    names = [row[0] for row in body]
    if names == [str(number + 1) for number in range(len(body))]:
        return True
    is_header = len(header) > 1 and has_header([header, *(row[1:] for row in body)])
    return bool(is_header) and len(set(names)) == len(names)
