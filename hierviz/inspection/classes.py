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
    """When the model says owl, how often is it right? And how many of the owls does it find?

    A row for each node but the root, in the tree's order. `answers` and `examples` count the answers and the
    labels at or below the node, and `right` the examples with both there. `precision` is right / answers and
    `recall` is right / examples, or NaN for 0/0. These are not the metrics of the same names, which measure
    information. Each has Wilson's interval, in `precision_low`, `precision_high` and so on. `unanswered` is
    the share of the node's examples that are left at the root.

    An answer below a coarse label can't be checked, so it counts as that label.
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
