"""From a user's scores to predictions, or with labels to an evaluation."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from hierviz.core.class_set import ClassSet
from hierviz.core.columns import named_nodes
from hierviz.core.engine import Engine, Hardware
from hierviz.core.fronts import Fronts
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.own_parametrisations import ParametrisationLike
from hierviz.core.progress import Progress
from hierviz.core.reading import Reading
from hierviz.core.readout import Readout, Settings
from hierviz.errors import InputError, warn_of
from hierviz.evaluation.combined_scores import CombinedScores
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.predictions import Predictions
from hierviz.evaluation.processes import ALONE, Processes
from hierviz.evaluation.score_sources import HeldScores
from hierviz.evaluation.value_checks import value_notes
from hierviz.io.class_lists import load_classes
from hierviz.io.examples import load_examples
from hierviz.io.records import Scores
from hierviz.io.scores import load_scores
from hierviz.io.scores.levels import with_classes_by_level
from hierviz.io.stating import Stated
from hierviz.matching.columns import about_file, match_columns
from hierviz.matching.combining import Combination, combination_for
from hierviz.matching.integers import LabelsAs
from hierviz.matching.labels import match_labels
from hierviz.matching.rows import Rows, repeated_ids, with_table
from hierviz.notes import Note, as_notes


def infer(
    tree: Hierarchy | str | os.PathLike[str] | Stated,
    scores: Any,
    *,
    parametrisation: ParametrisationLike,
    classes: Any = None,
    class_set: Any = None,
    labels_as: LabelsAs | None = None,
    min_threshold: float = 0.0,
    temperature: float = 1.0,
    device: str | torch.device = "auto",
    candidates: Iterable[object] | None = None,
    batch_size: int | None = None,
    progress: Progress | None = None,
    distributed: bool = False,
    keep_scores: bool = True,
    examples: Any = None,
    allowed: Any = None,
    allowed_by: str | None = None,
    pool_by: str | None = None,
) -> Predictions:
    """Finds each row's answer at every threshold, with no labels.

    Args:
        tree, scores, parametrisation, classes, class_set, min_threshold, temperature, device: As in
            `evaluate`.
        candidates, batch_size, progress, distributed, keep_scores, examples: As in `evaluate`.
        allowed, allowed_by, pool_by: As in `evaluate`.
        labels_as: "ids" or "positions", where the numbers in top-k lists could be either.

    Returns:
        A front for each row. One that the model failed on stays at the root. Whatever is in the result's
        `warnings` is also issued as an `InputWarning`.

    >>> predictions = hierviz.infer(tree, "logits.npy", **options)
    >>> predictions.predict(0.8)[:3].tolist()
    ['animal > mammal > cat', 'animal > bird', 'animal > bird > crow > raven']
    """
    processes = Processes.present() if distributed else ALONE
    with processes.failing_together():
        settings = Settings.of(parametrisation, temperature=temperature, min_threshold=min_threshold)
        matrix, readout, notes, readings = _set_up(
            tree, scores, settings, classes, class_set, labels_as, candidates
        )
        rows, known, table = Rows.of(matrix), None, None
        if examples is not None:
            known = load_examples(examples, readout.class_set.taxonomy)
            rows, table, joining = with_table(rows, known)
            notes += [*about_file("examples", known.warnings), *joining]
            readings["examples"] = known.reading
        readout, combination, combining = combination_for(readout, rows, known, allowed, allowed_by, pool_by)
    matrix, hardware = replace(matrix, ids=rows.ids), Hardware(device, batch_size)
    predictions = predictions_of(
        matrix, readout, [*notes, *combining], hardware, progress, processes, combination
    )
    table = None if table is None else predictions._of_groups(table)
    predictions = replace(predictions, _readings=readings, _examples=table)
    warn_of(predictions.warnings)
    return predictions if keep_scores else replace(predictions, _scores=())


def evaluate(
    tree: Hierarchy | str | os.PathLike[str] | Stated,
    scores: Any,
    labels: Any = None,
    *,
    parametrisation: ParametrisationLike,
    classes: Any = None,
    class_set: Any = None,
    labels_as: LabelsAs | None = None,
    min_threshold: float = 0.0,
    temperature: float = 1.0,
    device: str | torch.device = "auto",
    unseen: bool | ArrayLike = False,
    candidates: Iterable[object] | None = None,
    examples: Any = None,
    batch_size: int | None = None,
    progress: Progress | None = None,
    distributed: bool = False,
    keep_scores: bool = True,
    allowed: Any = None,
    allowed_by: str | None = None,
    pool_by: str | None = None,
) -> Evaluation:
    """Judges a model's scores against labels, at every threshold.

    It reads the scores once, in batches, and keeps each example's front. Wrap any file or table in `read_as`
    to state how it is read.

    Args:
        tree: The hierarchy, or the path of its file.
        scores: A row for each example: an array, a tensor, a DataFrame or a path. It is never changed.
        labels: Node ids, names or paths as text, or integer positions among the classes; or a path.
            Leave it out if the scores' table has a label column.
        parametrisation: How scores become confidences, such as "flat_softmax" for ordinary logits,
            or your own `Parametrisation`.
        classes: The node of each column, as a list or a path. A larger hierarchy is cut down to these.
            Without it or a header, the order of the hierarchy's file is assumed, and the result says so.
        class_set: Nodes, as a list or a class list's path. The hierarchy is cut down to these in place of
            the columns, so that models with different classes are judged on one tree. A flat model's
            column outside the set counts towards its nearest ancestor in it.
        labels_as: "ids" or "positions", where integer labels could be either.
        min_threshold: Keep only predictions with p above this. It cuts the curve short.
        temperature: Divides the logits.
        device: "auto", "cpu", "cuda", "cuda:N" or "mps".
        unseen: For all labels or for each: the true class is not in the tree, so an answer below the
            label is wrong.
        candidates: The nodes that may be predicted besides the root, in place of the usual ones.
        examples: A table of examples, or its path, whose ids join rows of the scores to labels.
        batch_size: Rows worked on at once. It changes no result.
        progress: Called with the rows done and their total.
        distributed: Every process of torch.distributed makes this call, reads its share of the rows,
            and gets the whole result.
        keep_scores: The result refers to your scores, and so keeps an array or tensor alive, on its GPU
            too. False lets it go. Fitting a temperature, reliability by depth, one example's rivals and
            some rules of inference are then refused.
        allowed: The classes that can occur: a list or a class list's path or, with `allowed_by`, one for
            each value of that column. The others are masked before any normalising. The tree stays as it is.
        allowed_by: The column of `examples`, such as a site, that says which list each row has.
        pool_by: A column of `examples`, such as a sequence. Rows with one value become one example, with
            the mean of their confidences and the deepest of their labels.

    Returns:
        The evaluation. Whatever is in its `warnings` is also issued as an `InputWarning`.

    >>> ev = hierviz.evaluate(
    ...     "hierarchy.txt", "logits.npy", "labels.csv", parametrisation="flat_softmax", classes="classes.txt"
    ... )
    >>> round(ev.at(0.8)["correct"], 3)
    0.983
    """
    processes = Processes.present() if distributed else ALONE
    with processes.failing_together():
        settings = Settings.of(parametrisation, temperature=temperature, min_threshold=min_threshold)
        matrix, readout, notes, readings = _set_up(
            tree, scores, settings, classes, class_set, labels_as, candidates
        )
        known = None if examples is None else load_examples(examples, readout.class_set.taxonomy)
        # Before the engine's pass, so that a bad label doesn't wait for it.
        matched = match_labels(
            Rows.of(matrix),
            readout.class_set,
            readout.label_order,
            labels,
            examples=known,
            labels_as=labels_as,
            unseen=unseen,
        )
        readout, combination, combining = combination_for(
            readout, matched.given_rows, known, allowed, allowed_by, pool_by
        )
    predictions = predictions_of(
        matrix, readout, [*notes, *combining], Hardware(device, batch_size), progress, processes, combination
    )
    predictions = replace(predictions, _readings=readings)
    evaluation = predictions._with(matched)
    if not keep_scores:
        evaluation = Evaluation(replace(evaluation.predictions, _scores=()), evaluation._truth)
    warn_of(evaluation.warnings)
    return evaluation


def _set_up(
    tree: Hierarchy | str | os.PathLike[str] | Stated,
    scores: Any,
    settings: Settings,
    classes: Any,
    class_set: Any,
    labels_as: LabelsAs | None,
    candidates: Iterable[object] | None,
) -> tuple[Scores, Readout, list[Note], dict[str, Reading]]:
    """Opens the scores, and finds each column's node."""
    taxonomy = as_hierarchy(tree)
    stated = as_class_set(taxonomy, class_set)
    scores, classes = with_classes_by_level(scores, classes, taxonomy)
    matrix = load_scores(scores, taxonomy, has_class_list=classes is not None)
    listed = None if classes is None else load_classes(classes, taxonomy)
    readout, notes = match_columns(taxonomy, matrix, settings, listed, stated, labels_as)
    readings = {"scores": matrix.reading} | ({} if listed is None else {"classes": listed.reading})
    return matrix, readout.limited_to(candidates), notes, readings


