"""Scores from an array, a tensor, a table or files."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd
from torch import Tensor

from hierviz.core.hierarchy import Hierarchy
from hierviz.io.formats.documents import Document
from hierviz.io.formats.grid import Grid
from hierviz.io.formats.headers import has_header
from hierviz.io.formats.roles import Role
from hierviz.io.formats.sheets import Sheet
from hierviz.io.formats.sources import Part, blaming, read_parts
from hierviz.io.formats.stored import Arrays, in_memory
from hierviz.io.records import Scores
from hierviz.io.scores.arrays import SCORE_ARRAY, scores_in_arrays
from hierviz.io.scores.shards import joined_scores
from hierviz.io.scores.tables import scores_in_grid


def load_scores(source: object, tree: Hierarchy) -> Scores:
    """A matrix with a row for each example. Arrays, and files of them, are read only as rows are wanted.

    `source` is an array, a tensor, a DataFrame, lists or dicts as in JSON, a file ("outputs.npz:logits"
    chooses within it), a folder, a glob, or a list of paths or of batches. `tree` only helps to tell which
    columns name classes.
    """
    if isinstance(source, Scores):
        return source
    return joined_scores(read_parts(_shards_of(source), lambda part: _read(part, tree)))


def _shards_of(source: object) -> Sequence[object]:
    def is_shard(item: object) -> bool:
        if getattr(item, "ndim", 0) != 2:
            return isinstance(item, str | os.PathLike)
        # A pair such as (scores, indices) is not two batches.
        return isinstance(item, pd.DataFrame) or in_memory(item).kind == "f"

    return source if isinstance(source, list | tuple) and source and all(map(is_shard, source)) else [source]


def _read(part: Part, tree: Hierarchy) -> Scores:
    return matrix_in(part, tree, SCORE_ARRAY, scores_in_grid, scores_in_arrays)


def matrix_in(
    part: Part,
    tree: Hierarchy,
    role: Role,
    in_grid: Callable[[Grid, Hierarchy, str | None], Scores],
    in_arrays: Callable[[Arrays, Hierarchy, str | None], Scores],
) -> Scores:
    content = part.content
    if isinstance(content, Document):
        content = content.arranged(role, part.key)
    if isinstance(content, Sheet):
        content = content.grid(header=has_header(content.start, tree))
    if isinstance(content, Grid):
        scores = in_grid(content, tree, part.key)
    else:
        scores = in_arrays(content, tree, part.key)
    # Holding on to the part would keep a text table's every cell in memory.
    path, read_rows = part.path, scores.read

    def read(start: int, stop: int) -> Tensor:
        with blaming(path):
            return read_rows(start, stop)

    return replace(scores, read=read, format=part.format)
