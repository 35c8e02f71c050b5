"""The files that a path, a folder or a glob stands for."""

import glob
import os
import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from hierviz.errors import InputError, some_of
from hierviz.io.formats.known import SUFFIXES
from hierviz.io.text import FilePath, with_home

_KEYED = re.compile(r"(.{2,}):([^:/\\]+)", re.DOTALL)
_WILDCARD = re.compile(r"[*?[]")
# Hidden files, Spark's _SUCCESS and Excel's lock files.
_NOT_DATA = (".", "_", "~$")


def split_key(source: FilePath) -> tuple[Path, str | None]:
    """The path and the key in "outputs.npz:logits". A file that has the colon in its name has no key."""
    text = os.fspath(source)
    if not text.strip():
        raise InputError("The path is empty. Give a file, a folder or a glob.")
    path = with_home(text)
    keyed = _KEYED.fullmatch(text)
    if not keyed or _exists(path) or _matches(path):
        return path, None
    return with_home(keyed[1]), keyed[2]


def expand(source: FilePath) -> list[Path]:
    """The files, at least one, in natural order: part2 comes before part10.

    A folder stands for the data files directly in it, which must all have the same ending.
    """
    path, _ = split_key(source)
    if not _exists(path):
        if files := _matches(path):
            return in_natural_order(files)
        problem = "No file matches" if _WILDCARD.search(str(path)) else "There is no file"
        raise InputError(f"{problem} {path}. Check the path.")
    if path.is_dir():
        return in_natural_order(_shards_in(path))
    if not path.is_file():
        raise InputError(f"{path} is a pipe or a device. Save its content in a file, and give that.")
    return [path]


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: ([_natural(part) for part in path.parts], path.parts))


def _natural(name: str) -> list[str | int]:
    pieces = re.split(r"([0-9]+)", name.casefold())
    return [int(piece) if number % 2 else piece for number, piece in enumerate(pieces)]


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:
        return False


def _matches(pattern: Path) -> list[Path]:
    if not _WILDCARD.search(str(pattern)) or "\0" in str(pattern):
        return []
    # Brackets in the name of a folder that exists are no pattern.
    folder = next((parent for parent in pattern.parents if _exists(parent)), Path(pattern.anchor))
    names = glob.glob(str(pattern.relative_to(folder)), root_dir=folder, recursive=True)  # noqa: PTH207
    return [folder / name for name in names if (folder / name).is_file()]


def _files_in(folder: Path) -> list[Path]:
    """Also those in partitions, which are folders with names such as "site=north"."""
    entries = [entry for entry in folder.iterdir() if not entry.name.startswith(_NOT_DATA)]
    partitions = (
        entry for entry in entries if "=" in entry.name and entry.is_dir() and not entry.is_symlink()
    )
    return [*filter(Path.is_file, entries), *chain.from_iterable(map(_files_in, partitions))]


def _shards_in(folder: Path) -> list[Path]:
    try:
        files = _files_in(folder)
    except OSError as error:
        raise InputError(f"The folder {folder} can't be read: {error.strerror}.") from None
    shards = [file for file in files if file.suffix.lower() in SUFFIXES]
    suffixes = sorted({file.suffix.lower() for file in shards})
    if not shards:
        raise InputError(f"The folder {folder} has no file that ends in {', '.join(SUFFIXES)}.")
    if len(suffixes) > 1:
        commonest = max(suffixes, key=[file.suffix.lower() for file in shards].count)
        raise InputError(
            f"The folder {folder} has files of several kinds: {some_of(suffixes)}. "
            f"Choose with a glob, such as '{folder / ('*' + commonest)}'."
        )
    return shards
