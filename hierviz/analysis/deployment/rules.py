"""All that a policy's answers depend on, and how it is read off an evaluation."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hierviz.analysis.evaluation import Evaluation, model_of
from hierviz.analysis.model import score_batches
from hierviz.analysis.rescoring import confidences_of
from hierviz.core.arrays import Indices
from hierviz.core.columns import named_nodes
from hierviz.core.engine import candidate_flags
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError
from hierviz.io.matching.class_set import ClassSet
from hierviz.io.matching.columns import match_columns
from hierviz.io.matching.inputs import Inputs


@dataclass(frozen=True, eq=False)
class TopK:
    k: int
    listed: Indices
    """The columns that the calibration rows listed, in the order in which they were added up."""
    is_ordered: bool
    """Whether the columns are in the model's own order, which rows of names alone don't tell."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Rules:
    """`classes`, `columns` and `candidates` are positions in `taxonomy`."""

    taxonomy: Hierarchy
    """The tree, and any columns' nodes that the class set cut off it."""
    classes: Indices
    columns: Indices
    candidates: Indices
    parametrisation: str
    temperature: float
    top_k: TopK | None
    threshold: float
    evidence: dict[str, Any]

    @cached_property
    def class_set(self) -> ClassSet:
        return ClassSet(self.taxonomy, self.classes)


def rules_of(evaluation: Evaluation, threshold: float, evidence: dict[str, Any]) -> Rules:
    """The rules that give `evaluation.predict(threshold)`."""
    # Raises if the scores are no longer those that the threshold was found on.
    next(confidences_of(evaluation))
    model = model_of(evaluation)
    inputs = model.inputs()
    taxonomy, in_taxonomy = inputs.class_set.taxonomy, inputs.class_set.in_taxonomy
    top_k = None
    if inputs.columns.top_k:
        columns, top_k = _top_k_columns(inputs)
    elif inputs.column_names is None:
        columns = in_taxonomy[inputs.columns.nodes]
    else:
        columns = named_nodes(taxonomy, inputs.column_names)

    needed = ClassSet(taxonomy, np.union1d(in_taxonomy, columns))
    return Rules(
        taxonomy=replace(needed.tree, inner_classes=()),
        classes=needed.nearest[in_taxonomy[inputs.tree.is_class]],
        columns=needed.nearest[columns],
        candidates=needed.nearest[in_taxonomy[candidate_flags(inputs.tree, model.options.candidates)]],
        parametrisation=inputs.kind.name,
        temperature=float(model.temperature),
        top_k=top_k,
        threshold=threshold,
        evidence=evidence,
    )


def list_lengths(inputs: Inputs) -> Indices:
    """How many classes each row of top-k output gives some probability."""
    batches = score_batches(inputs, inputs.rows.score_rows)
    return np.concatenate([batch.count_nonzero(1).numpy() for batch in batches])


def places_among(wanted: Indices, nodes: Indices) -> Indices:
    """Where each wanted node stands among `nodes`, or -1. A node's nth mention takes its nth place.

    >>> places_among(np.array([7, 5, 7, 7]), np.array([5, 7, 7])).tolist()
    [1, 0, 2, -1]
    """

    def mentions(values: Indices) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays([values, pd.Series(values).groupby(values).cumcount()])

    return mentions(nodes).get_indexer(mentions(wanted)).astype(np.int64)


def _top_k_columns(inputs: Inputs) -> tuple[Indices, TopK]:
    """A column for every class, as new rows will list classes that the calibration rows did not."""
    mentioned, by_position = _mentioned(inputs)
    # Labels that are positions may come with a class list of their own, which need not be the model's.
    is_ordered = (
        not inputs.order.assumed
        and (by_position or inputs.labels.positions is None)
        and bool((places_among(mentioned, inputs.order.nodes) >= 0).all())
    )
    if is_ordered:
        columns = inputs.order.nodes
    else:
        known = inputs.class_set.in_taxonomy[
            inputs.tree.is_class if inputs.kind.is_flat() else slice(1, None)
        ]
        columns = np.append(known, mentioned[places_among(mentioned, known) < 0])
    longest = max(int(list_lengths(inputs).max()), 1)
    return columns, TopK(longest, places_among(mentioned, columns), is_ordered)


def _mentioned(inputs: Inputs) -> tuple[Indices, bool]:
    """The taxonomy's node for each class that the rows list, and whether they list them by position."""
    class_set, taxonomy = inputs.class_set, inputs.class_set.taxonomy
    order = [taxonomy.ids[node] for node in inputs.order.nodes]
    for is_numbered in (False, True):
        with suppress(InputError):
            if is_numbered:
                whole = ClassSet(taxonomy)
                nodes = match_columns(
                    taxonomy, inputs.scores, inputs.kind, order, whole, "positions"
                ).columns.nodes
            else:
                nodes = named_nodes(taxonomy, inputs.scores.classes or ())
            if np.array_equal(class_set.nearest[nodes], inputs.columns.nodes):
                return nodes, is_numbered
    return class_set.in_taxonomy[inputs.columns.nodes], False
