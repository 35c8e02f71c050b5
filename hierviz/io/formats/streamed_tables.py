"""A table of text or JSON Lines that is never in memory as a whole."""

import threading
import weakref
from array import array
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from tempfile import SpooledTemporaryFile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hierviz.core.arrays import Floats
from hierviz.errors import InputError
from hierviz.io.formats.cells import Place
from hierviz.io.formats.stored import Stored, check_row_count, objects
from hierviz.io.formats.table import Matrix, Table, list_lengths
from hierviz.io.formats.text_tables import about_blank_lines

_BLOCK_CELLS = 1 << 18
_MOST_HELD_BYTES = 1 << 25

_Block = Sequence[Sequence[Any]]


class StreamedTable(Table):
    """Roles are found from the `head`. Then one pass parses the scores, and keeps the columns with roles."""

    def __init__(
        self,
        head: Table,
        rows: Callable[[], Iterator[tuple[int, Sequence[Any]]]],
        places: Sequence[int],
        blank_lines: Sequence[int] = (),
    ) -> None:
        """`rows` gives every row with its line, and `places` says where each column is in a row."""
        super().__init__(head.names if head.has_header else None, [None] * len(head.names), head.choices)
        self.has_types, self.index = head.has_types, head.index
        self.place = lambda row: f"line {self._lines[row]}"
        self._head, self._rows, self._places, self._blank_lines = head, rows, places, blank_lines
        self._lines = array("q")

    def __len__(self) -> int:
        if not self._lines:
            self._go_through([])
        return len(self._lines)

    def check_has_rows(self) -> None:
        self._head.check_has_rows()

    def about_empty_rows(self) -> list[str]:
        return about_blank_lines(self._blank_lines, self._lines[0], self._lines[-1])

    def top(self, column: int, count: int) -> list[str]:
        return self._head.top(column, count)

    def _some(self, column: int) -> NDArray[Any]:
        return self._head.cells(column)

    def _read(self, column: int) -> NDArray[Any]:
        self._go_through([column])
        return self.cells(column)

    def matrix(self, columns: Sequence[int]) -> Matrix:
        import pyarrow as pa

        places = [self._places[column] for column in columns]
        is_run = places == list(range(places[0], places[0] + len(places)))
        pick = itemgetter(slice(places[0], places[-1] + 1)) if is_run else itemgetter(*places)

        def parse(block: _Block, place: Place) -> Floats:
            try:
                # Arrow parses as exactly as Python does, and several times faster.
                return np.asarray(pa.array(list(chain.from_iterable(map(pick, block)))).cast(pa.float64()))
            except (pa.ArrowException, OverflowError):
                return np.stack([self._numbers_in(block, column, place) for column in columns], axis=1)

        return self._spooled(columns, len(columns), parse)

    def lists(self, column: int) -> Matrix:
        width = self._first_length(column, list_lengths(self._head.cells(column)))

        def parse(block: _Block, place: Place) -> Floats:
            return self._stacked(column, [row[self._places[column]] for row in block], width, place)

        return self._spooled([column], width, parse)

    def _numbers_in(self, block: _Block, column: int, place: Place) -> Floats:
        return self._as_numbers(column, objects([row[self._places[column]] for row in block]), place)

    def _spooled(
        self, columns: Sequence[int], width: int, parse: Callable[[_Block, Place], Floats]
    ) -> Matrix:
        spool, empty = _Spool(width), []

        def take(block: _Block, place: Place) -> None:
            values = parse(block, place).reshape(-1, width)
            spool.append(values)
            empty.append(np.isnan(values).all(axis=1))

        self._go_through([], take, set(columns), width)
        return Matrix(Stored((len(self), width), "f", spool.read), np.concatenate(empty))

    def _go_through(
        self,
        wanted: Sequence[int],
        take: Callable[[_Block, Place], None] | None = None,
        taken: Container[int] = (),
        width: int = 1,
    ) -> None:
        """Keeps the `wanted` columns and those with a role, and hands each block to `take`.

        `take` keeps the columns that are `taken` itself, as rows of this `width`.
        """
        with_roles = [
            n for role, some in self.roles.items() for n in some if role != "ignore" and n not in taken
        ]
        kept: dict[int, list[NDArray[Any]]] = {
            n: [] for n in (*wanted, *with_roles) if self._cells[n] is None
        }
        rows, self._lines = self._rows(), array("q")
        # An id or a class that fills many rows is held once.
        texts: dict[str, str] = {}
        block_rows = max(1, _BLOCK_CELLS // (width + len(self.names)))
        while numbered := list(islice(rows, block_rows)):
            first, block = len(self._lines), [row for _, row in numbered]
            self._lines.extend(line for line, _ in numbered)
            check_row_count(len(self._lines))

            def place(row: int, first: int = first) -> str:
                return self.place(first + row)

            for column, parts in kept.items():
                if column in self.roles.get("score", ()) and self.kind(column) == "numbers":
                    parts.append(self._numbers_in(block, column, place))
                else:
                    cells = (row[self._places[column]] for row in block)
                    parts.append(objects([texts.setdefault(c, c) if type(c) is str else c for c in cells]))
            if take is not None:
                take(block, place)
        for column, parts in kept.items():
            self._cells[column] = np.concatenate(parts)


class _Spool:
    """Rows of float64, in a temporary file once they outgrow a little memory."""

    def __init__(self, width: int) -> None:
        self._file = SpooledTemporaryFile(_MOST_HELD_BYTES)  # noqa: SIM115 (it lives as long as the scores)
        weakref.finalize(self, self._file.close)
        self._width, self._lock = width, threading.Lock()

    def append(self, rows: Floats) -> None:
        try:
            self._file.write(rows.astype(np.float64).tobytes())
        except OSError as error:
            raise InputError(
                f"The parsed numbers can't be put in a temporary file: {error.strerror or error}. "
                "Free some space, or set TMPDIR to a folder that has some."
            ) from None

    def read(self, start: int, stop: int) -> Floats:
        with self._lock:
            self._file.seek(8 * self._width * start)
            data = self._file.read(8 * self._width * (stop - start))
        return np.frombuffer(data).reshape(-1, self._width)