def as_class_set(taxonomy: Hierarchy, classes: Any) -> ClassSet | None:
    if classes is None:
        return None
    return ClassSet(taxonomy, named_nodes(taxonomy, load_classes(classes, taxonomy).names, "Class set entry"))


def as_hierarchy(tree: Hierarchy | str | os.PathLike[str] | Stated) -> Hierarchy:
    if isinstance(tree, Hierarchy):
        return tree
    if not isinstance(tree, str | os.PathLike | Stated):
        raise InputError(f"The hierarchy is a {type(tree).__name__}. Give a Hierarchy, or a file's path.")
    # The file readers need libraries that arrays alone do not.
    from hierviz.io.hierarchies import load_hierarchy

    return load_hierarchy(tree)


def predictions_of(
    scores: Scores,
    readout: Readout,
    notes: Sequence[Note],
    hardware: Hardware,
    progress: Progress | None = None,
    processes: Processes = ALONE,
    combination: Combination | None = None,
) -> Predictions:
    """The one pass over the scores. Each of the processes reads its share of the rows."""
    with processes.failing_together():
        rows, ready = Rows.of(scores), scores
        if combination is not None:
            rows = combination.result_rows()
            ready = CombinedScores.of(readout, combination, [scores], hardware.device).as_scores()
        engine, share = Engine(readout, hardware), processes.share_of(len(ready))

        def read(start: int, stop: int) -> Tensor:
            return ready.read(share.start + start, share.start + stop)

        failed = None if rows.failed is None else rows.failed[share.start :]
        own = engine.fronts(read, len(share), failed, progress, share.start) if share else None
    fronts = Fronts.joined([part for part in processes.gathered(own) if part is not None])
    notes = tuple(as_notes([*notes, *repeated_ids(rows.ids), *value_notes(readout, scores)]))
    return Predictions(
        readout, fronts, rows, notes, (HeldScores(scores),), hardware, _combination=combination
    )
