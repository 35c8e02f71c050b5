"""Where in the tree the answers fall, at one threshold. That needs no labels."""

import numpy as np
import pandas as pd

from hierviz.core.operating_points import OperatingPoint
from hierviz.evaluation.any_run import AnyRun
from hierviz.inspection.naming import every_node
from hierviz.inspection.outcomes import given_at


def answer_counts(run: AnyRun, threshold: OperatingPoint | float) -> pd.DataFrame:
    """Where in the tree the answers fall. It needs no labels.

    Args:
        run: An `Evaluation` or `Predictions`.
        threshold: An answer needs a confidence > this. It may be an `OperatingPoint`.

    Returns:
        A row for each `node`, in the tree's order, with its `name`, `parent` and `depth`. `answers` counts
        those at or below the node, `share` is that over all the rows, and `exactly` counts those at the node
        itself. So the root has every row in `answers`, and the unanswered ones in `exactly`.

    >>> counts = hierviz.inspection.answer_counts(ev.predictions, 0.9)
    >>> counts.loc[counts["depth"] <= 1, ["name", "answers", "exactly"]]
          name  answers  exactly
    0   animal      300       59
    1     bird      122       81
    10  mammal      119       76
    """
    nodes = given_at(run, threshold).nodes
    exactly = np.bincount(nodes, minlength=len(run.tree))
    answers = run.tree.subtree_totals(exactly)
    return every_node(run.tree).assign(answers=answers, share=answers / len(nodes), exactly=exactly)
