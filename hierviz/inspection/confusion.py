"""How a node's children are mistaken for each other."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from hierviz.core.arrays import Indices
from hierviz.errors import InputError, check_whole, quoted
from hierviz.evaluation.evaluation import Evaluation, checked
from hierviz.inspection.naming import node_titles
from hierviz.inspection.outcomes import answers_at
from hierviz.inspection.places import MOST_CHILDREN, branches, largest_children

_BESIDES_CHILDREN = {
    "other_children": "other children",
    "exactly": "labelled here",
    "above": "stopped here or above",
    "elsewhere": "elsewhere",
}


class Heading(NamedTuple):
    """A row or a column, with the node and the place that find its examples."""

    title: str
    node: str
    place: str


@dataclass(frozen=True, eq=False)
class Confusion:
    rows: list[Heading]
    columns: list[Heading]
    counts: Indices


def confusion_matrix(
    evaluation: Evaluation, threshold: float, node: object = None, *, most_children: int = MOST_CHILDREN
) -> pd.DataFrame:
    """How often a node's children are mistaken for each other.

    Args:
        evaluation: The run.
        threshold: An answer needs a confidence > this.
        node: Only the examples whose label is at or below it are counted. By default, the root.
        most_children: Any children beyond so many are together as "other children".

    Returns:
        Counts, with a row for the label's child and a column for the answer's. Children go by name, those
        with the most examples first. The last columns are "stopped here or above" and "elsewhere". Labels at
        the node itself have the row "labelled here". Rows with no examples are left out.

    >>> hierviz.inspection.confusion_matrix(ev, 0.8, "bird")
    prediction  owl  crow  stopped here or above  elsewhere
    label
    owl          54     0                     32          0
    crow          0    41                     28          0
    """
    found = confusion_of(evaluation, threshold, node, most_children)
    return pd.DataFrame(
        found.counts,
        index=pd.Index([row.title for row in found.rows], name="label"),
        columns=pd.Index([column.title for column in found.columns], name="prediction"),
    )


def confusion_of(
    evaluation: Evaluation, threshold: float, node: object, most_children: int = MOST_CHILDREN
) -> Confusion:
    labelled = checked(evaluation)._labelled
    tree, labels = labelled.tree, labelled.labels.numpy()
    top = 0 if node is None else tree.index(node)
    if not tree.child_counts[top]:
        raise InputError(f"{quoted(tree.names[top])} has no children to confuse. Choose a node above it.")
    check_whole(most_children, 1, "`most_children`")
    children, branch = largest_children(tree, labels, top, most_children), branches(tree, top)
    titles = node_titles(tree, children, _BESIDES_CHILDREN.values())
    headings = [Heading(title, tree.ids[child], "within") for child, title in titles.items()]
    headings += [Heading(title, tree.ids[top], place) for place, title in _BESIDES_CHILDREN.items()]
    others, here, above, elsewhere = range(len(children), len(headings))

    of_child = np.full(len(tree), others)
    of_child[children] = np.arange(len(children))
    column_of = np.where(branch >= 0, of_child[branch], elsewhere)
    column_of[tree.lineage(top)] = above
    row_of = column_of.copy()
    row_of[top] = here
    cells = row_of[labels] * len(headings) + column_of[answers_at(evaluation, threshold).nodes]
    counts = np.bincount(cells, minlength=len(headings) ** 2).reshape(len(headings), -1)

    rows = np.flatnonzero(counts[:above].sum(1)).tolist()
    pooled = [others] if tree.child_counts[top] > len(children) else []
    columns = [*range(len(children)), *pooled, above, elsewhere]
    return Confusion([headings[n] for n in rows], [headings[n] for n in columns], counts[rows][:, columns])
