"""What monitoring found, as tables and in words."""

from dataclasses import dataclass, field
from math import ceil
from typing import Self

import pandas as pd

from hierviz.deployment.monitoring.aspects import BRANCH, CONFIDENCE, NO_ANSWER, RANK, SCORES
from hierviz.deployment.monitoring.counting import Counts
from hierviz.deployment.monitoring.shifts import Shift, ShiftTest
from hierviz.errors import counted, quoted, some_of
from hierviz.notes import Note

MOVED, QUIET, TOO_FEW = "moved", "quiet", "too few"
NO_PROOF = (
    "A quiet result doesn't prove the promise: answers can look the same and be wrong more often. Only "
    "labels show that, so audit a sample."
)
_WIDEST_USEFUL = 0.25
"""A sample that could miss a shift of this size is too small to be called quiet."""
_MOST_TOLD = {SCORES: 1, RANK: 2, BRANCH: 3, CONFIDENCE: 1}


@dataclass(frozen=True)
class Finding:
    """For the whole, whose `value` is None, or for one value of a column."""

    value: str | None
    examples: int
    reference_examples: int
    own_reference: bool
    detectable: float
    verdict: str
    shifts: list[Shift]

    @classmethod
    def of(cls, test: ShiftTest, value: str | None, before: Counts, after: Counts, own: bool = True) -> Self:
        shifts, detectable = test.shifts(before, after), test.detectable(before, after)
        if any(shift.moved for shift in shifts):
            verdict = MOVED
        elif detectable <= max(_WIDEST_USEFUL, 2 * test.min_shift) and detectable < 1:
            verdict = QUIET
        else:
            verdict = TOO_FEW
        return cls(value, after.examples, before.examples, own, detectable, verdict, shifts)

    @property
    def sentences(self) -> list[str]:
        """The largest shifts of each aspect. The share with no answer is always told, if it moved."""
        moved = [shift for shift in self.shifts if shift.moved]
        moved.sort(key=lambda shift: (shift.share.title != NO_ANSWER, -shift.size))
        return [
            shift.sentence
            for name, most in _MOST_TOLD.items()
            for shift in [shift for shift in moved if shift.aspect.name == name][:most]
        ]


@dataclass(frozen=True, eq=False, kw_only=True)
class Monitoring:
    """What `monitor` found. Printed, it says in words what moved.

    Attributes:
        by, min_shift: As they were given.
        warnings: What could not be checked, and what could make an alarm unfair.

    >>> from hierviz.deployment import deploy, monitor, partition
    >>> found = monitor(deploy(partition(ev), 0.9).policy(), "logits.npy")
    >>> found.verdicts[["verdict", "examples", "detectable"]].round(2)
      verdict  examples  detectable
    0   quiet       300        0.16
    """

    by: str | None
    min_shift: float
    warnings: list[Note]
    _findings: list[Finding] = field(repr=False)

    @property
    def alarm(self) -> bool:
        """Whether some share moved, in the whole or for some value of the column."""
        return any(finding.verdict == MOVED for finding in self._findings)

    @property
    def verdicts(self) -> pd.DataFrame:
        """A row for the whole, which has no `value`, and one for each value of the column.

        The `verdict` is "moved", "quiet" or "too few". The new `examples` were compared with so many
        `reference_examples`: those with that same value if it has its `own_reference`, and else all. A shift
        of `detectable` in the share of some rank would be found about four times in five.
        """
        names = ["value", "verdict", "examples", "reference_examples", "own_reference", "detectable"]
        return pd.DataFrame([[getattr(one, name) for name in names] for one in self._findings], columns=names)

    @property
    def shares(self) -> pd.DataFrame:
        """For each `value`, `aspect` and `share`: what it was `before` and `after`, and if it `moved`."""
        rows = [
            (finding.value, shift.aspect.name, shift.share.title, shift.before, shift.after, shift.moved)
            for finding in self._findings
            for shift in finding.shifts
        ]
        return pd.DataFrame(rows, columns=["value", "aspect", "share", "before", "after", "moved"])

    def __str__(self) -> str:
        lines = [self._headline()]
        for title, sentences in self._changes().items():
            lines += ["", title, *(f"- {sentence}" for sentence in sentences)]
        return "\n".join([*lines, "", *self._remarks()])

    def _headline(self) -> str:
        whole, *values = self._findings
        sizes = f"{counted(whole.examples, 'new example')} against {whole.reference_examples:,}"
        moved = [one.value for one in values if one.verdict == MOVED]
        if whole.verdict == MOVED:
            return f"The answers have moved since calibration ({sizes})."
        if moved:
            return f"The answers have moved since calibration, for {some_of(moved, 3)} in {quoted(self.by)}."
        if whole.verdict == TOO_FEW:
            return f"There are too few independent examples to tell whether the answers have moved ({sizes})."
        return f"The answers look as they did at calibration ({sizes})."

    def _changes(self) -> dict[str, list[str]]:
        """What moved, under a title for the whole and for each value."""
        changes = {}
        for one in self._findings:
            if one.verdict == MOVED:
                sizes = f"{counted(one.examples, 'example')} against {one.reference_examples:,}"
                whose = "of its own" if one.own_reference else "in all"
                title = "In all:" if one.value is None else f"For {quoted(one.value)}, {sizes} {whose}:"
                changes[title] = one.sentences
        return changes

    def _remarks(self) -> list[str]:
        whole, *values = self._findings
        quiet, too_few = ([one.value for one in values if one.verdict == kind] for kind in (QUIET, TOO_FEW))
        remarks = []
        if quiet:
            remarks.append(f"In {quoted(self.by)}, nothing moved for {_some_values(quiet)}.")
        if too_few:
            remarks.append(
                f"In {quoted(self.by)}, there are too few examples to tell for {_some_values(too_few)}."
            )
        if (
            whole.verdict == MOVED
            and values
            and all(one.own_reference and one.verdict != MOVED for one in values)
        ):
            remarks.append("No value moved by itself, so it may be their mix that has changed.")
        shift = f"{100 * self.min_shift:.10g} percentage points or more"
        least = f"An alarm needs a shift of {shift} that chance can't explain."
        if whole.verdict != MOVED and whole.detectable < 1:
            least += f" With this many examples, one below {ceil(100 * whole.detectable)} could be missed."
        if self.alarm:
            advice = (
                "The promise may no longer hold. Audit a sample, or calibrate again on examples like these."
            )
            return [*remarks, least, advice]
        return [*remarks, least, NO_PROOF]


def _some_values(values: list[str | None]) -> str:
    return f"{counted(len(values), 'value')} ({some_of(values)})"
