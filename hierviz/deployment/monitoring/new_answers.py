"""A policy's answers for new examples, a batch at a time: from scores, or from predictions already made."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hierviz.core.arrays import Floats, Indices
from hierviz.core.progress import Progress
from hierviz.core.readout import Readout
from hierviz.core.tiers import tier_nodes
from hierviz.deployment.answering import at_threshold, by_tiers
from hierviz.deployment.monitoring.aspects import FAILED
from hierviz.deployment.monitoring.counting import Answered, table_of
from hierviz.deployment.policy import Policy
from hierviz.deployment.predicting import predict_batches
from hierviz.errors import InputError
from hierviz.evaluation.any_run import AnyRun, predictions_in
from hierviz.evaluation.predictions import Predictions
from hierviz.evaluation.rescoring import proposals_of
from hierviz.evaluation.ruled import under_rule
from hierviz.io.examples import load_examples
from hierviz.matching.rows import with_table

_OWN_COLUMNS = 5
"""`predict_batches` begins with the id, node, name, rank and confidence, whatever it has to call them."""


def new_answers(
    policy: Policy, source: Any, examples: Any, progress: Progress | None, **options: Any
) -> Iterator[Answered]:
    """Each table has the ids, or else the rows, as its index. `options` are for `predict_batches`."""
    if isinstance(source, AnyRun):
        yield _from_predictions(policy, source, examples, progress)
        return
    ids = pd.Index(policy.tree.ids)
    for batch in predict_batches(policy, source, examples=examples, progress=progress, **options):
        confidences = batch.iloc[:, _OWN_COLUMNS - 1].to_numpy()
        nodes = np.where(np.isnan(confidences), FAILED, ids.get_indexer(pd.Index(batch.iloc[:, 1])))
        yield Answered(nodes, confidences, batch.iloc[:, _OWN_COLUMNS:].set_axis(pd.Index(batch.iloc[:, 0])))


def one_of_each(batches: Iterable[Answered], column: str, seed: int) -> Iterator[Answered]:
    """One example of each group, at random. Where the table lacks the column, all of them."""
    held = []
    for batch in batches:
        if batch.has(column):
            held.append(batch)
        else:
            yield batch
    if held:
        answered = Answered.joined(held)
        order = np.random.default_rng([seed, 1]).permutation(len(answered.nodes))
        groups = pd.Series(answered.texts(column)[order])
        yield answered.take(np.sort(order[~groups.duplicated() | (groups == "")]))


def _from_predictions(policy: Policy, source: AnyRun, examples: Any, progress: Progress | None) -> Answered:
    predictions = predictions_in(source)
    readout, rows = policy._readout, predictions._rows
    _check_read_alike(policy, predictions.readout)
    nodes, confidences = np.full(len(rows), FAILED), np.full(len(rows), np.nan)
    if rows.failed is None:
        nodes, confidences = _decided(policy, predictions, progress)
    elif len(scored := np.flatnonzero(~rows.failed)):
        nodes[scored], confidences[scored] = _decided(policy, predictions._take(scored), progress)

    table = table_of(source)
    if examples is not None:
        known = load_examples(examples, readout.class_set.taxonomy)
        table = predictions._of_groups(with_table(predictions._given_rows, known)[1])
    ids = rows.ids or table.get("id")
    index = pd.Index(rows.numbers, name="row") if ids is None else pd.Index(ids, name="id")
    return Answered(nodes, confidences, table.set_axis(index))


def _decided(policy: Policy, predictions: Predictions, progress: Progress | None) -> tuple[Indices, Floats]:
    readout = policy._readout
    if (predictions.readout.rule, predictions.readout.prices) != (readout.rule, readout.prices):
        predictions = under_rule(predictions, readout.rule, readout.prices, progress)
    if not policy.tiers:
        return at_threshold(predictions, policy.threshold)
    p, proposals = proposals_of(predictions, tier_nodes(policy.tree, policy.tiers), progress)
    return by_tiers(policy.tree, policy.tiers, proposals.numpy(), p.numpy())


def _check_read_alike(policy: Policy, theirs: Readout) -> None:
    ours = policy._readout
    # The rule is applied afresh, and tiers and prices name their own nodes.
    theirs = replace(theirs, rule=ours.rule, prices=ours.prices, min_threshold=ours.min_threshold)
    if (policy.tiers or ours.prices) and theirs.tree.ids == ours.tree.ids:
        theirs = replace(theirs, candidates=ours.candidates)
    name = ours.difference_from(theirs)
    tops = [[one.top_k and one.top_k.k for one in readout.sources] for readout in (ours, theirs)]
    if name is None and tops[0] != tops[1]:
        name = "number of top classes"
    if name is not None:
        hint = (
            f", at its temperature of {ours.temperature:g}" if ours.temperature != theirs.temperature else ""
        )
        raise InputError(
            f"These predictions have another {name} than the policy. Give the scores themselves, or read "
            f"them as the policy does{hint}."
        )
