"""The table in a JSON or YAML document that isn't nested: records, rows, or a flat map."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import Any

from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.columns import are_unique
from hierviz.io.tables import Row, Table, header_key
from hierviz.io.tables.binary import cell_text
from hierviz.io.tables.headers import names_a_column

_Record = dict[str, Any]

_LISTS_OF_CLASSES = ("categories", "classes", "labels", "edges", "links", "nodes")
_METADATA = frozenset({"version", "description", "info", "meta", "metadata", "license", "schema", "comment"})
_LINK_FIELDS = (vocabulary.PARENT, vocabulary.CHILDREN, vocabulary.PATH)
_NODE_FIELDS = (vocabulary.ID, vocabulary.NAME, vocabulary.GROUP, vocabulary.EDGE_END, *_LINK_FIELDS)
_MOST_FIELDS = 200

field_key = lru_cache(maxsize=4096)(header_key)


def is_plain(value: Any) -> bool:
    return not isinstance(value, (dict, list))


def is_flat(value: Any) -> bool:
    """A plain value, or a list of them."""
    return is_plain(value) or (isinstance(value, list) and all(map(is_plain, value)))


def without_metadata(document: Any) -> Any:
    if not isinstance(document, dict) or all(map(is_plain, document.values())):
        return document
    return {
        key: value
        for key, value in document.items()
        if not (value and is_plain(value) and field_key(key) in _METADATA)
    }


def is_rows(document: Any) -> bool:
    """Whether this is a list of names or of rows, or a map of names to names."""
    if isinstance(document, dict):
        return all(map(is_plain, document.values())) or is_rows(document.get("edges"))
    return isinstance(document, list) and all(map(is_flat, document))


def records_in(document: Any) -> list[_Record] | None:
    """A list of records, at the top or under a key such as "categories", or a map of them by id."""
    if isinstance(document, list):
        return document if _are_records(document) else None
    if not isinstance(document, dict) or not (document := without_metadata(document)):
        return None
    if records := _from_columns(document):
        return records
    if all(isinstance(value, dict) and _describes_node(value) for value in document.values()):
        return [{"id": key, **value} for key, value in document.items()]
    lists = {
        field_key(key): value
        for key, value in document.items()
        if isinstance(value, list) and _are_records(value)
    }
    if known := [key for key in _LISTS_OF_CLASSES if key in lists]:
        return lists[known[0]]
    holders = [
        key for key, value in document.items() if not is_plain(value) and field_key(key) not in _METADATA
    ]
    # With a name beside it, the list is that node's children.
    is_named = any(vocabulary.NAME.fullmatch(field_key(key)) or field_key(key) == "id" for key in document)
    holders = [key for key in lists if any(map(_is_parent, lists[key][-1]))] or holders
    if len(holders) != 1 or is_named or vocabulary.CHILDREN.fullmatch(field_key(holders[0])):
        return None
    return lists.get(field_key(holders[0]))


def _from_columns(document: dict[str, Any]) -> list[_Record] | None:
    """The rows of a data frame that was saved column by column, or as "columns" and "data"."""
    fields, rows = document.get("columns"), document.get("data")
    if isinstance(fields, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        return [dict(zip(map(cell_text, fields), row, strict=False)) for row in rows]
    if not 1 < len(document) < _MOST_FIELDS or any(map(is_plain, document.values())):
        return None
    ranks = {"kingdom", "family", "genus", "species", "supercategory"}.intersection(map(field_key, document))
    if not (any(map(_is_parent, document)) or ranks) or 2 * sum(map(names_a_column, document)) <= len(
        document
    ):
        return None
    columns = [list(value.values()) if isinstance(value, dict) else value for value in document.values()]
    if len(set(map(len, columns))) > 1 or not all(map(is_flat, columns)):
        return None
    return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]


def _is_parent(field: str) -> bool:
    return vocabulary.PARENT.fullmatch(field_key(field)) is not None


def table_in(document: Any) -> Table | None:
    if records := records_in(document):
        return _table_of_records(records)
    if not is_rows(document):
        return None
    if isinstance(document, dict) and isinstance(document.get("edges"), list):
        document = document["edges"]
    if isinstance(document, list):
        return _table(tuple(map(cell_text, row if isinstance(row, list) else [row])) for row in document)
    rows = [(key.strip(), cell_text(value)) for key, value in document.items()]
    values = [value for _, value in rows]
    if 2 * sum("," in value for value in values) > len(values) and are_unique(values):
        return _table([("parent", "children"), *rows], declares_header=True)
    return _table(rows)


def _are_records(items: list[Any]) -> bool:
    if not items or not all(isinstance(item, dict) for item in items):
        return False
    first, last = items[0], items[-1]
    return _has_node_field(first) or (len(items) > 1 and len(first) > 1 and first.keys() == last.keys())


def _has_node_field(record: _Record) -> bool:
    words = [field_key(key) for key, value in record.items() if isinstance(value, str)]
    return any(
        word in vocabulary.TAXONOMIC_RANKS or any(field.fullmatch(word) for field in _NODE_FIELDS)
        for word in words
    )


def _describes_node(record: _Record) -> bool:
    return all(map(is_flat, record.values())) and (
        any(map(_holds_links, record)) or (len(record) > 1 and _has_node_field(record))
    )


def _holds_links(field: str) -> bool:
    return any(word.fullmatch(field_key(field)) for word in _LINK_FIELDS)


def _table_of_records(records: list[_Record]) -> Table | None:
    columns = []
    for field in list(dict.fromkeys(chain.from_iterable(records)))[:_MOST_FIELDS]:
        values = [record.get(field) for record in records]
        if {dict, list}.isdisjoint(map(type, values)):
            columns.append([field, *map(cell_text, values)])
        elif _holds_links(field):
            columns.append([field, *(_linked_text(field, value) for value in values)])
    return _table(zip(*columns, strict=True), declares_header=True)


def _linked_text(field: str, value: Any) -> str:
    items = value if isinstance(value, list) else [value]
    items = [item.get("id") or item.get("name") if isinstance(item, dict) else item for item in items]
    texts = [cell_text(item) for item in items if is_plain(item)]
    if vocabulary.PATH.fullmatch(field_key(field)):
        return " > ".join(texts)
    # A closing bar keeps a lone child with a comma in its name whole.
    return "|".join(texts) + "|" * bool(texts and vocabulary.CHILDREN.fullmatch(field_key(field)))


def _table(rows: Iterable[Row], *, declares_header: bool = False) -> Table | None:
    """Messages count the rows from 1, as if they were lines."""
    filled = [row for row in rows if any(row)]
    start = 0 if declares_header else 1
    return (
        Table(rows=filled, lines=range(start, start + len(filled)), declares_header=declares_header) or None
    )
