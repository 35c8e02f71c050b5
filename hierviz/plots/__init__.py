"""Results in, Plotly figures out. No function here shows its figure."""

from hierviz.plots.curves import plot_curves

__all__ = ["plot_curves"]
