"""Evaluations: what users ask of a model's fronts."""

__all__: list[str] = []
