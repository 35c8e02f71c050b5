"""A parent on each line, followed by all its children, or with a list of them in one cell."""

from fractions import Fraction

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError
from hierviz.io.formats.cells import mostly
from hierviz.io.formats.delimited import NO_SEPARATOR, SPACE
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.links import NO_PARENT, tree_from_links
from hierviz.io.hierarchies.node_rows import check_filled
from hierviz.io.hierarchies.source import Source
from hierviz.io.hierarchies.values import are_measurements, are_numbers, list_items, seldom_repeat
from hierviz.io.hierarchies.vocabulary import matching

# The share of the cells that must differ. Few children have two parents, but ranks repeat on many rows.
_FEWEST_DISTINCT_CHILDREN = Fraction(6, 7)
_NEEDS_TWO_COLUMNS = "Give two columns: the parent, and the list of its children."


def find(source: Source, insist: bool) -> Table | None:
    table = source.table()
    if lists := table.stated("children") or matching(table, vocabulary.CHILDREN)[:1]:
        has_parents = (
            matching(table, vocabulary.PARENT) and len(table.columns) > 2 and table.words[0] != "parent"
        )
        return _with_lists(table, lists) if insist or not has_parents else None
    is_numbered = "child 2" in table.words and matching(table, vocabulary.CHILD) == table.columns[1:]
    if table.has_header and not (is_numbered or insist):
        return None
    if source.separator == NO_SEPARATOR:
        table = source.table(SPACE, only_start=not insist)
        table = source.table(SPACE) if insist or _hold_children(table) else table
    if not (insist or is_numbered or _hold_children(table)):
        return None
    table.assign("parent", table.free[:1])
    table.assign("children", table.free)
    return table


def _hold_children(table: Table) -> bool:
    if len(table.columns) < 3 or not seldom_repeat(table.texts(0)):
        return False
    parents = table.texts(0)
    children = [cell for column in table.columns[1:] for cell in table.texts(column) if cell]
    listed = set(children)
    if len(listed) < _FEWEST_DISTINCT_CHILDREN * len(children):
        return False
    # Numbers with words beside them are ids, parents and names.
    if are_numbers(parents) and not are_numbers(children):
        return False
    # The first True makes up for the root, which is no one's child.
    if mostly([True, *(parent in listed for parent in parents)]):
        return True
    # With one level of groups nothing links the lines, and any list of words would fit.
    is_spaced = table.separator == SPACE
    if is_spaced or are_numbers(parents) or are_measurements(table.texts(table.columns[-1])):
        return False
    table.choices.guess(
        "Each line was read as a group followed by its members, and may be a path, or an id with names.",
        "format",
    )
    return True


def _with_lists(table: Table, lists: list[int]) -> Table:
    # Rows may go on past the header, a child in each cell.
    table.assign("children", lists + [n for n in table.free if n > lists[0] and not table.names[n]])
    mentioned = {child for cell in table.texts(lists[0]) for child in list_items(cell)}
    keys = [*matching(table, vocabulary.ID, vocabulary.NAME), *table.free[:1]]
    keys.sort(key=lambda n: -len(mentioned.intersection(table.texts(n))))
    names = matching(table, vocabulary.NAME)
    if not table.assign("parent", table.stated("id") or keys[:1]):
        raise InputError(_NEEDS_TWO_COLUMNS)
    table.assign("name", names[:1])
    return table


def build(table: Table, source: Source) -> Hierarchy:
    if not table.roles["children"]:
        raise InputError(_NEEDS_TWO_COLUMNS)
    parents, columns = table.texts(table.roles["parent"][0]), table.roles["children"]
    check_filled(table, table.roles["parent"][0], parents)
    # Where each child has a cell, a comma is part of its name.
    are_lists = len(columns) == 1 or vocabulary.CHILDREN.fullmatch(table.words[columns[0]])
    known, links = set(parents), []
    for parent, *cells in table.text_rows([table.roles["parent"][0], *columns]):
        children = [
            child for cell in cells if cell for child in (list_items(cell, known) if are_lists else [cell])
        ]
        if are_lists or not children:
            links.append((NO_PARENT, parent))
        links += [(parent, child) for child in children]
    names = table.assign("name", table.roles.get("name", []))
    shown = dict(zip(parents, table.texts(names[0]), strict=True)) if names else None
    return tree_from_links(links, source.several_parents, shown)
