"""A tree as JSON, as policies, saved runs and projects hold it. Nothing of it is lost."""

from dataclasses import replace

from msgspec import Struct

from hierviz.core.columns import nodes_with_ids
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError
from hierviz.io.validation import Whole


class StoredTree(Struct, forbid_unknown_fields=True):
    ids: list[str]
    parents: list[Whole]
    names: list[str]
    own_names: list[str]
    """Empty if they are the `names`."""
    ranks: list[str]
    aliases: dict[str, str]


def stored_tree(tree: Hierarchy) -> StoredTree:
    own_names = [] if tree.own_names == tree.names else list(tree.own_names)
    aliases = {alias: tree.ids[node] for alias, node in tree.aliases.items()}
    return StoredTree(
        list(tree.ids), tree.parents.tolist(), list(tree.names), own_names, list(tree.ranks), aliases
    )


def tree_from(stored: StoredTree) -> Hierarchy:
    if any(len(texts) not in (0, len(stored.ids)) for texts in (stored.own_names, stored.ranks)):
        raise InputError("`tree.own_names` and `tree.ranks` need one entry for each of `tree.ids`, or none.")
    tree = Hierarchy.from_parents(stored.parents, ids=stored.ids, names=stored.names)
    if list(tree.ids) != stored.ids:
        raise InputError("The tree needs one root, which comes first.")
    aliased = nodes_with_ids(tree, list(stored.aliases.values()), "tree.aliases")
    return replace(
        tree,
        own_names=tuple(stored.own_names) or tree.names,
        ranks=tuple(stored.ranks),
        aliases=dict(zip(stored.aliases, aliased.tolist(), strict=True)),
    )
