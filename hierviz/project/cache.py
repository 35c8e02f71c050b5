"""Evaluations and resamples kept on disk, in the project. An entry that is amiss is computed again."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import msgspec

from hierviz.core.arrays import Floats
from hierviz.core.class_set import ClassSet
from hierviz.core.overview import Overview
from hierviz.errors import InputError
from hierviz.evaluation.any_run import AnyRun
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.predictions import Predictions
from hierviz.evaluation.run_file import StoredRun, packed
from hierviz.evaluation.saving import unpacked
from hierviz.io.archives import Archive, read_archive, write_archive
from hierviz.io.formats.files import split_key
from hierviz.io.output import replacing
from hierviz.io.readouts import class_set_in, readout_from
from hierviz.project.folder import Folder
from hierviz.project.locations import MANIFEST, shipped_demo

CACHE = ".cache"
MOST_BYTES = 4 * 2**30
MOST_BYTES_OF_RESAMPLES = 2**30
_ABANDONED_SECONDS = 3600
_LAYERS_THAT_COMPUTE = ("core", "io", "matching", "evaluation", "comparison", "project")
_OVERVIEW_ARRAYS = ("ceilings", "floors", "table", "envelopes")


def cache_folder(folder: Folder) -> Path | None:
    """None for a project that is not there yet, or can't be written to."""
    if folder.path == shipped_demo() or not (folder.path / MANIFEST).is_file():
        return None
    path = folder.path / CACHE / "hierviz"
    with suppress(OSError):
        if not path.is_dir():
            path.mkdir(parents=True, exist_ok=True)
            (path / ".gitignore").write_text("*\n", encoding="ascii")
        # Old entries get deleted, so a link must not lead that anywhere else.
        return path if path.resolve() == path else None
    return None


class Entry:
    """The place of an evaluation, or of predictions, named after the files' content, settings and code.

    It is a saved run, without the tree and with an evaluation's overview.
    """

    def __init__(self, folder: Folder, home: Path, entries: Iterable[str | None], settings: object) -> None:
        # Files go by their content, and by their names too as notes mention them.
        files = [
            entry
            and [
                split_key(folder.locate(entry))[1],
                [(p.name, d) for p, d in digests_of(folder, [entry]).items()],
            ]
            for entry in entries
        ]
        self._key, self._memo = _digest_of([_code(), files, settings]), folder.memory.inputs
        self._path = home / f"{self._key}.fronts"

    def is_there(self) -> bool:
        return self._path.is_file()

    def read(self, class_set: ClassSet) -> AnyRun | None:
        """The class set is the project's. Where that states none, the run may have cut the tree down."""
        try:
            archive = read_archive(self._path)
            document, arrays = archive.document, archive.arrays
            if document["key"] != self._key:
                return None
            run = msgspec.convert(document, StoredRun)
            if run.readout.classes != class_set.ids:
                cut = partial(class_set_in, class_set.taxonomy, run.readout)
                class_set = self._memo.get("cut", (class_set, run.readout.classes), cut, keep=4)
            predictions, truth = unpacked(run, arrays, readout_from(run.readout, class_set), self._memo)
            result = predictions if truth is None else Evaluation(predictions, truth, _overview_in(archive))
        except (InputError, KeyError, msgspec.ValidationError):
            return None
        _mark_as_used(self._path)
        return result

    def write(self, result: AnyRun) -> None:
        if isinstance(result, Predictions):
            # An entry has no place for these, and labels that come later would be paired otherwise.
            if result._given_rows.possible_ids is not None:
                return
            archive = packed(result, None, None)
        else:
            overview = dict(vars(result._overview()))
            arrays = {name: overview.pop(name) for name in _OVERVIEW_ARRAYS}
            archive = packed(result.predictions, result._truth, None) | Archive(
                {"overview": overview}, arrays
            )
        with suppress(InputError):
            write_archive(self._path, archive | Archive({"key": self._key}, {}))
        _prune(self._path.parent, "*.fronts", MOST_BYTES)


@dataclass(frozen=True)
class ResampleCache:
    """A project's `ResampleStore`. It has its own room, so that resamples never push out an evaluation."""

    project: Path

    def get(self, digest: str, compute: Callable[[], Floats]) -> Floats:
        if (home := cache_folder(Folder(self.project))) is None:
            return compute()
        key = _digest_of([_code(), digest])
        path = home / f"{key}.resamples"
        with suppress(InputError, KeyError):
            archive = read_archive(path)
            if archive.document["key"] == key:
                _mark_as_used(path)
                return archive.arrays["rows"]
        rows = compute()
        with suppress(InputError):
            write_archive(path, Archive({"key": key}, {"rows": rows}))
        _prune(home, "*.resamples", MOST_BYTES_OF_RESAMPLES)
        return rows


def _overview_in(archive: Archive) -> Overview:
    return Overview(
        **archive.document["overview"] | {name: archive.arrays[name] for name in _OVERVIEW_ARRAYS}
    )


def digests_of(folder: Folder, entries: Iterable[str | None]) -> dict[Path, str]:
    """The SHA-256 of each file. It is worked out again only when the file may have changed."""
    home, memo = cache_folder(folder), folder.memory.inputs
    return {
        Path(file[0]): memo.get("digest", (file, home), partial(_recorded, file, home), keep=4096)
        for file in folder.stamp(entries)
    }


def _recorded(file: tuple[str, int, int, int], home: Path | None) -> str:
    if home is None:
        return _file_digest(Path(file[0]))
    record = home / f"{_digest_of(file[0])}.digest"
    with suppress(OSError, ValueError):
        digest, seal = record.read_text("ascii").split()
        if seal == _digest_of([file, digest]):
            return digest
    digest = _file_digest(Path(file[0]))
    with suppress(InputError), replacing(record) as draft:
        draft.write(f"{digest} {_digest_of([file, digest])}\n".encode("ascii"))
    return digest


def _file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from None


def _digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode("ascii")).hexdigest()


def _mark_as_used(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)


def _prune(home: Path, pattern: str, most_bytes: int) -> None:
    """Deletes the entries used longest ago, and the drafts of a process that was killed."""
    with suppress(OSError):
        for draft in home.glob(".*.part"):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()
        entries = sorted(((path.stat(), path) for path in home.glob(pattern)), key=lambda e: -e[0].st_mtime)
        total = 0
        for status, path in entries:
            if total and total + status.st_size > most_bytes:
                path.unlink()
            total += status.st_size


@cache
def _code() -> str:
    """So that a result never outlives the code that computed it, whatever the version says."""
    package = Path(__file__).parents[1]
    files = sorted(file for layer in _LAYERS_THAT_COMPUTE for file in (package / layer).rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
