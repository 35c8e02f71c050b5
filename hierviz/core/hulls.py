"""Fronts for rules that maximise reward − λ(1 − p): as λ falls, the answer walks a concave hull."""

import numpy as np
import torch
from torch import Tensor, nn

from hierviz.core.devices import in_float64, index_buffer, with_float64
from hierviz.core.expectations import ExpectedRecall, by_preference, crossing
from hierviz.core.parametrisations import TwoSteps
from hierviz.core.readout import Readout

# More than float32 can lose in the test against the chord.
_SLACK = 1e-6
_BLOCK_ROWS = 32

Walks = tuple[Tensor, Tensor, Tensor, Tensor]
"""The length of each example's front, and its entries' nodes, p and dials."""


def hull_walks(counts: Tensor, nodes: Tensor, p: Tensor, rewards: Tensor) -> Walks:
    """From the points that might be on each example's hull: how many it has, and all of them in turn.

    Walks begin at the root, which has p = 1 and no reward. Of equal points, the first wins.
    """
    count, device = len(counts), counts.device
    everyone = torch.arange(count, device=device)
    points, owners = torch.arange(len(nodes), device=device), torch.repeat_interleave(counts)
    at_p, at_reward, at_dial = p.new_ones(count), p.new_zeros(count), p.new_ones(count)
    steps = [(everyone, torch.zeros_like(everyone), at_p.clone(), at_dial.clone())]

    def highest(values: Tensor, among: Tensor) -> Tensor:
        return values.new_zeros(count).scatter_reduce_(0, among, values, "amax")[among] == values

    while True:
        gains = rewards[points] - at_reward[owners]
        ahead = (gains > 0).nonzero()[:, 0]
        if len(ahead) == 0:
            break
        points, owners, gains = points[ahead], owners[ahead], gains[ahead]
        dials = crossing(gains, (at_p[owners] - p[points]).clamp_(min=0))
        # The next to take over; of several at once, the furthest, as no dial gives those between.
        best = highest(dials, owners).nonzero()[:, 0]
        best = best[highest(gains[best], owners[best])]
        best = best[owners[best].diff(prepend=owners.new_full((1,), -1)) > 0]
        movers, reached = owners[best], points[best]
        at_p[movers], at_reward[movers] = p[reached], rewards[reached]
        # Rounding must not put a step before the one that leads to it.
        at_dial[movers] = torch.minimum(dials[best], at_dial[movers])
        steps.append((movers, nodes[reached], p[reached], at_dial[movers]))

    examples, found, confidences, dials = map(torch.cat, zip(*steps, strict=True))
    order = examples.argsort(stable=True)
    return examples.bincount(minlength=count), found[order], confidences[order], dials[order]


class RecallPoints(nn.Module):
    """A parametrisation's table to the arguments of `hull_walks` for the rule `expected_recall`.

    The hull runs from the root to the candidate with the highest G, so only the few candidates that lie
    above the chord between those two can be on it. Whole blocks of rows are ruled out by their maxima.
    """

    def __init__(self, readout: Readout, parametrisation: TwoSteps) -> None:
        super().__init__()
        self._expected = ExpectedRecall(readout.tree, parametrisation)
        candidates = by_preference(readout.tree, np.flatnonzero(readout.candidate_flags()))
        places = np.full(len(readout.tree) - 1, -1)
        places[self._expected.rows[candidates]] = np.arange(len(candidates))
        self._places, self._candidates = index_buffer(places), index_buffer(candidates)
        self._others = index_buffer(np.flatnonzero(places < 0))
        self._size = min(_BLOCK_ROWS, len(places))
        # The last block may overlap the one before it. A point that is there twice does no harm.
        starts = np.minimum(np.arange(0, len(places), self._size), len(places) - self._size)
        self._blocks = index_buffer(starts[:, None] + np.arange(self._size))

    def forward(self, table: Tensor) -> tuple[Tensor, ...]:
        p, recall = self._expected(table)
        recall.index_fill_(0, self._others, -torch.inf)
        most_p, most_recall = self._block_maxima(p), self._block_maxima(recall)
        top, block = most_recall.max(0)
        rows = self._blocks[block].T
        doubt = 1 - p.gather(0, rows.gather(0, recall.gather(0, rows).argmax(0, keepdim=True)))[0]

        def is_above(p: Tensor, recall: Tensor, of: Tensor | slice) -> Tensor:
            heights: Tensor = recall * doubt[of] + p * top[of]
            return (recall > 0) & ((heights > top[of] * (1 - _SLACK)) | (recall == top[of]))

        blocks, examples = is_above(most_p, most_recall, slice(None)).nonzero(as_tuple=True)
        rows, examples = self._blocks[blocks].ravel(), examples.repeat_interleave(self._size)
        kept = is_above(p[rows, examples], recall[rows, examples], examples).nonzero()[:, 0]
        kept = kept[(examples[kept] * len(self._candidates) + self._places[rows[kept]]).argsort()]
        rows, examples = rows[kept], examples[kept]
        home = with_float64(table.device)
        return (
            examples.bincount(minlength=table.shape[1]).to(home),
            self._candidates[self._places[rows]].to(home),
            self._expected.exact(table, p, rows, examples),
            in_float64(recall[rows, examples]),
        )

    def _block_maxima(self, values: Tensor) -> Tensor:
        whole = torch.unflatten(
            values[: (len(self._blocks) - 1) * self._size], 0, (len(self._blocks) - 1, self._size)
        )
        return torch.cat([whole.amax(1), values[-self._size :].amax(0, keepdim=True)])
