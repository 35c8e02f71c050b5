"""An evaluation as arrays and JSON, for saved runs and the cache. The tree is the caller's to keep."""

import json
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hierviz.analysis.evaluation import Evaluation, TableSource, answers_of, labelled_of
from hierviz.analysis.model import Model
from hierviz.core.fronts import Fronts
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.labelled import LabelledFronts
from hierviz.io.archives import Archive, text_array
from hierviz.io.fields import FieldTypes

FIELDS: FieldTypes = {
    "parametrisation": (str,),
    "min_threshold": (int, float),
    "row_count": (int,),
    "order_assumed": (bool,),
    "warnings": (list,),
    "rules": (list,),
}


def packed(evaluation: Evaluation) -> Archive:
    labelled, rules = labelled_of(evaluation), answers_of(evaluation)
    arrays = _ragged(labelled.fronts) | {
        "leaves": _narrow(labelled.fronts.leaves),
        "leaf_confidences": labelled.fronts.leaf_confidences.numpy(),
        "labels": _narrow(labelled.labels),
        "unseen": labelled.unseen.numpy(),
        "rows": evaluation.rows,
        "ids": text_array(evaluation.ids),
    }
    for rule, answers in rules.items():
        arrays |= {rule: _narrow(answers)} if isinstance(answers, Tensor) else _ragged(answers, f"{rule}.")
    document = {
        "parametrisation": evaluation.parametrisation,
        "min_threshold": evaluation.min_threshold,
        "row_count": evaluation.row_count,
        "order_assumed": evaluation.order_assumed,
        "warnings": evaluation.warnings,
        "rules": list(rules),
    }
    return Archive(document, arrays)


def unpacked(
    archive: Archive, tree: Hierarchy, model: Model, examples: TableSource | None = None
) -> Evaluation:
    document, arrays = archive.document, archive.arrays
    leaves = _wide(arrays["leaves"]), torch.from_numpy(arrays["leaf_confidences"])

    def fronts(prefix: str, min_threshold: float) -> Fronts:
        offsets, nodes = _wide(arrays[f"{prefix}offsets"]), _wide(arrays[f"{prefix}nodes"])
        return Fronts(
            offsets, nodes, torch.from_numpy(arrays[f"{prefix}confidences"]), *leaves, min_threshold
        )

    labels = _wide(arrays["labels"]), torch.from_numpy(arrays["unseen"])
    return Evaluation(
        LabelledFronts(tree, fronts("", document["min_threshold"]), *labels),
        parametrisation=document["parametrisation"],
        rows=arrays["rows"],
        row_count=document["row_count"],
        ids=_ids(arrays["ids"].tobytes()),
        examples=examples,
        order_assumed=document["order_assumed"],
        warnings=document["warnings"],
        model=model,
        answers={
            rule: _wide(arrays[rule]) if rule in arrays else fronts(f"{rule}.", 0.0)
            for rule in document["rules"]
        },
    )


def _ragged(fronts: Fronts, prefix: str = "") -> dict[str, NDArray[Any]]:
    return {
        f"{prefix}offsets": fronts.offsets.numpy(),
        f"{prefix}nodes": _narrow(fronts.nodes),
        f"{prefix}confidences": fronts.confidences.numpy(),
    }


def _narrow(nodes: Tensor) -> NDArray[np.int32]:
    return nodes.numpy().astype(np.int32)


def _wide(indices: NDArray[Any]) -> Tensor:
    return torch.from_numpy(indices.astype(np.int64, copy=False))


def are_ids(text: NDArray[np.uint8], examples: int) -> bool:
    try:
        ids = _ids(text.tobytes())
    except (TypeError, ValueError, RecursionError):
        return False
    return ids is None or len(ids) == examples


# The runs of a split mostly have the same ids, and then share one copy.
@lru_cache(4)
def _ids(text: bytes) -> tuple[str, ...] | None:
    ids = json.loads(text)
    return None if ids is None else tuple(map(str, ids))
