"""Opening the scores that a policy is applied to, and matching them to it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from hierviz.core.class_set import ClassSet
from hierviz.core.columns import ids_of, named_nodes
from hierviz.core.devices import with_float64
from hierviz.core.parametrisations import Values
from hierviz.core.readout import Settings
from hierviz.deployment.intake import ColumnIds, Intake, for_each_source
from hierviz.deployment.policy import Policy
from hierviz.errors import InputError, counted
from hierviz.evaluation.combined_scores import CombinedScores
from hierviz.evaluation.pairing import same_rows
from hierviz.evaluation.value_checks import apparent_values, may_be_probabilities
from hierviz.io.class_lists import load_classes
from hierviz.io.examples import load_examples
from hierviz.io.records import Scores
from hierviz.io.scores import load_scores
from hierviz.matching.columns import match_columns
from hierviz.matching.combining import combination_of
from hierviz.matching.integers import LabelsAs, check_labels_as
from hierviz.matching.rows import Rows, repeated_ids, with_table
from hierviz.notes import Note, as_notes, merged_notes


@dataclass(frozen=True, eq=False)
class Inputs:
    """The lists have an entry for each model."""

    scores: list[Scores]
    columns: list[ColumnIds]
    notes: list[Note]


def open_inputs(policy: Policy, scores: Any, classes: Any, labels_as: LabelsAs | None) -> Inputs:
    readout, opened, columns, notes = policy._readout, [], [], {}
    given = for_each_source(readout, scores, "scores"), for_each_source(readout, classes, "classes")
    for number, (intake, source, listed) in enumerate(zip(policy._intakes, *given, strict=True), 1):
        own = load_scores(source, readout.class_set.taxonomy, has_class_list=True)
        opened.append(own)
        columns.append(_given_columns(intake, own, listed, labels_as))
        notes[f"Member {number}"] = [
            *as_notes(own.warnings),
            *(repeated_ids(own.ids) if readout.pool_by is None else ()),
            *_probabilities_as_logits(intake, own),
            *_short_lists(intake, own),
        ]
    return Inputs(opened, columns, merged_notes(notes))


def combined_inputs(
    policy: Policy, inputs: Inputs, examples: Any, device: torch.device
) -> tuple[CombinedScores, list[Note]]:
    """The policy is set up for the inputs' columns."""
    readout, rows, notes = policy._readout, list(map(Rows.of, inputs.scores)), []
    for intake, source in zip(policy._intakes, inputs.scores, strict=True):
        intake.checked(source.read(0, 1))
    if examples is not None and readout.members:
        # As in an evaluation, a member with no ids is in the order of the table, and has its ids.
        examples = load_examples(examples, readout.class_set.taxonomy)
        rows = [with_table(own, examples)[0] for own in rows]
    (first, *others), places, failed = rows, [], []
    for number, other in enumerate(others, 2):
        found, pairing = same_rows(first, other, number)
        places.append(found)
        failed.append(other.take(found).failed)
        notes += pairing
    if failures := [flags for flags in (first.failed, *failed) if flags is not None]:
        first = replace(first, failed=np.any(failures, axis=0))
    combination, of_rows = combination_of(readout, first, examples)
    combination, place = replace(combination, others=tuple(places)), with_float64(device)
    columns = [intake.known_columns() for intake in policy._intakes]
    combine = policy.to(place)._node_confidences
    scores = CombinedScores(readout, combination, inputs.scores, columns, combine, place, skipped=[])
    return scores, notes + of_rows


def _given_columns(intake: Intake, scores: Scores, classes: Any, labels_as: LabelsAs | None) -> ColumnIds:
    """The id of each column of the scores, or None where nothing tells."""
    check_labels_as(labels_as)
    taxonomy = intake.readout.class_set.taxonomy
    names = (
        intake.columns
        if classes is None
        else ids_of(taxonomy, named_nodes(taxonomy, load_classes(classes, taxonomy).names))
    )
    if not scores.top_k:
        names = scores.classes or names
        return None if names is None else ids_of(taxonomy, named_nodes(taxonomy, names, "Column"))
    if intake.top_k is None:
        raise InputError(
            "The scores list only each example's top classes, but the threshold was calibrated on scores "
            "for all classes. Give those, or calibrate a policy on top-k output."
        )
    settings = Settings(parametrisation=intake.readout.parametrisation, own=intake.readout.own)
    readout, _ = match_columns(taxonomy, scores, settings, names, ClassSet(taxonomy), labels_as)
    if readout.order_assumed:
        raise InputError(
            "The rows list classes by position, and the policy doesn't know the model's order. "
            "Give the model's class list (--classes on the command line)."
        )
    return readout.scored_ids()


def _probabilities_as_logits(intake: Intake, scores: Scores) -> list[Note]:
    readout = intake.readout
    if readout.kind.takes is not Values.LOGITS or not may_be_probabilities(readout, apparent_values(scores)):
        return []
    text = (
        f"The scores look like probabilities, but the policy reads logits, as {readout.parametrisation}. "
        "Give it the same kind of scores that it was calibrated on."
    )
    return [Note("probabilities_as_logits", text)]


def _short_lists(intake: Intake, scores: Scores) -> list[Note]:
    longest = 0 if scores.list_lengths is None else int(scores.list_lengths.max())
    if not 0 < longest < (intake.top_k or 0):
        return []
    text = (
        f"No row lists more than {counted(longest, 'class', 'classes')}, but the threshold was "
        f"calibrated on the top {intake.top_k}. List as many, or the guarantee doesn't apply."
    )
    return [Note("short_lists", text)]
