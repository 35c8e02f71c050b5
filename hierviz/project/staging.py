"""A temporary home for uploads and arrays, so that the readers see them as the files they will become."""

import csv
import json
import os
import shutil
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from hierviz.analysis.evaluation import Evaluation
from hierviz.analysis.saving import save_evaluation
from hierviz.core.devices import working_dtype
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, some_of
from hierviz.io.class_lists import load_classes
from hierviz.io.hierarchies import load_hierarchy
from hierviz.io.records import Labels
from hierviz.io.scores import load_scores
from hierviz.project.locations import absolute, safe_file_name


class Staging:
    """An import copies whatever lies here into the project. The folder goes when this object does."""

    def __init__(self) -> None:
        self._temporary = TemporaryDirectory(prefix="hierviz-", ignore_cleanup_errors=True)
        self.path = Path(self._temporary.name).resolve()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._temporary.cleanup()

    def holds(self, entry: str | None) -> bool:
        return entry is not None and Path(entry).resolve().is_relative_to(self.path)

    def _new_path(self, name: str) -> Path:
        return Path(mkdtemp(dir=self.path)) / safe_file_name(name)

    def file(self, name: str, content: bytes) -> str:
        """The same file always gets the same path, so that what was computed from it is found again."""
        path = self.path / sha256(content).hexdigest()[:16] / safe_file_name(name)
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(content)
        return str(path)

    def shards(self, files: Sequence[str]) -> str:
        """A folder with these staged files in it."""
        folder = self.path / sha256(repr(sorted(files)).encode("utf-8")).hexdigest()[:16] / "shards"
        names = Counter(Path(file).name.casefold() for file in files)
        if repeated := [name for name, count in names.items() if count > 1]:
            raise InputError(f"Several shards are called {some_of(repeated)}. Give each its own name.")
        if not folder.exists():
            folder.mkdir(parents=True)
            for file in files:
                shutil.copy(file, folder)
        return str(folder)

    def hierarchy(self, tree: Hierarchy) -> str:
        """Saved as an id and parent table."""
        path = self._new_path("hierarchy.csv")
        parents = ["", *(tree.ids[parent] for parent in tree.parents[1:])]
        table = pd.DataFrame({"id": tree.ids, "parent": parents, "name": tree.names})
        if tree.ranks:
            table["rank"] = [rank or "no rank" for rank in tree.ranks]
        table.to_csv(path, index=False, encoding="utf-8", quoting=csv.QUOTE_ALL)
        saved = load_hierarchy(path)
        if saved.ids != tree.ids or not np.array_equal(saved.parents, tree.parents):
            raise InputError("This hierarchy can't be saved as a table. Give the path of its file instead.")
        return str(path)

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

    def evaluation(self, evaluation: Evaluation) -> str:
        save_evaluation(evaluation, path := self._new_path("run.hierviz"))
        return str(path)

    def labels(self, labels: Labels) -> str:
        column = pd.Series(labels.values, dtype=object)
        if labels.missing is not None:
            column[labels.missing] = None
        ids = {} if labels.ids is None else {"id": labels.ids}
        return self.table(pd.DataFrame({**ids, "label": column}), "labels")

    def classes(self, source: Any, tree: Hierarchy) -> str:
        return self.file("classes.json", json.dumps(load_classes(source, tree), indent=0).encode("utf-8"))

    def table(self, frame: pd.DataFrame, stem: str) -> str:
        path = self._new_path(f"{stem}.parquet")
        frame.rename(columns=str).to_parquet(path)
        return str(path)


def as_entry(source: object) -> str | None:
    """A path as an absolute entry; None for anything that has to be staged."""
    return str(absolute(source)) if isinstance(source, str | os.PathLike) else None
