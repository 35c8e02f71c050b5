"""Signs that scores are not the kind of numbers that they were declared to be."""

import math

import torch
from torch import Tensor

from hierviz.core.fronts import Fronts
from hierviz.core.metrics import METRICS, Outcomes
from hierviz.core.parametrisations import Values
from hierviz.core.score_checks import SUM_TOLERANCE
from hierviz.errors import counted
from hierviz.io.matching.inputs import Inputs
from hierviz.io.records import Scores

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


def value_warnings(inputs: Inputs, fronts: Fronts, values: Values) -> list[str]:
    if inputs.kind.takes is not Values.LOGITS:
        return []
    return _probabilities_as_logits(inputs, values) + _saturation(inputs, fronts)


def _probabilities_as_logits(inputs: Inputs, values: Values) -> list[str]:
    if values is Values.LOGITS:
        return []
    sign = (
        "Rows of the scores sum to 1" if values is Values.DISTRIBUTION else "The scores lie between 0 and 1"
    )
    better = "leaf_probabilities" if inputs.kind.is_flat() else "node_probabilities"
    return [f"{sign}, as probabilities do, but {inputs.kind.name} reads logits. If so, use {better}."]


def _saturation(inputs: Inputs, fronts: Fronts) -> list[str]:
    below_root = fronts.nodes != 0
    if inputs.kind.ranks_by_logit:
        margin = 1 / (1 + math.exp(_SAFE_LOGIT))
        extreme = (fronts.leaf_confidences < margin) | _any(
            fronts, below_root & (fronts.confidences > 1 - margin)
        )
        if not extreme.any():
            return []
        return [
            f"In {counted(int(extreme.sum()), 'example')}, the best logits go beyond ±{_SAFE_LOGIT}, where "
            "sigmoids saturate and tie. Use a temperature, such as 10, to keep them apart."
        ]

    certain = below_root & (fronts.confidences == 1)
    examples = fronts.examples()[certain]
    labels, unseen = (
        torch.from_numpy(array)[examples] for array in (inputs.labels.nodes, inputs.labels.unseen)
    )
    is_wrong = METRICS["correct"](Outcomes(inputs.tree, labels, fronts.nodes[certain], unseen)) == 0
    count = len(torch.unique(examples[is_wrong]))
    if count < _NOTABLE_SHARE * len(fronts):
        return []
    return [
        f"In {counted(count, 'example')}, a wrong answer has a confidence that rounds to 1, so no threshold "
        "below 1 removes it. Scores in float64, or a temperature above 1, keep such confidences apart."
    ]


def _any(fronts: Fronts, entries: Tensor) -> Tensor:
    """For each example, whether any of its entries is flagged."""
    return torch.bincount(fronts.examples()[entries], minlength=len(fronts)) > 0
