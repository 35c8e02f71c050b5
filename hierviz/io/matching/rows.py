"""Pairing each row of the scores with its label: by id where both have ids, and else by position."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hierviz.core.arrays import Flags, Indices
from hierviz.errors import InputError, counted, quoted, some_of
from hierviz.io.records import Examples, Labels, Scores


@dataclass(frozen=True, eq=False)
class RowMatch:
    """The examples that can be evaluated, in the order of the scores."""

    score_rows: Indices
    label_rows: Indices
    label_count: int
    ids: tuple[str, ...] | None
    examples: pd.DataFrame | None
    """The table of examples, with one row for each of these."""
    warnings: tuple[str, ...] = ()


def match_rows(scores: Scores, labels: Labels, examples: Examples | None = None) -> RowMatch:
    score_ids, label_ids = scores.ids, labels.ids
    # The table's ids serve whichever of the two has none, as its rows can only be in that one's order.
    if examples is not None and score_ids is None and len(examples) == len(scores):
        score_ids = examples.ids
    if examples is not None and label_ids is None and len(examples) == len(labels):
        label_ids = examples.ids

    warnings = []
    if score_ids is not None and label_ids is not None:
        label_rows = _rows_with_ids(score_ids, label_ids, "labels")
        if unused := len(labels) - int((label_rows >= 0).sum()):
            warnings.append(f"{counted(unused, 'label has', 'labels have')} no row of scores with that id.")
    else:
        _check_lengths(scores, len(labels))
        label_rows = np.arange(len(labels))
        if label_ids is not None:
            score_ids = label_ids

    failed = _flags(scores.failed, len(scores))
    unlabelled = ~failed & ((label_rows < 0) | _flags(labels.missing, len(labels))[label_rows])
    for flags, reason in ((failed, "the model failed on"), (unlabelled, "there is no label for")):
        if len(rows := np.flatnonzero(flags)):
            which = some_of((score_ids[row] if score_ids else f"row {row}" for row in rows), 3)
            warnings.append(f"Left out {counted(len(rows), 'row')} that {reason}: {which}.")
    score_rows = np.flatnonzero(~failed & ~unlabelled)
    if len(score_rows) == 0:
        raise InputError(f"No example has both scores and a label. {' '.join(warnings)}")

    ids = None if score_ids is None else tuple(np.array(score_ids, dtype=object)[score_rows])
    table = None if examples is None else rows_of_table(examples, ids, score_rows, len(scores))
    return RowMatch(score_rows, label_rows[score_rows], len(labels), ids, table, tuple(warnings))


def _flags(flags: Flags | None, length: int) -> Flags:
    return np.zeros(length, dtype=bool) if flags is None else flags


def _check_lengths(scores: Scores, label_count: int) -> None:
    rows, width = scores.shape
    if rows == label_count:
        return
    finding = f"The scores have {counted(rows, 'row')}, but there are {counted(label_count, 'label')}."
    if width == label_count and not scores.top_k:
        raise InputError(
            f"{finding} The scores look transposed, as they have {width:,} columns: "
            "save them with a row for each example."
        )
    raise InputError(f"{finding} Give one label for each row, in the same order, or an id column in both.")


def _rows_with_ids(wanted: Sequence[str], present: Sequence[str], what: str) -> Indices:
    """Where each wanted id stands among those present, or -1."""
    if wanted == present:
        return np.arange(len(wanted))
    wanted_index, present_index = pd.Index(list(wanted)), pd.Index(list(present))
    for index, owner in ((wanted_index, "scores"), (present_index, what)):
        if not index.is_unique:
            raise InputError(
                f"The {owner} repeat the id {some_of(index[index.duplicated()].unique(), 3)}, so rows can't "
                "be joined by id. Give each example its own id, or remove the repeated rows."
            )
    rows = present_index.get_indexer(wanted_index).astype(np.int64)
    if (rows < 0).all():
        raise InputError(
            f"The scores and the {what} have no id in common: the scores begin with {quoted(wanted[0])} and "
            f"the {what} with {quoted(present[0])}. Write the ids the same way in both."
        )
    return rows


def rows_of_table(
    examples: Examples, ids: tuple[str, ...] | None, score_rows: Indices, score_count: int
) -> pd.DataFrame:
    if ids is not None and (table_ids := examples.ids) is not None:
        rows = _rows_with_ids(ids, table_ids, "examples")
    elif len(examples) == score_count:
        rows = score_rows
    else:
        raise InputError(
            f"The table of examples has {counted(len(examples), 'row')}, but the scores have "
            f"{score_count:,}. Give one row for each, in the same order, or an id column in both."
        )
    return examples.table.reset_index(drop=True).reindex(rows).fillna("").reset_index(drop=True)
