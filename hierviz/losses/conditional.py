"""Losses for the choice of a child at each step down the label's path."""

import numpy as np
from torch import Tensor
from torch.nn import functional

from hierviz.core.arrays import Indices
from hierviz.core.devices import index_buffer
from hierviz.core.hierarchy import Hierarchy
from hierviz.losses.base import Loss
from hierviz.losses.ranges import Ranges


class ConditionalSoftmax(Loss):
    """A cross-entropy among the siblings at each step down the label's path.

    It is −log p(y), where p multiplies a softmax within each set of siblings.

    Args:
        tree, classes, reduction, ignore_index: As for `Loss`.

    >>> import torch
    >>> loss = hierviz.losses.ConditionalSoftmax(tree, classes="classes.txt")
    >>> loss(torch.zeros(1, loss.num_outputs), torch.tensor([0]))
    tensor(2.4849)
    """

    name = "conditional_softmax"
    title = "Conditional softmax"
    help = "A cross-entropy among the siblings at each step down the label's path, as in YOLO9000."
    parametrisation = "conditional_softmax"

    def _plan(self, tree: Hierarchy, columns: Indices) -> None:
        self._ranges = Ranges(np.argsort(np.argsort(tree.parents[columns], kind="stable")))
        stops = np.cumsum(tree.child_counts)
        self._starts, self._stops = index_buffer(stops - tree.child_counts), index_buffer(stops)

    def _losses(self, theta: Tensor, labels: Tensor) -> Tensor:
        paths = self._lineages.paths(labels)
        parents = self._lineages.parents[paths]
        siblings: Tensor = self._ranges(theta, self._starts[parents], self._stops[parents])
        return (siblings - self._lineages.logits_of(theta, paths)).where(paths > 0, 0).sum(1)


class ConditionalSigmoid(Loss):
    """A yes or no for each child of the label's ancestors.

    It is the binary cross-entropy of σ(θ) against being on the label's path.

    Args:
        tree, classes, reduction, ignore_index: As for `Loss`.

    >>> import torch
    >>> loss = hierviz.losses.ConditionalSigmoid(tree, classes="classes.txt")
    >>> loss(torch.zeros(1, loss.num_outputs), torch.tensor([0]))
    tensor(4.8520)
    """

    name = "conditional_sigmoid"
    title = "Conditional sigmoid"
    help = "A yes or no for each child of the label's ancestors (Brust and Denzler)."
    parametrisation = "conditional_sigmoid"

    def _losses(self, theta: Tensor, labels: Tensor) -> Tensor:
        lineages = self._lineages
        paths = lineages.paths(labels)
        is_rival = lineages.related(labels, lineages.parents[lineages.column_nodes]) & ~lineages.related(
            labels
        )
        chosen = functional.logsigmoid(lineages.logits_of(theta, paths)).where(paths > 0, 0)
        return -chosen.sum(1) - functional.logsigmoid(-theta).where(is_rival, 0).sum(1)
