"""Objects that describe one node, such as {"id": 3, "name": "bird", "children": […]}."""

from functools import lru_cache
from typing import Any, NamedTuple

from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.records import field_key, is_plain
from hierviz.io.tables.binary import cell_text

_OTHER_NAME_FIELDS = frozenset({"text", "topic"})
_OTHER_CHILD_FIELDS = frozenset(
    {"subcategory", "subclass", "child", "nodes", "items", "categories", "classes"}
)
_PARTS = frozenset({"part", "parts"})
"""A wheel is part of a car, not a kind of car."""
_MOST_FIELDS = 100


class Fields(NamedTuple):
    name: str | None = None
    id: str | None = None
    children: tuple[str, ...] = ()


def fields_of(value: dict[str, Any]) -> Fields:
    return _fields(tuple(value)) if len(value) < _MOST_FIELDS else Fields()


@lru_cache(maxsize=1024)
def _fields(keys: tuple[str, ...]) -> Fields:
    words = {key: field_key(key) for key in keys if not vocabulary.PARENT.fullmatch(field_key(key))}
    names = [
        key for key, word in words.items() if vocabulary.NAME.fullmatch(word) or word in _OTHER_NAME_FIELDS
    ]
    ids = [key for key, word in words.items() if vocabulary.ID.fullmatch(word)]
    children = [
        key
        for key, word in words.items()
        if vocabulary.CHILDREN.fullmatch(word) or word in _OTHER_CHILD_FIELDS
    ]
    return Fields(
        name=min(names, key=lambda key: words[key] != "name", default=None),
        id=min(ids, key=lambda key: words[key] != "id", default=None),
        children=tuple(children),
    )


def is_object(value: Any) -> bool:
    """Whether the keys are fields, as in {"name": "owl"}, and not names, as in {"name": ["given"]}."""
    if not isinstance(value, dict) or str not in map(type, value.values()):
        return False
    name, node_id, _ = fields_of(value)
    return isinstance(value.get(name), str) or isinstance(value.get(node_id), str)


def name_and_id(value: dict[str, Any]) -> tuple[str, str]:
    fields = fields_of(value)
    name, node_id = _text(value, fields.name), _text(value, fields.id)
    # A name such as /m/01g317 is an id, which may be listed under several parents.
    return name, node_id or (name if name.startswith("/") else "")


def _text(value: dict[str, Any], field: str | None) -> str:
    return cell_text(value[field]) if field and is_plain(value[field]) else ""


def child_fields(value: dict[str, Any]) -> list[str]:
    name, node_id, known = fields_of(value)
    if found := [key for key in known if not is_plain(value[key])]:
        return found
    # Under any other key, children are objects that are named as their parent is.
    return [
        key
        for key, item in value.items()
        if isinstance(item, list) and item and isinstance(item[0], dict) and (name or node_id) in item[0]
        if field_key(key) not in _PARTS
    ]


def child_nodes(value: dict[str, Any]) -> list[Any]:
    lists = (value[key] for key in child_fields(value))
    return [child for item in lists for child in (item if isinstance(item, list) else [item])]
