"""Tables with a row for each node, giving its id and its parent's."""

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, some_of
from hierviz.io.formats.cells import NOTHING, mostly
from hierviz.io.formats.roles import RANKS
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.links import NO_PARENT, own_parent_doubt, unambiguous
from hierviz.io.hierarchies.node_rows import check_filled, columns_of_names, tree_of_rows
from hierviz.io.hierarchies.source import Source
from hierviz.io.hierarchies.values import (
    are_numbers,
    are_unique,
    as_ids,
    as_ids_together,
    chained,
    distinct,
    list_items,
)
from hierviz.io.hierarchies.vocabulary import matching

_NOBODY = NOTHING | {"-", "-1", "0", "nil", "\\n", "[]"}
"""What stands for "no parent", unless a row has it as its id."""


def find(source: Source, insist: bool) -> Table | None:
    table = source.table()
    is_pair = len(table.columns) == 2
    if not insist and (matching(table, vocabulary.CHILD) or (is_pair and table.words[0] == "parent")):
        return None
    found = _by_header(table, insist)
    if found is None and (insist or not is_pair):
        found, is_ncbi_dump = _by_values(table), "\t|\t" in source.text[:200]
        if found and not is_ncbi_dump:
            doubt = f"The columns {table.titles(found)} were read as ids and parents, which no header says."
            table.choices.guess(doubt, "id", "parent")
    if found is None and not insist:
        return None
    if len(table.columns) < 2:
        raise InputError("This format needs the columns id, parent and optionally name. Check the separator.")
    table.assign("id", (found or table.free)[:1])
    table.assign("parent", found[1:] if found else table.free[:1])
    return table


def _parent_cells(table: Table, column: int) -> list[str]:
    """An ancestry, such as 1/5/9, ends in the parent."""
    cells = table.texts(column)
    return [cell.rpartition("/")[2] for cell in cells] if table.words[column] == "ancestry" else cells


def _by_header(table: Table, insist: bool) -> list[int] | None:
    """The column that the parents refer to, and theirs."""
    named = table.stated("parent") or sorted(
        matching(table, vocabulary.PARENT), key=lambda n: not vocabulary.ID.fullmatch(table.words[n])
    )
    groups = [n for n in matching(table, vocabulary.GROUP) if not are_numbers(table.texts(n))]
    others = [
        n
        for n in dict.fromkeys([*matching(table, vocabulary.ID, vocabulary.NAME), *table.free])
        if n not in named + groups
    ]
    keys = (
        table.stated("id") or [n for n in others if 2 * len(distinct(table.texts(n))) >= len(table)] or others
    )
    if not named + groups or not keys:
        return None
    parent = (named + groups)[0]
    cells = as_ids(_parent_cells(table, parent))
    mentioned = distinct(cells)
    key = max(keys[:8], key=lambda n: len(mentioned.intersection(table.texts(n))))
    cells, ids = as_ids_together(cells, table.texts(key))
    if chained(cells, ids) or (named and not mentioned.isdisjoint(ids)):
        return [key, parent]
    # Parents that have no rows of their own are groups, a rank above the names.
    is_rank = len(table.columns) > 2 and table.words[parent] == "parent" and not are_numbers(cells)
    if not named or (is_rank and not insist and matching(table, vocabulary.NAME)):
        return None
    return [keys[0], parent]


def _by_values(table: Table) -> list[int] | None:
    """A column of ids, and one that holds some of them and at most one other value, for the top."""
    if any(words in RANKS or words[-1:].isdigit() for words in table.words):
        return None
    first = [n for n in table.free[:4] if not vocabulary.DEPTH.fullmatch(table.words[n])]
    for key in [n for n in (first[:1] if table.has_header else first) if are_unique(table.texts(n))]:
        for parent in [n for n in first if n != key]:
            ids, parents = as_ids_together(table.texts(key), table.texts(parent))
            unlisted = {cell.casefold() for cell in set(parents).difference(ids)}
            tops = _NOBODY & unlisted
            has_parents = mostly(cell.casefold() not in tops for cell in parents)
            if len(unlisted) > 1 or not has_parents or not (unlisted == {""} or chained(ids, parents)):
                continue
            # Numbered ranks look like ids and parents too, and so does an edge list with weights.
            marks = _NOBODY if key < parent else _NOBODY - {"0"}
            if unlisted and (unlisted <= marks or set(columns_of_names(table)) - {key, parent}):
                return [key, parent]
            loops = [row for row, pair in enumerate(zip(ids, parents, strict=True)) if pair[0] == pair[1]]
            top_is_own_parent = not unlisted and (
                (loops[:1] == [0] and not table.has_header) or (len(loops) == 1 and not are_numbers(ids))
            )
            if top_is_own_parent and not all(are_numbers(table.texts(n)) for n in first):
                return [key, parent]
    return None


