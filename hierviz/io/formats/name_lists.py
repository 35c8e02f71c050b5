"""Splitting the lines of labels and class lists, whose names may have commas and spaces inside them."""

from itertools import islice

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.lookup import FASTTEXT_LABEL
from hierviz.errors import quoted
from hierviz.io.formats import roles
from hierviz.io.formats.cells import NOTHING, are_whole_numbers, is_number, mostly
from hierviz.io.formats.delimited import (
    DELIMITERS,
    FIRST_SPACE,
    LAST_SPACE,
    MOST_TITLE_ROWS,
    NO_SEPARATOR,
    SPACE,
    Row,
    split_line,
)
from hierviz.io.formats.naming import mostly_name_classes, mostly_name_nodes, names_node
from hierviz.io.formats.sheets import Sheet
from hierviz.io.formats.table import SAMPLE_ROWS, Table
from hierviz.io.formats.text_tables import TextTable

_AT_SPACES = (FIRST_SPACE, LAST_SPACE, SPACE)


def table_of_names(sheet: Sheet, tree: Hierarchy, apart: roles.Role = ()) -> Table:
    """A header with a column to keep `apart` shows that a line such as "bird,owl" is not one path."""
    is_settled = sheet.choices.is_stated("separator") or _has_column(sheet, tree, apart)
    separator = sheet.separator if is_settled else _separator(sheet, tree)
    rows = list(islice(sheet.rows(separator), 2))
    cells = rows[0][1] if len(rows) == 1 else ()
    if len(cells) > 1 and all(names_node(tree, cell) or cell.isdecimal() for cell in cells):
        # All of them on one line.
        sheet.choices.settled["separator"] = separator
        return TextTable([(cell,) for cell in cells], [rows[0][0]] * len(cells), sheet.choices, tree)
    table = sheet.table(tree, separator)
    firsts = table.top(0, SAMPLE_ROWS)
    is_split = separator in _AT_SPACES and not table.has_header and len(table.columns) > 1
    if is_split and mostly(map(str.isalpha, firsts)) and not mostly_name_classes(tree, firsts):
        table.choices.guess(
            f"Lines were split after their first word, such as {quoted(firsts[0])}, and may be whole names.",
            "separator",
        )
    return table


def _has_column(sheet: Sheet, tree: Hierarchy, role: roles.Role) -> bool:
    return sheet.separator in DELIMITERS and any(
        len(row) > 1 and roles.is_called(cell, role) and not names_node(tree, cell)
        for _, row in islice(sheet.rows(sheet.separator), MOST_TITLE_ROWS + 1)
        for cell in row
    )


def _separator(sheet: Sheet, tree: Hierarchy) -> str:
    """None if the lines name nodes as they are, and else the one that cuts most names out of them."""
    lines = [
        line for _, (line,) in islice(sheet.rows(NO_SEPARATOR), SAMPLE_ROWS) if line.casefold() not in NOTHING
    ]
    headings = lines[: next((n for n, line in enumerate(lines) if is_number(line)), len(lines))]
    # "3,0" is one number under "label", and two under "id,label".
    are_numbers = len(headings) < len(lines) and are_whole_numbers(lines[len(headings) :])
    are_numbers &= not any("," in line for line in headings[-1:])
    if are_numbers or mostly_name_nodes(tree, lines[1:] or lines):
        return NO_SEPARATOR
    if len(lines) == 1 and are_whole_numbers(lines[0].split()):
        return SPACE
    # "_" is BirdNET's, as in "Tyto alba_Barn Owl".
    tried = [FIRST_SPACE, SPACE, LAST_SPACE, "_"]
    if sheet.separator in DELIMITERS:
        tried.insert(0, sheet.separator)
    fitness = {one: _fitness([split_line(line, one) for line in lines], one, tree) for one in tried}
    best = max(fitness, key=fitness.__getitem__)
    return best if any(fitness[best]) or best in DELIMITERS else NO_SEPARATOR


def _fitness(rows: list[Row], separator: str, tree: Hierarchy) -> tuple[int, bool]:
    """The most cells of one column that name nodes; and else, whether the rows are evenly split."""
    widths = {len(row) for row in rows}
    columns = [[row[n] for row in rows if n < len(row)] for n in range(min(max(widths, default=0), 10))]
    if separator not in DELIMITERS:
        if not mostly(len(row) > 1 for row in rows):
            return 0, False
        first = columns[0]
        is_fasttext = first[0].startswith(FASTTEXT_LABEL)
        are_classes = is_fasttext or mostly_name_classes(tree, first)
        if separator == "_":
            return (len(first), False) if are_classes and widths == {2} else (0, False)
        # A name is matched whole. Its first word, such as a genus, is no class, and no id if it comes again.
        is_beside_numbers = len(widths) == 1 and all(are_whole_numbers(cells[1:]) for cells in columns[1:])
        if separator == LAST_SPACE and not is_beside_numbers:
            return 0, False
        is_beside_ids = widths == {2} and are_classes and not any(map(str.isalpha, columns[1]))
        if len(set(first)) < len(first) and not (is_fasttext or is_beside_numbers or is_beside_ids):
            return 0, False
        if mostly(map(str.isalpha, first)) and not are_classes:
            columns = columns[1:]
        if not is_beside_numbers:
            widths = set()
    named = (sum(names_node(tree, cell) for cell in column) for column in columns)
    return max(named, default=0), len(widths) == 1
