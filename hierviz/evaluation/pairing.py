"""The same example in two runs, which may each lack some rows or have them in another order."""

import numpy as np
import pandas as pd

from hierviz.core.arrays import Flags, Indices
from hierviz.errors import InputError
from hierviz.evaluation.evaluation import Evaluation, checked
from hierviz.evaluation.kept import recent
from hierviz.matching.rows import Rows, ids_serve


@recent(64)
def counterparts(evaluation: Evaluation, other: Evaluation) -> Indices:
    """For each example, the other run's number, or -1: by id where both have ids, and else by row."""
    if evaluation.tree.ids != checked(other).tree.ids:
        raise InputError("The two runs have different hierarchies. Evaluate both on the same classes.")
    rows = evaluation.predictions._rows
    found = _matched(rows, other.predictions._rows)
    differs: Flags = (found >= 0) & (evaluation._truth.labels != other._truth.labels[found]).numpy()
    if differs.any():
        raise InputError(
            f"The two runs have different labels for {rows.some_of(differs)}, so their examples are not the "
            "same. Evaluate both on the same labels, with an id column if their rows differ."
        )
    return found


def shared_examples(evaluation: Evaluation, other: Evaluation) -> tuple[Indices, Indices]:
    """The numbers in each run of the examples that both have."""
    found = counterparts(evaluation, other)
    if not len(shared := np.flatnonzero(found >= 0)):
        raise InputError("The two runs have no example in common. Evaluate both on the same examples.")
    return shared, found[shared]


def alignment(first: Evaluation, second: Evaluation) -> Indices | None:
    """Where each of the second's examples stands in the first.

    None unless they have the same examples, with the same labels, in the same tree.
    """
    try:
        places = counterparts(second, first)
    except InputError:
        return None
    one, other = first.tree, second.tree
    is_same = (
        np.array_equal(np.sort(places), np.arange(len(first)))
        and first._truth.unseen[places].equal(second._truth.unseen)
        and one.inner_classes == other.inner_classes
        and np.array_equal(one.parents, other.parents)
    )
    return places if is_same else None


def _matched(ours: Rows, theirs: Rows) -> Indices:
    by_id = ids_serve(ours, theirs.ids) and ids_serve(theirs, ours.ids)
    if ours.ids == theirs.ids if by_id else np.array_equal(ours.numbers, theirs.numbers):
        return np.arange(len(ours))
    if not by_id:
        return _positions(pd.Index(ours.numbers), pd.Index(theirs.numbers))
    ids, their_ids = (pd.Index(list(rows.ids or ()), dtype=object) for rows in (ours, theirs))
    if ids.is_unique and their_ids.is_unique:
        return _positions(ids, their_ids)
    # An id that repeats doesn't say which example is meant, so the row has to agree too.
    return _positions(
        pd.MultiIndex.from_arrays([ids, ours.numbers]), pd.MultiIndex.from_arrays([their_ids, theirs.numbers])
    )


def _positions(wanted: pd.Index, present: pd.Index) -> Indices:
    # A subset may hold an example twice.
    firsts = np.flatnonzero(~present.duplicated())
    return np.append(firsts, -1)[present[firsts].get_indexer(wanted)]
