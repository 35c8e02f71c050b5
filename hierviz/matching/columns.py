"""Finding the node of each column of the scores, which gives their readout."""

import os
import re
from collections.abc import Container, Iterable
from dataclasses import fields, replace

import numpy as np
import pandas as pd

from hierviz.core.arrays import Indices
from hierviz.core.class_set import ClassSet, lowest
from hierviz.core.columns import Span, ids_of, named_nodes, nodes_with_ids, unnamed_columns
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.kinds import Kind, width_error
from hierviz.core.reading import GUESS
from hierviz.core.readout import ClassOrder, Readout, Settings, TopK
from hierviz.errors import InputError, counted, some_of, warn_of
from hierviz.io.class_lists import load_classes
from hierviz.io.records import ClassList, Scores
from hierviz.io.stating import Stated
from hierviz.matching.integers import LabelsAs, check_labels_as, read_integers
from hierviz.notes import Note, as_notes

Classes = Iterable[object] | os.PathLike[str] | Stated
"""A class list, or the path of its file."""

# How top-k output names a class by its position: 3, or a Hugging Face model's LABEL_3.
_NUMBERED = re.compile(r"(LABEL_)?(0|[1-9]\d{0,8})")


def class_nodes(tree: Hierarchy, classes: Classes) -> Indices:
    if not isinstance(classes, str | os.PathLike | Stated):
        return named_nodes(tree, classes)
    listed = load_classes(classes, tree)
    warn_of(note for note in as_notes(listed.warnings) if note.code == GUESS)
    return named_nodes(tree, listed.names)


def about_file(role: str, warnings: Iterable[str]) -> list[Note]:
    """A reader's notes. A guess says which file it is about."""
    return [note.about(f"In the {role}") if note.code == GUESS else note for note in as_notes(warnings)]


def match_columns(
    taxonomy: Hierarchy,
    scores: Scores,
    settings: Settings,
    classes: object = None,
    class_set: ClassSet | None = None,
    labels_as: LabelsAs | None = None,
) -> tuple[Readout, list[Note]]:
    """The scores' readout, and what the user should know of it. No score is read.

    Columns are named by the scores' own header or by `classes`, and else follow the hierarchy's file.
    Without a `class_set`, the taxonomy is cut down to the named columns.
    """
    check_labels_as(labels_as)
    class_list = ClassList(()) if classes is None else load_classes(classes, taxonomy)
    listed = None if classes is None else named_nodes(taxonomy, class_list.names)
    if scores.top_k:
        readout, notes = _top_k(taxonomy, scores, settings, listed, class_set, labels_as)
    else:
        readout, notes = _every_column(taxonomy, scores, settings, listed, class_set)
    settings.kind.check_columns(readout.tree, readout.columns_for(readout.scored_ids()))
    if class_list.reading.first and readout.label_order:
        readout = replace(readout, label_order=replace(readout.label_order, first=class_list.reading.first))
    read = [
        *readout.tree.warnings,
        *about_file("scores", scores.warnings),
        *about_file("class list", class_list.warnings),
    ]
    notes = as_notes([*read, *readout.class_set.notes(), *notes])
    return readout.limited_to(settings.candidates), notes


def _readout(
    settings: Settings,
    class_set: ClassSet,
    columns: Indices,
    label_order: ClassOrder,
    order_assumed: bool = False,
    top_k: TopK | None = None,
) -> Readout:
    return Readout(
        **{field.name: getattr(settings, field.name) for field in fields(Settings)},
        class_set=class_set,
        columns=ids_of(class_set.taxonomy, columns),
        order_assumed=order_assumed,
        top_k=top_k,
        label_order=label_order,
    )


def _every_column(
    taxonomy: Hierarchy,
    scores: Scores,
    settings: Settings,
    listed: Indices | None,
    class_set: ClassSet | None,
) -> tuple[Readout, list[Note]]:
    width, kind = scores.shape[1], settings.kind
    if listed is not None and len(listed) != width:
        raise InputError(
            f"The scores have {width:,} columns, but the class list has {counted(len(listed), 'name')}. "
            f"Give one name for each column, in order{'' if kind.is_flat() else ', inner nodes included'}."
            f"{_transposition_hint(scores, [len(listed)])}"
        )
    named = listed if scores.classes is None else named_nodes(taxonomy, scores.classes, "Column")
    if named is None and scores.reading.format == "levels":
        raise InputError(
            "The scores have a matrix for each level, and nothing names their columns. Give the classes of "
            "each level in turn, such as hiclass's `classes_`."
        )
    if named is None:
        class_set = class_set or ClassSet(taxonomy)
        spans = kind.widths(class_set.tree)
        if width not in spans:
            error = width_error(class_set.tree, kind, width)
            raise InputError(f"{error}{_transposition_hint(scores, spans)}")
        unnamed = unnamed_columns(class_set.tree, spans[width])
        columns = class_set.in_taxonomy[unnamed.nodes]
        order = ClassOrder(ids_of(taxonomy, _classes_among(taxonomy, columns, kind)), unnamed.assumed)
        return _readout(settings, class_set, columns, order, unnamed.assumed), []

    notes = _header_against_list(taxonomy, named, listed)
    classes = _classes_among(taxonomy, named if listed is None else listed, kind)
    class_set = class_set or ClassSet(taxonomy, classes)
    notes += _fit(class_set, named, kind) + _coverage(class_set, named, kind)
    return _readout(settings, class_set, named, ClassOrder(ids_of(taxonomy, classes))), notes


def _transposition_hint(scores: Scores, widths: Container[int]) -> str:
    if scores.classes is not None or len(scores) not in widths:
        return ""
    return " The rows would fit: if the scores are transposed, save them with a row for each example."


