"""Numbers for people, who may copy them, and so must get them rounded to the safe side."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from math import ceil, isnan

from hierviz.core.tiers import NEVER


def rounded_up(threshold: float) -> str:
    """For a promise about correct answers.

    >>> [rounded_up(threshold) for threshold in (0.83121, 0.5, 0.99999123, 1.0)]
    ['0.8313', '0.5', '0.99999123', '1']
    """
    return _rounded(threshold, ROUND_CEILING)


def rounded_down(threshold: float) -> str:
    """For a promise about how many are answered.

    >>> [rounded_down(threshold) for threshold in (0.83129, 0.49999999999999994, 0.0)]
    ['0.8312', '0.4999', '0']
    """
    return _rounded(threshold, ROUND_FLOOR)


def branch_threshold_text(threshold: float) -> str:
    """For a table of tiers, whose last row has none."""
    if isnan(threshold):
        return ""
    return "never answers" if threshold == NEVER else rounded_up(threshold)


def rough_count(count: float) -> int:
    """Rounded up to two digits.

    >>> [rough_count(count) for count in (7.2, 975, 1234.5)]
    [8, 980, 1300]
    """
    unit: int = 10 ** max(len(str(ceil(count))) - 2, 0)
    return ceil(count / unit) * unit


def _rounded(threshold: float, direction: str) -> str:
    exact = Decimal(repr(threshold))
    places = min((1 - exact).adjusted(), -1) - 3
    return f"{exact.quantize(Decimal(1).scaleb(places), direction).normalize():f}"
