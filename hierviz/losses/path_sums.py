"""Losses on β, the sum of the logits along the path from the root to each node."""

import numpy as np
import torch
from torch import Tensor, nn

from hierviz.core.arrays import Indices
from hierviz.core.devices import index_buffer
from hierviz.core.hierarchy import Hierarchy
from hierviz.losses.base import IGNORED, Loss, Reduction
from hierviz.losses.hyperparameters import Hyperparameter
from hierviz.losses.ranges import SubtreeMass
from hierviz.matching.columns import Classes

_CUT = Hyperparameter(
    "cut_probability", "ρ", "The chance that an example's cut stops at each inner node.", 0.0, 0, 1
)


class _Levels(nn.Module):
    """Tables with a row for each node, level by level, and a column for each example.

    The engine's `Paths` selects from its whole input at each level. That is quickest with no gradient, but
    would cost a whole table of gradients for each level.
    """

    def __init__(self, tree: Hierarchy, columns: Indices) -> None:
        super().__init__()
        nodes = np.concatenate(tree.levels)
        rows = np.argsort(nodes)
        self._sizes = [len(level) for level in tree.levels]
        first_rows = np.cumsum([0, *self._sizes])
        self.rows = index_buffer(rows)
        self.inputs = index_buffer(np.argsort(columns)[nodes])
        # Each parent's place within its own level.
        self.parents = index_buffer((rows - first_rows[tree.depths])[tree.parents[nodes]])
        self.leaf_rows = index_buffer(rows[tree.leaves])
        self.inner_rows = index_buffer(rows[tree.child_counts > 0][1:])

    def sums(self, theta: Tensor) -> Tensor:
        levels = list(torch.split(theta.T.contiguous().index_select(0, self.inputs), self._sizes))
        for depth, parents in enumerate(torch.split(self.parents, self._sizes)[1:], 1):
            levels[depth] = levels[depth - 1].index_select(0, parents).add_(levels[depth])
        return torch.cat(levels)

    def first_stops(self, stops: Tensor) -> Tensor:
        """True where `stops` is, unless it is at an ancestor too."""
        levels = torch.split(stops, self._sizes)
        passed, first = ~levels[0], [levels[0]]
        for level, parents in zip(levels[1:], torch.split(self.parents, self._sizes)[1:], strict=True):
            reached = passed.index_select(0, parents)
            first.append(reached & level)
            passed = reached ^ first[-1]
        return torch.cat(first)


class PSSoftmax(Loss):
    """Parameter sharing: a cross-entropy over the leaves, each scored by the sum of the logits on its path.

    Args:
        tree, classes, reduction, ignore_index: As for `Loss`.

    >>> import torch
    >>> loss = hierviz.losses.PSSoftmax(tree, classes="classes.txt")
    >>> loss(torch.zeros(1, loss.num_outputs), torch.tensor([0]))
    tensor(2.4849)
    """

    name = "ps_softmax"
    title = "PS softmax"
    help = "Parameter sharing: cross-entropy over the leaves, each scored by the sum along its path."
    parametrisation = "ps_softmax"

    def _plan(self, tree: Hierarchy, columns: Indices) -> None:
        self._levels = _Levels(tree, columns)
        self._mass = SubtreeMass(tree, tree.leaves)
        self._leaf_places = index_buffer(np.cumsum(tree.child_counts == 0) - 1)

    def _losses(self, theta: Tensor, labels: Tensor) -> Tensor:
        beta = self._levels.sums(theta).index_select(0, self._levels.leaf_rows)
        log_p = beta.log_softmax(0)
        if self._has_inner_labels:
            masses: Tensor = self._mass(log_p.T, labels[:, None])
            return -masses[:, 0]
        return -log_p.gather(0, self._leaf_places[labels][None])[0]


class DeepRTC(Loss):
    """Cross-entropy of the path sums over a random cut of the tree, drawn for each example at each call.

    Args:
        cut_probability: The chance that a cut stops at each inner node but the root. It always stops at the
            label.
        generator: Where the draws come from. By default it is torch's global one.
        tree, classes, reduction, ignore_index: As for `Loss`.

    >>> import torch
    >>> loss = hierviz.losses.DeepRTC(tree, classes="classes.txt")
    >>> loss(torch.zeros(1, loss.num_outputs), torch.tensor([0]))
    tensor(2.4849)
    """

    name = "deep_rtc"
    title = "Deep RTC"
    help = "Cross-entropy of the path sums over a random cut of the tree (Wu et al.)."
    parametrisation = "deep_rtc"
    hyperparameters = (_CUT,)

    def __init__(
        self,
        tree: Hierarchy,
        cut_probability: float = _CUT.default,
        classes: Classes | None = None,
        *,
        reduction: Reduction = "mean",
        ignore_index: int | None = IGNORED,
        generator: torch.Generator | None = None,
    ) -> None:
        super().__init__(tree, classes=classes, reduction=reduction, ignore_index=ignore_index)
        self.cut_probability = _CUT.checked(cut_probability)
        self.generator = generator

    def _plan(self, tree: Hierarchy, columns: Indices) -> None:
        self._levels = _Levels(tree, columns)

    def _losses(self, theta: Tensor, labels: Tensor) -> Tensor:
        cuts = self._random_cuts(labels)
        path_rows = self._levels.rows[self._lineages.paths(labels)].T
        log_p = self._log_probabilities(theta, cuts).gather(0, path_rows)
        return -log_p.where(cuts.gather(0, path_rows), 0).sum(0)

    def _random_cuts(self, labels: Tensor) -> Tensor:
        """A table of whether each node is in each example's cut."""
        levels = self._levels
        stops = torch.zeros(len(levels.rows), len(labels), dtype=torch.bool, device=labels.device)
        stops.index_fill_(0, levels.leaf_rows, True)
        if self.cut_probability:
            device = labels.device if self.generator is None else self.generator.device
            draws = torch.rand(len(levels.inner_rows), len(labels), generator=self.generator, device=device)
            stops.index_copy_(0, levels.inner_rows, (draws < self.cut_probability).to(labels.device))
        return levels.first_stops(stops.scatter_(0, levels.rows[labels][None], True))

    def _log_probabilities(self, theta: Tensor, cuts: Tensor) -> Tensor:
        """A table of log p_K, which is -inf off the cut."""
        return self._levels.sums(theta).where(cuts, -torch.inf).log_softmax(0)
