"""A tree of iNat21's shape, and scores like a trained model's."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hierviz import Hierarchy
from hierviz.core.arrays import Indices
from hierviz.core.parametrisations import FlatSoftmax, TwoSteps, Values

# From the root through kingdoms, phyla, classes, orders, families and genera to species.
INAT21_LEVELS = (1, 3, 13, 51, 273, 1103, 4884, 10_000)


def inat21_shaped() -> Hierarchy:
    """Each node has a child, and the remaining children go mostly to a few large groups."""
    random = np.random.default_rng(0)
    parents, first = [-1], 0
    for above, count in pairwise(INAT21_LEVELS):
        weights = random.lognormal(sigma=1.3, size=above)
        extra = random.choice(above, count - above, p=weights / weights.sum())
        parents += (first + np.sort(np.append(np.arange(above), extra))).tolist()
        first += above
    return Hierarchy.from_parents(parents, ids=[f"n{node}" for node in range(len(parents))])


def model_outputs(tree: Hierarchy, kind: type[TwoSteps], examples: int) -> tuple[Tensor, Indices, Indices]:
    """Float32 scores that favour each label's path, the node of each column, and each label's node."""
    generator = torch.Generator().manual_seed(0)
    labels = np.random.default_rng(0).choice(tree.leaves, examples)
    columns = kind.spans[0].nodes(tree)
    column_of = np.full(len(tree), -1)
    column_of[columns] = np.arange(len(columns))
    scores = torch.randn(examples, len(columns), generator=generator)

    if kind.is_flat():
        # Relatives share the evidence for their common ancestors.
        preorder = np.array(
            sorted(range(len(columns)), key=lambda column: tree.lineage(int(columns[column])))
        )
        near = np.argsort(preorder)[column_of[labels]][:, None] + np.arange(-40, 41)
        lift = 9 / (1 + torch.arange(-40, 41).abs() / 15) + torch.randn(near.shape, generator=generator)
        scores.scatter_(1, torch.from_numpy(preorder[near % len(columns)]), lift)
    else:
        scores -= 2
        nodes = labels.copy()
        while nodes.any():
            rows = np.flatnonzero(nodes)
            scores[rows, column_of[nodes[rows]]] += 4
            nodes[rows] = tree.parents[nodes[rows]]

    if kind.takes is not Values.LOGITS:
        for batch in torch.split(scores, 256):
            batch.copy_(batch.softmax(1) if kind.is_flat() else batch.sigmoid())
    return scores, columns, labels


def write_files(folder: Path, tree: Hierarchy, examples: int) -> None:
    """hierarchy.csv, a flat model's scores.npy and classes.json, and labels.npy with positions."""
    scores, columns, labels = model_outputs(tree, FlatSoftmax, examples)
    edges = {"parent": [tree.ids[node] for node in tree.parents[1:]], "child": tree.ids[1:]}
    pd.DataFrame(edges).to_csv(folder / "hierarchy.csv", index=False, encoding="utf-8")
    (folder / "classes.json").write_text(json.dumps([tree.ids[node] for node in columns]), "utf-8")
    np.save(folder / "scores.npy", scores.numpy())
    np.save(folder / "labels.npy", np.searchsorted(columns, labels))
