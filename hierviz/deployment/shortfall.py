"""Why a target for the answers given can't be promised, and how many more examples would help."""

from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist

import numpy as np

from hierviz.core.intervals import wilson_interval
from hierviz.deployment.fixed_sequence import FixedSequence, Tally
from hierviz.deployment.rounding import rough_count
from hierviz.errors import counted
from hierviz.evaluation.guarantee import as_percent

# The estimate aims at passing the first test this often.
_POWER = 0.9
# A test that failed by bad luck is not cured by a handful of examples more.
_LEAST_GROWTH = 2.0
# Beyond this, an estimate rests on a handful of answers, and nobody could label so many.
_MOST_GROWTH = 1000
_SUREST_SHARE = 0.1
# The best of many thresholds looks better than it is. Imagined errors, at this share of the allowed rate,
# temper that.
_IMAGINED_ERRORS, _IMAGINED_RATE = 3, 0.6


@dataclass(frozen=True)
class Shortfall:
    why_not: str = ""
    more_examples: int | None = None
    """To calibrate on. None where more are unlikely to help, or nothing tells how many."""


def shortfall_of(
    tally: Tally, method: FixedSequence, *, searched: int, tested: int, unchecked: int
) -> Shortfall:
    """From the tally of the search part and the test part together, which have these many examples."""
    if len(tally) == 0:
        return Shortfall("No calibration example would get an answer here, at any threshold.")
    target, at_most = as_percent(method.target), int(tally.answers[-1])
    coarse = ""
    if unchecked:
        lie = counted(unchecked, "answer lies", "answers lie")
        coarse = f" {lie} below a coarse label, which counts as wrong."

    best, short = _best_if_short(tally, method), ""
    if best is not None:
        answers, right = int(tally.answers[best]), int(tally.answers[best] - tally.errors[best])
        at_best = f"at best {right:,} of the first {answers:,} answers are correct"
        if wilson_interval(right / answers, answers, method.level)[1] < method.target:
            return Shortfall(
                f"Not right often enough for {target}, even where most confident: {at_best}.{coarse} More "
                "examples are unlikely to help. Lower the target."
            )
        short = f" It may well fall short, as {at_best}."
    answerable = f"the {at_most:,} of {searched + tested:,} that could be answered here"
    too_few = f"Too few examples to show {target}: {answerable} don't prove it"
    growth = _growth_needed(tally, method, tested / (searched + tested))
    if growth is None or growth > _MOST_GROWTH:
        right = int(at_most - tally.errors[-1])
        return Shortfall(f"{too_few}, with {right:,} correct.{coarse}{short} Lower the target, or add more.")
    more = rough_count((max(growth, _LEAST_GROWTH) - 1) * (searched + tested))
    cure = f"If the model can meet the target, about {more:,} more calibration examples should show it."
    return Shortfall(f"{too_few}.{coarse}{short} {cure}", more)


def _best_if_short(tally: Tally, method: FixedSequence) -> int | None:
    """The point with the best share correct, if even that is under the target."""
    if tally.answers[-1] < method.fewest_answers or method.start(tally) is not None:
        return None
    # Among few examples, enough answers for a test reach far beyond the most confident ones.
    surest = min(method.fewest_answers, _SUREST_SHARE * tally.answers[-1])
    shares = np.where(tally.answers >= surest, 1 - tally.errors / tally.answers, -1)
    best = int(shares.argmax())
    return best if shares[best] < method.target else None


def _growth_needed(tally: Tally, method: FixedSequence, tested_share: float) -> float | None:
    """By what factor the examples must grow for the most hopeful threshold to pass."""
    allowed = 1 - method.target
    rates = (tally.errors + _IMAGINED_ERRORS) / (
        tally.answers + _IMAGINED_ERRORS / (_IMAGINED_RATE * allowed)
    )
    hopeful = rates < allowed - 1e-9
    if not hopeful.any():
        return None
    rates, z = rates[hopeful], NormalDist().inv_cdf
    spread = z(method.level) * sqrt(allowed * method.target) + z(_POWER) * np.sqrt(rates * (1 - rates))
    needed = np.maximum(np.square(spread / (allowed - rates)), method.fewest_answers)
    return float((needed / (tally.answers[hopeful] * tested_share)).min())
