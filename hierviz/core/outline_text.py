"""The top of a tree, as text."""

from collections.abc import Iterator

import numpy as np

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import counted

_MOST_CHILDREN = 6
_MOST_NODES = 40


def outline_text(tree: Hierarchy) -> str:
    """As many levels as fit on about a page, with the largest children of each node.

    >>> print(outline_text(Hierarchy.from_edges([("animal", "bird"), ("animal", "cat"), ("bird", "owl")])))
    animal (2 classes)
    ├─ bird (1 class)
    │  └─ owl
    └─ cat
    """
    shown: dict[int, list[int]] = {}
    level, count = [0], 1
    while level and count < _MOST_NODES:
        below = []
        for node in sorted(level, key=lambda node: -tree.sizes[node]):
            if count < _MOST_NODES:
                children = np.flatnonzero(tree.parents == node)
                largest = np.argsort(-tree.sizes[children], kind="stable")[:_MOST_CHILDREN]
                shown[node] = children[largest].tolist()
                below += shown[node]
                count += len(largest)
        level = below
    return "\n".join(_lines(tree, shown, 0))


def _lines(tree: Hierarchy, shown: dict[int, list[int]], node: int) -> Iterator[str]:
    name = "".join(letter if letter.isprintable() else " " for letter in tree.names[node][:80])
    if tree.child_counts[node]:
        name += f" ({counted(int(tree.sizes[node]), 'class', 'classes')})"
    yield name
    blocks = [list(_lines(tree, shown, child)) for child in shown.get(node, [])]
    if blocks and (others := int(tree.child_counts[node]) - len(blocks)):
        blocks.append([f"… and {others:,} more"])
    for block in blocks:
        first, rest = ("└─ ", "   ") if block is blocks[-1] else ("├─ ", "│  ")
        yield from ((rest if number else first) + line for number, line in enumerate(block))
