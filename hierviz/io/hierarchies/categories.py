"""Lists of records in JSON or YAML, which are read as the table that they amount to."""

from typing import Any

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, some_of
from hierviz.io.hierarchies import children, edges, parents, paths, ranks
from hierviz.io.hierarchies.objects import child_nodes, name_and_id
from hierviz.io.hierarchies.records import is_plain, records_in
from hierviz.io.hierarchies.source import Source

_TABLE_FORMATS = (paths, children, parents, ranks, edges)


def fits(source: Source) -> bool:
    records = records_in(source.document)
    if not records or _hold_their_children(records):
        return False
    is_list = isinstance(source.document, list) or "categories" in source.document
    return is_list or any(reader.fits(source) for reader in _TABLE_FORMATS)


def read(source: Source) -> Hierarchy:
    if not records_in(source.document):
        raise InputError('There is no list of records, such as [{"name": "owl", "supercategory": "bird"}].')
    for reader in _TABLE_FORMATS:
        if reader.fits(source):
            tree: Hierarchy = reader.read(source)
            return tree
    raise InputError(
        f"The records have the fields {some_of(source.columns.header, 12)}, and none gives a parent, "
        "children, a supercategory or ranks. State the fields to use as the columns."
    )


def _hold_their_children(records: list[dict[str, Any]]) -> bool:
    """Whether children are written inside their parents, and not as references to other records."""
    holders = (record for record in records if not all(map(is_plain, record.values())))
    listed = [child for record in holders for child in child_nodes(record)]
    if not listed or not all(map(is_plain, listed)):
        return bool(listed)
    return {text for record in records for text in name_and_id(record)}.isdisjoint(listed)
