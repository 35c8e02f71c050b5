"""Finding the examples among some rows, and the node of each one's label."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike, NDArray

from hierviz.core.arrays import Flags, Indices
from hierviz.core.class_set import ClassSet
from hierviz.core.columns import nodes_with_ids
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.reading import GUESS, Reading
from hierviz.core.readout import ClassOrder
from hierviz.errors import InputError, counted, quoted, some_of
from hierviz.io.examples import load_examples
from hierviz.io.labels import load_labels
from hierviz.io.records import Labels
from hierviz.matching.columns import about_file
from hierviz.matching.integers import LabelsAs, check_labels_as, read_integers
from hierviz.matching.rows import Rows, match_rows, table_for
from hierviz.notes import Note, as_notes

LABELS_OUTSIDE = "labels_outside"


@dataclass(frozen=True, eq=False)
class LabelMatch:
    """The rows that have a label, which are the examples."""

    places: Indices
    """Among the rows that were given."""
    rows: Rows
    given: NDArray[Any]
    """Each label as its file has it."""
    nodes: Indices
    """In the class set's tree."""
    unseen: Flags
    order: ClassOrder | None
    """What the labels are positions in, if they are positions."""
    examples: pd.DataFrame | None
    notes: list[Note]
    readings: dict[str, Reading]
    """Of the labels and the examples, where they are apart from the scores."""
    given_rows: Rows
    """Labelled or not, with any ids that they gained from the labels or the examples."""
    mixed_groups: int = 0
    """Pooled groups that are left out, as their labels lie on different branches."""

    def take(self, examples: Indices) -> "LabelMatch":
        table = None if self.examples is None else self.examples.iloc[examples].reset_index(drop=True)
        return replace(
            self,
            places=self.places[examples],
            rows=self.rows.take(examples),
            given=self.given[examples],
            nodes=self.nodes[examples],
            unseen=self.unseen[examples],
            examples=table,
        )

    @property
    def order_assumed(self) -> bool:
        return self.order is not None and self.order.assumed


def match_labels(
    rows: Rows,
    class_set: ClassSet,
    order: ClassOrder | None,
    labels: object = None,
    *,
    examples: object = None,
    labels_as: LabelsAs | None = None,
    unseen: bool | ArrayLike = False,
) -> LabelMatch:
    """`labels` and `examples` are whatever their readers take. Numbers may be positions in `order`."""
    check_labels_as(labels_as)
    table = None if examples is None else load_examples(examples, class_set.taxonomy)
    if labels is not None:
        given = load_labels(labels, class_set.taxonomy)
    elif (beside := rows.labels or (table.labels if table else None)) is not None:
        given = beside
    else:
        raise InputError(f"There are no labels. Give them, or add a label column to the {rows.noun}' table.")
    rows, label_places, notes = match_rows(rows, given, table)
    is_apart, as_given = given is not rows.labels, given.values
    files = {"labels": None if labels is None else given, "examples": table}
    read = [
        note for role, file in files.items() if file is not None for note in about_file(role, file.warnings)
    ]
    places = np.flatnonzero(label_places >= 0)
    own = rows
    if len(places) < len(rows):
        own, label_places = rows.take(places), label_places[places]

    given, is_unknown, placed = with_unknown_placed(class_set.taxonomy, given, label_places)
    nodes, by_position = label_nodes(class_set.taxonomy, given, label_places, order, labels_as)
    notes += placed + (_about_first(given, label_places, order) if by_position and order else [])
    is_outside = ~class_set.is_kept[nodes]
    if is_outside.any():
        names = (class_set.taxonomy.names[node] for node in pd.unique(nodes[is_outside]))
        text = (
            f"{counted(int(is_outside.sum()), 'label lies', 'labels lie')} outside the model's classes: "
            f"{some_of(names, 3)}. Each moves up to its nearest remaining ancestor, as an unseen label."
        )
        notes.append(Note(LABELS_OUTSIDE, text))
    if is_apart:
        notes += _disagreement(own, class_set, order, class_set.nearest[nodes])
    return LabelMatch(
        places,
        own,
        as_given[label_places],
        class_set.nearest[nodes],
        is_outside | is_unknown | _unseen_flags(unseen, len(given))[label_places],
        order if by_position else None,
        None if table is None else table_for(own, table),
        as_notes([*read, *notes]),
        {role: file.reading for role, file in files.items() if file is not None},
        rows,
    )


def label_nodes(
    taxonomy: Hierarchy,
    labels: Labels,
    rows: Indices,
    order: ClassOrder | None,
    labels_as: LabelsAs | None,
    what: str = "label",
) -> tuple[Indices, bool]:
    """The node in each of these rows, and whether they were read as positions. `what` is for errors."""
    values, listed = labels.values[rows], order.ids if order else ()
    if labels.one_hot_width is not None:
        if labels.one_hot_width != len(listed):
            raise InputError(
                f"The one-hot labels have {labels.one_hot_width:,} columns, but there are "
                f"{len(listed):,} classes. Give labels as node ids or names instead."
            )
        return read_integers(taxonomy, values, rows, nodes_with_ids(taxonomy, listed), "positions", "label")
    if labels.reading.first is not None:
        labels_as = labels_as or "positions"
    if values.dtype == object and labels_as == "positions":
        values = _as_positions(values, rows, what)
    if values.dtype == object:
        return _named(taxonomy, values, rows, what), False
    first = _first(labels, values, order)
    return read_integers(taxonomy, values, rows, nodes_with_ids(taxonomy, listed), labels_as, what, first)


