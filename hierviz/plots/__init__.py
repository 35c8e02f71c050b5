"""Results in, Plotly figures out. No function here shows its figure."""

from hierviz.plots.curves import plot_curves
from hierviz.plots.deployment import plot_answer_ranks, plot_reliability, plot_target_costs
from hierviz.plots.sweeps import plot_sweeps

__all__ = ["plot_answer_ranks", "plot_curves", "plot_reliability", "plot_sweeps", "plot_target_costs"]
