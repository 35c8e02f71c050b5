"""Where in the tree the answers fall, at one threshold. That needs no labels."""

import numpy as np
import pandas as pd

from hierviz.core.operating_points import OperatingPoint
from hierviz.evaluation.any_run import AnyRun
from hierviz.inspection.naming import every_node
from hierviz.inspection.outcomes import given_at


def answer_counts(run: AnyRun, threshold: OperatingPoint | float) -> pd.DataFrame:
    """Where the answers of predictions or an evaluation fall: a row for each node, in the tree's order.

    The columns are node, name, parent and depth; `answers`, which counts those at or below the node; `share`,
    which is that over all the rows; and `exactly`, which counts those at the node itself. So the root has
    every row in `answers`, and the unanswered ones in `exactly`.
    """
    nodes = given_at(run, threshold).nodes
    exactly = np.bincount(nodes, minlength=len(run.tree))
    answers = run.tree.subtree_totals(exactly)
    return every_node(run.tree).assign(answers=answers, share=answers / len(nodes), exactly=exactly)
