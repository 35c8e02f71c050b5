"""From a user's inputs to an evaluation."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from hierviz.analysis.evaluation import Evaluation
from hierviz.analysis.model import Model
from hierviz.analysis.order_checks import order_warnings
from hierviz.analysis.processes import ALONE, Processes
from hierviz.analysis.value_checks import apparent_values, value_warnings
from hierviz.core.arrays import Flags
from hierviz.core.columns import named_nodes
from hierviz.core.engine import Engine, Options, Progress
from hierviz.core.fronts import Fronts
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.labelled import LabelledFronts
from hierviz.core.parametrisations import Values, parametrisation_named
from hierviz.errors import InputError, warn_of
from hierviz.io.matching.inputs import Inputs, Sources, match_inputs
from hierviz.io.matching.integers import LabelsAs


def evaluate(
    tree: Hierarchy | str | os.PathLike[str],
    scores: Any,
    labels: Any = None,
    *,
    parametrisation: str,
    classes: Any = None,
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
) -> Evaluation:
    """Reads the scores once, in batches, and keeps each example's front.

    Args:
        tree: The hierarchy, or the path of its file.
        scores: A row for each example: an array, a tensor, a DataFrame or a path. It is never changed.
        labels: Node ids, names or paths as text, or integer positions among the classes; or a path.
            Leave it out if the scores' table has a label column.
        parametrisation: How scores become confidences, such as "flat_softmax" for ordinary logits.
        classes: The node of each column, as a list or a path. A larger hierarchy is cut down to these.
            Without it or a header, the order of the hierarchy's file is assumed, and the result says so.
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

    Whatever is in the result's `warnings` is also issued as an `InputWarning`.

    >>> tree = Hierarchy.from_edges([("animal", "bird"), ("animal", "cat"), ("bird", "owl"), ("bird", "jay")])
    >>> scores = [[0.5, 0.375, 0.125], [0.125, 0.125, 0.75], [0.625, 0.25, 0.125], [0.25, 0.25, 0.5]]
    >>> ev = evaluate(tree, scores, ["owl", "cat", "jay", "owl"], parametrisation="leaf_probabilities",
    ...               classes=["owl", "jay", "cat"])
    >>> ev.predict(0.6).tolist()
    ['bird', 'cat', 'owl', 'animal']
    >>> ev.at(0.6)["correct"]
    0.75
    """
    processes = Processes.present() if distributed else ALONE
    with processes.failing_together():
        taxonomy = as_hierarchy(tree)
        sources = Sources(
            scores=scores, labels=labels, classes=classes, examples=examples, labels_as=labels_as
        )
        inputs = match_inputs(taxonomy, sources, parametrisation_named(parametrisation))
        chosen = None if candidates is None else named_nodes(inputs.tree, candidates, "Candidate")
    options = Options(min_threshold, chosen, device, batch_size)
    evaluation = evaluate_model(Model(lambda: inputs, temperature, options), unseen, progress, processes)
    warn_of(evaluation.warnings)
    return evaluation


def as_hierarchy(tree: Hierarchy | str | os.PathLike[str]) -> Hierarchy:
    if isinstance(tree, Hierarchy):
        return tree
    if not isinstance(tree, str | os.PathLike):
        raise InputError(f"The hierarchy is a {type(tree).__name__}. Give a Hierarchy, or a file's path.")
    # The file readers need libraries that arrays alone do not.
    from hierviz.io.hierarchies import load_hierarchy

    return load_hierarchy(tree)


def evaluate_model(
    model: Model,
    unseen: bool | ArrayLike = False,
    progress: Progress | None = None,
    processes: Processes = ALONE,
) -> Evaluation:
    """Each of the processes reads its share of the rows."""
    with processes.failing_together():
        inputs = model.inputs()
        _unseen_flags(unseen, inputs)
        scores, rows = inputs.scores, inputs.rows.score_rows
        engine = Engine(inputs.tree, model.parametrisation(inputs), model.options)
        share = processes.share_of(len(scores))

        def read(start: int, stop: int) -> Tensor:
            return scores.read(share.start + start, share.start + stop)

        failed = None if scores.failed is None else scores.failed[share.start :]
        own = engine.fronts(read, len(share), failed, progress, share.start) if share else None
    fronts = Fronts.joined([part for part in processes.gathered(own) if part is not None])
    if len(rows) < len(scores):
        fronts = fronts.take(torch.from_numpy(rows))
    return evaluation_from(inputs, fronts, model, unseen, apparent_values(scores))


def evaluation_from(
    inputs: Inputs,
    fronts: Fronts,
    model: Model,
    unseen: bool | ArrayLike,
    values: Values,
    answers: Mapping[str, Tensor | Fronts] | None = None,
) -> Evaluation:
    """From a front for each example. `values` is what the scores looked like."""
    is_unseen, table = inputs.labels.unseen | _unseen_flags(unseen, inputs), inputs.rows.examples
    notes = [
        *inputs.warnings,
        *value_warnings(inputs, fronts, values),
        *order_warnings(inputs, fronts, is_unseen, can_rescore=model.has_scores),
    ]
    if fronts.min_threshold > 0:
        notes.append(
            f"The curve stops at the minimum threshold, {fronts.min_threshold:g}, so its areas "
            "(AP, AC, hAURC) are partial."
        )
    return Evaluation(
        LabelledFronts(
            inputs.tree, fronts, torch.from_numpy(inputs.labels.nodes), torch.from_numpy(is_unseen)
        ),
        parametrisation=inputs.kind.name,
        rows=inputs.rows.score_rows,
        row_count=len(inputs.scores),
        ids=inputs.rows.ids,
        examples=lambda _: table,
        order_assumed=inputs.order_assumed,
        warnings=notes,
        model=model,
        answers=answers,
    )


def _unseen_flags(unseen: bool | ArrayLike, inputs: Inputs) -> Flags:
    flags = np.asarray(unseen.cpu() if isinstance(unseen, torch.Tensor) else unseen)
    if flags.dtype != bool or flags.shape not in ((), (inputs.rows.label_count,)):
        raise InputError("`unseen` is True, False, or one of those for each label.")
    return flags[inputs.rows.label_rows] if flags.ndim else flags
