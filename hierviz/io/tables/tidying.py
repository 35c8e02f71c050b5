"""Taking off what surrounds a table: padding, titles and an index column."""

import re
from collections.abc import Sequence
from dataclasses import replace

from hierviz.errors import quoted
from hierviz.io.tables.delimited import LINES, MOST_TITLE_ROWS, WHITESPACE
from hierviz.io.tables.headers import first_row_is_header, is_number
from hierviz.io.tables.table import Row, Table

_INDEX_NAME = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__")
_SAMPLE_ROWS = 200


def tidied(table: Table) -> Table:
    table = _without_padding(table)
    if titles := count_titles(table):
        lines = "Line" if titles == 1 else f"Lines {table.lines[0]} to"
        skipped = f"{lines} {table.lines[titles - 1]}, {quoted(' '.join(_filled(table.rows[0])))}"
        warning = f"{skipped}, {'was' if titles == 1 else 'were'} skipped as a title."
        table = _without_padding(replace(table.below(titles), warnings=(*table.warnings, warning)))
    table = with_index_named(table)
    while has_index(table):
        rows = [row[1:] or ("",) for row in table.rows]
        table = replace(table, rows=rows, index=table.column(0), declares_header=True)
    return table


def _filled(row: Row) -> list[str]:
    return [cell for cell in row if cell]


def _without_padding(table: Table) -> Table:
    empty = set(range(table.width))
    for row in table.rows:
        empty.difference_update([position for position, cell in enumerate(row) if cell])
        if not empty:
            return table
    rows = [tuple(cell for position, cell in enumerate(row) if position not in empty) for row in table.rows]
    return replace(table, rows=rows)


def count_titles(table: Table) -> int:
    """How many rows at the top are a title or notes, and not the table's own."""
    if table.declares_header or table.separator == LINES or len(table) < 3:
        return 0
    rows = table.rows[:_SAMPLE_ROWS]
    if not rows[0][0]:
        return 0
    candidates = range(1, min(MOST_TITLE_ROWS, len(rows) - 2) + 1)
    return next((count for count in candidates if _starts_at(table, count)), 0)


def _starts_at(table: Table, start: int) -> bool:
    above, body = table.rows[:start], table.rows[start:_SAMPLE_ROWS]
    values = {cell for row in body for cell in row}
    # The top of a tree is often alone on its row, but it is named again below.
    if any(row[0] in values for row in above if row[0] and not is_number(row[0])):
        return False
    if above[0][0] in values or any(cell in values for cell in _filled(above[-1]) if not is_number(cell)):
        return False
    full = len(_filled(body[0]))
    sparse = all(len(_filled(row)) == 1 < full or 2 * len(_filled(row)) <= full for row in above)
    set_apart = table.lines[start] > table.lines[start - 1] + 1
    if _heads(body[0], body[1:]):
        return sparse or set_apart
    # With no header to go by, only rows of another shape than all the others are titles.
    widths = {len(row) for row in body}
    if table.separator == WHITESPACE:
        return len(widths) == 1 and all(len(row) not in widths for row in above) and len(body) > 2 * start
    if sparse and set_apart:
        return all(len(_filled(row)) > 1 for row in body)
    return sparse and all(len(row) == 1 for row in above) and min(widths) > 1


def _heads(row: Row, body: Sequence[Row]) -> bool:
    """Whether this row is a header for nearly every column of the rows below."""
    fullest = max(len(_filled(below)) for below in body)
    if len(_filled(row)) < max(2, 0.6 * fullest):
        return False
    return bool(first_row_is_header(Table(rows=[row, *body], lines=())))


def with_index_named(table: Table) -> Table:
    """R leaves the cell above its row numbers out, which shifts every name by one."""
    rows = table.rows
    if len(rows) < 3 or len(rows[0]) != table.width - 1 or not rows[1][-1]:
        return table
    if any(len(row) != table.width or row[0] != str(number) for number, row in enumerate(rows[1:], 1)):
        return table
    return table if any(map(is_number, rows[0])) else replace(table, rows=[("", *rows[0]), *rows[1:]])


def has_index(table: Table) -> bool:
    """Whether the first column has no name, and a different whole number on every row."""
    if table.width < 2 or len(table) < 2 or not _INDEX_NAME.fullmatch(table.rows[0][0]):
        return False
    numbers = table.column(0)[1:]
    return all(map(str.isdecimal, numbers)) and len(set(numbers)) == len(numbers)
