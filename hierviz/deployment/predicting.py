"""A policy applied to scores in any form that hierviz reads, a batch at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hierviz.core.class_set import ClassSet
from hierviz.core.columns import ids_of, named_nodes
from hierviz.core.devices import resolve_device
from hierviz.core.kernels.quick import kernels_for
from hierviz.core.parametrisations import Values
from hierviz.core.progress import Progress
from hierviz.core.readout import Settings
from hierviz.core.score_checks import row_error
from hierviz.deployment.answer_tables import Answers, AnswerTable
from hierviz.deployment.policy import Policy
from hierviz.errors import InputError, counted, expect, warn_of
from hierviz.evaluation.value_checks import apparent_values, may_be_probabilities
from hierviz.io.class_lists import load_classes
from hierviz.io.kept_columns import load_kept_columns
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
    ranks: bool = False,
    review: bool = False,
    examples: Any = None,
    keep: str | Sequence[str] | None = None,
) -> Iterator[pd.DataFrame]:
    """The answer for every row, in order: `id` (or `row`), `node`, `name`, `rank` and `confidence`.

    `scores` is anything that `evaluate` takes. Columns that a header, top-k lists or `classes` name are
    matched to the policy's by name, and others are taken in its order. `labels_as` says whether numbers in
    top-k lists are "ids" or "positions". A row with NaN, or that the model failed on, gets the root and no
    confidence, with a warning at the end. Any other row that can't be such scores is an error.

    `review` adds `decision`: "auto", or "review" at the root. `ranks` adds two columns for each rank, such as
    `genus` and `genus_confidence`, which are blank below the answer. `examples` is a table, joined by id or
    else by row, whose columns are added as they are: those in `keep`, or all. Where one has the name of a
    column above, that one gets `predicted_` in front, with a warning.
    """
    readout, place = expect(policy, Policy, "what `load_policy` returns")._readout, resolve_device(device)
    if keep is not None and examples is None:
        raise InputError("Columns are kept from a table of examples. Give that too (--examples).")
    taxonomy, tree = readout.class_set.taxonomy, policy.tree
    source = load_scores(scores, taxonomy, has_class_list=True)
    given = _given_columns(policy, source, classes, labels_as)
    matched = policy._remade(policy._decision(), given, kernels_for(place)).to(place)
    keep = [keep] if isinstance(keep, str) else keep
    kept = None if examples is None else load_kept_columns(examples, taxonomy, keep)
    table = AnswerTable(tree, source, kept, ranks=ranks, review=review)
    warn_of([*as_notes(source.warnings), *repeated_ids(source.ids), *as_notes(table.warnings)])
    warn_of(_probabilities_as_logits(policy, source))

    cells = max(len(tree), len(readout.known_columns()))
    chunk_size = min(max(_CHUNK_CELLS // cells, 1), _MOST_CHUNK_ROWS)
    batch_size = max(_CPU_BATCH_CELLS // cells, 1) if place.type == "cpu" else chunk_size
    unanswered = 0
    for start in range(0, len(source), chunk_size):
        stop = min(start + chunk_size, len(source))
        theta = source.read(start, stop)
        is_missing = theta.isnan().any(1).cpu().numpy()
        if source.failed is not None:
            is_missing |= source.failed[start:stop]
        answers = _answers(matched, table, theta, batch_size, place)
        if len(unusable := np.flatnonzero(np.isnan(answers.confidences) & ~is_missing)):
            row, columns = int(unusable[0]), given or readout.known_columns()
            raise row_error(theta[row].cpu(), start + row, columns, readout.kind)
        answers.nodes[is_missing], answers.lineages[:, is_missing] = 0, 0
        answers.confidences[is_missing] = np.nan
        unanswered += int(is_missing.sum())
        yield table.batch(start, answers)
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


def _answers(
    policy: Policy, table: AnswerTable, theta: Tensor, batch_size: int, device: torch.device
) -> Answers:
    if device.type == "mps" and theta.dtype == torch.float64:
        policy.to(device := torch.device("cpu"))
    found = []
    for start in range(0, len(theta), batch_size):
        batch = theta[start : start + batch_size].to(device)
        nodes, confidences = (part.cpu().numpy() for part in policy(batch))
        lineages = table.lineages(nodes)
        p = policy._confidences_of(lineages, batch) if table.ranks else np.empty(lineages.shape)
        found.append((nodes, confidences, lineages, p))
    return Answers(*(np.concatenate(parts, axis=-1) for parts in zip(*found, strict=True)))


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
