"""Tests and bounds for counts, which hold at any size of sample."""

from math import isqrt, lgamma, log, log1p, sqrt

import numpy as np
import torch

from hierviz.core.arrays import Floats, Indices

_HALVINGS = 32


def chance_of_gap(first: int, first_total: int, second: int, second_total: int) -> float:
    """Fisher's test that two samples have one share: twice the chance of a gap this wide, on its side.

    >>> round(chance_of_gap(1, 10, 7, 10), 4)
    0.0198
    """
    both = first + second
    counts = np.arange(max(both - second_total, 0), min(both, first_total) + 1)
    ways = _log_ways(first_total, counts) + _log_ways(second_total, both - counts)
    chances = np.exp(ways - np.logaddexp.reduce(ways))
    return min(2 * float(chances[counts <= first].sum()), 2 * float(chances[counts >= first].sum()), 1.0)


def lowest_share(count: int, total: int, risk: float) -> float:
    """The share at which `count` or more have the chance `risk`: Clopper and Pearson's lower bound.

    >>> round(lowest_share(59, 59, 0.05), 4), round(highest_share(0, 59, 0.05), 4)
    (0.9505, 0.0495)
    """
    if count == 0:
        return 0.0
    # By Hoeffding's bound, neither the share nor any count that matters lies further out.
    low, high = 0.0, min(count / total + 2 / sqrt(total), 1.0)
    counts = np.arange(count, min(count + 8 * (isqrt(total) + 1), total) + 1)
    ways = _log_ways(total, counts)
    for _ in range(_HALVINGS):
        share = (low + high) / 2
        chance = np.exp(ways + counts * log(share) + (total - counts) * log1p(-share)).sum()
        low, high = (share, high) if chance <= risk else (low, share)
    return low


def highest_share(count: int, total: int, risk: float) -> float:
    """The share at which `count` or fewer have the chance `risk`."""
    return 1 - lowest_share(total - count, total, risk)


def _log_ways(total: int, counts: Indices) -> Floats:
    factorials = torch.from_numpy(np.stack([counts, total - counts]) + 1.0).lgamma()
    return (lgamma(total + 1) - factorials.sum(0)).numpy()
