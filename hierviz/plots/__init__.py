"""Results in, figures out: Plotly's, or with `ax` matplotlib's. No function here shows its figure."""

from hierviz.plots.checkpoints import plot_checkpoints
from hierviz.plots.comparisons import plot_comparison, plot_differences, plot_splits
from hierviz.plots.curves import plot_curves
from hierviz.plots.deployment import plot_answer_ranks, plot_reliability, plot_target_costs, plot_value
from hierviz.plots.inspection.example_tree import plot_example_tree
from hierviz.plots.inspection.front import plot_front
from hierviz.plots.inspection.ladders import plot_ladders
from hierviz.plots.inspection.slices import plot_depths, plot_groups, plot_subtree_curve
from hierviz.plots.inspection.subtrees import plot_answer_counts, plot_confusion, plot_hierarchy
from hierviz.plots.monitoring import plot_monitoring
from hierviz.plots.pdf import save_pdf
from hierviz.plots.rules import plot_rules
from hierviz.plots.sweeps import plot_sweeps

__all__ = [
    "plot_answer_counts",
    "plot_answer_ranks",
    "plot_checkpoints",
    "plot_comparison",
    "plot_confusion",
    "plot_curves",
    "plot_depths",
    "plot_differences",
    "plot_example_tree",
    "plot_front",
    "plot_groups",
    "plot_hierarchy",
    "plot_ladders",
    "plot_monitoring",
    "plot_reliability",
    "plot_rules",
    "plot_splits",
    "plot_subtree_curve",
    "plot_sweeps",
    "plot_target_costs",
    "plot_value",
    "save_pdf",
]
