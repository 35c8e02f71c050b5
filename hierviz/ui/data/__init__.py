"""The parts of the Data page."""

__all__: list[str] = []
