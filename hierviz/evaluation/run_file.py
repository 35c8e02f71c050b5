"""Predictions and their labels as arrays and JSON: the format of a saved run, which the cache uses too.

Every later release must read each format that was ever written.
"""

import json
from typing import TYPE_CHECKING, Any, Literal

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from torch import Tensor

from hierviz.core.fronts import Fronts
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.readout import USUAL_RULE, Readout
from hierviz.errors import InputError
from hierviz.evaluation.order_checks import BETTER_ORDER, NEAR_CHANCE, SCATTERED
from hierviz.evaluation.truth import Truth
from hierviz.io.archives import Archive, text_array
from hierviz.io.readouts import StoredReadout, stored_readout
from hierviz.io.stored_trees import StoredTree
from hierviz.io.validation import Whole, validated
from hierviz.matching.combining import Combination
from hierviz.matching.rows import Rows

if TYPE_CHECKING:
    from hierviz.evaluation.predictions import Predictions

FORMAT = 2
MARK = "hierviz_run"

Notes = list[tuple[str, str]]
"""Each note's code and text."""


class StoredLabels(Struct, forbid_unknown_fields=True):
    notes: Notes
    order_assumed: bool = False
    is_training_data: bool = False
    mixed_groups: Whole = 0
    failed_rows: Whole = 0


class StoredRun(Struct):
    hierviz_run: Literal[2]
    readout: StoredReadout
    row_count: Whole
    notes: Notes
    rules: list[str]
    labels: StoredLabels | None
    combined_row_count: Whole | None = None
    """Of the scores of a combined run."""


def packed(predictions: "Predictions", truth: Truth | None, tree: Hierarchy | None) -> Archive:
    """`tree` is as for `stored_readout`."""
    fronts, rows, labels = predictions._fronts, predictions._rows, None
    arrays = _ragged(fronts) | {
        "leaves": _narrow(fronts.leaves),
        "leaf_confidences": fronts.leaf_confidences.numpy(),
        "rows": rows.numbers,
        "ids": text_array(rows.ids),
    }
    if rows.failed is not None:
        arrays["failed"] = rows.failed
    for rule, answers in predictions._rule_answers.items():
        arrays |= {rule: _narrow(answers)} if isinstance(answers, Tensor) else _ragged(answers, f"{rule}.")
    if truth is not None:
        arrays |= {"labels": _narrow(truth.labels), "unseen": truth.unseen.numpy()}
        notes = [(note.code, str(note)) for note in truth.notes]
        labels = StoredLabels(
            notes, truth.order_assumed, truth.is_training_data, truth.mixed_groups, truth.failed_rows
        )
    notes = [(note.code, str(note)) for note in predictions._notes]
    readout = stored_readout(predictions.readout, tree)
    run = StoredRun(2, readout, rows.total, notes, list(predictions._rule_answers), labels)
    if (combination := predictions._combination) is not None:
        arrays |= _of_combination(combination)
        run.combined_row_count = combination.rows.total
    return Archive(msgspec.to_builtins(run), arrays)


def _of_combination(combination: Combination) -> dict[str, NDArray[Any]]:
    rows = combination.rows
    arrays = {
        "rows": np.concatenate([rows.numbers, *combination.others]),
        "ids": text_array(rows.ids),
        "failed": ~combination.is_scored,
        "groups": combination.groups,
        "names": text_array(combination.names),
        "sites": combination.sites,
    }
    return {f"combined.{name}": array for name, array in arrays.items() if array is not None}


def combination_in(run: StoredRun, arrays: dict[str, NDArray[Any]]) -> Combination | None:
    if run.combined_row_count is None:
        return None
    failed = arrays["combined.failed"]
    numbers, *others = arrays["combined.rows"].reshape(-1, len(failed))
    ids, names = (parsed_ids(arrays[f"combined.{name}"].tobytes()) for name in ("ids", "names"))
    rows = Rows(numbers, run.combined_row_count, ids, failed if failed.any() else None)
    return Combination(
        rows, arrays.get("combined.groups"), arrays.get("combined.sites"), tuple(others), names or ()
    )


def _ragged(fronts: Fronts, prefix: str = "") -> dict[str, NDArray[Any]]:
    return {
        f"{prefix}offsets": fronts.offsets.numpy(),
        f"{prefix}nodes": _narrow(fronts.nodes),
        f"{prefix}confidences": fronts.confidences.numpy(),
        **({} if fronts.dials is None else {f"{prefix}dials": fronts.dials.numpy()}),
    }


def has_fronts(rule: str, arrays: dict[str, NDArray[Any]]) -> bool:
    """Or else one answer for each example. A user's own rule has, as its name may be that of any array."""
    return f"{rule}.offsets" in arrays


def _narrow(nodes: Tensor) -> NDArray[np.int32]:
    return nodes.numpy().astype(np.int32)


class _Format1(Struct):
    hierviz_run: Literal[1]
    parametrisation: str
    temperature: float
    min_threshold: float
    candidates: tuple[str, ...] | None
    inner_classes: list[str]
    tree: StoredTree
    row_count: Whole
    order_assumed: bool
    warnings: list[str]
    rules: list[str]


