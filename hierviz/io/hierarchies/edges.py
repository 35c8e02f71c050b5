"""Edge lists: a parent and a child on each line, either way round."""

from collections.abc import Sequence

from hierviz.core.graph import CycleInHierarchy
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, quoted, some_of
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.columns import (
    TableColumns,
    are_file_names,
    are_measurements,
    are_numbers,
    as_ids,
    chained,
    distinct,
)
from hierviz.io.hierarchies.links import NO_PARENT, SEPARATE_LEVELS, own_parent_warning, tree_from_links
from hierviz.io.hierarchies.source import Source
from hierviz.io.tables import WHITESPACE

_HOW_TO_STATE = "To state it, add a header such as parent,child, or give the columns as parent, child."


def fits(source: Source) -> bool:
    columns = source.columns
    if columns.chosen:
        return len(columns.chosen) == 2
    if _directed_columns(columns) or _linked_columns(columns):
        return True
    # Names beside their ids or their depths, and examples beside their labels, are pairs too.
    if columns.matching(vocabulary.ID) and columns.matching(vocabulary.NAME):
        return False
    if (
        columns.matching(vocabulary.DEPTH)
        or columns.matching(vocabulary.EXAMPLE)
        or are_file_names(columns[0])
    ):
        return False
    return 2 * sum(len(distinct(row)) == 2 == len(row) for row in columns.body.rows) > len(columns)


def read(source: Source) -> Hierarchy:
    columns = source.take_columns()
    if columns.width < 2 or len(columns.chosen) not in (0, 2):
        raise InputError(
            "An edge list needs two columns, parent and child. Check the separator and the columns."
        )
    stated = columns.chosen or _directed_columns(columns)
    pair = stated or _linked_columns(columns) or [0, 1]
    if not columns.chosen:
        _check_row_lengths(columns, pair)
    parents, children = as_ids(columns[pair[0]], columns[pair[1]])
    if not stated and _is_child_first(parents, children, source.warnings):
        parents, children = children, parents
    if not stated and columns.body.separator == WHITESPACE and _could_be_names(parents, children):
        source.warnings.append(
            f"Each line was read as a group and a class, so {quoted(children[0])} is under "
            f"{quoted(parents[0])}. If the lines are names of two words, this is a class list, not a tree."
        )
    links = _links(parents, children, columns.body.lines, source.warnings)
    names = _names(columns, parents, children) if stated else None
    try:
        return tree_from_links(links, source.several_parents, names)
    except CycleInHierarchy as error:
        raise InputError(f"{error} {SEPARATE_LEVELS}") from None


def _could_be_names(parents: list[str], children: list[str]) -> bool:
    return all(map(str.isalpha, parents)) and not chained(parents, children)


def _directed_columns(columns: TableColumns) -> list[int]:
    """The parent's column and the child's, if the header says which is which."""
    sides = [columns.matching(vocabulary.PARENT), columns.matching(vocabulary.CHILD)]
    if columns.width == 2 and len(named := sides[0] + sides[1]) == 1:
        return [named[0], 1 - named[0]] if sides[0] else [1 - named[0], named[0]]
    if not all(sides):
        return []
    return [min(side, key=lambda p: not vocabulary.ID.fullmatch(columns.keys[p])) for side in sides]


def _linked_columns(columns: TableColumns) -> list[int]:
    """Two columns of nodes, in either direction."""
    starts, ends = columns.matching(vocabulary.EDGE_START), columns.matching(vocabulary.EDGE_END)
    if starts and ends:
        return [starts[0], ends[0]]
    # The second pair is for subject, relation, object.
    pairs = [[0, 1], [0, 2], [1, 2]][: {1: 0, 2: 1}.get(columns.width, 3)]
    pairs = [pair for pair in pairs if not any(are_measurements(columns[p]) for p in pair)]
    return next((pair for pair in pairs if chained(columns[pair[0]], columns[pair[1]])), [])


