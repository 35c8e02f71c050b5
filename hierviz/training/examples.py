"""A split's features and labels, as training takes them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

import numpy as np
import torch
from torch import Tensor

from hierviz.core.arrays import Indices
from hierviz.core.columns import Span, named_nodes, unnamed_columns
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, choose, counted, quoted, some_of
from hierviz.io.class_lists import load_classes
from hierviz.io.examples import load_examples
from hierviz.io.labels import load_labels
from hierviz.io.matching.class_set import ClassSet
from hierviz.io.matching.columns import ClassOrder
from hierviz.io.matching.labels import LabelMatch, match_labels
from hierviz.io.matching.rows import RowMatch, match_rows
from hierviz.io.records import Scores
from hierviz.project.folder import Folder
from hierviz.project.loading import load_class_set, load_taxonomy, open_features, run_on_split
from hierviz.project.manifest import Manifest, Split

CHUNK_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class TrainingSet:
    tree: Hierarchy
    classes: tuple[str, ...]
    """Every leaf, and then the inner nodes that are labels."""
    features: Tensor
    targets: Tensor
    """Positions in `classes`."""
    order_assumed: bool = False
    warnings: tuple[str, ...] = ()

    def take(self, rows: Tensor) -> "TrainingSet":
        return replace(self, features=self.features[rows], targets=self.targets[rows])

    @cached_property
    def digest(self) -> str:
        """Differs if anything does that a head is fitted to."""
        digest = sha256(repr((self.tree.ids, self.tree.parents.tolist(), self.classes)).encode("utf-8"))
        for values in (self.features, self.targets):
            digest.update(values.contiguous().numpy().data)
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class LabelledFeatures:
    features: Scores
    class_set: ClassSet
    order: ClassOrder
    rows: RowMatch
    labels: LabelMatch
    warnings: tuple[str, ...]

    @property
    def order_assumed(self) -> bool:
        return self.order.assumed and self.labels.positions is not None


def trainable_splits(manifest: Manifest) -> dict[str, str]:
    """Names and titles. Those that heads were trained on come first, and then those that are called so."""
    used = {run.trained_on for run in manifest.runs.values()}
    splits = {name: s.title for name, s in manifest.splits.items() if s.features and not s.unseen}
    return dict(sorted(splits.items(), key=lambda s: (not is_called_training(*s), s[0] not in used)))


def is_called_training(*names: str) -> bool:
    return any("train" in name.casefold() for name in names)


def training_split(manifest: Manifest, split: str | None) -> str:
    """By default the only one with features, or the only one that is called training: never a guess."""
    if split in manifest.broken_splits:
        raise InputError(manifest.broken_splits[split])
    offered = trainable_splits(manifest)
    if split is None:
        if not offered:
            raise InputError("No split of this project has features. Give a file of them (--features).")
        likely = [name for name in offered if is_called_training(name, offered[name])] or list(offered)
        if len(likely) > 1:
            raise InputError(f"Say which split to train on (--split): {', '.join(likely)}.")
        return likely[0]
    if split not in offered:
        why = "unseen classes" if choose(manifest.splits, split, "split").unseen else "no features"
        raise InputError(f"The split {quoted(split)} has {why}. Train on: {', '.join(offered) or 'another'}.")
    return split


def labelled_features(folder: Folder, manifest: Manifest, name: str) -> LabelledFeatures:
    """Matched as the scores of a head will be, without reading the features' values."""
    split, taxonomy = manifest.splits[name], load_taxonomy(folder, manifest.hierarchy)
    features = open_features(folder, str(split.features), taxonomy)
    examples = None if split.examples is None else load_examples(folder.locate(split.examples), taxonomy)
    if split.labels is not None:
        labels = load_labels(folder.locate(split.labels), taxonomy)
    elif (found := features.labels or (examples.labels if examples else None)) is not None:
        labels = found
    else:
        raise InputError("There are no labels. Give them, or add a label column to the features' table.")
    try:
        rows = match_rows(features, labels, examples)
    except InputError as error:
        raise InputError(str(error).replace(" scores", " features")) from None

    class_set = _class_set(folder, manifest)
    order = _label_order(folder, manifest, split, class_set)
    matched = match_labels(class_set, labels, rows.label_rows, order, split.labels_as)
    left_out = (w.replace(" scores", " features").replace("the model failed on", "has no features")
                for w in rows.warnings)  # fmt: skip
    warnings = (*features.warnings, *labels.warnings, *left_out)
    return LabelledFeatures(features, class_set, order, rows, matched, warnings)


