"""Signs that scores are not the kind of numbers that they were declared to be."""

import math

import torch
from torch import Tensor

from hierviz.core.fronts import Fronts
from hierviz.core.labelled import LabelledFronts
from hierviz.core.metrics import METRICS
from hierviz.core.parametrisations import IndependentProbabilities, Values
from hierviz.core.readout import Readout
from hierviz.core.score_checks import SUM_TOLERANCE
from hierviz.errors import counted
from hierviz.io.records import Scores
from hierviz.notes import Note

SATURATED = "saturated"
_AS_LOGITS, _NEARLY_UNIFORM = "probabilities_as_logits", "nearly_uniform"
TEMPERATURE_NOTES = (_AS_LOGITS, _NEARLY_UNIFORM)
"""The codes of those `value_notes` that another temperature can change."""
_SAMPLE_ROWS = 64
# Cosines lie from -1 to 1. A trained model's logits are further apart in some row, unless there are very few.
_COSINE_SPREAD = 2
_FEWEST_LOGITS = 50
# Contrastive models divide their similarities by 0.01 to 0.1.
_SIMILARITY_TEMPERATURE = 0.1
# Up to this logit, float64 still tells apart the sigmoids of logits 0.001 apart.
_SAFE_LOGIT = 30
_NOTABLE_SHARE = 0.01


def _first_rows(scores: Scores) -> Tensor:
    sample = scores.read(0, min(len(scores), _SAMPLE_ROWS)).cpu().double()
    return sample[~sample.isnan().any(1)]


def apparent_values(scores: Scores) -> Values:
    """What the first rows look like. It is for suggestions and warnings, and never decides anything."""
    sample = _first_rows(scores)
    if len(sample) == 0 or sample.min() < 0 or sample.max() > 1 + SUM_TOLERANCE:
        return Values.LOGITS
    excess = sample.sum(1) - 1
    sums_to_one = ((excess if scores.top_k else excess.abs()) <= SUM_TOLERANCE).all()
    return Values.DISTRIBUTION if sums_to_one else Values.PROBABILITIES


def value_notes(readout: Readout, scores: Scores) -> list[Note]:
    """What the first rows suggest is amiss with the parametrisation or the temperature."""
    if readout.kind is IndependentProbabilities:
        return _distribution_as_independent(scores)
    if readout.kind.takes is not Values.LOGITS:
        return []
    values = apparent_values(scores)
    if values is Values.DISTRIBUTION:
        return [_probabilities_as_logits(readout, "Rows of the scores sum to 1", "leaf_probabilities")]
    notes = _nearly_uniform(readout, scores)
    if may_be_probabilities(readout, values):
        sign = "The scores lie between 0 and 1"
        notes.append(_probabilities_as_logits(readout, sign, "independent_probabilities"))
    return notes


def may_be_probabilities(readout: Readout, values: Values) -> bool:
    """Cosine similarities often lie between 0 and 1 too, but only they are given so low a temperature."""
    if values is Values.PROBABILITIES:
        return readout.temperature > _SIMILARITY_TEMPERATURE
    return values is Values.DISTRIBUTION


def _probabilities_as_logits(readout: Readout, sign: str, if_flat: str) -> Note:
    better = if_flat if readout.kind.is_flat() else "node_probabilities"
    text = f"{sign}, as probabilities do, but {readout.parametrisation} reads logits. If so, use {better}."
    return Note(_AS_LOGITS, text)


def _distribution_as_independent(scores: Scores) -> list[Note]:
    if scores.top_k or apparent_values(scores) is not Values.DISTRIBUTION:
        return []
    text = (
        "Rows of the scores sum to 1, as after a softmax, but independent_probabilities reads a yes or no "
        "for each class. If they come from a softmax, use leaf_probabilities."
    )
    return [Note("distribution_as_independent", text)]


def _nearly_uniform(readout: Readout, scores: Scores) -> list[Note]:
    logits = _first_rows(scores) / readout.temperature
    if logits.isfinite().sum() < _FEWEST_LOGITS:
        return []
    if "c" not in readout.kind.guarantees:
        # A sigmoid is a softmax against a logit of 0.
        logits = torch.nn.functional.pad(logits, (0, 1))
    spreads = logits.amax(1) - logits.masked_fill(logits.isneginf(), torch.inf).amin(1)
    if spreads.max() > _COSINE_SPREAD:
        return []
    text = (
        "The confidences are nearly uniform, as when cosine similarities are read as logits, so the curve "
        "may be far below what the model can do. Fit a temperature, with hierviz.deployment.fit_temperature, "
        "`hierviz threshold --fit-temperature` or the Deploy page, and set it as the run's temperature."
    )
    return [Note(_NEARLY_UNIFORM, text)]


def extreme_logits(readout: Readout, fronts: Fronts) -> list[Note]:
    if not readout.kind.ranks_by_logit:
        return []
    margin = 1 / (1 + math.exp(_SAFE_LOGIT))
    is_certain = fronts.is_step() & (fronts.confidences > 1 - margin)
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
    certain = fronts.is_step().logical_and_(fronts.confidences == 1).nonzero()[:, 0]
    examples = fronts.examples_of(certain)
    is_wrong = METRICS["correct"](labelled.outcomes_of(fronts.nodes[certain], examples)) == 0
    count = len(torch.unique(examples[is_wrong]))
    text = (
        f"In {counted(count, 'example')}, a wrong answer has a confidence that rounds to 1, so no threshold "
        "below 1 removes it. Scores in float64, or a temperature above 1, keep such confidences apart."
    )
    if readout.allowed is not None:
        text = (
            f"In {counted(count, 'example')}, a wrong answer has a confidence of 1, so no threshold below 1 "
            "removes it. Either the allowed classes leave no other, or it is rounding, which scores in "
            "float64 or a temperature above 1 prevent."
        )
    return [Note(SATURATED, text)] if count >= _NOTABLE_SHARE * len(fronts) else []


def _any(fronts: Fronts, entries: Tensor) -> Tensor:
    """For each example, whether any of its entries is flagged."""
    return torch.bincount(fronts.examples_of(entries.nonzero()[:, 0]), minlength=len(fronts)) > 0
