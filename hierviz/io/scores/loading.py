"""Scores from an array, a tensor, a table or files."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from torch import Tensor

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import choose
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.memory import in_memory
from hierviz.io.formats.sources import Part, read_parts
from hierviz.io.formats.table import Table
from hierviz.io.records import Scores, with_reading
from hierviz.io.scores.arrays import SCORE_ARRAY, scores_in_arrays
from hierviz.io.scores.levels import are_levels, joined_levels
from hierviz.io.scores.lines import table_of_outputs
from hierviz.io.scores.shards import joined_scores
from hierviz.io.scores.tables import scores_in_table
from hierviz.io.stating import unwrapped
from hierviz.io.text import naming_file

SCORE_FORMATS = {
    "wide": "A column for each class",
    "lists": "A list of scores for each example",
    "top-k": "The top classes of each example",
    "lineages": "A lineage with a confidence at each rank",
    "fasttext": "fastText's lines",
    "levels": "A matrix for each level",
}


def load_scores(source: object, tree: Hierarchy, *, has_class_list: bool = False) -> Scores:
    """A matrix with a row for each example. Arrays, and files of them, are read only as rows are wanted.

    `source` is an array, a tensor, a DataFrame, lists or dicts as in JSON, a file ("outputs.npz:logits"
    chooses within it), a folder, a glob, or a list of paths, of batches or of levels. `tree` helps to tell
    which columns name classes. With a class list, columns such as X1 and X2 are only counted.
    """
    if isinstance(source, Scores):
        return source
    source, stated = unwrapped(source)
    if stated.format:
        choose(SCORE_FORMATS, stated.format, "format of scores")
    sources = _shards_of(source)
    parts = read_parts(sources, tree, lambda part: _read(part, tree, has_class_list), stated)
    if stated.format == "levels" or (not isinstance(sources[0], str | os.PathLike) and are_levels(parts)):
        return joined_levels(parts)
    return joined_scores(parts)


def _shards_of(source: object) -> Sequence[object]:
    def is_shard(item: object) -> bool:
        if getattr(item, "ndim", 0) != 2:
            return isinstance(item, str | os.PathLike)
        # A pair such as (scores, indices) is not two batches.
        return isinstance(item, pd.DataFrame) or in_memory(item).kind == "f"

    return source if isinstance(source, list | tuple) and source and all(map(is_shard, source)) else [source]


def _read(part: Part, tree: Hierarchy, has_class_list: bool) -> Scores:
    content, choices = part.arranged(SCORE_ARRAY, lambda sheet: table_of_outputs(sheet, tree))
    if isinstance(content, Table):
        return with_origin(scores_in_table(content, tree, part.key, has_class_list), part.path, choices)
    return with_origin(scores_in_arrays(content, tree, part.key_for("score"), choices), part.path, choices)


def with_origin(scores: Scores, path: Path | None, choices: Choices) -> Scores:
    """With their reading, and with the file's name in any later error."""

    def read(start: int, stop: int) -> Tensor:
        with naming_file(path):
            return scores.read(start, stop)

    return with_reading(replace(scores, read=read), choices)
