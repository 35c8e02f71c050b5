"""Runs side by side: their figures, how sure a difference is, and other rules of inference."""

from hierviz.analysis.comparison.comparisons import Comparison
from hierviz.analysis.comparison.differences import Differences
from hierviz.analysis.comparison.rules import rule_curve, rule_predictions
from hierviz.analysis.comparison.tables import curve_points, table_text

__all__ = ["Comparison", "Differences", "curve_points", "rule_curve", "rule_predictions", "table_text"]
