"""Edge lists: a parent and a child on each line, either way round."""

from collections.abc import Sequence

from hierviz.core.graph import CycleInHierarchy
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, quoted, some_of
from hierviz.io.formats.cells import mostly
from hierviz.io.formats.delimited import SPACE
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.links import NO_PARENT, SEPARATE_LEVELS, own_parent_doubt, tree_from_links
from hierviz.io.hierarchies.source import Source
from hierviz.io.hierarchies.values import (
    are_file_names,
    are_measurements,
    are_numbers,
    as_ids_together,
    chained,
    distinct,
    seldom_repeat,
)
from hierviz.io.hierarchies.vocabulary import matching

_SIDES = ("parent", "child")
# The direction is sure if, turned round, over this many times as many nodes would have several parents.
_CLEAR_LEAD = 3


def find(source: Source, insist: bool) -> Table | None:
    table = source.table()
    pair = _directed_columns(table)
    if not pair:
        linked = _linked_columns(table)
        if not (insist or linked or _are_pairs(table)):
            return None
        pair = linked or table.free[:2]
        if len(pair) < 2:
            raise InputError(
                "An edge list needs two columns, parent and child. Check the separator and the columns."
            )
        _check_row_lengths(table, pair)
        pair = _in_their_direction(table, pair)
    elif not table.choices.is_stated(*_SIDES):
        _check_row_lengths(table, pair)
    table.assign("parent", pair[:1])
    table.assign("child", pair[1:])
    return table


def _directed_columns(table: Table) -> list[int]:
    """The parent's column and the child's, if the user or the header says which is which."""
    sides = [
        table.stated("parent") or matching(table, vocabulary.PARENT),
        table.stated("child") or matching(table, vocabulary.CHILD),
    ]
    named = sides[0] + sides[1]
    if len(table.columns) == 2 and len(named) == 1:
        sides = [side or [n for n in table.columns if n not in named] for side in sides]
    if not all(sides):
        return []
    return [min(side, key=lambda n: not vocabulary.ID.fullmatch(table.words[n])) for side in sides]


def _linked_columns(table: Table) -> list[int]:
    """Two columns of nodes, in either direction."""
    starts, ends = matching(table, vocabulary.EDGE_START), matching(table, vocabulary.EDGE_END)
    if starts and ends:
        return [starts[0], ends[0]]
    # The second pair is for subject, relation, object.
    first = [n for n in table.free[:3] if not are_measurements(table.texts(n))]
    pairs = ([left, right] for left in first for right in first if left < right)
    return next((pair for pair in pairs if chained(*map(table.texts, pair))), [])


def _are_pairs(table: Table) -> bool:
    """Names beside their ids or their depths, and examples beside their labels, are no edges."""
    if len(table.columns) < 2 or matching(table, vocabulary.DEPTH, vocabulary.EXAMPLE):
        return False
    if are_file_names(table.texts(0)) or (
        matching(table, vocabulary.ID) and matching(table, vocabulary.NAME)
    ):
        return False
    return mostly(len(distinct(row)) == 2 and not any(row[2:]) for row in table.text_rows(table.columns))


def _check_row_lengths(table: Table, pair: Sequence[int]) -> None:
    """A cell too many means that a name has the separator in it."""
    for column in table.columns:
        cells = table.texts(column) if column > max(pair) and not table.names[column] else []
        if any(cells) and not mostly(cells):
            row = next(row for row, cell in enumerate(cells) if cell)
            found = [cell for n in table.columns if (cell := table.texts(n)[row])]
            raise InputError(
                f"{table.place(row).capitalize()} has {len(found)} cells where an edge has {column}: "
                f"{some_of(found)}. Put a name that holds the separator in quotes, or state the columns."
            )


