"""A split's features and labels, as training takes them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

import numpy as np
import torch
from torch import Tensor

from hierviz.core.columns import nodes_with_ids
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, quoted, some_of
from hierviz.evaluation.conditions import ORDER_ASSUMED
from hierviz.notes import Note
from hierviz.project.features import read_rows, split_features
from hierviz.project.folder import Folder
from hierviz.project.loading import lacks_labels
from hierviz.project.manifest import Manifest, is_called_training
from hierviz.project.unlabelled import split_needs_labels


@dataclass(frozen=True, eq=False)
class TrainingSet:
    tree: Hierarchy
    classes: tuple[str, ...]
    """Every leaf, and then the inner nodes that are labels."""
    features: Tensor
    targets: Tensor
    """Positions in `classes`."""
    order_assumed: bool = False
    warnings: tuple[Note, ...] = ()

    def take(self, rows: Tensor) -> "TrainingSet":
        return replace(self, features=self.features[rows], targets=self.targets[rows])

    @cached_property
    def digest(self) -> str:
        """Differs if anything does that a head is fitted to."""
        digest = sha256(repr((self.tree.ids, self.tree.parents.tolist(), self.classes)).encode("utf-8"))
        for values in (self.features, self.targets):
            digest.update(values.contiguous().numpy().data)
        return digest.hexdigest()


def trainable_splits(folder: Folder, manifest: Manifest) -> dict[str, str]:
    """Names and titles. Those that heads were trained on come first, and then those that are called so."""
    used = {run.trained_on for run in manifest.runs.values()}
    splits = {
        name: split.title
        for name, split in manifest.splits.items()
        if split.features and not split.unseen and not lacks_labels(folder, manifest, name)
    }
    return dict(sorted(splits.items(), key=lambda s: (not is_called_training(*s), s[0] not in used)))


def training_split(folder: Folder, manifest: Manifest, split: str | None) -> str:
    """By default the only one with features, or the only one that is called training: never a guess."""
    offered = trainable_splits(folder, manifest)
    if split is None:
        if not offered:
            lack = (
                "both features and labels"
                if any(s.features for s in manifest.splits.values())
                else "features"
            )
            raise InputError(f"No split of this project has {lack}. Give a file of them (--features).")
        likely = [name for name in offered if is_called_training(name, offered[name])] or list(offered)
        if len(likely) > 1:
            raise InputError(f"Say which split to train on (--split): {', '.join(likely)}.")
        return likely[0]
    if split not in offered:
        if manifest.split(split).features and lacks_labels(folder, manifest, split):
            raise split_needs_labels(manifest.splits[split], "Training")
        why = "unseen classes" if manifest.split(split).unseen else "no features"
        raise InputError(f"The split {quoted(split)} has {why}. Train on: {', '.join(offered) or 'another'}.")
    return split


def held_out_splits(folder: Folder, manifest: Manifest, trained_on: str) -> list[str]:
    """The other splits with features and labels, on which a head can be judged."""
    return [
        name
        for name, split in manifest.splits.items()
        if split.features and name != trained_on and not lacks_labels(folder, manifest, name)
    ]


def training_set(folder: Folder, manifest: Manifest, split: str) -> TrainingSet:
    found = split_features(folder, manifest, split)
    if found.labels is None:
        raise split_needs_labels(manifest.splits[split], "Training")
    tree, known, warnings = found.class_set.tree, ~found.labels.unseen, list(found.warnings)
    labels = found.labels.nodes[known]
    if len(np.unique(labels[labels > 0])) < 2:
        raise InputError(
            "Training needs examples of at least two of the project's classes. Check the labels."
        )
    if not known.all():
        text = f"Left out {counted(int((~known).sum()), 'example')} outside the project's classes."
        warnings.append(Note("examples_outside", text))
    if len(lacking := np.setdiff1d(tree.leaves, labels)):
        text = (
            f"There is no training example for {counted(len(lacking), 'leaf', 'leaves')}: "
            f"{some_of((tree.names[node] for node in lacking), 3)}. A class list cuts the hierarchy down."
        )
        warnings.append(Note("leaves_untrained", text))
    if assumed := _splits_with_assumed_order(folder, manifest):
        text = (
            f"The labels of {some_of(assumed)} are numbers with no class list, so their order is assumed. "
            "A wrong order trains on the wrong tree. Add the features again with a class list (--classes)."
        )
        warnings.append(Note(ORDER_ASSUMED, text))

    # Integer labels with no list are positions among a run's leaves, so these keep the labels' order.
    order = nodes_with_ids(found.class_set.taxonomy, found.order.ids)
    listed = found.class_set.nearest[order[found.class_set.is_kept[order]]]
    leaves = [*listed[tree.child_counts[listed] == 0], *tree.leaves]
    nodes = list(dict.fromkeys([*leaves, *np.unique(labels)]))
    positions = np.zeros(len(tree), dtype=np.int64)
    positions[nodes] = np.arange(len(nodes))
    return TrainingSet(
        tree,
        tuple(tree.ids[node] for node in nodes),
        read_rows(found.features, found.labels.rows.numbers[known]),
        torch.from_numpy(positions[labels]),
        bool(assumed),
        tuple(warnings),
    )


def _splits_with_assumed_order(folder: Folder, manifest: Manifest) -> list[str]:
    assumed = []
    for name, split in manifest.splits.items():
        with suppress(InputError):
            if split.features and not split.classes and split_features(folder, manifest, name).order_assumed:
                assumed.append(split.title)
    return assumed
