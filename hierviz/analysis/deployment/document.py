"""The policy file. Every later release must read each format that was ever written."""

import hashlib
import json
from dataclasses import replace
from typing import Any

import numpy as np

from hierviz.analysis.deployment.rules import Rules, TopK
from hierviz.core.fronts import checked_threshold
from hierviz.errors import InputError
from hierviz.io.fields import FieldTypes, check_fields, check_items
from hierviz.io.tree_documents import nodes_with_ids, tree_document, tree_from

FORMAT = 1
_MARK = "hierviz_policy"
_NUMBER = (int, float)
_FIELDS: FieldTypes = {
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
_TOP_K_FIELDS: FieldTypes = {"k": (int,), "ordered": (bool,), "listed": (list,)}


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
        "tree": tree_document(tree),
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
    check_fields(fields, _FIELDS)
    if fields[_MARK] != FORMAT:
        raise InputError(f"There is no format {fields[_MARK]}.")
    tree = tree_from(fields["tree"])
    classes, columns, candidates = (
        nodes_with_ids(tree, fields[key], key) for key in ("classes", "columns", "candidates")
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


def _top_k(fields: dict[str, Any], width: int) -> TopK:
    check_fields(fields, _TOP_K_FIELDS, "top_k.")
    check_items(listed := fields["listed"], int, "top_k.listed")
    if not 1 <= fields["k"] <= width:
        raise InputError(f"`top_k.k` is {fields['k']}, and there are {width:,} columns.")
    if len(set(listed).intersection(range(width))) < len(listed):
        raise InputError("`top_k.listed` must hold distinct positions among the columns.")
    return TopK(fields["k"], np.array(listed, dtype=np.int64), fields["ordered"])
