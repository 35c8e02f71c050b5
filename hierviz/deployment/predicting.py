"""A policy applied to scores in any form that hierviz reads, a batch at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hierviz.core.devices import resolve_device, taking_turns, with_float64
from hierviz.core.kernels.quick import kernels_for
from hierviz.core.progress import Progress
from hierviz.core.score_checks import row_error
from hierviz.deployment.answer_tables import AnswerTable, BatchAnswers
from hierviz.deployment.policy import Policy, checked_policy
from hierviz.deployment.score_inputs import combined_inputs, open_inputs
from hierviz.errors import InputError, counted, warn_of
from hierviz.io.kept_columns import load_kept_columns
from hierviz.matching.integers import LabelsAs
from hierviz.matching.rows import Rows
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
    """Applies a policy to scores in any form that hierviz reads, a batch at a time.

    A row with NaN, or that the model failed on, gets the root and no confidence, with a warning at the end.
    Any other row that can't be such scores is an error.

    Args:
        policy: What `load_policy` returns.
        scores: Anything that `evaluate` takes. For an ensemble, a list with each member's. Columns that a
            header, top-k lists or `classes` name are matched to the policy's by name, and others are taken in
            its order.
        classes: The node of each column, as a list or a path. For an ensemble, a list with each member's.
        labels_as: Whether numbers in top-k lists are "ids" or "positions".
        device: "auto", "cpu", "cuda", "cuda:N" or "mps".
        progress: Called with the rows done and their total.
        ranks: Adds two columns for each rank, such as `genus` and `genus_confidence`, which are blank below
            the answer.
        review: Adds `decision`: "auto", or "review" at the root.
        examples: A table, joined by id or else by row, whose columns are added as they are. Where one has the
            name of an answers' column, the latter gets `predicted_` in front, with a warning. It also gives
            each row's site, and what it is pooled by.
        keep: The only columns of `examples` to add.

    Returns:
        DataFrames with the answer for every row, in order: `id` (or `row`), `node`, `name`, `rank` and
        `confidence`. A policy that pools gives one answer for each group, with the group's value as its `id`,
        and its first row's columns.

    >>> from hierviz.deployment import deploy, partition, predict_batches
    >>> next(predict_batches(deploy(partition(ev)).policy(), "logits.npy")).head(2).round(2)
       row             node    name     rank  confidence
    0    0  animal > mammal  mammal  depth 1        0.96
    1    1    animal > bird    bird  depth 1        0.90
    """
    readout, place = checked_policy(policy)._readout, resolve_device(device)
    if keep is not None and examples is None:
        raise InputError("Columns are kept from a table of examples. Give that too (--examples).")
    taxonomy, tree = readout.class_set.taxonomy, policy.tree
    inputs = open_inputs(policy, scores, classes, labels_as)
    matched = policy._remade(policy._decision(), inputs.columns, kernels_for(place))
    source, combined, notes = inputs.scores[0], None, inputs.notes
    if readout.is_combined:
        combined, combining = combined_inputs(matched, inputs, examples, place)
        matched = Policy(readout.finished, policy._decision(), policy.evidence, None, kernels_for(place))
        source, notes = combined.as_scores(), [*notes, *combining]
    keep = [keep] if isinstance(keep, str) else keep
    kept = None if examples is None else load_kept_columns(examples, taxonomy, keep)
    combination = None if combined is None else combined.combination
    table = AnswerTable(tree, Rows.of(inputs.scores[0]), kept, combination, ranks=ranks, review=review)
    warn_of(as_notes([*notes, *table.warnings]))

    cells = max(len(tree), matched._intakes[0].width)
    chunk_size = min(max(_CHUNK_CELLS // cells, 1), _MOST_CHUNK_ROWS)
    batch_size = max(_CPU_BATCH_CELLS // cells, 1) if place.type == "cpu" else chunk_size
    unanswered = 0
    for start in range(0, len(source), chunk_size):
        stop = min(start + chunk_size, len(source))
        theta = source.read(start, stop)
        is_missing = theta.isnan().any(1).cpu().numpy()
        if source.failed is not None:
            is_missing |= source.failed[start:stop]
        with taking_turns(place):
            answers = _answers(matched, table, theta, batch_size, place)
        unusable = np.flatnonzero(np.isnan(answers.confidences) & ~is_missing)
        if len(unusable):
            row, columns = int(unusable[0]), inputs.columns[0] or readout.known_columns()
            raise row_error(theta[row].cpu(), start + row, columns, readout)
        answers.nodes[is_missing], answers.lineages[:, is_missing] = 0, 0
        answers.confidences[is_missing] = np.nan
        unanswered += int(is_missing.sum())
        yield table.batch(start, answers)
        if progress:
            progress(stop, len(source))
    if unanswered:
        count = counted(unanswered, "row" if readout.pool_by is None else "group")
        warn_of([Note("failed_rows", f"Left {count} with NaN or no scores at the root, with no confidence.")])
    if combined is not None and readout.pool_by is not None:
        left_out = len(combined.skipped or ()) + int((~combined.combination.is_scored).sum())
        text = f"Pooled without {counted(left_out, 'row')} with NaN or no scores."
        warn_of([Note("failed_rows", text)] if left_out else [])


def _answers(
    policy: Policy, table: AnswerTable, theta: Tensor, batch_size: int, device: torch.device
) -> BatchAnswers:
    if theta.dtype == torch.float64:
        device = with_float64(device)
    policy.to(device)
    found = []
    for start in range(0, len(theta), batch_size):
        batch = theta[start : start + batch_size].to(device)
        nodes, confidences = (part.cpu().numpy() for part in policy(batch))
        lineages = table.lineages(nodes)
        p = policy._confidences_of(lineages, [batch]) if table.ranks else np.empty(lineages.shape)
        found.append((nodes, confidences, lineages, p))
    return BatchAnswers(*(np.concatenate(parts, axis=-1) for parts in zip(*found, strict=True)))
