"""The mathematics: hierarchies, parametrisations, fronts, metrics and curves."""

__all__: list[str] = []
