"""A project's folder: which files its entries stand for, and whether they may be read."""

import os
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from hierviz.errors import InputError, quoted
from hierviz.io.files import expand
from hierviz.io.text import FilePath
from hierviz.project.locations import MANIFEST, absolute, with_home

_WILDCARD = re.compile(r"[*?[]")

Stamp = tuple[tuple[str, int, int, int], ...]


@dataclass(frozen=True)
class Folder:
    path: Path
    readable: tuple[Path, ...] | None = None
    """The only folders besides this one whose files may be read. None sets no limit."""

    @classmethod
    def at(cls, path: FilePath, readable: Iterable[FilePath] | None = None) -> "Folder":
        """From the path of the folder, or of its hierviz.toml."""
        real = absolute(path).resolve()
        limits = None if readable is None else tuple(map(absolute, readable))
        return cls(real.parent if real.name == MANIFEST else real, limits)

    def locate(self, entry: str) -> Path:
        """An entry's path, folder or glob, as the readers take it."""
        located = self.locate_start(entry)
        if self.readable is not None:
            self.check_may_read(expand(located), entry)
        return located

    def check_may_read(self, paths: Iterable[Path], entry: str) -> None:
        """The error names the entry, and never what it matched: that name is itself off limits."""
        if self.readable is not None and not all(map(self._may_read, paths)):
            raise _outside(entry)

    def locate_start(self, entry: str) -> Path:
        """Checks only the part before any wildcard. It lists nothing, so errors don't tell what exists."""
        path = with_home(entry)
        fixed = list(takewhile(lambda part: not _WILDCARD.search(part), path.parts))
        climbs_later = ".." in path.parts[len(fixed) :]
        if self.readable is not None and (climbs_later or not self._may_read(self.path.joinpath(*fixed))):
            raise _outside(entry)
        return self.path / path

    def also_reading(self, path: Path) -> "Folder":
        return self if self.readable is None else replace(self, readable=(*self.readable, path))

    def locate_if_set(self, entry: str | None) -> Path | None:
        return None if entry is None else self.locate(entry)

    def _may_read(self, path: Path) -> bool:
        try:
            real = path.resolve()
        except (OSError, RuntimeError, ValueError):
            return False
        return any(real.is_relative_to(root.resolve()) for root in (self.path, *(self.readable or ())))

    def entry_for(self, path: Path) -> str:
        """How a path is written in hierviz.toml: relative, unless it is on another drive."""
        try:
            return Path(os.path.relpath(path.parent.resolve() / path.name, self.path)).as_posix()
        except ValueError:
            return path.as_posix()

    def stamp(self, entries: Iterable[str | None]) -> Stamp:
        """Changes whenever one of the files that the entries stand for does."""
        files = [file for entry in entries if entry is not None for file in expand(self.locate(entry))]
        try:
            found = [(str(file), _settled(file)) for file in files]
        except OSError as error:
            raise InputError(f"{error.filename} can't be read: {error.strerror}.") from None
        return tuple((name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in found)


def _settled(file: Path) -> os.stat_result:
    """Waits out the tick of the file system's clock, within which a file could change and keep its times."""
    status = file.stat()
    # Times in whole seconds may go in steps of two.
    tick = 0.02 if status.st_mtime_ns % 10**9 else 2
    if 0 <= (age := time.time() - status.st_mtime) < tick:
        time.sleep(tick - age)
        return file.stat()
    return status


def _outside(entry: str) -> InputError:
    return InputError(
        f"{quoted(entry)} is outside the folders that this server may read. Upload the file, "
        "or start the server with --allow and its folder."
    )
