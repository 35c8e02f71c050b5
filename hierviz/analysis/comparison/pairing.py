"""Whether two runs were measured on the same examples."""

import numpy as np
import pandas as pd

from hierviz.analysis.evaluation import Evaluation, labelled_of
from hierviz.analysis.example_ids import pair_by_id
from hierviz.core.arrays import Indices
from hierviz.core.hierarchy import Hierarchy


def alignment(first: Evaluation, second: Evaluation) -> Indices | None:
    """Where each of the second's examples stands in the first: by id where both have ids, and else by row.

    None unless they have the same examples, with the same labels, in the same tree.
    """
    if len(first) != len(second) or not _is_same_tree(first.tree, second.tree):
        return None
    places = np.arange(len(first))
    has_ids = pair_by_id(first, second)
    if not (first.ids == second.ids if has_ids else np.array_equal(first.rows, second.rows)):
        ours, theirs = (pd.Index(list(run.ids or ()) if has_ids else run.rows) for run in (first, second))
        if not (ours.is_unique and theirs.is_unique):
            return None
        places = ours.get_indexer(theirs).astype(np.int64)
    one, other = labelled_of(first), labelled_of(second)
    is_same = one.labels[places].equal(other.labels) and one.unseen[places].equal(other.unseen)
    return places if is_same and (places >= 0).all() else None


def _is_same_tree(one: Hierarchy, other: Hierarchy) -> bool:
    return one is other or (
        (one.ids, one.inner_classes) == (other.ids, other.inner_classes)
        and np.array_equal(one.parents, other.parents)
    )
