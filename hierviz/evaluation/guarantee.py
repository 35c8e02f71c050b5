"""A threshold with a guarantee: an order statistic of the confidences at which examples first go wrong."""

import math
from dataclasses import dataclass
from numbers import Real

import torch
from torch import Tensor

from hierviz.core.labelled import LabelledFronts
from hierviz.core.metrics import METRICS
from hierviz.errors import InputError, counted, quoted
from hierviz.evaluation.conditions import INFERENCE_RULE, TRAINING_DATA, Condition, Conditional, holds
from hierviz.notes import Note

# A tail that equals its bound, as 0.5² does 0.25, must not exceed it through rounding.
_LOG_TOLERANCE = 1e-9

CORRECT, ANSWERED_CORRECT, ANSWER_RATE = "correct", "answered_correct", "answer_rate"


@dataclass(frozen=True)
class Guarantee:
    """With probability at least `confidence_level` over calibration sets, the mean of `metric` on new
    examples from the same distribution is at least `target` at `threshold`.

    For "correct" that holds at every higher threshold too, and for "answer_rate" at every lower one.
    """

    threshold: float
    target: float
    confidence_level: float
    examples: int
    """How many it was calibrated on."""
    metrics: dict[str, float]
    """The mean of every metric at the threshold, on those same examples."""
    conditions: tuple[Condition, ...] = ()
    """What it rests on besides, such as a temperature."""
    metric: str = CORRECT
    """What is promised: "correct", "answered_correct", or for a review budget "answer_rate"."""
    why_not: str = ""
    """Where "answered_correct" can't be promised. The threshold is then 1, and nothing is answered."""
    more_examples: int | None = None
    """About how many more to calibrate on, where that would help."""

    @property
    def correct(self) -> float:
        """The share of the calibration examples that get a correct answer."""
        return self.metrics["correct"]

    @property
    def recall(self) -> float:
        """The mean recall of the calibration examples."""
        return self.metrics["recall"]

    @property
    def only_root(self) -> bool:
        """Whether the target is met only by leaving every calibration example at the root."""
        return self.metrics["root_rate"] == 1

    @property
    def warnings(self) -> list[Note]:
        notes = void_warnings(self)
        if self.why_not:
            text = f"The target can't be promised, so nothing is answered. {self.why_not}"
            return [*notes, Note("not_promised", text)]
        if not self.only_root:
            return notes
        cause = (
            "Too many wrong answers have a confidence of exactly 1, as saturated scores do. Fit a "
            "temperature, save logits in place of rounded probabilities, or lower the target."
            if self.threshold == 1
            else "The most confident answers are too often wrong. Lower the target, or add examples."
        )
        if holds(INFERENCE_RULE, self):
            cause = (
                "This rule's answers are too often wrong. Lower the target, or try the run without the rule."
            )
        text = f"Only the root meets the target of {as_percent(self.target)}, and it says nothing. {cause}"
        return [*notes, Note("only_root", text)]


def void_warnings(calibration: Conditional) -> list[Note]:
    text = "The calibration examples are the model's training data, so the guarantee doesn't hold."
    return [Note("guarantee_void", text)] if holds(TRAINING_DATA, calibration) else []


def guarantee_for(
    labelled: LabelledFronts, correct: float, confidence_level: float, conditions: tuple[Condition, ...]
) -> Guarantee:
    target, level = checked_target(correct), checked_level(confidence_level)
    threshold = guaranteed_threshold(safe_thresholds(labelled), target, level)
    if threshold is None:
        raise InputError(
            f"Promising {as_percent(target)} correct {_too_few(len(labelled), target, level)} "
            "Calibrate on more, or lower the target or the confidence level."
        )
    metrics = labelled.means_at(threshold)
    return Guarantee(threshold, target, level, len(labelled), metrics, conditions)


