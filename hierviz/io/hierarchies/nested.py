"""JSON and YAML in which children sit inside their parent."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from hierviz.core import graph
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted, some_of
from hierviz.io.hierarchies.columns import are_unique
from hierviz.io.hierarchies.keyed_lists import read_keyed_lists
from hierviz.io.hierarchies.links import NO_PARENT, tree_from_links
from hierviz.io.hierarchies.objects import child_fields, child_nodes, is_object, name_and_id
from hierviz.io.hierarchies.outline import TOP, NodeTexts, Outline
from hierviz.io.hierarchies.records import field_key, is_flat, is_plain, is_rows, without_metadata
from hierviz.io.hierarchies.source import Source
from hierviz.io.tables.binary import cell_text

_WRAPPERS = frozenset({"tree", "taxonomy", "hierarchy", "data", "root", "nodes", "categories", "classes"})


class _Node(NamedTuple):
    name: str
    """Empty for a map that only holds other nodes, and for an object with no name."""
    id: str = ""
    below: Any = None
    unread: tuple[str, ...] = ()
    """Fields with lists that were not taken for children."""


def fits(source: Source) -> bool:
    return source.document is not None and not is_rows(source.document)


def read(source: Source) -> Hierarchy:
    if source.document is None:
        raise InputError("This is neither JSON nor YAML.")
    document = _unwrapped(source.document)
    is_keyed = isinstance(document, dict) and all(map(is_flat, document.values())) and not is_object(document)
    if is_keyed and (tree := read_keyed_lists(document, source)):
        return tree
    parents, nodes = _walk(document)
    if unread := dict.fromkeys(field for node in nodes for field in node.unread):
        source.warnings.append(f"The lists under {some_of(unread)} were not read as children.")
    if keyed := next((node for node in nodes if isinstance(node.below, str) and node.below), None):
        source.warnings.append(
            f"Text after a key was read as its child, so {quoted(keyed.below)} is under "
            f"{quoted(keyed.name)}. Remove settings and descriptions, or put children in a list."
        )
    name_of = {node.id: node.name for node in nodes}
    # Numbers that start again in each group are not ids.
    if all(node.id and name_of[node.id] == node.name for node in nodes):
        links = [
            (NO_PARENT if above == TOP else nodes[above].id, node.id)
            for above, node in zip(parents, nodes, strict=True)
        ]
        return tree_from_links(links, source.several_parents, name_of)
    outline = Outline()
    places = outline.add_all(parents, [node.name for node in nodes])
    given = {place: node.id for place, node in zip(places, nodes, strict=True) if node.id}
    if not are_unique(list(given.values())):
        source.warnings.append("Several nodes have the same id, so the ids were left out.")
        given = {}
    taken = set(given.values())
    return outline.tree(
        NodeTexts(
            ids={place: name for place, name in outline.unique_names().items() if name not in taken} | given
        )
    )


def _unwrapped(document: Any) -> Any:
    """The objects inside {"version": 2, "tree": …}."""
    document = without_metadata(document)
    if not isinstance(document, dict) or (is_object(document) and child_nodes(document)):
        return document
    inner = [key for key, value in document.items() if not is_plain(value)]
    if len(inner) != 1 or field_key(inner[0]) not in _WRAPPERS:
        return document
    content = document[inner[0]]
    return content if any(map(is_object, content if isinstance(content, list) else [content])) else document


def _walk(document: Any) -> tuple[list[int], list[_Node]]:
    """The nodes in file order, and the position of each one's parent among them."""
    parents: list[int] = []
    nodes: list[_Node] = []
    pending = [(TOP, 0, _nodes_in(document))]
    while pending:
        parent, depth, siblings = pending[-1]
        if (node := next(siblings, None)) is None:
            pending.pop()
            continue
        if node.name:
            parents.append(parent)
            nodes.append(node)
            graph.check_depth(depth)
            graph.check_node_count(len(nodes))
            parent, depth = len(nodes) - 1, depth + 1
        elif parent != TOP and not isinstance(node.below, dict):
            raise InputError(f"A node under {quoted(nodes[parent].name)} has no name and no id. Give it one.")
        if node.below:
            pending.append((parent, depth, _nodes_in(node.below)))
    if not nodes:
        raise InputError("The file holds no nodes.")
    return parents, nodes


def _nodes_in(value: Any) -> Iterator[_Node]:
    if is_object(value) or _has_only_children(value):
        yield _from_object(value)
    elif isinstance(value, dict):
        yield from (_under_key(key.strip(), item) for key, item in value.items())
    else:
        for item in value if isinstance(value, list) else [value]:
            if is_object(item) or _is_nameless_object(item):
                yield _from_object(item)
            elif isinstance(item, list):
                raise InputError(
                    'A list inside a list has no name. Write a group as {"bird": ["owl", "jay"]}.'
                )
            elif isinstance(item, dict):
                yield _Node("", below=item)
            elif name := cell_text(item):
                yield _Node(name)


def _is_nameless_object(value: Any) -> bool:
    return isinstance(value, dict) and (
        not value or value.get("name", "") is None or _has_only_children(value)
    )


def _has_only_children(value: Any) -> bool:
    """{"children": [{"name": …}]} has no name, but {"children": ["boy", "girl"]} is a class."""
    return (
        isinstance(value, dict)
        and len(value) == 1
        and any(map(is_object, child_nodes(value)))
        and "children" in value
    )


def _from_object(value: dict[str, Any], key: str = "") -> _Node:
    name, node_id = name_and_id(value)
    if key:
        name, node_id = (name, node_id or key) if name not in ("", key) else (key, node_id)
    if all(map(is_plain, value.values())):
        return _Node(name or node_id, node_id)
    lists = [field for field, item in value.items() if item and isinstance(item, list)]
    followed = child_fields(value)
    return _Node(
        name or node_id, node_id, child_nodes(value), tuple(field for field in lists if field not in followed)
    )


def _under_key(key: str, item: Any) -> _Node:
    if isinstance(item, str) and item.isdecimal():
        return _Node(key, id=item)
    if item is None or isinstance(item, bool):
        return _Node(key)
    if is_object(item) and field_key(key) not in _WRAPPERS:
        return _from_object(item, key)
    fields = item if isinstance(item, dict) and "children" in item else {}
    if [field for field, inner in fields.items() if not is_plain(inner)] == ["children"]:
        return _from_object(item, key)
    return _Node(key, below=item)
