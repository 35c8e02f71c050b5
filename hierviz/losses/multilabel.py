"""A loss for an independent yes or no at each node."""

import torch
from torch import Tensor
from torch.nn import functional

from hierviz.core.hierarchy import Hierarchy
from hierviz.losses.base import IGNORED, Loss, Reduction
from hierviz.losses.hyperparameters import Hyperparameter
from hierviz.matching.columns import Classes

_BALANCE = Hyperparameter(
    "alpha", "α", "The weight of the nodes on the label's path. The others have 1 − α.", 0.95, 0, 1
)
_FOCUS = Hyperparameter(
    "gamma", "γ", "How little the nodes count that are already right. 0 is no focus.", 1.0
)


class MultilabelFocal(Loss):
    """A focal loss, with an independent yes or no for each node.

    It is −Σ w (1 − q)^γ log q over all nodes but the root and those below the label. On the label's path
    q = σ(θ) and w = α. Elsewhere q = σ(−θ) and w = 1 − α.

    Args:
        alpha: α, from 0 to 1.
        gamma: γ, 0 or more. The higher it is, the less the nodes count that are already right.
        tree, classes, reduction, ignore_index: As for `Loss`.

    >>> import torch
    >>> loss = hierviz.losses.MultilabelFocal(tree, gamma=2, classes="classes.txt")
    >>> loss(torch.zeros(1, loss.num_outputs), torch.tensor([0]))
    tensor(0.6238)
    """

    name = "multilabel_focal"
    title = "Multi-label focal"
    help = "An independent sigmoid for each node, with the focal loss of Lin et al."
    parametrisation = "multilabel"
    hyperparameters = (_BALANCE, _FOCUS)

    def __init__(
        self,
        tree: Hierarchy,
        alpha: float = _BALANCE.default,
        gamma: float = _FOCUS.default,
        classes: Classes | None = None,
        *,
        reduction: Reduction = "mean",
        ignore_index: int | None = IGNORED,
    ) -> None:
        super().__init__(tree, classes=classes, reduction=reduction, ignore_index=ignore_index)
        self.alpha, self.gamma = _BALANCE.checked(alpha), _FOCUS.checked(gamma)

    def _losses(self, theta: Tensor, labels: Tensor) -> Tensor:
        paths = self._lineages.paths(labels)
        missed = self._cost(-self._lineages.logits_of(theta, paths)).where(paths > 0, 0)
        if self._has_inner_labels:
            unrelated = theta.masked_fill(self._lineages.related(labels), -torch.inf)
        else:
            unrelated = self._lineages.without_path(theta, labels)
        mistaken = self._cost(unrelated)
        return self.alpha * missed.sum(1) + (1 - self.alpha) * mistaken.sum(1)

    def _cost(self, wrongness: Tensor) -> Tensor:
        """Of a logit that ought to be low."""
        surprise = functional.softplus(wrongness)
        if self.gamma == 0:
            return surprise
        doubt = torch.sigmoid(wrongness)
        if self.gamma == 1:
            return surprise * doubt
        # Below γ = 1, the power has an infinite slope where the sigmoid has rounded to 0.
        return surprise * doubt.clamp(min=torch.finfo(doubt.dtype).tiny) ** self.gamma
