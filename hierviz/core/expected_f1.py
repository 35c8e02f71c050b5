"""Answering with the node of highest expected F1, for the metric `f1`.

The answer y scores 2 I(m) / (I(y) + I(v)) for a label v, where m is their common ancestor, or 1 if v is above
y. I(m) is a sum of steps along y's path, one for each node that v lies under. All leaves have one I(v), so
for them the expectation is a single sum down the tree. Labels at inner nodes add a correction.
"""

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional

from hierviz.core.arrays import Floats, Indices
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.kernels.plain import Kernels
from hierviz.core.reductions import Paths
from hierviz.errors import InputError

# About 1 GB while they are planned.
_MOST_TERMS = 10**7


class BestByF1:
    """From p, with a row for each example, to each one's best candidate, or the root where none gains.

    The chance of a label is its p less its children's. Of inner nodes, only `inner_labels` may have any.
    Of equally good candidates, the first wins.
    """

    def __init__(self, tree: Hierarchy, candidates: Indices, inner_labels: Indices, kernels: Kernels) -> None:
        information = tree.information
        self._kernels, self._paths = kernels, Paths(tree, np.arange(len(tree)), kernels)
        self._steps = torch.from_numpy(_steps(tree))[:, None]
        self._rows = torch.from_numpy(self._paths.rows[candidates])
        self._factors = torch.from_numpy(2 / (information[candidates] + information.max()))[:, None]
        self._candidates = torch.from_numpy(candidates)
        # A label with no information gives every answer an F1 of 1.
        labels = inner_labels[tree.sizes[inner_labels] < tree.sizes[0]]
        self._correction = _InnerLabels(tree, candidates, labels) if len(labels) else None

    def __call__(self, p: Tensor) -> Tensor:
        table = self._kernels.table(p.double())
        expected = self._paths(table * self._steps, torch.add, 0)[self._rows] * self._factors
        if self._correction is not None:
            expected += self._correction(table)
        highest, best = expected.max(0)
        return self._candidates[best].where(highest > 0, 0)


class _InnerLabels:
    """What each candidate gains because these labels are less informative than a leaf.

    Under any one node, labels and answers matter only by their information, which takes few values. So both
    are grouped by that, and only groups under one node meet.
    """

    def __init__(self, tree: Hierarchy, candidates: Indices, labels: Indices) -> None:
        steps, leaf = _steps(tree), tree.information.max()
        label_of = np.full(len(tree), -1)
        label_of[labels] = np.arange(len(labels))
        children = np.flatnonzero(label_of[tree.parents[1:]] >= 0) + 1
        self._chances = _Sparse(
            len(labels),
            np.append(label_of[labels], label_of[tree.parents[children]]),
            np.append(labels, children),
            np.repeat([1.0, -1.0], [len(labels), len(children)]),
        )

        of_labels, of_answers = _lineages(tree, labels), _lineages(tree, candidates)
        below = of_answers[label_of[of_answers["above"]] >= 0]
        own, theirs = below["information"], tree.information[below["above"]]
        self._to_make_whole = _Sparse(
            len(candidates), below["place"], label_of[below["above"]], (own - theirs) / (own + theirs)
        )

        of_labels, label_groups = _grouped(of_labels[steps[of_labels["above"]] > 0])
        of_answers, answer_groups = _grouped(of_answers[of_answers["above"].isin(label_groups["above"])])
        if answer_groups["above"].map(label_groups["above"].value_counts()).sum() > _MOST_TERMS:
            raise InputError(
                "The hierarchy is too deep for expected_f1 where inner nodes have confidence of their own. "
                "Limit the answers to some ranks, or use a model whose leaves sum to 1."
            )
        met = answer_groups.merge(label_groups, on="above", suffixes=("", "_of_label"))
        own, theirs = met["information"], met["information_of_label"].to_numpy()
        gains = steps[met["above"]] * (2 / (own + theirs) - 2 / (own + leaf))
        self._by_group = _Sparse(len(label_groups), of_labels["group"], of_labels["place"])
        self._gains = _Sparse(len(answer_groups), met["group"], met["group_of_label"], gains)
        self._along_paths = _Sparse(len(candidates), of_answers["place"], of_answers["group"])

    def __call__(self, table: Tensor) -> Tensor:
        chances = self._chances(table)
        return self._along_paths(self._gains(self._by_group(chances))) + self._to_make_whole(chances)


def _steps(tree: Hierarchy) -> Floats:
    """The information that each node adds to its parent's."""
    return np.asarray(tree.information - tree.information[tree.parents.clip(min=0)])


def _lineages(tree: Hierarchy, nodes: Indices) -> pd.DataFrame:
    """A row for each of the nodes, by its place among them, and each node at or above it but the root."""
    parts, places, above = [], np.arange(len(nodes)), nodes
    while len(places):
        parts.append(np.stack([places, above]))
        above = tree.parents[above]
        places, above = places[above > 0], above[above > 0]
    places, above = np.concatenate(parts, axis=1)
    return pd.DataFrame({"place": places, "above": above, "information": tree.information[nodes[places]]})


def _grouped(lineages: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows with the number of their group, and a row for each group."""
    numbered = lineages.assign(group=lineages.groupby(["above", "information"]).ngroup())
    return numbered, numbered.drop_duplicates("group").drop(columns="place")


class _Sparse:
    """A sparse matrix with `height` rows, to multiply a table by."""

    def __init__(self, height: int, rows: ArrayLike, columns: ArrayLike, weights: ArrayLike = 1.0) -> None:
        order = np.argsort(np.asarray(rows), kind="stable")
        self._offsets = torch.from_numpy(np.searchsorted(np.asarray(rows)[order], np.arange(height)))
        self._columns = torch.from_numpy(np.asarray(columns)[order])
        self._weights = torch.from_numpy(np.broadcast_to(np.asarray(weights), len(order))[order])

    def __call__(self, table: Tensor) -> Tensor:
        return functional.embedding_bag(
            self._columns, table, self._offsets, mode="sum", per_sample_weights=self._weights
        )
