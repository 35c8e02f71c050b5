"""One run's figures, as cells of text for a notebook."""

from typing import TYPE_CHECKING

import pandas as pd

from hierviz.core.figures import SUMMARY_FIGURES, Figure
from hierviz.core.metrics import LABEL_FREE, METRICS, Metric
from hierviz.evaluation.wording import figure_text, threshold_text
from hierviz.io.cells import Cells

if TYPE_CHECKING:
    from hierviz.evaluation.evaluation import Evaluation
    from hierviz.evaluation.predictions import Predictions

POINT_METRICS = [METRICS[name] for name in ("correct", "root_rate", "recall", "precision", "f1", "distance")]
_THRESHOLDS = (0.5, 0.8, 0.95)


def evaluation_cells(evaluation: "Evaluation") -> Cells:
    """Its summary. A run that is one point has no curve to sum up, and shows the metrics of that point."""
    columns: list[Figure | Metric]
    if evaluation._labelled.fronts.is_one_point:
        columns, note = list(POINT_METRICS), "In percent, but for distance."
        values = evaluation._quickly_at(evaluation.min_threshold)
    else:
        columns, note = list(SUMMARY_FIGURES.values()), "In percent."
        values = evaluation.summary()
    row = {column.title: figure_text(column, values[column.name]) for column in columns}
    text = pd.DataFrame(row, pd.Index([f"{len(evaluation):,}"], name="Examples"))
    return Cells.unmarked(text, [column.help for column in columns], note)


def answer_cells(predictions: "Predictions") -> Cells:
    """How many are answered, and how deep, at a few thresholds."""
    fronts, tree = predictions._fronts, predictions.tree
    metrics = [LABEL_FREE[name] for name in ("answer_rate", "leaf_rate", "specificity")]
    rows = {}
    for threshold in (max(threshold, fronts.min_threshold) for threshold in _THRESHOLDS):
        answers = fronts.answers_at(threshold).numpy()
        rows["Any" if fronts.is_one_point else threshold_text(threshold)] = [
            figure_text(metric, metric.of_nodes(tree)[answers].mean())
            for metric in metrics
            if metric.of_nodes
        ]
    text = pd.DataFrame(
        list(rows.values()), pd.Index(list(rows), name="Threshold"), [m.title for m in metrics]
    )
    note = "In percent. Without labels, nothing here says whether an answer is right."
    return Cells.unmarked(text, [metric.help for metric in metrics], note)
