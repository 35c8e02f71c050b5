"""A policy applied to scores in any form that hierviz reads, a batch at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hierviz.core.arrays import Indices
from hierviz.core.class_set import ClassSet
from hierviz.core.columns import ids_of, named_nodes
from hierviz.core.devices import resolve_device
from hierviz.core.kernels.quick import kernels_for
from hierviz.core.parametrisations import Values
from hierviz.core.progress import Progress
from hierviz.core.readout import Settings
from hierviz.core.score_checks import row_error
from hierviz.deployment.held_out import rank_titles
from hierviz.deployment.policy import Policy
from hierviz.errors import InputError, counted, expect, warn_of
from hierviz.evaluation.value_checks import apparent_values, may_be_probabilities
from hierviz.io.class_lists import load_classes
from hierviz.io.records import Scores
from hierviz.io.scores import load_scores
from hierviz.matching.columns import match_columns
from hierviz.matching.integers import LabelsAs, check_labels_as
from hierviz.matching.rows import repeated_ids
from hierviz.notes import Note, as_notes

# Nodes × examples: what is read and handed on at once, and what stays in a CPU's cache.
_CHUNK_CELLS = 2**24
_CPU_BATCH_CELLS = 2**20
_MOST_CHUNK_ROWS = 2**16


def predict_batches(
    policy: Policy,
    scores: Any,
    *,
    classes: Any = None,
    labels_as: LabelsAs | None = None,
    device: str | torch.device = "auto",
    progress: Progress | None = None,
) -> Iterator[pd.DataFrame]:
    """The answer for every row, in order: `id` (or `row`), `node`, `name`, `rank` and `confidence`.

    `scores` is anything that `evaluate` takes. Columns that a header, top-k lists or `classes` name are
    matched to the policy's by name, and others are taken in its order. `labels_as` says whether numbers in
    top-k lists are "ids" or "positions". A row with NaN, or that the model failed on, gets the root and no
    confidence, with a warning at the end. Any other row that can't be such scores is an error.
    """
    readout, place = expect(policy, Policy, "what `load_policy` returns")._readout, resolve_device(device)
    source = load_scores(scores, readout.class_set.taxonomy, has_class_list=True)
    given = _given_columns(policy, source, classes, labels_as)
    matched = Policy(readout, policy._decision(), policy.evidence, given, kernels_for(place)).to(place)
    warn_of(
        [*as_notes(source.warnings), *repeated_ids(source.ids), *_probabilities_as_logits(policy, source)]
    )

    tree = policy.tree
    described = pd.DataFrame({"node": tree.ids, "name": tree.names, "rank": rank_titles(tree)})
    cells = max(len(tree), len(readout.known_columns()))
    chunk_size = min(max(_CHUNK_CELLS // cells, 1), _MOST_CHUNK_ROWS)
    batch_size = max(_CPU_BATCH_CELLS // cells, 1) if place.type == "cpu" else chunk_size
    unanswered = 0
    for start in range(0, len(source), chunk_size):
        stop = min(start + chunk_size, len(source))
        theta = source.read(start, stop)
        nodes, confidences = _answers(matched, theta, batch_size, place)
        is_missing = theta.isnan().any(1).cpu().numpy()
        if source.failed is not None:
            is_missing |= source.failed[start:stop]
        if len(unusable := np.flatnonzero(np.isnan(confidences) & ~is_missing)):
            row, columns = int(unusable[0]), given or readout.known_columns()
            raise row_error(theta[row].cpu(), start + row, columns, readout.kind)
        nodes[is_missing], confidences[is_missing] = 0, np.nan
        unanswered += int(is_missing.sum())

        which = {"row": range(start, stop)} if source.ids is None else {"id": source.ids[start:stop]}
        yield (
            pd.DataFrame(which)
            .join(described.take(nodes).reset_index(drop=True))
            .assign(confidence=confidences)
        )
        if progress:
            progress(stop, len(source))
    if unanswered:
        text = f"Left {counted(unanswered, 'row')} with NaN or no scores at the root, with no confidence."
        warn_of([Note("failed_rows", text)])
    if source.list_lengths is not None and 0 < (longest := int(source.list_lengths.max())) < (
        policy.top_k or 0
    ):
        text = (
            f"No row lists more than {counted(longest, 'class', 'classes')}, but the threshold was "
            f"calibrated on the top {policy.top_k}. List as many, or the guarantee doesn't apply."
        )
        warn_of([Note("short_lists", text)])


def _answers(policy: Policy, theta: Tensor, batch_size: int, device: torch.device) -> tuple[Indices, Any]:
    nodes, confidences = np.empty(len(theta), dtype=np.int64), np.empty(len(theta))
    if device.type == "mps" and theta.dtype == torch.float64:
        policy.to(device := torch.device("cpu"))
    for start in range(0, len(theta), batch_size):
        rows = slice(start, start + batch_size)
        nodes[rows], confidences[rows] = (part.cpu().numpy() for part in policy(theta[rows].to(device)))
    return nodes, confidences


def _given_columns(
    policy: Policy, scores: Scores, classes: Any, labels_as: LabelsAs | None
) -> tuple[str, ...] | None:
    """The id of each column of the scores, or None where nothing tells."""
    check_labels_as(labels_as)
    taxonomy = policy._readout.class_set.taxonomy
    names = (
        policy.columns
        if classes is None
        else ids_of(taxonomy, named_nodes(taxonomy, load_classes(classes, taxonomy).names))
    )
    if not scores.top_k:
        names = scores.classes or names
        return None if names is None else ids_of(taxonomy, named_nodes(taxonomy, names, "Column"))
    if policy.top_k is None:
        raise InputError(
            "The scores list only each example's top classes, but the threshold was calibrated on scores "
            "for all classes. Give those, or calibrate a policy on top-k output."
        )
    settings = Settings(parametrisation=policy.parametrisation)
    readout, _ = match_columns(taxonomy, scores, settings, names, ClassSet(taxonomy), labels_as)
    if readout.order_assumed:
        raise InputError(
            "The rows list classes by position, and the policy doesn't know the model's order. "
            "Give the model's class list (--classes on the command line)."
        )
    return readout.scored_ids()


def _probabilities_as_logits(policy: Policy, scores: Scores) -> list[Note]:
    readout = policy._readout
    if readout.kind.takes is not Values.LOGITS or not may_be_probabilities(readout, apparent_values(scores)):
        return []
    text = (
        f"The scores look like probabilities, but the policy reads logits, as {policy.parametrisation}. "
        "Give it the same kind of scores that it was calibrated on."
    )
    return [Note("probabilities_as_logits", text)]
