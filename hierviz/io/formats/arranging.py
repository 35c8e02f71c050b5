"""Lists and dicts that hold something for each example, as arrays or as a table."""

from collections.abc import Mapping
from typing import Any

from hierviz.errors import InputError, quoted, some_of
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.documents import table_of_frame, table_of_records
from hierviz.io.formats.memory import in_memory
from hierviz.io.formats.roles import Role, is_called
from hierviz.io.formats.stored import Arrays, are_plain, is_list
from hierviz.io.formats.table import Table

_MOST_ARRAYS = 20
_RESULTS = ("results", "predictions", "outputs", "data")


def under_key(value: Any, key: str) -> Any:
    """What is under the key, if that is more than an array."""
    inner = value.get(key) if isinstance(value, Mapping) else None
    return inner if isinstance(inner, Mapping) or _has_records(inner) else None


def holds_only_columns(value: Any) -> bool:
    """Whether this is a dict of lists or arrays, none of which holds dicts."""
    return isinstance(value, Mapping) and all(
        _is_array(item) and not _has_records(item) for item in value.values()
    )


def arranged(value: Any, role: Role, chosen: str | None, choices: Choices) -> Arrays | Table:
    """A dict holds whole arrays if a key has the `role` or is `chosen`, and else an entry for each id."""
    if not isinstance(value, Mapping):
        if not is_list(value):
            raise InputError(f"This holds only {quoted(value)}. Give a list with an entry for each example.")
        return table_of_records(value, choices) if _has_records(value) else {"": in_memory(value)}
    if not value:
        raise InputError("The dict is empty. Give an entry for each example.")
    lists = {str(key): item for key, item in value.items() if _is_array(item)}
    named = {key for key in lists if key == chosen or is_called(key, role)}
    frame = None if named else table_of_frame(value, choices)
    if frame is not None:
        return frame
    tables = [key for key, item in lists.items() if _has_records(item)]
    inner = tables or [key for key in _RESULTS if isinstance(value.get(key), Mapping)]
    if len(inner) == 1 and not named.difference(inner):
        choices.settled["key"] = inner[0]
        choices.left_out += [f"key {quoted(key)}" for key in value if str(key) != inner[0]]
        return arranged(lists[inner[0]] if tables else value[inner[0]], role, chosen, choices)
    if len(tables) > 1 and (named or not all(item is None or is_list(item) for item in value.values())):
        raise InputError(f"There are several lists: {some_of(tables)}. Name one after the file: 'FILE:KEY'.")
    if named and len(lists) <= _MOST_ARRAYS:
        return {key: in_memory(item) for key, item in lists.items() if key not in tables}
    return table_of_records(list(value.values()), choices, ids=list(value))


def _is_array(item: Any) -> bool:
    return is_list(item) or len(getattr(item, "shape", ())) > 0


def _has_records(value: Any) -> bool:
    """Whether this is a list of dicts, or a list of lists of them."""
    if not isinstance(value, list | tuple) or are_plain(value):
        return False
    firsts = (item[0] if isinstance(item, list | tuple) and item else item for item in value)
    return any(isinstance(first, Mapping) for first in firsts)
