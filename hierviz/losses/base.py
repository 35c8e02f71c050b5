"""What all losses share: their columns, their targets and the checks on both."""

from typing import ClassVar, Literal, get_args

import numpy as np
import torch
from torch import Tensor, nn

from hierviz.core.arrays import Indices
from hierviz.core.class_set import ClassSet, lowest
from hierviz.core.columns import Span, unnamed_columns
from hierviz.core.devices import index_buffer, working_dtype
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.kinds import parametrisation_named
from hierviz.core.own_parametrisations import ParametrisationLike
from hierviz.errors import InputError, quoted
from hierviz.losses.hyperparameters import Hyperparameter
from hierviz.losses.lineages import Lineages
from hierviz.matching.columns import Classes, class_nodes

Reduction = Literal["mean", "sum", "none"]
IGNORED = -100
"""The target that torch and Hugging Face leave out."""


class Loss(nn.Module):
    """What all losses share. Call one as `loss(theta, targets)`, like any of torch's.

    A loss has no parameters, and adds nothing to a checkpoint.

    Args:
        tree: The hierarchy. A larger one is cut down to the classes.
        classes: The data set's own class order, as a list or a file. By default it is the tree's leaves. A
            class with others below it is a coarse label, and one at the root has loss 0.
        reduction: "mean", "sum" or "none".
        ignore_index: A row with this target may hold anything, has a loss and a gradient of 0, and doesn't
            count in the mean. As in torch, the mean of no rows is NaN, and its gradient is still 0.

    Attributes:
        num_outputs: How many logits the model must give.
        columns: The id of each logit's node, to give to `evaluate` as `classes`. Leaves keep their order.
        parametrisation: How `evaluate` and `Confidences` read the logits of a model that this loss trained.
        classes: The id of the node that each target stands for.
        order_assumed: No `classes` were given, so targets are taken to follow the hierarchy's file.

    >>> loss = hierviz.losses.SoftMaxMargin(tree, classes="classes.txt")
    >>> loss.num_outputs, loss.parametrisation, loss.columns[0]
    (18, 'descendant_softmax', 'animal > bird')
    """

    name: ClassVar[str]
    title: ClassVar[str]
    help: ClassVar[str]
    parametrisation: ClassVar[ParametrisationLike]
    hyperparameters: ClassVar[tuple[Hyperparameter, ...]] = ()

    classes: tuple[str, ...]
    columns: tuple[str, ...]
    num_outputs: int
    order_assumed: bool

    def __init__(
        self,
        tree: Hierarchy,
        *,
        classes: Classes | None = None,
        reduction: Reduction = "mean",
        ignore_index: int | None = IGNORED,
    ) -> None:
        super().__init__()
        if not isinstance(tree, Hierarchy):
            raise InputError(
                f"The tree is a {type(tree).__name__}. Give a Hierarchy, as from load_hierarchy."
            )
        if reduction not in get_args(Reduction):
            raise InputError(f'The reduction is {quoted(reduction)}. Use "mean", "sum" or "none".')
        tree, labels = _cut_to_classes(tree, classes)
        span = parametrisation_named(self.parametrisation).spans[0]
        columns = span.nodes(tree).copy()
        if classes is not None or span is Span.LEAVES:
            # `evaluate` reads integer labels as positions among the leaves in column order.
            columns[tree.child_counts[columns] == 0] = list(
                dict.fromkeys(labels[tree.child_counts[labels] == 0])
            )

        self.reduction = reduction
        self.ignore_index = checked_ignore_index(ignore_index)
        self.classes = tuple(tree.ids[node] for node in labels)
        self.columns = tuple(tree.ids[node] for node in columns)
        self.num_outputs = len(columns)
        self.order_assumed = classes is None and unnamed_columns(tree, Span.LEAVES).assumed
        self._has_inner_labels = bool(tree.child_counts[labels].any())
        self._labels = index_buffer(labels)
        self._lineages = Lineages(tree, columns)
        self._plan(tree, columns)

    def _plan(self, tree: Hierarchy, columns: Indices) -> None:
        """Sets up what depends on the tree, and on the node of each column."""

    def _losses(self, theta: Tensor, labels: Tensor) -> Tensor:
        """For each row and its label's node. Any finite value will do for a label at the root."""
        raise NotImplementedError

    def forward(self, theta: Tensor, targets: Tensor) -> Tensor:
        """Works out the loss of a batch.

        Args:
            theta: Logits of shape (..., num_outputs).
            targets: Integers of shape (...). Each is a position in `classes`.

        Returns:
            The loss, which has the targets' shape if `reduction` is "none". It is float64 for float64
            logits, and otherwise float32.

        >>> import torch
        >>> loss = hierviz.losses.FlatSoftmax(tree, classes="classes.txt")
        >>> loss(torch.zeros(2, 12), torch.tensor([0, 5])).exp()
        tensor(12.)
        """
        positions, counts = self._checked_targets(theta, targets)
        labels = self._labels.index_select(0, positions)
        batch = theta.reshape(-1, self.num_outputs).to(working_dtype(theta.dtype))
        # A NaN in an ignored row would reach its gradient. Only a CPU can be asked if there is any such row
        # without a wait, and so spared the copy.
        if not (counts.is_cpu and counts.all()):
            batch = batch.where(counts[:, None], 0)
        losses = self._losses(batch, labels).where(counts & (labels > 0), 0) if len(batch) else batch.sum(1)
        if self.reduction == "none":
            return losses.reshape(theta.shape[:-1])
        return losses.sum() / counts.sum() if self.reduction == "mean" else losses.sum()

    def _checked_targets(self, theta: Tensor, given: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's position in `classes`, and whether it counts. An ignored row gets the first class."""
        if not isinstance(theta, Tensor) or theta.shape[-1:] != (self.num_outputs,):
            found = f"have shape {tuple(theta.shape)}" if isinstance(theta, Tensor) else "are not a tensor"
            raise InputError(
                f"The logits {found}, but {self.title} needs a tensor with {self.num_outputs:,} columns. "
                "Give the model's last layer `loss.num_outputs` outputs."
            )
        if theta.device != self._labels.device:
            raise InputError(
                f"The logits are on {theta.device}, and the loss on {self._labels.device}. "
                "Move it with `loss.to(device)`."
            )
        try:
            targets = torch.as_tensor(given)
        except (TypeError, ValueError, RuntimeError):
            raise InputError("The targets are not numbers. Give positions in `loss.classes`.") from None
        if targets.is_floating_point() or targets.dtype == torch.bool or targets.shape != theta.shape[:-1]:
            raise InputError(
                f"The targets are {targets.dtype} of shape {tuple(targets.shape)}. Give integers of shape "
                f"{tuple(theta.shape[:-1])}: a position in `loss.classes` for each row."
            )
        targets = targets.reshape(-1).long()
        counts = torch.ones_like(targets, dtype=torch.bool)
        if self.ignore_index is not None:
            counts = targets != self.ignore_index
            targets = targets.where(counts, 0)
        # Looking at values makes a GPU wait. CUDA's own bounds check stops a bad target, but MPS has none.
        if targets.is_cpu or targets.is_mps:
            self._check_range(targets)
        # One transfer, as each from the CPU is a wait.
        positions, flags = torch.stack([targets, counts]).to(theta.device)
        return positions, flags.bool()

    def _check_range(self, targets: Tensor) -> None:
        outside = (targets < 0) | (targets >= len(self.classes))
        if outside.any():
            raise InputError(
                f"A target is {int(targets[outside][0])}, but positions in `classes` run from 0 to "
                f"{len(self.classes) - 1:,}. To use inner labels, list those nodes in `classes` too. To "
                "leave such rows out, give that value as `ignore_index`."
            )

    def extra_repr(self) -> str:
        settings = (f"{setting.name}={getattr(self, setting.name)}" for setting in self.hyperparameters)
        return ", ".join([f"num_outputs={self.num_outputs}", *settings, f"reduction={self.reduction!r}"])


def checked_ignore_index(value: object) -> int | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise InputError(f"ignore_index is {quoted(value)}. Use a whole number, or None.")
    return int(value)


def _cut_to_classes(taxonomy: Hierarchy, classes: Classes | None) -> tuple[Hierarchy, Indices]:
    """The tree whose leaves are the lowest classes, and each class's node in it."""
    nodes = (
        unnamed_columns(taxonomy, Span.LEAVES).nodes if classes is None else class_nodes(taxonomy, classes)
    )
    if not np.any(nodes):
        raise InputError("There is no class below the root. Give at least one.")
    kept = ClassSet(taxonomy, lowest(taxonomy, nodes))
    return kept.tree, kept.nearest[nodes]
