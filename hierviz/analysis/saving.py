"""The file of a saved run. Every later release must read each format that was ever written."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hierviz.analysis import packing
from hierviz.analysis.evaluation import Evaluation, TableSource, labelled_of, model_of
from hierviz.analysis.model import Model
from hierviz.core.engine import Options
from hierviz.core.fronts import checked_threshold
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.parametrisations import parametrisation_named
from hierviz.errors import InputError, some_of, warn_of
from hierviz.io.archives import Archive, is_archive, read_archive, write_archive
from hierviz.io.fields import FieldTypes, check_fields, check_items
from hierviz.io.files import expand
from hierviz.io.text import FilePath, naming
from hierviz.io.tree_documents import nodes_with_ids, tree_document, tree_from

FORMAT = 1
_MARK = "hierviz_run"
_FIELDS: FieldTypes = {
    _MARK: (int,),
    **packing.FIELDS,
    "temperature": (int, float),
    "candidates": (list, type(None)),
    "inner_classes": (list,),
    "tree": (dict,),
}


def save_evaluation(evaluation: Evaluation, path: FilePath) -> None:
    tree, model = labelled_of(evaluation).tree, model_of(evaluation)
    candidates = model.options.candidates
    document = {
        _MARK: FORMAT,
        "temperature": float(model.temperature),
        "candidates": None if candidates is None else [tree.ids[node] for node in candidates],
        "inner_classes": [tree.ids[node] for node in tree.inner_classes],
        "tree": tree_document(tree),
    }
    write_archive(path, Archive(document, {}) | packing.packed(evaluation))


def load_evaluation(path: FilePath) -> Evaluation:
    """What `Evaluation.save` wrote. It answers all that fronts can, and has no scores to go back to."""
    evaluation = saved_evaluation(path)
    warn_of(evaluation.warnings)
    return evaluation


def saved_evaluation(
    path: FilePath, tree: Hierarchy | None = None, examples: TableSource | None = None, unseen: bool = False
) -> Evaluation:
    """With `tree`, the result is in that one, which may differ from the file's in names and order only.

    `unseen` makes every label an unseen one.
    """
    file, *others = expand(path)
    with naming(file):
        archive = read_archive(file) if is_archive(file) and not others else None
        if archive is None or _MARK not in archive.document:
            raise InputError("This is not a saved run. Write one with `Evaluation.save`.")
        own = _checked(archive)
        if tree is not None:
            archive = _renumbered(archive, _places_in(tree, own))
        archive.arrays["unseen"] |= unseen
        tree, document = tree or own, archive.document
        listed = document["candidates"]
        candidates = None if listed is None else nodes_with_ids(tree, listed, "candidates")
        model = Model.without_scores(document["temperature"], Options(document["min_threshold"], candidates))
        return packing.unpacked(archive, tree, model, examples)


def _checked(archive: Archive) -> Hierarchy:
    """Checksums show accidents. This is for a file that another program made."""
    document = archive.document
    if type(version := document[_MARK]) is int and version > FORMAT:
        raise InputError(
            f"The run has format {version}, and this version of hierviz reads only format {FORMAT}. "
            "Upgrade hierviz."
        )
    try:
        check_fields(document, _FIELDS)
        for key in ("warnings", "rules"):
            check_items(document[key], str, key)
        parametrisation_named(document["parametrisation"])
        checked_threshold(document["min_threshold"], "minimum threshold")
        tree = tree_from(document["tree"])
        inner = nodes_with_ids(tree, document["inner_classes"], "inner_classes")
        _check_arrays(archive, len(tree))
    except InputError as error:
        raise InputError(f"The saved run is damaged. {error} Save it again.") from None
    return replace(tree, inner_classes=tuple(inner.tolist()))


def _check_arrays(archive: Archive, node_count: int) -> None:
    def flat(name: str, dtype: type, length: int | None, most: float = np.inf) -> NDArray[Any]:
        array = archive.arrays.get(name, np.empty(0))
        if array.dtype != dtype or array.ndim != 1 or array.size == 0 or length not in (None, array.size):
            raise InputError(f"`{name}` is missing, or has the wrong type or length.")
        if not (array.min() >= 0 and array.max() <= most):
            raise InputError(f"`{name}` has a value out of range.")
        return array

    examples, last_node = len(flat("rows", np.int64, None, archive.document["row_count"] - 1)), node_count - 1
    rules = archive.document["rules"]
    for name in ("leaves", "labels", *(rule for rule in rules if rule in archive.arrays)):
        flat(name, np.int32, examples, last_node)
    flat("leaf_confidences", np.float64, examples, 1)
    flat("unseen", np.bool_, examples)
    if not packing.are_ids(flat("ids", np.uint8, None), examples):
        raise InputError("`ids` is not a list with one for each example.")
    for prefix in ("", *(f"{rule}." for rule in rules if rule not in archive.arrays)):
        offsets = flat(f"{prefix}offsets", np.int64, examples + 1)
        nodes = flat(f"{prefix}nodes", np.int32, offsets[-1], last_node)
        confidences = flat(f"{prefix}confidences", np.float64, offsets[-1], 1)
        rises = (np.diff(confidences) > 0) & (nodes[1:] != 0)
        if nodes[0] or not np.array_equal(np.flatnonzero(nodes == 0), offsets[:-1]) or rises.any():
            raise InputError("Each front must begin at the root, and its confidences never rise.")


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


def _renumbered(archive: Archive, places: NDArray[np.int32]) -> Archive:
    # Arrays of nodes are the only ones in int32.
    nodes = {name: places[array] for name, array in archive.arrays.items() if array.dtype == np.int32}
    return archive | Archive({}, nodes)
