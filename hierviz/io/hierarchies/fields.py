"""Keys of a nested document that are fields, though no usual word says so: they come again and again."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from hierviz.errors import InputError, some_of
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.documents import is_plain
from hierviz.io.hierarchies.objects import (
    PARTS,
    Map,
    child_fields,
    child_nodes,
    field_words,
    fields_of,
    holds_objects,
    is_about_a_node,
    is_flat,
    is_object,
    is_parent,
    joined_children,
    levels_in,
    maps_in,
)
from hierviz.io.hierarchies.values import are_numbers, are_prose, seldom_repeat

FEWEST_USES = 5
"""How often a key must come before it looks more like a field than a name."""
_MOST_MAPS = 20_000
_READ_AS = {
    "name": "each node's name",
    "children": "holding each node's children",
    "ignore": "saying something of a node, and may name one",
}


def settle_fields(document: Any, choices: Choices) -> None:
    """Gives the fields that are stated or guessed their usual names, and removes those to ignore."""
    for role in ("id", *_READ_AS):
        _rename(document, role, list(map(str, getattr(choices.stated, role) or ())))

    def guess(role: str, find: Callable[[], Iterable[str]]) -> None:
        # A level's field may show only once the level above is read.
        while not choices.is_stated(role):
            found = [key for key in find() if key != role]
            if not found:
                break
            _rename(document, role, found)
            choices.settled[role] = (*choices.settled.get(role, ()), *found)

    guess("name", lambda: _names(document))
    guess("ignore", lambda: [] if choices.is_stated("values") else _attributes(document))
    # Where the usual fields give a tree, other lists hold something else.
    has_other_fields = not choices.settled.keys().isdisjoint(_READ_AS)
    guess("children", lambda: _lone_keys(document, has_other_fields=has_other_fields))
    if has_other_fields or not any(map(_has_usual_children, _objects(document))):
        guess("children", lambda: _lists(document, of_words=has_other_fields))
    for role, meaning in _READ_AS.items():
        # That there is none is stored too, so that a later release guesses none.
        keys = () if choices.is_stated(role) else choices.settled.setdefault(role, ())
        if keys:
            said = f"keys {some_of(keys)} were" if keys[1:] else f"key {some_of(keys)} was"
            choices.guess(f"The {said} read as {meaning}.", role)


def _rename(document: Any, role: str, fields: list[str]) -> None:
    if not fields:
        return
    unseen = set(fields)
    for value in maps_in(document):
        unseen.difference_update(value)
        found = [value.pop(field) for field in fields if field in value]
        if found and role == "children":
            value[role] = joined_children(found)
        elif found and role != "ignore":
            value[role] = found[0]
    if unseen and role != "ignore":
        raise InputError(f"No object has the field {some_of(sorted(unseen))}. Check its spelling.")


def _names(document: Any) -> dict[str, None]:
    """Of records such as {"state": "Goa", "districts": […]}."""
    names: dict[str, None] = {}
    for items in islice((one for level in levels_in(document) for one in level), _MOST_MAPS):
        if not (isinstance(items, list) and items[1:] and all(isinstance(item, dict) for item in items)):
            continue
        if any(map(is_object, items)) or not names.keys().isdisjoint(items[0]):
            continue
        columns = {key: [item.get(key) for item in items] for key in items[0]}
        texts = {key: cells for key, cells in columns.items() if all(type(cell) is str for cell in cells)}
        fitting = [key for key, cells in texts.items() if _are_names(cells)]
        names |= dict.fromkeys(sorted(fitting or texts, key=lambda key: "name" not in field_words(key))[:1])
    return names


def _are_names(cells: list[Any]) -> bool:
    return seldom_repeat(cells) and not (are_prose(cells) or are_numbers(cells))


def _keyed_maps(document: Any) -> list[Map]:
    """Those whose keys are names, at least in part."""
    maps = list(islice(maps_in(document), _MOST_MAPS))
    uses = Counter(key for value in maps for key in value)

    def has_a_child_by_its_name(value: Map) -> bool:
        inner = (item for key, item in value.items() if uses[key] == 1 and is_object(item))
        return any(len(item.keys() & value.keys()) > 1 for item in inner) and not child_fields(value)

    found: list[Map] = []
    pending = [document]
    # The list grows as it is gone through, so the top comes first.
    for value in islice(pending, _MOST_MAPS):
        if isinstance(value, list):
            pending += (item for item in value if not is_plain(item))
        elif is_object(value) and (value is document or not has_a_child_by_its_name(value)):
            pending += map(value.get, child_fields(value))
        elif isinstance(value, dict):
            found.append(value)
            pending += (item for item in value.values() if not is_plain(item))
    return found


def _attributes(document: Any) -> list[str]:
    """If some key such as "type" is surely one, so are those such as "aliases", and any that repeats."""
    maps = _keyed_maps(document)
    items = [pair for value in maps for pair in value.items() if not pair[0].isdecimal()]
    plain = [(key, item) for key, item in items if isinstance(item, str | bool)]
    sure = Counter(key for key, item in plain if not str(item).isdecimal())
    sure.update(key for value in maps if len(value) == 1 for key in value if is_about_a_node(key))
    if max(sure.values(), default=0) < FEWEST_USES:
        return []
    repeated = [key for key, count in sure.items() if count > 1]
    repeated += [key for (key, _), count in Counter(plain).items() if count > 1]
    return list(
        dict.fromkeys(repeated + [key for key, item in items if is_flat(item) and is_about_a_node(key)])
    )


def _lone_keys(document: Any, *, has_other_fields: bool) -> Iterator[str]:
    """Those such as "models" that stand between a key and its children."""
    maps = [value for value in _keyed_maps(document) if value and value is not document]
    uses = Counter(key for value in maps if len(value) == 1 for key in value if not is_plain(value[key]))
    for key, count in uses.items():
        if count > 1 and (has_other_fields or (count == len(maps) and fields_of({key: None}).children)):
            yield key


def _objects(document: Any) -> list[Map]:
    """Without the top."""
    return [
        value for value in islice(maps_in(document), _MOST_MAPS) if is_object(value) and value is not document
    ]


def _has_usual_children(value: Map) -> bool:
    return any(map(value.get, fields_of(value).children))


def _lists(document: Any, *, of_words: bool) -> Iterator[str]:
    """The fields in which objects have other objects, or mere words if the tree would be flat without."""
    objects = _objects(document)
    parents = [value for value in objects if any(map(value.get, child_fields(value)))]
    taken = {key for value in parents for key in value}
    if is_object(document) and not child_nodes(document):
        objects.append(document)
    of_words |= not (parents or _keyed_maps(document))
    keys = {
        key: None
        for value in objects
        for key, item in value.items()
        if holds_objects(item) or (of_words and item and isinstance(item, list))
    }
    for key in keys:
        if not (key in taken or is_about_a_node(key) or is_parent(key) or field_words(key) in PARTS):
            yield key