def build(table: Table, source: Source) -> Hierarchy:
    table.check_row_lengths()
    if len(table.roles["id"]) != 1 or len(table.roles["parent"]) != 1:
        raise InputError("This format needs one column of ids and one of parents. State `id` and `parent`.")
    [column], [parent] = table.roles["id"], table.roles["parent"]
    key = _key_column(table, column, parent)
    keys, parents = as_ids_together(table.texts(key), _parent_cells(table, parent))
    check_filled(table, key, keys)
    ids = keys if table.roles["id"] == [key] else as_ids(table.texts(table.roles["id"][0]))
    return tree_of_rows(table, ids, _links(table, ids, keys, parents), source)


def _key_column(table: Table, column: int, parent: int) -> int:
    """What the parents refer to. Where that is the names, another column may have the ids."""
    mentioned = distinct(as_ids(table.texts(parent)))
    if table.choices.is_stated("id"):
        keys = [column, *(table.stated("name") or ())]
        return max(keys, key=lambda n: len(mentioned.intersection(as_ids(table.texts(n)))))
    ids = [n for n in matching(table, vocabulary.ID) if are_unique(table.texts(n))]
    if vocabulary.NAME.fullmatch(table.words[column]) and ids:
        names = table.texts(column)
        if shared := mentioned.intersection(names).difference(unambiguous(names, range(len(names)))):
            raise InputError(f"Several rows are named {some_of(sorted(shared))}. Refer to parents by id.")
        table.assign("id", ids[:1])
    return column


def _row_numbers(table: Table, keys: list[str], parents: list[str]) -> list[str] | None:
    """What the parents refer to if they are numbers and the ids are not: the index, or the rows from 0."""
    if any(map(str.isdecimal, keys)):
        return None
    numbers = [parent for parent in parents if parent == "0" or parent.casefold() not in _NOBODY]
    if len(numbers) in (0, len(parents)) or not all(map(str.isdecimal, numbers)):
        return None
    if table.index is not None:
        table.roles["position"] = [table.index]
        return table.texts(table.index)
    first = table.choices.settle("first", lambda: 0)
    table.choices.guess(
        "The parents were read as the numbers of rows, counted from 0, and may count from 1.", "first"
    )
    return [str(first + row) for row in range(len(keys))]


def _links(table: Table, ids: list[str], keys: list[str], parents: list[str]) -> list[tuple[str, str]]:
    id_of = dict(zip(_row_numbers(table, keys, parents) or keys, ids, strict=True))
    nobody = _NOBODY.union(text.casefold() for text in table.choices.stated.missing or ())
    links, own_parents = [], []
    unlisted: dict[str, None] = {}
    for node, cell in zip(ids, parents, strict=True):
        if (parent := id_of.get(cell)) == node:
            own_parents.append(node)
            links.append((NO_PARENT, node))
        elif parent is not None:
            links.append((parent, node))
        elif cell.casefold() in nobody:
            links.append((NO_PARENT, node))
        elif all(item in id_of for item in list_items(cell)) and list_items(cell):
            links += [(id_of[item], node) for item in list_items(cell)]
        else:
            unlisted[cell] = None
            links.append((cell, node))
    has_top = any(parent == NO_PARENT for parent, _ in links)
    # One such parent may be the root, and several may be groups, if no parent has a row.
    if (unlisted and has_top) or (len(unlisted) > 1 and not id_of.keys().isdisjoint(parents)):
        finding = f"{counted(len(unlisted), 'parent')} with no row of its own went under the root"
        table.choices.guess(f"{finding}, and may be misspelt: {some_of(unlisted)}.", "id", "parent")
    # Groups and classes that are numbered apart have no blank parent, and every group's number is small.
    are_small = (
        own_parents and all(map(str.isdecimal, parents)) and max(map(int, parents)) <= len(set(parents))
    )
    if are_small and "rank" not in table.words:
        table.choices.guess(own_parent_doubt(own_parents[0]), "id", "parent")
    elif own_parents and len(own_parents) < sum(parent == NO_PARENT for parent, _ in links):
        table.choices.notes.append(
            f"Rows that are their own parent were read as top nodes: {some_of(own_parents)}."
        )
    return links
