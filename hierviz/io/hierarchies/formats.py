"""The file formats of a hierarchy."""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.reading import Reading
from hierviz.errors import InputError, some_of
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies import (
    children,
    codes,
    darknet,
    depths,
    edges,
    indented,
    kraken,
    nested,
    newick,
    parents,
    paths,
    ranks,
    saved,
)
from hierviz.io.hierarchies.flat_documents import hold_their_children, records_in
from hierviz.io.hierarchies.source import Source


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    help: str
    find: Callable[[Source, bool], Table | None]
    """The table with its roles, if the content is of this kind. If the user insists, less evidence will do.
    Once it is found, a fault in the content is an error, and not another format."""
    build: Callable[[Table, Source], Hierarchy]
    roles: tuple[str, ...] = ()
    """What its `columns` are, in order."""


def _format(reader: ModuleType, name: str, title: str, help: str, *roles: str) -> Format:
    return Format(name, title, help, reader.find, reader.build, roles)


_TABLES = (
    _format(
        paths, "paths", "Paths", "A whole path on each line, such as A > B, a/b or k__A; p__B.", "path", "id"
    ),
    _format(
        children,
        "children",
        "A parent and its children",
        "A parent on each line, then all its children.",
        "parent",
        "children",
    ),
    _format(
        parents,
        "parents",
        "Id and parent table",
        "A row for each node, with its id and its parent's.",
        "id",
        "parent",
        "name",
    ),
    _format(
        depths,
        "depths",
        "A column of depths",
        "A row for each node, below its parent's row, with its level.",
        "depth",
        "name",
    ),
    _format(
        codes,
        "codes",
        "Codes",
        "A code for each node, which begins with its parent's, as in ICD and NAICS.",
        "code",
        "name",
    ),
    _format(
        ranks,
        "ranks",
        "A column for each rank",
        "A row for each class or example, as in kingdom, phylum, class.",
        "ranks",
    ),
    _format(
        edges, "edges", "Edge list", "A parent and a child on each line, either way round.", "parent", "child"
    ),
)
TELLING_ROLES = {
    "ranks": "ranks",
    "path": "paths",
    "code": "codes",
    "depth": "depths",
    "child": "edges",
    "children": "children",
    "parent": "parents",
}
"""The format that a column with each role implies. The first that a table has decides."""


def format_for(stated: Reading) -> Format | None:
    """The format of a table whose columns have these roles."""
    return next((FORMATS[name] for role, name in TELLING_ROLES.items() if getattr(stated, role)), None)


def may_have_columns(format: str | None) -> bool:
    """Records have none of their own, but are read as a table of any format."""
    return format is None or format == "categories" or bool(FORMATS[format].roles)


def _find_records(source: Source, insist: bool) -> Table | None:
    """Records are read as the table that they amount to."""
    records = records_in(source.content)
    if not records and insist:
        raise InputError('There is no list of records, such as [{"name": "owl", "supercategory": "bird"}].')
    if not records or (not insist and hold_their_children(records)):
        return None
    stated = format_for(source.choices.stated)
    for definition in [stated] if stated else _TABLES:
        if (table := definition.find(source, stated is not None)) is not None:
            return table
    is_a_list = isinstance(source.document, list) or "categories" in source.document
    if insist or (is_a_list and list not in map(type, records[0].values())):
        raise InputError(
            f"The records have the fields {some_of(source.table().names, 12)}, and none gives a parent, "
            "children, a supercategory or ranks. State the fields to use as the columns."
        )
    return None


def _build_records(table: Table, source: Source) -> Hierarchy:
    definition = format_for(table.choices.reading())
    assert definition is not None
    return definition.build(table, source)


# A file gets the first format that is found, so those with the plainest signs come first.
_DEFINITIONS = (
    _format(saved, "hierviz", "Saved by hierviz", "A project's copy of a tree from Python."),
    _format(newick, "newick", "Newick", "Nested brackets, as in ((owl,jay)bird,cat)animal;"),
    _format(
        kraken, "kraken", "Kraken report", "A report of Kraken or Bracken, with names set in by their depth."
    ),
    Format(
        "categories",
        "List of categories",
        "JSON or YAML records, as in COCO, iNaturalist and AudioSet.",
        _find_records,
        _build_records,
    ),
    _format(
        nested,
        "nested",
        "Nested JSON or YAML",
        "Maps and lists inside each other, or objects with a name and children.",
    ),
    _format(indented, "indented", "Indented text", "A name on each line, set in under its parent."),
    _format(
        darknet,
        "darknet",
        "Darknet tree",
        "An id on each line, then the number of its parent's line, from 0, or -1.",
    ),
    *_TABLES,
)

FORMATS = {definition.name: definition for definition in _DEFINITIONS}
