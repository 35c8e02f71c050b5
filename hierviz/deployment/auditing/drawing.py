"""A random sample of a policy's new answers, as a sheet for a person to label."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from math import isnan, nan
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
import torch

from hierviz.core.arrays import Indices
from hierviz.core.progress import Progress
from hierviz.deployment.auditing.claims import (
    Claim,
    ShareTest,
    claims_of,
    percent_down,
    percent_up,
    share_test,
)
from hierviz.deployment.auditing.keys import KEY, LABEL, MIXED, Key, fingerprint_of
from hierviz.deployment.monitoring.aspects import FAILED
from hierviz.deployment.monitoring.counting import Answered
from hierviz.deployment.monitoring.new_answers import new_answers, one_of_each
from hierviz.deployment.policy import Policy, checked_policy
from hierviz.errors import InputError, check_whole, counted, quoted, warn_of
from hierviz.evaluation.guarantee import as_percent, checked_level
from hierviz.io.export import csv_bytes
from hierviz.io.output import replacing
from hierviz.io.text import FilePath
from hierviz.matching.integers import LabelsAs
from hierviz.notes import Note

_BOM = "\ufeff".encode()
_LABELS_FOR_AN_ESTIMATE = 400
"""They give a share to within about 5 points."""


@dataclass(frozen=True, eq=False, kw_only=True)
class AuditSheet:
    """A sample for a person to label, as `draw_audit` returns it. Printed, it says what it can show.

    Attributes:
        rows: In random order: `id` (or `row`), the examples' own columns, an empty `true_class`, the `answer`
            with its `answer_id` and `confidence`, and the `audit_key`, which must stay as it is.
        plan: For each `tier` and `branch`: its `target`, the new answers `available`, and those `drawn`. Four
            times in five, their labels show the promise broken if the true share is at most `broken_at`, and
            holding if it is at least `holds_at`. Those are NaN where no labels could.
        warnings: What could bias the sample.

    >>> from hierviz.deployment import deploy, draw_audit, partition
    >>> sheet = draw_audit(deploy(partition(ev), 0.9).policy(), "logits.npy")
    >>> sheet.plan[["available", "drawn", "broken_at", "holds_at"]].round(2)
       available  drawn  broken_at  holds_at
    0        300    180       0.83      0.95
    """

    rows: pd.DataFrame = field(repr=False)
    plan: pd.DataFrame
    warnings: list[Note]
    _sentences: list[str] = field(repr=False)

    def __str__(self) -> str:
        return "\n".join([self._headline(), *(f"- {sentence}" for sentence in self._sentences)])

    def csv_bytes(self) -> bytes:
        """The rows as a CSV file for a spreadsheet. Text that would run as a formula gets an apostrophe.

        Returns:
            UTF-8, with the byte order mark that Excel needs.

        >>> from hierviz.deployment import deploy, draw_audit, partition
        >>> sheet = draw_audit(deploy(partition(ev), 0.9).policy(), "logits.npy")
        >>> sheet.csv_bytes().decode("utf-8-sig").splitlines()[0]
        'row,true_class,answer,answer_id,confidence,audit_key'
        """
        return _BOM + csv_bytes(self.rows)

    def save(self, path: FilePath) -> None:
        """Writes `csv_bytes`, but never over a file, which may hold someone's labels.

        Args:
            path: A new file, whose name ends in .csv.

        >>> import pandas as pd
        >>> from hierviz.deployment import deploy, draw_audit, partition
        >>> draw_audit(deploy(partition(ev), 0.9).policy(), "logits.npy", size=50).save("sheet.csv")
        >>> len(pd.read_csv("sheet.csv"))
        50
        """
        check_new_sheet(path)
        with replacing(path) as file:
            file.write(self.csv_bytes())

    def _headline(self) -> str:
        return (
            f"The sheet has {counted(len(self.rows), 'example')} to label, in random order. Fill in "
            f"{quoted(LABEL)} from the top, and skip none: you can stop anywhere."
        )


def check_new_sheet(path: FilePath) -> None:
    if Path(path).suffix.lower() != ".csv":
        raise InputError(f"The sheet is {path}. Give a name that ends in .csv.")
    if Path(path).expanduser().exists():
        raise InputError(f"{path} is there already, and may hold labels. Remove it, or give another name.")


def draw_audit(
    policy: Policy,
    scores: Any,
    *,
    examples: Any = None,
    size: int | None = None,
    seed: int = 0,
    confidence_level: float = 0.95,
    classes: Any = None,
    labels_as: LabelsAs | None = None,
    device: str | torch.device = "auto",
    progress: Progress | None = None,
) -> AuditSheet:
    """Draws a random sample of a policy's new answers to label, large enough to test its promise.

    Args:
        policy: What `load_policy` returns.
        scores: As for `monitor`.
        examples: A table whose columns go into the sheet, so that a person can find each example.
        size: How many to draw for each tier or branch. Unless given, enough to show the promise broken if
            errors are twice as common as it allows, and holding if they are half as common.
        seed: A whole number, 0 or more. With one seed, a larger sample begins with the smaller one.
        confidence_level: The one at which the sheet will be read.
        classes, labels_as, device, progress: As for `predict_batches`.

    Returns:
        An `AuditSheet`. Once it is filled in, `read_audit` takes it back.

    >>> from hierviz.deployment import deploy, draw_audit, partition
    >>> policy = deploy(partition(ev), 0.9).policy()
    >>> draw_audit(policy, "logits.npy").rows[["row", "answer", "confidence"]].head(2).round(2)
       row answer  confidence
    0  269   crow        0.87
    1   11  tiger        0.87
    """
    checked_policy(policy)
    batches = new_answers(
        policy, scores, examples, progress, classes=classes, labels_as=labels_as, device=device
    )
    sheet = sheet_of(policy, batches, size, seed, confidence_level)
    warn_of(sheet.warnings)
    return sheet


def sheet_of(
    policy: Policy, batches: Iterable[Answered], size: int | None, seed: int, level: float
) -> AuditSheet:
    if size is not None:
        check_whole(size, 1, "The size")
    check_whole(seed, 0, "The seed")
    claims, level = claims_of(policy), checked_level(level)
    calibration, notes = policy.evidence["calibration"], []
    if calibration["one_per_group"]:
        batches = one_of_each(batches, calibration["group_by"], seed)

    planned_size = cache(ShareTest.planned_size)

    def size_for(claim: Claim, test: ShareTest | None) -> int:
        return size or (planned_size(test) if test and claim.needs_labels else _LABELS_FOR_AN_ESTIMATE)

    # A claim's size falls with the share that is answered, which is known only at the end.
    most = max((size_for(one, share_test(one, claims, 1, 1, level)) for one in claims), default=0)
    sample = _Sample(len(policy.tree), claims, seed)
    for batch in batches:
        sample.add(batch, most)
    if not sample.available.any():
        raise InputError(
            f"The policy answers none of the {counted(sample.total, 'new example')}, so there is nothing to "
            "label. Give it more examples, or lower its target."
        )
    if calibration["one_per_group"] and not sample.kept.has(calibration["group_by"]):
        text = (
            f"The promise is about one example for each {quoted(calibration['group_by'])}, and the new ones "
            "have no such column, so large groups weigh more here. Give a table with it (--examples)."
        )
        notes.append(Note("no_groups", text))

    plan, sentences, limits = [], [], np.zeros(len(claims), dtype=np.int64)
    for claim in claims:
        stratum = sample.stratum_of(claim)
        available = int(sample.available[stratum])
        test = share_test(claim, claims, available, sample.total, level)
        # Of claims that share a sample, the first sets its size.
        drawn = int(limits[stratum]) or min(size_for(claim, test), most, available)
        limits[stratum] = drawn
        shows = test.shows(drawn) if test and drawn and claim.needs_labels else (nan, nan)
        plan.append((claim.tier, claim.branch, claim.target or nan, available, drawn, *shows))
        sentences.append(_sentence(claim, available, drawn, *shows))
    if policy.pool_by is not None:
        sentences.append(
            f"Each row is a whole {quoted(policy.pool_by)}. Label one with several classes {quoted(MIXED)}."
        )
    columns = ["tier", "branch", "target", "available", "drawn", "broken_at", "holds_at"]
    rows = _rows(policy, sample, limits)
    return AuditSheet(
        rows=rows, plan=pd.DataFrame(plan, columns=columns), warnings=notes, _sentences=sentences
    )


def strata_by_node(nodes: int, claims: list[Claim]) -> Indices:
    """The first claim that each node's answers are drawn for, or -1."""
    strata = np.full(nodes, -1)
    for number, claim in reversed(list(enumerate(claims))):
        strata[claim.nodes] = number
    return strata


