"""The counts of answers in a policy's evidence, which new answers are compared with."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from hierviz.deployment.monitoring.aspects import CONFIDENCE, RANK, SCORES, aspects_of, monitored_cells
from hierviz.deployment.monitoring.counting import AnswerCounter, Answered, Counts, Texts, month_of
from hierviz.deployment.partitioning import Partition
from hierviz.deployment.policy import Policy
from hierviz.errors import InputError
from hierviz.evaluation.pairing import failures
from hierviz.io.examples import CONTENT_COLUMNS
from hierviz.io.validation import validated
from hierviz.notes import Note

_MOST_NUMBERS = 10_000
"""For all columns together, which keeps the file small."""
_FEWEST_FOR_A_VALUE = 20
"""Examples, on average. A column with fewer, such as an id, is no use to monitor by."""


class Reference(msgspec.Struct, omit_defaults=True):
    cells: dict[str, list[Any]]
    whole: Counts
    by: dict[str, dict[str, Counts]] = {}
    """For some columns of the table of examples, the counts of each value."""
    likeness: dict[str, float] = {}
    uncounted: float = 0.0
    """Pooled groups with mixed labels, for each example. They were no examples, but new ones get answers."""


def recorded_reference(parts: Partition, answered: Answered) -> dict[str, Any]:
    tree = parts.calibration.tree
    cells = monitored_cells(tree)
    failed = parts.calibration._truth.failed_rows
    # A run that the first release saved has the note, and no count.
    has_note = any(note.code == "failed_rows" for note in parts.calibration.warnings)
    if has_note and not failures(parts.calibration):
        del cells[SCORES]
    if np.isnan(answered.confidences).any():
        del cells[CONFIDENCE]
    aspects = aspects_of(tree, cells)
    group_by = None if parts.one_per_group else parts.group_by

    def counted_by(column: str | None, values: Texts | None) -> AnswerCounter:
        counter = AnswerCounter(aspects)
        counter.add(answered, values, None if group_by in (None, column) else answered.texts(str(group_by)))
        return counter

    whole, room = counted_by(None, None), _MOST_NUMBERS // sum(aspect.width for aspect in aspects)
    # Each site has its own allowed classes, so none can stand in for another.
    site = parts.calibration.predictions.readout.allowed_by
    columns = [site] if site is not None and answered.has(site) else []
    columns += _columns_to_record(answered.table.drop(columns=columns, errors="ignore"), room)
    by = {column: counted_by(column, answered.texts(column)).by_value() for column in columns}
    uncounted = round(parts.calibration._truth.mixed_groups / len(answered.nodes), 5)
    reference = Reference(cells, whole.whole(), by, whole.likeness(), uncounted)
    if failed:
        # Such rows are no examples, so they are known only for the whole split.
        reference.whole.cells[SCORES] = [parts.calibration.row_count - failed, failed]
        for counts in (counts for values in by.values() for counts in values.values()):
            counts.cells[SCORES] = [0, 0]
    recorded: dict[str, Any] = msgspec.to_builtins(reference)
    return recorded


def _columns_to_record(table: pd.DataFrame, room: int) -> Iterator[str]:
    """Those with the fewest values first. Months are left out, as new examples have new ones."""
    values = {name: one.unique() for name, one in table.items() if name not in CONTENT_COLUMNS}
    for name in sorted(values, key=lambda name: len(values[name])):
        count = len(values[name])
        if count <= min(room, len(table) / _FEWEST_FOR_A_VALUE) and not any(map(month_of, values[name])):
            room -= count
            yield str(name)


def evidence_of(policy: Policy) -> dict[str, Any]:
    """Where it is about the policy as it now stands."""
    if not policy.evidence:
        raise InputError(
            "The policy has no evidence to check against, as its checksum was removed. Export it again with "
            "`hierviz threshold`, or on the Deploy page."
        )
    if policy.threshold != policy._first_threshold:
        raise InputError(
            "The policy's threshold was changed, and its evidence is about the calibrated one. Load it again."
        )
    return policy.evidence


def reference_of(policy: Policy) -> tuple[Reference, list[Note]]:
    evidence = evidence_of(policy)
    if "reference" in evidence:
        return validated(Reference, evidence["reference"], "The policy's evidence"), []
    if not (rows := evidence.get("held_out", {}).get("answers")):
        raise InputError("The policy's evidence has no counts of answers. Export the policy again.")
    text = (
        "This policy is from an earlier release, and records only the ranks of its held-out answers. "
        "Branches, confidences and rows with no scores could not be checked. Export it again for those."
    )
    if evidence["calibration"]["share"] is None:
        text += " Its held-out examples were given apart, and may be unlike those that it was calibrated on."
    whole = Counts({RANK: [row["examples"] for row in rows]})
    return Reference({RANK: [row["rank"] for row in rows]}, whole), [Note("ranks_only", text)]
