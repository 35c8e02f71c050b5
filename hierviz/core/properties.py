"""The properties, lettered a to d, that confidences may have."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from hierviz.core.devices import index_buffer
from hierviz.core.hierarchy import Hierarchy

TOLERANCE = 1e-4


class TreeBuffers(nn.Module):
    def __init__(self, tree: Hierarchy) -> None:
        super().__init__()
        self.parents, self.leaves = index_buffer(tree.parents[1:]), index_buffer(tree.leaves)

    def over_children(self, p: Tensor) -> Tensor:
        return torch.zeros_like(p).index_add_(0, self.parents, p[1:])


# Each gives, from a table of p, how far each example is from having the property.
PROPERTIES: dict[str, tuple[str, Callable[[Tensor, TreeBuffers], Tensor]]] = {
    "a": ("Confidences lie between 0 and 1", lambda p, _: torch.maximum(-p, p - 1).amax(0)),
    "b": ("A parent is at least as confident as each child", lambda p, t: (p[1:] - p[t.parents]).amax(0)),
    "c": ("A parent is at least the sum of its children", lambda p, t: (t.over_children(p) - p).amax(0)),
    "d": ("The leaves sum to 1", lambda p, t: (p[t.leaves].sum(0) - 1).abs()),
}