def _first(labels: Labels, values: Indices, order: ClassOrder | None) -> int:
    """The number of the first class: as stated, or as in the class list unless a label is 0."""
    if labels.reading.first is not None:
        return labels.reading.first
    return order.first if order and values.all() else 0


def _about_first(labels: Labels, rows: Indices, order: ClassOrder) -> list[Note]:
    values = labels.values[rows]
    if labels.reading.first is not None or labels.one_hot_width or values.dtype == object:
        return []
    if not _first(labels, values, order) or len(order.ids) in values:
        return []
    text = (
        "The labels were counted from 1, as the class list is. To confirm it, state first=1, or else first=0."
    )
    return [Note(GUESS, text)]


def with_unknown_placed(
    taxonomy: Hierarchy, labels: Labels, rows: Indices
) -> tuple[Labels, Flags, list[Note]]:
    """Where that is stated, a label that is not in the tree becomes the id of its nearest known ancestor."""
    if labels.reading.unknown != "ancestor" or labels.values.dtype != object:
        return labels, np.zeros(len(rows), dtype=bool), []
    lookup = taxonomy.lookup
    nearest = {text: lookup.nearest(text) for text in pd.unique(labels.values[rows]) if not lookup.all(text)}
    if not nearest:
        return labels, np.zeros(len(rows), dtype=bool), []
    is_unknown = pd.Index(labels.values[rows]).isin(nearest)
    moves = (
        f"{text} → {taxonomy.names[node]}" for text, node in sorted(nearest.items(), key=lambda pair: pair[1])
    )
    text = (
        f"{counted(int(is_unknown.sum()), 'label is', 'labels are')} not in the hierarchy. Each stands "
        f"at its nearest known ancestor, as an unseen label: {some_of(moves, 3)}."
    )
    values = [taxonomy.ids[nearest[text]] if text in nearest else text for text in labels.values]
    return replace(labels, values=np.array(values, dtype=object)), is_unknown, [Note("labels_unknown", text)]


def _unseen_flags(unseen: bool | ArrayLike, count: int) -> Flags:
    flags = np.asarray(unseen.cpu() if isinstance(unseen, torch.Tensor) else unseen)
    if flags.dtype != bool or flags.shape not in ((), (count,)):
        raise InputError("`unseen` is True, False, or one of those for each label.")
    return np.broadcast_to(flags, count)


def _disagreement(rows: Rows, class_set: ClassSet, order: ClassOrder | None, used: Indices) -> list[Note]:
    """Labels that stand beside the scores show whether the given ones are in the right rows."""
    if rows.labels is None:
        return []
    present = np.arange(len(rows)) if rows.labels.missing is None else np.flatnonzero(~rows.labels.missing)
    differing = present[:0]
    with suppress(InputError):
        if len(present):
            nodes, _ = label_nodes(class_set.taxonomy, rows.labels, present, order, None)
            differing = present[class_set.nearest[nodes] != used[present]]
    if len(differing) == 0:
        return []
    text = (
        f"The {rows.noun}' own label column differs from the labels in use in "
        f"{counted(len(differing), 'row')}, first in row {rows.numbers[differing[0]]}. "
        "Check that both have the same examples in the same order."
    )
    return [Note("labels_disagree", text)]


def _as_positions(texts: NDArray[Any], rows: Indices, what: str) -> Indices:
    for row, text in zip(rows, texts, strict=True):
        if not (text.isdecimal() and len(text) < 10):
            raise InputError(
                f"The {what} in row {row}, {quoted(text)}, is not a position. Leave labels_as out: "
                "text names a node."
            )
    return texts.astype(np.int64)


def _named(taxonomy: Hierarchy, values: NDArray[Any], rows: Indices, what: str) -> Indices:
    codes, texts = pd.factorize(values)
    nodes = np.full(len(texts), -1)
    for code, text in enumerate(texts):
        try:
            found = taxonomy.lookup.find(str(text))
        except InputError as error:
            raise InputError(f"The {what} in row {rows[(codes == code).argmax()]}: {error}") from None
        nodes[code] = -1 if found is None else found

    if len(unknown := np.flatnonzero(nodes[codes] < 0)):
        first, *others = texts[nodes < 0]
        parts = [taxonomy.lookup.all(part.strip()) for part in re.split(r"[>,;|]", str(first))]
        if len(parts) > 1 and all(parts) and not set(parts[0]) & set(taxonomy.lineage(parts[-1][0])):
            raise InputError(
                f"The {what} in row {rows[unknown[0]]}, {quoted(first)}, names nodes on different branches. "
                f"Each example has one {what}: keep one, or give their common ancestor."
            )
        rest = f" In all, {len(unknown):,} rows have unknown {what}s"
        if others:
            rest += f", also {some_of(others, 3)}"
        raise InputError(
            f"The {what} in row {rows[unknown[0]]}, {quoted(first)}, is not in the hierarchy. "
            f"{taxonomy.lookup.hint(str(first))}{rest + '.' if len(unknown) > 1 else ''} "
            "For a class that the hierarchy lacks, state unknown='ancestor'. State a value that means no "
            f"{what} as `missing`."
        )
    return nodes[codes]
