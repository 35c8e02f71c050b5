"""Telling the header of a text table, or of a sheet, from its first row of data."""

from bisect import bisect_right
from dataclasses import replace
from itertools import takewhile

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import some_of
from hierviz.io.formats.cells import NOTHING, are_whole_numbers, number_in, whole_number_in
from hierviz.io.formats.grid import Grid
from hierviz.io.formats.naming import belongs_with, count_up, names_node, share_naming_nodes, spread
from hierviz.io.formats.roles import is_column_word
from hierviz.io.formats.sheets import Sheet, grid_of
from hierviz.io.tables import WHITESPACE, Table, first_row_is_header
from hierviz.io.tables.delimited import MOST_TITLE_ROWS
from hierviz.io.tables.headers import names_a_column

_SAMPLE_ROWS = 20
_SAMPLE_LINES = 100


def has_header(table: Table, tree: Hierarchy) -> bool:
    """Unlike in other tables, the header may be numbers: those of the columns, or the ids of nodes."""
    first = table.rows[0]
    if table.declares_header or len(table) == 1:
        return table.declares_header or all(number_in(cell) is None for cell in first)
    body = grid_of(table.keeping(range(1, min(len(table), _SAMPLE_ROWS))), header=False)
    filled = [n for n in body.columns[: len(first)] if first[n].casefold() not in NOTHING]
    if any(_heads(first[n], body.sample(n), tree) for n in filled if body.kind(n) != "numbers"):
        return True
    numeric = [n for n in filled if body.kind(n) == "numbers"]
    if not numeric:
        return not any(names_node(tree, cell) for cell in first) and first_row_is_header(table) is not False
    words = [first[n] for n in numeric if number_in(first[n]) is None]
    numbers = [first[n] for n in numeric if number_in(first[n]) is not None]
    if not all(map(str.isdecimal, numbers)):
        # One word among fractions is a mistyped number; ids such as "1.2" are no fractions.
        return len(words) > len(numbers) or _are_nodes(numbers, tree)
    if words:
        return True
    if all(are_whole_numbers(body.sample(n)) for n in numeric):
        return len(numbers) > 2 and count_up(numbers) and numbers == sorted(numbers, key=int)
    return len(numbers) > 1 and (count_up(numbers) or _are_nodes(numbers, tree))


def _are_nodes(cells: list[str], tree: Hierarchy) -> bool:
    return len(set(cells)) == len(cells) > 1 and all(tree.lookup.identify(cell) is not None for cell in cells)


def _heads(cell: str, below: list[str], tree: Hierarchy) -> bool:
    """Whether the cell names its column, where "image 1" above "image 2" doesn't."""
    if belongs_with(tree, cell, below) or cell.isdecimal():
        return False
    return is_column_word(cell) or (names_a_column(cell) and not any(map(names_a_column, below[1:])))


def table_of_names(sheet: Sheet, tree: Hierarchy) -> Table:
    """For labels and class lists, whose entries may have commas, semicolons and spaces inside them."""
    if not sheet.is_text:
        return sheet.table
    lines = sheet.lines.column(0)
    top = _count_headings(lines, tree)
    body = [line for line in spread(lines[top:]) if line.casefold() not in NOTHING]
    # "3,0" is one number under "label", and two under "id,label".
    are_numbers = are_whole_numbers(body) and not (top and "," in lines[top - 1])
    if are_numbers or share_naming_nodes(tree, body) >= 0.5:
        return sheet.lines
    table = sheet.table
    if len(table) == 1 and all(names_node(tree, cell) or cell.isdecimal() for cell in table.rows[0]):
        return Table(rows=[(cell,) for cell in table.rows[0]], lines=[*table.lines] * table.width)
    # As in "n01440764 tench, Tinca tinca" and "3: tiger shark".
    pairs = [tuple(line.split(None, 1)) for line in lines]
    if any(len(pair) != 2 or str(table.separator) in pair[0] for pair in pairs):
        return table
    split = replace(sheet.lines, rows=[(key.rstrip(":"), rest) for key, rest in pairs], separator=WHITESPACE)
    has_colons = all(key.endswith(":") for key, _ in pairs)
    return split if has_colons or _fitness(split, tree) > _fitness(table, tree) else table


def _fitness(table: Table, tree: Hierarchy) -> tuple[int, bool]:
    """How well the file's first lines are split: so that one column names nodes, and evenly."""
    top = table.keeping(range(bisect_right(table.lines, _SAMPLE_LINES)))
    counts = (sum(names_node(tree, cell) for cell in top.column(n)) for n in range(min(top.width, 10)))
    return max(counts, default=0), table.width > 1 and all(len(row) == table.width for row in table.rows)


def grid_of_names(table: Table, tree: Hierarchy) -> Grid:
    if table.width > 1 or table.declares_header:
        return grid_of(table, header=has_header(table, tree))
    cells = table.column(0)
    top = _count_headings(cells, tree)
    grid = grid_of(table.below(max(0, top - 1)), header=top > 0)
    if top > 1 or (top and not is_column_word(cells[0])):
        grid.warnings += (f"Skipped {some_of(cells[:top], 3)} at the top, as a title or a header.",)
    return grid


def _count_headings(cells: list[str], tree: Hierarchy) -> int:
    """How many cells at the top of a single column are a title or a header. A misspelt name is neither."""

    def is_foreign(cell: str) -> bool:
        return number_in(cell) is None and not belongs_with(tree, cell, cells[1:])

    for count, cell in enumerate(takewhile(lambda c: not c or is_foreign(c), cells[:MOST_TITLE_ROWS]), 1):
        if _heads(cell, cells[count : count + _SAMPLE_ROWS], tree):
            return count
    top = list(takewhile(is_foreign, cells[:MOST_TITLE_ROWS]))
    rest = [cell for cell in spread(cells[len(top) :]) if cell.casefold() not in NOTHING]
    if rest and are_whole_numbers(rest):
        return len(top)
    # pandas calls a column with no name "0".
    is_unnamed = cells[0] == "0" and not names_node(tree, "0")
    return int(is_unnamed and len(cells) > 1 and all(whole_number_in(cell) is None for cell in cells[1:]))
