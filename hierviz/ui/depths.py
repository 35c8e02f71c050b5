"""How deep a run's answers go, against the threshold."""

from hierviz.evaluation.any_run import AnyRun
from hierviz.plots import plot_depths
from hierviz.ui import controls
from hierviz.ui.charts import show_figure

_LEVELS = {"rank": "By rank", "depth": "By depth"}


def show_depths(run: AnyRun, threshold: float) -> None:
    ranks = any(run.tree.ranks) and controls.buttons("Levels", "levels", _LEVELS) == "rank"
    figure = plot_depths(run, threshold, ranks=ranks)
    show_figure(figure, "depths", "The share of answers at each level, against the threshold.")
