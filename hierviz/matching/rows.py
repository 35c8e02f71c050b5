"""Pairing each row of a matrix with its label: by id where both have ids, and else by position."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from hierviz.core.arrays import Flags, Indices, texts_at
from hierviz.core.reading import GUESS
from hierviz.errors import InputError, counted, quoted, some_of
from hierviz.io.records import Examples, Labels, Scores
from hierviz.notes import Note

OptionalIds = tuple[str, ...] | None
UNLABELLED_ROWS, REPEATED_IDS = "unlabelled_rows", "repeated_ids"


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of a matrix of scores or features, with what its file says of each."""

    numbers: Indices
    total: int
    """The rows that the matrix has in all."""
    ids: tuple[str, ...] | None = None
    failed: Flags | None = None
    labels: Labels | None = None
    """Those that stand in the same file."""
    width: int | None = None
    """Only of features. The width of scores already fits the classes, so their transpose would not."""
    noun: str = "scores"
    possible_ids: OptionalIds = None
    """As in `Scores`."""

    @classmethod
    def of(cls, matrix: Scores, noun: str = "scores") -> Self:
        width = None if noun == "scores" else matrix.shape[1]
        return cls(
            np.arange(len(matrix)),
            len(matrix),
            matrix.ids,
            matrix.failed,
            matrix.labels,
            width,
            noun,
            matrix.possible_ids,
        )

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, places: Indices) -> Self:
        return replace(
            self,
            numbers=self.numbers[places],
            ids=self.ids and tuple(texts_at(self.ids, places)),
            failed=None if self.failed is None or not self.failed[places].any() else self.failed[places],
            possible_ids=self.possible_ids and tuple(texts_at(self.possible_ids, places)),
            labels=self.labels and self.labels.take(places),
        )

    @property
    def is_scored(self) -> Flags:
        """Flags those that the model did not fail on."""
        return ~_flags(self.failed, len(self))

    def some_of(self, flags: Flags) -> str:
        places = np.flatnonzero(flags)
        return some_of((self.ids[at] if self.ids else f"row {self.numbers[at]}" for at in places), 3)


def match_rows(rows: Rows, labels: Labels, examples: Examples | None) -> tuple[Rows, Indices, list[Note]]:
    """The rows with any ids that they gain, the place of each one's label or else -1, and notes."""
    ids, label_ids = _ids_of_both(rows, labels, examples)
    ids, label_ids, notes = ids_to_join_by(ids, rows.possible_ids, label_ids, labels.possible_ids)
    if ids is not None and label_ids is not None:
        places = _places_of_ids(ids, rows.noun, label_ids, "labels")
        if unused := len(labels) - int((places >= 0).sum()):
            text = f"{counted(unused, 'label has', 'labels have')} no row of {rows.noun} with that id."
            notes.append(Note("unused_labels", text))
    else:
        _check_lengths(rows, labels)
        places, ids = np.arange(len(labels)), label_ids or ids
    rows = replace(rows, ids=ids)
    notes += repeated_ids(ids)

    failed = _flags(rows.failed, len(rows))
    unlabelled = ~failed & ((places < 0) | _flags(labels.missing, len(labels))[places])
    for code, flags, lack in (("failed_rows", failed, rows.noun), (UNLABELLED_ROWS, unlabelled, "label")):
        if flags.any():
            text = f"Left out {counted(int(flags.sum()), 'row')} with no {lack}: {rows.some_of(flags)}."
            notes.append(Note(code, text))
    if (failed | unlabelled).all():
        raise InputError(f"No example has both {rows.noun} and a label. {' '.join(notes)}")
    return rows, np.where(failed | unlabelled, -1, places), notes


def ids_to_join_by(
    ours: OptionalIds, our_guess: OptionalIds, theirs: OptionalIds, their_guess: OptionalIds
) -> tuple[OptionalIds, OptionalIds, list[Note]]:
    """Where a side has no ids, its possible ones serve if the other side has them in another order."""
    own, other = ours or our_guess, theirs or their_guess
    if None not in (ours, theirs) or not own or not other or own == other or not _are_among(own, other):
        return ours, theirs, []
    text = (
        f"Rows were joined by values such as {quoted(own[0])}, from an index or a column that isn't "
        "called id. To confirm it, state that as `id`, as in id='(index)'. To pair rows by position, "
        "state id=''."
    )
    return own, other, [Note(GUESS, text)]


def with_table(rows: Rows, examples: Examples) -> tuple[Rows, pd.DataFrame, list[Note]]:
    """For rows with no labels: the rows with any ids that they gain, `table_for` them, and notes."""
    ids, table_ids, notes = ids_to_join_by(rows.ids, rows.possible_ids, examples.ids, examples.possible_ids)
    if None in (ids, table_ids):
        notes = _paired_by_position(rows, examples.ids or examples.possible_ids)
    if table_ids is not None:
        examples = replace(examples, table=examples.table.assign(id=list(table_ids)))
    table = table_for(replace(rows, ids=ids), examples)
    if ids is None and table_ids is not None:
        ids = tuple(table["id"])
    return replace(rows, ids=ids), table, notes


def _paired_by_position(rows: Rows, theirs: OptionalIds) -> list[Note]:
    """Rows in another order must not pass unnoticed."""
    ours = rows.ids or rows.possible_ids
    have_some_in_common = ours and theirs and not set(ours).isdisjoint(theirs)
    if ours is None or ours == theirs or not (rows.ids or have_some_in_common):
        return []
    text = (
        f"Rows were paired by position, though the scores have values such as {quoted(ours[0])}. To join "
        "rows by those, state their column as `id` in both the scores and the table of examples."
    )
    return [Note("paired_by_position", text)]


