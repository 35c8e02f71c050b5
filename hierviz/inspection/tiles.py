"""A few levels of the tree below one node: as much as a picture can show, however large the tree."""

import numpy as np
import pandas as pd

from hierviz.errors import InputError, counted, quoted
from hierviz.evaluation.evaluation import Evaluation
from hierviz.inspection.subtrees import subtree_means

_SMALLEST_SHARE = 0.004
_ALWAYS_SHOWN = 30


def tiles(
    evaluation: Evaluation, threshold: float, metric: str, minus: Evaluation | None, top: int, levels: int
) -> pd.DataFrame:
    """Nodes with examples, parents first: position, parent (a position), name, examples, value, is_rest.

    Children too small to see are pooled in a tile that `is_rest`, and has its parent's position.
    """
    if not isinstance(levels, int) or levels < 1:
        raise InputError(f"`levels` is {quoted(levels)}. Use a whole number from 1 up.")
    counts, means = subtree_means(evaluation, threshold, metric, minus)
    tree = evaluation.tree
    if not counts[top]:
        raise InputError(
            f"No example has a label at or below {quoted(tree.names[top])}. Choose another node."
        )
    rows, above = [(top, -1, tree.names[top], counts[top], means[top], False)], np.array([top])
    for level in range(levels):
        nodes = np.flatnonzero(np.isin(tree.parents, above) & (counts > 0))
        nodes = nodes[np.argsort(-counts[nodes], kind="stable")]
        parents = tree.parents[nodes]
        is_shown = counts[nodes] >= _SMALLEST_SHARE * counts[top]
        is_shown[: 0 if level else _ALWAYS_SHOWN] = True
        # Pooling a single child would only hide its name.
        is_shown |= np.bincount(parents[~is_shown], minlength=len(tree))[parents] == 1
        above = nodes[is_shown]
        rows += [(n, tree.parents[n], tree.names[n], counts[n], means[n], False) for n in above]
        for parent in np.unique(parents[~is_shown]):
            rest = nodes[~is_shown & (parents == parent)]
            mean = float(np.average(means[rest], weights=counts[rest]))
            rows.append((parent, parent, counted(len(rest), "other"), counts[rest].sum(), mean, True))
    return pd.DataFrame(rows, columns=["position", "parent", "name", "examples", "value", "is_rest"])
