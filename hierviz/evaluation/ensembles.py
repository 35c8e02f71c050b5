"""An ensemble: the mean of several runs' confidences."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import overload

import numpy as np

from hierviz.core.progress import Progress
from hierviz.core.readout import Readout
from hierviz.errors import InputError, warn_of
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.pairing import MEMBERS_BY_POSITION, alignment, failures, rows_in_member, same_rows
from hierviz.evaluation.predictions import Predictions
from hierviz.evaluation.rescoring import check_scores_unchanged, fronts_anew
from hierviz.matching.combining import Combination
from hierviz.matching.labels import LABELS_OUTSIDE
from hierviz.matching.rows import UNLABELLED_ROWS
from hierviz.notes import Note, merged_notes

_ABOUT_EXAMPLES = (UNLABELLED_ROWS, LABELS_OUTSIDE, "labels_not_allowed", "not_pooled", "pooled_across_sites")
_SAME_EXAMPLES = "Evaluate every member on the same examples, with an id column if their rows differ."


@overload
def ensemble(runs: Iterable[Evaluation], *, progress: Progress | None = ...) -> Evaluation: ...
@overload
def ensemble(runs: Iterable[Predictions], *, progress: Progress | None = ...) -> Predictions: ...
def ensemble(
    runs: Iterable[Evaluation] | Iterable[Predictions], *, progress: Progress | None = None
) -> Evaluation | Predictions:
    """A run whose confidences are the mean of several runs' confidences.

    Args:
        runs: Two or more evaluations, or predictions, on one tree and the same examples. They must agree on
            allowed classes, pooling, candidates and the minimum threshold. Each keeps its parametrisation
            and temperature, and its scores are read again.
        progress: Called with the rows done and their total.

    Returns:
        A run of the same kind, in the first one's order of rows. It answers by the usual rule, and its policy
        takes a list of tensors, in the order of the runs.

    >>> hierviz.ensemble(runs.values())
    <Evaluation: 300 examples, node_probabilities, mean of 2>
    """
    members = list(runs) if isinstance(runs, Iterable) else []
    evaluations = [run for run in members if isinstance(run, Evaluation)]
    predictions = [run for run in members if isinstance(run, Predictions)]
    if len(members) < 2 or len(members) not in (len(evaluations), len(predictions)):
        raise InputError(
            "An ensemble needs a list of two or more runs, all from `evaluate` or all from `infer`."
        )
    result = evaluated_ensemble(evaluations, progress) if evaluations else ensemble_of(predictions, progress)
    warn_of(result.warnings)
    return result


def evaluated_ensemble(members: Sequence[Evaluation], progress: Progress | None) -> Evaluation:
    """`ensemble`, without issuing the warnings."""
    whole, members = members[0], _without_failed(members)
    first, predictions = members[0], ensemble_of([one.predictions for one in members], progress)
    # The labels show that the rows are in one order.
    notes = tuple(note for note in predictions._notes if note.code != MEMBERS_BY_POSITION)
    predictions = replace(predictions, _notes=notes)
    for number, member in enumerate(members, 1):
        if alignment(first, member) is None:
            raise InputError(f"Member {number} has other labels than the first. {_SAME_EXAMPLES}")
    truths = [member._truth for member in members]
    truth = replace(
        first._truth,
        notes=_of_members([truth.notes for truth in truths]),
        failed_rows=first._truth.failed_rows + len(whole) - len(first),
        order_assumed=any(truth.order_assumed for truth in truths),
        is_training_data=any(truth.is_training_data for truth in truths),
    )
    return first._with(predictions, truth)


def _without_failed(members: Sequence[Evaluation]) -> Sequence[Evaluation]:
    """An evaluation leaves out the rows that its model failed on, so the other members must too."""
    first = members[0].predictions._rows
    places = np.stack([rows_in_member(first, member.predictions._rows) for member in members])
    shared = places[:, (places >= 0).all(0)]
    lacking = max(map(len, members)) - shared.shape[1]
    is_one_split = len({one.row_count for one in members}) == 1
    if not (is_one_split and shared.size and 0 < lacking <= failures(*members)):
        return members
    return [member.subset(own) for member, own in zip(members, shared, strict=True)]


def ensemble_of(members: Sequence[Predictions], progress: Progress | None = None) -> Predictions:
    """`ensemble`, without issuing the warnings."""
    members = [member._without_rule() for member in members]
    for number, member in enumerate(members, 1):
        _check_member(number, member, members[0])
    first, (combination, pairing) = members[0], _joined(members)
    readout = replace(
        first.readout.finished,
        allowed=first.readout.allowed,
        pool_by=first.readout.pool_by,
        members=tuple(_as_member(member.readout, first.readout) for member in members),
        order_assumed=any(member.readout.order_assumed for member in members),
    )
    failed = ~np.isin(first._rows.numbers, combination.targets[combination.is_scored])
    mean = replace(
        first,
        readout=readout,
        _rows=replace(first._rows, failed=failed if failed.any() else None),
        _notes=(*_of_members([member._notes for member in members]), *pairing),
        _scores=tuple(source for member in members for source in member._scores),
        _rule_answers={},
        _combination=combination,
    )
    return replace(mean, _fronts=fronts_anew(mean, progress))


def _check_member(number: int, member: Predictions, first: Predictions) -> None:
    member.readout.check_has_confidences()
    if not member.has_scores:
        raise InputError(
            f"An ensemble needs its members' scores, and member {number} has only its fronts, as a run that "
            "was accumulated, saved or copied does. Evaluate the scores themselves."
        )
    if difference := member.readout.difference_from(first.readout, as_member=True):
        raise InputError(f"Member {number} has another {difference} than the first. Evaluate all in one way.")
    check_scores_unchanged(member)


def _as_member(readout: Readout, first: Readout) -> Readout:
    """Without what the ensemble itself decides."""
    members = tuple(_as_member(member, first) for member in readout.members)
    plain = replace(readout, allowed=None, pool_by=None, candidates=None, min_threshold=0.0, label_order=None)
    return replace(plain, class_set=first.class_set, members=members)


def _joined(members: Sequence[Predictions]) -> tuple[Combination, list[Note]]:
    """The first member's combination, with the same rows of the others."""
    first, *others = members
    own = first._combination or Combination(first._rows)
    is_used = np.isin(own.targets, first._rows.numbers)
    rows, is_scored = list(own.others), own.is_scored
    notes: list[Note] = []
    for number, member in enumerate(others, 2):
        examples, pairing = same_rows(first._rows, member._rows, number)
        theirs = member._combination or Combination(member._rows)
        if own.groups is None:
            places = rows_in_member(own.rows, theirs.rows)
        else:
            # The same groups may still be made of other rows.
            places, _ = same_rows(own.rows, theirs.rows, number)
        their_target = np.full(own.total, -1)
        their_target[first._rows.numbers] = member._rows.numbers[examples]
        is_same = (places >= 0) & ((theirs.targets[places] == their_target[own.targets]) | ~is_used)
        if own.sites is not None and theirs.sites is not None:
            is_same &= own.sites == theirs.sites[places]
        is_scored = is_scored & (theirs.is_scored[places] | (places < 0))
        if (differs := is_scored & is_used & ~is_same).any():
            raise InputError(
                f"Member {number} lacks {own.rows.some_of(differs)}, or has another site or group for it. "
                "Evaluate every member on the same rows, with the same table of examples."
            )
        is_scored, notes = is_scored & is_same, notes + pairing
        rows += [numbers[places] for numbers in (theirs.rows.numbers, *theirs.others)]
    failed = None if is_scored.all() else ~is_scored
    return replace(own, rows=replace(own.rows, failed=failed), others=tuple(rows)), notes


def _of_members(notes: Sequence[Sequence[Note]]) -> tuple[Note, ...]:
    """Those about the examples are the same for all, though each may name other rows."""
    shared = [note for note in notes[0] if note.code in _ABOUT_EXAMPLES]
    own = ([note for note in each if note.code not in _ABOUT_EXAMPLES] for each in notes)
    return (*merged_notes({f"Member {number}": each for number, each in enumerate(own, 1)}), *shared)
