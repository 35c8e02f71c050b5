"""A tree as JSON, as policies and saved runs hold it."""

from dataclasses import replace
from typing import Any

import numpy as np

from hierviz.core.arrays import Indices
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted
from hierviz.io.fields import FieldTypes, check_fields, check_items

_LISTS = ("ids", "parents", "names", "own_names", "ranks")
_FIELDS: FieldTypes = {**dict.fromkeys(_LISTS, (list,)), "aliases": (dict,)}


def tree_document(tree: Hierarchy) -> dict[str, object]:
    return {
        "ids": tree.ids,
        "parents": tree.parents.tolist(),
        "names": tree.names,
        "own_names": tree.own_names if tree.own_names != tree.names else [],
        "ranks": tree.ranks,
        "aliases": {alias: tree.ids[node] for alias, node in tree.aliases.items()},
    }


def tree_from(fields: dict[str, Any]) -> Hierarchy:
    check_fields(fields, _FIELDS, "tree.")
    for key in _LISTS:
        check_items(fields[key], int if key == "parents" else str, f"tree.{key}")
        if fields[key] and len(fields[key]) != len(fields["ids"]):
            raise InputError(f"`tree.{key}` needs one entry for each of `tree.ids`.")
    tree = Hierarchy.from_parents(fields["parents"], ids=fields["ids"], names=fields["names"])
    if list(tree.ids) != fields["ids"]:
        raise InputError("The tree needs one root, which comes first.")
    aliased = nodes_with_ids(tree, list(fields["aliases"].values()), "tree.aliases")
    return replace(
        tree,
        own_names=tuple(fields["own_names"]) or tree.names,
        ranks=tuple(fields["ranks"]),
        aliases=dict(zip(fields["aliases"], aliased.tolist(), strict=True)),
    )


def nodes_with_ids(tree: Hierarchy, ids: list[Any], key: str) -> Indices:
    check_items(ids, str, key)
    nodes = [tree.lookup.identify(node_id) for node_id in ids]
    if None in nodes:
        raise InputError(f"`{key}` has {quoted(ids[nodes.index(None)])}, which is not in the tree.")
    return np.array(nodes, dtype=np.int64)
