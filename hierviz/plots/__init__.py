"""Results in, Plotly figures out."""

__all__: list[str] = []
