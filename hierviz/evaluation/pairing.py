"""The same example in two runs, which may each lack some rows or have them in another order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hierviz.core.arrays import Flags, Indices
from hierviz.errors import InputError
from hierviz.evaluation.any_run import AnyRun, predictions_in
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.kept import recent
from hierviz.matching.rows import Rows, ids_serve, ids_to_join_by, places_of
from hierviz.notes import Note

MEMBERS_BY_POSITION = "members_by_position"


@recent(64)
def counterparts(evaluation: AnyRun, other: AnyRun) -> Indices:
    """For each example, the other run's number, or -1: by id where both have ids, and else by row."""
    if evaluation.tree.ids != predictions_in(other).tree.ids:
        raise InputError("The two runs have different hierarchies. Evaluate both on the same classes.")
    if not are_pooled_alike(evaluation, other):
        raise InputError(
            "The two runs are not pooled alike, so an example of one is no example of the other. Choose "
            "runs that are, or compare their curves."
        )
    rows = predictions_in(evaluation)._rows
    found = _matched_rows(rows, predictions_in(other)._rows)
    if not (isinstance(evaluation, Evaluation) and isinstance(other, Evaluation)):
        return found
    differs: Flags = (found >= 0) & (evaluation._truth.labels != other._truth.labels[found]).numpy()
    if differs.any():
        raise InputError(
            f"The two runs have different labels for {rows.some_of(differs)}, so their examples are not the "
            "same. Evaluate both on the same labels, with an id column if their rows differ."
        )
    return found


def shared_examples(evaluation: AnyRun, other: AnyRun) -> tuple[Indices, Indices]:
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
    is_same = (
        np.array_equal(np.sort(places), np.arange(len(first)))
        and first._truth.unseen[places].equal(second._truth.unseen)
        and _have_one_tree(first, second)
    )
    return places if is_same else None


def resampling_units(runs: Sequence[Evaluation]) -> list[Indices] | None:
    """For each run's examples, numbers that are shared by what must be resampled together.

    Those are the examples themselves or, beside a pooled run, its groups. None if the runs can't be paired.
    """
    first = next((run for run in runs if _pool_column(run) is not None), runs[0])
    units = []
    for run in runs:
        found = _paired_examples(first, run) if are_pooled_alike(first, run) else _groups_in(first, run)
        if found is None:
            return None
        units.append(found)
    return units


def failures(*runs: Evaluation) -> int:
    """The rows with no scores. Runs on one split may differ by as many examples."""
    pooled = ((run, run.predictions._pooled) for run in runs)
    return sum(run._truth.failed_rows if one is None else int((~one.is_scored).sum()) for run, one in pooled)


def _paired_examples(first: Evaluation, other: Evaluation) -> Indices | None:
    """`alignment`, but for rows that one of them failed on. Those that the first lacks come after its own."""
    if not failures(first, other) or first.row_count != other.row_count:
        return alignment(first, other)
    try:
        theirs, ours = shared_examples(other, first)
    except InputError:
        return None
    lacking = np.setdiff1d(np.arange(len(other)), theirs)
    are_explained = len(lacking) + len(first) - len(ours) <= failures(first, other)
    if not are_explained or alignment(first._part(ours), other._part(theirs)) is None:
        return None
    units = np.empty(len(other), dtype=np.int64)
    units[theirs], units[lacking] = ours, len(first) + np.arange(len(lacking))
    return units


def are_pooled_alike(one: AnyRun, other: AnyRun) -> bool:
    """A pooled group is no example of a run that is not."""
    return _pool_column(one) == _pool_column(other)


def _pool_column(run: AnyRun) -> str | None:
    return predictions_in(run).readout.pool_by


def _groups_in(pooled: Evaluation, plain: Evaluation) -> Indices | None:
    """The pooled example that each plain one is part of. Groups with mixed labels come after those."""
    combination = pooled.predictions._combination
    if combination is None or _pool_column(plain) is not None or not _have_one_tree(pooled, plain):
        return None
    rows = _matched_rows(plain.predictions._rows, combination.rows)
    groups = combination.targets[rows]
    units = places_of(groups, pooled.rows)
    is_scored = units >= 0
    mixed, numbers = np.unique(groups[~is_scored], return_inverse=True)
    # Each label must be its group's, or a coarser one.
    outcomes = plain._labelled.outcomes_of(pooled._truth.labels[units])
    unmatched = abs(len(mixed) - pooled._truth.mixed_groups) + len(pooled) - len(np.unique(units[is_scored]))
    is_same = (
        (rows >= 0).all()
        and unmatched <= failures(pooled, plain)
        and (outcomes.counted == outcomes.label).numpy()[is_scored].all()
    )
    units[~is_scored] = len(pooled) + numbers
    return units if is_same else None


def _have_one_tree(first: Evaluation, second: Evaluation) -> bool:
    one, other = first.tree, second.tree
    is_alike = (one.ids, one.inner_classes) == (other.ids, other.inner_classes)
    return is_alike and np.array_equal(one.parents, other.parents)


def rows_in_member(ours: Rows, theirs: Rows) -> Indices:
    """`_matched_rows` for an ensemble, which may have no labels to show that rows are in another order."""
    own, other, _ = ids_to_join_by(ours.ids, ours.possible_ids, theirs.ids, theirs.possible_ids)
    return _matched_rows(replace(ours, ids=own), replace(theirs, ids=other))


def same_rows(first: Rows, member: Rows, number: int) -> tuple[Indices, list[Note]]:
    """`rows_in_member`, for a member that must have the first one's rows and no others."""
    places = rows_in_member(first, member)
    if not np.array_equal(np.sort(places), np.arange(len(member))):
        raise InputError(
            f"Member {number} has other examples than the first: of their {len(member):,} and "
            f"{len(first):,}, they share {int((places >= 0).sum()):,}. Give every member the same examples, "
            "with an id column if their order differs."
        )
    if (first.ids is None) == (member.ids is None) or (places != np.arange(len(first))).any():
        return places, []
    text = (
        f"Only one of members 1 and {number} has ids, so their rows were paired by position. If their order "
        "differs, give both ids, or a table of examples in the order of the one that has none."
    )
    return places, [Note(MEMBERS_BY_POSITION, text)]


def _matched_rows(ours: Rows, theirs: Rows) -> Indices:
    """The place of each of our rows among theirs, or -1."""
    by_id = ids_serve(ours, theirs.ids) and ids_serve(theirs, ours.ids)
    are_same = ours.ids == theirs.ids if by_id else np.array_equal(ours.numbers, theirs.numbers)
    if are_same:
        return np.arange(len(ours))
    if not by_id:
        return places_of(ours.numbers, theirs.numbers)
    ids, their_ids = (pd.Index(list(rows.ids or ()), dtype=object) for rows in (ours, theirs))
    if ids.is_unique and their_ids.is_unique:
        return places_of(ids, their_ids)
    # An id that repeats doesn't say which example is meant, so the row has to agree too.
    return places_of(
        pd.MultiIndex.from_arrays([ids, ours.numbers]), pd.MultiIndex.from_arrays([their_ids, theirs.numbers])
    )
