"""Losses for one softmax over all nodes but the root."""

import torch
from torch import Tensor
from torch.nn import functional

from hierviz.core.arrays import Indices
from hierviz.core.devices import index_buffer
from hierviz.core.hierarchy import Hierarchy
from hierviz.losses.base import IGNORED, Loss, Reduction
from hierviz.losses.hyperparameters import Hyperparameter
from hierviz.losses.lineages import subtree_ranges
from hierviz.losses.ranges import Ranges, log_sum_exp
from hierviz.matching.columns import Classes

_MARGIN = Hyperparameter("alpha", "α", "The margin by which the label should beat every wrong node.", 5.0)


class SoftMaxDescendant(Loss):
    """Each node on the label's path competes with the nodes that are neither above nor below it.

    For each such node u, its cross-entropy against those is divided by the number of leaves under u.

    Args:
        tree, classes, reduction, ignore_index: As for `Loss`.

    >>> import torch
    >>> loss = hierviz.losses.SoftMaxDescendant(tree, classes="classes.txt")
    >>> loss(torch.zeros(1, loss.num_outputs), torch.tensor([0]))
    tensor(4.0360)
    """

    name = "soft_max_descendant"
    title = "Soft-max-descendant"
    help = "Each node on the label's path competes with the nodes that are neither above nor below it."
    parametrisation = "descendant_softmax"

    def _plan(self, tree: Hierarchy, columns: Indices) -> None:
        starts, stops = subtree_ranges(tree, columns)
        self._ranges = Ranges(starts[columns])
        self._starts, self._stops, self._sizes = map(index_buffer, (starts, stops, tree.sizes))

    def _losses(self, theta: Tensor, labels: Tensor) -> Tensor:
        lineages = self._lineages
        paths = lineages.paths(labels)
        own = lineages.logits_of(theta, paths)
        # Depth first and without the path, u's rivals are all that lies before or after its subtree.
        off_path = lineages.without_path(theta, labels)
        starts = torch.cat([torch.zeros_like(paths), self._stops[paths]], 1)
        stops = torch.cat([self._starts[paths], torch.full_like(paths, self.num_outputs)], 1)
        before, after = self._ranges(off_path, starts, stops).chunk(2, 1)
        steps = log_sum_exp(torch.stack([own, before, after]), 0) - own
        return (steps / self._sizes[paths]).where(paths > 0, 0).sum(1)


class SoftMaxMargin(Loss):
    """One cross-entropy over all nodes, in which wrong nodes must lose by a margin.

    Args:
        alpha: The margin, 0 or more. It is added to the nodes that are neither above nor below the label.
        tree, classes, reduction, ignore_index: As for `Loss`.

    >>> import torch
    >>> loss = hierviz.losses.SoftMaxMargin(tree, alpha=2, classes="classes.txt")
    >>> loss(torch.zeros(1, loss.num_outputs), torch.tensor([0]))
    tensor(4.7348)
    """

    name = "soft_max_margin"
    title = "Soft-max-margin"
    help = "One cross-entropy over all nodes, in which wrong nodes must lose by a margin."
    parametrisation = "descendant_softmax"
    hyperparameters = (_MARGIN,)

    def __init__(
        self,
        tree: Hierarchy,
        alpha: float = _MARGIN.default,
        classes: Classes | None = None,
        *,
        reduction: Reduction = "mean",
        ignore_index: int | None = IGNORED,
    ) -> None:
        super().__init__(tree, classes=classes, reduction=reduction, ignore_index=ignore_index)
        self.alpha = _MARGIN.checked(alpha)

    def _losses(self, theta: Tensor, labels: Tensor) -> Tensor:
        # Lowering the correct nodes, the label among them, is the same as raising the others.
        lowered = theta.add(self._lineages.related(labels), alpha=-self.alpha)
        return functional.cross_entropy(lowered, self._lineages.column_of[labels], reduction="none")
