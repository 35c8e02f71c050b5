"""Reading an evaluation's scores again. They must still be the ones that its fronts came from."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from hierviz.analysis.evaluating import evaluate_model
from hierviz.analysis.evaluation import Evaluation, labelled_of, model_of
from hierviz.analysis.model import confidence_batches
from hierviz.core.arrays import Indices
from hierviz.core.columns import named_nodes
from hierviz.core.engine import Progress
from hierviz.errors import InputError

_CHANGED = "The scores have changed since they were evaluated. Evaluate them again."
# A GPU and a CPU round differently.
_TOLERANCE = 1e-4


def confidences_of(evaluation: Evaluation, examples: Indices | None = None) -> Iterator[Tensor]:
    """p for all examples or for these, a batch at a time, with a column for every node."""
    model, fronts = model_of(evaluation), labelled_of(evaluation).fronts
    examples = np.arange(len(evaluation)) if examples is None else examples
    inputs, rows, done = model.inputs(), evaluation.rows[examples], 0
    if inputs.tree.ids != evaluation.tree.ids or rows.max() >= len(inputs.scores):
        raise InputError(_CHANGED)
    for p in confidence_batches(inputs, model.parametrisation(inputs), rows):
        batch = examples[done : done + len(p)]
        at_leaves = p.gather(1, fronts.leaves[batch, None])[:, 0]
        if not ((at_leaves - fronts.leaf_confidences[batch]).abs() <= _TOLERANCE).all():
            raise InputError(_CHANGED)
        done += len(p)
        yield p


def evaluated_again(
    evaluation: Evaluation,
    *,
    temperature: float | None = None,
    candidates: Iterable[object] | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """The same examples at another temperature, or with other candidates. None keeps what it has."""
    next(confidences_of(evaluation))
    model = model_of(evaluation)
    if candidates is not None:
        chosen = named_nodes(evaluation.tree, candidates, "Candidate")
        model = replace(model, options=replace(model.options, candidates=chosen))
    if temperature is not None:
        model = replace(model, temperature=temperature)
    rows = model.inputs().rows
    examples = np.searchsorted(rows.score_rows, evaluation.rows)
    unseen = torch.zeros(rows.label_count, dtype=torch.bool, device="cpu")
    unseen[rows.label_rows[examples]] = labelled_of(evaluation).unseen
    whole = evaluate_model(model, unseen.numpy(), progress)
    return whole if np.array_equal(whole.rows, evaluation.rows) else whole.subset(examples)
