"""Scores that list only some classes for each example, kept sparse until rows are wanted."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from hierviz.core.arrays import Floats, Indices
from hierviz.errors import InputError, counted, quoted
from hierviz.io.formats.cells import NOTHING, Place, numbers_of, text_of, texts_of, without_decimals
from hierviz.io.formats.stored import is_list, objects
from hierviz.io.records import Scores

NO_ANSWER = "\0no answer"
"""In place of a class, for an example that the model left at the root."""


def sparse_scores(rows: Indices, classes: NDArray[Any], values: Floats, count: int, place: Place) -> Scores:
    """From entries, each with its row among `count`, its class and its value. A row with none has failed.

    `place` says where an entry stands in the file.
    """
    codes, names = pd.factorize(objects(texts_of(classes)))
    is_silent = (names == NO_ANSWER)[codes]
    failed = np.bincount(rows[is_silent], minlength=count) == 0
    is_blank = np.array([name.casefold() in NOTHING for name in names], dtype=bool)[codes]
    is_nameless = (names == "")[codes]
    # Short lists are padded with empty cells, or with no class and a score of 0.
    kept = np.flatnonzero(~(is_blank & np.isnan(values)) & ~(is_nameless & (values == 0)) & ~is_silent)
    if len(kept) == 0:
        raise InputError("No example has any scores. Check that the model ran.")
    odd = kept[is_nameless[kept] | np.isnan(values[kept])]
    if len(odd):
        name = names[codes[odd[0]]]
        problem = f"The class {quoted(name)} has no score" if name else "A score has no class"
        raise InputError(f"{problem} in {place(int(odd[0]))}. Fill it in, or remove the entry.")

    kept = kept[np.argsort(rows[kept], kind="stable")]
    columns, used = pd.factorize(codes[kept])
    rows, values, width = rows[kept], values[kept], len(used)
    repeated = pd.Index(rows * width + columns).duplicated()
    if repeated.any():
        entry = int(kept[repeated.argmax()])
        raise InputError(
            f"The class {quoted(names[codes[entry]])} is listed again for the same example in "
            f"{place(entry)}. Give each example its own id, which may be stated to be in several columns, "
            "and each model its own file."
        )
    offsets = np.searchsorted(rows, np.arange(count + 1))

    def read(start: int, stop: int) -> Tensor:
        stop = min(stop, count)
        dense = np.zeros((stop - start, width))
        entries = slice(offsets[start], offsets[stop])
        dense[rows[entries] - start, columns[entries]] = values[entries]
        return torch.from_numpy(dense)

    failed &= np.diff(offsets) == 0
    mentioned = tuple(without_decimals(names[used].tolist()))
    return Scores(
        (count, width),
        read,
        classes=mentioned,
        top_k=True,
        list_lengths=np.bincount(rows[values != 0], minlength=count),
        failed=failed if failed.any() else None,
    )


def listed_scores(classes: NDArray[Any], values: NDArray[Any], place: Place) -> Scores:
    """From a list of classes and a list of scores for each example."""
    (class_counts, names), (counts, numbers) = _flattened(classes), _flattened(values)
    if len(uneven := np.flatnonzero(class_counts != counts)):
        row = int(uneven[0])
        raise InputError(
            f"There are {counted(class_counts[row], 'class', 'classes')} but {counted(counts[row], 'score')} "
            f"in {place(row)}. Give one score for each class."
        )
    rows = np.repeat(np.arange(len(counts)), counts)

    def entry_place(entry: int) -> str:
        return place(int(rows[entry]))

    return sparse_scores(rows, names, numbers_of(numbers, entry_place), len(counts), entry_place)


def _flattened(cells: NDArray[Any]) -> tuple[Indices, NDArray[Any]]:
    if cells.ndim == 2:
        return np.full(len(cells), cells.shape[1]), cells.ravel()
    lists = list(map(_items_in, cells))
    return np.array(list(map(len, lists))), objects(list(chain.from_iterable(lists)))


def _items_in(cell: Any) -> Sequence[Any]:
    if is_list(cell):
        return cell
    return [cell] if text_of(cell) else []
