"""From a file to a tree."""

import gc
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from hierviz.core.graph import SeveralParents, check_several_parents
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, choose, quoted
from hierviz.io.hierarchies.formats import FORMATS, Format
from hierviz.io.hierarchies.names import with_display_names
from hierviz.io.hierarchies.rank_names import with_prefix_ranks
from hierviz.io.hierarchies.slips import slip_warnings
from hierviz.io.hierarchies.source import Source
from hierviz.io.text import FilePath, naming
from hierviz.notes import as_notes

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
    path: FilePath,
    *,
    format: str | None = None,
    columns: Sequence[str | int] | str | None = None,
    separator: str | None = None,
    names: FilePath | Mapping[Any, object] | None = None,
    several_parents: SeveralParents = "first",
) -> Hierarchy:
    """Read a class tree. Nodes keep the file's order, and `warnings` says what was assumed.

    `format` is a key of `FORMATS`; by default the content decides. `columns` picks a table's columns
    by name, or by number from 1, in the order that the format's help gives. `separator` is what
    stands between cells or, for paths, between steps. `names` gives display names, as a file or as
    {id: name}. A node with several parents keeps the "first" or the "deepest", or is an "error".
    """
    check_several_parents(several_parents)
    stated = None if format is None else choose(FORMATS, format, "hierarchy format")
    with naming(path), _collector_paused():
        source = Source(
            path, format=format, columns=columns, separator=separator, several_parents=several_parents
        )
        definition = stated or _recognise(source)
        tree = with_prefix_ranks(definition.read(source))
        if len(tree) < 2:
            raise InputError(f"There is only one node, {quoted(tree.names[0])}. Give it some children.")
        warnings = (*source.warnings, *tree.warnings, *slip_warnings(tree))
        del source
    tree = replace(tree, format=definition.name, warnings=tuple(as_notes(warnings)))
    return tree if names is None else with_display_names(tree, names)


def _recognise(source: Source) -> Format:
    for language, start in _UNREAD_LANGUAGES.items():
        if re.match(start, source.text[:2000].lstrip(), re.IGNORECASE | re.DOTALL):
            raise InputError(f"This is {language}, which isn't read. Export it as parent,child lines.")
    for definition in FORMATS.values():
        if definition.fits(source):
            return definition
    table = source.table
    raise InputError(
        f"No hierarchy was recognised: nothing shows which class is under which. Line {table.lines[0]} is "
        f"{quoted((table.separator or ', ').join(table.rows[0]))}. Give parent,child on each line, "
        f"or state the columns, the separator or the format ({', '.join(FORMATS)})."
    )
