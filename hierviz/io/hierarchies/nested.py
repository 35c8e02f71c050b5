"""JSON and YAML in which children sit inside their parent."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from hierviz.core import graph
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted, some_of
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.columns import are_unique, chained
from hierviz.io.hierarchies.links import NO_PARENT, tree_from_links
from hierviz.io.hierarchies.outline import TOP, Labels, Outline
from hierviz.io.hierarchies.records import field_key, is_flat, is_plain, table_in, without_metadata
from hierviz.io.hierarchies.source import Source
from hierviz.io.tables.binary import cell_text

_WRAPPERS = frozenset({"tree", "taxonomy", "hierarchy", "data", "root", "nodes", "categories", "classes"})
_OTHER_CHILD_FIELDS = frozenset(
    {"subcategory", "subclass", "child", "nodes", "items", "categories", "classes"}
)


class _Node(NamedTuple):
    name: str
    id: str = ""
    below: Any = None


class _Fields(NamedTuple):
    name: str | None
    id: str | None
    children: list[str]


def fits(source: Source) -> bool:
    return source.document is not None and (
        table_in(source.document) is None
        or child_nodes(source.document) != []
        or _has_objects(source.document)
    )


def read(source: Source) -> Hierarchy:
    if source.document is None:
        raise InputError("This is neither JSON nor YAML.")
    document = _unwrapped(source.document)
    if isinstance(document, dict) and all(map(is_flat, document.values())) and not _is_object(document):
        if tree := _read_lists_by_key(document, source):
            return tree
    entries = list(_walk(document))
    if not entries:
        raise InputError("The file holds no nodes.")
    name_of = {node.id: node.name for _, node in entries}
    # Ids that start again in each group don't identify anything.
    has_ids = all(name_of[node.id] == node.name for _, node in entries if node.id)
    if has_ids and "" not in name_of:
        links = [(NO_PARENT if parent == TOP else entries[parent][1].id, node.id) for parent, node in entries]
        return tree_from_links(links, source.several_parents, name_of)
    outline = Outline()
    placed: list[int] = []
    for parent, node in entries:
        placed.append(outline.add(TOP if parent == TOP else placed[parent], node.name))
    given = [(place, node.id) for place, (_, node) in zip(placed, entries, strict=True) if node.id]
    ids = dict(given) if are_unique([node_id for _, node_id in given]) else {}
    taken = set(ids.values())
    return outline.tree(
        Labels(ids={n: name for n, name in outline.unique_names().items() if name not in taken} | ids)
    )


def child_nodes(value: Any) -> list[Any]:
    """What an object such as {"name": …, "children": […]} lists as its children."""
    if not isinstance(value, dict):
        return []
    fields = _fields(tuple(value)) if len(value) < 100 else _Fields(None, None, [])
    lists = [value[key] for key in fields.children if not is_plain(value[key])]
    if not lists and (fields.name or fields.id):
        # Under any other key, children are objects that are named as their parent is.
        key = fields.name or fields.id
        lists = [
            item
            for item in value.values()
            if isinstance(item, list) and item and isinstance(item[0], dict) and key in item[0]
        ]
        lists = lists if "Subcategory" not in value and "Part" not in value else []
    return [child for item in lists for child in (item if isinstance(item, list) else [item])]


@lru_cache(maxsize=1024)
def _fields(keys: tuple[str, ...]) -> _Fields:
    words = {field_key(key): key for key in reversed(keys)}
    names = [
        key
        for key in keys
        if vocabulary.NAME.fullmatch(field_key(key)) or field_key(key) in ("text", "topic")
    ]
    ids = [
        key
        for key in keys
        if vocabulary.ID.fullmatch(field_key(key)) and not vocabulary.PARENT.fullmatch(field_key(key))
    ]
    children = [
        key
        for key in keys
        if vocabulary.CHILDREN.fullmatch(field_key(key)) or field_key(key) in _OTHER_CHILD_FIELDS
    ]
    return _Fields(
        words.get("name", next(iter(names), None)), words.get("id", next(iter(ids), None)), children
    )


def _is_object(value: dict[str, Any]) -> bool:
    """Whether the keys are fields, as in {"name": "owl"}, and not names, as in {"name": ["given", "family"]}."""
    if len(value) >= 100:
        return False
    fields = _fields(tuple(value))
    return any(key is not None and isinstance(value[key], str) for key in (fields.name, fields.id))


def _has_objects(document: Any) -> bool:
    items = document.values() if isinstance(document, dict) else document
    return any(
        isinstance(item, dict) or (isinstance(item, list) and any(isinstance(inner, dict) for inner in item))
        for item in items
    )


def _unwrapped(document: Any) -> Any:
    """The tree inside {"version": 2, "tree": …}."""
    document = without_metadata(document)
    if isinstance(document, dict) and not (_is_object(document) and child_nodes(document)):
        inner = [(key, value) for key, value in document.items() if not is_plain(value)]
        if len(inner) == 1 and field_key(inner[0][0]) in _WRAPPERS:
            first = inner[0][1][0] if isinstance(inner[0][1], list) and inner[0][1] else inner[0][1]
            if isinstance(first, dict) and _is_object(first):
                return inner[0][1]
    return document


def _walk(document: Any) -> Iterator[tuple[int, _Node]]:
    """Each node in file order, with the number of its parent among those before it."""
    pending = [(TOP, 0, _nodes_in(document))]
    count = 0
    while pending:
        parent, depth, nodes = pending[-1]
        if (node := next(nodes, None)) is None:
            pending.pop()
            continue
        if not node.name:
            pending.append((parent, depth, _nodes_in(node.below)))
            continue
        yield parent, node
        if node.below:
            graph.check_depth(depth + 1)
            pending.append((count, depth + 1, _nodes_in(node.below)))
        count += 1
        graph.check_node_count(count)


def _nodes_in(value: Any) -> Iterator[_Node]:
    """The nodes that a value holds directly. One with no name stands for those below it."""
    if isinstance(value, list):
        for item in value:
            yield _Node(cell_text(item)) if is_plain(item) else _Node("", below=item)
    elif not isinstance(value, dict):
        if value is not None:
            yield _Node(cell_text(value))
    elif _is_object(value):
        yield _as_node(value)
    elif (
        len(value) == 1
        and vocabulary.CHILDREN.fullmatch(field_key(next(iter(value))))
        and _has_objects(value)
    ):
        yield _Node("", below=next(iter(value.values())))
    else:
        for key, item in value.items():
            yield _under_key(key.strip(), item)


def _as_node(value: dict[str, Any], key: str = "") -> _Node:
    fields = _fields(tuple(value))
    name, node_id = (
        cell_text(value[field]) if field and is_plain(value[field]) else "" for field in fields[:2]
    )
    if key:
        name, node_id = (name, node_id or key) if name and name != key else (key, node_id)
    # Open Images names a node by its id alone, and lists it again under each of its parents.
    is_id = fields.id is None and name.startswith("/")
    return _Node(name or node_id, name if is_id else node_id, child_nodes(value))


def _under_key(key: str, item: Any) -> _Node:
    if isinstance(item, str) and item.isdecimal():
        return _Node(key, id=item)
    if isinstance(item, bool):
        return _Node(key)
    if isinstance(item, dict) and len(item) < 100:
        has_children = any(field_key(field) == "children" for field in item) and all(
            is_plain(inner) for field, inner in item.items() if field_key(field) != "children"
        )
        if (_is_object(item) and field_key(key) not in _WRAPPERS) or (has_children and not _is_object(item)):
            return _as_node(item, key)
    return _Node(key, below=item)


def _read_lists_by_key(document: dict[str, Any], source: Source) -> Hierarchy | None:
    """{"a": ["b"], "b": ["c"]} is a graph, and {"owl": ["animal", "bird"], …} gives each class's ancestors."""
    lists = {
        key.strip(): [cell_text(item) for item in (value if isinstance(value, list) else [value]) if item]
        for key, value in document.items()
    }
    pairs = [(key, item) for key, items in lists.items() for item in items]
    if not pairs:
        return None
    keys, items = zip(*pairs, strict=True)
    if all(
        key.isdecimal() and len(row) == 2 and not row[0].isalpha() for key, row in lists.items()
    ) and not any(map(str.isdecimal, items)):
        raise InputError(
            f"This numbers classes, as in {quoted(keys[0])}: {some_of(items[:2])}, and gives no tree. Pass it as the names."
        )
    if chained(keys, items) or (
        len(lists) > 1
        and sum(key in set(items) for key in list(lists)[:1000]) * 2 >= min(len(lists), 1000)
        and are_unique(items)
    ):
        links = [(NO_PARENT, key) for key in lists] + pairs
        if len(set(items)) < len(set(keys)):
            source.warnings.append("Each key was read as a child, and its list as its parents.")
            links = [(item, key) for key, row in lists.items() for item in row or [NO_PARENT]]
        return tree_from_links(links, source.several_parents)
    ends = [len({row[end] for row in lists.values() if row}) for end in (0, -1)]
    if are_unique(items, 0.7) or 2 * min(ends) > len(lists):
        return None
    source.warnings.append("Each key was read as a class, and its list as its ancestors.")
    outline = Outline()
    aliases = {}
    for key, row in lists.items():
        path = row if ends[0] <= ends[1] else row[::-1]
        is_own_path = (
            len({tuple(other) for other in lists.values()}) == len(lists) if not aliases else is_own_path
        )
        aliases[key] = outline.add_path(path if path and is_own_path else [*path, key])
    return outline.tree(Labels(ids={node: key for key, node in aliases.items()}))
