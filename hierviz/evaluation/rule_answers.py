"""What each rule of inference answers. One with a dial gives its own fronts, and so an exact curve."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from hierviz.core.arrays import Indices
from hierviz.core.expectations import BestByValue, by_preference
from hierviz.core.expected_f1 import BestByF1
from hierviz.core.fronts import Fronts, offsets_of
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.hulls import RecallPoints, hull_walks
from hierviz.core.kernels.quick import QUICK
from hierviz.core.progress import Progress
from hierviz.core.reductions import Paths
from hierviz.evaluation.rescoring import asked_of_scores, confidences_of

if TYPE_CHECKING:
    from hierviz.evaluation.predictions import Predictions


def _fronts_where(kept: Tensor, nodes: Tensor, scores: Tensor, like: Fronts) -> Fronts:
    """From tables with a row for each example, root first."""
    return replace(
        like,
        offsets=offsets_of(kept.sum(1)),
        nodes=nodes[kept],
        confidences=scores[kept].double(),
        min_threshold=0.0,
    )


def walked(like: Fronts, lengths: Tensor, nodes: Tensor, p: Tensor, dials: Tensor) -> Fronts:
    return replace(
        like, offsets=offsets_of(lengths), nodes=nodes, confidences=p, dials=dials, min_threshold=0.0
    )


def one_answer_each(like: Fronts, nodes: Tensor, p: Tensor) -> Fronts:
    """Fronts that give these answers at every threshold below 1."""
    nodes, p = functional.pad(nodes[:, None], (1, 0)), functional.pad(p[:, None], (1, 0), value=1)
    kept = functional.pad(nodes[:, 1:] != 0, (1, 0), value=True)
    return walked(like, kept.sum(1), nodes[kept], p[kept], torch.ones_like(p[kept]))


def _padded(fronts: Fronts) -> Tensor:
    """The entries of each front as a row. Short ones repeat their last."""
    places = torch.arange(int(fronts.offsets.diff().max()))
    return torch.minimum(fronts.offsets[:-1, None] + places, fronts.offsets[1:, None] - 1)


def batches_of(predictions: Predictions, progress: Progress | None) -> Iterator[tuple[Tensor, Fronts]]:
    fronts, done = predictions._fronts, 0
    for p in confidences_of(predictions):
        yield p, fronts.take(torch.arange(done, done + len(p)))
        done += len(p)
        if progress:
            progress(done, len(fronts))


def _row_by_row(
    predictions: Predictions, answer: Callable[[Tensor, Fronts], Tensor], progress: Progress | None
) -> Tensor:
    return torch.cat([answer(p, fronts) for p, fronts in batches_of(predictions, progress)])


def ranked_candidates(predictions: Predictions) -> Indices:
    return by_preference(predictions.tree, np.flatnonzero(predictions.readout.candidate_flags()))


def reject(predictions: Predictions) -> Fronts:
    fronts = predictions._fronts
    scores = functional.pad(fronts.leaf_confidences[:, None], (1, 0), value=1)
    return _fronts_where(scores > 0, functional.pad(fronts.leaves[:, None], (1, 0)), scores, fronts)


def climbing(predictions: Predictions, progress: Progress | None) -> Fronts:
    tree = predictions.tree
    is_candidate = torch.from_numpy(predictions.readout.candidate_flags())
    parents, parts = torch.from_numpy(tree.parents.clip(min=0)), []
    for p, fronts in batches_of(predictions, progress):
        upwards = [fronts.leaves]
        for _ in range(tree.depth):
            upwards.append(parents[upwards[-1]])
        path = torch.stack(upwards, 1)
        scores = p.gather(1, path) * is_candidate[path]
        # The climb stops at a node only if it is more confident than every candidate below it.
        kept = scores > functional.pad(scores[:, :-1], (1, 0)).cummax(1).values
        kept[:, -1], scores[:, -1] = True, 1
        parts.append(_fronts_where(kept.flip(1), path.flip(1), scores.flip(1), fronts))
    return Fronts.joined(parts)


def darts(predictions: Predictions) -> Fronts:
    """The highest p·(I + λ) is always on the front, so only its entries can be on the hull."""
    fronts = predictions._fronts
    rewards = fronts.confidences * torch.tensor(predictions.tree.information)[fronts.nodes]
    return walked(fronts, *hull_walks(fronts.offsets.diff(), fronts.nodes, fronts.confidences, rewards))


def expected_recall(predictions: Predictions, progress: Progress | None) -> Fronts:
    points = partial(RecallPoints, predictions.readout)
    return walked(predictions._fronts, *asked_of_scores(predictions, points, hull_walks, progress))


def expected_value(predictions: Predictions, progress: Progress | None) -> Fronts:
    best = partial(BestByValue, predictions.readout)
    return one_answer_each(predictions._fronts, *asked_of_scores(predictions, best, progress=progress))


def _best_children(tree: Hierarchy, p: Tensor) -> Tensor:
    """For each row and node, its most confident child: the first of equals, and `len(tree)` for a leaf."""
    parents = torch.tensor(tree.parents[1:]).expand(len(p), -1)
    highest = torch.zeros_like(p).scatter_reduce_(1, parents, p[:, 1:], "amax")
    winners = torch.where(p[:, 1:] == highest.gather(1, parents), torch.arange(1, len(tree)), len(tree))
    return torch.full(p.shape, len(tree)).scatter_reduce_(1, parents, winners, "amin")


def top_down(predictions: Predictions, progress: Progress | None) -> Tensor:
    tree = predictions.tree

    def answer(p: Tensor, _: Fronts) -> Tensor:
        children, nodes = _best_children(tree, p), torch.zeros(len(p), 1, dtype=torch.int64)
        for _depth in range(tree.depth):
            below = children.gather(1, nodes)
            nodes = torch.where(below < len(tree), below, nodes)
        return nodes[:, 0]

    return _row_by_row(predictions, answer, progress)


def plurality(predictions: Predictions, progress: Progress | None) -> Tensor:
    def answer(p: Tensor, fronts: Fronts) -> Tensor:
        # With each node's best child left out, the highest that remains is second among its siblings.
        others = functional.pad(p, (0, 1)).scatter_(1, _best_children(predictions.tree, p), 0)
        threshold = others[:, 1:].amax(1, keepdim=True)
        nodes = fronts.nodes[_padded(fronts)]
        passed = (p.gather(1, nodes) > threshold).sum(1, keepdim=True)
        return nodes.gather(1, (passed - 1).clamp(min=0))[:, 0]

    return _row_by_row(predictions, answer, progress)


def minimum_risk(predictions: Predictions, progress: Progress | None) -> Tensor:
    """A leaf's expected height is the root's, less p(u) times the drop in height at each u on its path."""
    tree = predictions.tree
    drops = torch.from_numpy(tree.heights[tree.parents.clip(min=0)] - tree.heights)
    paths = Paths(tree, torch.arange(len(tree)).numpy(), QUICK)
    leaves, leaf_rows = torch.tensor(tree.leaves), torch.from_numpy(paths.rows[tree.leaves])

    def answer(p: Tensor, _: Fronts) -> Tensor:
        return leaves[paths(QUICK.table(p.double() * drops), torch.add, 0)[leaf_rows].argmax(0)]

    return _row_by_row(predictions, answer, progress)


def expected_f1(predictions: Predictions, progress: Progress | None) -> Tensor:
    tree = predictions.tree
    may_be_label = np.zeros(len(tree), dtype=bool)
    for source in predictions.readout.sources:
        if "d" not in source.kind.guarantees:
            may_be_label[:] = True
        elif source.kind.is_flat():
            may_be_label[source.columns_for(source.scored_ids()).nodes] = True
    inner_labels = np.flatnonzero(may_be_label & (tree.child_counts > 0))
    best = BestByF1(tree, ranked_candidates(predictions), inner_labels, QUICK)
    return _row_by_row(predictions, lambda p, _: best(p), progress)
