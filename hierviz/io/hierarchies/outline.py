"""Building a tree whose nodes are known by their place, as in paths and nested lists."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from hierviz.core import graph
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted

TOP = -1
"""The parent of the top nodes."""


@dataclass
class NodeTexts:
    """What a file says of an outline's nodes, besides their names."""

    ids: dict[int, str] = field(default_factory=dict)
    aliases: dict[str, int] = field(default_factory=dict)
    shown: dict[int, str] = field(default_factory=dict)


class Outline:
    """Named nodes, numbered as they are added. A name given twice under one parent is one node."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.parents: list[int] = []
        self.depths: list[int] = []
        self._nodes: dict[tuple[object, ...], int] = {}
        self._ends: dict[tuple[str, ...], int] = {(): TOP}

    def add(self, parent: int, name: str, key: str = "") -> int:
        """Namesakes with different keys stay apart."""
        new = len(self.names)
        node = self._nodes.setdefault((parent, name, key) if key else (parent, name), new)
        if node == new:
            depth = 0 if parent == TOP else self.depths[parent] + 1
            graph.check_depth(depth)
            graph.check_node_count(new + 1)
            self.names.append(name)
            self.parents.append(parent)
            self.depths.append(depth)
        return node

    def add_all(self, parents: Sequence[int], names: Sequence[str], keys: Iterable[str] = ()) -> list[int]:
        """The node for each name, whose parent is given as a position among the earlier names."""
        nodes: list[int] = []
        for parent, name, key in zip_longest(parents, names, keys):
            nodes.append(self.add(TOP if parent == TOP else nodes[parent], name, key))
        return nodes

    def add_indented(self, items: Iterable[tuple[str, int, str]], *, is_strict: bool) -> list[int]:
        """The node of each (place, indent, name), under the last one with a smaller indent."""
        above: list[tuple[int, int]] = []
        nodes = []
        for place, indent, name in items:
            closed = indent
            while above and above[-1][0] >= indent:
                closed, _ = above.pop()
            if is_strict and closed != indent:
                raise InputError(
                    f"{place.capitalize()}, {quoted(name)}, doesn't line up with any level above it. "
                    "Check its indent."
                )
            nodes.append(self.add(above[-1][1] if above else TOP, name))
            above.append((indent, nodes[-1]))
        return nodes

    def add_path(self, path: tuple[str, ...]) -> int:
        """The node at the end of these names, top first."""
        above = path[:-1]
        if (parent := self._ends.get(above)) is None:
            graph.check_depth(len(above))
            parent = self._ends[above] = self.add_path(above)
        return self.add(parent, path[-1])

    def unique_names(self) -> dict[int, str]:
        uses = Counter(self.names)
        return {node: name for node, name in enumerate(self.names) if uses[name] == 1}

    def numbered_leaves(self) -> dict[int, str]:
        """The leaves' names if they are all different whole numbers, which makes them ids."""
        inner = set(self.parents)
        leaves = {node: name for node, name in enumerate(self.names) if node not in inner}
        numbered = all(map(str.isdecimal, leaves.values())) and len(set(leaves.values())) == len(leaves)
        return leaves if numbered else {}

    def tree(self, texts: NodeTexts, separator: str = " > ") -> Hierarchy:
        """The tree, in which a node that has no id in `texts` has its path as its id."""
        ids = self._ids(texts, separator)
        tree = Hierarchy.from_parents(self.parents, ids=ids, names=self.names)
        # A root that was added above several top nodes comes first.
        added = len(tree) - len(ids)
        aliases = {alias: node + added for alias, node in texts.aliases.items() if alias != ids[node]}
        shown = (texts.shown.get(node, name) for node, name in enumerate(tree.names, -added))
        return replace(tree, aliases=aliases, names=tuple(shown))

    def _ids(self, texts: NodeTexts, separator: str) -> list[str]:
        given = texts.ids
        if len(given) == len(self.names):
            return [given[node] for node in range(len(given))]
        taken = set(given.values())
        uses = Counter(self.names)
        paths = {TOP: ""}
        inner = set(self.parents)

        def names_another(path: str, node: int) -> bool:
            own_uses = 1 if path == self.names[node] else 0
            return path in taken or uses.get(path, 0) > own_uses or texts.aliases.get(path, node) != node

        ids = []
        for node, (parent, name) in enumerate(zip(self.parents, self.names, strict=True)):
            if node in inner or node not in given:
                path = name if parent == TOP else paths[parent] + separator + name
            if node in inner:
                paths[node] = path
            if node not in given:
                # An id is looked up first, so a made-up one must not be what another node is called.
                while names_another(path, node):
                    path = f"({path})"
                taken.add(path)
            ids.append(given.get(node) or path)
        return ids
