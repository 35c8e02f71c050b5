"""The node of each answer that was given in place of scores."""

import numpy as np

from hierviz.core.arrays import Indices
from hierviz.core.readout import Readout
from hierviz.errors import counted, some_of
from hierviz.io.records import Labels
from hierviz.matching.integers import LabelsAs, check_labels_as
from hierviz.matching.labels import label_nodes, with_unknown_placed
from hierviz.notes import Note


def answer_nodes(
    readout: Readout, answers: Labels, labels_as: LabelsAs | None
) -> tuple[Indices, bool, list[Note]]:
    """In the readout's tree; whether they were read as positions; and how they may be flattered."""
    check_labels_as(labels_as)
    class_set, taxonomy = readout.class_set, readout.class_set.taxonomy
    nodes, by_position, notes = np.zeros(len(answers), dtype=np.int64), False, []
    present = np.arange(len(answers)) if answers.missing is None else np.flatnonzero(~answers.missing)
    if len(present):
        placed, is_unknown, _ = with_unknown_placed(taxonomy, answers, present)
        nodes[present], by_position = label_nodes(
            taxonomy, placed, present, readout.label_order, labels_as, "answer"
        )
        if len(unknown := answers.values[present[is_unknown]]):
            notes.append(_moved_up("answers_unknown", "not in the hierarchy", unknown.tolist()))
    if len(outside := nodes[~class_set.is_kept[nodes]]):
        notes.append(
            _moved_up("answers_outside", "outside the classes", [taxonomy.names[node] for node in outside])
        )
    if empty := len(answers) - len(present):
        count = counted(empty, "answer is", "answers are")
        notes.append(Note("answers_empty", f"{count} empty. Each counts as the root, which is never wrong."))
    return class_set.nearest[nodes], by_position, notes


def _moved_up(code: str, where: str, names: list[str]) -> Note:
    text = (
        f"{counted(len(names), 'answer is', 'answers are')} {where}: {some_of(dict.fromkeys(names), 3)}. "
        "Each counts as its nearest ancestor there, which may turn a wrong answer into a correct one."
    )
    return Note(code, text)
