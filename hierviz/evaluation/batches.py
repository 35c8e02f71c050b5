"""Reading one batch of a validation loop: its scores, labels and ids, less the rows to be ignored."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from hierviz.core.arrays import Indices
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted
from hierviz.io.labels import load_labels
from hierviz.io.records import Labels, Scores
from hierviz.io.scores import load_scores


@dataclass(frozen=True, eq=False)
class Items:
    """What a sampler deals out, and an id names: a row of scores, or a sequence of them."""

    sizes: Indices
    """The examples in each, which are its rows that are not ignored."""
    ids: tuple[str, ...] | None = None
    are_sequences: bool = False

    def __len__(self) -> int:
        return len(self.sizes)


@dataclass(frozen=True, eq=False)
class Batch:
    items: Items
    scores: Scores
    """Of the examples."""
    labels: Labels
    """Of all rows, so that an error can name the row as the user has it."""
    examples: Indices
    """The rows that are not ignored."""


def read_batch(tree: Hierarchy, scores: Any, labels: Any, ids: Any, ignored: Sequence[int]) -> Batch:
    shape = tuple(getattr(scores, "shape", ()))
    are_sequences = len(shape) > 2
    if are_sequences:
        _check_sequences(shape, labels)
        scores, labels = scores.reshape(-1, shape[-1]), labels.reshape(-1)
    matrix, given = load_scores(scores, tree), load_labels(labels, tree)
    if matrix.top_k or matrix.classes is not None or matrix.failed is not None:
        raise InputError("Give each batch as a plain array or tensor, and name its columns with `classes`.")
    texts = _agreed_ids(None if ids is None else _as_ids(ids), matrix.ids, given.ids)
    count, noun = (shape[0], "sequence") if are_sequences else (len(matrix), "row")
    _check_one_each(len(matrix), "row", len(given), "label")
    _check_one_each(count, noun, count if texts is None else len(texts), "id")

    counts = np.ones(len(given), dtype=bool)
    if given.values.dtype != object and given.one_hot_width is None:
        counts = ~np.isin(given.values, ignored)
        if given.missing is not None:
            counts |= given.missing
    examples = np.flatnonzero(counts)
    items = Items(counts.reshape(count, -1).sum(1), texts, are_sequences)
    return Batch(items, matrix if counts.all() else _rows_of(matrix, examples), given, examples)


def _check_sequences(shape: tuple[int, ...], labels: Any) -> None:
    found = tuple(labels.shape) if hasattr(labels, "reshape") else None
    if found != shape[:-1]:
        given = f"are a {type(labels).__name__}" if found is None else f"have shape {found}"
        raise InputError(
            f"The scores have shape {shape}, and the labels {given}. Give the labels as an array or a tensor "
            f"of shape {shape[:-1]}. The classes come last: if yours come second, use scores.movedim(1, -1)."
        )


def _check_one_each(count: int, noun: str, given: int, what: str) -> None:
    if given != count:
        raise InputError(
            f"The batch has {counted(count, noun)} and {counted(given, what)}. Give one for each {noun}."
        )


def _rows_of(scores: Scores, rows: Indices) -> Scores:
    """They stay on their device, and are copied only as they are read."""

    def read(start: int, stop: int) -> Tensor:
        wanted = rows[start:stop]
        return scores.read(int(wanted[0]), int(wanted[-1]) + 1)[wanted - wanted[0]]

    return Scores((len(rows), scores.shape[1]), read, warnings=scores.warnings, reading=scores.reading)


def _agreed_ids(*sources: Sequence[str] | None) -> tuple[str, ...] | None:
    """The scores and the labels may bring ids of their own. Rows are paired by position all the same."""
    given = [tuple(ids) for ids in sources if ids is not None]
    if any(other != given[0] for other in given):
        raise InputError(
            "The batch's scores, labels and `ids` name different examples, or the same in another order. "
            "Put them in one order, or give plain arrays."
        )
    return given[0] if given else None


def _as_ids(ids: Any) -> list[str]:
    values = ids.tolist() if hasattr(ids, "tolist") else ids
    if not isinstance(values, list | tuple | range) or not all(
        isinstance(value, str | int | np.integer | os.PathLike) for value in values
    ):
        raise InputError("`ids` is a flat list, with a text or a whole number for each row.")
    return [str(value) for value in values]
