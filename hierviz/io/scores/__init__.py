"""Readers of a model's scores."""

from hierviz.io.scores.loading import SCORE_FORMATS, load_scores

__all__ = ["SCORE_FORMATS", "load_scores"]
