"""The labels of a combined run: one for each group, and how many lie outside their allowed classes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from hierviz.core.arrays import Flags, Indices
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.outcomes import Outcomes
from hierviz.core.readout import Readout
from hierviz.errors import InputError, counted, quoted, some_of
from hierviz.matching.combining import Combination
from hierviz.matching.labels import LabelMatch
from hierviz.matching.rows import REPEATED_IDS, UNLABELLED_ROWS, Rows, places_of
from hierviz.notes import Note


def combined_labels(readout: Readout, combination: Combination, rows: Rows, labels: LabelMatch) -> LabelMatch:
    """For `rows` of the result. `labels` are matched to those, or if they are pooled to the combination's."""
    places = labels.places
    if combination.groups is None:
        places = places_of(labels.rows.numbers, combination.rows.numbers)
    # Only one member of an ensemble may have failed on a row.
    is_scored = combination.is_scored[places]
    if not is_scored.all():
        text = (
            f"Left out {counted(int((~is_scored).sum()), 'row')} that a member has no scores for: "
            f"{labels.rows.some_of(~is_scored)}."
        )
        labels = replace(
            labels.take(np.flatnonzero(is_scored)), notes=[*labels.notes, Note("failed_rows", text)]
        )
    sites = 0 if combination.sites is None else combination.sites[places[is_scored]]
    labels = replace(labels, notes=[*labels.notes, *_not_allowed(readout, sites, labels)])
    return labels if combination.groups is None else _pooled(readout, combination, rows, labels)


def _not_allowed(readout: Readout, sites: Indices | int, labels: LabelMatch) -> list[Note]:
    if readout.allowed is None:
        return []
    outside = labels.nodes[~readout.allowed_flags[sites, labels.nodes]]
    if len(outside) == 0:
        return []
    names = some_of((readout.tree.names[node] for node in pd.unique(outside)), 3)
    text = (
        f"{counted(len(outside), 'label lies', 'labels lie')} outside the row's allowed classes: {names}. "
        "They still count, and no answer can name them."
    )
    return [Note("labels_not_allowed", text)]


def _pooled(readout: Readout, combination: Combination, rows: Rows, labels: LabelMatch) -> LabelMatch:
    deepest, is_mixed = _deepest(readout.tree, combination.targets[labels.places], combination.total, labels)
    deepest, is_mixed = deepest[rows.numbers], is_mixed[rows.numbers]
    places, column = np.flatnonzero((deepest >= 0) & ~is_mixed), quoted(readout.pool_by)
    if len(places) == 0:
        raise InputError(
            f"No group of {column} can be scored, as the labels of each lie on different branches. Pool by a "
            "column whose rows show one thing, such as a sequence."
        )
    # A row with no label is still pooled, and the ids may be what it is pooled by.
    notes = [note for note in labels.notes if note.code not in (UNLABELLED_ROWS, REPEATED_IDS)]
    is_unlabelled = (deepest < 0) & rows.is_scored
    if is_unlabelled.any():
        count = counted(int(is_unlabelled.sum()), "group")
        notes.append(Note(UNLABELLED_ROWS, f"Left out {count} with no label: {rows.some_of(is_unlabelled)}."))
    own, pooled = rows.take(places), labels.take(deepest[places])
    table = None if pooled.examples is None else pooled.examples.assign(id=list(own.ids or ()))
    return replace(
        pooled, places=places, rows=own, examples=table, notes=notes, mixed_groups=int(is_mixed.sum())
    )


def _deepest(tree: Hierarchy, groups: Indices, total: int, labels: LabelMatch) -> tuple[Indices, Flags]:
    """For each group, the place of its deepest label or else -1, and whether another contradicts that."""
    # An unseen label says more than a coarse one at the same node.
    order = np.lexsort((~labels.unseen, -tree.depths[labels.nodes], groups))
    labelled, firsts = np.unique(groups[order], return_index=True)
    deepest = np.full(total, -1)
    deepest[labelled] = order[firsts]
    own, unseen = torch.from_numpy(labels.nodes), torch.from_numpy(labels.unseen)
    # As an answer, the deepest label counts as each label that it only adds detail to.
    agrees = (Outcomes(tree, own, own[deepest[groups]], unseen).counted == own).numpy()
    return deepest, np.bincount(groups[~agrees], minlength=total) > 0
