"""Tables with a row for each node, giving its id and its parent's."""

from dataclasses import replace
from typing import NamedTuple

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, quoted, some_of
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.columns import (
    TableColumns,
    are_numbers,
    are_unique,
    as_ids,
    chained,
    distinct,
    list_items,
)
from hierviz.io.hierarchies.links import NO_PARENT, own_parent_warning, tree_from_links, unambiguous
from hierviz.io.hierarchies.rank_names import with_listed_ranks
from hierviz.io.hierarchies.source import Source

_NOBODY = frozenset({"", "-", "-1", "0", "na", "n/a", "#n/a", "nan", "none", "null", "nil", "\\n", "[]"})
"""What stands for "no parent", unless a row has it as its id."""


class _Roles(NamedTuple):
    key: int
    """The column that the parents refer to."""
    parent: int


def fits(source: Source) -> bool:
    columns = source.columns
    if columns.chosen:
        return len(columns.chosen) in (2, 3) and columns.chosen[1] in columns.matching(vocabulary.PARENT)
    if columns.matching(vocabulary.CHILD) or (columns.width == 2 and columns.keys[0] == "parent"):
        return False
    return bool(source.found(_named_roles) or (columns.width > 2 and _evident_roles(columns)))


def read(source: Source) -> Hierarchy:
    columns = source.take_columns()
    columns.check_row_lengths()
    if columns.width < 2 or len(columns.chosen) not in (0, 2, 3):
        raise InputError("This format needs the columns id, parent and optionally name. Check the separator.")
    if columns.chosen:
        roles = _Roles(*columns.chosen[:2])
    else:
        roles = source.found(_named_roles) or _evident_roles(columns) or _Roles(0, 1)
    keys, parents = as_ids(columns[roles.key], _parent_cells(columns, roles.parent))
    if "" in keys:
        line = columns.body.lines[keys.index("")]
        raise InputError(
            f"Line {line} has no id in column {columns.titles([roles.key])}. Give every node one."
        )
    ids = _ids_beside(columns, roles) or keys
    name_columns = columns.chosen[2:] or _name_columns(columns, roles)
    names = dict(zip(ids[::-1], columns[name_columns[0]][::-1], strict=True)) if name_columns else None
    if name_columns and not are_unique(ids):
        _check_one_name_each(columns, ids, columns[name_columns[0]])
    links = _links(ids, keys, parents, _row_numbers(columns, keys, parents), source.warnings)
    tree = with_listed_ranks(tree_from_links(links, source.several_parents, names), columns, ids)
    if len(name_columns) < 2:
        return tree
    position = {node_id: node for node, node_id in enumerate(tree.ids)}
    texts = [cell for p in name_columns[1:] for cell in columns[p]]
    node_of = unambiguous(texts, [position[node] for node in ids] * len(name_columns[1:]))
    taken = set(tree.names)
    return replace(tree, aliases={text: node for text, node in node_of.items() if text not in taken})


def _parent_cells(columns: TableColumns, position: int) -> list[str]:
    """An ancestry, such as 1/5/9, ends in the parent."""
    cells = columns[position]
    return [cell.rpartition("/")[2] for cell in cells] if columns.keys[position] == "ancestry" else cells


def _named_roles(source: Source) -> _Roles | None:
    columns = source.columns
    named = columns.matching(vocabulary.PARENT)
    named.sort(key=lambda p: not vocabulary.ID.fullmatch(columns.keys[p]))
    groups = [p for p in columns.matching(vocabulary.GROUP) if not are_numbers(columns[p])]
    if not named + groups or columns.width < 2:
        return None
    parent = (named + groups)[0]
    cells = _parent_cells(columns, parent)
    ids, names = columns.matching(vocabulary.ID), columns.matching(vocabulary.NAME)
    candidates = [p for p in dict.fromkeys([*ids, *names, *range(columns.width)]) if p not in named + groups]
    if not candidates:
        return None
    mentioned = distinct(as_ids(cells)[0])
    candidates = [p for p in candidates if are_unique(columns[p], 0.5)] or candidates
    key = max(candidates[:8], key=lambda p: len(mentioned.intersection(columns[p])))
    if chained(*as_ids(cells, columns[key])):
        return _Roles(key, parent)
    # Parents that have no rows of their own are groups, a rank above the names.
    by_name = columns.width > 2 and columns.keys[parent] == "parent" and not are_numbers(columns[parent])
    return _Roles(candidates[0], parent) if named and not (by_name and names) else None


