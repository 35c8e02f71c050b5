"""From whatever the user gave to the content of each of its parts."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import pandas as pd

from hierviz.errors import InputError, quoted, some_of
from hierviz.io.formats.documents import Document
from hierviz.io.formats.files import expand, split_key
from hierviz.io.formats.grid import FrameGrid
from hierviz.io.formats.known import Content, format_of
from hierviz.io.formats.roles import Role, key_of, with_role
from hierviz.io.formats.stored import Arrays, in_memory
from hierviz.io.text import naming

_T = TypeVar("_T")


@dataclass(frozen=True)
class Part:
    """One file, or one object in memory."""

    content: Content
    format: str = "array"
    path: Path | None = None
    key: str | None = None
    """The array or column that the user chose, as in "outputs.npz:logits"."""


def blaming(path: Path | None) -> AbstractContextManager[None]:
    return nullcontext() if path is None else naming(path)


def read_parts(sources: Sequence[object], read: Callable[[Part], _T]) -> list[tuple[str, _T]]:
    """What `read` makes of each part, with a name for the part. Errors name their file."""
    results: list[tuple[str, _T]] = []
    for source in sources:
        for part in _files(source) if isinstance(source, str | os.PathLike) else [_in_memory(source)]:
            with blaming(part.path):
                results.append((part.path.name if part.path else f"part {len(results)}", read(part)))
    return results


def as_sources(source: object) -> Sequence[object]:
    """A list of Path objects is a list of shards. A list of strings is data."""
    if isinstance(source, list | tuple) and source and all(isinstance(item, os.PathLike) for item in source):
        return source
    return [source]


def _files(source: str | os.PathLike[str]) -> Iterator[Part]:
    _, key = split_key(source)
    for path in expand(source):
        with naming(path):
            known = format_of(path)
            content = known.open(path)
        content, unused_key = content.part(key) if isinstance(content, Document) else (content, key)
        yield Part(content, known.name, path, unused_key)


def _in_memory(source: object) -> Part:
    if isinstance(source, pd.Series):
        source = source.to_frame("value")
    if isinstance(source, pd.DataFrame):
        return Part(FrameGrid(source), "table")
    if isinstance(source, set | frozenset):
        raise InputError("A set has no order. Give a list.")
    if isinstance(source, Iterator | range | Set | type({}.values())):
        source = list(source)
    # Named tuples, as from torch.topk and Hugging Face's Trainer.predict.
    if isinstance(source, tuple) and hasattr(source, "__match_args__"):
        source = dict(zip(source.__match_args__, source, strict=True))
    if isinstance(source, Mapping | list | tuple):
        return Part(Document(source))
    return Part({"": in_memory(source)})


def chosen_array(arrays: Arrays, key: str | None, role: Role, fitting: Sequence[str], what: str) -> str:
    """The array that the user chose, or else the only one with a telling name, or of a `fitting` shape."""
    names = list(arrays)
    if key is not None and key not in arrays:
        there = "one array, with no name" if names == [""] else some_of(names, 20) or "none"
        raise InputError(f"There is no array {quoted(key)}. The file has {there}.")
    if key is not None or len(names) == 1:
        return names[0] if key is None else key
    telling = [fitting[n] for n in with_role([key_of(name) for name in fitting], role)]
    if len(candidates := telling or fitting) == 1:
        return candidates[0]
    if not names:
        raise InputError(f"There is no array in this. Save the {what} as a tensor or an array.")
    raise InputError(
        f"It is not clear which array holds the {what}: {some_of(candidates or names, 20)}. "
        f"Name one after the file, as in 'FILE:{(candidates or names)[0]}'."
    )


def array_beside(arrays: Arrays, name: str, role: Role) -> str | None:
    """The array with this role that goes with `name`: for "val_logits", "val_labels" or else "labels"."""
    others = [other for other in arrays if other != name and arrays[other].shape]
    prefix = name[: max(name.rfind("_"), name.rfind(".")) + 1]
    for start in (prefix, ""):
        group = [other for other in others if other.startswith(start)]
        if found := with_role([key_of(other.removeprefix(start)) for other in group], role):
            return group[found[0]]
    return None


def all_or_none(parts: Sequence[tuple[str, _T | None]], what: str) -> list[tuple[str, _T]]:
    """What every shard has, or nothing if none has it."""
    having = [(name, value) for name, value in parts if value is not None]
    if 0 < len(having) < len(parts):
        lacking = next(name for name, value in parts if value is None)
        raise InputError(f"{having[0][0]} has {what}, but {lacking} has none. Save every shard the same way.")
    return having
