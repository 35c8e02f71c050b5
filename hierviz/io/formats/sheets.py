"""Text tables and Excel workbooks, in which a header has to be told from data."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from hierviz.errors import InputError, counted
from hierviz.io.formats.cells import NOTHING, number_in, whole_number_in
from hierviz.io.formats.grid import Grid
from hierviz.io.formats.roles import is_column_word
from hierviz.io.formats.stored import objects
from hierviz.io.tables import Layout, Table, is_binary_table, read_lines, read_table, sniff_layout
from hierviz.io.text import read_bytes, read_text

_BIG_BYTES = 1 << 22
_WIDE_COLUMNS = 30
_EDGE_COLUMNS = 5


class Sheet:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.is_text = not is_binary_table(path)

    @cached_property
    def table(self) -> Table:
        return read_table(self._path)

    @cached_property
    def lines(self) -> Table:
        """A text file as one column of whole lines."""
        return read_lines(self._path)

    @property
    def start(self) -> Table:
        """At least the first rows of the table."""
        return self._big_layout.sample if self._big_layout else self.table

    @cached_property
    def _big_layout(self) -> Layout | None:
        if not self.is_text or len(read_bytes(self._path, _BIG_BYTES)) < _BIG_BYTES:
            return None
        layout = sniff_layout(self._path)
        return layout if layout.sample.width >= _WIDE_COLUMNS else None

    def grid(self, *, header: bool) -> Grid:
        if self._big_layout and (grid := _read_with_pandas(self._path, self._big_layout, header)):
            return grid
        grid = grid_of(self.table, header=header)
        grid.position_warnings = self.about_empty_rows(self.table)
        return grid

    def with_empty_cells(self, table: Table) -> Table:
        """pandas and the csv module write an empty cell of a single column as "", which is no blank line."""
        if table.width > 1 or not self.is_text:
            return table
        rows = {number: ("",) for number, line in enumerate(self._text_lines, 1) if line == '""'}
        if not rows:
            return table
        lines, cells = zip(*sorted([*rows.items(), *zip(table.lines, table.rows, strict=True)]), strict=True)
        return replace(table, rows=cells, lines=lines)

    def about_empty_rows(self, table: Table) -> tuple[str, ...]:
        """Where rows are paired by position, one that was skipped may have stood for an example."""
        skipped = sorted(set(range(table.lines[0], table.lines[-1])).difference(table.lines))
        if self.is_text and skipped:
            skipped = [number for number in skipped if not self._text_lines[number - 1].strip(' \t,;|"')]
        if not skipped:
            return ()
        return (
            f"Skipped {counted(len(skipped), 'empty row')}, the first on line {skipped[0]}. "
            "If an empty row stands for an example, write NA in it.",
        )

    @cached_property
    def _text_lines(self) -> list[str]:
        return read_text(self._path).split("\n")


def grid_of(table: Table, *, header: bool) -> Grid:
    names = None
    if header:
        names = [*table.rows[0], *[""] * (table.width - len(table.rows[0]))]
        # Files that were joined end to end repeat their header.
        is_numeric = all(number_in(name) is not None for name in names)
        kept = [row for row in range(1, len(table)) if is_numeric or table.rows[row] != table.rows[0]]
        _check_not_wider(table)
        table = table.keeping(kept)
    width = len(names or ()) or table.width
    lines, noun = table.lines, "line" if table.separator else "row"
    return Grid(
        names,
        [objects(table.column(column)) for column in range(width)],
        has_types=False,
        place=lambda row: f"{noun} {lines[row]}",
        warnings=table.warnings + _about_index(table.index),
    )


def _check_not_wider(table: Table) -> None:
    named = len(table.rows[0])
    for line, row in zip(table.lines, table.rows, strict=True):
        if table.separator and any(row[named:]):
            raise InputError(
                f"Line {line} has {counted(len(row), 'cell')}, but the header has {named:,}. "
                f"Name every column, and put quotes around any value that has {table.separator!r} in it."
            )


def _about_index(index: Sequence[str] | None) -> tuple[str, ...]:
    numbers = [whole_number_in(cell) or 0 for cell in index or ()]
    if numbers == sorted(numbers):
        return ()
    return (
        "The first column has no name, so it was left out, but its numbers are not in order. "
        "If they are example ids, call the column 'id'.",
    )


def _read_with_pandas(path: Path, layout: Layout, header: bool) -> Grid | None:
    """Quick, and lean on memory. Gives None for an untidy file, which the careful reader then takes."""
    start = grid_of(layout.sample, header=header)
    # Ids and labels have to stay as typed. Where no name shows them, they stand at the edges.
    inner = [n for n in start.columns[_EDGE_COLUMNS:-_EDGE_COLUMNS] if not is_column_word(start.names[n])]
    numeric = {layout.columns[column] for column in inner if start.kind(column) == "numbers"}
    options = layout.pandas_options(header=header)
    # With `usecols`, pandas would let a row with too many cells pass.
    del options["usecols"]
    options["na_values"] = dict.fromkeys(numeric, (*NOTHING, "NA", "NaN"))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            frame = pd.read_csv(
                path,
                dtype={place: np.float64 if place in numeric else object for place in layout.columns},
                keep_default_na=False,
                float_precision="round_trip",
                **options,
            )
        columns = [frame[place].to_numpy() for place in layout.columns]
    except (ValueError, KeyError, OSError, EOFError):
        return None
    if frame[sorted(numeric)[:2]].isna().all(axis=1).any():
        return None
    return Grid(start.names if header else None, columns, has_types=False, warnings=start.warnings)
