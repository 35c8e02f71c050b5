"""How deep the answers go as the threshold moves."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hierviz.core.ranks import nodes_by_rank
from hierviz.evaluation.any_run import AnyRun, predictions_in
from hierviz.inspection.rates import checked_thresholds

_STEPS = 200


def depth_shares(
    evaluation: AnyRun, thresholds: ArrayLike | None = None, *, ranks: bool = True
) -> pd.DataFrame:
    """The exact share of answers at the root and at each rank, as the threshold moves. It needs no labels.

    Args:
        evaluation: An `Evaluation` or `Predictions`.
        thresholds: By default, every 0.005 from the minimum threshold to 1.
        ranks: False goes by depth even where the hierarchy names its ranks.

    Returns:
        A row for each threshold. They are the index, rising. The columns are `root` and then each rank or
        depth, from the top down.

    >>> hierviz.inspection.depth_shares(ev, [0.5, 0.9]).round(2)
               root  depth 1  depth 2  depth 3
    threshold
    0.5         0.0     0.01     0.37     0.61
    0.9         0.2     0.52     0.24     0.04
    """
    fronts, tree = predictions_in(evaluation)._fronts, evaluation.tree
    if thresholds is None:
        thresholds = (np.arange(_STEPS + 1) / _STEPS).clip(min=fronts.min_threshold)
    grid = checked_thresholds(fronts, thresholds)
    by_rank = nodes_by_rank(tree if ranks else replace(tree, ranks=()))
    column_of, width = np.zeros(len(tree), dtype=np.int64), len(by_rank) + 1
    for column, nodes in enumerate(by_rank.values(), 1):
        column_of[nodes] = column

    # A step along a front moves an example to another column, at the thresholds below its ceiling.
    nodes = fronts.nodes.numpy()
    steps = np.flatnonzero(nodes)
    starts = np.searchsorted(grid, fronts.ceilings.numpy()[steps]) * width
    arriving, leaving = (
        np.bincount(starts + column_of[nodes[entries]], minlength=(len(grid) + 1) * width)
        for entries in (steps, steps - 1)
    )
    counts = (arriving - leaving).reshape(-1, width)[:0:-1].cumsum(0)[::-1]
    counts[:, 0] += len(fronts)
    return pd.DataFrame(
        counts / len(fronts), index=pd.Index(grid, name="threshold"), columns=["root", *by_rank]
    )