def _in_their_direction(table: Table, pair: list[int]) -> list[int]:
    """Read the wrong way round, a tree has nodes with several parents."""
    left, right = as_ids_together(*map(table.texts, pair))
    edges = {edge for edge in zip(left, right, strict=True) if all(edge) and edge[0] != edge[1]}
    lefts, rights = {edge[0] for edge in edges}, {edge[1] for edge in edges}
    are_apart = lefts.isdisjoint(rights)
    if len(edges) > 1 and len(lefts) == len(rights) == len(edges) and are_apart:
        raise InputError(
            f"No two lines share a node, so this is a list of pairs such as {some_of((left[0], right[0]))}, "
            "not a tree. If it gives names for ids, pass it as the names. Otherwise add a header such as "
            "parent,child, or state the columns."
        )
    if are_measurements(left) != are_measurements(right) and are_apart:
        raise InputError("One column holds measurements, not nodes. State the columns or the format.")
    # A top node's missing parent shows which column is which.
    if ("" in left) != ("" in right) and len(lefts) == len(rights):
        return pair if "" in left else pair[::-1]
    faults, faults_turned = len(edges) - len(rights), len(edges) - len(lefts)
    if faults_turned < faults:
        pair, left, right, faults, faults_turned = pair[::-1], right, left, faults_turned, faults
    parent, child = next(
        (edge for edge in zip(left, right, strict=True) if edge in edges or edge[::-1] in edges), ("", "")
    )
    reading = (
        f"The {table.title(pair[0])} was read as the parent, so {quoted(child)} is under {quoted(parent)}."
    )
    if faults_turned <= _CLEAR_LEAD * faults and lefts != rights:
        table.choices.guess(f"{reading} It may be the other way round.", *_SIDES)
    elif are_apart and table.separator == SPACE and all(map(str.isalpha, left)):
        table.choices.guess(
            f"{reading} If the lines are names of two words, this is a class list, not a tree.", *_SIDES
        )
    elif (are_apart and seldom_repeat(left)) or len(table.columns) > 2:
        table.choices.guess(f"{reading} No header says that these columns are a parent and a child.", *_SIDES)
    return pair


def build(table: Table, source: Source) -> Hierarchy:
    parents, children = as_ids_together(*(table.texts(table.roles[side][0]) for side in _SIDES))
    try:
        return tree_from_links(
            _links(table, parents, children), source.several_parents, _names(table, parents, children)
        )
    except CycleInHierarchy as error:
        raise InputError(f"{error} {SEPARATE_LEVELS}") from None


def _links(table: Table, parents: list[str], children: list[str]) -> list[tuple[str, str]]:
    links = list(zip(parents, children, strict=True))
    listed = set(children)
    tops = distinct(parents) - listed
    nobody = tops.intersection(table.choices.stated.missing or ())
    if "-1" in tops and are_numbers(children):
        nobody.add("-1")
    if nobody:
        links = [(NO_PARENT if parent in nobody else parent, child) for parent, child in links]
    loops = {child for parent, child in links if parent == child} if not tops else set()
    if 0 < len(loops) < len(listed) and all(parent == child for parent, child in links if child in loops):
        if are_numbers(children) or not table.has_header:
            table.choices.guess(own_parent_doubt(min(loops)), *_SIDES)
        links = [(NO_PARENT if parent == child else parent, child) for parent, child in links]
    if len(tops) > 1:
        _doubt_stray_edges(table, links, tops)
    if "" not in listed and "" not in parents:
        return links
    linked = {node for link in links if all(link) for node in link}
    alone = [(row, "".join(link)) for row, link in enumerate(links) if not all(link) and any(link)]
    if strays := [f"{quoted(node)} ({table.place(row)})" for row, node in alone if node not in linked]:
        count, some = counted(len(strays), "node"), ", ".join(strays[:5])
        finding = f"{count} with no parent and no child went under the root: {some}."
        if table.has_header:
            table.choices.notes.append(finding)
        else:
            table.choices.guess(f"{finding} Remove any title or note.", *_SIDES)
    return [link if link[1] else (NO_PARENT, link[0]) for link in links if any(link)]


def _doubt_stray_edges(table: Table, links: list[tuple[str, str]], tops: set[str]) -> None:
    """Beside a deep tree, a first or last line that touches nothing else is likely a note or a total."""
    parents = [parent for parent, _ in links]
    inner = distinct(parents)
    if len(inner) <= 2 * len(tops) - 2 and len(tops) > 2:
        return
    for row in (0, len(links) - 1):
        parent, child = links[row]
        if child and parent in tops and child not in inner and parents.count(parent) == 1 and inner - tops:
            where = f"{table.place(row).capitalize()}, {some_of((parent, child))},"
            table.choices.notes.append(f"{where} is not linked to the rest. Remove it if it is a note.")


def _names(table: Table, parents: list[str], children: list[str]) -> dict[str, str]:
    """A column of names is the child's, unless its own name says that it is the parent's."""
    found = [
        n
        for n in table.free
        if table.words[n].removeprefix("parent ").removeprefix("child ") in ("name", "label")
    ]
    names: dict[str, str] = {}
    for column in sorted(table.assign("name", found), key=lambda n: "parent" not in table.words[n]):
        nodes = parents if "parent" in table.words[column] else children
        names.update(pair for pair in zip(nodes, table.texts(column), strict=True) if pair[1])
    return names
