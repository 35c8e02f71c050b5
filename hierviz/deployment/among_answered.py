"""One threshold on the ordinary front, with a promise about the answers that it gives."""

import numpy as np
import torch

from hierviz.core.labelled import LabelledFronts
from hierviz.core.tiers import NEVER
from hierviz.deployment.fixed_sequence import Changes, FixedSequence, Tally
from hierviz.deployment.held_out import is_shown_correct, is_unchecked
from hierviz.deployment.partitioning import Partition
from hierviz.deployment.shortfall import Shortfall, shortfall_of
from hierviz.evaluation.guarantee import ANSWERED_CORRECT, Guarantee, checked_level, checked_target


def guarantee_among_answered(parts: Partition, correct: float, confidence_level: float) -> Guarantee:
    method = FixedSequence(checked_target(correct), checked_level(confidence_level))
    calibration, lowest = parts.calibration._labelled, parts.calibration.min_threshold
    search, test = (part._labelled for part in parts._search_and_test)
    searched, tested = _changes_along(search), _changes_along(test)
    threshold, shortfall = method.threshold(Tally.of(searched, lowest), Tally.of(tested, lowest)), Shortfall()
    if threshold == NEVER:
        unchecked = sum(int(is_unchecked(part.outcomes_at(lowest)).sum()) for part in (search, test))
        tally = Tally.of(searched.joined(tested), lowest)
        shortfall = shortfall_of(tally, method, searched=len(search), tested=len(test), unchecked=unchecked)
    return Guarantee(
        threshold,
        method.target,
        method.level,
        len(calibration),
        calibration.means_at(threshold),
        parts.calibration.conditions,
        ANSWERED_CORRECT,
        shortfall.why_not,
        shortfall.more_examples,
    )


def thresholds_among_answered(parts: Partition, targets: list[float], level: float) -> list[float | None]:
    """None for a target that can't be promised."""
    search, test = (
        Tally.of(_changes_along(part._labelled), part.min_threshold) for part in parts._search_and_test
    )
    found = (FixedSequence(target, level).threshold(search, test) for target in targets)
    return [None if threshold == NEVER else threshold for threshold in found]


def _changes_along(labelled: LabelledFronts) -> Changes:
    """Each entry but a root replaces the entry before it."""
    is_answer = labelled.fronts.nodes.numpy() != 0
    is_error = ~labelled.entry_values(lambda outcomes: torch.from_numpy(is_shown_correct(outcomes))).numpy()
    steps = np.flatnonzero(is_answer)
    counts = np.stack([is_answer, is_error]).astype(np.int64)
    answers, errors = counts[:, steps] - counts[:, steps - 1]
    return Changes(labelled.fronts.ceilings.numpy()[steps], answers, errors)
