"""The same example in two runs, which may each lack some rows or have them in another order."""

import numpy as np
import pandas as pd

from hierviz.analysis.evaluation import Evaluation, labelled_of
from hierviz.analysis.example_ids import pair_by_id
from hierviz.analysis.inspection.naming import example_title
from hierviz.analysis.kept import recent
from hierviz.core.arrays import Indices
from hierviz.errors import InputError, quoted


@recent(64)
def counterparts(evaluation: Evaluation, other: Evaluation) -> Indices:
    """For each example, the other run's number, or -1: by id where both have ids, and else by row."""
    ours, theirs = labelled_of(evaluation), labelled_of(other)
    if ours.tree.ids != theirs.tree.ids:
        raise InputError("The two runs have different hierarchies. Evaluate both on the same classes.")
    found = _matched(evaluation, other)
    differs = (found >= 0) & (ours.labels.numpy() != theirs.labels.numpy()[found])
    if differs.any():
        title = example_title(evaluation, int(differs.argmax()))
        raise InputError(
            f"The two runs have different labels for {quoted(title)}, so their examples are not the same. "
            "Evaluate both on the same labels, with an id column if their rows differ."
        )
    return found


def shared_examples(evaluation: Evaluation, other: Evaluation) -> tuple[Indices, Indices]:
    """The numbers in each run of the examples that both have."""
    found = counterparts(evaluation, other)
    if not len(shared := np.flatnonzero(found >= 0)):
        raise InputError("The two runs have no example in common. Evaluate both on the same examples.")
    return shared, found[shared]


def _matched(evaluation: Evaluation, other: Evaluation) -> Indices:
    rows, their_rows = evaluation.rows, other.rows
    if evaluation.ids == other.ids and np.array_equal(rows, their_rows):
        return np.arange(len(evaluation))
    if not pair_by_id(evaluation, other):
        return _positions(pd.Index(rows), pd.Index(their_rows))
    ids, their_ids = (pd.Index(list(run.ids or ()), dtype=object) for run in (evaluation, other))
    if ids.is_unique and their_ids.is_unique:
        return _positions(ids, their_ids)
    # An id that repeats doesn't say which example is meant, so the row has to agree too.
    return _positions(
        pd.MultiIndex.from_arrays([ids, rows]), pd.MultiIndex.from_arrays([their_ids, their_rows])
    )


def _positions(wanted: pd.Index, present: pd.Index) -> Indices:
    # A subset may hold an example twice.
    firsts = np.flatnonzero(~present.duplicated())
    return np.append(firsts, -1)[present[firsts].get_indexer(wanted)]
