"""The ids by which the rows of different files are joined."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

from numpy.typing import NDArray

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, quoted
from hierviz.io.formats.cells import Place, row_place, texts_of, without_decimals
from hierviz.io.formats.grid import Grid
from hierviz.io.formats.naming import share_naming_nodes
from hierviz.io.formats.roles import FILE, ID, ROW_NUMBER, UNNAMED, with_role
from hierviz.io.formats.sources import all_or_none, array_beside
from hierviz.io.formats.stored import Arrays

Ids = tuple[str, ...]


def id_column(grid: Grid, tree: Hierarchy, taken: Collection[int] = ()) -> int | None:
    """A column called id or the like; or else file names, row numbers, or a pandas index of text."""
    free = sorted(set(grid.columns).difference(taken)) if grid.has_header else []
    for column in with_role(grid.keys, ID, free):
        if grid.kind(column) in ("numbers", "text"):
            return column
    for role, kinds in ((FILE, ["text"]), (ROW_NUMBER, ["numbers", "text"]), (UNNAMED, ["text"])):
        for column in with_role(grid.keys, role, free):
            if grid.kind(column) not in kinds or not all(grid.texts(column)):
                continue
            # A "path" may be a class's, as in "bird > owl".
            if grid.kind(column) == "numbers" or share_naming_nodes(tree, grid.sample(column)) < 0.5:
                return column
    return None


def ids_in_column(grid: Grid, column: int | None) -> Ids | None:
    return None if column is None else _ids_of(grid.cells(column), grid.place)


def ids_beside(arrays: Arrays, name: str) -> Ids | None:
    """The ids that were saved with the array `name`."""
    if (found := array_beside(arrays, name, ID + FILE)) is None or len(arrays[found].shape) != 1:
        return None
    check_same_rows(arrays, name, found)
    return _ids_of(arrays[found].whole(), row_place)


def check_same_rows(arrays: Arrays, name: str, other: str) -> None:
    rows, other_rows = arrays[name].shape[0], arrays[other].shape[0]
    if rows != other_rows:
        raise InputError(
            f"The array {quoted(name)} has {counted(rows, 'row')}, but {quoted(other)} has {other_rows:,}. "
            "Save both with a row for each example."
        )


def joined_ids(parts: Sequence[tuple[str, Ids | None]]) -> Ids | None:
    return tuple(chain.from_iterable(ids for _, ids in all_or_none(parts, "example ids"))) or None


def _ids_of(cells: NDArray[Any], place: Place) -> Ids:
    ids = texts_of(cells)
    if "" in ids:
        raise InputError(f"There is no example id in {place(ids.index(''))}. Fill it in, or remove the row.")
    return tuple(without_decimals(ids))
