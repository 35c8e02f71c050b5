"""Results in words, for pages, figures and the terminal."""

from collections.abc import Mapping
from decimal import Context, Decimal
from math import ceil, isnan

from hierviz.core.curves import THRESHOLD
from hierviz.core.figures import Figure
from hierviz.core.metrics import Metric
from hierviz.core.operating_points import OperatingPoint
from hierviz.errors import counted
from hierviz.evaluation.guarantee import as_percent


def answers_in_words(means: Mapping[str, float], noun: str = "example") -> str:
    """How often the answers are correct, which means little without how many there are.

    >>> answers_in_words({"root_rate": 0.26, "answered_correct": 0.941})
    '26% get no answer, and 94% of the answers given are correct'

    Without labels, it is how deep they go.

    >>> answers_in_words({"root_rate": 0.26, "leaf_rate": 0.3})
    '26% get no answer, and 30% get a leaf'
    """
    if means["root_rate"] == 1:
        return f"no {noun} gets an answer"
    if "answered_correct" not in means:
        return (
            f"{percentage(means['root_rate'])} get no answer, and {percentage(means['leaf_rate'])} get a leaf"
        )
    correct = percentage(means["answered_correct"])
    if means["root_rate"] == 0:
        return f"every {noun} gets an answer, and {correct} are correct"
    return f"{percentage(means['root_rate'])} get no answer, and {correct} of the answers given are correct"


def point_text(point: OperatingPoint) -> str:
    """
    >>> point_text(OperatingPoint("threshold", 0.8)), point_text(OperatingPoint("correct", 0.955))
    ('τ = 0.80', '95.5% correct')
    """
    if point.kind == THRESHOLD:
        return f"τ = {threshold_text(point.value)}"
    return f"{as_percent(point.value)} {point.kind}"


def threshold_text(threshold: float) -> str:
    """Two decimals, or more where it has them: up to four that count, after any leading zeros or nines.

    >>> [threshold_text(value) for value in (0.8, 0.8027899265289307, 0.99995, 1e-7)]
    ['0.80', '0.8028', '0.99995', '0.0000001']
    """
    exact = Decimal(repr(float(threshold)))
    rounded = Context(prec=4).plus(exact) if exact < 0.5 else 1 - Context(prec=4).plus(1 - exact)
    return f"{rounded:.2f}" if round(rounded, 2) == rounded else f"{rounded.normalize():f}"


def figure_text(figure: Figure | Metric, value: float, sign: str = "") -> str:
    return number_text(value, figure.is_fraction, sign)


def number_text(value: float, is_fraction: bool, sign: str = "") -> str:
    """A fraction is in percent, with no unit. `sign` is as in a format."""
    if isnan(value):
        return "n/a"
    text = f"{100 * value:{sign}.1f}" if is_fraction else f"{value:{sign}.2f}"
    return text.replace("-", "−")


def percentage(share: float, digits: int = 0) -> str:
    """With this many decimals, but never 0% or 100% for a share that is neither.

    >>> [percentage(share) for share in (0.934, 0.997, 1, 0.0004)]
    ['93%', '99.7%', '100%', '0.04%']
    """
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
