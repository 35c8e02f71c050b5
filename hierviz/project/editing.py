"""Changing a project: one writer at a time, all or nothing, and keeping what the user typed."""

import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit
from filelock import FileLock, Timeout

from hierviz.core.kinds import package_offering
from hierviz.errors import InputError
from hierviz.io.output import despite_readers, replacing
from hierviz.io.stating import stored_settings
from hierviz.io.text import read_text
from hierviz.notes import Note
from hierviz.project.cache import CACHE
from hierviz.project.folder import PLACES, Folder, is_there
from hierviz.project.locations import MANIFEST, safe_file_name, shipped_demo
from hierviz.project.manifest import FORMAT, FileKind, Manifest
from hierviz.project.manifest_file import as_settings, checked_entry
from hierviz.project.readings import readings_to_store
from hierviz.project.staging import Staging

_UPLOADS = "uploads"
_OWN_COPY = re.compile(rf"{_UPLOADS}/[0-9a-f]{{8}}(?=/)")
_LOCK = ".hierviz.lock"
_LOCK_SECONDS = 60


class Draft:
    """A project as it will be. Its `manifest` may name files by their full path, staged ones too."""

    def __init__(self, folder: Folder, staging: Staging, manifest: Manifest) -> None:
        self.folder, self.staging, self.manifest = folder.with_staging(staging), staging, manifest
        self.notes: list[Note] = []


@contextmanager
def editing(
    folder: Folder, staging: Staging | None = None, *, new: Manifest | None = None
) -> Iterator[Draft]:
    """Saves the draft if the block ends well. `new` is the manifest to start from, where there is none."""
    if new is None:
        folder.manifest()
    with _locked(folder), ExitStack() as closing:
        before = folder.manifest() if new is None else folder.manifest_if_any()
        draft = Draft(folder, staging or closing.enter_context(Staging()), before or new or folder.manifest())
        yield draft
        _save(draft, before)


def delete_project(folder: Folder) -> None:
    """Deletes what hierviz wrote, and the folder only if that leaves it empty."""
    with _locked(folder):
        despite_readers((folder.path / MANIFEST).unlink)
        _delete_copies(
            folder, {f"{_UPLOADS}/{path.name}/" for path in folder.path.glob(f"{_UPLOADS}/*")}, set()
        )
        shutil.rmtree(folder.path / CACHE / "hierviz", ignore_errors=True)
    with suppress(OSError):
        for name in (PLACES, _LOCK):
            (folder.path / name).unlink(missing_ok=True)
    for path in (folder.path / CACHE, folder.path):
        with suppress(OSError):
            path.rmdir()


@contextmanager
def _locked(folder: Folder) -> Iterator[None]:
    if folder.path == shipped_demo():
        raise InputError(
            "The demo that ships with hierviz is never changed. Copy it with `hierviz demo DIR`."
        )
    try:
        folder.path.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.path / _LOCK, timeout=_LOCK_SECONDS):
            yield
    except Timeout:
        raise InputError(
            "Another program is changing this project. Try again when it has finished."
        ) from None
    except OSError as error:
        raise InputError(
            f"The project in {folder.path} can't be written, and is unchanged: "
            f"{error.strerror or error}. Check the folder's permissions and free space."
        ) from None


def _save(draft: Draft, before: Manifest | None) -> None:
    folder, path = draft.folder, draft.folder.path / MANIFEST
    document: Any = tomlkit.parse(read_text(path) if before else f"format = {FORMAT}\n")
    used_before = set(_texts(document.unwrap()))
    _store_readings(draft, before)
    entries = {entry: entry for entry in draft.manifest.paths()}
    try:
        for entry in entries:
            if Path(entry).is_absolute() and entry not in used_before:
                is_staged = draft.staging.holds(entry)
                entries[entry] = _new_place(Path(entry)) if is_staged else folder.entry_for(Path(entry))
                if is_staged:
                    _copy(Path(entry), folder.path / entries[entry])
        after = _with_packages(draft.manifest.with_paths(entries.__getitem__), before)
        _write_entries(document, before, after)
        if after.readings or "readings" in document:
            _write_readings(document, after)
        with replacing(path) as file:
            file.write(tomlkit.dumps(document).encode("utf-8"))
    except BaseException:
        _delete_copies(folder, set(entries.values()), used_before)
        raise
    used = set(_texts(document.unwrap()))
    _delete_copies(folder, used_before, used)
    _record_places(folder, after, used)


