"""Signs that scores are not the kind of numbers that they were declared to be."""

import math

import torch
from torch import Tensor

from hierviz.core.fronts import Fronts
from hierviz.core.labelled import LabelledFronts
from hierviz.core.metrics import METRICS
from hierviz.core.parametrisations import Values
from hierviz.core.readout import Readout
from hierviz.core.score_checks import SUM_TOLERANCE
from hierviz.errors import counted
from hierviz.io.records import Scores
from hierviz.notes import Note

SATURATED = "saturated"
_SAMPLE_ROWS = 64
# Up to this logit, float64 still tells apart the sigmoids of logits 0.001 apart.
_SAFE_LOGIT = 30
_NOTABLE_SHARE = 0.01


def apparent_values(scores: Scores) -> Values:
    """What the first rows look like. It is for suggestions and warnings, and never decides anything."""
    sample = scores.read(0, min(len(scores), _SAMPLE_ROWS)).cpu().double()
    sample = sample[~sample.isnan().any(1)]
    if len(sample) == 0 or sample.min() < 0 or sample.max() > 1 + SUM_TOLERANCE:
        return Values.LOGITS
    excess = sample.sum(1) - 1
    sums_to_one = ((excess if scores.top_k else excess.abs()) <= SUM_TOLERANCE).all()
    return Values.DISTRIBUTION if sums_to_one else Values.PROBABILITIES


def probabilities_as_logits(readout: Readout, scores: Scores) -> list[Note]:
    if readout.kind.takes is not Values.LOGITS or (values := apparent_values(scores)) is Values.LOGITS:
        return []
    sign = (
        "Rows of the scores sum to 1" if values is Values.DISTRIBUTION else "The scores lie between 0 and 1"
    )
    better = "leaf_probabilities" if readout.kind.is_flat() else "node_probabilities"
    text = f"{sign}, as probabilities do, but {readout.parametrisation} reads logits. If so, use {better}."
    return [Note("probabilities_as_logits", text)]


def extreme_logits(readout: Readout, fronts: Fronts) -> list[Note]:
    if not readout.kind.ranks_by_logit:
        return []
    margin = 1 / (1 + math.exp(_SAFE_LOGIT))
    is_certain = (fronts.nodes != 0) & (fronts.confidences > 1 - margin)
    count = int(((fronts.leaf_confidences < margin) | _any(fronts, is_certain)).sum())
    text = (
        f"In {counted(count, 'example')}, the best logits go beyond ±{_SAFE_LOGIT}, where sigmoids saturate "
        "and tie. Use a temperature, such as 10, to keep them apart."
    )
    return [Note(SATURATED, text)] if count else []


def saturation_notes(readout: Readout, labelled: LabelledFronts) -> list[Note]:
    fronts = labelled.fronts
    if readout.kind.ranks_by_logit or readout.kind.takes is not Values.LOGITS:
        return extreme_logits(readout, fronts)
    certain = (fronts.nodes != 0) & (fronts.confidences == 1)
    examples = fronts.examples()[certain]
    is_wrong = METRICS["correct"](labelled.outcomes_of(fronts.nodes[certain], examples)) == 0
    count = len(torch.unique(examples[is_wrong]))
    text = (
        f"In {counted(count, 'example')}, a wrong answer has a confidence that rounds to 1, so no threshold "
        "below 1 removes it. Scores in float64, or a temperature above 1, keep such confidences apart."
    )
    return [Note(SATURATED, text)] if count >= _NOTABLE_SHARE * len(fronts) else []


def _any(fronts: Fronts, entries: Tensor) -> Tensor:
    """For each example, whether any of its entries is flagged."""
    return torch.bincount(fronts.examples()[entries], minlength=len(fronts)) > 0
