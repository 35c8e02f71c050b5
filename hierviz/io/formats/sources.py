"""From whatever the user gave to the content of each of its parts."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.reading import Reading
from hierviz.errors import InputError, quoted, some_of
from hierviz.io.formats.arranging import arranged, under_key
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.documents import Document, document_in
from hierviz.io.formats.files import expand, split_key
from hierviz.io.formats.known import kind_of, open_file
from hierviz.io.formats.memory import FrameTable, in_memory
from hierviz.io.formats.parquet import ParquetTable
from hierviz.io.formats.roles import Role, key_of, with_role
from hierviz.io.formats.sheets import Sheet
from hierviz.io.formats.stored import Arrays
from hierviz.io.formats.table import Table
from hierviz.io.stating import unwrapped
from hierviz.io.text import naming_file

_T = TypeVar("_T")


@dataclass(frozen=True)
class Part:
    """One file, or one object in memory."""

    content: Arrays | Table | Sheet | Document
    choices: Choices
    path: Path | None = None
    key: str | None = None
    """The array or column that the user chose, as in "outputs.npz:logits"."""

    def key_for(self, role: str) -> str | None:
        """The key, or else the one name that is stated for the role, which may be an array's."""
        named: Sequence[Any] = getattr(self.choices.stated, role) or ()
        is_one_name = len(named) == 1 and isinstance(named[0], str)
        return self.key or (named[0] if is_one_name else None)

    def arranged(self, role: Role, split: Callable[[Sheet], Table]) -> tuple[Arrays | Table, Choices]:
        """`role` has the names under which a dict would hold a whole array, and `split` reads text."""
        content = self.content
        if isinstance(content, Document):
            streamed = content.streamed()
            content = arranged(content.value, role, self.key, self.choices) if streamed is None else streamed
        if isinstance(content, Sheet):
            content = split(content)
        if not isinstance(content, Table):
            return content, self.choices
        content.check_has_rows()
        content.check_row_lengths()
        return content, content.choices


def read_parts(
    sources: Sequence[object], tree: Hierarchy, read: Callable[[Part], _T], stated: Reading
) -> list[tuple[str, _T]]:
    """What `read` makes of each part, with a name for the part. Errors name their file."""
    results: list[tuple[str, _T]] = []
    for part in (part for source in sources for part in parts_of(source, tree, stated)):
        with naming_file(part.path):
            results.append((part.path.name if part.path else f"part {len(results)}", read(part)))
    return results


def read_shards(source: object, tree: Hierarchy, read: Callable[[Part], _T]) -> list[tuple[str, _T]]:
    """A list of Path objects is a list of shards. A list of strings is data."""
    given, stated = unwrapped(source)
    is_list_of_paths = isinstance(given, list | tuple) and all(isinstance(one, os.PathLike) for one in given)
    return read_parts(given if is_list_of_paths and given else [given], tree, read, stated)


def parts_of(source: object, tree: Hierarchy, stated: Reading) -> Iterator[Part]:
    if not isinstance(source, str | os.PathLike):
        choices = Choices(stated)
        yield _keyed(_in_memory(source, choices), choices, None, None)
        return
    paths, is_first = expand(source), True
    for path in paths:
        choices = Choices(stated)
        with naming_file(path):
            content = open_file(path, kind_of(path), choices, tree)
            document = document_in(content) if isinstance(content, Sheet) else None
            # Spark writes a file for a partition that has no rows.
            is_empty = isinstance(content, ParquetTable) and len(content) == 0
            if is_empty and not (is_first and path == paths[-1]):
                continue
            part = _keyed(document or content, choices, path, split_key(source)[1])
        is_first = False
        yield part


def _keyed(
    content: Arrays | Table | Sheet | Document, choices: Choices, path: Path | None, key: str | None
) -> Part:
    # In a workbook, the stated key has chosen the sheet.
    key = key or (None if isinstance(content, Table) else choices.stated.key)
    if isinstance(content, Document) and key is not None and content.streamed() is None:
        inner = under_key(content.value, key)
        if inner is not None:
            choices.settled["key"] = key
            return Part(Document(inner), choices, path)
    return Part(content, choices, path, key)


def _in_memory(source: object, choices: Choices) -> Arrays | Table | Document:
    if isinstance(source, pd.Series):
        source = source.to_frame("value")
    if isinstance(source, pd.DataFrame):
        return FrameTable(source, choices)
    if isinstance(source, set | frozenset):
        raise InputError("A set has no order. Give a list.")
    if isinstance(source, Iterator | range | Set | type({}.values())):
        source = list(source)
    # Named tuples, as from torch.topk and Hugging Face's Trainer.predict.
    if isinstance(source, tuple) and hasattr(source, "__match_args__"):
        source = dict(zip(source.__match_args__, source, strict=True))
    return Document(source) if isinstance(source, Mapping | list | tuple) else {"": in_memory(source)}


def chosen_array(
    arrays: Arrays, key: str | None, role: Role, fitting: Sequence[str], what: str, choices: Choices
) -> str:
    """The array that the user chose, or else the only one with a telling name, or of a `fitting` shape."""
    names = list(arrays)
    if key is not None:
        candidates: Sequence[str] = [_existing(arrays, key)]
    elif not names:
        raise InputError(f"There is no array in this. Save the {what} as a tensor or an array.")
    elif len(names) == 1:
        candidates = names
    else:
        candidates = [fitting[n] for n in with_role(list(map(key_of, fitting)), role)] or fitting
    if len(candidates) != 1:
        raise InputError(
            f"It is not clear which array holds the {what}: {some_of(candidates or names, 20)}. "
            f"Name one after the file, as in 'FILE:{(candidates or names)[0]}'."
        )
    if candidates[0]:
        choices.settled["key"] = candidates[0]
    return candidates[0]


def _existing(arrays: Arrays, key: object) -> str:
    if key not in arrays:
        there = "one array, with no name" if list(arrays) == [""] else some_of(arrays, 20) or "none"
        raise InputError(f"There is no array {quoted(key)}. The file has {there}.")
    return str(key)


def array_beside(arrays: Arrays, name: str, role: Role, choices: Choices, setting: str) -> str | None:
    """The array with this role that goes with `name`: for "val_logits", "val_labels" or else "labels"."""
    if not name:
        return None
    others = [other for other in arrays if other != name and arrays[other].shape]
    found, prefix = [], name[: max(name.rfind("_"), name.rfind(".")) + 1]
    for start in (prefix, ""):
        group = [other for other in others if other.startswith(start)]
        found += [group[n] for n in with_role([key_of(other.removeprefix(start)) for other in group], role)]
    chosen = choices.settle(setting, lambda: tuple(found[:1]))
    return _existing(arrays, chosen[0]) if chosen else None


def leave_out_unused_arrays(arrays: Arrays, choices: Choices) -> None:
    with_roles = (names for names in choices.settled.values() if isinstance(names, tuple))
    used = {"", choices.settled.get("key")}.union(*with_roles)
    choices.left_out += [f"array {quoted(name)}" for name in arrays if name not in used]


def all_or_none(parts: Sequence[tuple[str, _T | None]], what: str) -> list[tuple[str, _T]]:
    """What every shard has, or nothing if none has it."""
    having = [(name, value) for name, value in parts if value is not None]
    if 0 < len(having) < len(parts):
        lacking = next(name for name, value in parts if value is None)
        raise InputError(f"{having[0][0]} has {what}, but {lacking} has none. Save every shard the same way.")
    return having
