"""Losses for an ordinary classifier, with a logit for each leaf."""

from torch import Tensor
from torch.nn import functional

from hierviz.core.arrays import Indices
from hierviz.core.hierarchy import Hierarchy
from hierviz.losses.base import IGNORED, Loss, Reduction
from hierviz.losses.hyperparameters import Hyperparameter
from hierviz.losses.ranges import SubtreeMass
from hierviz.matching.columns import Classes

_SMOOTHING = Hyperparameter(
    "label_smoothing",
    "ε",
    "Label smoothing: the share of the target that is spread over all leaves.",
    0.0,
    0,
    1,
)
_DISCOUNT = Hyperparameter(
    "alpha", "α", "How fast a step's weight falls with its depth. At 0, this is a flat softmax.", 0.1
)


class FlatSoftmax(Loss):
    """Ordinary cross-entropy over the leaves.

    It is −(1 − ε) log p(y) − ε · the mean of log p over the leaves.

    Args:
        label_smoothing: ε, from 0 to 1.
        tree, classes, reduction, ignore_index: As for `Loss`.

    >>> import torch
    >>> loss = hierviz.losses.FlatSoftmax(tree, label_smoothing=0.1, classes="classes.txt")
    >>> loss(torch.zeros(1, loss.num_outputs), torch.tensor([0]))
    tensor(2.4849)
    """

    name = "flat_softmax"
    title = "Flat softmax"
    help = "Ordinary cross-entropy over the leaves, with optional label smoothing."
    parametrisation = "flat_softmax"
    hyperparameters = (_SMOOTHING,)

    def __init__(
        self,
        tree: Hierarchy,
        label_smoothing: float = _SMOOTHING.default,
        classes: Classes | None = None,
        *,
        reduction: Reduction = "mean",
        ignore_index: int | None = IGNORED,
    ) -> None:
        super().__init__(tree, classes=classes, reduction=reduction, ignore_index=ignore_index)
        self.label_smoothing = _SMOOTHING.checked(label_smoothing)

    def _plan(self, tree: Hierarchy, columns: Indices) -> None:
        self._mass = SubtreeMass(tree, columns)

    def _losses(self, theta: Tensor, labels: Tensor) -> Tensor:
        log_p, labels = theta.log_softmax(1), labels[:, None]
        own = self._mass(log_p, labels) if self._has_inner_labels else self._lineages.logits_of(log_p, labels)
        losses: Tensor = -own[:, 0]
        return losses.lerp(-log_p.mean(1), self.label_smoothing) if self.label_smoothing else losses


class HXE(Loss):
    """Hierarchical cross-entropy, in which steps near the root count for more.

    It is −Σ exp(−α · the depth of u's parent) · log p(u | its parent), over the nodes u on the label's path.

    Args:
        alpha: α, 0 or more. At 0, this is a flat softmax.
        tree, classes, reduction, ignore_index: As for `Loss`.

    >>> import torch
    >>> loss = hierviz.losses.HXE(tree, alpha=0.5, classes="classes.txt")
    >>> loss(torch.zeros(1, loss.num_outputs), torch.tensor([0]))
    tensor(1.5177)
    """

    name = "hxe"
    title = "HXE"
    help = "Hierarchical cross-entropy (Bertinetto et al.): steps near the root count for more."
    parametrisation = "flat_softmax"
    hyperparameters = (_DISCOUNT,)

    def __init__(
        self,
        tree: Hierarchy,
        alpha: float = _DISCOUNT.default,
        classes: Classes | None = None,
        *,
        reduction: Reduction = "mean",
        ignore_index: int | None = IGNORED,
    ) -> None:
        super().__init__(tree, classes=classes, reduction=reduction, ignore_index=ignore_index)
        self.alpha = _DISCOUNT.checked(alpha)

    def _plan(self, tree: Hierarchy, columns: Indices) -> None:
        self._mass = SubtreeMass(tree, columns)

    def _losses(self, theta: Tensor, labels: Tensor) -> Tensor:
        paths = functional.pad(self._lineages.paths(labels), (0, 1))
        weights = (-self.alpha * self._lineages.depths[paths[:, 1:]].to(theta.dtype)).exp()
        # From the root to the root again, a step is 0.
        steps: Tensor = self._mass(theta, paths).diff(dim=1)
        return (weights * steps).sum(1)
