"""Opening a saved run."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from hierviz.core.class_set import ClassSet
from hierviz.core.fronts import Fronts
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.memo import Memo
from hierviz.core.readout import USUAL_RULE, Readout
from hierviz.errors import InputError, some_of, warn_of
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.predictions import Predictions
from hierviz.evaluation.run_file import (
    FORMAT,
    MARK,
    StoredRun,
    check_arrays,
    combination_in,
    has_fronts,
    parsed_ids,
    stored_run,
)
from hierviz.evaluation.truth import Truth
from hierviz.io.archives import is_archive, read_archive
from hierviz.io.formats.files import expand
from hierviz.io.readouts import NotOfferedError, StoredReadout, readout_from
from hierviz.io.text import FilePath, naming_file
from hierviz.io.validation import check_format
from hierviz.matching.rows import Rows
from hierviz.notes import Note

NamedArrays = dict[str, NDArray[Any]]


def load_evaluation(path: FilePath) -> Evaluation:
    """Opens what `Evaluation.save` wrote.

    Args:
        path: The file.

    Returns:
        The evaluation. It has no scores to go back to, which a new temperature and some rules need.

    >>> ev.save("run.hierviz")
    >>> hierviz.load_evaluation("run.hierviz")
    <Evaluation: 300 examples, flat_softmax>
    """
    predictions, truth = saved_run(path)
    if truth is None:
        with naming_file(path):
            raise InputError(
                "These are predictions, with no labels. Open them with `load_predictions`, and save what "
                "their `evaluate` gives."
            )
    evaluation = Evaluation(predictions, truth)
    warn_of(evaluation.warnings)
    return evaluation


def load_predictions(path: FilePath) -> Predictions:
    """Opens what `Predictions.save` wrote, or the predictions of a saved evaluation.

    Args:
        path: The file.

    Returns:
        The predictions, with no scores to go back to.

    >>> ev.save("run.hierviz")
    >>> hierviz.load_predictions("run.hierviz")
    <Predictions: 300 rows, flat_softmax>
    """
    predictions, _ = saved_run(path)
    warn_of(predictions.warnings)
    return predictions


def saved_run(
    path: FilePath, class_set: ClassSet | None = None, memo: Memo | None = None
) -> tuple[Predictions, Truth | None]:
    """With a class set, the result is in that tree. The file's may differ in names and order only."""
    file, *others = expand(path)
    with naming_file(file):
        archive = read_archive(file) if is_archive(file) and not others else None
        if archive is None or MARK not in archive.document:
            raise InputError("This is not a saved run. Write one with `Evaluation.save`.")
        check_format(archive.document[MARK], FORMAT, "The run")
        try:
            run, arrays = stored_run(archive.document), archive.arrays
            readout = readout_from(run.readout)
            check_arrays(run, arrays, readout)
        except NotOfferedError:
            raise
        except InputError as error:
            raise InputError(f"The saved run is damaged. {error} Save it again.") from None
        if class_set is not None:
            places = _places_in(class_set.tree, readout.tree)
            # Arrays of nodes are the only ones in int32.
            arrays |= {name: places[array] for name, array in arrays.items() if array.dtype == np.int32}
            readout = _readout_in(class_set, run)
        return unpacked(run, arrays, readout, memo or Memo())


def _readout_in(class_set: ClassSet, run: StoredRun) -> Readout:
    with suppress(InputError):
        return readout_from(run.readout, class_set)
    # Some columns lay outside the run's class set, at nodes that this taxonomy lacks.
    return readout_from(_without_columns(run.readout), class_set)


def _without_columns(stored: StoredReadout) -> StoredReadout:
    members = tuple(map(_without_columns, stored.members))
    return msgspec.structs.replace(stored, columns=None, top_k=None, label_order=None, members=members)


def unpacked(
    run: StoredRun, arrays: NamedArrays, readout: Readout, memo: Memo
) -> tuple[Predictions, Truth | None]:
    """The reverse of `packed`. A split's runs mostly have the same ids, and share them through the memo."""
    leaves = _wide(arrays["leaves"]), torch.from_numpy(arrays["leaf_confidences"])

    def fronts(rule: str | None) -> Fronts:
        prefix = "" if rule is None else f"{rule}."
        offsets, nodes = _wide(arrays[f"{prefix}offsets"]), _wide(arrays[f"{prefix}nodes"])
        p, dials = torch.from_numpy(arrays[f"{prefix}confidences"]), arrays.get(f"{prefix}dials")
        lowest = readout.min_threshold if rule in (None, USUAL_RULE) else 0.0
        return Fronts(offsets, nodes, p, *leaves, lowest, None if dials is None else torch.from_numpy(dials))

    text = arrays["ids"].tobytes()
    ids = memo.get("ids", text, lambda: parsed_ids(text), keep=4)
    answers = {rule: fronts(rule) if has_fronts(rule, arrays) else _wide(arrays[rule]) for rule in run.rules}
    predictions = Predictions(
        readout,
        fronts(None),
        Rows(arrays["rows"], run.row_count, ids, arrays.get("failed")),
        tuple(Note(*note) for note in run.notes),
        _rule_answers=answers,
        _combination=combination_in(run, arrays),
    )
    if run.labels is None:
        return predictions, None
    notes = tuple(Note(*note) for note in run.labels.notes)
    labels, unseen = _wide(arrays["labels"]), torch.from_numpy(arrays["unseen"])
    truth = Truth(labels, unseen, notes, run.labels.order_assumed, run.labels.is_training_data)
    return predictions, replace(
        truth, mixed_groups=run.labels.mixed_groups, failed_rows=run.labels.failed_rows
    )


def _wide(indices: NDArray[Any]) -> Tensor:
    return torch.from_numpy(indices.astype(np.int64, copy=False))


def _places_in(tree: Hierarchy, own: Hierarchy) -> NDArray[np.int32]:
    places = pd.Index(list(tree.ids)).get_indexer(pd.Index(list(own.ids)))
    if differing := set(tree.ids).symmetric_difference(own.ids):
        finding = f"only one of them has {some_of(sorted(differing), 3)}"
    elif places[0] or not np.array_equal(tree.parents[places[1:]], places[own.parents[1:]]):
        finding = "some nodes have other parents"
    elif not np.array_equal(tree.is_class[places], own.is_class):
        finding = "they have other classes at inner nodes"
    else:
        return places.astype(np.int32)
    raise InputError(
        f"This run was evaluated on another tree than the project's: {finding}. Its fronts hold for that "
        "tree alone, so put it in a project of its own, or evaluate it again on `Project.tree`."
    )
