"""Whether cells name nodes: the evidence for which column, or which row, is which."""

from collections.abc import Sequence

import numpy as np

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError
from hierviz.io.formats.cells import mostly, spread


def node_named(tree: Hierarchy, text: str) -> int | None:
    """None for an unknown name, and for one that fits several nodes."""
    try:
        return tree.lookup.find(text)
    except InputError:
        return None


def names_node(tree: Hierarchy, text: str) -> bool:
    """A name that fits several nodes counts, so that the user is told of it when it is matched."""
    try:
        return bool(text) and tree.lookup.find(text) is not None
    except InputError:
        return True


def mostly_name_nodes(tree: Hierarchy, texts: Sequence[str]) -> bool:
    return mostly(names_node(tree, text) for text in spread(texts))


def mostly_name_classes(tree: Hierarchy, texts: Sequence[str]) -> bool:
    """Whether most name a leaf, or an inner node that is a class."""
    nodes = (node_named(tree, text) for text in texts)
    return mostly(node is not None and tree.is_class[node] for node in nodes)


def belongs_with(tree: Hierarchy, text: str, others: Sequence[str]) -> bool:
    """Whether the text names a node as the others do: a node called "label" is out of place among ids."""
    known = [tree.lookup.identify(other) is not None for other in spread(others) if names_node(tree, other)]
    if not known or not names_node(tree, text):
        return False
    return tree.lookup.identify(text) is not None or not all(known)


def are_ids_of_classes(tree: Hierarchy, numbers: Sequence[str]) -> bool:
    """Small numbers are ids in any tree with numbered nodes, so they must be all its classes or nodes."""
    nodes = [node for number in numbers if (node := tree.lookup.identify(number)) is not None]
    is_whole = covers(nodes, range(1, len(tree))) or sorted(nodes) == np.flatnonzero(tree.is_class).tolist()
    return len(nodes) == len(numbers) and is_whole


def covers(nodes: Sequence[int], wanted: Sequence[int]) -> bool:
    return bool(np.isin(wanted, nodes).all())
