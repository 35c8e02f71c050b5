"""Runs side by side: their figures, how sure a difference is, and other rules of inference."""

from hierviz.comparison.checkpoints import Checkpoints
from hierviz.comparison.comparisons import Comparison
from hierviz.comparison.differences import Differences
from hierviz.comparison.tables import curve_points, table_text
from hierviz.evaluation.rule_curves import rule_curve, rule_predictions

__all__ = [
    "Checkpoints",
    "Comparison",
    "Differences",
    "curve_points",
    "rule_curve",
    "rule_predictions",
    "table_text",
]
