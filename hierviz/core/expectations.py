"""Answering by what an answer is expected to bring: its recall, or its value.

These take a parametrisation's table, in plain operations, so a policy and an evaluation share their sums.
Fractions are attributes and not buffers, which `.half()` would round and an MPS device would refuse.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hierviz.core.arrays import Indices
from hierviz.core.columns import nodes_with_ids
from hierviz.core.devices import in_float64, index_buffer
from hierviz.core.group_bests import GroupBests
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.parametrisations import TwoSteps
from hierviz.core.readout import Readout
from hierviz.core.reductions import Paths


def by_preference(tree: Hierarchy, nodes: Indices) -> Indices:
    """In the order in which they win a tie: the more informative, the deeper, and then as in the file."""
    return nodes[np.lexsort((nodes, -tree.depths[nodes], tree.sizes[nodes]))]


def crossing(gain: Tensor, loss: Tensor) -> Tensor:
    """The λ / (1 + λ) below which an answer that gains this much is worth its loss of confidence."""
    return gain / (gain + loss)


class ExpectedRecall(nn.Module):
    """Each node's p, and the recall G to expect from answering it, with node y in `rows[y]`.

    Both are in the table's type, where sigmoids saturate: `exact` gives p itself. The root has no row.
    """

    def __init__(self, tree: Hierarchy, parametrisation: TwoSteps) -> None:
        super().__init__()
        nodes = np.concatenate(tree.levels[1:])
        self._reading = parametrisation
        self._table_rows = index_buffer(parametrisation.rows[nodes])
        self._paths = Paths(tree, nodes, parametrisation.kernels)
        self.rows = self._paths.rows - 1
        steps = tree.information[nodes] - tree.information[tree.parents[nodes]]
        self._steps = torch.from_numpy(steps / tree.information.max())[:, None]

    def forward(self, table: Tensor) -> tuple[Tensor, Tensor]:
        values = table.index_select(0, self._table_rows)
        if self._reading.ranks_by_logit:
            p = values.div_(-self._reading.temperature).exp_().add_(1).reciprocal_()
        else:
            p = self._reading.confidences(values, table)
        return p, self._paths(p * self._steps.to(p, non_blocking=True), torch.add, 0)[1:]

    def exact(self, table: Tensor, p: Tensor, rows: Tensor, examples: Tensor | slice) -> Tensor:
        if self._reading.ranks_by_logit:
            return self._reading.confidences(table[self._table_rows[rows], examples], table)
        return in_float64(p[rows, examples])


class BestByRecall(nn.Module):
    """The candidate with the highest G − λ(1 − p), and its p, for a threshold t = λ / (1 + λ)."""

    def __init__(self, readout: Readout, parametrisation: TwoSteps) -> None:
        super().__init__()
        candidates = by_preference(readout.tree, np.flatnonzero(readout.candidate_flags()))
        self._expected = ExpectedRecall(readout.tree, parametrisation)
        self._rows = index_buffer(self._expected.rows[candidates])
        self._nodes = index_buffer(np.append(0, candidates))

    def forward(self, table: Tensor, threshold: float) -> tuple[Tensor, Tensor]:
        p, recall = self._expected(table)
        p = _below_root(1, self._expected.exact(table, p, self._rows, slice(None)))
        recall = _below_root(0, in_float64(recall[self._rows]))
        # A calibrated threshold is some example's own crossing, where two answers tie but for rounding. So
        # the likely winner is held against the others by the formula that gave that crossing.
        likely = ((1 - threshold) * recall + threshold * p).argmax(0, keepdim=True)
        gain, loss = recall - recall.gather(0, likely), p.gather(0, likely) - p
        is_worth_it = crossing(gain, loss) > threshold
        beats = ((loss < 0) & ((gain >= 0) | ~is_worth_it)) | ((loss >= 0) & (gain > 0) & is_worth_it)
        highest, rival = p.masked_fill(~beats, -1).max(0, keepdim=True)
        best = torch.where(highest >= 0, rival, likely)
        return self._nodes.to(best.device)[best[0]], p.gather(0, best)[0]


class BestByValue(nn.Module):
    """The candidate with the highest p·V − (1 − p)·C, and its p.

    A tie goes to the root, and else to the lower value. Of candidates with one price, the most confident is
    the best, so only that is looked at.
    """

    def __init__(self, readout: Readout, parametrisation: TwoSteps) -> None:
        super().__init__()
        assert readout.prices is not None
        tree, answers = readout.tree, readout.prices.answers
        groups = [by_preference(tree, nodes_with_ids(tree, price.nodes)) for price in answers]
        self._bests = GroupBests(parametrisation, groups)
        amounts = [(-readout.prices.review, 0.0), *((price.value, price.cost) for price in answers)]
        self._amounts = torch.from_numpy(np.array(amounts, dtype=np.float64).T[:, :, None].copy())

    def forward(self, table: Tensor) -> tuple[Tensor, Tensor]:
        nodes, p = self._bests(table)
        nodes, p = _below_root(0, nodes), _below_root(1, p)
        amounts = self._amounts.to(p.device, non_blocking=True)
        best = (p * amounts[0] - (1 - p) * amounts[1]).argmax(0, keepdim=True)
        return nodes.gather(0, best)[0], p.gather(0, best)[0]


def _below_root(root: int, rows: Tensor) -> Tensor:
    return functional.pad(rows, (0, 0, 1, 0), value=root)
