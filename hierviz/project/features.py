"""A split's features beside its labels, matched as the scores of a head will be."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from hierviz.core.arrays import Indices
from hierviz.core.class_set import ClassSet
from hierviz.core.readout import ClassOrder
from hierviz.errors import InputError, quoted
from hierviz.io.records import Scores
from hierviz.matching.columns import unnamed_order
from hierviz.matching.labels import LABELS_OUTSIDE, LabelMatch, match_labels
from hierviz.matching.rows import Rows
from hierviz.notes import Note, as_notes
from hierviz.project.folder import Folder
from hierviz.project.loading import scored_runs, stated_order
from hierviz.project.manifest import Manifest
from hierviz.project.sources import (
    features_have_labels,
    load_class_set,
    load_order,
    open_examples,
    open_features,
    open_labels,
)

CHUNK_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class SplitFeatures:
    features: Scores
    class_set: ClassSet
    order: ClassOrder
    labels: LabelMatch | None

    @property
    def order_assumed(self) -> bool:
        return self.labels is not None and self.labels.order_assumed

    @property
    def warnings(self) -> list[Note]:
        # What becomes of such labels depends on whether a head is trained on them or judged by them.
        notes = (note for note in (self.labels.notes if self.labels else ()) if note.code != LABELS_OUTSIDE)
        return as_notes([*self.features.warnings, *notes])


def split_features(folder: Folder, manifest: Manifest, name: str) -> SplitFeatures:
    """No feature's value is read."""
    split, class_set = manifest.splits[name], _class_set(folder, manifest)
    features = open_features(folder, str(split.features), class_set.taxonomy)
    order = _label_order(folder, manifest, name, class_set)
    if not features_have_labels(folder, manifest.hierarchy, split):
        return SplitFeatures(features, class_set, order, None)
    labels = match_labels(
        Rows.of(features, "features"),
        class_set,
        order,
        open_labels(folder, split.labels, class_set.taxonomy),
        examples=None
        if split.examples is None
        else open_examples(folder, split.examples, class_set.taxonomy),
        labels_as=split.labels_as,
    )
    return SplitFeatures(features, class_set, order, labels)


def _class_set(folder: Folder, manifest: Manifest) -> ClassSet:
    """A project written by hand may have none. A head then has the classes of the runs that it joins."""
    for split in manifest.splits if manifest.hierarchy.class_set is None else ():
        for _, source in scored_runs(folder, manifest, split):
            return source.readout().class_set
    return load_class_set(folder, manifest.hierarchy)


def _label_order(folder: Folder, manifest: Manifest, name: str, class_set: ClassSet) -> ClassOrder:
    if (stated := stated_order(folder, manifest, name)) is not None:
        return stated
    # Without a list of its own, a split more likely follows another's than the hierarchy's file.
    for split in manifest.splits.values():
        if split.classes is not None:
            return replace(load_order(folder, manifest.hierarchy, split.classes), assumed=True)
    return unnamed_order(class_set)


def check_alike(folder: Folder, manifest: Manifest, found: SplitFeatures) -> None:
    """Every head is applied to every split with features."""
    own = found.features
    for split in manifest.splits.values():
        other = own
        with suppress(InputError):
            if split.features is not None:
                other = open_features(folder, split.features, found.class_set.taxonomy)
        if own.shape[1] != other.shape[1]:
            raise InputError(
                f"The features have {own.shape[1]:,} columns, and those of {quoted(split.title)} have "
                f"{other.shape[1]:,}. Use one encoder for all splits, or start a new project."
            )
        if own.classes and other.classes and own.classes != other.classes:
            raise InputError(
                f"The features' columns differ from those of {quoted(split.title)} in name or order. "
                "Save all splits with the same columns."
            )


def read_rows(features: Scores, rows: Indices) -> Tensor:
    """These rows, which are in order, in float32."""
    size = max(CHUNK_CELLS // features.shape[1], 1)
    values = torch.empty(len(rows), features.shape[1], dtype=torch.float32)
    for start in range(0, len(features), size):
        first, last = np.searchsorted(rows, [start, start + size]).tolist()
        values[first:last] = features.read(start, start + size).cpu()[rows[first:last] - start]
        if len(bad := (~values[first:last].isfinite()).nonzero()):
            row, column = bad[0].tolist()
            raise InputError(
                f"The features have {float(values[first + row, column])} in row {rows[first + row]}, column "
                f"{column}. Fill in such values, or remove their rows."
            )
    return values