def _check_row_lengths(columns: TableColumns, pair: Sequence[int]) -> None:
    """A cell too many means that a name has the separator in it."""
    expected = len(distinct(columns.header)) if all(columns.header[p] for p in pair) else 0
    lengths = [len(row) if row[-1] else len(distinct(row)) for row in columns.body.rows]
    expected = max(expected, 2, sorted(lengths)[(len(lengths) - 1) // 2])
    for line, row, length in zip(columns.body.lines, columns.body.rows, lengths, strict=True):
        if length > expected:
            raise InputError(
                f"Line {line} has {length} cells where an edge has {expected}: {some_of(row)}. "
                "Put a name that holds the separator in quotes, or state the columns or the format."
            )


def _is_child_first(left: list[str], right: list[str], warnings: list[str]) -> bool:
    """Read the wrong way round, a tree has nodes with several parents."""
    edges = {edge for edge in zip(left, right, strict=True) if all(edge) and edge[0] != edge[1]}
    lefts, rights = {edge[0] for edge in edges}, {edge[1] for edge in edges}
    if len(edges) > 1 and len(lefts) == len(rights) == len(edges) and lefts.isdisjoint(rights):
        raise InputError(
            f"No two lines share a node, so this is a list of pairs such as {some_of((left[0], right[0]))}, "
            f"not a tree. If it gives names for ids, pass it as the names. {_HOW_TO_STATE}"
        )
    if are_measurements(left) != are_measurements(right) and lefts.isdisjoint(rights):
        raise InputError("One column holds measurements, not nodes. State the columns or the format.")
    # A top node's missing parent shows which column is which.
    if (blank_left := "" in left) != ("" in right) and len(lefts) == len(rights):
        return not blank_left
    faults_as_is, faults_turned = len(edges) - len(rights), len(edges) - len(lefts)
    child_first = faults_turned < faults_as_is
    fewer, more = sorted((faults_as_is, faults_turned))
    if more < 3 * fewer + (2 if child_first else 1) and lefts != rights:
        order = "child, parent" if child_first else "parent, child"
        warnings.append(
            f"The lines were read as {order}, but the other way round is possible. {_HOW_TO_STATE}"
        )
    return child_first


def _links(
    parents: list[str], children: list[str], lines: Sequence[int], warnings: list[str]
) -> list[tuple[str, str]]:
    links = list(zip(parents, children, strict=True))
    listed = set(children)
    tops = distinct(parents) - listed
    if "-1" in tops and are_numbers(children):
        links = [(NO_PARENT if parent == "-1" else parent, child) for parent, child in links]
    loops = [link for link in dict.fromkeys(links) if link[0] == link[1]] if not tops else []
    if (
        len(loops) == 1
        and len(listed) > 1
        and all(link == loops[0] for link in links if link[1] == loops[0][1])
    ):
        warnings.append(own_parent_warning(loops[0][0]))
        links = [(NO_PARENT, link[1]) if link == loops[0] else link for link in links]
    if "" in listed or "" in parents:
        linked = {node for link in links if all(link) for node in link}
        alone = [(line, "".join(link)) for line, link in zip(lines, links, strict=True) if not all(link)]
        if strays := [f"{quoted(node)} (line {line})" for line, node in alone if node and node not in linked]:
            warnings.append(
                f"{counted(len(strays), 'node')} with no parent and no child went under the root: "
                f"{', '.join(strays[:5])}."
            )
        links = [link if link[1] else (NO_PARENT, link[0]) for link in links if any(link)]
    if len(tops) > 1:
        _warn_of_stray_edges(links, lines, tops, warnings)
    return links


def _warn_of_stray_edges(
    links: list[tuple[str, str]], lines: Sequence[int], tops: set[str], warnings: list[str]
) -> None:
    """Beside a deep tree, a first or last line that touches nothing else is likely a note or a total."""
    parents = [parent for parent, _ in links]
    inner = distinct(parents)
    if len(inner) <= 2 * len(tops) - 2 and len(tops) > 2:
        return
    for line, (parent, child) in ((lines[0], links[0]), (lines[-1], links[-1])):
        if parent in tops and child not in inner and parents.count(parent) == 1 and inner - tops:
            warnings.append(
                f"Line {line}, {some_of((parent, child))}, is not linked to the rest. "
                "Remove it if it is a note."
            )


def _names(columns: TableColumns, parents: list[str], children: list[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for side, nodes in (("parent", parents), ("child", children)):
        for position, key in enumerate(columns.keys):
            if key in (f"{side} name", f"{side} label") or (side == "child" and key in ("name", "label")):
                names.update(pair for pair in zip(nodes, columns[position], strict=True) if pair[1])
    return names