# Format 1 kept sentences and no codes, so its own words have to tell. Two were conditions, and are data now.
_SIGNS_IN_FORMAT_1 = {
    "Leaf accuracy is near chance": NEAR_CHANCE,
    "Mistakes lie no closer": SCATTERED,
    "Another order": BETTER_ORDER,
}
_CONDITIONS_IN_FORMAT_1 = ("Column order assumed", "The curve stops at the minimum threshold")


def stored_run(document: dict[str, Any]) -> StoredRun:
    """In today's format, whichever it was written in."""
    if document[MARK] != 1:
        return validated(StoredRun, document)
    old = validated(_Format1, document)
    parents = set(old.tree.parents)
    leaves = (node_id for node, node_id in enumerate(old.tree.ids) if node not in parents)
    readout = StoredReadout(
        parametrisation=old.parametrisation,
        temperature=old.temperature,
        top_k=None,
        columns=None,
        classes=(*leaves, *old.inner_classes),
        candidates=old.candidates,
        tree=old.tree,
        min_threshold=old.min_threshold,
        order_assumed=old.order_assumed,
    )
    notes = [
        (
            next((code for start, code in _SIGNS_IN_FORMAT_1.items() if text.startswith(start)), "reading"),
            text,
        )
        for text in old.warnings
        if not text.startswith(_CONDITIONS_IN_FORMAT_1)
    ]
    return StoredRun(2, readout, old.row_count, [], old.rules, StoredLabels(notes))


def check_arrays(run: StoredRun, arrays: dict[str, NDArray[Any]], readout: Readout) -> None:
    """Checksums show accidents. This is for a file that another program made."""

    def flat(
        name: str, dtype: type, length: int | None, most: float = np.inf, may_lack: bool = False
    ) -> NDArray[Any]:
        array = arrays.get(name, np.empty(0))
        if array.dtype != dtype or array.ndim != 1 or array.size == 0 or length not in (None, array.size):
            raise InputError(f"`{name}` is missing, or has the wrong type or length.")
        known = np.nan_to_num(array) if may_lack else array
        if not (known.min() >= 0 and known.max() <= most):
            raise InputError(f"`{name}` has a value out of range.")
        return array

    if (run.readout.rule != USUAL_RULE) != (USUAL_RULE in run.rules and has_fronts(USUAL_RULE, arrays)):
        raise InputError("A run under a rule must have the fronts of the usual one too, and no other may.")
    examples, last_node = len(flat("rows", np.int64, None, run.row_count - 1)), len(readout.tree) - 1
    for name in ("leaves", *(rule for rule in run.rules if not has_fronts(rule, arrays))):
        flat(name, np.int32, examples, last_node)
    flat("leaf_confidences", np.float64, examples, 1, may_lack=readout.is_given)
    if "failed" in arrays:
        flat("failed", np.bool_, examples)
    if run.labels is not None:
        flat("labels", np.int32, examples, last_node)
        flat("unseen", np.bool_, examples)
    if (ids := parsed_ids(flat("ids", np.uint8, None).tobytes())) is not None and len(ids) != examples:
        raise InputError("`ids` is not a list with one for each example.")
    if readout.is_combined != (run.combined_row_count is not None):
        raise InputError("A combined run must say how many rows its scores have, and no other may.")
    if readout.is_combined:
        rows = len(flat("combined.failed", np.bool_, None))
        flat("combined.rows", np.int64, rows * len(readout.sources))
        for name, length in (("combined.ids", rows), ("combined.names", run.row_count)):
            if len(parsed_ids(flat(name, np.uint8, None).tobytes()) or ()) not in (0, length):
                raise InputError(f"`{name}` has the wrong length.")
        if readout.pool_by is not None:
            flat("combined.groups", np.int64, rows, run.row_count - 1)
        if readout.allowed is not None and readout.allowed.by is not None:
            flat("combined.sites", np.int64, rows, len(readout.allowed.lists) - 1)
    for prefix in ("", *(f"{rule}." for rule in run.rules if has_fronts(rule, arrays))):
        offsets = flat(f"{prefix}offsets", np.int64, examples + 1)
        nodes = flat(f"{prefix}nodes", np.int32, offsets[-1], last_node)
        has_dials = f"{prefix}dials" in arrays
        ceilings = flat(f"{prefix}confidences", np.float64, offsets[-1], 1, may_lack=has_dials)
        if has_dials:
            ceilings = flat(f"{prefix}dials", np.float64, offsets[-1], 1)
        rises = (np.diff(ceilings) > 0) & (nodes[1:] != 0)
        if nodes[0] or not np.array_equal(np.flatnonzero(nodes == 0), offsets[:-1]) or rises.any():
            raise InputError("Each front must begin at the root, and its confidences never rise.")


def parsed_ids(text: bytes) -> tuple[str, ...] | None:
    try:
        ids: tuple[str, ...] | None = msgspec.convert(json.loads(text), tuple[str, ...] | None)
    except (ValueError, RecursionError):
        raise InputError("`ids` is not a list with one for each example.") from None
    return ids
