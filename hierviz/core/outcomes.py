"""Answers beside their labels: all that a metric may look at."""

from collections.abc import Iterable
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from hierviz.core.hierarchy import Hierarchy

Places = NDArray[np.unsignedinteger[Any]]
"""Where each pair is among the distinct ones, in the fewest bytes that hold that."""
# A table of pairs that starts small stays in the cache.
_FEW_PAIRS = 4096


class Outcomes:
    """What a metric's formula gets: pairs of a label and an answer, as tensors of one length on the CPU.

    They are not one for each example, as an example has several answers along its curve. A node is its
    position in `tree`, and the root is 0.

    Attributes:
        label, answer, common: The nodes of each pair, and their lowest common ancestor.
        counted: The answer, or the label where the answer only adds detail below it. Such detail is
            neither rewarded nor punished, unless the label is `unseen`.
        unseen: Whether the true class is known to be none of the label's descendants.
        depth, information, is_leaf: A value for each node of the tree, as in `o.depth[o.answer]`.
    """

    def __init__(self, tree: Hierarchy, labels: Tensor, answers: Tensor, unseen: Tensor) -> None:
        self.tree = tree
        self.information = torch.from_numpy(tree.information.copy())
        self.depth = torch.from_numpy(tree.depths.copy())
        self.is_leaf = torch.from_numpy(tree.child_counts == 0)
        self.label = labels
        self.answer = answers
        self.common = _lowest_common_ancestors(tree, labels, answers)
        self.counted = torch.where((self.common == labels) & ~unseen, labels, answers)
        self.unseen = unseen

    def recall(self, measure: Tensor) -> Tensor:
        """By a value for each node, such as `information` or `depth`. 0/0 is 1."""
        return _share(measure[self.common], measure[self.label])

    def precision(self, measure: Tensor) -> Tensor:
        return _share(measure[self.common], measure[self.counted])

    def f1(self, measure: Tensor) -> Tensor:
        recall, precision = self.recall(measure), self.precision(measure)
        return torch.where(recall + precision > 0, 2 * recall * precision / (recall + precision), 0)

    def distance(self) -> Tensor:
        """The edges between the label and the answer as it is counted."""
        return self.depth[self.label] + self.depth[self.counted] - 2 * self.depth[self.common]

    def _copy(self, pairs: slice) -> Self:
        """Of these pairs. Writing to it changes nothing else."""
        part = copy(self)
        for name in ("label", "answer", "common", "counted", "unseen"):
            setattr(part, name, getattr(self, name)[pairs].clone())
        for name in ("information", "depth", "is_leaf"):
            setattr(part, name, getattr(self, name).clone())
        return part


def distinct_outcomes(
    tree: Hierarchy, parts: Iterable[tuple[Tensor, Tensor, Tensor]]
) -> tuple[Outcomes, Places]:
    """Most pairs repeat, so a metric is worked out only for those that differ, and then `spread`.

    Each part has some labels, answers and `unseen` flags. Repeats are sought within each.
    """
    places, keys, count = [], [], 0
    for labels, answers, unseen in parts:
        pairs = (2 * labels.numpy() + unseen.numpy()) * len(tree) + answers.numpy()
        codes, distinct = pd.factorize(pairs, size_hint=_FEW_PAIRS)
        places.append((codes + count).astype(np.min_scalar_type(count + len(distinct))))
        keys.append(distinct)
        count += len(distinct)
    truths, nodes = map(torch.from_numpy, np.divmod(np.concatenate(keys), len(tree)))
    return Outcomes(tree, truths // 2, nodes, truths % 2 == 1), np.concatenate(places)


def spread(values: Tensor, places: Places) -> Tensor:
    """From a value for each distinct pair, one for each pair."""
    return torch.from_numpy(values.numpy()[places])


def _share(part: Tensor, whole: Tensor) -> Tensor:
    return torch.where(whole > 0, part.double() / whole, 1)


def _lowest_common_ancestors(tree: Hierarchy, first: Tensor, second: Tensor) -> Tensor:
    """By binary lifting, so the work grows with the logarithm of the depth."""
    depth = torch.from_numpy(tree.depths.copy())
    jumps = [torch.from_numpy(tree.parents.clip(min=0))]
    while 2 ** len(jumps) <= tree.depth:
        jumps.append(jumps[-1][jumps[-1]])

    gap = depth[first] - depth[second]
    lower, upper = torch.where(gap > 0, first, second), torch.where(gap > 0, second, first)
    gap = gap.abs()
    for bit, jump in enumerate(jumps):
        lower = torch.where(gap & (1 << bit) > 0, jump[lower], lower)
    for jump in reversed(jumps):
        above_lower, above_upper = jump[lower], jump[upper]
        apart = above_lower != above_upper
        lower, upper = torch.where(apart, above_lower, lower), torch.where(apart, above_upper, upper)
    return torch.where(lower == upper, lower, jumps[0][lower])
