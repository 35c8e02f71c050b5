"""Tables for other programs, in which a user's text stays text."""

import csv
import re
from collections.abc import Hashable
from itertools import chain

import pandas as pd

# Spreadsheets take a cell that begins like this for a formula. A plain number is none.
_NUMBER = r"[+-]?([.,]?\d[\d.,]*(e[+-]?\d+)?%?|inf)"
_FORMULA = re.compile(rf"(?=\s*[=+@-]|[\t\r])(?!{_NUMBER}\Z)", re.IGNORECASE)
_MARKDOWN = re.compile(r"([\\`*_\[\]<>|&~$!#])")


def csv_bytes(table: pd.DataFrame, *, header: bool = True) -> bytes:
    """Without the index. Text that would run as a formula gets an apostrophe in front.

    >>> csv_bytes(pd.DataFrame({"run": ["=1+1", "-3"], "gap": [-0.5, 1]}))
    b"run,gap\\n'=1+1,-0.5\\n-3,1.0\\n"
    """
    defused = {formula: f"'{formula}" for formula in formulas_in(table)}
    if defused:
        table = table.copy()
        for name, column in _text_columns(table):
            table[name] = column.astype(object).map(lambda cell: defused.get(cell, cell))
        table = table.rename(columns=defused)
    text = table.to_csv(index=False, header=header, lineterminator="\n")
    if "\r" in text:
        # Python leaves a carriage return unquoted, and a reader would begin a new row there.
        text = table.to_csv(index=False, header=header, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    return text.encode("utf-8")


def formulas_in(table: pd.DataFrame) -> list[str]:
    """The names and cells that a spreadsheet would run."""
    # A name may fill a million rows.
    cells = chain(table.columns, *(column.unique().tolist() for _, column in _text_columns(table)))
    return [cell for cell in cells if isinstance(cell, str) and _FORMULA.match(cell)]


def _text_columns(table: pd.DataFrame) -> list[tuple[Hashable, pd.Series]]:
    return [(name, column) for name, column in table.items() if column.dtype.kind in "OU"]


def markdown_text(text: object) -> str:
    return _MARKDOWN.sub(r"\\\1", " ".join(str(text).split()))


def markdown_table(cells: pd.DataFrame, bold: pd.DataFrame) -> str:
    """From cells of text, with the index as the first column, and a flag for each cell."""

    def text(cell: object, is_bold: bool = False) -> str:
        return f"**{markdown_text(cell)}**" if is_bold else markdown_text(cell)

    body = zip(cells.index, cells.to_numpy(), bold.to_numpy(), strict=True)
    rows = [
        [text(cells.index.name), *map(text, cells.columns)],
        [":--", *["--:"] * cells.shape[1]],
        *([text(title), *map(text, row, flags)] for title, row, flags in body),
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)
