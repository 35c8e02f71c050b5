"""A project's folder: which files its entries stand for, whether they may be read, and what has been."""

import os
import re
import time
from collections import ChainMap
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from filecmp import cmp
from itertools import takewhile
from pathlib import Path
from typing import get_args

import msgspec

from hierviz.core.memo import Budget, Memo, tensor_bytes
from hierviz.core.reading import Reading
from hierviz.errors import InputError, quoted
from hierviz.io.formats.files import expand, split_key
from hierviz.io.stating import Stated
from hierviz.io.text import FilePath, read_text, with_home
from hierviz.project.locations import MANIFEST, absolute
from hierviz.project.manifest import FileKind, Manifest
from hierviz.project.manifest_file import manifest_in
from hierviz.project.staging import Staging

PLACES = ".hierviz.places"
"""Has the full path of each entry that leads out of the folder, for when the folder moves without them."""
_WILDCARD = re.compile(r"[*?[]")

FileStamp = tuple[str, int, int, int]
"""A file's path, its size, and the times when its content and its status last changed."""
Stamp = tuple[FileStamp, ...]


class Memory:
    """What has been read and worked out. Keys hold their files' stamps, so projects can share one."""

    def __init__(self) -> None:
        self.inputs = Memo()
        self.evaluations = Memo(
            Budget(2 * 2**30, lambda evaluation: tensor_bytes(evaluation._labelled.fronts))
        )
        self.predictions = Memo(Budget(2**30, lambda predictions: tensor_bytes(predictions._fronts)))
        self.workings = Budget(2**30)


@dataclass(frozen=True)
class Folder:
    path: Path
    readable: tuple[Path, ...] | None = None
    """The only folders besides this one whose files may be read. None sets no limit."""
    memory: Memory = field(default_factory=Memory, compare=False, repr=False)
    stated: Mapping[tuple[str, str], Reading] = field(default_factory=dict, compare=False, repr=False)
    """Readings that are not saved yet, by `key_of`. They come before the project's own."""

    @classmethod
    def at(
        cls, path: FilePath, readable: Iterable[FilePath] | None = None, memory: Memory | None = None
    ) -> "Folder":
        """From the path of the folder, or of its hierviz.toml."""
        real = absolute(path).resolve()
        limits = None if readable is None else tuple(map(absolute, readable))
        return cls(real.parent if real.name == MANIFEST else real, limits, memory or Memory())

    def manifest(self) -> Manifest:
        """As the file is now."""
        path = self.path / MANIFEST
        if not path.is_file():
            raise InputError(
                f"There is no {MANIFEST} in {self.path}. Start a project there with `hierviz add`."
            )
        text = read_text(path)
        return self.memory.inputs.get(Manifest, (path, text), lambda: manifest_in(text, path), keep=32)

    def manifest_if_any(self) -> Manifest | None:
        return self.manifest() if (self.path / MANIFEST).exists() else None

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
        path = self.path / with_home(entry)
        if entry.startswith("..") and not is_there(path) and (earlier := self.earlier_places().get(entry)):
            path = Path(earlier) if is_there(Path(earlier)) else path
        if self.readable is None:
            return path
        # The folder's own name is no pattern, whatever is in it.
        own = len(self.path.parts) if path.is_relative_to(self.path) else 0
        fixed = [*path.parts[:own], *takewhile(lambda part: not _WILDCARD.search(part), path.parts[own:])]
        climbs_later = ".." in path.parts[len(fixed) :]
        if climbs_later or not self._may_read(Path(*fixed)):
            raise _outside(entry)
        return path

    def earlier_places(self) -> dict[str, str]:
        with suppress(OSError, ValueError):
            return msgspec.json.decode((self.path / PLACES).read_bytes(), type=dict[str, str])
        return {}

    def is_same_content(self, first: str, second: str) -> bool:
        with suppress(InputError, OSError, ValueError):
            one, other = self.locate(first), self.locate(second)
            pairs = zip(expand(one), expand(other), strict=True)
            return split_key(one)[1] == split_key(other)[1] and all(
                ours.samefile(theirs) or cmp(ours, theirs, shallow=False) for ours, theirs in pairs
            )
        return False

    def with_staging(self, staging: Staging) -> "Folder":
        """With leave to read its files, and with what is stated of them."""
        readable = None if self.readable is None else (*self.readable, staging.path)
        return replace(self, readable=readable, stated=staging.readings)

    def key_of(self, kind: str, entry: str) -> tuple[str, str]:
        """The same for a file's relative and full paths."""
        return kind, os.path.normpath(self.path / with_home(entry))

    def _readings(self) -> Mapping[tuple[str, str], Reading]:
        """Asked for with every file of every run, so the manifest is read again only once it has changed."""
        path = self.path / MANIFEST
        if not path.is_file():
            return self.stated

        def stored() -> dict[tuple[str, str], Reading]:
            return {self.key_of(*file): reading for file, reading in self.manifest().readings.items()}

        saved = self.memory.inputs.get(Reading, _stamp_of(path), stored, keep=32)
        return ChainMap(dict(self.stated), saved) if self.stated else saved

    def stated_reading(self, kind: FileKind, entry: str) -> Reading:
        return self._readings().get(self.key_of(kind, entry), Reading())

    def stated_readings(self, entries: Iterable[str | None]) -> tuple[Reading | None, ...]:
        """For each of the entries, as each kind of file."""
        readings, places = self._readings(), [self.key_of("", entry)[1] for entry in entries if entry]
        return tuple(readings.get((kind, place)) for place in places for kind in get_args(FileKind))

    def source(self, kind: FileKind, entry: str | None) -> Stated | None:
        """The entry as its reader takes it, with its reading."""
        return None if entry is None else Stated(self.locate(entry), self.stated_reading(kind, entry))

    def predates_readings(self, kind: FileKind, entry: str) -> bool:
        """Whether the file came with project format 1, and has had no reading stated since."""
        manifest = self.manifest_if_any()
        is_old = (
            manifest is not None and manifest.started_in_format == 1 and (kind, entry) in manifest.files()
        )
        return is_old and self.key_of(kind, entry) not in self._readings()

    def state(self, entries: Sequence[str | None]) -> Hashable:
        """Changes whenever one of the files does, or how it is read."""
        return self.stamp(entries), self.stated_readings(entries)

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
        files: list[Path] = []
        for path in (self.locate(entry) for entry in entries if entry is not None):
            # Most entries are one file, and each drawing of a page asks about hundreds.
            files += [path] if os.path.isfile(path) else expand(path)  # noqa: PTH113 (as in `is_there`)
        return tuple(map(_stamp_of, files))


def is_there(path: Path) -> bool:
    """A file, a folder, or a glob that matches."""
    with suppress(InputError):
        return os.path.exists(path) or bool(expand(path))  # noqa: PTH110 (pathlib raises on a long name)
    return False


def _stamp_of(file: Path) -> FileStamp:
    try:
        status = _settled(file)
    except OSError as error:
        raise InputError(f"{error.filename} can't be read: {error.strerror}.") from None
    return str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns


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
