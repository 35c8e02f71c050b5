"""From a file to a tree."""

import gc
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from hierviz.core import graph
from hierviz.core.graph import SeveralParents, check_several_parents
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, choose, quoted
from hierviz.io.formats.table import Table
from hierviz.io.formats.text_tables import TextTable
from hierviz.io.hierarchies.formats import FORMATS, TELLING_ROLES, Format, format_for
from hierviz.io.hierarchies.names import with_display_names
from hierviz.io.hierarchies.options import WantedColumns, with_options, with_wanted_columns
from hierviz.io.hierarchies.rank_names import with_rank_names
from hierviz.io.hierarchies.slips import doubt_flat_tree, doubt_unused_columns, slip_warnings
from hierviz.io.hierarchies.source import Source
from hierviz.io.stating import Stated, unwrapped
from hierviz.io.text import FilePath, naming_file
from hierviz.notes import as_notes

_FIRST_LOOK_ROWS = 5000
# These are full of arrows, colons and indents, and would pass for paths or an outline.
_UNREAD_LANGUAGES = {
    "XML or HTML": r"<(\?xml|!doctype|html|(\w+)[ >].*</\2>)",
    "Graphviz": r"(strict )?(di)?graph\b[^\n]*\s*\{",
    "Mermaid": r"(graph|flowchart) (TD|TB|BT|LR|RL)\b",
    "OBO": r"format-version:|\[Term\]",
    "RDF": r"@prefix |@base |<https?://\S+> <https?://\S+> \S",
    "NEXUS": r"#NEXUS",
}


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Millions of new rows, none of them garbage, would be searched for cycles again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def load_hierarchy(
    path: FilePath | Stated,
    *,
    format: str | None = None,
    columns: WantedColumns = None,
    separator: str | None = None,
    names: FilePath | Stated | Mapping[Any, object] | None = None,
    several_parents: SeveralParents = "first",
) -> Hierarchy:
    """Reads a class tree from a file, whose content shows its format. Nodes keep the file's order.

    Args:
        path: The file. Wrap it in `read_as` to state the role of each column.
        format: One of "edges", "parents", "children", "paths", "ranks", "codes", "depths", "indented",
            "nested", "categories", "newick", "darknet", "kraken" and "hierviz".
        columns: A table's columns, by name or by number from 1, in the order of the format's roles, as in
            ["parent", "child"] or ["genus", "species"].
        separator: What stands between cells or, for paths, between steps.
        names: The names to show, as {id: name} or as a file of ids and names.
        several_parents: A node with several parents keeps the "first" or the "deepest", or is an "error".

    Returns:
        The tree. Its `reading` says how the file was read, `guessed` whether that is in doubt, and
        `warnings` what to check.

    >>> animals = hierviz.load_hierarchy("hierarchy.txt")
    >>> animals.describe(), animals.reading.format, animals.guessed
    ('19 nodes, 12 leaves, depth 3', 'paths', False)
    """
    check_several_parents(several_parents)
    file, stated = unwrapped(path)
    if not isinstance(file, str | os.PathLike):
        raise InputError(
            f"The hierarchy is a {type(file).__name__}. Give a file's path, or make the tree with "
            "`Hierarchy.from_edges` or `Hierarchy.from_paths`."
        )
    stated = with_options(stated, format, separator, columns)
    if stated.format:
        choose(FORMATS, stated.format, "hierarchy format")
    with naming_file(file), _collector_paused():
        source = Source(file, stated, several_parents)
        if columns:
            source = Source(file, with_wanted_columns(source, columns), several_parents)
        _refuse_too_many_nodes(source)
        definition, table = _recognise(source)
        if lacking := [role for role in TELLING_ROLES if table.roles.get(role) == []]:
            raise InputError(f"This format needs a column with the role `{lacking[0]}`. State one.")
        choices = table.choices
        choices.settled["format"] = definition.name
        tree = with_rank_names(definition.build(table, source), choices)
        if len(tree) < 2:
            raise InputError(f"There is only one node, {quoted(tree.names[0])}. Give it some children.")
        if table.names and definition.name != "edges":
            table.note_total(0)
        doubt_unused_columns(table, table.leave_out_unused())
        if definition.name != "hierviz":
            doubt_flat_tree(tree, table)
        warnings = (*choices.warnings(), *tree.warnings, *slip_warnings(tree))
        # Freed now, or the collector would search them when it resumes.
        del source, table
    tree = replace(
        tree, format=definition.name, warnings=tuple(as_notes(warnings)), reading=choices.reading()
    )
    return tree if names is None else with_display_names(tree, names)


def _recognise(source: Source) -> tuple[Format, Table]:
    stated = source.choices.stated
    if stated.format is None:
        for language, start in _UNREAD_LANGUAGES.items():
            if re.match(start, source.text[:2000].lstrip(), re.IGNORECASE | re.DOTALL):
                raise InputError(f"This is {language}, which isn't read. Export it as parent,child lines.")
    chosen = FORMATS[stated.format] if stated.format else format_for(stated)
    if chosen is None:
        tried = list(FORMATS.values())
    elif stated.format:
        tried = [chosen]
    else:
        # Roles may be the fields of records, or of nested objects.
        tried = [FORMATS["categories"], FORMATS["nested"], chosen]
    for definition in tried:
        if (table := definition.find(source, definition is chosen)) is not None:
            return definition, table
    first = ", ".join(source.table().first_row())
    raise InputError(
        f"No hierarchy was recognised: nothing shows which class is under which. The first row is "
        f"{quoted(first)}. Give parent,child on each line, or state the columns' roles, the separator or the "
        f"format ({', '.join(FORMATS)})."
    )


def _refuse_too_many_nodes(source: Source) -> None:
    """Counts the names in a very long table, in a small part of the time and memory that reading it takes."""
    if source.text.count("\n") + 1 < graph.MAX_NODES or not source.has_lines:
        return
    table, source.most_rows = None, _FIRST_LOOK_ROWS
    with suppress(InputError):
        _, table = _recognise(source)
    source.most_rows = None
    if not isinstance(table, TextTable) or table.separator is None:
        return
    kinds = (("parent", "child"), ("path",), ("code",), ("ranks",), ("id",))
    roles = next((roles for roles in kinds if all(map(table.roles.get, roles))), ())
    places = [table.places[column] for role in roles for column in table.roles[role]]
    rows = (row for line, row in source.rows(table.separator) if line >= table.lines[0])
    names = (row[place] for row in rows for place in places if place < len(row))
    if mark := table.choices.settled.get("step_mark"):
        names = (name for path in names for name in (path, path.rpartition(mark)[0].rstrip()))
    graph.check_node_count(len(np.unique(np.fromiter(map(hash, filter(None, names)), np.int64))))
