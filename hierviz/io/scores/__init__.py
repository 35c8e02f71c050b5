"""Readers of a model's scores."""

from hierviz.io.formats.known import SUFFIXES as SCORE_SUFFIXES
from hierviz.io.scores.loading import load_scores

__all__ = ["SCORE_SUFFIXES", "load_scores"]
