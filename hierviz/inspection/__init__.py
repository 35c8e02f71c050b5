"""From a point on the curve to the examples and the subtrees behind it.

An example is known by its number in the evaluation, and a node by its id, alias, unique name or path. Where
two or more runs meet, the threshold may be an `OperatingPoint`, which gives each run its own.

What needs no labels also takes `Predictions`. Arguments and columns call an answer a `prediction`.
"""

from hierviz.inspection.classes import class_table
from hierviz.inspection.confusion import confusion_matrix
from hierviz.inspection.counts import answer_counts
from hierviz.inspection.depths import depth_shares
from hierviz.inspection.examples import example_table, find_examples
from hierviz.inspection.groups import group_curves, group_table
from hierviz.inspection.ladders import example_across_runs, ladder
from hierviz.inspection.one_row import example_nodes, example_tree
from hierviz.inspection.rates import answer_rates
from hierviz.inspection.subtrees import destinations, node_table, subtree, worst_subtrees

__all__ = [
    "answer_counts",
    "answer_rates",
    "class_table",
    "confusion_matrix",
    "depth_shares",
    "destinations",
    "example_across_runs",
    "example_nodes",
    "example_table",
    "example_tree",
    "find_examples",
    "group_curves",
    "group_table",
    "ladder",
    "node_table",
    "subtree",
    "worst_subtrees",
]
