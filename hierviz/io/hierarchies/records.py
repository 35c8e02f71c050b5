"""The table in a JSON or YAML document that isn't nested: records, rows, or a flat map."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import Any

from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.columns import are_unique
from hierviz.io.tables import Row, Table, header_key
from hierviz.io.tables.binary import cell_text

_LISTS_OF_CLASSES = ("categories", "classes", "labels", "edges", "links", "nodes")
_METADATA = frozenset(
    {
        "version",
        "description",
        "info",
        "meta",
        "metadata",
        "license",
        "licenses",
        "schema",
        "comment",
        "date",
        "source",
    }
)
_MOST_FIELDS = 200

field_key = lru_cache(maxsize=4096)(header_key)


def is_plain(value: Any) -> bool:
    return not isinstance(value, dict | list)


def is_flat(value: Any) -> bool:
    """A plain value, or a list of them."""
    return is_plain(value) or (isinstance(value, list) and all(map(is_plain, value)))


def without_metadata(document: Any) -> Any:
    if not isinstance(document, dict) or all(map(is_plain, document.values())):
        return document
    return {
        key: value for key, value in document.items() if not (field_key(key) in _METADATA and is_plain(value))
    }


def is_record(value: Any) -> bool:
    """Whether a map's keys are fields that describe one node, and not the names of several."""
    if not isinstance(value, dict):
        return False
    words = (
        vocabulary.ID,
        vocabulary.NAME,
        vocabulary.PARENT,
        vocabulary.GROUP,
        vocabulary.EDGE_END,
        vocabulary.PATH,
    )
    return any(
        item is not None
        and is_plain(item)
        and (
            any(word.fullmatch(field_key(key)) for word in words)
            or field_key(key) in vocabulary.TAXONOMIC_RANKS
        )
        for key, item in value.items()
    )


def records_in(document: Any) -> list[dict[str, Any]] | None:
    """A list of records, at the top or under a key such as "categories", or a map of them by id."""
    if isinstance(document, list):
        flat = all(isinstance(item, dict) for item in document) and bool(document)
        same_fields = (
            flat and len(document) > 1 and len(document[0]) > 1 and document[0].keys() == document[-1].keys()
        )
        return document if flat and (is_record(document[0]) or same_fields) else None
    if not isinstance(document, dict) or not document:
        return None
    values = list(document.values())
    if all(isinstance(value, dict) for value in values) and all(map(_describes_node, values[:50])):
        has_ids = any(field_key(key) == "id" for key in values[0])
        return values if has_ids else [{"id": key, **value} for key, value in document.items()]
    lists = {
        field_key(key): found
        for key, value in document.items()
        if isinstance(value, list) and (found := records_in(value))
    }
    if known := [key for key in _LISTS_OF_CLASSES if key in lists]:
        return lists[known[0]]
    is_wrapper = (
        len(lists) == 1
        and sum(not is_plain(value) for key, value in document.items() if field_key(key) not in _METADATA)
        == 1
    )
    return next(iter(lists.values())) if is_wrapper else None


def _describes_node(value: dict[str, Any]) -> bool:
    linked = any(
        vocabulary.PARENT.fullmatch(field_key(key)) or vocabulary.CHILDREN.fullmatch(field_key(key))
        for key in value
    )
    return all(map(is_flat, value.values())) and (linked or (is_record(value) and len(value) > 1))


def table_in(document: Any) -> Table | None:
    document = without_metadata(document)
    if records := records_in(document):
        fields = list(dict.fromkeys(chain.from_iterable(records)))[:_MOST_FIELDS]
        fields = [
            field
            for field in fields
            if _holds_links(field) or all(is_plain(record.get(field)) for record in records)
        ]
        rows = [tuple(_cell(field, record.get(field)) for field in fields) for record in records]
        return _table([tuple(fields), *rows], declares_header=True) if fields else None
    if (
        isinstance(document, dict)
        and len(document) == 1
        and isinstance(only := next(iter(document.values())), list)
    ):
        return table_in(only) if only and all(isinstance(item, list) for item in only) else None
    if isinstance(document, list) and all(map(is_flat, document)):
        return _table(map(_cells, document))
    if not isinstance(document, dict) or not all(map(is_flat, document.values())):
        return None
    if all(map(is_plain, document.values())):
        values = [cell_text(value) for value in document.values()]
        is_listed = 2 * sum("," in value for value in values) > len(values) and are_unique(values)
        rows = list(zip(map(str.strip, document), values, strict=True))
        return _table([("parent", "children"), *rows], declares_header=True) if is_listed else _table(rows)
    return None


def _holds_links(field: str) -> bool:
    return any(
        word.fullmatch(field_key(field)) for word in (vocabulary.PARENT, vocabulary.CHILDREN, vocabulary.PATH)
    )


def _cell(field: str, value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, dict):
        return _cell(field, value.get("id") or value.get("name"))
    if isinstance(value, list):
        items = [cell_text(item) for item in value if is_plain(item)]
        # The closing bar keeps a lone name with a comma in it whole.
        return " > ".join(items) if vocabulary.PATH.fullmatch(field_key(field)) else "|".join([*items, ""])
    return cell_text(value)


def _cells(value: Any) -> Row:
    return tuple(map(cell_text, value if isinstance(value, list) else [value]))


def _table(rows: Iterable[Row], *, declares_header: bool = False) -> Table | None:
    filled = [row for row in rows if any(row)]
    start = 0 if declares_header else 1
    return (
        Table(rows=filled, lines=range(start, start + len(filled)), declares_header=declares_header) or None
    )
