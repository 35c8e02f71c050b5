"""What one example's row of the scores says besides its front. No other row is read.

Of a run that was saved without its scores, only the front and the most confident leaf are known. A row that
the model failed on has only the root.
"""

from collections import Counter

import numpy as np
import pandas as pd
import torch

from hierviz.core.arrays import Floats, Indices
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.labelled import LabelledFronts
from hierviz.errors import check_whole
from hierviz.evaluation.any_run import AnyRun, predictions_in
from hierviz.evaluation.kept import recent
from hierviz.evaluation.rescoring import confidences_of
from hierviz.inspection.ladders import one_front, one_number
from hierviz.inspection.naming import node_columns
from hierviz.inspection.outcomes import AnyFronts, outcomes_named


def example_nodes(evaluation: AnyRun, example: int) -> pd.DataFrame:
    """One example's confidence in every node that could be its answer. It needs no labels.

    Args:
        evaluation: An `Evaluation` or `Predictions`. Without its scores, unknown nodes are left out.
        example: Its number.

    Returns:
        A row for each `node`, the most confident first: `name`, `confidence`, `information`, `outcome` as in
        `example_table`, and `on_front`. A node that is not on the front is dominated, or below the minimum
        threshold.

    >>> hierviz.inspection.example_nodes(ev, 0)[["name", "confidence", "on_front"]].head().round(2)
         name  confidence  on_front
    0  animal        1.00      True
    1  mammal        0.96      True
    2     cat        0.82      True
    3   tiger        0.60      True
    4    lion        0.17     False
    """
    one, p = _read(evaluation, one_number(evaluation, example))
    is_candidate = predictions_in(evaluation).readout.candidate_flags()
    nodes = np.append(0, np.flatnonzero(is_candidate & ~np.isnan(p)))
    return _described(one, p, nodes[np.argsort(-p[nodes], kind="stable")])


def example_tree(evaluation: AnyRun, example: int, rivals: int = 3) -> pd.DataFrame:
    """The part of the tree that matters to one example: its label's path, its front and their rivals.

    A chain of two or more nodes that only lead on is folded.

    Args:
        evaluation: An `Evaluation`, or `Predictions`, for which no node is the label.
        example: Its number.
        rivals: How many of the most confident other classes to add, and how many of the most confident
            branches that leave those paths.

    Returns:
        A row for each node, followed by those below it. Beside the columns of `example_nodes` there are
        `is_label`, `is_rival`, `parent` (the id of the node above it in this tree), `level`, and `folded`
        (how many nodes are left out between the two). Unknown confidences are NaN.

    >>> hierviz.inspection.example_tree(ev, 0, rivals=1)[["name", "level", "is_label", "is_rival"]]
         name  level  is_label  is_rival
    0  animal      0     False     False
    1  mammal      1     False     False
    2     cat      2     False     False
    3   tiger      3      True     False
    4    lion      3     False      True
    """
    check_whole(rivals, 0, "`rivals`")
    one, p = _read(evaluation, one_number(evaluation, example))
    tree, labels = one.tree, one.labels.tolist() if isinstance(one, LabelledFronts) else []
    own = {*labels, *one.fronts.nodes.tolist()}
    strongest = _rivals(tree, p, own, rivals)
    parents, folded = _folded(tree, own | strongest)
    below: dict[int, list[int]] = {}
    for node in sorted(parents, key=lambda node: (np.nan_to_num(p[node]), -node)):
        below.setdefault(parents[node], []).append(node)
    levels, waiting = {}, [(0, 0)]
    while waiting:
        node, level = waiting.pop()
        levels[node] = level
        waiting += [(child, level + 1) for child in below.get(node, [])]
    return _described(one, p, np.array(list(levels))).assign(
        is_label=[node in labels for node in levels],
        is_rival=[node in strongest for node in levels],
        parent=np.array([tree.ids[parents[node]] if node else None for node in levels], dtype=object),
        level=list(levels.values()),
        folded=[folded.get(node, 0) for node in levels],
    )


def rows_pooled(run: AnyRun, example: int) -> int | None:
    """How many rows of the scores a pooled example is the mean of."""
    predictions = predictions_in(run)
    if (pooled := predictions._pooled) is None:
        return None
    return int((pooled.is_scored & (pooled.targets == predictions._rows.numbers[example])).sum())


def has_failed(run: AnyRun, example: int) -> bool:
    """Whether the model gave this row no scores."""
    failed = predictions_in(run)._rows.failed
    return failed is not None and bool(failed[example])


@recent(2)
def _read(evaluation: AnyRun, example: int) -> tuple[AnyFronts, Floats]:
    one, predictions = one_front(evaluation, example), predictions_in(evaluation)
    p = torch.full((len(one.tree),), torch.nan, dtype=torch.float64, device="cpu")
    if has_failed(evaluation, example):
        p[0] = 1
    elif predictions.has_scores:
        p[:] = next(confidences_of(predictions, np.array([example])))[0]
    else:
        p[one.fronts.leaves] = one.fronts.leaf_confidences.double()
    # The front's own values decide the predictions, and a second computation may round differently.
    is_known = ~one.fronts.confidences.isnan()
    p[one.fronts.nodes[is_known]] = one.fronts.confidences[is_known]
    return one, p.numpy()


def _described(one: AnyFronts, p: Floats, nodes: Indices) -> pd.DataFrame:
    answers = torch.from_numpy(nodes)
    return pd.DataFrame(
        {
            **node_columns(one.tree, nodes),
            "confidence": p[nodes],
            "information": one.tree.information[nodes],
            "outcome": outcomes_named(one, answers, torch.zeros_like(answers)),
            "on_front": np.isin(nodes, one.fronts.nodes.numpy()),
        }
    )


def _rivals(tree: Hierarchy, p: Floats, own: set[int], count: int) -> set[int]:
    def strongest(nodes: Indices, taken: list[int]) -> set[int]:
        nodes = nodes[(p[nodes] > 0) & ~np.isin(nodes, taken)]
        return set(nodes[np.argsort(-p[nodes], kind="stable")[:count]].tolist())

    paths = _with_ancestors(tree, own)
    classes = strongest(np.flatnonzero(tree.is_class), paths)
    return classes | strongest(np.flatnonzero(np.isin(tree.parents, paths)), paths)


def _with_ancestors(tree: Hierarchy, nodes: set[int]) -> list[int]:
    return sorted({step for node in nodes for step in tree.lineage(node)})


def _folded(tree: Hierarchy, wanted: set[int]) -> tuple[dict[int, int], dict[int, int]]:
    """The parent that is drawn for each node below the root, and how many nodes lie between."""
    nodes = _with_ancestors(tree, wanted)[1:]
    forks = {parent for parent, count in Counter(tree.parents[nodes].tolist()).items() if count > 1}
    kept = wanted | forks
    parents, folded = {}, {}
    for node in kept - {0}:
        chain = [int(tree.parents[node])]
        while chain[-1] not in kept:
            chain.append(int(tree.parents[chain[-1]]))
        if len(chain) == 2:
            parents[node], parents[chain[0]] = chain
        else:
            parents[node], folded[node] = chain[-1], len(chain) - 1
    return parents, folded
