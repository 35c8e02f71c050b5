"""A fine grid of thresholds, at which the resamples of a large run are read in place of every threshold.

Call a step a turn if it changes correct or precision, or lowers recall. Between turns a curve is level and
moves on, so nothing is lost there. After k turns, luck moves it by about √k turns. So the grid has a
threshold every √k / 12 turns, and its error is the same small share of an interval all along the curve.
It is as fine at the end as at the start, since runs with the same leaves meet again there.
"""

from collections.abc import Callable
from math import sqrt

import numpy as np
import torch
from torch import Tensor

from hierviz.core.arrays import Floats
from hierviz.core.fronts import Fronts
from hierviz.core.metrics import CORRECT, METRICS, RECALL, Metric

FEWEST_FOR_GRID = 5000
"""Smaller runs are resampled exactly, which is quick enough."""
FEWEST_GROUPS_FOR_GRID = 30
"""A resample of fewer may be so unlike the run that the run's own error says little of it."""
_CELLS_IN_A_DEVIATION = 12
# As a share of a width. An interval's ends may move somewhat further than the run's own figure does.
_MOST_ERROR = 0.05
# Sums in float32 move an end by up to a tenth of this.
_NARROWEST = 1e-6
_ROUNDING = 1e-11


def grid_thresholds(fronts: Fronts, values_of: Callable[[Metric], Tensor]) -> Tensor:
    """Rising. `values_of` gives a metric's value at every entry of the fronts."""
    correct, precision, recall = (values_of(one).diff() for one in (CORRECT, METRICS["precision"], RECALL))
    is_turn = fronts.is_step()[1:] & ((correct != 0) | (precision != 0) | (recall < 0))
    turns = np.sort(fronts.ceilings[1:][is_turn].numpy())
    if not len(turns):
        return torch.from_numpy(turns)
    from_an_end = (np.arange(0, sqrt(len(turns) / 2), 0.5 / _CELLS_IN_A_DEVIATION) ** 2).astype(int)
    chosen, counts = np.unique([turns[from_an_end], turns[::-1][from_an_end]], return_counts=True)
    # A threshold gives the point just before its turn. One that spans cells needs the point after it too.
    return torch.from_numpy(np.union1d(chosen, np.nextafter(chosen[counts > 1], 0)))


def would_show(errors: Floats, widths: Floats) -> bool:
    """From the grid's error in each difference between two runs, and the width of that one's interval.

    Runs that are nearly the same have intervals too narrow for any grid.
    """
    is_too_coarse = np.abs(errors) > _MOST_ERROR * widths + _ROUNDING
    is_too_narrow = (widths > 0) & (widths < _NARROWEST)
    return bool((is_too_coarse | is_too_narrow).any())