class _Sample:
    """Each example gets a random number, and each stratum keeps its lowest. Batch sizes change nothing."""

    def __init__(self, nodes: int, claims: list[Claim], seed: int) -> None:
        self.strata, self._random = strata_by_node(nodes, claims), np.random.default_rng(seed)
        self.available, self.total = np.zeros(len(claims), dtype=np.int64), 0
        self.draw = crc32(str(seed).encode())
        self._held: list[Answered] = []
        self._luck = np.empty(0)

    @property
    def kept(self) -> Answered:
        """By rising random number."""
        return self._held[0]

    def stratum_of(self, claim: Claim) -> int:
        return int(self.strata[claim.nodes[0]])

    def numbers(self, nodes: Indices) -> Indices:
        """Each one's place in its stratum, from 1."""
        return np.asarray(pd.Series(nodes).groupby(self.strata[nodes]).cumcount() + 1)

    def add(self, batch: Answered, most: int) -> None:
        luck, has_scores = self._random.random(len(batch.nodes)), batch.nodes != FAILED
        places = np.flatnonzero(has_scores & (self.strata[batch.nodes] >= 0))
        self.available += np.bincount(self.strata[batch.nodes[places]], minlength=len(self.available))
        self.total += int(has_scores.sum())
        self.draw = crc32(batch.nodes.astype("<i8").tobytes(), self.draw)

        both, luck = Answered.joined([*self._held, batch.take(places)]), np.append(self._luck, luck[places])
        order = np.argsort(luck, kind="stable")
        order = order[self.numbers(both.nodes[order]) <= most]
        self._held, self._luck = [both.take(order)], luck[order]


