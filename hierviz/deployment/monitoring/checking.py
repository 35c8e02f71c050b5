"""Whether a policy's new answers look as they did at calibration. It needs no labels."""

import re
from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import torch

from hierviz.core.progress import Progress
from hierviz.deployment.monitoring.aspects import SCORES, aspects_of
from hierviz.deployment.monitoring.counting import AnswerCounter, Answered, Counts, Texts, month_of
from hierviz.deployment.monitoring.new_answers import new_answers, one_of_each
from hierviz.deployment.monitoring.reference import Reference, reference_of
from hierviz.deployment.monitoring.result import Finding, Monitoring
from hierviz.deployment.monitoring.shifts import ShiftTest
from hierviz.deployment.policy import Policy, checked_policy
from hierviz.errors import InputError, quoted, some_of, warn_of
from hierviz.matching.integers import LabelsAs
from hierviz.notes import Note

FALSE_ALARMS = 0.05
DEFAULT_MIN_SHIFT = 0.05
MOST_VALUES = 2000
_DAY_OR_MONTH_FIRST = re.compile(r"(\d\d?([-/.])\d\d?\2\d{4}|\d\d?/\d\d?/\d\d)([ T].*)?")


def monitor(
    policy: Policy,
    scores: Any,
    *,
    examples: Any = None,
    by: str | None = None,
    min_shift: float = DEFAULT_MIN_SHIFT,
    classes: Any = None,
    labels_as: LabelsAs | None = None,
    device: str | torch.device = "auto",
    progress: Progress | None = None,
) -> Monitoring:
    """Checks whether a policy's new answers look as they did at calibration. It needs no labels.

    It compares them by rank, by top-level branch and by confidence. Where nothing has changed, the chance of
    an alarm is at most 5%, over all shares and values together.

    Args:
        policy: What `load_policy` returns.
        scores: Whatever `predict_batches` takes, which is read a batch at a time. Or `Predictions` or an
            `Evaluation` that were read as the policy reads, at its temperature; its rule is applied to them.
        examples: A table with the column `by`, and with any column that calibration kept groups together by.
        by: Each value of this column is also compared by itself, or each month if it holds dates.
        min_shift: The least change in a share that raises an alarm: 0.05 is 5 percentage points.
        classes, labels_as, device, progress: As for `predict_batches`.

    Returns:
        A `Monitoring`.

    >>> import numpy as np
    >>> from hierviz.deployment import deploy, monitor, partition
    >>> policy, logits = deploy(partition(ev), 0.9).policy(), np.load("logits.npy")
    >>> monitor(policy, logits).alarm, monitor(policy, logits / 3).alarm
    (False, True)
    """
    checked_policy(policy)
    batches = new_answers(
        policy, scores, examples, progress, classes=classes, labels_as=labels_as, device=device
    )
    monitoring = monitoring_of(policy, batches, by, min_shift)
    warn_of(monitoring.warnings)
    return monitoring


