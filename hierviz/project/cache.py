"""Evaluations kept on disk, in the project. Anything amiss with an entry only means computing it again."""

import hashlib
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from hierviz.analysis.evaluation import Evaluation, TableSource, model_of, overview_of, remember
from hierviz.analysis.model import Model
from hierviz.analysis.packing import packed, unpacked
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.overview import Overview
from hierviz.errors import InputError
from hierviz.io.archives import Archive, read_archive, write_archive
from hierviz.io.tree_documents import nodes_with_ids
from hierviz.project.digests import digest_of_value, digests_of
from hierviz.project.folder import Folder, Stamp
from hierviz.project.locations import MANIFEST, shipped_demo

CACHE = ".cache"
MOST_BYTES = 4 * 2**30
_ABANDONED_SECONDS = 3600
_LAYERS_THAT_COMPUTE = ("core", "io", "analysis", "project")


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
    """The place of one evaluation, named after the content of its files, its settings and the code."""

    def __init__(self, home: Path, stamps: Iterable[Stamp], settings: object) -> None:
        # Files are read by their content, and warnings name them.
        files = [
            [(path.name, digest) for path, digest in digests_of(stamp, home).items()] for stamp in stamps
        ]
        self._key = digest_of_value([_code(), files, settings])
        self._path = home / f"{self._key}.fronts"

    def read(self, tree: Hierarchy, model: Model, examples: TableSource) -> Evaluation | None:
        """`tree` is the project's. The entry knows whether the run cut it down, and the candidates."""
        try:
            archive = read_archive(self._path)
            document, arrays = archive.document, archive.arrays
            if document["key"] != self._key:
                return None
            if "classes" in arrays:
                tree = _cut(tree, arrays["classes"].tobytes())
            model = replace(model, options=replace(model.options, candidates=arrays.get("candidates")))
            evaluation = unpacked(archive, tree, model, examples)
            overview = Overview(**{field.name: arrays[field.name] for field in fields(Overview)})
        except (InputError, KeyError):
            return None
        remember(evaluation, document["summary"], document["at_leaf"], overview)
        with suppress(OSError):
            os.utime(self._path)
        return evaluation

    def write(self, evaluation: Evaluation, tree: Hierarchy) -> None:
        document = {"key": self._key, "summary": evaluation.summary(), "at_leaf": evaluation.at_leaf()}
        arrays, own = dict(vars(overview_of(evaluation))), evaluation.tree
        if (candidates := model_of(evaluation).options.candidates) is not None:
            arrays["candidates"] = candidates
        if (own.ids, own.inner_classes) != (tree.ids, tree.inner_classes):
            classes = nodes_with_ids(
                tree, [own.ids[node] for node in np.flatnonzero(own.is_class)], "classes"
            )
            arrays["classes"] = classes
        with suppress(InputError):
            write_archive(self._path, packed(evaluation) | Archive(document, arrays))
        _prune(self._path.parent)


@lru_cache(4)
def _cut(tree: Hierarchy, classes: bytes) -> Hierarchy:
    return tree.cut_to(np.frombuffer(classes, dtype=np.int64))


def _prune(home: Path) -> None:
    """Deletes the entries used longest ago, and the drafts of a process that was killed."""
    with suppress(OSError):
        for draft in home.glob(".*.part"):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()
        entries = sorted(
            ((path.stat(), path) for path in home.glob("*.fronts")), key=lambda e: -e[0].st_mtime
        )
        total = 0
        for status, path in entries:
            if total and total + status.st_size > MOST_BYTES:
                path.unlink()
            total += status.st_size


@cache
def _code() -> str:
    """So that a result never outlives the code that computed it, whatever the version says."""
    package = Path(__file__).parents[1]
    files = sorted(file for layer in _LAYERS_THAT_COMPUTE for file in (package / layer).rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
