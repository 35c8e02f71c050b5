"""A parametrisation as a torch module for anyone's model."""

import torch
from torch import Tensor, nn

from hierviz.core.columns import Columns, unnamed_columns
from hierviz.core.devices import working_dtype
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.kinds import OwnKind, parametrisation_named, width_error
from hierviz.core.own_parametrisations import ParametrisationLike
from hierviz.core.parametrisations import EveryNode
from hierviz.errors import InputError
from hierviz.matching.columns import Classes, class_nodes


class Confidences(nn.Module):
    """A torch module that turns scores into a confidence for every node. It is differentiable.

    Args:
        tree: The hierarchy. It is not cut down, and a leaf that a flat model lacks has p = 0.
        parametrisation: A name, or your own `Parametrisation`. Its module becomes a part of this one, so
            its parameters can be trained.
        classes: The node of each column of the scores, as a list or a path. Without it, they follow the
            hierarchy's file.
        temperature: Divides the logits.

    >>> import torch
    >>> confidences = hierviz.Confidences(tree, "flat_softmax", classes="classes.txt")
    >>> confidences(torch.zeros(12))[tree.index("bird")]
    tensor(0.5000)
    """

    def __init__(
        self,
        tree: Hierarchy,
        parametrisation: ParametrisationLike,
        *,
        classes: Classes | None = None,
        temperature: float = 1.0,
    ) -> None:
        super().__init__()
        self._tree = tree
        self._kind = parametrisation_named(parametrisation)
        self._class_count = None
        if classes is None:
            layouts = [unnamed_columns(tree, span) for span in self._kind.spans]
        else:
            layouts = [Columns(class_nodes(tree, classes))]
            self._class_count = len(layouts[0].nodes)
        set_up = self._kind.trainable if isinstance(self._kind, OwnKind) else self._kind
        self._by_width = nn.ModuleDict(
            {str(len(columns.nodes)): EveryNode(set_up(tree, columns, temperature)) for columns in layouts}
        )

    def forward(self, theta: Tensor) -> Tensor:
        """Works out the confidences. Values are not checked, so that nothing waits for a GPU: NaN gives NaN.

        Args:
            theta: Scores of shape (..., columns).

        Returns:
            p, of shape (..., nodes), in the order of `tree.ids`. It is float64 for float64 scores, and
            otherwise float32.

        >>> import torch
        >>> confidences = hierviz.Confidences(tree, "flat_softmax", classes="classes.txt")
        >>> confidences(torch.zeros(5, 12)).shape
        torch.Size([5, 19])
        """
        theta = torch.as_tensor(theta)
        width = theta.shape[-1] if theta.ndim else 0
        if str(width) not in self._by_width:
            if self._class_count is None:
                raise width_error(self._tree, self._kind, width)
            raise InputError(
                f"The scores have {width:,} columns, but there are {self._class_count:,} classes."
            )
        batch = theta.reshape(-1, width).to(working_dtype(theta.dtype))
        shape = (*theta.shape[:-1], len(self._tree))
        if batch.shape[0] == 0:
            return batch.new_empty(shape)
        confidences: Tensor = self._by_width[str(width)](batch)
        return confidences.to(batch.dtype).to(batch.device).reshape(shape)
