"""Scores in an array, perhaps with labels, ids and classes in arrays beside it."""

import re
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from hierviz.core.arrays import Flags
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, quoted
from hierviz.io.formats import roles
from hierviz.io.formats.cells import row_place, texts_of
from hierviz.io.formats.ids import check_same_rows, ids_beside
from hierviz.io.formats.label_values import labels_in_array
from hierviz.io.formats.sources import array_beside, chosen_array
from hierviz.io.formats.stored import Arrays, Stored, as_scores, is_list
from hierviz.io.records import Scores
from hierviz.io.scores.top_k import listed_scores

# The first is what torch.topk calls them.
_TOP_CLASSES = (re.compile("(top|topk)?(indices|idx)"), *roles.PREDICTION, *roles.CLASS)
SCORE_ARRAY = (*roles.SCORE, *roles.PREDICTION, re.compile("(top|topk)?values"))


def dense_scores(matrix: Stored, failed: Flags | None = None) -> Scores:
    if len(matrix.shape) != 2 or 0 in matrix.shape or not matrix.is_numeric:
        raise InputError(
            f"The scores are {matrix.description}. Give numbers, with a row for each example and a column "
            "for each class."
        )

    def read(start: int, stop: int) -> Tensor:
        stop = min(stop, rows)
        return as_scores(matrix.read(start, stop)) if start < stop else torch.empty((0, width))

    rows, width = matrix.shape
    return Scores((rows, width), read, failed=failed if failed is not None and failed.any() else None)


def scores_in_arrays(arrays: Arrays, tree: Hierarchy, key: str | None) -> Scores:
    matrices = [name for name, array in arrays.items() if len(array.shape) == 2 and array.is_numeric]
    floats = [name for name in matrices if arrays[name].kind == "f"]
    name = chosen_array(arrays, key, SCORE_ARRAY, floats or matrices, "scores")
    scores = dense_scores(arrays[name])
    if (listed := _top_classes(arrays, name)) is not None:
        scores = listed_scores(arrays[listed].whole(), arrays[name].whole(), row_place)
    else:
        scores = replace(scores, classes=_classes_beside(arrays, name))

    rest = {other: array for other, array in arrays.items() if other != listed}
    rest = {other: array for other, array in rest.items() if not _lists_classes(other)}
    ids = ids_beside(arrays, name)
    if (found := array_beside(rest, name, roles.LABEL)) is None:
        return replace(scores, ids=ids)
    check_same_rows(arrays, name, found)
    return replace(scores, ids=ids, labels=replace(labels_in_array(arrays[found], tree), ids=ids))


def _lists_classes(name: str) -> bool:
    return roles.has_role(roles.key_of(name), roles.CLASS_LIST)


def _top_classes(arrays: Arrays, name: str) -> str | None:
    """The array with the class of each score, if the rows list only some classes."""
    shape = arrays[name].shape
    alike = {
        other: array
        for other, array in arrays.items()
        if array.shape == shape
        or (array.shape == shape[:1] and array.kind == "O" and is_list(array.read(0, 1)[0]))
    }
    if (found := array_beside(alike, name, _TOP_CLASSES)) is None or arrays[found].kind in "fb":
        return None
    is_one_hot = arrays[found].is_numeric and roles.has_role(roles.key_of(found), roles.LABEL)
    return (
        None if is_one_hot and np.isin(np.asarray(arrays[found].read(0, 1).tolist()), (0, 1)).all() else found
    )


def _classes_beside(arrays: Arrays, name: str) -> tuple[str, ...] | None:
    if (found := array_beside(arrays, name, roles.CLASS_LIST)) is None:
        return None
    width = arrays[name].shape[1]
    if arrays[found].shape != (width,):
        raise InputError(
            f"The array {quoted(name)} has {counted(width, 'column')}, but {quoted(found)} is "
            f"{arrays[found].description}. Save one class for each column. Labels go under 'labels'."
        )
    classes = tuple(texts_of(arrays[found].whole()))
    return None if classes == tuple(map(str, range(width))) else classes
