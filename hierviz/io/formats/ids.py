"""The ids by which the rows of different files are joined."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from numpy.typing import NDArray

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, quoted
from hierviz.io.formats.cells import Place, count_up, row_place, texts_of, without_decimals
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.naming import mostly_name_nodes
from hierviz.io.formats.roles import FILE, ID, ROW_NUMBER, TEXT, UNNAMED
from hierviz.io.formats.sources import all_or_none, array_beside
from hierviz.io.formats.stored import Arrays
from hierviz.io.formats.table import POSSIBLE_ID, SAMPLE_ROWS, Table

Ids = tuple[str, ...]


def assign_ids(table: Table, tree: Hierarchy) -> list[int]:
    """A column called id or the like; or else file names, row numbers, or a pandas index of text."""
    if table.choices.stated.id == () and (unused := table.with_role(ID, "numbers", "text")):
        table.choices.notes.append(
            f"The {table.title(unused[0])} was not used, since the reading states that there are no ids. "
            "State it as `id` to join rows by it, or to `ignore` it."
        )
    if table.choices.is_stated("id") or not table.has_header:
        return table.assign("id", table.roles.get("id", []))
    weaker = table.with_role(FILE, "text") + table.with_role(ROW_NUMBER, "numbers", "text")
    weaker = [n for n in weaker + table.with_role(UNNAMED, "text") if all(table.top(n, SAMPLE_ROWS))]
    # A "path" may be a class's, as in "bird > owl".
    weaker = [n for n in weaker if table.kind(n) == "numbers" or not mostly_name_nodes(tree, table.sample(n))]
    found = table.assign("id", (table.with_role(ID, "numbers", "text") or weaker)[:1])
    if not found and (possible := _possible_ids(table, tree)):
        # Whether these are ids shows only beside the other side's.
        table.roles[POSSIBLE_ID] = possible[:1]
        del table.choices.settled["id"]
    return found


def _possible_ids(table: Table, tree: Hierarchy) -> list[int]:
    """Columns of words that differ, such as "video_id", and an index that doesn't only count the rows."""
    texts = [n for n in table.free if table.kind(n) == "text" and not table.is_called(n, TEXT)]
    numbers = [n for n in table.free if table.words[n].endswith(" id") and table.kind(n) == "numbers"]
    possible = [n for n in texts if not mostly_name_nodes(tree, table.sample(n))] + numbers
    if table.index is not None:
        start = table.top(table.index, SAMPLE_ROWS)
        if not (count_up(start) and start == sorted(start, key=int)):
            possible.append(table.index)
    starts = {n: table.top(n, SAMPLE_ROWS) for n in possible}
    return [n for n, start in starts.items() if len(set(start)) == len(start)]


def possible_ids_in(table: Table) -> Ids | None:
    columns = [n for n in table.roles.get(POSSIBLE_ID, ()) if n not in table.roles["label"]]
    return tuple(table.texts(columns[0])) if columns else None


def ids_in(table: Table) -> Ids | None:
    """An id that stands in several columns has a space between its parts."""
    parts = [_ids_of(table.cells(column), table.place) for column in table.roles["id"]]
    if len(parts) == 1:
        return parts[0]
    return tuple(map(" ".join, zip(*parts, strict=True))) or None


def ids_beside(arrays: Arrays, name: str, choices: Choices) -> Ids | None:
    """The ids that were saved with the array `name`."""
    flat = {other: array for other, array in arrays.items() if len(array.shape) == 1}
    if (found := array_beside(flat, name, ID + FILE, choices, "id")) is None:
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


def joined_possible_ids(parts: Sequence[Ids | None]) -> Ids | None:
    return None if None in parts else tuple(chain.from_iterable(ids or () for ids in parts))
