"""Finding the tree in a document that holds other things too, as in {"version": 2, "tree": …}."""

from typing import Any

from hierviz.errors import quoted, some_of
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.documents import is_plain
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.flat_documents import are_linked, are_paths, records_by_key, records_in
from hierviz.io.hierarchies.objects import (
    Map,
    child_nodes,
    field_words,
    fields_of,
    is_flat,
    is_object,
    is_parent,
    levels_in,
)

LISTS_OF_CLASSES = ("categories", "classes", "labels", "edges", "links", "nodes")
_WHOLE_TREES = frozenset({"tree", "taxonomy", "hierarchy"})
WRAPPERS = _WHOLE_TREES | {"data", "root", "nodes", "categories", "classes"}
_METADATA = frozenset(
    {"version", "description", "info", "meta", "metadata", "license", "schema", "comment", "note", "notes"}
)


def without_wrappers(document: Any, choices: Choices) -> Any:
    while isinstance(document, dict) and not all(map(is_plain, document.values())):
        kept = {key: value for key, value in document.items() if not _is_metadata(key, value)}
        # A map that has a stated field of children is a node.
        keys = _holders(kept) if kept.keys().isdisjoint(choices.stated.children or ()) else []
        choices.left_out += [f"key {quoted(key)}" for key in document if key not in (keys[:1] or kept)]
        if not keys:
            _doubt_unlike_lists(kept, choices)
            return kept
        if choices.stated.key is None:
            choices.settled.setdefault("key", keys[0])
        if keys[1:]:
            choices.guess(f"The tree was read from {quoted(keys[0])}, and not {some_of(keys[1:])}.", "key")
        document = kept[keys[0]]
    return document


def _is_metadata(key: str, value: Any) -> bool:
    is_about_the_file = (
        key.startswith("meta") and isinstance(value, dict) and str in map(type, value.values())
    )
    return bool(value) and field_words(key) in _METADATA and (is_plain(value) or is_about_the_file)


def _holders(document: Map) -> list[str]:
    """The keys that may hold the tree, the likeliest first. Empty if the map is the top of the tree."""
    inner = {key: value for key, value in document.items() if value and not is_plain(value)}
    if not inner or records_by_key(document):
        return []
    if table := _table_keys(document, inner)[:1]:
        return table
    if is_object(document) and child_nodes(document):
        return []
    keys = sorted(inner, key=lambda key: _extent(inner[key]), reverse=True)
    return keys if _is_wrapper(document, keys) else []


def _table_keys(document: Map, inner: Map) -> list[str]:
    is_node = is_object(document) and child_nodes(document)
    keys = [key for key in inner if not (is_node and vocabulary.CHILDREN.fullmatch(field_words(key)))]
    found = {key: records_in(inner[key]) for key in keys if isinstance(inner[key], list)}
    tables = {key: records for key, records in found.items() if records}
    linked = [key for key, records in tables.items() if are_linked(records)]
    known = [key for word in LISTS_OF_CLASSES for key in tables if field_words(key) == word]
    with_parents = [key for key in linked if any(map(is_parent, tables[key][-1]))]
    if len(inner) == 1 and (linked or are_paths(*inner.values())):
        return keys
    if isinstance(inner.get("edges"), list):
        return ["edges"]
    if known_and_linked := [key for key in known if key in linked]:
        return known_and_linked
    if len(with_parents) == 1:
        return with_parents
    return [] if is_node else [key for key in known if fields_of(tables[key][0]).others]


def _is_wrapper(document: Map, keys: list[str]) -> bool:
    """Whether its keys are fields, and no groups. The first of `keys` holds the most."""
    best, words = document[keys[0]], [field_words(key).rpartition(" ")[2] for key in keys]
    if is_flat(best):
        return False
    if is_object(document):
        return isinstance(best, dict) or (not keys[1:] and is_object(_first(best)))
    if keys[1:]:
        has_objects = any(is_object(level[0]) for level in levels_in(best))
        is_the_tree = has_objects and isinstance(best, dict) and words[0] in _WHOLE_TREES
        return is_the_tree or (len(set(words)) == 1 and words[0] in WRAPPERS)
    # A key that stands alone is the name of the root, unless it is a usual word for a wrapper.
    if isinstance(best, dict) and not is_object(best):
        has_fields = str in map(type, document.values())
        return words[0] in WRAPPERS and bool(has_fields or _table_keys(best, best))
    return is_object(_first(best)) and field_words(keys[0]) in WRAPPERS


def _doubt_unlike_lists(document: Map, choices: Choices) -> None:
    """The members of groups have the same fields, and no setting stands beside them."""
    firsts = {key: _first(value) for key, value in document.items() if value and isinstance(value, list)}
    kinds = {frozenset(first): key for key, first in firsts.items() if is_object(first)}
    has_fields = any(value and is_plain(value) for value in document.values())
    are_unlike = len(kinds) > 1 or (kinds and has_fields)
    if are_unlike and not is_object(document):
        keys = some_of(kinds.values())
        choices.guess(
            f"The keys, such as {keys}, were read as groups. If one holds the tree, state `key`.", "format"
        )


def _first(value: Any) -> Any:
    first = value[0] if isinstance(value, list) else value
    return first if isinstance(first, dict) else {}


def _extent(value: Any) -> tuple[int, int]:
    """How deep it is, and how long."""
    return sum(1 for _ in levels_in(value)), len(value)
