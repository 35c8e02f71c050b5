"""How a text table is laid out, for handing a big one to pandas."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hierviz.io.tables.delimited import LINES, WHITESPACE, separator_named, split_lines
from hierviz.io.tables.reading import parse_table
from hierviz.io.tables.table import Table
from hierviz.io.text import FilePath, decode, detect_encoding, naming, read_bytes

_SAMPLE_BYTES = 1 << 21
_SAMPLE_LINES = 200
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What the start of a text file shows of the table in it."""

    encoding: str
    gzipped: bool
    separator: str
    decimal: str
    sample: Table
    """The first rows, as `read_table` gives them."""
    columns: tuple[int, ...]
    """Where each of the sample's columns is in the file, which may also have padding and an index."""

    def pandas_options(self, *, header: bool) -> dict[str, Any]:
        """Arguments for `pandas.read_csv` that give the sample's columns, below the header if there is one.

        The frame's columns are labelled by `columns`. Comments further down are left to the caller.
        """
        first_line = (
            self.sample.lines[1] if header and len(self.sample) > 1 else self.sample.lines[0] + header
        )
        return {
            "encoding": self.encoding,
            "compression": "gzip" if self.gzipped else None,
            "sep": {WHITESPACE: r"\s+", LINES: "\x1f"}.get(self.separator, self.separator),
            "decimal": self.decimal,
            "skiprows": first_line - 1,
            "skipinitialspace": True,
            "header": None,
            "usecols": list(self.columns),
        }


def sniff_layout(path: FilePath, *, separator: str | None = None) -> Layout:
    """The layout of a text table, from its first lines only."""
    with naming(path):
        encoding, lines = _first_lines(path)
        sample = parse_table("\n".join(lines), separator=separator and separator_named(separator))
        assert sample.separator is not None
        with Path(path).open("rb") as file:
            gzipped = file.read(2) == b"\x1f\x8b"
        has_decimal_commas = sample.separator != "," and any(
            _DECIMAL_COMMA.fullmatch(cell) for row in sample.rows for cell in row[-100:]
        )
        return Layout(
            encoding=encoding,
            gzipped=gzipped,
            separator=sample.separator,
            decimal="," if has_decimal_commas else ".",
            sample=sample,
            columns=_places(sample, split_lines(lines, sample.separator)),
        )


def _first_lines(path: FilePath) -> tuple[str, list[str]]:
    size = _SAMPLE_BYTES
    while True:
        data = read_bytes(path, size)
        whole = len(data) < size
        encoding = detect_encoding(data, whole=whole)
        lines = decode(data, encoding, whole=whole).split("\n")
        # One row of scores can be megabytes long.
        if whole or len(lines) > 5 or size >= 64 * _SAMPLE_BYTES:
            return encoding, (lines if whole else lines[:-1])[:_SAMPLE_LINES]
        size *= 4


def _places(sample: Table, untidy: Table) -> tuple[int, ...]:
    """Only empty columns and leading index columns are ever taken off, so count from the right."""
    rows = untidy.rows[-len(sample) :]
    used = sorted({position for row in rows for position, cell in enumerate(row) if cell})
    return tuple(used[-sample.width :])
