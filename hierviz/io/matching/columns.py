"""Finding the node of each column of the scores."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hierviz.core.arrays import Indices
from hierviz.core.columns import Columns, Span, named_nodes, unnamed_columns
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.parametrisations import Parametrisation, width_error
from hierviz.errors import InputError, counted, some_of
from hierviz.io.matching.class_set import ClassSet, lowest
from hierviz.io.matching.integers import LabelsAs, read_integers
from hierviz.io.records import Scores

# How top-k output names a class by its position: 3, or a Hugging Face model's LABEL_3.
_NUMBERED = re.compile(r"(LABEL_)?(0|[1-9]\d{0,8})")


@dataclass(frozen=True, eq=False)
class ClassOrder:
    """The classes that integer labels are positions among, as nodes of the whole taxonomy."""

    nodes: Indices
    assumed: bool = False


@dataclass(frozen=True, eq=False)
class ColumnMatch:
    class_set: ClassSet
    columns: Columns
    """As nodes of `class_set.tree`."""
    order: ClassOrder
    warnings: tuple[str, ...] = ()


def match_columns(
    taxonomy: Hierarchy,
    scores: Scores,
    kind: type[Parametrisation],
    classes: Sequence[str] | None = None,
    class_set: ClassSet | None = None,
    labels_as: LabelsAs | None = None,
) -> ColumnMatch:
    """Columns are named by the scores' own header or by `classes`, and else follow the hierarchy's file.

    Without a `class_set`, the taxonomy is cut down to the named columns.
    """
    listed = None if classes is None else named_nodes(taxonomy, classes)
    if scores.top_k:
        return _top_k(taxonomy, scores, kind, listed, class_set, labels_as)

    width = scores.shape[1]
    if listed is not None and len(listed) != width:
        raise InputError(
            f"The scores have {width:,} columns, but the class list has {counted(len(listed), 'name')}. "
            f"Give one name for each column, in order{'' if kind.is_flat() else ', inner nodes included'}."
        )
    named = listed if scores.classes is None else named_nodes(taxonomy, scores.classes, "Column")
    if named is None:
        class_set = class_set or ClassSet(taxonomy)
        span = kind.widths(class_set.tree).get(width)
        if span is None:
            raise width_error(class_set.tree, kind, width)
        columns = unnamed_columns(class_set.tree, span)
        order = _classes_among(taxonomy, class_set.in_taxonomy[columns.nodes], kind)
        return ColumnMatch(class_set, columns, ClassOrder(order, columns.assumed))

    warnings = _header_against_list(taxonomy, named, listed)
    order = _classes_among(taxonomy, named if listed is None else listed, kind)
    class_set = class_set or ClassSet(taxonomy, order)
    warnings += _fit(class_set, named, kind) + _coverage(class_set, named, kind)
    return ColumnMatch(class_set, Columns(class_set.nearest[named]), ClassOrder(order), tuple(warnings))


def _classes_among(taxonomy: Hierarchy, nodes: Indices, kind: type[Parametrisation]) -> Indices:
    return nodes if kind.is_flat() else lowest(taxonomy, nodes)


def _header_against_list(taxonomy: Hierarchy, named: Indices, listed: Indices | None) -> list[str]:
    if listed is None or np.array_equal(named, listed):
        return []
    if len(different := np.setxor1d(named, listed)):
        raise InputError(
            f"The scores' header and the class list name different classes: "
            f"{some_of(taxonomy.ids[node] for node in different)}. Correct the list, or leave it out."
        )
    return [
        "The scores' header and the class list have the classes in different orders. "
        "Columns follow the header, and labels that are positions follow the list."
    ]


def _fit(class_set: ClassSet, nodes: Indices, kind: type[Parametrisation]) -> list[str]:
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
    return [f"{finding} Each counts towards its nearest ancestor in the set."]


def _coverage(class_set: ClassSet, nodes: Indices, kind: type[Parametrisation]) -> list[str]:
    if not kind.is_flat():
        return []
    tree, warnings = class_set.tree, []
    if len(lacking := np.setdiff1d(tree.leaves, class_set.nearest[nodes])):
        warnings.append(
            f"The scores have no column for {counted(len(lacking), 'class', 'classes')} of the class set: "
            f"{some_of((tree.names[node] for node in lacking), 3)}. Their confidence is 0."
        )
    if len(shared := np.flatnonzero(np.bincount(nodes) > 1)):
        warnings.append(
            f"Several columns name the same node, and add up: "
            f"{some_of((class_set.taxonomy.names[node] for node in shared), 3)}."
        )
    return warnings


def _top_k(
    taxonomy: Hierarchy,
    scores: Scores,
    kind: type[Parametrisation],
    listed: Indices | None,
    class_set: ClassSet | None,
    labels_as: LabelsAs | None,
) -> ColumnMatch:
    """The classes that rows happen to mention say nothing of which others the model knows."""
    if listed is None:
        whole = class_set or ClassSet(taxonomy)
        leaves = unnamed_columns(whole.tree, Span.LEAVES)
        order = ClassOrder(whole.in_taxonomy[leaves.nodes], leaves.assumed)
    else:
        order = ClassOrder(listed)
    mentioned = _mentioned(taxonomy, scores.classes or (), order, labels_as)

    warnings = []
    if class_set is None and listed is not None:
        class_set = ClassSet(taxonomy, _classes_among(taxonomy, listed, kind))
    elif class_set is None:
        known = np.union1d(taxonomy.leaves, mentioned.nodes)
        class_set = ClassSet(taxonomy, _classes_among(taxonomy, known, kind))
        if class_set.tree.inner_classes:
            warnings.append(
                "The rows mention inner nodes, and the model may know others that they happen not to. "
                "Give its class list, so that the figures don't depend on which were mentioned."
            )
    warnings += _fit(class_set, mentioned.nodes, kind)
    columns = replace(mentioned, nodes=class_set.nearest[mentioned.nodes])
    return ColumnMatch(class_set, columns, order, tuple(warnings))


def _mentioned(
    taxonomy: Hierarchy, texts: Sequence[str], order: ClassOrder, labels_as: LabelsAs | None
) -> Columns:
    numbered = [match for text in texts if (match := _NUMBERED.fullmatch(text))]
    if len(numbered) < len(texts) or all(match[1] and taxonomy.lookup.find(match[0]) for match in numbered):
        return Columns(named_nodes(taxonomy, texts, "Listed class"), top_k=True)
    numbers = np.array([int(match[2]) for match in numbered])
    reading = "positions" if numbered[0][1] else labels_as
    nodes, by_position = read_integers(taxonomy, numbers, None, order.nodes, reading, "class number")
    return Columns(nodes, assumed=by_position and order.assumed, top_k=True)
