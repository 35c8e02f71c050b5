"""Changing a project: one writer at a time, all or nothing, and keeping what the user typed."""

import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomlkit
from filelock import FileLock, Timeout

from hierviz.errors import InputError
from hierviz.io.text import read_text
from hierviz.project.folder import Folder
from hierviz.project.locations import MANIFEST, safe_file_name, shipped_demo
from hierviz.project.manifest import (
    FORMAT,
    HierarchyEntry,
    Manifest,
    Run,
    Split,
    as_settings,
    checked,
    read_manifest,
)

UPLOADS = "uploads"
_LOCK_SECONDS = 60


class Edit:
    """One change in progress. `manifest` is the project as it stood once the lock was taken, or None."""

    def __init__(self, folder: Folder, title: str | None) -> None:
        self.folder = folder
        path = folder.path / MANIFEST
        self.manifest = read_manifest(folder.path) if path.exists() or title is None else None
        self._document: Any = tomlkit.parse(read_text(path)) if self.manifest else tomlkit.document()
        if self.manifest is None:
            self._document.update({"format": FORMAT, "title": title})
        self._new_folders: list[Path] = []
        self._saved: dict[object, str] = {}
        self._released: list[str] = []

    @property
    def present(self) -> Manifest:
        """The manifest of a project that has to exist."""
        return self.manifest or read_manifest(self.folder.path)

    def set_hierarchy(self, entry: HierarchyEntry) -> None:
        _update(
            self._document.setdefault("hierarchy", tomlkit.table()),
            as_settings(checked(entry, "the hierarchy")),
        )

    def set_split(self, name: str, split: Split) -> None:
        _update(self._table("splits", name), as_settings(checked(split, "the split")))

    def set_run(self, name: str, run: Run) -> None:
        _update(self._table("runs", name), as_settings(checked(run, "the run")))

    def remove_run(self, name: str, uploads: Iterable[str]) -> None:
        del self._document["runs"][name]
        self._released += uploads

    def _table(self, section: str, name: str) -> Any:
        tables = self._document.setdefault(section, tomlkit.table(is_super_table=True))
        is_inline = isinstance(tables, tomlkit.items.InlineTable)
        return tables.setdefault(name, tomlkit.inline_table() if is_inline else tomlkit.table())

    def save_copy(self, source: Path) -> str:
        """Copies a file or a folder of shards into the project, and returns its entry."""
        if source not in self._saved:
            target = self._new_path(source.name)
            (shutil.copytree if source.is_dir() else shutil.copyfile)(source, target)
            self._saved[source] = self.folder.entry_for(target)
        return self._saved[source]

    def save_classes(self, ids: Iterable[str]) -> str:
        """Writes a class list into the project, and returns its entry."""
        text = json.dumps(list(ids), ensure_ascii=False, indent=0)
        if text not in self._saved:
            target = self._new_path("classes.json")
            target.write_text(text, encoding="utf-8")
            self._saved[text] = self.folder.entry_for(target)
        return self._saved[text]

    def _new_path(self, name: str) -> Path:
        # A folder of its own, so that no name can clash with or replace another file.
        self._new_folders.append(self.folder.path / UPLOADS / secrets.token_hex(4))
        self._new_folders[-1].mkdir(parents=True)
        return self._new_folders[-1] / safe_file_name(name)

    def _commit(self) -> None:
        draft = self.folder.path / f".{MANIFEST}.new"
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            file.write(tomlkit.dumps(self._document))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.folder.path / MANIFEST)
        self._new_folders = []

    def _delete_released(self) -> None:
        uploads = (self.folder.path / UPLOADS).resolve()
        in_use = [os.path.normpath(self.folder.path / text) for text in _texts(self._document.unwrap())]
        for entry in self._released:
            home = (self.folder.path / entry).resolve().parent
            if home.parent == uploads and not any(Path(path).is_relative_to(home) for path in in_use):
                shutil.rmtree(home, ignore_errors=True)

    def _discard(self) -> None:
        for folder in self._new_folders:
            shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            (self.folder.path / f".{MANIFEST}.new").unlink(missing_ok=True)
            (self.folder.path / UPLOADS).rmdir()


@contextmanager
def editing(folder: Folder, *, new_title: str | None = None) -> Iterator[Edit]:
    """With `new_title`, a project is started where there is none."""
    if folder.path == shipped_demo():
        raise InputError(
            "The demo that ships with hierviz is never changed. Copy it with `hierviz demo DIR`."
        )
    if new_title is None:
        read_manifest(folder.path)
    try:
        folder.path.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.path / ".hierviz.lock", timeout=_LOCK_SECONDS):
            edit = Edit(folder, new_title)
            try:
                yield edit
                edit._commit()
            except BaseException:
                edit._discard()
                raise
            edit._delete_released()
    except Timeout:
        raise InputError(
            "Another program is changing this project. Try again when it has finished."
        ) from None
    except OSError as error:
        raise InputError(
            f"The project in {folder.path} could not be written, and is unchanged: "
            f"{error.strerror or error}. Check the folder's permissions and free space."
        ) from None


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
