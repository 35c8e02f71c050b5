"""Matching what was read to the hierarchy: columns and labels to nodes, and rows to each other."""

__all__: list[str] = []
