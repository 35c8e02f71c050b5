"""Lists of records in JSON or YAML, which are read as the table that they amount to."""

from typing import Any

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, some_of
from hierviz.io.hierarchies import children, edges, parents, paths, ranks
from hierviz.io.hierarchies.nested import child_nodes
from hierviz.io.hierarchies.records import records_in, without_metadata
from hierviz.io.hierarchies.source import Source

_TABLE_FORMATS = (paths, children, parents, ranks, edges)


def fits(source: Source) -> bool:
    records = records_in(without_metadata(source.document))
    if not records or any(map(_holds_records, records)):
        return False
    is_list = isinstance(source.document, list) and not any(map(child_nodes, records))
    return is_list or "categories" in source.document or any(reader.fits(source) for reader in _TABLE_FORMATS)


def read(source: Source) -> Hierarchy:
    if not records_in(without_metadata(source.document)):
        raise InputError('There is no list of records, such as [{"name": "owl", "supercategory": "bird"}].')
    for reader in _TABLE_FORMATS:
        if reader.fits(source):
            tree: Hierarchy = reader.read(source)
            return tree
    raise InputError(
        f"The records have the fields {some_of(source.columns.header, 12)}, and none gives a parent, "
        "children, a supercategory or ranks. State the fields to use as the columns."
    )


def _holds_records(record: dict[str, Any]) -> bool:
    return any(isinstance(child, dict) for child in child_nodes(record))
