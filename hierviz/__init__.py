"""Exact trade-off curves for classifiers over a class hierarchy."""

__version__ = "0.1.0"
