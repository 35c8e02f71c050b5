"""For the questions that need no labels, and so can be asked of predictions as of an evaluation."""

from hierviz.core.curves import THRESHOLD
from hierviz.core.operating_points import OperatingPoint
from hierviz.errors import InputError, expect
from hierviz.evaluation.evaluation import Evaluation, stated_threshold
from hierviz.evaluation.predictions import Predictions

AnyRun = Evaluation | Predictions


def predictions_in(run: AnyRun) -> Predictions:
    if isinstance(run, Evaluation):
        return run.predictions
    return expect(run, Predictions, "what `evaluate` returns, or `infer`")


def needs_labels(what: str) -> InputError:
    """`what` begins a sentence."""
    return InputError(
        f"{what} needs labels, and Predictions have none. Their `evaluate(labels)` gives an Evaluation."
    )


def threshold_of(run: AnyRun, point: OperatingPoint | float) -> float:
    """As `Evaluation.threshold_at`. Only a threshold needs no labels."""
    if isinstance(run, Evaluation):
        return run.threshold_at(point)
    if isinstance(point, OperatingPoint) and point.kind != THRESHOLD:
        raise needs_labels(f"The operating point {point.kind!r}")
    return stated_threshold(point)
