"""The policy file: a stored readout, a threshold or tiers, and the evidence for them.

Every later release must read each format that was ever written.
"""

import hashlib
import json
from collections import Counter
from dataclasses import replace
from typing import Any, Literal

import msgspec
import numpy as np

from hierviz.core.columns import ids_of, nodes_with_ids
from hierviz.core.fronts import checked_threshold
from hierviz.core.readout import BY_VALUE, USUAL_RULE, Readout
from hierviz.core.tiers import NEVER, Branch, Tier
from hierviz.deployment.decisions import DECISIONS
from hierviz.errors import InputError, quoted, some_of
from hierviz.io.readouts import NotOfferedError, StoredReadout, needed_tree, readout_from, stored_readout
from hierviz.io.validation import check_format, validated

FORMAT = 2
Decision = float | tuple[Tier, ...]
"""A threshold, or tiers. The rule `expected_value` needs neither, and has 0."""

_MARK = "hierviz_policy"
_SHORT_FIELDS = (_MARK, "rule", "threshold", "parametrisation", "temperature", "top_k", "evidence")
_SINCE_FORMAT_2 = ("rule", "tiers", "prices", "allowed", "pool_by", "members")


class _StoredBranch(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    threshold: float
    nodes: tuple[str, ...]


class _StoredTier(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    branches: tuple[_StoredBranch, ...]


class _Policy(StoredReadout, kw_only=True):
    hierviz_policy: Literal[1, 2]
    threshold: float | None
    tiers: tuple[_StoredTier, ...] | None = None
    evidence: dict[str, Any]


def as_json(readout: Readout, decision: Decision, evidence: dict[str, Any]) -> str:
    """One line for each field, the short ones first."""
    threshold, tiers = threshold_and_tiers(readout, decision)
    # Only what decides an answer, with the candidates spelt out so that no later default can change them.
    readout = replace(_for_answering(readout), candidates=None if tiers else _possible_answers(readout))
    fields = {_MARK: FORMAT, "rule": readout.rule, "threshold": threshold, "evidence": evidence}
    if tiers:
        fields["tiers"] = msgspec.to_builtins(list(map(_stored_tier, tiers)))
    fields |= msgspec.to_builtins(stored_readout(readout, needed_tree(readout)))
    document = {key: fields[key] for key in _SHORT_FIELDS} | fields
    document["checksum"] = checksum_of(document)
    lines = (f'  "{key}": {json.dumps(value, allow_nan=False)}' for key, value in document.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def from_document(document: object, like: Readout | None = None) -> tuple[Readout, Decision, dict[str, Any]]:
    """The readout, decision and evidence in parsed JSON. With no checksum, the evidence is dropped.

    `like` is as for `readout_from`.
    """
    if not isinstance(document, dict) or _MARK not in document:
        raise InputError("This is not a policy. Export one with `hierviz threshold`, or on the Deploy page.")
    check_format(document[_MARK], FORMAT, "The policy")
    fields = {key: value for key, value in document.items() if key != "checksum"}
    try:
        stored = validated(_Policy, fields)
        newer = [key for key in _SINCE_FORMAT_2 if key in fields]
        if stored.hierviz_policy == 1 and newer:
            raise InputError(f"Format 1 has no `{newer[0]}`.")
        readout, decision = readout_from(stored, like=like), _decision_in(stored)
        threshold_and_tiers(readout, decision)
    except NotOfferedError:
        raise
    except InputError as error:
        raise InputError(f"The policy is damaged. {error} Export it again.") from None
    if "checksum" not in document:
        # It was edited, so the evidence is about another policy.
        return readout, decision, {}
    if document["checksum"] != checksum_of(fields):
        raise InputError(
            "The policy is damaged or was edited: it doesn't match its checksum. Export it again. "
            "To keep a deliberate edit, and give up the guarantee, remove the field `checksum`."
        )
    return readout, decision, stored.evidence


def threshold_and_tiers(readout: Readout, decision: Decision) -> tuple[float | None, tuple[Tier, ...] | None]:
    """Each where the decision has it. A decision that no policy with this readout can make is an error."""
    if readout.rule not in DECISIONS:
        raise InputError(
            f"No policy can hold the rule {quoted(readout.rule)}. Use one of: {', '.join(DECISIONS)}."
        )
    if isinstance(decision, tuple):
        _check_tiers(readout, decision)
        return None, decision
    if readout.rule == BY_VALUE:
        if decision == NEVER:
            raise InputError(
                f"This target is met only by answering nothing, and a policy with the rule {BY_VALUE} has no "
                "threshold to stop it. Lower the target, or use the run without the rule."
            )
        return None, None
    return checked_threshold(decision, "threshold"), None


def _for_answering(readout: Readout) -> Readout:
    return replace(
        readout,
        columns=readout.known_columns(),
        min_threshold=0.0,
        top_k=readout.top_k and replace(readout.top_k, fewest=None),
        label_order=None,
        members=tuple(map(_for_answering, readout.members)),
    )


def _possible_answers(readout: Readout) -> tuple[str, ...]:
    if readout.prices is not None:
        return tuple(node for price in readout.prices.answers for node in price.nodes)
    return ids_of(readout.tree, np.flatnonzero(readout.candidate_flags()))


def _decision_in(stored: _Policy) -> Decision:
    if stored.columns is None or (stored.candidates is None and stored.tiers is None):
        raise InputError("It lacks its `columns` or `candidates`.")
    if stored.tiers is not None:
        if stored.threshold is not None or stored.candidates is not None:
            raise InputError("With `tiers`, `threshold` and `candidates` must be null.")
        return tuple(
            Tier(tier.name, tuple(Branch(one.name, one.nodes, one.threshold) for one in tier.branches))
            for tier in stored.tiers
        )
    if (stored.threshold is None) != (stored.rule == BY_VALUE):
        raise InputError(f"`threshold` is null with `tiers` or the rule {BY_VALUE}, and a number otherwise.")
    return stored.threshold or 0.0


def _stored_tier(tier: Tier) -> _StoredTier:
    branches = (_StoredBranch(one.name, float(one.threshold), one.nodes) for one in tier.branches)
    return _StoredTier(tier.name, tuple(branches))


def _check_tiers(readout: Readout, tiers: tuple[Tier, ...]) -> None:
    if readout.rule != USUAL_RULE:
        raise InputError(f"Tiers can't go with the rule {readout.rule}, which picks its own answers.")
    if not tiers or not all(tier.branches for tier in tiers):
        raise InputError("`tiers` needs at least one tier, and each tier at least one branch.")
    branches = [branch for tier in tiers for branch in tier.branches]
    for branch in branches:
        checked_threshold(branch.threshold, f"threshold of {quoted(branch.name)}")
        if not branch.nodes:
            raise InputError(f"The branch {quoted(branch.name)} has no nodes.")
    ids = [node for branch in branches for node in branch.nodes]
    if 0 in nodes_with_ids(readout.tree, ids, "tiers"):
        raise InputError(f"`tiers` has the root, {quoted(readout.tree.ids[0])}, which stands for no answer.")
    if repeated := [node for node, count in Counter(ids).items() if count > 1]:
        raise InputError(f"`tiers` has {some_of(repeated, 3)} more than once. A node has one threshold.")


def checksum_of(fields: dict[str, Any]) -> str:
    # Of the values and not the text, so that it survives a formatter, even one that writes 1.0 as 1.
    values = json.loads(json.dumps(fields), parse_int=float)
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
