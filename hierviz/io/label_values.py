"""From cells, or rows of zeros and ones, to labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.reading import Reading
from hierviz.errors import InputError, quoted
from hierviz.io.formats.cells import NOTHING, Place, number_in, row_place, text_of, texts_of, whole_number_in
from hierviz.io.formats.naming import names_node
from hierviz.io.formats.stored import Stored, are_plain, as_array, is_list, objects
from hierviz.io.formats.streams import rows_per_block
from hierviz.io.formats.table import Table
from hierviz.io.records import Labels

_LARGEST = 10**18


def labels_in_array(array: Stored, tree: Hierarchy, stated: Reading) -> Labels:
    if len(array.shape) not in (1, 2) or 0 in array.shape or array.kind not in "biufOUST":
        raise InputError(
            f"The labels are {array.description}. Give a number, a name or a one-hot row for each example."
        )
    if array.shape[1:] in ((), (1,)):
        return _of_cells(array.whole().ravel(), tree, stated, True, row_place)
    if array.is_numeric:
        return one_hot_labels(array, row_place)
    return _of_cells(objects(array.whole().tolist()), tree, stated, True, row_place)


def labels_in_columns(table: Table, columns: Sequence[int], tree: Hierarchy) -> Labels:
    """Several columns are the ranks of a path."""
    stated, cells = table.choices.stated, table.cells(columns[0])
    if len(columns) > 1:
        cells = objects(paths_in(table, columns))
    elif table.kind(columns[0]) == "lists" and not any(
        is_list(c) and len(c) and isinstance(c[0], str) for c in cells
    ):
        rows = table.lists(columns[0]).values
        return (
            labels_in_array(rows, tree, stated) if rows.shape[1] == 1 else one_hot_labels(rows, table.place)
        )
    return _of_cells(cells, tree, stated, table.has_types, table.place)


def paths_in(table: Table, ranks: Sequence[int]) -> list[str]:
    empty = NOTHING.union(text.casefold() for text in table.choices.stated.missing or ())
    rows = zip(*map(table.texts, ranks), strict=True)
    return [" > ".join(step for step in row if step.casefold() not in empty) for row in rows]


def one_hot_labels(matrix: Stored, place: Place) -> Labels:
    """A row with no 1 has no label."""
    rows, width = matrix.shape
    values, missing = np.empty(rows, dtype=np.int64), np.empty(rows, dtype=bool)
    step = rows_per_block(8 * width)
    for start in range(0, rows, step):
        block = as_array(matrix.read(start, min(start + step, rows)))
        ones = block == 1
        counts = ones.sum(axis=1)
        wrong = (counts > 1) | ~(ones | (block == 0) | np.isnan(block)).all(axis=1)
        if wrong.any():
            raise InputError(
                f"The labels have {width:,} columns, but {place(start + int(wrong.argmax()))} is not "
                "one-hot: a single 1 among zeros. Give one label for each example, and join batches "
                "into one array. Give the levels of a path as text."
            )
        values[start : start + step], missing[start : start + step] = ones.argmax(axis=1), counts == 0
    return Labels(values, missing if missing.any() else None, one_hot_width=width)


def _of_cells(cells: NDArray[Any], tree: Hierarchy, stated: Reading, has_types: bool, place: Place) -> Labels:
    no_label = {whole_number_in(text) or text for text in stated.missing or ()}
    if cells.dtype.kind in "biuf":
        return _of_numbers(cells, [n for n in map(number_in, stated.missing or ()) if n is not None], place)
    # Each different text is looked at once.
    if all_text := are_plain(listed := cells.tolist(), {str}):
        codes, distinct = pd.factorize(objects(listed))
        tidied, texts = pd.factorize(objects(texts_of(distinct)))
        codes = tidied[codes]
    else:
        cells = objects([_as_path(cell, row, place) for row, cell in enumerate(listed)])
        codes, texts = pd.factorize(objects(texts_of(cells)))
    is_blank = np.array([text.casefold() in NOTHING and not names_node(tree, text) for text in texts])
    if no_label:
        is_blank |= [(whole_number_in(text) or text) in no_label for text in texts]
    missing = is_blank[codes]
    numbers = [0 if blank else whole_number_in(text) for text, blank in zip(texts, is_blank, strict=True)]

    if has_types:
        is_text = np.full(len(cells), all_text or [isinstance(cell, str | bytes) for cell in cells])
        are_numbers = not is_text[~missing].any()
        odd = np.array([number is None for number in numbers])[codes] if are_numbers else ~is_text & ~missing
    else:
        # "1.0" may be an id, beside "1.1".
        are_numbers = None not in numbers and not any("." in t and tree.lookup.identify(t) for t in texts)
        odd = np.zeros(len(cells), dtype=bool) if are_numbers else _mistyped(texts, numbers, codes, tree)
    if odd.any():
        raise _odd_label(cells[odd.argmax()], place(int(odd.argmax())))
    values = np.array(numbers, dtype=np.int64) if are_numbers else np.asarray(texts, dtype=object)
    return Labels(values[codes], missing if missing.any() else None)


def _as_path(cell: Any, row: int, place: Place) -> Any:
    """["bird", "owl"] is the path to a node."""
    if not is_list(cell):
        return cell
    if not all(isinstance(step, str | None) for step in cell):
        raise _odd_label(cell, place(row))
    return " > ".join(filter(None, map(text_of, cell)))


def _mistyped(
    texts: NDArray[Any], numbers: list[int | None], codes: NDArray[Any], tree: Hierarchy
) -> NDArray[np.bool_]:
    """Among whole numbers, a slip such as "1O" would turn all the others into names."""
    is_word = np.array([number is None for number in numbers])
    is_number = ~is_word & np.array([text.casefold() not in NOTHING for text in texts])
    if is_word[codes].sum() > is_number[codes].sum():
        return np.zeros(len(codes), dtype=bool)
    is_known = np.array([(text.isascii() and text.isdecimal()) or names_node(tree, text) for text in texts])
    return np.asarray((is_word & ~is_known)[codes])


def _of_numbers(numbers: NDArray[Any], no_label: list[float], place: Place) -> Labels:
    exact = numbers.astype(np.float64)
    missing = np.isnan(exact) | np.isin(exact, no_label)
    if (odd := ~missing & ((exact != np.floor(exact)) | (np.abs(exact) >= _LARGEST))).any():
        raise _odd_label(numbers[odd.argmax()], place(int(odd.argmax())))
    return Labels(np.where(missing, 0, numbers).astype(np.int64), missing if missing.any() else None)


def _odd_label(cell: object, where: str) -> InputError:
    return InputError(
        f"The label in {where} is {quoted(cell)}. Give labels all as whole numbers, or all as text that "
        "names nodes. If that value means no label, state it as `missing`."
    )
