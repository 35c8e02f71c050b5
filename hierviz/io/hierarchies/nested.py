"""JSON and YAML in which children sit inside their parent."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from hierviz.core import graph
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted, some_of
from hierviz.io.formats.cells import is_number, mostly, text_of
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.documents import as_list, is_plain
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.fields import FEWEST_USES, settle_fields
from hierviz.io.hierarchies.flat_documents import is_rows
from hierviz.io.hierarchies.keyed_lists import read_keyed_lists
from hierviz.io.hierarchies.links import NO_PARENT, tree_from_links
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
    name_and_id,
)
from hierviz.io.hierarchies.outline import TOP, NodeTexts, Outline
from hierviz.io.hierarchies.source import Source
from hierviz.io.hierarchies.values import are_numbers, are_prose, are_unique
from hierviz.io.hierarchies.wrappers import WRAPPERS

_DEEPEST_FIELD = 3
"""Deep in a large tree, a level has few groups, which have namesakes by chance."""


class _Node(NamedTuple):
    name: str
    """Empty for a map that only holds other nodes, and for an object with no name."""
    id: str = ""
    below: Any = None
    unread: tuple[str, ...] = ()
    """Fields with lists that were not taken for children."""
    unused: tuple[str, ...] = ()
    """All fields that were not read."""
    hides_objects: bool = False
    """Whether an unread list holds maps, as a list of children would."""
    is_key: bool = False


def find(source: Source, insist: bool) -> Table | None:
    if insist and source.document is None:
        raise InputError("This is neither JSON nor YAML.")
    is_nested = not (source.content is None or is_rows(source.content))
    return source.no_table() if is_nested or insist else None


def build(table: Table, source: Source) -> Hierarchy:
    choices, document = table.choices, source.content
    settle_fields(document, choices)
    is_keyed = isinstance(document, dict) and all(map(is_flat, document.values())) and not is_object(document)
    if is_keyed and (tree := read_keyed_lists(document, choices, source)):
        return tree
    parents, nodes = _walk(document, texts_are_names=choices.stated.values == "names")
    if _settle_texts(nodes, choices):
        parents, nodes = _walk(document, texts_are_names=True)
    _report(nodes, choices)
    _doubt_repeated_names(parents, nodes, choices)
    name_of = {node.id: node.name for node in nodes}
    # Numbers that start again in each group are not ids.
    if all(node.id and name_of[node.id] == node.name for node in nodes):
        links = [
            (NO_PARENT if above == TOP else nodes[above].id, node.id)
            for above, node in zip(parents, nodes, strict=True)
        ]
        return tree_from_links(links, source.several_parents, name_of)
    outline = Outline()
    places = outline.add_all(parents, [node.name for node in nodes], [node.id for node in nodes])
    given = {place: node.id for place, node in zip(places, nodes, strict=True) if node.id}
    if not are_unique(list(given.values())):
        choices.notes.append("Several nodes have the same id, so the ids were left out.")
        given = {}
    taken = set(given.values())
    by_name = {place: name for place, name in outline.unique_names().items() if name not in taken}
    return outline.tree(NodeTexts(ids=by_name | given))


def _report(nodes: list[_Node], choices: Choices) -> None:
    choices.left_out += [
        f"field {quoted(f)}" for f in dict.fromkeys(f for node in nodes for f in node.unused)
    ]
    if unread := dict.fromkeys(field for node in nodes for field in node.unread):
        finding = f"The lists under {some_of(unread)} were not read as children."
        if any(node.hides_objects for node in nodes) or mostly(n.unread for n in nodes if not n.below):
            choices.guess(f"{finding} If they are, state `children`.", "format")
        else:
            choices.notes.append(finding)


def _settle_texts(nodes: list[_Node], choices: Choices) -> bool:
    """Whether the text after a key is about it. Prose, a number and the title of a code are no children."""
    keyed = [node for node in nodes if isinstance(node.below, str) and node.below]
    if not keyed or choices.is_stated("values"):
        return False
    key, text = quoted(keyed[0].name), quoted(keyed[0].below)
    if keyed[0].name.isdecimal():
        raise InputError(
            f"The map gives names to numbers, as in {keyed[0].name}: {text}, so its keys may be no groups. "
            "Write the groups by name, or state values='names' to read each key as a node's id."
        )
    texts = [node.below for node in keyed]
    are_coded = all(any(map(str.isdigit, node.name)) for node in keyed)
    are_all_leaves = len(keyed) == sum(not node.below for node in nodes) > 2
    are_names = are_all_leaves and (are_coded or are_prose(texts) or are_numbers(texts))
    if are_names:
        doubt = f"Text after a key was read as being about it, but {text} may be a child of {key}."
    else:
        doubt = f"Text after a key was read as its child, so {text} is under {key}. It may be its name."
    choices.settled["values"] = "names" if are_names else "children"
    choices.guess(doubt, "values")
    return are_names


def _doubt_repeated_names(parents: list[int], nodes: list[_Node], choices: Choices) -> None:
    """What is no node, such as a field, a tag or a reference to another list, comes again and again."""
    uses, depths = Counter(node.name for node in nodes), {TOP: 0}
    levels: dict[int, list[str]] = {}
    for place, (parent, node) in enumerate(zip(parents, nodes, strict=True)):
        if node.below and depths.get(parent, _DEEPEST_FIELD) < _DEEPEST_FIELD:
            depths[place] = depths[parent] + 1
            names = levels.setdefault(depths[place], [])
            if node.is_key:
                names.append(node.name)
    tags = [node.name for node in nodes if not (node.below or node.id)]
    suspects = [(names, 1) for names in levels.values()] + [(tags, FEWEST_USES)]
    for names, most in suspects:
        repeated = [name for name in names if uses[name] > most]
        if len(repeated) >= FEWEST_USES and 2 * len(repeated) > len(names):
            some = some_of(dict.fromkeys(repeated))
            choices.guess(f"{some} were read as nodes, and may be fields, tags or references.", "format")
            return


def _walk(document: Any, *, texts_are_names: bool) -> tuple[list[int], list[_Node]]:
    """The nodes in file order, and the position of each one's parent among them."""
    parents: list[int] = []
    nodes: list[_Node] = []
    pending = [(TOP, 0, _nodes_in(document))]
    while pending:
        parent, depth, siblings = pending[-1]
        if (node := next(siblings, None)) is None:
            pending.pop()
            continue
        if texts_are_names and isinstance(node.below, str):
            is_a_name = node.below and not (are_prose([node.below]) or is_number(node.below))
            node = _Node(node.below if is_a_name else node.name, id=node.name)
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
        for item in as_list(value):
            if is_object(item) or _is_nameless_object(item):
                yield _from_object(item)
            elif isinstance(item, list):
                raise InputError(
                    'A list inside a list has no name. Write a group as {"bird": ["owl", "jay"]}.'
                )
            elif isinstance(item, dict):
                yield _Node("", below=item)
            elif name := text_of(item):
                yield _Node(name)


