"""The policy file. Every later release must read each format that was ever written."""

import hashlib
import json
from dataclasses import replace
from typing import Any

import numpy as np

from hierviz.analysis.deployment.rules import Rules, TopK
from hierviz.core.arrays import Indices
from hierviz.core.fronts import checked_threshold
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted

FORMAT = 1
_MARK = "hierviz_policy"
_NUMBER = (int, float)
_FIELDS: dict[str, tuple[type, ...]] = {
    _MARK: (int,),
    "threshold": _NUMBER,
    "parametrisation": (str,),
    "temperature": _NUMBER,
    "top_k": (dict, type(None)),
    "evidence": (dict,),
    "columns": (list,),
    "classes": (list,),
    "candidates": (list,),
    "tree": (dict,),
}
_TREE_FIELDS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("ids", "parents", "names", "own_names", "ranks"), (list,)),
    "aliases": (dict,),
}
_TOP_K_FIELDS: dict[str, tuple[type, ...]] = {"k": (int,), "ordered": (bool,), "listed": (list,)}


def as_json(rules: Rules) -> str:
    """One line for each field, the short ones first."""
    tree, top_k = rules.taxonomy, rules.top_k
    document = {
        _MARK: FORMAT,
        "threshold": rules.threshold,
        "parametrisation": rules.parametrisation,
        "temperature": rules.temperature,
        "top_k": top_k and {"k": top_k.k, "ordered": top_k.is_ordered, "listed": top_k.listed.tolist()},
        "evidence": rules.evidence,
        "columns": [tree.ids[node] for node in rules.columns],
        "classes": [tree.ids[node] for node in rules.classes],
        "candidates": [tree.ids[node] for node in rules.candidates],
        "tree": {
            "ids": tree.ids,
            "parents": tree.parents.tolist(),
            "names": tree.names,
            "own_names": tree.own_names if tree.own_names != tree.names else [],
            "ranks": tree.ranks,
            "aliases": {alias: tree.ids[node] for alias, node in tree.aliases.items()},
        },
    }
    document["checksum"] = _checksum(document)
    lines = (f'  "{key}": {json.dumps(value, allow_nan=False)}' for key, value in document.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def from_document(document: object) -> Rules:
    """From parsed JSON. Without a checksum the rules were edited, so the evidence is not about them."""
    if not isinstance(document, dict) or _MARK not in document:
        raise InputError("This is not a policy. Export one with `hierviz threshold`, or on the Deploy page.")
    if type(version := document[_MARK]) is int and version > FORMAT:
        raise InputError(
            f"The policy has format {version}, and this version of hierviz reads only format {FORMAT}. "
            "Upgrade hierviz."
        )
    fields = {key: value for key, value in document.items() if key != "checksum"}
    try:
        rules = _rules(fields)
    except InputError as error:
        raise InputError(f"The policy is damaged. {error} Export it again.") from None
    if "checksum" not in document:
        return replace(rules, evidence={})
    if document["checksum"] != _checksum(fields):
        raise InputError(
            "The policy is damaged or was edited: it doesn't match its checksum. Export it again. "
            "To keep a deliberate edit, and give up the guarantee, remove the field `checksum`."
        )
    return rules


def _checksum(fields: dict[str, Any]) -> str:
    # Of the values and not the text, so that it survives a formatter, even one that writes 1.0 as 1.
    values = json.loads(json.dumps(fields), parse_int=float)
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def _rules(fields: dict[str, Any]) -> Rules:
    _check_fields(fields, _FIELDS)
    if fields[_MARK] != FORMAT:
        raise InputError(f"There is no format {fields[_MARK]}.")
    tree = _tree(fields["tree"])
    classes, columns, candidates = (
        _nodes(tree, fields[key], key) for key in ("classes", "columns", "candidates")
    )
    if min(len(classes), len(columns), len(candidates)) == 0:
        raise InputError("`classes`, `columns` and `candidates` can't be empty.")
    rules = Rules(
        taxonomy=tree,
        classes=classes,
        columns=columns,
        candidates=candidates,
        parametrisation=fields["parametrisation"],
        temperature=fields["temperature"],
        top_k=None if fields["top_k"] is None else _top_k(fields["top_k"], len(columns)),
        threshold=checked_threshold(fields["threshold"], "threshold"),
        evidence=fields["evidence"],
    )
    if not rules.class_set.is_kept[candidates].all():
        raise InputError("Some `candidates` have none of the `classes` at or below them.")
    return rules


def _tree(fields: dict[str, Any]) -> Hierarchy:
    _check_fields(fields, _TREE_FIELDS, "tree.")
    for key in ("ids", "parents", "names", "own_names", "ranks"):
        _check_items(fields[key], int if key == "parents" else str, f"tree.{key}")
        if fields[key] and len(fields[key]) != len(fields["ids"]):
            raise InputError(f"`tree.{key}` needs one entry for each of `tree.ids`.")
    tree = Hierarchy.from_parents(fields["parents"], ids=fields["ids"], names=fields["names"])
    if list(tree.ids) != fields["ids"]:
        raise InputError("The tree needs one root, which comes first.")
    aliased = _nodes(tree, list(fields["aliases"].values()), "tree.aliases")
    return replace(
        tree,
        own_names=tuple(fields["own_names"]) or tree.names,
        ranks=tuple(fields["ranks"]),
        aliases=dict(zip(fields["aliases"], aliased.tolist(), strict=True)),
    )


def _top_k(fields: dict[str, Any], width: int) -> TopK:
    _check_fields(fields, _TOP_K_FIELDS, "top_k.")
    _check_items(listed := fields["listed"], int, "top_k.listed")
    if not 1 <= fields["k"] <= width:
        raise InputError(f"`top_k.k` is {fields['k']}, and there are {width:,} columns.")
    if len(set(listed).intersection(range(width))) < len(listed):
        raise InputError("`top_k.listed` must hold distinct positions among the columns.")
    return TopK(fields["k"], np.array(listed, dtype=np.int64), fields["ordered"])


def _nodes(tree: Hierarchy, ids: list[Any], key: str) -> Indices:
    _check_items(ids, str, key)
    nodes = [tree.lookup.identify(node_id) for node_id in ids]
    if None in nodes:
        raise InputError(f"`{key}` has {quoted(ids[nodes.index(None)])}, which is not in the tree.")
    return np.array(nodes, dtype=np.int64)


def _check_fields(fields: dict[str, Any], types: dict[str, tuple[type, ...]], prefix: str = "") -> None:
    for key, allowed in types.items():
        if key not in fields:
            raise InputError(f"It lacks `{prefix}{key}`.")
        if not _is_of(fields[key], allowed):
            raise InputError(f"`{prefix}{key}` can't be {quoted(fields[key])}.")
    # A field that was passed over might have been meant to change the answers.
    if unknown := [key for key in fields if key not in types]:
        raise InputError(f"It has the unknown field {quoted(prefix + unknown[0])}.")


def _check_items(items: list[Any], kind: type, key: str) -> None:
    if odd := [item for item in items if not _is_of(item, (kind,))]:
        raise InputError(f"`{key}` can't hold {quoted(odd[0])}.")


def _is_of(value: Any, types: tuple[type, ...]) -> bool:
    # JSON's whole numbers have no bound, and those of arrays do.
    return type(value) in types and (type(value) is not int or abs(value) < 2**63)
