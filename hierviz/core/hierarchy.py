"""The class tree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from hierviz.core import graph
from hierviz.core.arrays import Flags, Floats, Indices
from hierviz.core.lookup import Lookup
from hierviz.core.memo import Memo
from hierviz.core.reading import Reading
from hierviz.errors import InputError, counted, quoted, some_of
from hierviz.notes import as_notes

_Array = TypeVar("_Array", bound=NDArray[Any])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Hierarchy:
    """A rooted tree of classes. Make one with `load_hierarchy` or a `from_` method; it never changes.

    Nodes are numbered by their position in `ids`: the root first, then the others in the order in which
    they were first listed as children. Every array here has one entry for each node, in that order.

    Attributes:
        ids: Each node's id, which is always text.
        parents: Each parent's position, and -1 for the root.
        depths: The edges from the root to each node.
        names: What is shown for each node. Names may repeat.
        own_names: The names before `with_names`, which still find their nodes.
        aliases: Further texts that find a node, each with its position.
        inner_classes: The positions of inner nodes that a flat model has a column for.
        ranks: Each node's rank, such as "genus", or "" for none. Empty where the file names no ranks.
        format: The file format that it was read from.
        warnings: Any doubts about that file.
        reading: How that file was read, with any columns and lines that were left out.

    >>> edges = [("animal", "bird"), ("animal", "cat"), ("bird", "owl"), ("bird", "jay")]
    >>> tree = hierviz.Hierarchy.from_edges(edges)
    >>> tree.ids
    ('animal', 'bird', 'cat', 'owl', 'jay')
    >>> tree.sizes.tolist()
    [3, 2, 1, 1, 1]
    """

    ids: tuple[str, ...]
    parents: Indices
    depths: Indices
    names: tuple[str, ...]
    own_names: tuple[str, ...]
    aliases: Mapping[str, int] = field(default_factory=dict)
    inner_classes: tuple[int, ...] = ()
    ranks: tuple[str, ...] = ()
    format: str | None = None
    warnings: tuple[str, ...] = ()
    reading: Reading | None = None

    @property
    def guessed(self) -> bool:
        """Whether its file may mean another tree. `warnings` says why, and how to confirm the reading."""
        return self.reading is not None and self.reading.grade == "guessed"

    @classmethod
    def from_edges(
        cls, edges: Iterable[Sequence[object]], *, several_parents: graph.SeveralParents = "first"
    ) -> Hierarchy:
        """Makes a tree from its edges.

        Args:
            edges: (parent, child) pairs in any order. Ids become text, and several top nodes get a root.
            several_parents: A node with several parents keeps the "first" or the "deepest", with a warning,
                or is an "error".

        Returns:
            The hierarchy.

        >>> hierviz.Hierarchy.from_edges([("animal", "bird"), ("bird", "owl"), ("animal", "cat")])
        <Hierarchy: 4 nodes, 2 leaves, depth 2>
        """
        links = graph.links_from_edges(map(_as_edge, edges), several_parents)
        return replace(
            cls.from_parents(links.parents, ids=links.ids), warnings=tuple(as_notes(links.warnings))
        )

    @classmethod
    def from_paths(
        cls, paths: Iterable[str | Sequence[object]], *, separator: str | None = None
    ) -> Hierarchy:
        """Makes a tree from the path to each class.

        Args:
            paths: Lists of names, top first, or texts such as "bird > crane".
            separator: What parts the names of a text. By default it is "/" where some text has one and none
                has ">", and otherwise " > ".

        Returns:
            The hierarchy. A node's id is its whole path, so two nodes may have one name.

        >>> hierviz.Hierarchy.from_paths(["bird > crane", "machine > crane"]).ids
        ('root', 'bird', 'bird > crane', 'machine', 'machine > crane')
        """
        paths = list(paths)
        if not separator:
            text = "".join(path for path in paths if isinstance(path, str))
            separator = "/" if "/" in text and ">" not in text else " > "
        mark = separator.strip() or separator
        steps = (path.split(mark) if isinstance(path, str) else map(_as_id, path) for path in paths)
        links, names = graph.links_from_paths(
            ([name.strip() for name in path if name.strip()] for path in steps), separator
        )
        return cls.from_parents(links.parents, ids=links.ids, names=names)

    @classmethod
    def from_parents(
        cls,
        parents: Sequence[int | None] | NDArray[np.integer[Any]] | Mapping[Any, object],
        *,
        ids: Iterable[object] | None = None,
        names: Iterable[object] | None = None,
    ) -> Hierarchy:
        """Makes a tree from each node's parent.

        Args:
            parents: A list of positions, with -1 or None at the top, or a dict from an id to its parent's.
            ids: For a list, each node's id. By default it is the position.
            names: What is shown for each node. By default it is the id.

        Returns:
            The hierarchy.

        >>> hierviz.Hierarchy.from_parents({"owl": "bird", "jay": "bird"}).ids
        ('bird', 'owl', 'jay')
        """
        if isinstance(parents, Mapping):
            if ids is not None:
                raise InputError("The keys of `parents` are the ids already: leave `ids` out.")
            ids, parents = _positions_of_parents(parents)
        above = _as_parent_positions(parents)
        node_ids = [_as_id(node_id) for node_id in (range(len(above)) if ids is None else ids)]
        node_names = list(node_ids) if names is None else [str(name) for name in names]
        if not len(above) == len(node_ids) == len(node_names):
            raise InputError(
                f"There are {counted(len(above), 'parent')}, {counted(len(node_ids), 'id')} and "
                f"{counted(len(node_names), 'name')}. Give one of each for every node."
            )
        if len(set(node_ids)) < len(node_ids):
            repeated = (node_id for node_id, count in Counter(node_ids).items() if count > 1)
            raise InputError(f"Several nodes have the same id: {some_of(repeated)}. Give each its own.")

        tops = np.flatnonzero(above < 0)
        if len(tops) == 0:
            raise graph.cycle_above(0, node_ids, above)
        if len(tops) == 1:
            root = int(tops[0])
        else:
            root = len(above)
            node_ids.append(_unused("root", set(node_ids) | set(node_names)))
            node_names.append(node_ids[-1])
            above = np.append(np.where(above < 0, root, above), -1)

        order = np.append(root, np.delete(np.arange(len(above)), root))
        node_ids.insert(0, node_ids.pop(root))
        node_names.insert(0, node_names.pop(root))
        above = _renumbered(above, order)
        return cls(
            ids=tuple(node_ids),
            parents=_read_only(above),
            depths=_read_only(graph.depths(node_ids, above)),
            names=tuple(node_names),
            own_names=tuple(node_names),
        )

    def with_names(self, names: Mapping[str, str]) -> Hierarchy:
        """Gives nodes other names to show.

        Args:
            names: The new names, by id or alias. Nodes that are left out keep theirs.

        Returns:
            A copy of the tree.

        >>> tree.with_names({"animal": "Animalia"}).names[:2]
        ('Animalia', 'bird')
        """
        by_node = {node: names[alias] for alias, node in self.aliases.items() if alias in names}
        shown = (names.get(self.ids[node], by_node.get(node, name)) for node, name in enumerate(self.names))
        return replace(self, names=tuple(shown))

    def cut_to(self, classes: Indices) -> Hierarchy:
        """Keeps only some nodes and their ancestors.

        Args:
            classes: The positions of those nodes. One that keeps a child becomes an inner class.

        Returns:
            A copy of the tree, with its nodes numbered anew.

        >>> tree.cut_to([tree.index("fox"), tree.index("wolf")]).names
        ('animal', 'mammal', 'dog', 'fox', 'wolf')
        """
        chosen = np.zeros(len(self), dtype=np.int64)
        chosen[classes] = 1
        below = self.subtree_totals(chosen)
        kept = np.flatnonzero(below)
        position = dict(zip(kept.tolist(), range(len(kept)), strict=True))
        inner = np.flatnonzero((chosen[kept] == 1) & (below[kept] > 1))
        return replace(
            self,
            ids=tuple(self.ids[node] for node in position),
            parents=_read_only(_renumbered(self.parents, kept)),
            depths=_read_only(self.depths[kept]),
            names=tuple(self.names[node] for node in position),
            own_names=tuple(self.own_names[node] for node in position),
            ranks=self.ranks and tuple(self.ranks[node] for node in position),
            aliases={alias: position[node] for alias, node in self.aliases.items() if node in position},
            inner_classes=tuple(inner.tolist()),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Hierarchy: {self.describe()}>"

    def describe(self) -> str:
        """Says how large the tree is.

        Returns:
            A line of text.

        >>> tree.describe()
        '19 nodes, 12 leaves, depth 3'
        """
        leaves = counted(len(self.leaves), "leaf", "leaves")
        return f"{counted(len(self), 'node')}, {leaves}, depth {self.depth}"

    def index(self, node: object) -> int:
        """Finds a node.

        Args:
            node: Its id, an alias, its name if no other node has that, or its path.

        Returns:
            Its position.

        >>> tree.ids[tree.index("fox")]
        'animal > mammal > dog > fox'
        """
        found = self.lookup.find(str(node))
        if found is None:
            raise InputError(f"The hierarchy has no node {quoted(node)}. {self.lookup.hint(str(node))}")
        return found

    def lineage(self, node: int) -> list[int]:
        """Lists a node's ancestors and the node itself.

        Args:
            node: Its position.

        Returns:
            The positions from the root down to it.

        >>> [tree.names[node] for node in tree.lineage(tree.index("owl"))]
        ['animal', 'bird', 'owl']
        """
        upwards = [int(node)]
        while upwards[-1]:
            upwards.append(int(self.parents[upwards[-1]]))
        return upwards[::-1]

    def path(self, node: int) -> str:
        """Writes out the way to a node.

        Args:
            node: Its position.

        Returns:
            The names from the root down to it.

        >>> tree.path(tree.index("owl"))
        'animal > bird > owl'
        """
        return " > ".join(self.names[step] for step in self.lineage(node))

    def subtree_totals(self, values: Indices) -> Indices:
        """Adds up a number over each node and its descendants.

        Args:
            values: An array with a number for each node.

        Returns:
            An array with each node's total.

        >>> leaves_below = tree.subtree_totals((tree.child_counts == 0).astype(int))
        >>> int(leaves_below[tree.index("bird")])
        6
        """
        totals = values.copy()
        for level in reversed(self.levels[1:]):
            np.add.at(totals, self.parents[level], totals[level])
        return totals

    @cached_property
    def _memo(self) -> Memo:
        return Memo()

    @cached_property
    def lookup(self) -> Lookup:
        """Finds nodes by any text that stands for one. `index` is the usual way to use it."""
        return Lookup(self)

    @property
    def depth(self) -> int:
        """Edges from the root to the deepest leaf."""
        return int(self.depths.max())

    @cached_property
    def levels(self) -> list[Indices]:
        """The nodes at each depth."""
        by_depth = _read_only(np.argsort(self.depths, kind="stable"))
        return np.split(by_depth, np.cumsum(np.bincount(self.depths))[:-1])

    @cached_property
    def child_counts(self) -> Indices:
        """The number of each node's children."""
        return _read_only(np.bincount(self.parents[1:], minlength=len(self)))

    @cached_property
    def leaves(self) -> Indices:
        """The positions of the nodes that have no children."""
        return _read_only(np.flatnonzero(self.child_counts == 0))

    @cached_property
    def is_class(self) -> Flags:
        """True at the leaves, and at classes at inner nodes."""
        flags: Flags = self.child_counts == 0
        flags[list(self.inner_classes)] = True
        return _read_only(flags)

    @cached_property
    def sizes(self) -> Indices:
        """|L(y)|, the classes at or below each node. Compare nodes by this, never by `information`."""
        return _read_only(self.subtree_totals(self.is_class.astype(np.int64)))

    @cached_property
    def information(self) -> Floats:
        """I(y) = log2(|L| / |L(y)|), in bits."""
        bits: Floats = np.log2(self.sizes[0] / self.sizes)
        return _read_only(bits)

    @cached_property
    def heights(self) -> Indices:
        """The most edges from each node down to a leaf."""
        heights = np.zeros(len(self), dtype=np.int64)
        for level in reversed(self.levels[1:]):
            np.maximum.at(heights, self.parents[level], heights[level] + 1)
        return _read_only(heights)


