"""Rows of scores that no parametrisation can make sense of."""

from collections.abc import Sequence

import torch
from torch import Tensor

from hierviz.core.parametrisations import TwoSteps, Values
from hierviz.core.readout import Readout
from hierviz.errors import InputError, quoted

# Rows saved in half precision, or with few decimals, sum to 1 only roughly. This is 1%, and enough
# more that 0.67 + 0.17 + 0.17 passes even in float16.
SUM_TOLERANCE = 0.0105


def unusable_rows(theta: Tensor, parametrisation: TwoSteps) -> Tensor:
    """A flag for each row, but for those that NaN confidences will show anyway.

    Each test is written so that NaN fails it, and none waits for the device.
    """
    if parametrisation.takes is Values.LOGITS and parametrisation.spreads_nan:
        return theta.new_zeros(theta.shape[0], dtype=torch.bool)
    if parametrisation.takes is Values.LOGITS:
        return ~(theta.amax(1) < torch.inf)
    usable = (theta.amin(1) >= 0) & (theta.amax(1) <= 1 + SUM_TOLERANCE)
    if parametrisation.takes is Values.DISTRIBUTION:
        excess = theta.sum(1) - 1
        usable &= (excess if parametrisation.columns.top_k else excess.abs()) <= SUM_TOLERANCE
    return ~usable


def row_error(scores: Tensor, row: int, columns: Sequence[str], readout: Readout) -> InputError:
    """Why this one row was flagged, and what to do about it."""
    scores, parametrisation = scores.double(), readout.kind

    def has(flags: Tensor, what: str | None = None) -> str:
        column = int(flags.nonzero()[0])
        node = quoted(columns[column])
        return f"Row {row} of the scores has {what or f'{scores[column]:g}'} in column {column} (node {node})"

    if scores.isnan().any():
        return InputError(f"{has(scores.isnan(), 'NaN')}. Fix the model's output, or leave that example out.")
    if scores.isposinf().any():
        return InputError(
            f"{has(scores.isposinf(), '+inf')}. It has probably overflowed: compute and save it as float32."
        )
    outside = (scores < 0) | (scores > 1 + SUM_TOLERANCE)
    if readout.own is not None and (parametrisation.takes is Values.LOGITS or not outside.any()):
        steps = readout.own(readout.tree, readout.columns_for(columns), readout.temperature)
        return steps.fault_in(scores, row)
    if parametrisation.takes is Values.LOGITS:
        return InputError(f"Row {row} of the scores is too large to add up. Scale the logits down.")
    if outside.any():
        for_logits = (
            "flat_softmax" if parametrisation.is_flat() else "the parametrisation they were trained with"
        )
        return InputError(
            f"{has(outside)}, but {parametrisation.name} takes probabilities from 0 to 1. "
            f"For logits or log-probabilities, use {for_logits}. Divide percentages by 100."
        )
    return InputError(
        f"Row {row} of the scores sums to {scores.sum():.4g}, but {parametrisation.name} takes rows that sum "
        "to 1, within 1%. If they were rounded, save more decimals or divide each row by its sum. Otherwise, "
        "check that no class is missing. For a yes-or-no probability of each class, as from a sigmoid, use "
        "independent_probabilities, and for logits flat_softmax."
    )
