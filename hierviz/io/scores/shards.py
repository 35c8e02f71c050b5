"""The scores of several files or batches, one after another."""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from hierviz.core.reading import common_reading
from hierviz.errors import InputError, counted, some_of
from hierviz.io.formats.ids import joined_ids, joined_possible_ids
from hierviz.io.formats.sources import all_or_none
from hierviz.io.formats.stored import Stored, check_row_count, joined_batches
from hierviz.io.labels import joined_labels
from hierviz.io.records import Scores, joined_warnings

Shards = Sequence[tuple[str, Scores]]


def joined_scores(parts: Shards) -> Scores:
    """Named columns are aligned by name, in the order of the first shard."""
    shards = [scores for _, scores in parts]
    first = shards[0]
    if len(shards) == 1:
        return first
    check_row_count(sum(map(len, shards)))
    _check_alike(parts)
    classes = first.classes
    if first.top_k:
        classes = tuple(dict.fromkeys(chain.from_iterable(shard.classes or () for shard in shards)))
        _check_not_split(parts)
    width = first.shape[1] if classes is None else len(classes)
    whole = joined_batches([Stored((len(shard), width), "f", _aligned(shard, classes)) for shard in shards])

    def read(start: int, stop: int) -> Tensor:
        return torch.as_tensor(whole.read(start, stop))

    failed = np.concatenate([np.zeros(len(s), dtype=bool) if s.failed is None else s.failed for s in shards])
    lengths = [shard.list_lengths for shard in shards if shard.list_lengths is not None]
    labels = all_or_none([(name, scores.labels) for name, scores in parts], "labels")
    return Scores(
        (whole.shape[0], width),
        read,
        classes=classes,
        top_k=first.top_k,
        list_lengths=np.concatenate(lengths) if lengths else None,
        ids=joined_ids([(name, scores.ids) for name, scores in parts]),
        possible_ids=joined_possible_ids([shard.possible_ids for shard in shards]),
        labels=joined_labels(labels) if labels else None,
        failed=failed if failed.any() else None,
        warnings=joined_warnings(shards),
        reading=common_reading([shard.reading for shard in shards]),
    )


def _check_alike(parts: Shards) -> None:
    first_name, first = parts[0]
    for name, shard in parts:
        if _form_of(shard) != _form_of(first):
            raise InputError(
                f"{first_name} has {_form_of(first)}, but {name} has {_form_of(shard)}. "
                "Give only the shards of one model, all saved the same way. If each holds one level of the "
                "hierarchy, state format='levels'."
            )
        ours, theirs = set(first.classes or ()), set(shard.classes or ())
        # Columns that share a name can't be told apart once they are in another order.
        can_be_aligned = ours == theirs and len(ours) >= first.shape[1]
        if not (first.top_k or shard.classes == first.classes or can_be_aligned):
            raise InputError(
                f"{first_name} and {name} have different headers: {some_of(sorted(ours ^ theirs or ours))}. "
                "Give every shard the same columns."
            )


def _form_of(scores: Scores) -> str:
    if scores.top_k:
        return "the top classes of each example"
    return counted(scores.shape[1], "unnamed column" if scores.classes is None else "named column")


def _check_not_split(parts: Shards) -> None:
    seen: dict[str, str] = {}
    for name, shard in parts:
        if shared := [example for example in shard.ids or () if example in seen]:
            raise InputError(
                f"{seen[shared[0]]} and {name} both list classes for {some_of(shared, 3)}. "
                "Give each example its own id, and keep its rows in one file."
            )
        seen.update(dict.fromkeys(shard.ids or (), name))


def _aligned(shard: Scores, classes: tuple[str, ...] | None) -> Callable[[int, int], Tensor]:
    if classes is None or shard.classes == classes:
        return shard.read
    position = {name: column for column, name in enumerate(classes)}
    columns = torch.tensor([position[name] for name in shard.classes or ()])

    def read(start: int, stop: int) -> Tensor:
        rows = shard.read(start, stop)
        return rows.new_zeros((len(rows), len(classes))).index_copy_(1, columns.to(rows.device), rows)

    return read