def places_of(wanted: Indices | pd.Index, present: Indices | pd.Index) -> Indices:
    """Where each first stands among those present, or -1. A subset may hold an example twice."""
    index = _as_index(present)
    firsts = np.flatnonzero(~index.duplicated())
    return np.append(firsts, -1)[index[firsts].get_indexer(_as_index(wanted))]


def _as_index(keys: Indices | pd.Index) -> pd.Index:
    return keys if isinstance(keys, pd.Index) else pd.Index(keys)


def _are_among(ids: Sequence[str], others: Sequence[str]) -> bool:
    return len(set(others)) == len(others) and len(set(others).intersection(ids)) == len(ids)


def repeated_ids(ids: Sequence[str] | None) -> list[Note]:
    if ids is None or len(set(ids)) == len(ids):
        return []
    repeated = [one for one, count in Counter(ids).items() if count > 1]
    text = (
        f"{counted(len(repeated), 'id is', 'ids are')} in more than one row: {some_of(repeated, 3)}. Each "
        "row counts as an example. Remove the repeated rows, or give each example its own id."
    )
    return [Note(REPEATED_IDS, text)]


def _ids_of_both(rows: Rows, labels: Labels, examples: Examples | None) -> tuple[OptionalIds, OptionalIds]:
    """Of the rows and of the labels. One that has none takes those of a table of examples as long as it."""
    if examples is None:
        return rows.ids, labels.ids
    table_ids, label_ids = examples.ids, labels.ids
    if labels is rows.labels:
        label_ids = rows.ids
    elif labels is examples.labels:
        label_ids = table_ids
    if len(rows) == len(labels) == len(examples):
        _check_one_order({rows.noun: rows.ids, "labels": label_ids, "examples": table_ids})

    ids = rows.ids
    if ids is None and len(examples) == len(rows):
        ids = table_ids
    if label_ids is None and len(examples) == len(labels):
        label_ids = table_ids
    return ids, label_ids


def _check_one_order(files: Mapping[str, OptionalIds]) -> None:
    """Of three files of one length, one with no ids could be in the order of either of the others."""
    with_ids = {name: ids for name, ids in files.items() if ids is not None}
    if len(with_ids) != 2:
        return
    (first, ours), (second, theirs) = with_ids.items()
    if ours == theirs:
        return
    (lacking,) = files.keys() - with_ids.keys()
    moved = (np.array(ours, dtype=object) != np.array(theirs, dtype=object)) & pd.Index(ours).isin(theirs)
    if moved.any():
        row = int(moved.argmax())
        raise InputError(
            f"The {lacking} have no ids, and could be in the order of the {first} or of the {second}, which "
            f"differ: row {row} is {quoted(ours[row])} in the {first}, and {quoted(theirs[row])} in the "
            f"{second}. Give the {lacking} an id column, or put the other two in the order of the {lacking}."
        )


def _flags(flags: Flags | None, length: int) -> Flags:
    return np.zeros(length, dtype=bool) if flags is None else flags


def _check_lengths(rows: Rows, labels: Labels) -> None:
    label_count = len(labels)
    if len(rows) == label_count:
        return
    finding = (
        f"The {rows.noun} have {counted(len(rows), 'row')}, but there are {counted(label_count, 'label')}."
    )
    if label_count == len(rows) + 1 and labels.ids is None and str(labels.values[0]) == "0":
        raise InputError(
            f"{finding} The first is 0, which may be the header '0' that pandas' Series.to_csv(index=False) "
            "writes. If so, state header=True for the labels, or save them without it."
        )
    if rows.width == label_count:
        raise InputError(
            f"{finding} The {rows.noun} look transposed, as they have {rows.width:,} columns: "
            "save them with a row for each example."
        )
    raise InputError(f"{finding} Give one label for each row, in the same order, or an id column in both.")


def _places_of_ids(wanted: Sequence[str], owner: str, present: Sequence[str], other: str) -> Indices:
    """Where each wanted id stands among those present, or -1."""
    if wanted == present:
        return np.arange(len(wanted))
    wanted_index, present_index = pd.Index(list(wanted)), pd.Index(list(present))
    for index, what in ((wanted_index, owner), (present_index, other)):
        if not index.is_unique:
            raise InputError(
                f"The {what} repeat the id {some_of(index[index.duplicated()].unique(), 3)}, so rows can't "
                "be joined by id. Give each example its own id, or remove the repeated rows."
            )
    places = present_index.get_indexer(wanted_index).astype(np.int64)
    if (places < 0).all():
        raise InputError(
            f"The {owner} and the {other} have no id in common: the {owner} begin with {quoted(wanted[0])} "
            f"and the {other} with {quoted(present[0])}. Write the ids the same way in both."
        )
    return places


def table_for(rows: Rows, examples: Examples) -> pd.DataFrame:
    """The table of examples, with one row for each of these."""
    if rows.ids is not None and (table_ids := examples.ids) is not None:
        places = _places_of_ids(rows.ids, rows.noun, table_ids, "examples")
    elif len(examples) == rows.total:
        places = rows.numbers
    else:
        raise InputError(
            f"The table of examples has {counted(len(examples), 'row')}, but the {rows.noun} have "
            f"{rows.total:,}. Give one row for each, in the same order, or an id column in both."
        )
    return examples.table.reset_index(drop=True).reindex(places).fillna("").reset_index(drop=True)


def ids_serve(rows: Rows, other_ids: Sequence[str] | None) -> bool:
    """Ids that only count the rows, as a validation loop's do, serve only if the other side has them all."""
    if rows.ids is None or other_ids is None:
        return False
    if rows.ids == other_ids or not all(map(str.__eq__, rows.ids, map(str, rows.numbers))):
        return True
    return set(other_ids).issuperset(map(str, range(rows.total)))
