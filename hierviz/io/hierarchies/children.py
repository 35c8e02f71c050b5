"""A parent on each line, followed by all its children, or with a list of them in one cell."""

from collections.abc import Sequence

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.columns import TableColumns, are_measurements, are_numbers, are_unique, list_items
from hierviz.io.hierarchies.links import NO_PARENT, tree_from_links
from hierviz.io.hierarchies.source import Source
from hierviz.io.tables import LINES, WHITESPACE, Row, parse_table


def fits(source: Source) -> bool:
    columns = source.columns
    if lists := columns.matching(vocabulary.CHILDREN):
        if columns.chosen:
            return columns.chosen[1:] == lists[:1]
        return columns.width == 2 or not columns.matching(vocabulary.PARENT) or columns.keys[0] == "parent"
    numbered = all(vocabulary.CHILD.fullmatch(key) for key in columns.keys[1:]) and "child 2" in columns.keys
    if columns.chosen or columns.has_header:
        return numbered and not columns.chosen
    rows = _rows(source)
    parents, children = [row[0] for row in rows], [cell for row in rows for cell in row[1:]]
    if max(map(len, rows)) < 3 or not are_unique(parents, 0.9) or not are_unique(children, 0.85):
        return False
    # Numbers with words beside them are ids, parents and names.
    if are_numbers(parents) and not are_numbers(children):
        return False
    if 2 * len(set(parents).intersection(children)) >= len(parents):
        return True
    # With one level of groups nothing links the lines, and any list of words would fit.
    spaced = source.table.separator in (LINES, WHITESPACE)
    return not spaced and not are_numbers(parents) and not are_measurements([row[-1] for row in rows])


def read(source: Source) -> Hierarchy:
    columns = source.take_columns()
    if columns.chosen or columns.matching(vocabulary.CHILDREN):
        return _read_lists(source, columns)
    rows = _rows(source)
    links = [(row[0], child) if child else (NO_PARENT, row[0]) for row in rows for child in row[1:] or [""]]
    tree = tree_from_links(links, source.several_parents)
    if tree.depth == 2 and len(rows) == tree.child_counts[0] and not columns.has_header:
        source.warnings.append(
            "Each line was read as a group followed by its members. If it isn't, state the format."
        )
    return tree


def _rows(source: Source) -> Sequence[Row]:
    table = source.columns.body
    if table.separator == LINES and source.text:
        table = parse_table(source.text, separator=WHITESPACE)
    return [row if all(row) else tuple(filter(None, row)) for row in table.rows]


def _read_lists(source: Source, columns: TableColumns) -> Hierarchy:
    lists = columns.chosen[1:] or columns.matching(vocabulary.CHILDREN)[:1]
    others = [position for position in range(columns.width) if position not in lists]
    if not lists or not others:
        raise InputError("Give two columns: the parent, and the list of its children.")
    ids = [p for p in columns.matching(vocabulary.ID) if p in others]
    names = [p for p in columns.matching(vocabulary.NAME) if p in others]
    # Rows may go on past the header, a child in each cell.
    lists += [p for p in others if p > lists[0] and not columns.header[p] and not columns.chosen]
    mentioned = {child for cell in columns[lists[0]] for child in list_items(cell)}
    key = max(
        columns.chosen[:1] or [*ids, *names, others[0]], key=lambda p: len(mentioned.intersection(columns[p]))
    )
    parents = columns[key]
    if "" in parents:
        raise InputError(f"Line {columns.body.lines[parents.index('')]} has no {columns.titles([key])}.")
    known = set(parents)
    links = []
    for parent, *cells in zip(parents, *(columns[p] for p in lists), strict=True):
        links.append((NO_PARENT, parent))
        links += [(parent, child) for cell in cells for child in list_items(cell, known)]
    shown = dict(zip(parents, columns[names[0]], strict=True)) if names else None
    return tree_from_links(links, source.several_parents, shown)
