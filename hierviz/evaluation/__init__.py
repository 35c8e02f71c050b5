"""From scores to predictions, and from predictions and labels to an evaluation."""

__all__: list[str] = []
