"""Log-sum-exp over ranges of columns that differ from row to row."""

from math import isqrt

import numpy as np
import torch
from torch import Tensor, nn

from hierviz.core.arrays import Indices
from hierviz.core.devices import index_buffer
from hierviz.core.hierarchy import Hierarchy
from hierviz.losses.lineages import subtree_ranges


def log_sum_exp(values: Tensor, dim: int = -1) -> Tensor:
    """Unlike torch's, it has a finite value and gradient where all the values are -inf."""
    peaks = values.detach().amax(dim, keepdim=True).clamp(min=torch.finfo(values.dtype).min)
    # The peak's own term is 1, so only a sum of nothing is smaller.
    return (values - peaks).exp_().sum(dim).clamp(min=0.5).log() + peaks.squeeze(dim)


class Ranges(nn.Module):
    """log Σ exp of each row's values in the places from `starts` up to `stops`, both (examples, ranges).

    `places` is where each column goes, so that the sets of interest are ranges. A row is summed once in
    blocks of about √width, and a range is then some whole blocks and two ends. Every sum has its own peak, so
    a range far below the row's highest value loses nothing, as it would in a difference of running sums.
    """

    def __init__(self, places: Indices) -> None:
        super().__init__()
        self._block = isqrt(len(places) // 2) + 1
        # The last block is filled up, and no range takes it whole.
        filling = self._block - len(places) % self._block
        self.order = index_buffer(np.pad(np.argsort(places), (0, filling), mode="edge"))

    def forward(self, values: Tensor, starts: Tensor, stops: Tensor) -> Tensor:
        size, starts, stops = self._block, starts[..., None], stops[..., None]
        ordered = values.gather(1, self.order.expand(len(values), -1))
        blocks = log_sum_exp(ordered.view(len(values), -1, size))

        firsts = torch.arange(0, len(self.order), size, device=values.device)
        whole = blocks[:, None].where((starts <= firsts) & (firsts + size <= stops), -torch.inf)
        head_stops = torch.minimum(starts + -starts % size, stops)
        tail_starts = torch.maximum(stops - stops % size, head_stops)
        steps = torch.arange(size - 1, device=values.device)
        places = torch.cat([starts + steps, tail_starts + steps], 2)
        inside = torch.cat([steps < head_stops - starts, steps < stops - tail_starts], 2)
        ends = ordered.gather(1, places.clamp_(max=len(self.order) - 1).flatten(1)).view_as(places)
        return log_sum_exp(torch.cat([whole, ends.where(inside, -torch.inf)], 2))


class SubtreeMass(nn.Module):
    """log Σ exp of each row's values over the leaves at or below each of its nodes: (examples, nodes)."""

    def __init__(self, tree: Hierarchy, leaves: Indices) -> None:
        super().__init__()
        starts, stops = subtree_ranges(tree, leaves)
        self.starts, self.stops = index_buffer(starts), index_buffer(stops)
        self.ranges = Ranges(starts[leaves])

    def forward(self, values: Tensor, nodes: Tensor) -> Tensor:
        masses: Tensor = self.ranges(values, self.starts[nodes], self.stops[nodes])
        return masses
