"""The table in a JSON or YAML document that isn't nested: records, rows, or a flat map."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from hierviz.io.formats.cells import mostly, text_of
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.documents import as_list, is_plain
from hierviz.io.formats.headers import names_a_column
from hierviz.io.formats.roles import RANKS
from hierviz.io.formats.stored import is_list, objects
from hierviz.io.formats.table import Table, check_cell_count
from hierviz.io.formats.text_tables import TextTable
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.objects import (
    Map,
    child_nodes,
    field_words,
    fields_of,
    is_flat,
    is_object,
    is_parent,
    name_and_id,
)
from hierviz.io.hierarchies.values import are_unique, list_their_beginnings

_LINK_FIELDS = (vocabulary.PARENT, vocabulary.CHILDREN, vocabulary.PATH)
_TELLING_FIELDS = (vocabulary.GROUP, vocabulary.EDGE_END, *_LINK_FIELDS)
_MOST_FIELDS = 200
_BIOCLIP_COLUMNS = ("kingdom", "phylum", "class", "order", "family", "genus", "species", "common name")


def is_rows(document: Any) -> bool:
    """Whether this is a list of names or of rows, or a map of names to names."""
    if isinstance(document, dict):
        return all(map(is_plain, document.values()))
    return isinstance(document, list) and (all(map(is_flat, document)) or _are_named_lineages(document))


def are_paths(items: Any) -> bool:
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        return False
    return mostly(">" in item for item in items) or any(list_their_beginnings(items, m) for m in "/_|.")


def records_in(document: Any) -> list[Map] | None:
    """A list of records, which may be the one list in a map; a map of them by id; or a data frame."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) and _are_records(document) else None
    if records := records_by_key(document):
        return records
    inner = [value for value in document.values() if not is_plain(value)]
    # With a name beside it, the list is that node's children.
    return records_in(inner[0]) if len(inner) == 1 and not is_object(document) and is_list(inner[0]) else None


def records_by_key(document: Map) -> list[Map] | None:
    """Of a map whose keys are a data frame's columns, or the records' ids."""
    if records := _from_columns(document):
        return records
    if all(isinstance(value, dict) and _describes_node(value) for value in document.values()):
        return [{"id": key, **value} for key, value in document.items()]
    return None


def are_linked(records: list[Map]) -> bool:
    """Whether some field places each record in a tree."""
    words = {field_words(field) for record in (records[0], records[-1]) for field in record}
    is_placed = any(field.fullmatch(word) for field in _TELLING_FIELDS for word in words)
    return (is_placed or len(words.intersection(RANKS)) > 1) and not hold_their_children(records)


def hold_their_children(records: list[Map]) -> bool:
    """Whether children are written inside their parents, and not as references to other records."""
    holders = [record for record in records if not all(map(is_plain, record.values()))]
    pairs = [(name_and_id(record), child) for record in holders for child in child_nodes(record)]
    known = {text for record in records for text in name_and_id(record)} if pairs else set()
    has_parents = any(value and is_parent(field) for record in records for field, value in record.items())
    if inner := [child for _, child in pairs if not is_plain(child)]:
        are_new = any(_reference(child) not in known for child in inner if is_object(child))
        return not has_parents or (are_new and any(fields_of(record).children for record in holders))
    referred = known.intersection(child for _, child in pairs)
    # A few groups may have a member of their own name, but no record refers to itself.
    are_namesakes = 2 * len(referred) < len(holders) and any(child in own for own, child in pairs)
    return bool(pairs) and not has_parents and (are_namesakes or not referred)


def _reference(item: Map) -> str:
    name, node_id = name_and_id(item)
    return text_of(item.get("$ref")) or node_id or name


