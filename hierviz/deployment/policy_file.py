"""The policy file: a stored readout, a threshold and its evidence.

Every later release must read each format that was ever written.
"""

import hashlib
import json
from dataclasses import replace
from typing import Any, Literal

import msgspec
import numpy as np

from hierviz.core.columns import ids_of
from hierviz.core.fronts import checked_threshold
from hierviz.core.readout import Readout
from hierviz.errors import InputError
from hierviz.io.readouts import StoredReadout, needed_tree, readout_from, stored_readout
from hierviz.io.validation import check_format, validated

FORMAT = 1
_MARK = "hierviz_policy"
_SHORT_FIELDS = (_MARK, "threshold", "parametrisation", "temperature", "top_k", "evidence")


class _Policy(StoredReadout, kw_only=True):
    hierviz_policy: Literal[1]
    threshold: float
    evidence: dict[str, Any]


def as_json(readout: Readout, threshold: float, evidence: dict[str, Any]) -> str:
    """One line for each field, the short ones first."""
    # Only what decides an answer, with the candidates spelt out so that no later default can change them.
    readout = replace(
        readout,
        columns=readout.known_columns(),
        candidates=ids_of(readout.tree, np.flatnonzero(readout.candidate_flags())),
        min_threshold=0.0,
        top_k=readout.top_k and replace(readout.top_k, fewest=None),
        label_order=None,
    )
    fields = {_MARK: FORMAT, "threshold": threshold, "evidence": evidence}
    fields |= msgspec.to_builtins(stored_readout(readout, needed_tree(readout)))
    document = {key: fields[key] for key in _SHORT_FIELDS} | fields
    document["checksum"] = _checksum(document)
    lines = (f'  "{key}": {json.dumps(value, allow_nan=False)}' for key, value in document.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def from_document(document: object) -> tuple[Readout, float, dict[str, Any]]:
    """The readout, threshold and evidence in parsed JSON. With no checksum, the evidence is dropped."""
    if not isinstance(document, dict) or _MARK not in document:
        raise InputError("This is not a policy. Export one with `hierviz threshold`, or on the Deploy page.")
    check_format(document[_MARK], FORMAT, "The policy")
    fields = {key: value for key, value in document.items() if key != "checksum"}
    try:
        stored = validated(_Policy, fields)
        if stored.columns is None or stored.candidates is None:
            raise InputError("It lacks its `columns` or `candidates`.")
        readout, threshold = readout_from(stored), checked_threshold(stored.threshold, "threshold")
    except InputError as error:
        raise InputError(f"The policy is damaged. {error} Export it again.") from None
    if "checksum" not in document:
        # It was edited, so the evidence is about another policy.
        return readout, threshold, {}
    if document["checksum"] != _checksum(fields):
        raise InputError(
            "The policy is damaged or was edited: it doesn't match its checksum. Export it again. "
            "To keep a deliberate edit, and give up the guarantee, remove the field `checksum`."
        )
    return readout, threshold, stored.evidence


def _checksum(fields: dict[str, Any]) -> str:
    # Of the values and not the text, so that it survives a formatter, even one that writes 1.0 as 1.
    values = json.loads(json.dumps(fields), parse_int=float)
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
