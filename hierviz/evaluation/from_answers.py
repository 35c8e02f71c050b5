"""From one answer for each example, with no scores, to an evaluation that is one point."""

import os
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from hierviz.core.arrays import Indices
from hierviz.core.class_set import ClassSet
from hierviz.core.columns import ids_of, named_nodes
from hierviz.core.fronts import Fronts
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.parametrisations import NoScores
from hierviz.core.readout import ClassOrder, Readout
from hierviz.errors import InputError, warn_of
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.from_scores import as_hierarchy
from hierviz.evaluation.predictions import Predictions
from hierviz.evaluation.rule_answers import one_answer_each
from hierviz.io.answers import load_answers
from hierviz.io.class_lists import load_classes
from hierviz.io.stating import Stated
from hierviz.matching.answers import answer_nodes
from hierviz.matching.columns import about_file
from hierviz.matching.integers import LabelsAs
from hierviz.matching.labels import match_labels
from hierviz.matching.rows import Rows
from hierviz.notes import Note, as_notes


def evaluate_answers(
    tree: Hierarchy | str | os.PathLike[str] | Stated,
    answers: Any,
    labels: Any = None,
    *,
    classes: Any = None,
    labels_as: LabelsAs | None = None,
    unseen: bool | ArrayLike = False,
    examples: Any = None,
) -> Evaluation:
    """Judges one node for each example, as from a language model, hiclass or another paper's decoder.

    The answers hold at every threshold below 1, so `at(0)` has their metrics. The run is one point beside
    the curves, and `Differences.at_same_recall` compares it with one. It has no confidences, so it takes no
    rule, temperature or policy.

    Args:
        tree: The hierarchy, or the path of its file.
        answers: In any form that labels take: ids, names, paths, rows of a path's levels, or positions
            among the classes; or a file. An empty one is no answer, which is the root.
        labels: As in `evaluate`. Leave it out if the answers' table has a label column.
        classes: As a list or a path. The hierarchy is cut down to these, and whole numbers are positions
            among them. To compare with a model, give the classes that it was evaluated with.
        labels_as: "ids" or "positions", where whole numbers could be either. It holds for the answers too.
        unseen, examples: As in `evaluate`.

    Returns:
        An evaluation that is one point.

    >>> answers, labels = ["tiger", "cat", "owl", "animal"], ["tiger", "lynx", "fox", "rook"]
    >>> given = hierviz.evaluate_answers(tree, answers, labels)
    >>> given.at(0)["correct"], given.at(0)["answer_rate"]
    (0.75, 0.75)
    """
    taxonomy = as_hierarchy(tree)
    readout, notes = _readout_for(taxonomy, classes)
    given = load_answers(answers, taxonomy)
    said, count = given.answers, len(given.answers)
    nodes, by_position, about_nodes = answer_nodes(readout, said, labels_as)
    if by_position and classes is None:
        readout = readout.with_order(assumed=True)
    rows = Rows(
        np.arange(count), count, said.ids, labels=given.labels, noun="answers", possible_ids=said.possible_ids
    )
    notes += [*about_file("answers", said.warnings), *about_nodes]
    predictions = Predictions(
        readout, _fronts_of(nodes), rows, tuple(notes), _readings={"answers": said.reading}
    )
    settings = {"examples": examples, "labels_as": labels_as, "unseen": unseen}
    evaluation = predictions._with(
        match_labels(rows, readout.class_set, readout.label_order, labels, **settings)
    )
    warn_of(evaluation.warnings)
    return evaluation


def _readout_for(taxonomy: Hierarchy, classes: Any) -> tuple[Readout, list[Note]]:
    if classes is None:
        class_set, notes = ClassSet(taxonomy), []
        order = ClassOrder(class_set.ids, assumed=True)
    else:
        listed = load_classes(classes, taxonomy)
        nodes, notes = named_nodes(taxonomy, listed.names), about_file("class list", listed.warnings)
        class_set = ClassSet(taxonomy, nodes)
        order = ClassOrder(ids_of(taxonomy, nodes), first=listed.reading.first or 0)
    if class_set.tree.sizes[0] < 2:
        raise InputError("The hierarchy has only one class, so no answer is informative. Give two or more.")
    readout = Readout(parametrisation=NoScores.name, class_set=class_set, columns=None, label_order=order)
    return readout, as_notes([*class_set.tree.warnings, *class_set.notes(), *notes])


def _fronts_of(answers: Indices) -> Fronts:
    """Each answer stands in for its most confident leaf too, which counts only where it is a leaf."""
    nodes = torch.from_numpy(answers)
    unknown = torch.full_like(nodes, torch.nan, dtype=torch.float64)
    return one_answer_each(Fronts(nodes, nodes, unknown, nodes, unknown, 0.0), nodes, unknown)
