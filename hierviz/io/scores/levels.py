"""A matrix of probabilities for each level of the hierarchy, as hiclass gives them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import pandas as pd
import torch
from torch import Tensor

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.reading import common_reading
from hierviz.errors import InputError, counted
from hierviz.io.formats.cells import text_of
from hierviz.io.formats.stored import is_list
from hierviz.io.records import Scores, joined_warnings
from hierviz.io.scores.shards import Shards
from hierviz.io.stating import read_as


def are_levels(parts: Shards) -> bool:
    """Batches have the same columns, and levels the same rows."""
    shapes = [scores.shape for _, scores in parts if not scores.top_k]
    return len({rows for rows, _ in shapes}) == 1 and len({width for _, width in shapes}) > 1


def joined_levels(parts: Shards) -> Scores:
    first_name, first = parts[0]
    for name, level in parts:
        has_same_rows = len(level) == len(first) and level.ids == first.ids
        is_named_alike = (level.classes is None) == (first.classes is None)
        if level.top_k or not (has_same_rows and is_named_alike):
            raise InputError(
                f"{first_name} and {name} are not levels of the same examples. Give each the same rows "
                "in the same order, and a column for each of its classes."
            )
    levels = [level for _, level in parts]

    def read(start: int, stop: int) -> Tensor:
        return torch.cat([level.read(start, stop) for level in levels], dim=1)

    return replace(
        first,
        shape=(len(first), sum(level.shape[1] for level in levels)),
        read=read,
        classes=tuple(chain.from_iterable(level.classes or () for level in levels)) or None,
        warnings=joined_warnings(levels),
        reading=replace(common_reading([level.reading for level in levels]), format="levels"),
    )


def with_classes_by_level(scores: Any, classes: Any, tree: Hierarchy) -> tuple[object, object]:
    """The scores and the class list. If both have an entry for each level, the list goes into the scores."""
    if not (isinstance(scores, list | tuple) and is_list(classes) and len(scores) == len(classes) > 1):
        return scores, classes
    if not all(getattr(level, "ndim", 0) == 2 for level in scores) or not all(map(is_list, classes)):
        return scores, classes
    frames = []
    for number, (level, names) in enumerate(zip(scores, classes, strict=True)):
        if level.shape[1] != len(names):
            raise InputError(
                f"Level {number} has {counted(level.shape[1], 'column')}, and {len(names):,} classes."
            )
        # A shorter lineage is padded with a class that has no name.
        ids = [_id_at(tree, text_of(name), len(classes) - 1 - number) for name in names]
        frames.append(pd.DataFrame(level, columns=ids).drop(columns="", errors="ignore"))
    return read_as(frames, format="levels", prefix="", numbered=False, id="", label="", ignore=""), None


def _id_at(tree: Hierarchy, name: str, levels_below: int) -> str:
    """A name that several nodes have stands for the one at this level."""
    nodes: Sequence[int] = tree.lookup.called(name) if name else []
    nodes = [node for node in nodes if len(nodes) == 1 or tree.depths[node] == tree.depth - levels_below]
    return tree.ids[nodes[0]] if len(nodes) == 1 else name