def guarantee_for_review(
    labelled: LabelledFronts, review: float, confidence_level: float, conditions: tuple[Condition, ...]
) -> Guarantee:
    """The highest threshold that leaves at most this share of new examples unanswered."""
    review, level = checked_share(review, "share that can be reviewed"), checked_level(confidence_level)
    # Rounded, so that 1 - 0.8 is recorded as 0.2.
    target, fronts = min(round(1 - review, 15), math.nextafter(1, 0)), labelled.fronts
    rank = required_rank(len(fronts), target, level)
    if rank is None:
        raise InputError(
            f"Promising at most {as_percent(review)} for review {_too_few(len(fronts), target, level)} "
            "Calibrate on more, review more, or lower the confidence level."
        )
    first_answers = fronts.ceilings[fronts.offsets[:-1][fronts.offsets.diff() > 1] + 1]
    if len(first_answers) < rank:
        cure = "lower the minimum threshold" if fronts.min_threshold > 0 else "allow more nodes as answers"
        raise InputError(
            f"At most {as_percent(review)} for review can't be promised: even the lowest threshold, "
            f"{fronts.min_threshold:g}, leaves {1 - len(first_answers) / len(fronts):.1%} of the "
            f"{counted(len(fronts), 'calibration example')} unanswered. Review more, or {cure}."
        )
    # An answer needs p > τ, so the threshold lies just below this example's, and below all that tie with it.
    threshold = math.nextafter(float(first_answers.sort(descending=True).values[rank - 1]), 0)
    metrics = labelled.means_at(threshold)
    return Guarantee(threshold, target, level, len(fronts), metrics, conditions, ANSWER_RATE)


def _too_few(examples: int, target: float, level: float) -> str:
    return (
        f"with {as_percent(level)} confidence needs at least "
        f"{counted(examples_needed(target, level), 'calibration example')}, and there "
        f"{'is' if examples == 1 else 'are'} {examples:,}."
    )


def safe_thresholds(labelled: LabelledFronts) -> Tensor:
    """For each example, the τ from which up it is always correct. They come in ascending order."""
    fronts = labelled.fronts
    wrong = (labelled.entry_values(METRICS["correct"]) == 0).nonzero()[:, 0]
    lowest = fronts.ceilings.new_full((len(fronts),), fronts.min_threshold)
    return lowest.scatter_reduce(0, fronts.examples_of(wrong), fronts.ceilings[wrong], "amax").sort().values


def guaranteed_threshold(safe: Tensor, target: float, level: float) -> float | None:
    """From what `safe_thresholds` gives. None where there are too few."""
    rank = required_rank(len(safe), target, level)
    return None if rank is None else float(safe[rank - 1])


def required_rank(examples: int, target: float, level: float) -> int | None:
    """The smallest k ≤ n with BinomialCDF(k − 1; n, target) ≥ level, if there is one.

    >>> [required_rank(n, 0.95, 0.95) for n in (58, 59, 100, 1000)]
    [None, 59, 99, 962]
    """
    # By Hoeffding's bound, the counts of misses beyond this reach have a chance below e^-72 in all.
    expected, reach = examples * (1 - target), 6 * math.sqrt(examples)
    fewest, most = max(math.floor(expected - reach), 0), min(math.ceil(expected + reach), examples)
    # The upper tail is added up from its small end, where 1 − CDF would lose it to rounding.
    misses = torch.arange(fewest, most, dtype=torch.float64, device="cpu")
    hits = examples - misses
    ways = math.lgamma(examples + 1) - (hits + 1).lgamma() - (misses + 1).lgamma()
    log_tails = (ways + hits * math.log(target) + misses * math.log1p(-target)).logcumsumexp(0)
    ranks_that_do = fewest + int((log_tails <= math.log1p(-level) + _LOG_TOLERANCE).sum())
    return examples + 1 - ranks_that_do if ranks_that_do else None


def examples_needed(target: float, level: float) -> int:
    """The fewest that have a rank: the smallest n with targetⁿ ≤ 1 − level."""
    return max(math.ceil((math.log1p(-level) + _LOG_TOLERANCE) / math.log(target)), 1)


def checked_target(correct: object) -> float:
    return checked_share(correct, "target share of correct answers")


def checked_level(confidence_level: object) -> float:
    return checked_share(confidence_level, "confidence level")


def checked_share(share: object, what: str) -> float:
    if not (isinstance(share, Real) and 0 < float(share) < 1):
        raise InputError(
            f"The {what} is {quoted(share)}. Use a number above 0 and below 1, such as 0.9 for 90%."
        )
    return float(share)


def as_percent(share: float) -> str:
    """A share that the user chose, unrounded.

    >>> as_percent(0.95), as_percent(0.9975)
    ('95%', '99.75%')
    """
    return f"{100 * share:.10g}%"