def monitoring_of(
    policy: Policy, batches: Iterable[Answered], by: str | None, min_shift: float
) -> Monitoring:
    if not (isinstance(min_shift, Real) and 0 <= float(min_shift) < 1):
        raise InputError(
            f"The least shift is {quoted(min_shift)}. Use a share below 1, such as 0.05 for 5 points."
        )
    reference, notes = reference_of(policy)
    aspects, calibration = aspects_of(policy.tree, reference.cells), policy.evidence["calibration"]
    group_by = calibration["group_by"]
    if calibration["one_per_group"]:
        batches = one_of_each(batches, group_by, seed=0)
    counter, has_groups, rows = AnswerCounter(aspects), False, 0
    for batch in batches:
        has_groups = group_by is not None and batch.has(group_by)
        rows += len(batch.nodes)
        counter.add(batch, _values(batch, by), batch.texts(group_by) if has_groups else None)
        if len(counter) > MOST_VALUES:
            raise InputError(
                f"The column {quoted(by)} has over {MOST_VALUES:,} values. Monitor by one that many "
                "examples share, such as a site, or by dates written as 2024-03-09."
            )
    if rows == 0:
        raise InputError("The scores have no rows. Give those of some new examples.")

    whole, values = counter.whole(), {} if by is None else counter.by_value()
    if whole.examples == 0 and SCORES not in reference.cells:
        raise InputError("No row has scores, so there are no answers to compare. Check the model's output.")
    if group_by is not None and not has_groups:
        notes.append(_no_groups(group_by, reference))
        for counts in (whole, *values.values()):
            counts.group_size = reference.whole.group_size
    elif group_by is not None and "reference" not in policy.evidence:
        # Format 1 doesn't have the size of its groups.
        reference.whole.group_size = whole.group_size
    if by == group_by:
        # A group that is looked at by itself is no longer one draw among many.
        for counts in values.values():
            counts.group_size = 1.0

    ours = counter.likeness()
    likeness = {name: max(one, ours.get(name, 0.0)) for name, one in reference.likeness.items()}
    # The whole keeps half of the risk, so that many values don't blunt its test.
    risk = FALSE_ALARMS / 2 if values else FALSE_ALARMS
    test = ShiftTest(aspects, likeness, float(min_shift), risk, reference.uncounted)
    findings = [Finding.of(test, None, reference.whole, whole)]
    if by is not None:
        own, has_lists = reference.by.get(by, {}), by == policy.allowed_by
        # A site with its own allowed classes is unlike the whole, so empty counts leave it unchecked.
        stand_in = Counts({one.name: [0] * one.width for one in aspects}) if has_lists else reference.whole
        each = replace(test, risk=test.risk / len(values))
        for value, counts in values.items():
            findings.append(Finding.of(each, value, own.get(value, stand_in), counts, value in own))
        notes += _without_own_counts(by, [value for value in values if value not in own], has_lists)
    notes += _of_scope(policy) + _of_failures(reference, rows - whole.examples)
    return Monitoring(by=by, min_shift=float(min_shift), warnings=notes, _findings=findings)


def _values(batch: Answered, by: str | None) -> Texts | None:
    if by is None:
        return None
    if batch.table.columns.empty:
        raise InputError(
            f"Monitoring by {quoted(by)} needs a table of examples with that column (--examples)."
        )
    codes, texts = pd.factorize(batch.texts(by))
    if unclear := next(filter(_DAY_OR_MONTH_FIRST.fullmatch, texts), None):
        raise InputError(
            f"The column {quoted(by)} has dates such as {quoted(unclear)}, which may begin with the day or "
            "the month. Write them year first, as 2024-03-09."
        )
    return np.array([month_of(text) or text for text in texts], dtype=object)[codes]


def _no_groups(column: str, reference: Reference) -> Note:
    taken = "Their groups are taken to be as large as at calibration"
    if reference.whole.group_size == 1:
        taken = "They count as independent, so an alarm may be false"
    text = (
        f"Calibration grouped its examples by {quoted(column)}, and the new ones have no such column. "
        f"{taken}. Give a table of examples with it (--examples)."
    )
    return Note("no_groups", text)


def _without_own_counts(by: str, values: list[str], has_lists: bool) -> list[Note]:
    # No month has counts of its own, which needs no warning.
    values = [value for value in values if has_lists or not month_of(f"{value}-01")]
    if not values:
        return []
    lack = f"The policy has no counts for {some_of(values, 3)} in {quoted(by)}"
    if has_lists:
        text = f"{lack}. Each has its own allowed classes, so it can't be checked until it is calibrated on."
        return [Note("not_checked", text)]
    text = (
        f"{lack}, so each is compared with all calibration examples. One that always differed from the rest "
        "raises an alarm too."
    )
    return [Note("compared_with_whole", text)]


def _of_scope(policy: Policy) -> list[Note]:
    calibration = policy.evidence["calibration"]
    text = (
        "The policy was calibrated only on some true classes, and new examples can't be chosen in that way "
        "without labels. Examples of other classes, which the promise doesn't cover, can raise an alarm."
    )
    return [Note("limited_scope", text)] if calibration["within"] or calibration["without"] else []


def _of_failures(reference: Reference, failed: int) -> list[Note]:
    text = (
        f"The rows with no scores, {failed:,} in all, are left out. The policy doesn't record how many there "
        "were at calibration, so their share could not be checked."
    )
    return [Note("failures_unchecked", text)] if failed and SCORES not in reference.cells else []
