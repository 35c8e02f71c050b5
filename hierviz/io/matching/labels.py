"""Finding the node of each label."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hierviz.core.arrays import Flags, Indices
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, quoted, some_of
from hierviz.io.matching.class_set import ClassSet
from hierviz.io.matching.columns import ClassOrder
from hierviz.io.matching.integers import LabelsAs, read_integers
from hierviz.io.records import Labels


@dataclass(frozen=True, eq=False)
class LabelMatch:
    nodes: Indices
    """In `class_set.tree`."""
    unseen: Flags
    """The label stands at an ancestor of a class that the tree lacks."""
    positions: Indices | None
    """The labels as given, where they were read as positions."""
    warnings: tuple[str, ...] = ()


def match_labels(
    class_set: ClassSet, labels: Labels, rows: Indices, order: ClassOrder, labels_as: LabelsAs | None = None
) -> LabelMatch:
    """The labels in these rows. Text names a node; an integer is a position in `order`, or an id."""
    values = labels.values[rows]
    if labels.one_hot_width is not None:
        if labels.one_hot_width != len(order.nodes):
            raise InputError(
                f"The one-hot labels have {labels.one_hot_width:,} columns, but there are "
                f"{len(order.nodes):,} classes. Give labels as node ids or names instead."
            )
        labels_as = "positions"
    if values.dtype == object and labels_as == "positions":
        values = _as_positions(values, rows)

    if values.dtype == object:
        nodes, by_position = _named(class_set.taxonomy, values, rows), False
    else:
        nodes, by_position = read_integers(class_set.taxonomy, values, rows, order.nodes, labels_as, "label")

    unseen = ~class_set.is_kept[nodes]
    warnings = []
    if unseen.any():
        names = (class_set.taxonomy.names[node] for node in pd.unique(nodes[unseen]))
        warnings.append(
            f"{counted(int(unseen.sum()), 'label lies', 'labels lie')} outside the model's classes: "
            f"{some_of(names, 3)}. Each moves up to its nearest remaining ancestor, as an unseen label."
        )
    return LabelMatch(class_set.nearest[nodes], unseen, values if by_position else None, tuple(warnings))


def _as_positions(texts: NDArray[Any], rows: Indices) -> Indices:
    for row, text in zip(rows, texts, strict=True):
        if not (text.isdecimal() and len(text) < 10):
            raise InputError(
                f"The label in row {row}, {quoted(text)}, is not a position. Leave labels_as out: "
                "a label that is text names a node."
            )
    return texts.astype(np.int64)


def _named(taxonomy: Hierarchy, values: NDArray[Any], rows: Indices) -> Indices:
    codes, texts = pd.factorize(values)
    nodes = np.full(len(texts), -1)
    for code, text in enumerate(texts):
        try:
            found = taxonomy.lookup.find(str(text))
        except InputError as error:
            raise InputError(f"The label in row {rows[(codes == code).argmax()]}: {error}") from None
        nodes[code] = -1 if found is None else found

    if len(unknown := np.flatnonzero(nodes[codes] < 0)):
        first, *others = texts[nodes < 0]
        rest = f" In all, {len(unknown):,} rows have unknown labels" + f", also {some_of(others, 3)}" * bool(
            others
        )
        raise InputError(
            f"The label in row {rows[unknown[0]]}, {quoted(first)}, is not in the hierarchy. "
            f"{taxonomy.lookup.hint(str(first))}{rest + '.' if len(unknown) > 1 else ''}"
        )
    return nodes[codes]
