"""Display names, from a file or a mapping."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from hierviz.core.class_set import unnamed_note
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, some_of
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.columns import are_numbers, as_ids
from hierviz.io.hierarchies.links import unambiguous
from hierviz.io.hierarchies.records import is_flat, is_plain, records_in
from hierviz.io.hierarchies.source import Source
from hierviz.io.tables import LINES, WHITESPACE, Table, first_row_is_header, header_key
from hierviz.io.tables.binary import cell_text
from hierviz.io.text import FilePath, naming

_Pairs = list[tuple[str, str]]
_MOST_COLUMNS = 6


def with_display_names(tree: Hierarchy, names: FilePath | Mapping[Any, object]) -> Hierarchy:
    if isinstance(names, Mapping):
        return _named(tree, [[(cell_text(key), cell_text(name)) for key, name in names.items()]])
    with naming(names):
        source = Source(names)
        readings = list(_readings(source))
        if tree.format == "darknet" and not any(
            _matches(_nodes_by_text(tree), pairs) > len(tree) / 2 for pairs in readings
        ):
            readings = [_by_line(tree, source)]
        return _named(tree, readings)


def _named(tree: Hierarchy, readings: Sequence[_Pairs]) -> Hierarchy:
    """The tree under whichever reading of (id, name) pairs names the most nodes."""
    node_of = _nodes_by_text(tree)
    pairs = max(readings, key=lambda reading: _matches(node_of, reading), default=[])
    shown = {node_of[key]: name for key, name in reversed(pairs) if key in node_of and name}
    if not shown:
        keys = f"They are for {some_of((key for key, _ in pairs), 3)}, and the" if pairs else "The"
        raise InputError(
            f"None of the names is for a node of the hierarchy. {keys} hierarchy has ids such as "
            f"{some_of((tree.ids[leaf] for leaf in tree.leaves), 3)}. Give an id and a name on each line."
        )
    unnamed = [tree.ids[leaf] for leaf in tree.leaves.tolist() if leaf not in shown]
    tree = tree.with_names({tree.ids[node]: name for node, name in shown.items()})
    if not unnamed or len(unnamed) == len(tree.leaves):
        return tree
    return replace(tree, warnings=(*tree.warnings, unnamed_note(unnamed)))


def _nodes_by_text(tree: Hierarchy) -> dict[str, int]:
    """In a file of paths, such as n01/n02, a node is also known by its last step."""
    by_name = unambiguous(tree.own_names, range(len(tree)))
    return by_name | dict(tree.aliases) | {node_id: node for node, node_id in enumerate(tree.ids)}


def _matches(node_of: Mapping[str, int], pairs: _Pairs) -> int:
    return len({key for key, name in pairs if name and key in node_of})


def _readings(source: Source) -> Iterator[_Pairs]:
    """The ways in which the file might pair ids with names, the likeliest first."""
    document = source.document
    if isinstance(document, dict):
        document = next(
            (document[key] for key in ("id2label", "names") if not is_plain(document.get(key))), document
        )
    if isinstance(document, dict) and all(map(is_flat, document.values())):
        rows = [
            (key, *map(cell_text, value if isinstance(value, list) else [value]))
            for key, value in document.items()
        ]
        # In Keras's {"0": [id, name]} the name is last; in a list of synonyms it is first.
        yield from _column_pairs(Table(rows=rows, lines=()), prefer_last=all(len(row) == 3 for row in rows))
    elif isinstance(document, list) and all(map(is_plain, document)):
        yield [(str(number), cell_text(name)) for number, name in enumerate(document)]
    elif document is None or records_in(document) or isinstance(document, list):
        table = source.table
        if table.separator not in (LINES, WHITESPACE):
            # NCBI lists synonyms too, and marks the name to use.
            scientific = [number for number, row in enumerate(table.rows) if "scientific name" in row[2:]]
            yield from _column_pairs(table.keeping(scientific) if len(scientific) > 1 else table)
        if document is None and source.text:
            lines = [line.split(maxsplit=1) for (line,) in source.whole_lines.rows]
            yield [
                (parts[0].rstrip(":"), parts[1].removeprefix("- ").strip('"'))
                for parts in lines
                if len(parts) == 2
            ]
            lines = [line.rsplit(maxsplit=1) for (line,) in source.whole_lines.rows]
            yield [(parts[1], parts[0]) for parts in lines if len(parts) == 2 and parts[1].isdecimal()]


def _column_pairs(table: Table, *, prefer_last: bool = False) -> Iterator[_Pairs]:
    if not table.rows:
        return
    header = table.rows[0] if first_row_is_header(table) else ()
    keys = [header_key(cell) for cell in header] + [""] * table.width
    named = [p for p in range(table.width) if vocabulary.NAME.fullmatch(keys[p])]
    named += [p for p in range(table.width) if vocabulary.OTHER_NAME.fullmatch(keys[p])]
    first = list(range(min(table.width, _MOST_COLUMNS)))
    cells = {p: as_ids(table.column(p))[0] for p in {*first, *named}}
    if table.index is not None:
        cells[-1] = list(table.index)
    worded = [p for p in (first[::-1] if prefer_last else first) if not are_numbers(cells[p][1:] or cells[p])]
    for key in sorted(cells, key=lambda p: (p < 0, p)):
        if (name := next((p for p in (*named, *worded) if p != key), None)) is not None:
            yield list(zip(cells[key], cells[name], strict=True))


def _by_line(tree: Hierarchy, source: Source) -> _Pairs:
    """Darknet's names stand in the order of the tree's lines, which leaves out an added root."""
    names = [line.strip() for line in source.text.strip().split("\n") if line.strip()]
    if len(names) != len(tree) - (tree.ids[0].strip("()") == "root" and len(names) != len(tree)):
        raise InputError(
            f"There are {counted(len(names), 'name')} for a Darknet tree of {tree.describe()}. "
            "Give one name for each line of the tree."
        )
    return list(zip(tree.ids[-len(names) :], names, strict=True))
