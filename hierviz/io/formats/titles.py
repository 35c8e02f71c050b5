"""Telling the titles and notes above a table from its own rows."""

from collections.abc import Sequence
from itertools import takewhile

from hierviz.core.hierarchy import Hierarchy
from hierviz.io.formats.cells import NOTHING, are_whole_numbers, is_number
from hierviz.io.formats.delimited import MOST_TITLE_ROWS, Row
from hierviz.io.formats.headers import has_header, names_a_column
from hierviz.io.formats.naming import belongs_with


def count_titles(rows: Sequence[Row], lines: Sequence[int], *, is_spaced: bool) -> int:
    """How many of a table's first rows are a title or notes. `is_spaced` rows are split at spaces."""
    if len(rows) < 3 or not rows[0][0]:
        return 0
    if is_one_heading(rows):
        return 1
    starts = range(1, min(MOST_TITLE_ROWS, len(rows) - 2) + 1)
    return next((n for n in starts if _starts_at(rows, n, lines[n] > lines[n - 1] + 1, is_spaced)), 0)


def is_one_heading(rows: Sequence[Row]) -> bool:
    """As "taxonomy" is above lineages that were split into their steps."""
    is_alone = len(rows[0]) == 1 and all(len(row) > 1 and rows[0][0] not in row for row in rows[1:])
    return is_alone and names_a_column(rows[0][0])


def count_titles_above_names(rows: Sequence[Row], tree: Hierarchy) -> int:
    """In a single column, they stand above a header, or above whole numbers. A misspelt name is no title."""
    cells = [row[0] for row in rows]

    def may_be_title(cell: str) -> bool:
        return not is_number(cell) and not belongs_with(tree, cell, cells[1:])

    top = list(takewhile(may_be_title, cells[:MOST_TITLE_ROWS]))
    for place, cell in enumerate(top):
        if names_a_column(cell) and has_header(rows[place:], tree):
            return place
    # Above numbers, the last of them is the header.
    rest = [cell for cell in cells[len(top) :] if cell.casefold() not in NOTHING]
    return len(top) - 1 if top and rest and are_whole_numbers(rest) else 0


def _filled(row: Row) -> list[str]:
    return [cell for cell in row if cell]


def _starts_at(rows: Sequence[Row], start: int, is_set_apart: bool, is_spaced: bool) -> bool:
    above, body = rows[:start], rows[start:]
    full = len(_filled(body[0]))
    are_sparse = all(len(_filled(row)) == 1 < full or 2 * len(_filled(row)) <= full for row in above)
    is_set_apart |= all(1 < len(row) < min(map(len, body)) for row in above)
    if not (are_sparse or is_set_apart or is_spaced):
        return False
    # The top of a tree is often alone on its row, but it is named again below.
    words = [cell for cell in (*(row[0] for row in above), *above[-1]) if cell and not is_number(cell)]
    if not {above[0][0], *words}.isdisjoint(cell for row in body for cell in row):
        return False
    if full > 1 and 2 * full > max(len(_filled(row)) for row in body) and has_header(body):
        return are_sparse or is_set_apart
    # With no header to go by, only rows of another shape than all the others are titles.
    widths = {len(row) for row in body}
    if is_spaced:
        return len(widths) == 1 and all(len(row) not in widths for row in above) and len(body) > 2 * start
    if are_sparse and is_set_apart:
        return all(len(_filled(row)) > 1 for row in body)
    # A lone word may be a class at the top, with nothing below it.
    return are_sparse and all(len(row) == 1 and " " in row[0] for row in above) and min(widths) > 1