def unnamed_order(class_set: ClassSet) -> ClassOrder:
    """The leaves, as they are taken to be ordered where nothing names them."""
    leaves = unnamed_columns(class_set.tree, Span.LEAVES)
    return ClassOrder(ids_of(class_set.tree, leaves.nodes), leaves.assumed)


def _classes_among(taxonomy: Hierarchy, nodes: Indices, kind: Kind) -> Indices:
    return nodes if kind.is_flat() else lowest(taxonomy, nodes)


def _header_against_list(taxonomy: Hierarchy, named: Indices, listed: Indices | None) -> list[Note]:
    if listed is None or np.array_equal(named, listed):
        return []
    if len(different := np.setxor1d(named, listed)):
        raise InputError(
            f"The scores' header and the class list name different classes: "
            f"{some_of(taxonomy.ids[node] for node in different)}. Correct the list, or leave it out."
        )
    text = (
        "The scores' header and the class list have the classes in different orders. "
        "Columns follow the header, and labels that are positions follow the list."
    )
    return [Note("header_order", text)]


def _fit(class_set: ClassSet, nodes: Indices, kind: Kind) -> list[Note]:
    """Columns outside a class set that was fixed beforehand."""
    outside = nodes[~class_set.is_kept[nodes]]
    if len(outside) == 0:
        return []
    finding = (
        f"{counted(len(outside), 'column lies', 'columns lie')} outside the class set: "
        f"{some_of((class_set.taxonomy.names[node] for node in outside), 3)}."
    )
    if not kind.is_flat():
        raise InputError(f"{finding} Change the class set, or put this run in a project of its own.")
    return [Note("columns_outside", f"{finding} Each counts towards its nearest ancestor in the set.")]


def _coverage(class_set: ClassSet, nodes: Indices, kind: Kind) -> list[Note]:
    if not kind.is_flat():
        return []
    tree, notes = class_set.tree, []
    if len(lacking := np.setdiff1d(tree.leaves, class_set.nearest[nodes])):
        text = (
            f"The scores have no column for {counted(len(lacking), 'class', 'classes')} of the class set: "
            f"{some_of((tree.names[node] for node in lacking), 3)}. Their confidence is 0."
        )
        notes.append(Note("columns_lacking", text))
    if len(shared := np.flatnonzero(np.bincount(nodes) > 1)):
        names = some_of((class_set.taxonomy.names[node] for node in shared), 3)
        notes.append(
            Note("columns_shared", f"Several columns name the same node, and are combined: {names}.")
        )
    return notes


def _top_k(
    taxonomy: Hierarchy,
    scores: Scores,
    settings: Settings,
    listed: Indices | None,
    class_set: ClassSet | None,
    labels_as: LabelsAs | None,
) -> tuple[Readout, list[Note]]:
    """The classes that rows happen to mention say nothing of which others the model knows."""
    kind, notes = settings.kind, []
    order = (
        unnamed_order(class_set or ClassSet(taxonomy))
        if listed is None
        else ClassOrder(ids_of(taxonomy, listed))
    )
    columns = nodes_with_ids(taxonomy, order.ids)
    mentioned, by_position = _mentioned(taxonomy, scores, columns, labels_as)

    if class_set is None:
        known = np.union1d(taxonomy.leaves, mentioned) if listed is None else listed
        class_set = ClassSet(taxonomy, _classes_among(taxonomy, known, kind))
        if listed is None and class_set.tree.inner_classes:
            text = (
                "The rows mention inner nodes, and the model may know others that they happen not to. "
                "Give its class list, so that the figures don't depend on which were mentioned."
            )
            notes.append(Note("inner_classes_unlisted", text))
    notes += _fit(class_set, mentioned, kind)

    is_ordered = not order.assumed and bool((places_among(mentioned, columns) >= 0).all())
    if not is_ordered:
        # A column for every class, as new rows will list classes that these did not.
        known = class_set.in_taxonomy[class_set.tree.is_class if kind.is_flat() else slice(1, None)]
        columns = np.append(known, mentioned[places_among(mentioned, known) < 0])
    assert scores.list_lengths is not None
    lengths = scores.list_lengths if scores.failed is None else scores.list_lengths[~scores.failed]
    most, fewest = max(int(lengths.max()), 1), int(lengths.min())
    places = tuple(places_among(mentioned, columns).tolist())
    top_k = TopK(most, is_ordered, places, fewest if fewest < most else None)
    return _readout(settings, class_set, columns, order, by_position and order.assumed, top_k), notes


def _mentioned(
    taxonomy: Hierarchy, scores: Scores, order: Indices, labels_as: LabelsAs | None
) -> tuple[Indices, bool]:
    """The node of each class that the rows list, and whether they list them by position."""
    texts, first = scores.classes or (), scores.reading.first
    numbered = [match for text in texts if (match := _NUMBERED.fullmatch(text))]
    if len(numbered) < len(texts) or all(match[1] and taxonomy.lookup.find(match[0]) for match in numbered):
        return named_nodes(taxonomy, texts, "Listed class"), False
    numbers = np.array([int(match[2]) for match in numbered])
    meaning = "positions" if numbered[0][1] or first is not None else labels_as
    return read_integers(taxonomy, numbers, None, order, meaning, "class number", first or 0)


def places_among(wanted: Indices, nodes: Indices) -> Indices:
    """Where each wanted node stands among `nodes`, or -1. A node's nth mention takes its nth place.

    >>> places_among(np.array([7, 5, 7, 7]), np.array([5, 7, 7])).tolist()
    [1, 0, 2, -1]
    """

    def mentions(values: Indices) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays([values, pd.Series(values).groupby(values).cumcount()])

    return mentions(nodes).get_indexer(mentions(wanted)).astype(np.int64)