def _rows(policy: Policy, sample: _Sample, limits: Indices) -> pd.DataFrame:
    numbers = sample.numbers(sample.kept.nodes)
    places = np.flatnonzero(numbers <= limits[sample.strata[sample.kept.nodes]])
    # The tiers take turns, so that whoever stops early has labelled some of each.
    places = places[np.argsort(numbers[places], kind="stable")]
    drawn, tree, fingerprint = sample.kept.take(places), policy.tree, fingerprint_of(policy)
    keys = (
        Key(number, node, sample.available[sample.strata[node]], sample.total, sample.draw)
        for number, node in zip(numbers[places], drawn.nodes, strict=True)
    )
    own: dict[str, Any] = {
        LABEL: "",
        "answer": [tree.names[node] for node in drawn.nodes],
        "answer_id": [tree.ids[node] for node in drawn.nodes],
        "confidence": drawn.confidences.round(4),
        KEY: [key.text(fingerprint) for key in keys],
    }
    table = drawn.table.drop(columns=drawn.table.index.names, errors="ignore")
    table = table.rename(columns={name: f"example_{name}" for name in own})
    return table.reset_index().assign(**own)


def _sentence(claim: Claim, available: int, drawn: int, broken_at: float, holds_at: float) -> str:
    start = f"For {quoted(claim.title)}"
    if not claim.needs_labels:
        return f"{start}, no labels are needed: reading the sheet back checks it, even with none."
    if available == 0:
        return f"{start}, there are no new answers to draw."
    start += f", {drawn:,} of {available:,} were drawn."
    if claim.target is None:
        return f"{start} No share correct is promised, so their labels give an estimate."
    promise = f"the promise of {as_percent(claim.target)}"
    broken = f"can't show {promise} broken"
    if not isnan(broken_at):
        broken = f"would probably show {promise} broken if the truth is {percent_down(broken_at)} or less"
    holds = "are too few to show that it holds"
    if not isnan(holds_at):
        holds = f"would probably show that it holds if the truth is {percent_up(holds_at)} or more"
    return f"{start} Their labels {broken}, and {holds}."