def _class_set(folder: Folder, manifest: Manifest) -> ClassSet:
    """A project written by hand may have none. A head then has the classes of the runs that it joins."""
    if (stated := load_class_set(folder, manifest.hierarchy)) is not None:
        return stated
    for run in manifest.runs:
        with suppress(InputError):
            return run_on_split(folder, manifest, run).inputs().class_set
    return ClassSet(load_taxonomy(folder, manifest.hierarchy))


def _label_order(folder: Folder, manifest: Manifest, split: Split, class_set: ClassSet) -> ClassOrder:
    """Without a list of its own, a split more likely follows another's than the hierarchy's file."""
    taxonomy = class_set.taxonomy
    if listed := next(filter(None, (each.classes for each in (split, *manifest.splits.values()))), None):
        nodes = named_nodes(taxonomy, load_classes(folder.locate(listed), taxonomy))
        return ClassOrder(nodes, assumed=split.classes is None)
    columns = unnamed_columns(class_set.tree, Span.LEAVES)
    return ClassOrder(class_set.in_taxonomy[columns.nodes], columns.assumed)


def training_set(folder: Folder, manifest: Manifest, split: str) -> TrainingSet:
    found = labelled_features(folder, manifest, split)
    tree, known, warnings = found.class_set.tree, ~found.labels.unseen, list(found.warnings)
    labels = found.labels.nodes[known]
    if len(np.unique(labels[labels > 0])) < 2:
        raise InputError(
            "Training needs examples of at least two of the project's classes. Check the labels."
        )
    if not known.all():
        warnings.append(f"Left out {counted(int((~known).sum()), 'example')} outside the project's classes.")
    if len(lacking := np.setdiff1d(tree.leaves, labels)):
        warnings.append(
            f"There is no training example for {counted(len(lacking), 'leaf', 'leaves')}: "
            f"{some_of((tree.names[node] for node in lacking), 3)}. A class list cuts the hierarchy down."
        )
    if assumed := _splits_with_assumed_order(folder, manifest):
        warnings.append(
            f"The labels of {some_of(assumed)} are numbers with no class list, so their order is assumed. "
            "A wrong order trains on the wrong tree. Add the features again with a class list (--classes)."
        )

    # Integer labels with no list are positions among a run's leaves, so these keep the labels' order.
    listed = found.class_set.nearest[found.order.nodes[found.class_set.is_kept[found.order.nodes]]]
    leaves = [*listed[tree.child_counts[listed] == 0], *tree.leaves]
    nodes = list(dict.fromkeys([*leaves, *np.unique(labels)]))
    positions = np.zeros(len(tree), dtype=np.int64)
    positions[nodes] = np.arange(len(nodes))
    return TrainingSet(
        tree,
        tuple(tree.ids[node] for node in nodes),
        read_rows(found.features, found.rows.score_rows[known]),
        torch.from_numpy(positions[labels]),
        bool(assumed),
        tuple(warnings),
    )


def _splits_with_assumed_order(folder: Folder, manifest: Manifest) -> list[str]:
    assumed = []
    for name, split in manifest.splits.items():
        with suppress(InputError):
            if (
                split.features
                and not split.classes
                and labelled_features(folder, manifest, name).order_assumed
            ):
                assumed.append(split.title)
    return assumed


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
