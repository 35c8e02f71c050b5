"""JSON, and the same lists and dicts in Python, as arrays or as a grid."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from hierviz.errors import InputError, quoted, some_of
from hierviz.io.formats.cells import text_of
from hierviz.io.formats.grid import Grid
from hierviz.io.formats.roles import Role, has_role, key_of
from hierviz.io.formats.stored import Arrays, are_plain, in_memory, is_list, objects
from hierviz.io.tables.binary import MAX_CELLS
from hierviz.io.text import parse_json, read_text

_MOST_NESTING = 4
_MOST_ARRAYS = 20
_LINES_SUFFIXES = {".jsonl", ".ndjson"}


class Document:
    """Parsed JSON, which each reader looks at in its own way."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def part(self, key: str | None) -> tuple["Document", str | None]:
        """What is under the key if that is more than an array, and the key if it is yet to be used."""
        inner = self.value.get(key) if isinstance(self.value, Mapping) and key is not None else None
        return (Document(inner), None) if isinstance(inner, Mapping) or _has_records(inner) else (self, key)

    def arranged(self, role: Role, chosen: str | None) -> Arrays | Grid:
        """A dict holds whole arrays if a key has the `role` or is `chosen`, and else an entry per id."""
        value = self.value
        if not isinstance(value, Mapping):
            if not is_list(value):
                raise InputError(
                    f"This holds only {quoted(value)}. Give a list with an entry for each example."
                )
            return _grid_of(value) if _has_records(value) else {"": in_memory(value)}
        if not value:
            raise InputError("The dict is empty. Give an entry for each example.")
        lists = {str(key): item for key, item in value.items() if _is_array(item)}
        if lists.keys() - {"index"} == {"columns", "data"}:
            return _split_grid(lists["columns"], lists["data"])
        named = {key for key in lists if key == chosen or has_role(key_of(key), role)}
        tables = [key for key, item in lists.items() if _has_records(item)]
        if len(tables) == 1 and not named.difference(tables):
            return _grid_of(lists[tables[0]])
        if len(tables) > 1 and (named or not all(item is None or is_list(item) for item in value.values())):
            raise InputError(
                f"There are several lists: {some_of(tables)}. Name one after the file: 'FILE:KEY'."
            )
        if named and len(lists) <= _MOST_ARRAYS:
            return {key: in_memory(item) for key, item in lists.items() if key not in tables}
        if _is_by_column(value):
            return Grid(list(map(str, value)), [objects(list(cells.values())) for cells in value.values()])
        return _grid_of(list(value.values()), ids=list(value))


def open_json(path: Path) -> Document:
    text = read_text(path)
    value = parse_json(text)
    is_one_line = not _LINES_SUFFIXES.isdisjoint(path.suffixes) and "\n" not in text.strip()
    return Document([value] if is_one_line else value)


def _is_array(value: object) -> bool:
    return is_list(value) or bool(getattr(value, "shape", ()))


def _has_records(value: Any) -> bool:
    """Whether this is a list of dicts, or a list of lists of them."""
    if not isinstance(value, list | tuple) or are_plain(value):
        return False
    firsts = (item[0] if isinstance(item, list | tuple) and item else item for item in value)
    return any(isinstance(first, Mapping) for first in firsts)


def _is_by_column(value: Mapping[Any, Any]) -> bool:
    """pandas writes {column: {row number: cell}}."""
    first = next(iter(value.values()))
    if not isinstance(first, Mapping) or list(map(str, first)) != list(map(str, range(len(first)))):
        return False
    return all(isinstance(cells, Mapping) and list(cells) == list(first) for cells in value.values())


def _split_grid(names: Any, rows: Any) -> Grid:
    """What pandas writes for orient="split"."""
    if not all(is_list(row) and len(row) == len(names) for row in rows):
        raise InputError("The rows under 'data' don't fit the 'columns'. Give each a value for every column.")
    return Grid(list(map(text_of, names)), [objects([row[n] for row in rows]) for n in range(len(names))])


def _grid_of(entries: Sequence[Any], ids: Sequence[object] | None = None) -> Grid:
    """An entry that is no dict stands in a column called "value"."""
    rows = [dict(_fields(entry, ())) for entry in entries]
    names = list(dict.fromkeys(name for row in rows for name in row))
    if len(names) * len(rows) > MAX_CELLS:
        raise InputError(
            f"The entries have {len(names):,} different keys, which makes more than {MAX_CELLS:,} cells. "
            "Give every entry the same keys."
        )
    columns = [objects([row.get(name) for row in rows]) for name in names]
    if ids is None:
        return Grid(names, columns)
    return Grid(["id", *names], [objects(ids), *columns], place=lambda row: f"the entry {quoted(ids[row])}")


def _fields(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, object]]:
    """Nested keys are joined by dots, and a list of dicts becomes a list for each of their keys."""
    if len(keys) > _MOST_NESTING:
        return
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _fields(item, (*keys, text_of(key)))
    elif isinstance(value, list | tuple) and value and all(isinstance(item, Mapping) for item in value):
        for key in dict.fromkeys(key for item in value for key in item):
            yield ".".join((*keys, text_of(key))), [item.get(key) for item in value]
    elif keys or not (value is None or (is_list(value) and len(value) == 0)):
        yield ".".join(keys) or "value", value.tolist() if hasattr(value, "detach") else value
