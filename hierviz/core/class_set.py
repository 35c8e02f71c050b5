"""A taxonomy cut down to the classes that a model knows."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from hierviz.core.arrays import Indices
from hierviz.core.columns import ids_of
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import counted, some_of
from hierviz.notes import Note, as_notes

_UNNAMED = "unnamed_leaves"


class ClassSet:
    """`tree` is what remains of `taxonomy` for these classes, which are positions in the taxonomy.

    `nearest[n]` is the position in `tree` of the taxonomy's node n or, unless `is_kept[n]`, of its nearest
    remaining ancestor.
    """

    def __init__(self, taxonomy: Hierarchy, classes: Indices | None = None) -> None:
        self.taxonomy = taxonomy
        is_class = taxonomy.is_class if classes is None else np.isin(np.arange(len(taxonomy)), classes)
        self.classes: Indices = np.flatnonzero(is_class)
        is_whole = np.array_equal(is_class, taxonomy.is_class)
        self.tree = taxonomy if is_whole else _with_unnamed_recounted(taxonomy.cut_to(self.classes))
        self.is_kept = taxonomy.subtree_totals(is_class.astype(np.int64)) > 0
        self.in_taxonomy: Indices = np.flatnonzero(self.is_kept)
        """The position in the taxonomy of each node of `tree`."""
        self.nearest: Indices = np.cumsum(self.is_kept) - 1
        for level in taxonomy.levels[1:]:
            removed = level[~self.is_kept[level]]
            self.nearest[removed] = self.nearest[taxonomy.parents[removed]]

    @cached_property
    def ids(self) -> tuple[str, ...]:
        """Of the classes."""
        return ids_of(self.taxonomy, self.classes)

    def notes(self) -> list[Note]:
        notes = []
        if len(self.tree) < len(self.taxonomy):
            text = (
                f"The hierarchy was cut down to {counted(len(self.classes), 'class', 'classes')}, "
                f"from {len(self.taxonomy):,} nodes to {len(self.tree):,}."
            )
            notes.append(Note("cut_down", text))
        if inner := self.tree.inner_classes:
            text = (
                f"{counted(len(inner), 'class stands', 'classes stand')} at inner nodes: "
                f"{some_of((self.tree.names[node] for node in inner), 3)}. Each counts as one more class."
            )
            notes.append(Note("inner_classes", text))
        return notes


def unnamed_note(ids: list[str]) -> Note:
    """About leaves that a file of display names leaves out."""
    listed = some_of(ids)
    ending = "" if listed.endswith("…") else "."
    return Note(_UNNAMED, f"The names leave out {counted(len(ids), 'leaf', 'leaves')}: {listed}{ending}")


def _with_unnamed_recounted(tree: Hierarchy) -> Hierarchy:
    """The leaves that were cut off need no names."""
    others = tuple(note for note in as_notes(tree.warnings) if note.code != _UNNAMED)
    if others == tree.warnings:
        return tree
    unnamed = [tree.ids[leaf] for leaf in tree.leaves.tolist() if tree.names[leaf] == tree.own_names[leaf]]
    return replace(tree, warnings=(*others, unnamed_note(unnamed)) if unnamed else others)


def lowest(taxonomy: Hierarchy, nodes: Indices) -> Indices:
    """Those of the nodes that have none of the others below them."""
    chosen = np.isin(np.arange(len(taxonomy)), nodes).astype(np.int64)
    return np.compress(taxonomy.subtree_totals(chosen)[nodes] == 1, nodes)
