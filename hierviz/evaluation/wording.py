"""Results in words, for pages, figures and the terminal."""

from decimal import Decimal
from math import ceil

from hierviz.errors import counted
from hierviz.evaluation.evaluation import Evaluation


def operating_point(evaluation: Evaluation, threshold: float) -> str:
    """'At 0.80, 93% of answers are correct and 41% name a leaf.'"""
    if threshold < evaluation.min_threshold:
        return f"Its curve stops at {threshold_text(evaluation.min_threshold)}, above this threshold."
    means = evaluation._quickly_at(threshold)
    return (
        f"At {threshold_text(threshold)}, {percentage(means['correct'])} of answers are correct "
        f"and {percentage(means['leaf_rate'])} name a leaf."
    )


def threshold_text(threshold: float) -> str:
    """Two decimals, or as many more as it has.

    >>> threshold_text(0.8), threshold_text(0.99995), threshold_text(1e-7)
    ('0.80', '0.99995', '0.0000001')
    """
    return f"{threshold:.2f}" if round(threshold, 2) == threshold else f"{Decimal(repr(threshold)):f}"


def percentage(share: float) -> str:
    """Whole percentages, but never 0% or 100% for a share that is neither.

    >>> [percentage(share) for share in (0.934, 0.997, 1, 0.0004)]
    ['93%', '99.7%', '100%', '0.04%']
    """
    digits = 0
    while 0 < share < 1 and round(100 * share, digits) in (0, 100) and digits < 8:
        digits += 1
    return f"{share:.{digits}%}"


def duration(seconds: float) -> str:
    """Rounded up, as for an estimate.

    >>> [duration(seconds) for seconds in (3, 52, 100, 9000)]
    ['10 seconds', '1 minute', '2 minutes', '3 hours']
    """
    if seconds <= 50:
        return counted(10 * max(ceil(seconds / 10), 1), "second")
    return counted(ceil(seconds / 60), "minute") if seconds < 7200 else counted(ceil(seconds / 3600), "hour")
