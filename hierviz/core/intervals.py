"""How far a measured share or mean may be from the true one."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from hierviz.core.arrays import Floats, Indices


def wilson_interval(shares: ArrayLike, counts: ArrayLike, level: float) -> tuple[Floats, Floats]:
    """The low and high ends, for shares of this many independent examples.

    >>> [round(float(end), 4) for end in wilson_interval(0.95, 100, 0.95)]
    [0.8882, 0.9785]
    """
    share = np.asarray(shares, dtype=float).clip(0, 1)
    spread = NormalDist().inv_cdf((1 + level) / 2) ** 2 / np.asarray(counts)
    reach = np.sqrt(spread * share * (1 - share) + spread**2 / 4)
    low, high = ((share + spread / 2 + sign * reach) / (1 + spread) for sign in (-1, 1))
    return low.clip(0, share), high.clip(share, 1)


def variance_of_mean(values: Floats, groups: Indices) -> float:
    """Where only the groups, numbered from 0, are independent."""
    return float(np.square(np.bincount(groups, values - values.mean())).sum()) / len(values) ** 2


def mean_interval(values: Floats, groups: Indices, level: float) -> tuple[float, float]:
    """By the normal approximation, which needs some dozens of groups."""
    reach = NormalDist().inv_cdf((1 + level) / 2) * variance_of_mean(values, groups) ** 0.5
    return float(values.mean() - reach), float(values.mean() + reach)
