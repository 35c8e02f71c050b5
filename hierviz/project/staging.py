"""A temporary home for uploads and arrays, so that the readers see them as the files they will become."""

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from hierviz.core.devices import working_dtype
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, some_of
from hierviz.evaluation.evaluation import checked
from hierviz.io.hierarchies import stored
from hierviz.io.records import Labels
from hierviz.io.scores import load_scores
from hierviz.project.locations import absolute, safe_file_name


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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._temporary.cleanup()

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
            draft.replace(path)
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
        return self.file("hierarchy.json", stored.file_of(tree))

    @_writing()
    def scores(self, source: Any, tree: Hierarchy) -> str:
        if isinstance(source, pd.DataFrame):
            return self.table(source, "scores")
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
        checked(evaluation).save(path)
        return str(path)

    def labels(self, labels: Labels) -> str:
        column = pd.Series(labels.values, dtype=object)
        if labels.missing is not None:
            column[labels.missing] = None
        ids = {} if labels.ids is None else {"id": labels.ids}
        return self.table(pd.DataFrame({**ids, "label": column}), "labels")

    def classes(self, names: Iterable[str]) -> str:
        return self.file("classes.json", json.dumps(list(names), indent=0).encode("ascii"))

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
