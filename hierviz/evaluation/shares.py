"""What is kept of some batches, and how the shares of several processes become one set of examples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from hierviz.core.arrays import Indices, texts_at
from hierviz.core.fronts import Fronts
from hierviz.errors import InputError, counted, quoted
from hierviz.evaluation.batches import Items
from hierviz.evaluation.predictions import Predictions
from hierviz.io.labels import joined_labels
from hierviz.io.records import Labels
from hierviz.matching.rows import Rows
from hierviz.notes import Note


@dataclass(frozen=True, eq=False)
class Share:
    items: Items
    predictions: Predictions | None
    """Of the items' examples, in order, with their labels. None if there is no example."""


EMPTY_SHARE = Share(Items(np.zeros(0, dtype=np.int64)), None)


def labels_of(predictions: Predictions) -> Labels:
    assert predictions._rows.labels is not None
    return predictions._rows.labels


def check_items_go_together(one: Items, other: Items) -> None:
    if (one.ids is None) != (other.ids is None):
        raise InputError("Some batches came with ids and some without. Give them for all, or for none.")
    if one.are_sequences != other.are_sequences:
        raise InputError("Some batches are of sequences and some of single rows. Give all in one way.")


def joined(shares: Sequence[Share]) -> Share:
    if len(shares) == 1:
        return shares[0]
    items = [share.items for share in shares if len(share.items)]
    if not items:
        return EMPTY_SHARE
    for other in items:
        check_items_go_together(items[0], other)
    ids = items[0].ids and tuple(one for part in items for one in part.ids or ())
    parts = [share.predictions for share in shares if share.predictions is not None]
    return Share(
        replace(items[0], sizes=np.concatenate([part.sizes for part in items]), ids=ids),
        _joined_predictions(parts) if parts else None,
    )


def examples_in(shares: Sequence[Share]) -> Predictions | None:
    """From a share for each process: every example once, in order, with its id and its row."""
    whole = joined(shares)
    items, predictions = whole.items, whole.predictions
    if predictions is None:
        return None
    if items.ids is None:
        kept, notes = np.arange(len(items)), _about_padding([len(share.items) for share in shares])
    else:
        kept = _without_repeats(items, labels_of(predictions))
        notes = _about_repeats(items, len(items) - len(kept), len(shares))
    examples, owners, steps = _examples_of(items, kept)
    ids = items.ids and tuple(texts_at(items.ids, kept[owners]))
    if items.are_sequences:
        # How many rows of padding there are depends on the batches, so they get no numbers.
        ids = ids and tuple(f"{one}:{step}" for one, step in zip(ids, steps.tolist(), strict=True))
        rows = Rows(np.arange(len(examples)), len(examples), ids)
    else:
        rows = Rows(owners, len(kept), ids)
    if not np.array_equal(examples, np.arange(len(predictions))):
        predictions = predictions._take(examples)
    return replace(
        predictions, _rows=replace(rows, labels=labels_of(predictions)), _notes=(*predictions._notes, *notes)
    )


def _joined_predictions(parts: list[Predictions]) -> Predictions:
    first, count = parts[0], sum(map(len, parts))
    for part in parts:
        if (first.readout.columns, first._rule_answers.keys()) != (
            part.readout.columns,
            part._rule_answers.keys(),
        ):
            raise InputError("The processes differ in their columns or rules. Set up each the same way.")
    answers: dict[str, Any] = {
        rule: [part._rule_answers[rule] for part in parts] for rule in first._rule_answers
    }
    labels = joined_labels([("one batch", labels_of(part)) for part in parts])
    return replace(
        first,
        _fronts=Fronts.joined([part._fronts for part in parts]),
        _rows=Rows(np.arange(count), count, labels=labels),
        _rule_answers={
            rule: Fronts.joined(each) if isinstance(each[0], Fronts) else torch.cat(each)
            for rule, each in answers.items()
        },
    )


def _examples_of(items: Items, chosen: Indices) -> tuple[Indices, Indices, Indices]:
    """The numbers of these items' examples, the place of each one's item in `chosen`, and its own in that."""
    sizes = items.sizes[chosen]
    owners = np.repeat(np.arange(len(chosen)), sizes)
    steps = np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]
    return (np.cumsum(items.sizes) - items.sizes)[chosen[owners]] + steps, owners, steps


def _without_repeats(items: Items, labels: Labels) -> Indices:
    """The first item with each id. Whole numbers put them in order."""
    assert items.ids is not None
    codes, ids = pd.factorize(np.array(items.ids, dtype=object))
    kept = np.unique(codes, return_index=True)[1]
    differing = np.flatnonzero(items.sizes != items.sizes[kept[codes]])
    if len(differing) == 0:
        firsts, owners, _ = _examples_of(items, kept[codes])
        differing = owners[labels.values != labels.values[firsts]]
    if len(differing):
        raise InputError(
            f"The id {quoted(items.ids[differing[0]])} came with two different labels. Give each "
            "example its own id, such as its position in the whole data set."
        )
    if all(one.isdecimal() for one in ids):
        kept = kept[sorted(range(len(ids)), key=lambda place: int(ids[place]))]
    return kept


def _about_padding(counts: list[int]) -> list[Note]:
    if len(counts) == 1 or len(set(counts)) > 1:
        return []
    text = (
        f"All {len(counts)} processes had the same number of examples, so a sampler may have repeated up "
        f"to {len(counts) - 1}. Give `update` the examples' ids, and repeats are left out."
    )
    return [Note("may_be_padded", text)]


def _about_repeats(items: Items, repeats: int, processes: int) -> list[Note]:
    # A sampler repeats fewer than there are processes.
    if repeats < processes:
        return []
    left_out = counted(repeats, "sequence" if items.are_sequences else "row")
    return [
        Note("repeated_rows", f"Left out {left_out} whose id had come before. Call `reset` between epochs.")
    ]
