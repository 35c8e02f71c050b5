"""Objects that describe one node, such as {"id": 3, "name": "bird", "children": […]}."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from hierviz.io.formats.cells import mostly, text_of
from hierviz.io.formats.documents import as_list, is_plain
from hierviz.io.formats.roles import words_of
from hierviz.io.hierarchies import vocabulary

Map = dict[str, Any]

_OTHER_NAME_FIELDS = frozenset({"text", "topic"})
_OTHER_CHILD_FIELDS = frozenset(
    {"subcategory", "subclass", "child", "nodes", "items", "categories", "classes"}
)
PARTS = frozenset({"part", "parts"})
"""A wheel is part of a car, not a kind of car."""
_HOLDERS_OF_FIELDS = frozenset({"fields", "properties", "attributes", "data", "content"})
_ENGLISH = re.compile(r"en([-_]\w+)?")
_MOST_FIELDS = 100

field_words = lru_cache(maxsize=4096)(words_of)


class Fields(NamedTuple):
    name: str | None = None
    id: str | None = None
    children: tuple[str, ...] = ()
    others: tuple[str, ...] = ()


def fields_of(value: Map) -> Fields:
    return _fields(tuple(value)) if len(value) < _MOST_FIELDS else Fields()


@lru_cache(maxsize=1024)
def _fields(keys: tuple[str, ...]) -> Fields:
    words = {key: field_words(key) for key in keys if not is_parent(key)}
    names = [
        key for key, word in words.items() if vocabulary.NAME.fullmatch(word) or word in _OTHER_NAME_FIELDS
    ]
    names = names or [
        key for key, word in words.items() if word.endswith((" name", " title", " description"))
    ]
    ids = [key for key, word in words.items() if vocabulary.ID.fullmatch(word)]
    children = [
        key
        for key, word in words.items()
        if vocabulary.CHILDREN.fullmatch(word) or word in _OTHER_CHILD_FIELDS
    ]
    name = min(names, key=lambda key: words[key] != "name", default=None)
    identity = min(ids, key=lambda key: words[key] != "id", default=None)
    others = tuple(key for key in keys if key not in (name, identity, *children))
    return Fields(name, identity, tuple(children), others)


def is_parent(field: str) -> bool:
    return vocabulary.PARENT.fullmatch(field_words(field)) is not None


def is_about_a_node(field: str) -> bool:
    """Whether its lists hold something other than children."""
    return field.startswith(("_", "$", "@")) or bool(vocabulary.ABOUT_A_NODE.fullmatch(field_words(field)))


def is_flat(value: Any) -> bool:
    """A plain value, or a list of them."""
    return is_plain(value) or (isinstance(value, list) and all(map(is_plain, value)))


def is_object(value: Any) -> bool:
    """Whether the keys are fields, as in {"name": "owl"}, and not names, as in {"name": ["given"]}."""
    if not isinstance(value, dict) or str not in map(type, value.values()):
        return False
    name, node_id, _, _ = fields_of(value)
    return isinstance(value.get(name), str) or isinstance(value.get(node_id), str)


def holds_objects(value: Any) -> bool:
    """Whether this is a list or a map of objects that have names."""
    if is_plain(value):
        return False
    items = value.values() if isinstance(value, dict) else value
    return mostly(is_object(item) and fields_of(item).name for item in items)


def name_and_id(value: Map) -> tuple[str, str]:
    fields = fields_of(value)
    name, node_id = _text(value, fields.name), _text(value, fields.id)
    # A name such as /m/01g317 is an id, which may be listed under several parents.
    return name, node_id or (name if name.startswith("/") else "")


def _text(value: Map, field: str | None) -> str:
    return text_of(value[field]) if field and is_plain(value[field]) else ""


def child_fields(value: Map) -> list[str]:
    name, node_id, known, _ = fields_of(value)
    if found := [key for key in known if not is_plain(value[key])]:
        return found
    # Under any other key, children are objects that are named as their parent is.
    return [
        key
        for key, item in value.items()
        if isinstance(item, list) and item and isinstance(item[0], dict) and (name or node_id) in item[0]
        if field_words(key) not in PARTS
    ]


def child_nodes(value: Map) -> list[Any]:
    return joined_children(value[key] for key in child_fields(value))


def joined_children(lists: Iterable[Any]) -> list[Any]:
    """What is no list stands for itself."""
    return [child for item in lists if item for child in (as_list(item))]


def levels_in(document: Any) -> Iterator[list[Any]]:
    """The maps and lists at each depth. Each may be changed before its content is looked at."""
    level = [] if is_plain(document) else [document]
    while level:
        yield level
        inside = (value.values() if isinstance(value, dict) else value for value in level)
        level = [item for items in inside for item in items if isinstance(item, dict | list)]


def maps_in(document: Any) -> Iterator[Map]:
    return (value for level in levels_in(document) for value in level if isinstance(value, dict))


def lift_names(document: Any) -> None:
    """Django and GeoJSON keep an object's fields under one key, and others have a name for each language."""
    for value in maps_in(document):
        if dict not in map(type, value.values()):
            continue
        name, _, children, others = fields_of(value)
        if name is None and (children or str in map(type, value.values())):
            for holder in [key for key in others if field_words(key) in _HOLDERS_OF_FIELDS]:
                if is_object(value[holder]):
                    value.update(value.pop(holder) | value)
        elif name is not None and isinstance(value[name], dict):
            names = value[name]
            english = (text for key, text in names.items() if _ENGLISH.fullmatch(key) and type(text) is str)
            value[name] = next((text for text in english if not text.isdecimal()), names)