def _read_only(array: _Array) -> _Array:
    array.flags.writeable = False
    return array


def _as_id(value: object) -> str:
    if isinstance(value, str):
        return str(value)
    number = value.item() if hasattr(value, "item") else value
    if number is None or number != number:
        raise InputError(f"A node's id is {number}. Give every node an id, and leave out the root's parent.")
    # pandas turns a column of integers into floats once it has a gap.
    return str(int(number) if isinstance(number, float) and number.is_integer() else number)


def _as_edge(edge: Sequence[object]) -> tuple[str, str]:
    if isinstance(edge, str) or not hasattr(edge, "__len__") or len(edge) != 2:
        raise InputError(f"An edge is a (parent, child) pair, but one is {quoted(edge)}.")
    parent, child = edge
    return _as_id(parent), _as_id(child)


def _positions_of_parents(parent_of: Mapping[Any, object]) -> tuple[list[str], list[int | None]]:
    above = {_as_id(node): None if parent is None else _as_id(parent) for node, parent in parent_of.items()}
    unlisted = dict.fromkeys(
        parent for parent in above.values() if parent is not None and parent not in above
    )
    above = unlisted | above
    position = {node: number for number, node in enumerate(above)}
    return list(above), [None if parent is None else position[parent] for parent in above.values()]


def _as_parent_positions(parents: Sequence[int | None] | NDArray[np.integer[Any]]) -> Indices:
    if len(parents) == 0:
        raise InputError("The hierarchy is empty. Give at least one parent and its child.")
    graph.check_node_count(len(parents))
    above = np.array([-1 if parent is None else parent for parent in parents])
    if above.ndim != 1 or above.dtype.kind not in "iu":
        raise InputError("`parents` holds whole-number positions. To name parents, pass {id: parent's id}.")
    if len(outside := np.flatnonzero((above < -1) | (above >= len(above)))):
        raise InputError(
            f"The parent of node {outside[0]} is {above[outside[0]]}. "
            f"Use a position from 0 to {len(above) - 1}, or -1 for a top node."
        )
    return above.astype(np.int64)


def _renumbered(parents: Indices, order: Indices) -> Indices:
    """The parents of the nodes in `order`, as positions in `order`."""
    # The spare last entry keeps the root's -1.
    position = np.full(len(parents) + 1, -1)
    position[order] = np.arange(len(order))
    return position[parents[order]]


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name = f"({name})"
    return name