def _with_packages(manifest: Manifest, before: Manifest | None) -> Manifest:
    """Each run that has a new parametrisation says which package offers it, if one does."""
    for name, run in manifest.runs.items():
        earlier = before and before.runs.get(name)
        if not earlier or earlier.parametrisation != run.parametrisation:
            manifest = manifest.with_run(name, replace(run, package=package_offering(run.parametrisation)))
    return manifest


def _store_readings(draft: Draft, before: Manifest | None) -> None:
    manifest = draft.manifest
    readings = readings_to_store(draft.folder, before, manifest)
    draft.staging.readings |= {draft.folder.key_of(*file): reading for file, reading in readings.items()}
    file: tuple[FileKind, str] = "hierarchy", manifest.hierarchy.path
    if readings.get(file) != manifest.readings.get(file):
        manifest = manifest.without_hierarchy_options()
    draft.manifest = replace(manifest, readings=readings)


def _new_place(source: Path) -> str:
    # A folder of its own, so that no name can clash with or replace another file.
    return f"{_UPLOADS}/{secrets.token_hex(4)}/{safe_file_name(source.name)}"


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True)
    (shutil.copytree if source.is_dir() else shutil.copyfile)(source, target)


def _delete_copies(folder: Folder, entries: set[str], in_use: set[str]) -> None:
    """Of these entries, only the copies that hierviz made and that nothing uses."""
    used = [Path(os.path.normpath(folder.path / text)) for text in in_use]
    for home in {folder.path / found[0] for found in map(_OWN_COPY.match, entries) if found}:
        if home.resolve() == home and not any(path.is_relative_to(home) for path in used):
            shutil.rmtree(home, ignore_errors=True)
    with suppress(OSError):
        (folder.path / _UPLOADS).rmdir()


def _record_places(folder: Folder, manifest: Manifest, in_use: set[str]) -> None:
    earlier = folder.earlier_places()
    places = {entry: place for entry, place in earlier.items() if entry in in_use}
    for entry in manifest.paths():
        if entry.startswith("..") and is_there(folder.path / entry):
            places[entry] = os.path.normpath(folder.path / entry)
    if places != earlier:
        # The change is saved by now, and stands without this.
        with suppress(InputError), replacing(folder.path / PLACES) as file:
            file.write(json.dumps(places, indent=0).encode("ascii"))


def _write_entries(document: Any, before: Manifest | None, after: Manifest) -> None:
    if before is None or before.title != after.title:
        document["title"] = after.title
    if before is None or before.hierarchy != after.hierarchy:
        settings = as_settings(checked_entry(after.hierarchy, "The hierarchy"))
        _update(document.setdefault("hierarchy", tomlkit.table()), settings)
    for section, noun in (("splits", "The split"), ("runs", "The run")):
        entries, broken = getattr(after, section), getattr(after, f"broken_{section}")
        for name in [
            name for name in document.get(section, ()) if name not in entries and name not in broken
        ]:
            del document[section][name]
        for name, entry in entries.items():
            if before is None or getattr(before, section).get(name) != entry:
                tables = document.setdefault(section, tomlkit.table(is_super_table=True))
                blank = (
                    tomlkit.inline_table()
                    if isinstance(tables, tomlkit.items.InlineTable)
                    else tomlkit.table()
                )
                _update(tables.setdefault(name, blank), as_settings(checked_entry(entry, noun)))


def _write_readings(document: Any, after: Manifest) -> None:
    if after.readings and document["format"] < FORMAT:
        document["format"], document["started_in_format"] = FORMAT, after.started_in_format
    kinds = document.setdefault("readings", tomlkit.table(is_super_table=True))
    for kind, entry in [(kind, entry) for kind, files in kinds.items() for entry in files]:
        # A broken run's files are not among the manifest's, and keep their readings for when it is mended.
        if (kind, entry) not in after.readings and not (after.broken_runs or after.broken_splits):
            del kinds[kind][entry]
    for (kind, entry), reading in after.readings.items():
        files = kinds.setdefault(kind, tomlkit.table(is_super_table=True))
        _update(files.setdefault(entry, tomlkit.table()), stored_settings(reading))


def _update(table: Any, values: Mapping[str, Any]) -> None:
    """Touches only what differs, so that comments and layout stay."""
    for key in [key for key in table if key not in values]:
        del table[key]
    for key, value in values.items():
        if isinstance(value, dict):
            _update(table.setdefault(key, tomlkit.inline_table()), value)
        elif table.get(key) != value:
            table[key] = value


def _texts(value: object) -> Iterator[str]:
    """Every text in the document, broken entries included: any of them may be a path."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
