"""The answers that a threshold or tiers give, from what has been found already and with no policy."""

from collections.abc import Sequence

import numpy as np

from hierviz.core.arrays import Floats, Indices
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.tiers import Tier, node_thresholds
from hierviz.evaluation.predictions import Predictions


def at_threshold(predictions: Predictions, threshold: float | None) -> tuple[Indices, Floats]:
    """Each answer and its confidence. A rule with no dial has no threshold."""
    fronts = predictions._fronts
    entries = fronts.entries_at(fronts.min_threshold if threshold is None else threshold)
    return fronts.nodes[entries].numpy(), fronts.confidences[entries].numpy()


def by_tiers(
    tree: Hierarchy, tiers: Sequence[Tier], proposals: Indices, confidences: Floats
) -> tuple[Indices, Floats]:
    """The same, from proposals with a column for each tier."""
    passes = confidences > node_thresholds(tree, tiers)[proposals]
    first, is_answered = (np.arange(len(passes)), passes.argmax(1)), passes.any(1)
    return np.where(is_answered, proposals[first], 0), np.where(is_answered, confidences[first], 1.0)
