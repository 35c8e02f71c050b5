"""Readers of a model's scores."""

from hierviz.io.scores.loading import load_scores

__all__ = ["load_scores"]
