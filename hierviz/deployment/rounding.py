"""Thresholds for people, who may copy them, and so must get one on the safe side."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal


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


def _rounded(threshold: float, direction: str) -> str:
    exact = Decimal(repr(threshold))
    places = min((1 - exact).adjusted(), -1) - 3
    return f"{exact.quantize(Decimal(1).scaleb(places), direction).normalize():f}"
