"""A temporary home for uploads and arrays, so that the readers see them as the files they will become."""

import json
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from hierviz.core.allowed import EVERYWHERE
from hierviz.core.devices import working_dtype
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.reading import Reading
from hierviz.errors import InputError, some_of
from hierviz.evaluation.evaluation import checked
from hierviz.evaluation.predictions import Predictions
from hierviz.io.class_lists import load_classes
from hierviz.io.hierarchies import saved
from hierviz.io.output import despite_readers
from hierviz.io.records import ClassList, Labels
from hierviz.io.scores import load_scores
from hierviz.io.stating import unwrapped
from hierviz.project.locations import absolute, safe_file_name
from hierviz.project.manifest import FileKind

ONE_READING = (
    "A project reads each file in one way. Give a copy of the file, or name an array or a column after it, "
    "as in 'FILE:KEY'."
)


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"A temporary copy can't be written, and the project is unchanged: {error.strerror or error}. "
            "Free some space, or set TMPDIR to a folder that has some."
        ) from None


class Staging:
    """An import copies whatever lies here into the project. The folder goes when this object does."""

    @_writing()
    def __init__(self) -> None:
        self._temporary = TemporaryDirectory(prefix="hierviz-", ignore_cleanup_errors=True)
        self.path = Path(self._temporary.name).resolve()
        self.readings: dict[tuple[str, str], Reading] = {}
        """What is stated of files, staged or not, by their kind and full path."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._temporary.cleanup()

    def stating(self, kind: FileKind, entry: str, reading: Reading) -> str:
        """Records the reading, if it says anything, and gives the entry back."""
        key = kind, os.path.normpath(entry)
        earlier = self.readings.get(key, Reading()).settings()
        if earlier and not reading.settings().items() <= earlier.items():
            raise InputError(f"{Path(entry).name} is given with two readings. {ONE_READING}")
        if not earlier and reading != Reading():
            self.readings[key] = reading
        return entry

    def entry(self, kind: FileKind, given: object, stage: Callable[[Any], str]) -> str | None:
        """From a path, or from data in memory, which `stage` saves. Either may come wrapped in `read_as`."""
        source, reading = unwrapped(given)
        if source is None:
            return None
        entry = as_entry(source)
        if entry is None and (kind == "classes" or not isinstance(source, pd.DataFrame)):
            return stage(given)
        return self.stating(kind, entry or self.table(source, kind), reading)

    def holds(self, entry: str | None) -> bool:
        return entry is not None and Path(entry).resolve().is_relative_to(self.path)

    @_writing()
    def _new_path(self, name: str) -> Path:
        return Path(mkdtemp(dir=self.path)) / safe_file_name(name)

    @_writing()
    def file(self, name: str, content: bytes) -> str:
        """The same file always gets the same path, so that what was computed from it is found again."""
        path = self.path / sha256(content).hexdigest()[:16] / safe_file_name(name)
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            # Under its own name only once it is whole.
            draft = self._new_path(name)
            draft.write_bytes(content)
            despite_readers(partial(draft.replace, path))
        return str(path)

    @_writing()
    def shards(self, files: Sequence[str]) -> str:
        """A folder with these staged files in it."""
        folder = self.path / sha256(repr(sorted(files)).encode("utf-8")).hexdigest()[:16] / "shards"
        names = Counter(Path(file).name.casefold() for file in files)
        if repeated := [name for name, count in names.items() if count > 1]:
            raise InputError(f"Several shards are called {some_of(repeated)}. Give each its own name.")
        if not folder.exists():
            # Under its own name only once it is whole, or a second try would take a part for all.
            draft = Path(mkdtemp(dir=self.path)) / folder.name
            draft.mkdir()
            for file in files:
                shutil.copy(file, draft)
            draft.parent.rename(folder.parent)
        return str(folder)

    def hierarchy(self, tree: Hierarchy) -> str:
        guesses = tree.reading.guesses if tree.reading else ()
        return self.stating(
            "hierarchy", self.file("hierarchy.json", saved.file_of(tree)), Reading(guesses=guesses)
        )

    @_writing()
    def scores(self, source: Any, tree: Hierarchy) -> str:
        scores = load_scores(source, tree)
        if scores.top_k or any(
            part is not None for part in (scores.classes, scores.ids, scores.labels, scores.failed)
        ):
            raise InputError(
                "A project saves arrays, tensors and DataFrames. Save top-k output, or scores that come with "
                "names or labels, in a file or a DataFrame first."
            )
        rows = scores.read(0, len(scores)).cpu()
        # NumPy has no bfloat16.
        rows = rows.to(working_dtype(rows.dtype)) if rows.dtype == torch.bfloat16 else rows
        path = self._new_path("scores.npy")
        np.save(path, rows.numpy())
        return str(path)

    def evaluation(self, evaluation: object) -> str:
        path = self._new_path("run.hierviz")
        (evaluation if isinstance(evaluation, Predictions) else checked(evaluation)).save(path)
        return str(path)

    def labels(self, labels: Labels) -> str:
        column = pd.Series(labels.values, dtype=object)
        if labels.missing is not None:
            column[labels.missing] = None
        ids = {} if labels.ids is None else {"id": labels.ids}
        ids |= {} if labels.possible_ids is None else {"possible id": labels.possible_ids}
        entry, reading = self.table(pd.DataFrame({**ids, "label": column}), "labels"), labels.reading
        return self.stating(
            "labels", entry, Reading(first=reading.first, unknown=reading.unknown, guesses=reading.guesses)
        )

    def classes(self, names: Iterable[str], first: int | None = None, guesses: tuple[str, ...] = ()) -> str:
        """`first` and `guesses` are from the list's reading."""
        # A list that counts from 1 is another file, so that it has its own reading.
        name = "classes-from-1.json" if first else "classes.json"
        entry = self.file(name, json.dumps(list(names), indent=0).encode("ascii"))
        return self.stating("classes", entry, Reading(first=1 if first else None, guesses=guesses))

    def class_list(self, source: object, tree: Hierarchy) -> str:
        """A copy of it, which holds whatever becomes of the original."""
        listed = load_classes(source, tree)
        return self.classes(listed.names, listed.reading.first, listed.reading.guesses)

    def allowed(self, lists: Mapping[str, ClassList]) -> str:
        """One list, or a list for each site."""
        names = {site: list(listed.names) for site, listed in lists.items()}
        content = json.dumps(names[EVERYWHERE] if list(names) == [EVERYWHERE] else names, indent=0)
        return self.file("allowed.json", content.encode("ascii"))

    def names(self, tree: Hierarchy) -> str:
        return self.file(
            "names.json", json.dumps(dict(zip(tree.ids, tree.names, strict=True))).encode("ascii")
        )

    @_writing()
    def table(self, frame: pd.DataFrame, stem: str) -> str:
        path = self._new_path(f"{stem}.parquet")
        frame.rename(columns=str).to_parquet(path)
        return str(path)


def as_entry(source: object) -> str | None:
    """A path as an absolute entry; None for anything that has to be staged."""
    return str(absolute(source)) if isinstance(source, str | os.PathLike) else None
