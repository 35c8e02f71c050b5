"""From a labelled audit sheet to whether each promise holds."""

from collections import Counter
from dataclasses import dataclass, field
from math import nan
from typing import Any

import pandas as pd

from hierviz.core.columns import nodes_with_ids
from hierviz.core.hierarchy import Hierarchy
from hierviz.deployment.auditing.claims import (
    BROKEN,
    HOLDS,
    NO_PROMISE,
    UNDECIDED,
    Claim,
    ShareTest,
    claims_of,
    percent_down,
    percent_up,
    share_test,
)
from hierviz.deployment.auditing.drawing import strata_by_node
from hierviz.deployment.auditing.keys import LABEL, MIXED, Key
from hierviz.deployment.auditing.labels import TrueClass, labels_by_key, true_classes
from hierviz.deployment.policy import Policy, checked_policy
from hierviz.deployment.rounding import rough_count
from hierviz.errors import InputError, counted, expect, quoted, some_of, warn_of
from hierviz.evaluation.guarantee import ANSWER_RATE, ANSWERED_CORRECT, CORRECT, as_percent, checked_level
from hierviz.notes import Note, as_notes

_GOOD, _BAD, _LEFT_OUT = "good", "bad", "left out"
_SKIPPED, _COARSE, _UNKNOWN, _AMBIGUOUS = (
    "skipped_rows",
    "coarse_labels",
    "unknown_labels",
    "ambiguous_labels",
)
_DOUBTS = {
    _SKIPPED: "{rows} skipped or removed above the last label. Label from the top, and skip none.",
    _COARSE: "{rows} labelled above the answer, which can't then be checked: {labels}. Give a finer class.",
    _UNKNOWN: "{rows} labelled with what is not in the hierarchy: {labels}. Correct a slip. Write a class "
    "that the hierarchy lacks after its nearest ancestor, as in '{root} > new class'.",
    _AMBIGUOUS: "{rows} labelled with a name that several nodes have: {labels}. Give the id or the path.",
}
_COUNTED = {
    CORRECT: "of the examples get a correct answer or none",
    ANSWERED_CORRECT: "of the answers are correct",
    ANSWER_RATE: "of the examples are answered",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Audit:
    """The verdicts on a labelled sheet, as `read_audit` returns them. Printed, it gives each in words.

    Attributes:
        table: A row for each `tier` and `branch`, with its `metric`, `target` and `verdict`: "holds",
            "broken", "needs more labels" or "no promise". Of the rows that are `checked`, so many are
            `wrong`, which makes the metric `share`. Its exact bounds, `low` and `high`, allow for the
            `unchecked` rows being anything. About `more_labels` would decide.
        confidence_level: Of the verdicts.
        warnings: About rows that could not be checked.

    >>> from hierviz.deployment import deploy, draw_audit, partition, read_audit
    >>> policy = deploy(partition(ev), 0.9).policy()
    >>> all_tigers = draw_audit(policy, "logits.npy").rows.assign(true_class="tiger")
    >>> read_audit(policy, all_tigers).broken
    True
    """

    table: pd.DataFrame
    confidence_level: float
    warnings: list[Note]
    _sentences: list[str] = field(repr=False)

    @property
    def broken(self) -> bool:
        """Whether any promise is shown to be broken."""
        return bool((self.table["verdict"] == BROKEN).any())

    @property
    def _holds(self) -> bool:
        return set(self.table["verdict"]) - {NO_PROMISE} == {HOLDS}

    def __str__(self) -> str:
        return "\n".join([self._headline(), *(f"- {sentence}" for sentence in self._sentences)])

    def _headline(self) -> str:
        level = as_percent(self.confidence_level)
        if (self.table["verdict"] == NO_PROMISE).all():
            return "This policy promises no share correct, so the labels give only an estimate."
        if self.broken:
            return f"With {level} confidence, the promise is broken on these examples."
        if self._holds:
            return f"With {level} confidence, the promise holds on these examples."
        return "The labels don't yet show whether the promise holds."


def read_audit(
    policy: Policy, sheets: Any, *, confidence_level: float = 0.95, hierarchy: Hierarchy | None = None
) -> Audit:
    """Says from a labelled sheet whether each promise holds, is broken, or needs more labels.

    The verdicts are about the examples that the sheet was drawn from.

    Args:
        policy: The one that the sheet was drawn for.
        sheets: What `draw_audit` wrote, with `true_class` filled in, as any file or table that hierviz reads.
            Or a list of those, where more were drawn with the same seed.
        confidence_level: A promise that is not kept is said to hold with a chance of at most 1 minus this. If
            all are kept, that is also the most chance that any is said to be broken.
        hierarchy: One with more classes than the policy's, in which labels are also looked up.

    Returns:
        An `Audit`.

    >>> import pandas as pd
    >>> from hierviz.deployment import deploy, draw_audit, partition, read_audit
    >>> policy = deploy(partition(ev), 0.9).policy()
    >>> rows = draw_audit(policy, "logits.npy").rows
    >>> rows["true_class"] = rows["row"].map(pd.read_csv("labels.csv")["label"])
    >>> read_audit(policy, rows).table[["verdict", "checked", "wrong"]]
      verdict  checked  wrong
    0   holds      180      8
    """
    audit = audit_of(checked_policy(policy), sheets, confidence_level, hierarchy)
    warn_of(audit.warnings)
    return audit


def audit_of(policy: Policy, sheets: Any, level: float, hierarchy: Hierarchy | None) -> Audit:
    claims, level = claims_of(policy), checked_level(level)
    judge = _Judge(policy, hierarchy)
    labels, remarks = labels_by_key(policy, sheets)
    strata, total = strata_by_node(len(policy.tree), claims), next(iter(labels)).total
    by_stratum: dict[int, dict[Key, str]] = {}
    for key, text in labels.items():
        by_stratum.setdefault(strata[key.node], {})[key] = text

    rows, sentences = [], []
    for claim in claims:
        own = by_stratum.get(strata[claim.nodes[0]], {})
        available = max((key.available for key in own), default=0)
        counts = Counter({_GOOD: available, _BAD: total - available})
        if claim.needs_labels:
            counts = judge.counts(claim, own)
        test = share_test(claim, claims, available or total, total, level)
        rows.append(_row(claim, counts, test, level))
        left = available - sum(counts.values()) if claim.needs_labels else 0
        sentences.append(_sentence(claim, rows[-1], left, is_drawn=bool(own)))
    # Among many branches, the broken ones must not be missed.
    order = sorted(range(len(rows)), key=lambda place: rows[place]["verdict"] != BROKEN)
    sentences = [sentences[place] for place in order]
    table = pd.DataFrame(rows).astype({"more_labels": "Int64"})
    notes = [*as_notes(remarks), *judge.notes()]
    return Audit(table=table, confidence_level=level, warnings=notes, _sentences=sentences)


class _Judge:
    """Says what each label shows, and remembers the rows that it has doubts about."""

    def __init__(self, policy: Policy, hierarchy: Hierarchy | None) -> None:
        self._tree, calibration = policy.tree, policy.evidence["calibration"]
        self._pools = policy.pool_by is not None
        self._hierarchy = policy._readout.class_set.taxonomy
        if hierarchy is not None:
            self._hierarchy = expect(hierarchy, Hierarchy, "what `load_hierarchy` returns")
            if lacking := [one for one in policy.tree.ids[1:] if hierarchy.lookup.identify(one) is None]:
                raise InputError(
                    f"The hierarchy lacks the policy's {some_of(lacking, 3)}. Give the model's own."
                )
        self._within, self._without = (
            nodes_with_ids(policy.tree, calibration[side]).tolist() for side in ("within", "without")
        )
        self._doubts: dict[str, dict[tuple[int, int], str]] = {doubt: {} for doubt in _DOUBTS}
        self._unseen: dict[Key, str] = {}

    def counts(self, claim: Claim, labels: dict[Key, str]) -> Counter[str]:
        """Of the rows down to the last label. Those after it were not reached, and bias nothing."""
        labelled = {key.number: (key, text) for key, text in labels.items() if text}
        counts: Counter[str] = Counter()
        for number in range(1, max(labelled, default=0) + 1):
            key, text = labelled.get(number, (None, ""))
            outcome = _SKIPPED if key is None else self._outcome(claim, key, text)
            counts[outcome] += 1
            if outcome in _DOUBTS:
                self._doubts[outcome][claim.nodes[0], number] = text
        return counts

    def _outcome(self, claim: Claim, key: Key, text: str) -> str:
        meanings = true_classes(text, key.node, self._tree, self._hierarchy)
        if self._pools and not meanings and text.casefold() == MIXED:
            return _LEFT_OUT
        if any(truth.is_unseen for truth in meanings):
            self._unseen[key] = text
        outcomes = {self._outcome_if(claim, key.node, truth) for truth in meanings} or {_UNKNOWN}
        return outcomes.pop() if len(outcomes) == 1 else _AMBIGUOUS

    def _outcome_if(self, claim: Claim, answer: int, truth: TrueClass) -> str:
        if truth.is_within(self._without) or (claim.metric == ANSWERED_CORRECT and answer == 0):
            return _LEFT_OUT
        if self._within and not truth.is_within(self._within):
            may_be_within = any(truth.bears_out(self._tree, node) is None for node in self._within)
            return _COARSE if may_be_within else _LEFT_OUT
        is_good = answer != 0 if claim.metric == ANSWER_RATE else truth.bears_out(self._tree, answer)
        return {True: _GOOD, False: _BAD, None: _COARSE}[is_good]

    def notes(self) -> list[Note]:
        notes = []
        for doubt, rows in self._doubts.items():
            if rows:
                text = _DOUBTS[doubt].format(
                    rows=counted(len(rows), "row is", "rows are"),
                    labels=some_of(dict.fromkeys(rows.values()), 3),
                    root=self._tree.names[0],
                )
                notes.append(Note(doubt, f"{text} Until then, such rows count against every verdict."))
        if self._unseen:
            text = (
                f"{counted(len(self._unseen), 'label is', 'labels are')} outside the model's classes: "
                f"{some_of(dict.fromkeys(self._unseen.values()), 3)}. Only an ancestor is a correct answer."
            )
            notes.append(Note("labels_outside", text))
        return notes


def _row(claim: Claim, counts: Counter[str], test: ShareTest | None, level: float) -> dict[str, Any]:
    good, bad, unknown = counts[_GOOD], counts[_BAD], sum(counts[doubt] for doubt in _DOUBTS)
    verdict = test.verdict(good, bad, unknown) if test else NO_PROMISE
    needed = test.labels_to_decide(good, bad) if test and verdict == UNDECIDED else None
    more = None
    if needed is not None:
        # Some of the next rows will be outside the promise too.
        covered = (good + bad + 1) / (good + bad + counts[_LEFT_OUT] + 1)
        more = max(rough_count((needed - good - bad) / covered), unknown)
    bounding = test or ShareTest(nan, 1.0, level, 1)
    low, high = bounding.bounds(good, bad, unknown)
    return {
        "tier": claim.tier,
        "branch": claim.branch,
        "metric": claim.metric,
        "target": claim.target or nan,
        "verdict": verdict,
        "checked": good + bad,
        "wrong": bad,
        "unchecked": unknown,
        "share": bounding.of_all(good / (good + bad)) if good + bad else nan,
        "low": low,
        "high": high,
        "more_labels": more,
    }


def _sentence(claim: Claim, row: dict[str, Any], left: int, is_drawn: bool) -> str:
    """`left` of the claim's new answers have not been labelled."""
    start = f"For {quoted(claim.title)}"
    if not is_drawn:
        return f"{start}, the sheet has no rows. Draw from more examples."
    verdict = {HOLDS: "holds", BROKEN: "is broken", UNDECIDED: "is undecided"}.get(row["verdict"])
    start += (
        f", the promise of {as_percent(claim.target)} {verdict}" if claim.target else ", nothing is promised"
    )
    found = f"no row has a {quoted(LABEL)} that checks it."
    if row["verdict"] == HOLDS:
        found = "so few are answered that it would even if all their answers were wrong."
    if row["checked"]:
        basis = counted(row["checked"], "label" if claim.needs_labels else "example")
        bounds = f"{percent_down(row['low'])} to {percent_up(row['high'])}"
        found = f"{row['share']:.1%} {_COUNTED[claim.metric]} ({bounds}, from {basis})."
    advice = _advice(claim, row, left) if row["verdict"] == UNDECIDED else ""
    return f"{start}: {found} {advice}".rstrip()


def _advice(claim: Claim, row: dict[str, Any], left: int) -> str:
    more, unchecked = row["more_labels"], row["unchecked"]
    if more is None:
        return "That is too near the target for any likely sample to decide."
    if not claim.needs_labels:
        return f"About {counted(more, 'more example')} would decide."
    advice = f"About {counted(more, 'more label')} would decide"
    if unchecked:
        advice += f", beginning with the {counted(unchecked, 'unchecked row')}"
    if more > left + unchecked:
        advice += f", but these scores have only {left:,} left to draw"
    return f"{advice}."
