"""The ways in which answers are counted for monitoring. None depends on the examples, so none is biased."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hierviz.core.ancestors import nearest_among
from hierviz.core.arrays import Floats, Indices
from hierviz.core.columns import ids_of, nodes_with_ids
from hierviz.core.hierarchy import Hierarchy
from hierviz.deployment.held_out import rank_titles, ranks_from_root
from hierviz.errors import InputError

SCORES, RANK, BRANCH, CONFIDENCE = "scores", "rank", "branch", "confidence"
FAILED = -1
"""In place of the answer of a row that has no scores."""
NO_ANSWER = "no answer"
_EDGES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.97, 0.98, 0.99, 0.995, 0.999, 0.9999)
# Votes and rounded scores lie right on an edge, and another device's last digit must not move them over it.
_DECIMALS = 5


@dataclass(frozen=True)
class Share:
    """The cells from `start` up to `stop`."""

    title: str
    phrase: str
    """Goes on from "The share of examples"."""
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class Aspect:
    name: str
    among: str
    """What its shares are of."""
    width: int
    cells_of: Callable[[Indices, Floats], Indices]
    """From answers and their confidences. An answer that this aspect doesn't count has -1."""
    shares: list[Share]


def monitored_cells(tree: Hierarchy) -> dict[str, list[Any]]:
    """What a policy stores, to say what its counts are of."""
    return {
        SCORES: ["given", "missing"],
        RANK: ranks_from_root(tree),
        BRANCH: list(ids_of(tree, _top_branches(tree))),
        CONFIDENCE: list(_EDGES),
    }


def aspects_of(tree: Hierarchy, cells: Mapping[str, Sequence[Any]]) -> list[Aspect]:
    makers: dict[str, Callable[[Hierarchy, Sequence[Any]], Aspect]] = {
        SCORES: _by_scores,
        RANK: _by_rank,
        BRANCH: _by_branch,
        CONFIDENCE: _by_confidence,
    }
    return [make(tree, cells[name]) for name, make in makers.items() if name in cells]


def _top_branches(tree: Hierarchy) -> Indices:
    """The nodes at the first depth that has several, since a chain of single children divides nothing.

    >>> tree = Hierarchy.from_edges([("life", "animal"), ("animal", "bird"), ("animal", "cat")])
    >>> ids_of(tree, _top_branches(tree))
    ('bird', 'cat')
    """
    return next((level for level in tree.levels if len(level) > 1), tree.levels[-1])


def _by_scores(tree: Hierarchy, titles: Sequence[str]) -> Aspect:
    shares = [Share("no scores", "with no scores", 1, 2)]
    return Aspect(SCORES, "rows", len(titles), lambda nodes, _: (nodes == FAILED).astype(np.int64), shares)


def _by_rank(tree: Hierarchy, ranks: Sequence[str]) -> Aspect:
    cells, width = pd.Index(ranks).get_indexer(pd.Index(rank_titles(tree))), len(ranks)
    if (cells < 0).any():
        raise InputError("The policy's evidence has other ranks than its tree. Export the policy again.")
    shares = [Share(NO_ANSWER, "with no answer", 0, 1)]
    shares += [Share(ranks[n], f"answered at {ranks[n]}", n, n + 1) for n in range(1, width)]
    # In a deep tree, answers can grow much coarser while no one rank changes by much.
    shares += [
        Share(f"{ranks[n]} or finer", f"answered at {ranks[n]} or finer", n, width)
        for n in range(2, width - 1)
    ]
    return Aspect(RANK, "examples", width, lambda nodes, _: np.where(nodes < 0, -1, cells[nodes]), shares)


def _by_branch(tree: Hierarchy, ids: Sequence[str]) -> Aspect:
    tops = nodes_with_ids(tree, ids, "branches")
    cells = pd.Index(tops).get_indexer(pd.Index(nearest_among(tree, tops)))
    shares = [Share(tree.names[top], f"within {tree.names[top]!r}", n, n + 1) for n, top in enumerate(tops)]
    return Aspect(BRANCH, "answers", len(ids), lambda nodes, _: np.where(nodes < 0, -1, cells[nodes]), shares)


def _by_confidence(tree: Hierarchy, edges: Sequence[float]) -> Aspect:
    def cells_of(nodes: Indices, confidences: Floats) -> Indices:
        return np.where(nodes > 0, np.searchsorted(edges, confidences.round(_DECIMALS)), -1)

    width = len(edges) + 1
    shares = [
        Share(f"above {edge:g}", f"with a confidence above {edge:g}", n, width)
        for n, edge in enumerate(edges, 1)
    ]
    return Aspect(CONFIDENCE, "answers", width, cells_of, shares)