def _is_nameless_object(value: Any) -> bool:
    return isinstance(value, dict) and (
        not value or value.get("name", "") is None or _has_only_children(value)
    )


def _has_only_children(value: Any) -> bool:
    """{"children": [{"name": …}]} has no name, but {"children": ["boy", "girl"]} is a class."""
    filled = [key for key, item in value.items() if item is not None] if isinstance(value, dict) else []
    is_named_so = len(filled) == 1 and vocabulary.CHILDREN.fullmatch(field_words(filled[0]))
    return bool(is_named_so) and any(map(is_object, child_nodes(value)))


def _from_object(value: Map, key: str = "") -> _Node:
    name, node_id = name_and_id(value)
    # The key above an object is its name or, if it has another, its id.
    if name in ("", key):
        name = key
    else:
        node_id = node_id or key
    unused = fields_of(value).others
    if all(map(is_plain, value.values())):
        return _Node(name or node_id, node_id, unused=unused)
    unused = tuple(field for field in unused if field not in child_fields(value))
    lists = [field for field in unused if type(value[field]) is list or holds_objects(value[field])]
    unread = tuple(field for field in lists if value[field] and not is_about_a_node(field))
    hides_objects = any(not is_flat(value[field]) and field_words(field) not in PARTS for field in unread)
    return _Node(name or node_id, node_id, child_nodes(value), unread, unused, hides_objects)


def _under_key(key: str, item: Any) -> _Node:
    if isinstance(item, str) and item.isdecimal():
        return _Node(key, id=item)
    if item is None or isinstance(item, bool):
        return _Node(key)
    if _has_only_children(item) or (is_object(item) and field_words(key) not in WRAPPERS):
        return _from_object(item, key)
    fields = item if isinstance(item, dict) and "children" in item else {}
    if [field for field, inner in fields.items() if not is_plain(inner)] == ["children"]:
        return _from_object(item, key)
    return _Node(key, below=item, is_key=True)
