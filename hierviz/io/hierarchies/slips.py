"""Noticing what leaves a valid tree, but not the one that was meant."""

import numpy as np

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.lookup import loosely
from hierviz.errors import quoted, some_of
from hierviz.io.formats.roles import RANKS
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.values import splits

# In a bigger file, which no one has typed, comparing every name isn't worth the wait.
_MOST_COMPARED = 100_000
_MOST_FLAT_CLASSES = 12


def doubt_unused_columns(table: Table, unused: list[int]) -> None:
    """A column whose name gives it a place in the tree is never left out quietly."""
    unused = [column for column in unused if column not in (table.stated("ignore") or ())]
    settled = [role for role in ("ranks", "path", "code", "depth", "parent") if table.roles.get(role)]
    parents = [n for n in range(len(table.names)) if vocabulary.PARENT.fullmatch(table.words[n])]
    used = [table.texts(n) for n in parents if n in table.roles.get("parent", ())]
    # One that says no more than the column in use, as parent_name beside parent_id, is no rival.
    rivals = [n for n in parents if n in unused and all(splits(cells, table.texts(n)) for cells in used)]
    if settled and rivals:
        doubt = f"The {table.title(rivals[0])} was not used, and may give each node's parent."
        table.choices.guess(doubt, settled[0])
    # A project states the ranks that its file had, and the file may have gained one since.
    ranks = [n for n in unused if table.words[n] in RANKS]
    if ranks and table.choices.stated.ranks:
        table.choices.notes.append(
            f"The {table.title(ranks[0])} is not among the stated `ranks`. Add it, or state to `ignore` it."
        )


def doubt_flat_tree(tree: Hierarchy, table: Table) -> None:
    """Many classes and no groups usually mean that the groups were not recognised."""
    is_named = any(vocabulary.CHILD.fullmatch(table.words[n]) for n in table.roles.get("child", ()))
    if tree.depth == 1 and len(tree) > _MOST_FLAT_CLASSES and not is_named:
        table.choices.guess(
            "Every class was read as a child of the root, and the file may group them.", "format"
        )


def slip_warnings(tree: Hierarchy) -> list[str]:
    return [*_two_spellings(tree), *_remarks(tree)]


def _remarks(tree: Hierarchy) -> list[str]:
    if not (names := [name for name in tree.own_names if " # " in name]):
        return []
    return [f"The text after '#' was kept in {some_of(names, 3)}. Put a comment on a line of its own."]


def _two_spellings(tree: Hierarchy) -> list[str]:
    """A mistyped parent shows as two sibling groups, or as a top node with a namesake further down."""
    nodes = range(len(tree)) if len(tree) <= _MOST_COMPARED else np.flatnonzero(tree.child_counts).tolist()
    parents, names, ids = tree.parents.tolist(), tree.own_names, tree.ids
    groups: dict[tuple[int, str], int] = {}
    tops = {
        loosely(ids[node].rstrip(".")): node
        for node in np.flatnonzero((tree.depths == 1) & (tree.child_counts > 0)).tolist()
    }
    pairs = []
    for node in nodes[:_MOST_COMPARED]:
        if tree.child_counts[node]:
            sibling = groups.setdefault((parents[node], loosely(names[node].rstrip("."))), node)
            if names[sibling] != names[node]:
                pairs.append((names[sibling], names[node]))
        top = tops.get(loosely(ids[node]), node) if ids[node] == names[node] else node
        if top != node and tree.depths[node] > 1 and top not in tree.lineage(node):
            pairs.append((ids[top], ids[node]))
    if not pairs:
        return []
    shown = "; ".join(f"{quoted(one)} and {quoted(other)}" for one, other in pairs[:3])
    return [
        f"Some names differ only in letter case or spacing, and were read as different nodes: {shown}. "
        "If they are the same node, spell them alike."
    ]