def _evident_roles(columns: TableColumns) -> _Roles | None:
    """A column of ids, and one that holds some of them and at most one other value, for the top."""
    if any(key in vocabulary.TAXONOMIC_RANKS or key[-1:].isdigit() for key in columns.keys):
        return None
    first = range(min(columns.width, 4))
    unique = [p for p in (first[:1] if columns.has_header else first) if are_unique(columns[p])]
    for roles in (_Roles(key, parent) for key in unique for parent in first if parent != key):
        ids, parents = as_ids(columns[roles.key], columns[roles.parent])
        unlisted = {parent.casefold() for parent in set(parents).difference(ids)}
        has_one_top = unlisted == {""} and parents.count("") == 1 < len(parents)
        if len(unlisted) > 1 or not (has_one_top or chained(ids, parents)):
            continue
        # Numbered ranks look like ids and parents too, and so does an edge list with weights.
        marks = _NOBODY if roles.key < roles.parent else _NOBODY - {"0"}
        if unlisted and (unlisted <= marks or _name_columns(columns, roles)):
            return roles
        if not unlisted and ids[0] == parents[0] and not all(are_numbers(columns[p]) for p in first):
            return roles
    return None


def _ids_beside(columns: TableColumns, roles: _Roles) -> list[str] | None:
    """The ids in a table that refers to parents by name."""
    if columns.chosen or roles.key not in columns.matching(vocabulary.NAME):
        return None
    ids = [p for p in columns.matching(vocabulary.ID) if p != roles.parent and are_unique(columns[p])]
    if not ids:
        return None
    names = columns[roles.key]
    if not are_unique(names):
        rows_of = unambiguous(names, range(len(names)))
        if shared := distinct(columns[roles.parent]).intersection(names).difference(rows_of):
            raise InputError(f"Several rows are named {some_of(sorted(shared))}. Refer to parents by id.")
    return as_ids(columns[ids[0]])[0]


def _name_columns(columns: TableColumns, roles: _Roles) -> list[int]:
    if columns.has_header:
        named = columns.matching(vocabulary.NAME) + columns.matching(vocabulary.OTHER_NAME)
        if named := [p for p in named if p != roles.parent and not are_numbers(columns[p])]:
            return [p for p in named if p == named[0] or "desc" not in columns.keys[p]]
    spare = (
        p
        for p in range(min(columns.width, 4))
        if p not in roles and not vocabulary.NOT_A_RANK.fullmatch(columns.keys[p])
    )
    return [p for p in spare if are_unique(columns[p], 0.7) and not are_numbers(columns[p])][:1]


def _check_one_name_each(columns: TableColumns, ids: list[str], names: list[str]) -> None:
    name_of: dict[str, str] = {}
    for line, node, name in zip(columns.body.lines, ids, names, strict=True):
        if name and name_of.setdefault(node, name) != name:
            raise InputError(
                f"Line {line} gives the id {quoted(node)} to {quoted(name)}, but {quoted(name_of[node])} "
                "has it already. Give each node its own."
            )


def _row_numbers(columns: TableColumns, keys: list[str], parents: list[str]) -> list[str] | None:
    """What the parents refer to if they are numbers and the ids are not: the index, or the rows from 0."""
    if any(map(str.isdecimal, keys)):
        return None
    numbers = [parent for parent in parents if parent == "0" or parent.casefold() not in _NOBODY]
    if len(numbers) in (0, len(parents)) or not all(map(str.isdecimal, numbers)):
        return None
    return list(columns.body.index or map(str, range(len(keys))))


def _links(
    ids: list[str], keys: list[str], parents: list[str], numbers: list[str] | None, warnings: list[str]
) -> list[tuple[str, str]]:
    id_of = dict(zip(numbers or keys, ids, strict=True))
    links = []
    unlisted: dict[str, None] = {}
    own_parents = []
    for node, cell in zip(ids, parents, strict=True):
        if (parent := id_of.get(cell)) == node:
            # NCBI's root is its own parent.
            own_parents.append(node)
            links.append((NO_PARENT, node))
        elif parent is not None:
            links.append((parent, node))
        elif cell.casefold() in _NOBODY:
            links.append((NO_PARENT, node))
        elif all(item in id_of for item in list_items(cell)) and list_items(cell):
            links += [(id_of[item], node) for item in list_items(cell)]
        else:
            unlisted[cell] = None
            links.append((cell, node))
    has_top = any(parent == NO_PARENT for parent, _ in links)
    if len(unlisted) + has_top > 1 and (has_top or not id_of.keys().isdisjoint(parents)):
        warnings.append(
            f"{counted(len(unlisted), 'parent')} with no row of its own went under the root: "
            f"{some_of(unlisted)}."
        )
    if own_parents and (
        unlisted or any(cell.casefold() in _NOBODY and cell not in id_of for cell in parents)
    ):
        # The top is marked another way, so this is a slip: let it be reported as the cycle that it is.
        links.append((own_parents[0], own_parents[0]))
    elif own_parents:
        warnings.append(own_parent_warning(own_parents[0]))
    return links
