"""Ordinary precision and recall, with each node taken as a class that holds all that is below it."""

import numpy as np
import pandas as pd

from hierviz.core.intervals import wilson_interval
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.guarantee import checked_level
from hierviz.inspection.naming import node_columns
from hierviz.inspection.outcomes import answers_at
from hierviz.inspection.places import label_counts


def class_table(evaluation: Evaluation, threshold: float, *, confidence_level: float = 0.95) -> pd.DataFrame:
    """Each node's ordinary precision and recall: when the model says owl, how often is it right, and how many
    of the owls does it find?

    These are not the metrics of the same names, which measure information. An answer below a coarse label
    can't be checked, so it counts as that label.

    Args:
        evaluation: The run.
        threshold: An answer needs a confidence > this.
        confidence_level: Of the intervals, which are Wilson's.

    Returns:
        A row for each `node` but the root, in the tree's order, with its `name`. `answers` and `examples`
        count the answers and the labels at or below the node, and `right` the examples with both there.
        `precision` is right / answers and `recall` is right / examples, or NaN for 0/0. Their intervals are
        in `precision_low`, `precision_high`, `recall_low` and `recall_high`. `unanswered` is the share of the
        node's examples that are left at the root.

    >>> table = hierviz.inspection.class_table(ev, 0.8).set_index("name")
    >>> table.loc[["bird", "owl"], ["answers", "examples", "precision", "recall"]].round(2)
          answers  examples  precision  recall
    name
    bird      151       155        1.0    0.97
    owl        54        86        1.0    0.63
    """
    level, answers, tree = checked_level(confidence_level), answers_at(evaluation, threshold), evaluation.tree
    said, labelled, right, unanswered = (
        label_counts(tree, nodes)[1:]
        for nodes in (
            answers.pairs.counted.numpy(),
            answers.labels,
            answers.pairs.common.numpy(),
            answers.labels[answers.nodes == 0],
        )
    )
    table = pd.DataFrame(node_columns(tree, np.arange(1, len(tree))))
    table = table.assign(answers=said, examples=labelled, right=right)
    with np.errstate(divide="ignore", invalid="ignore"):
        for name, total in (("precision", said), ("recall", labelled)):
            table[name] = right / total
            table[f"{name}_low"], table[f"{name}_high"] = wilson_interval(right / total, total, level)
        return table.assign(unanswered=unanswered / labelled)
