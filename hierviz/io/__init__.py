"""Readers of hierarchies, scores and labels, and the matching of one to another."""

__all__: list[str] = []
