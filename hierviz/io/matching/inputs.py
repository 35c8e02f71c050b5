"""One model's scores and labels, read and matched to the hierarchy."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from hierviz.core.columns import Columns, named_nodes
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.parametrisations import Parametrisation
from hierviz.errors import InputError, counted
from hierviz.io.class_lists import load_classes
from hierviz.io.examples import load_examples
from hierviz.io.labels import load_labels
from hierviz.io.matching.class_set import ClassSet
from hierviz.io.matching.columns import ClassOrder, match_columns
from hierviz.io.matching.integers import LabelsAs, check_labels_as
from hierviz.io.matching.labels import LabelMatch, match_labels
from hierviz.io.matching.rows import RowMatch, match_rows
from hierviz.io.records import Labels, Scores
from hierviz.io.scores import load_scores


@dataclass(frozen=True, eq=False, kw_only=True)
class Sources:
    """Each is a path, or anything else that its reader takes."""

    scores: Any
    labels: Any = None
    classes: Any = None
    examples: Any = None
    labels_as: LabelsAs | None = None
    label_classes: Any = None
    """The list that integer labels are positions in, if not the model's own classes."""
    columns_assumed: bool | None = None
    """Overrides what the match finds: an order can be confirmed, and a list can itself be a guess."""
    label_classes_assumed: bool = False


@dataclass(frozen=True, eq=False)
class Inputs:
    scores: Scores
    kind: type[Parametrisation]
    class_set: ClassSet
    columns: Columns
    order: ClassOrder
    labels: LabelMatch
    rows: RowMatch
    warnings: tuple[str, ...]
    given_labels: Labels
    column_names: tuple[str, ...] | None

    @property
    def tree(self) -> Hierarchy:
        return self.class_set.tree

    @property
    def order_assumed(self) -> bool:
        return self.columns.assumed or (self.order.assumed and self.labels.positions is not None)


def match_inputs(
    taxonomy: Hierarchy, sources: Sources, kind: type[Parametrisation], class_set: ClassSet | None = None
) -> Inputs:
    """Everything that can be checked without computing anything. A given `class_set` fixes the tree."""
    check_labels_as(sources.labels_as)
    scores = load_scores(sources.scores, taxonomy)
    examples = None if sources.examples is None else load_examples(sources.examples, taxonomy)
    if sources.labels is not None:
        labels = load_labels(sources.labels, taxonomy)
    elif (found := scores.labels or (examples.labels if examples else None)) is not None:
        labels = found
    else:
        raise InputError("There are no labels. Give them, or add a label column to the scores' table.")
    rows = match_rows(scores, labels, examples)

    classes = None if sources.classes is None else load_classes(sources.classes, taxonomy)
    matched = match_columns(taxonomy, scores, kind, classes, class_set, sources.labels_as)
    columns, order = matched.columns, matched.order
    if sources.columns_assumed is not None:
        columns = replace(columns, assumed=sources.columns_assumed)
        order = replace(order, assumed=sources.columns_assumed)
    if sources.label_classes is not None:
        listed = named_nodes(taxonomy, load_classes(sources.label_classes, taxonomy))
        order = ClassOrder(listed, sources.label_classes_assumed)

    matched_labels = match_labels(matched.class_set, labels, rows.label_rows, order, sources.labels_as)
    warnings = (
        *matched.class_set.tree.warnings,
        *scores.warnings,
        *labels.warnings,
        *matched.class_set.notes(),
        *matched.warnings,
        *rows.warnings,
        *matched_labels.warnings,
        *_disagreement(scores, labels, rows, matched_labels, matched.class_set, order),
    )
    return Inputs(
        scores=scores,
        kind=kind,
        class_set=matched.class_set,
        columns=columns,
        order=order,
        labels=matched_labels,
        rows=rows,
        warnings=tuple(dict.fromkeys(warnings)),
        given_labels=labels,
        column_names=scores.classes or classes,
    )


def _disagreement(
    scores: Scores, labels: Labels, rows: RowMatch, used: LabelMatch, class_set: ClassSet, order: ClassOrder
) -> list[str]:
    """Labels that stand beside the scores show whether the given ones are in the right rows."""
    own = scores.labels
    if own is None or own is labels:
        return []
    present = slice(None) if own.missing is None else ~own.missing[rows.score_rows]
    score_rows = rows.score_rows[present]
    with suppress(InputError):
        if len(score_rows):
            differing = score_rows[
                match_labels(class_set, own, score_rows, order).nodes != used.nodes[present]
            ]
            if len(differing):
                return [
                    f"The scores' own label column differs from the labels in use in "
                    f"{counted(len(differing), 'row')}, first in row {differing[0]}. "
                    "Check that both have the same examples in the same order."
                ]
    return []
