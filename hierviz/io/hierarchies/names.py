"""Display names, from a file or a mapping."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from hierviz.core.class_set import unnamed_note
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, some_of
from hierviz.io.formats.cells import text_of
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.delimited import FIRST_SPACE, LAST_SPACE
from hierviz.io.formats.documents import as_list, is_plain
from hierviz.io.formats.stored import objects
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.flat_documents import records_in, table_of_nodes
from hierviz.io.hierarchies.links import unambiguous
from hierviz.io.hierarchies.objects import field_words, is_flat
from hierviz.io.hierarchies.source import Source
from hierviz.io.hierarchies.values import are_numbers, as_ids
from hierviz.io.hierarchies.wrappers import LISTS_OF_CLASSES
from hierviz.io.stating import Stated, unwrapped
from hierviz.io.text import FilePath, naming_file
from hierviz.notes import as_notes

_Pairs = list[tuple[str, str]]
_MOST_COLUMNS = 6


def with_display_names(tree: Hierarchy, names: FilePath | Stated | Mapping[Any, object]) -> Hierarchy:
    given, stated = unwrapped(names)
    if isinstance(given, Mapping):
        return _named(tree, [[(text_of(key), text_of(name)) for key, name in given.items()]])
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"The names are a {type(given).__name__}. Give {{id: name}}, or a file's path.")
    with naming_file(given):
        source = Source(given, stated)
        # Names change no figure, so a guess about them is only a note.
        doubts = as_notes(f"The names: {doubt}" for doubt in source.choices.warnings())
        tree = replace(tree, warnings=(*tree.warnings, *doubts))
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
        rows = [(key, *map(text_of, as_list(value))) for key, value in document.items()]
        # In Keras's {"0": [id, name]} the name is last; in a list of synonyms it is first.
        columns = [objects(column) for column in zip_longest(*rows, fillvalue="")]
        yield from _column_pairs(
            Table(None, columns, Choices()), prefer_last=all(len(row) == 3 for row in rows)
        )
    elif isinstance(document, list) and all(map(is_plain, document)):
        yield [(str(number), text_of(name)) for number, name in enumerate(document)]
    elif isinstance(document, dict):
        listed = (document[key] for word in LISTS_OF_CLASSES for key in document if field_words(key) == word)
        for records in filter(None, map(records_in, [*listed, document, source.content])):
            yield from _column_pairs(table_of_nodes(records, source.choices.copy()))
    else:
        if source.is_delimited or not source.has_lines:
            yield from _column_pairs(source.table())
        if source.has_lines:
            yield [(row[0], row[1]) for _, row in source.rows(FIRST_SPACE) if len(row) == 2]
            yield [
                (row[1], row[0]) for _, row in source.rows(LAST_SPACE) if len(row) == 2 and row[1].isdecimal()
            ]


def _column_pairs(table: Table, *, prefer_last: bool = False) -> Iterator[_Pairs]:
    first = table.columns[:_MOST_COLUMNS]
    named = table.stated("name") or vocabulary.matching(table, vocabulary.NAME, vocabulary.OTHER_NAME)
    cells = {n: as_ids(table.texts(n)) for n in (*first, *named, table.index) if n is not None}
    # NCBI lists synonyms too, and marks the name to use.
    marks = next((cells[n] for n in first[2:] if cells[n].count("scientific name") > 1), None)
    if marks is not None:
        cells = {
            n: [cell for cell, mark in zip(column, marks, strict=True) if mark == "scientific name"]
            for n, column in cells.items()
        }
    worded = [n for n in (first[::-1] if prefer_last else first) if not are_numbers(cells[n][1:] or cells[n])]
    for key in table.stated("id") or sorted(cells):
        if (name := next((n for n in (*named, *worded) if n != key), None)) is not None:
            yield list(zip(cells.get(key) or table.texts(key), cells[name], strict=True))


def _by_line(tree: Hierarchy, source: Source) -> _Pairs:
    """Darknet's names stand in the order of the tree's lines, which leaves out an added root."""
    names = [line.strip() for line in source.text.strip().split("\n") if line.strip()]
    lacks_only_the_root = len(names) == len(tree) - 1 and tree.ids[0].strip("()") == "root"
    if len(names) != len(tree) and not lacks_only_the_root:
        raise InputError(
            f"There are {counted(len(names), 'name')} for a Darknet tree of {tree.describe()}. "
            "Give one name for each line of the tree."
        )
    return list(zip(tree.ids[-len(names) :], names, strict=True))
