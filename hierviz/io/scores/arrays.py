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
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.ids import check_same_rows, ids_beside
from hierviz.io.formats.memory import as_scores
from hierviz.io.formats.sources import array_beside, chosen_array, leave_out_unused_arrays
from hierviz.io.formats.stored import Arrays, Stored, as_array, is_list
from hierviz.io.label_values import labels_in_array
from hierviz.io.records import Scores
from hierviz.io.scores.top_k import listed_scores

# The first is what torch.topk calls them.
_TOP_CLASSES = (re.compile("(top|topk)?(indices|idx)"), *roles.PREDICTION, *roles.CLASS)
SCORE_ARRAY = (*roles.SCORE, *roles.PREDICTION, re.compile("(top|topk)?values"))


def dense_scores(matrix: Stored, failed: Flags | None = None) -> Scores:
    if not matrix.is_matrix or 0 in matrix.shape:
        raise InputError(
            f"The scores are {matrix.description}. Give numbers, with a row for each example and a column "
            "for each class."
        )

    rows, width = matrix.shape

    def read(start: int, stop: int) -> Tensor:
        stop = min(stop, rows)
        return as_scores(matrix.read(start, stop)) if start < stop else torch.empty((0, width))

    return Scores((rows, width), read, failed=failed if failed is not None and failed.any() else None)


def scores_in_arrays(arrays: Arrays, tree: Hierarchy, key: str | None, choices: Choices) -> Scores:
    matrices = [name for name, array in arrays.items() if array.is_matrix]
    floats = [name for name in matrices if arrays[name].kind == "f"]
    name = chosen_array(arrays, key, SCORE_ARRAY, floats or matrices, "scores", choices)
    scores = dense_scores(arrays[name])
    listed = array_beside(_listing_classes(arrays, name), name, _TOP_CLASSES, choices, "prediction")
    if listed is not None:
        scores = listed_scores(arrays[listed].whole(), arrays[name].whole(), row_place)
    else:
        scores = replace(scores, classes=_classes_beside(arrays, name, choices))
    rest = {other: array for other, array in arrays.items() if other != listed}
    return with_rows_beside(scores, rest, name, tree, choices)


def with_rows_beside(scores: Scores, arrays: Arrays, name: str, tree: Hierarchy, choices: Choices) -> Scores:
    """With the ids and labels that were saved beside the array `name`."""
    rest = {k: array for k, array in arrays.items() if not roles.is_called(k, roles.CLASS_LIST)}
    ids, labels = ids_beside(arrays, name, choices), None
    if (found := array_beside(rest, name, roles.LABEL, choices, "label")) is not None:
        check_same_rows(arrays, name, found)
        labels = replace(
            labels_in_array(arrays[found], tree, choices.stated), ids=ids, reading=choices.stated
        )
    leave_out_unused_arrays(arrays, choices)
    return replace(scores, ids=ids, labels=labels)


def _listing_classes(arrays: Arrays, name: str) -> Arrays:
    """Those that could have the class of each score, if the rows list only some classes."""
    shape = arrays[name].shape

    def could(other: str, array: Stored) -> bool:
        last_word = other.rpartition("_")[2]
        if array.shape == shape[:1] and array.kind == "O":
            return roles.is_called(last_word, _TOP_CLASSES) and is_list(array.read(0, 1)[0])
        if array.shape != shape or array.kind in "fb":
            return False
        is_label = array.is_numeric and roles.is_called(last_word, roles.LABEL)
        return not (is_label and np.isin(as_array(array.read(0, 1)), (0, 1)).all())

    return {other: array for other, array in arrays.items() if could(other, array)}


def _classes_beside(arrays: Arrays, name: str, choices: Choices) -> tuple[str, ...] | None:
    if (found := array_beside(arrays, name, roles.CLASS_LIST, choices, "name")) is None:
        return None
    width = arrays[name].shape[1]
    if arrays[found].shape != (width,):
        raise InputError(
            f"The array {quoted(name)} has {counted(width, 'column')}, but {quoted(found)} is "
            f"{arrays[found].description}. Save one class for each column. Labels go under 'labels'."
        )
    classes = tuple(texts_of(arrays[found].whole()))
    return None if classes == tuple(map(str, range(width))) else classes