def _from_columns(document: Map) -> list[Map] | None:
    """The rows of a data frame that was saved column by column, or as "columns" and "data"."""
    fields, rows = document.get("columns"), document.get("data")
    if isinstance(fields, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        return [dict(zip(map(text_of, fields), row, strict=False)) for row in rows]
    if not 1 < len(document) < _MOST_FIELDS or any(map(is_plain, document.values())):
        return None
    ranks = {"kingdom", "family", "genus", "species", "supercategory"}.intersection(
        map(field_words, document)
    )
    if not (any(map(is_parent, document)) or ranks) or not mostly(map(names_a_column, document)):
        return None
    columns = [list(value.values()) if isinstance(value, dict) else value for value in document.values()]
    if len(set(map(len, columns))) > 1 or not all(map(is_flat, columns)):
        return None
    return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]


def table_in(document: Any, choices: Choices) -> Table | None:
    if records := records_in(document):
        return table_of_nodes(records, choices)
    if not is_rows(document):
        return None
    if isinstance(document, dict):
        values = list(map(text_of, document.values()))
        are_lists = mostly("," in value for value in values) and are_unique(values)
        names = ["parent", "children"] if are_lists else []
        return _table([*zip(document, values, strict=True)], choices, names)
    if _are_named_lineages(document):
        return _table([(*lineage, name) for lineage, name in document], choices, _BIOCLIP_COLUMNS)
    return _table([as_list(row) for row in document], choices)


def _are_named_lineages(rows: list[Any]) -> bool:
    """BioCLIP's [[seven ranks], common name]."""
    return all(
        isinstance(row, list)
        and len(row) == 2
        and is_plain(row[1])
        and is_flat(row[0])
        and not is_plain(row[0])
        and len(row[0]) == 7
        for row in rows
    )


def _are_records(items: list[Any]) -> bool:
    if not items or not all(isinstance(item, dict) for item in items):
        return False
    first, last = items[0], items[-1]
    return _has_node_field(first) or (len(items) > 1 and len(first) > 1 and first.keys() == last.keys())


def _has_node_field(record: Map) -> bool:
    words = [field_words(key) for key, value in record.items() if isinstance(value, str)]
    fields = (vocabulary.ID, vocabulary.NAME, *_TELLING_FIELDS)
    return any(word in RANKS or any(field.fullmatch(word) for field in fields) for word in words)


def _describes_node(record: Map) -> bool:
    return all(map(is_flat, record.values())) and (any(map(_holds_links, record)) or _has_node_field(record))


def _holds_links(field: str) -> bool:
    return any(word.fullmatch(field_words(field)) for word in _LINK_FIELDS)


def table_of_nodes(records: list[Map], choices: Choices) -> Table:
    fields = list(dict.fromkeys(chain.from_iterable(records)))
    check_cell_count(len(fields) * len(records))
    table = Table([], [], choices, lambda row: f"record {row + 1}")
    for field in fields:
        values = [record.get(field) for record in records]
        if {dict, list}.isdisjoint(map(type, values)):
            table.add_column(field, objects(values))
        elif _holds_links(field):
            table.add_column(field, objects([_linked_text(field, value) for value in values]))
        else:
            choices.left_out.append(f"field {field!r}")
    return table


def _linked_text(field: str, value: Any) -> str:
    items = [_reference(item) if isinstance(item, dict) else item for item in as_list(value)]
    texts = [text_of(item) for item in items if is_plain(item)]
    if vocabulary.PATH.fullmatch(field_words(field)):
        return " > ".join(texts)
    # A closing bar keeps a lone child with a comma in its name whole.
    if texts and vocabulary.CHILDREN.fullmatch(field_words(field)):
        return "|".join(texts) + "|"
    return "|".join(texts)


def _table(rows: Sequence[Sequence[Any]], choices: Choices, names: Sequence[str] = ()) -> Table | None:
    as_texts = (tuple(map(text_of, row)) for row in rows)
    texts = {number: cells for number, cells in enumerate(as_texts, 1) if any(cells)}
    if not texts:
        return None
    if names:
        return Table(names, list(map(objects, zip(*texts.values(), strict=True))), choices)
    return TextTable(list(texts.values()), list(texts), choices, None)
