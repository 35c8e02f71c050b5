"""Evaluating in a validation loop, a batch at a time, in one process or many."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from hierviz.core.arrays import Indices
from hierviz.core.devices import resolve_device
from hierviz.core.engine import Engine, Hardware
from hierviz.core.fronts import Fronts
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.readout import ClassOrder, Readout, Settings
from hierviz.errors import InputError, choose, counted, quoted, warn_of
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.from_scores import as_class_set, as_hierarchy
from hierviz.evaluation.predictions import Predictions
from hierviz.evaluation.processes import ALONE, Processes
from hierviz.evaluation.rules import RULES, answers_to_keep
from hierviz.evaluation.score_sources import HeldScores
from hierviz.evaluation.value_checks import value_notes
from hierviz.io.class_lists import load_classes
from hierviz.io.labels import joined_labels, load_labels
from hierviz.io.records import Labels, Scores
from hierviz.io.scores import load_scores
from hierviz.losses.base import Loss
from hierviz.matching.columns import match_columns
from hierviz.matching.integers import LabelsAs, check_labels_as
from hierviz.matching.labels import label_nodes, match_labels
from hierviz.matching.rows import Rows
from hierviz.notes import Note

# Many small tensors, kept between a model's big ones, would stop the heap from being reused.
_BATCHES_IN_A_BLOCK = 8


class Accumulator:
    """Keeps each example's front and label, so that the scores never need saving.

    Arguments are as in `evaluate`. `device="auto"` works where the first batch is, if that is a GPU.
    `rules` names the rules of inference to answer while the scores are at hand; only "climbing",
    "plurality", "top_down" and "minimum_risk" need that.

    >>> tree = Hierarchy.from_edges([("animal", "bird"), ("animal", "cat"), ("bird", "owl"), ("bird", "jay")])
    >>> accumulator = Accumulator(tree, parametrisation="leaf_probabilities", classes=["owl", "jay", "cat"])
    >>> accumulator.update(torch.tensor([[0.5, 0.375, 0.125], [0.125, 0.125, 0.75]]), torch.tensor([0, 2]))
    >>> accumulator.update(torch.tensor([[0.625, 0.25, 0.125]]), torch.tensor([1]))
    >>> accumulator.compute().predict(0.6).tolist()
    ['bird', 'cat', 'owl']
    """

    def __init__(
        self,
        tree: Hierarchy | str | os.PathLike[str],
        *,
        parametrisation: str,
        classes: Any = None,
        class_set: Any = None,
        labels_as: LabelsAs | None = None,
        min_threshold: float = 0.0,
        temperature: float = 1.0,
        device: str | torch.device = "auto",
        unseen: bool = False,
        candidates: Iterable[object] | None = None,
        rules: Iterable[str] = (),
    ) -> None:
        check_labels_as(labels_as)
        resolve_device(device)
        self._taxonomy, self._device = as_hierarchy(tree), device
        self._settings = Settings(
            parametrisation=parametrisation, temperature=temperature, min_threshold=min_threshold
        )
        self._classes = None if classes is None else load_classes(classes, self._taxonomy)
        self._class_set = as_class_set(self._taxonomy, class_set)
        self._candidates = (
            candidates if candidates is None or isinstance(candidates, str) else list(candidates)
        )
        self._labels_as, self._unseen = labels_as, unseen
        self._label_order: ClassOrder | None = None
        self._rules = [choose(RULES, name, "rule") for name in ([rules] if isinstance(rules, str) else rules)]
        self._started: tuple[Readout, list[Note], Engine] | None = None
        self.reset()

    @classmethod
    def for_loss(cls, tree: Hierarchy | str | os.PathLike[str], loss: Loss, **options: Any) -> Self:
        """For the logits and targets that this loss is given, coarse targets included."""
        if not isinstance(loss, Loss):
            raise InputError(f"The loss is a {type(loss).__name__}. Give one from hierviz.losses.")
        accumulator = cls(
            tree, parametrisation=loss.parametrisation, classes=loss.columns, labels_as="positions", **options
        )
        accumulator._label_order = ClassOrder(loss.classes, loss.order_assumed)
        return accumulator

    def reset(self) -> None:
        """Forgets every batch, as before a new epoch."""
        self._blocks: list[Predictions] = []
        self._batches: list[Predictions] = []
        self._count = 0

    def __repr__(self) -> str:
        return f"<Accumulator: {counted(self._count, 'row')}, {self._settings.parametrisation}>"

    def __len__(self) -> int:
        return self._count

    def update(self, scores: Any, labels: Any, ids: Any = None) -> None:
        """Takes a row of scores, a label and perhaps an id for each example. A bad batch changes nothing.

        With ids, an example that comes twice counts once, as when a sampler pads its last batch.
        """
        if getattr(scores, "shape", (1,))[:1] == (0,):
            return
        batch, given = load_scores(scores, self._taxonomy), load_labels(labels, self._taxonomy)
        if batch.top_k or batch.classes is not None or batch.failed is not None:
            raise InputError(
                "Give each batch as a plain array or tensor, and name its columns with `classes`."
            )
        texts = _agreed_ids(None if ids is None else _as_ids(ids), batch.ids, given.ids)
        for what, length in (("label", len(given)), ("id", len(batch if texts is None else texts))):
            if length != len(batch):
                raise InputError(
                    f"The batch has {counted(len(batch), 'row')} and {counted(length, what)}. "
                    "Give one for each row."
                )
        readout, notes, engine = started = self._started or self._start(batch)
        if batch.shape[1] != len(readout.known_columns()):
            raise InputError(
                f"This batch has {batch.shape[1]:,} columns, and the first had "
                f"{len(readout.known_columns()):,}. Use an Accumulator for each model."
            )
        # All labels are read together in the end. This only spares the user the wait for an error.
        present = np.arange(len(given)) if given.missing is None else np.flatnonzero(~given.missing)
        if len(present):
            label_nodes(self._taxonomy, given, present, readout.label_order, self._labels_as)

        # The caller may use the labels' memory again.
        rows = Rows(
            np.arange(len(batch)),
            len(batch),
            texts,
            labels=replace(given, values=given.values.copy(), ids=None),
        )
        fronts = engine.fronts(batch.read, len(batch), first_row=self._count)
        new = Predictions(readout, fronts, rows, tuple(notes), (HeldScores(batch),), engine.hardware)
        new = replace(new, _rule_answers=answers_to_keep(new, self._rules), _scores=())
        if earlier := self._batches or self._blocks:
            _check_go_together(earlier[-1], new)
            joined_labels(
                [("an earlier batch", _labels_of(earlier[-1]).take(slice(1))), ("this one", _labels_of(new))]
            )
        else:
            new = replace(new, _notes=(*notes, *value_notes(readout, batch)))
        self._started, self._count = started, self._count + len(batch)
        self._batches.append(new)
        if len(self._batches) == _BATCHES_IN_A_BLOCK:
            self._blocks.append(_joined(self._batches))
            self._batches = []

    def compute(self, *, gather: bool = True) -> Evaluation:
        """The evaluation of all batches so far. More may follow.

        Under torch.distributed every process must call it, even one that had no batch, and each gets the
        result for all. `gather=False` gives this process's own. Whole-number ids put the examples in order.
        """
        shares = (Processes.present() if gather else ALONE).gathered([*self._blocks, *self._batches])
        if not any(shares):
            raise InputError("There are no examples yet. Call `update` with a batch first.")
        predictions = _joined([part for share in shares for part in share])
        kept, notes = _without_repeats(predictions, [sum(map(len, share)) for share in shares])
        predictions = predictions._take(kept)
        rows, readout = (
            replace(predictions._rows, numbers=np.arange(len(kept)), total=len(kept)),
            predictions.readout,
        )
        labels = match_labels(
            rows, readout.class_set, readout.label_order, labels_as=self._labels_as, unseen=self._unseen
        )
        evaluation = replace(predictions, _rows=rows, _notes=(*predictions._notes, *notes))._with(labels)
        warn_of(evaluation.warnings)
        return evaluation

    def _start(self, batch: Scores) -> tuple[Readout, list[Note], Engine]:
        readout, notes = match_columns(self._taxonomy, batch, self._settings, self._classes, self._class_set)
        readout = replace(readout, label_order=self._label_order or readout.label_order).limited_to(
            self._candidates
        )
        place = batch.read(0, 1).device
        follows = self._device == "auto" and place.type == "cuda"
        return readout, notes, Engine(readout, Hardware(place if follows else self._device))


def _labels_of(predictions: Predictions) -> Labels:
    assert predictions._rows.labels is not None
    return predictions._rows.labels


def _check_go_together(one: Predictions, other: Predictions) -> None:
    if (one.ids is None) != (other.ids is None):
        raise InputError("Some batches came with ids and some without. Give them for all, or for none.")
    if (one.readout.columns, one._rule_answers.keys()) != (other.readout.columns, other._rule_answers.keys()):
        raise InputError("The processes differ in their columns or rules. Set up each the same way.")


def _joined(parts: list[Predictions]) -> Predictions:
    first, count = parts[0], sum(map(len, parts))
    for part in parts:
        _check_go_together(first, part)
    answers: dict[str, Any] = {
        rule: [part._rule_answers[rule] for part in parts] for rule in first._rule_answers
    }
    labels = joined_labels([("one batch", _labels_of(part)) for part in parts])
    ids = first.ids and tuple(one for part in parts for one in part.ids or ())
    return replace(
        first,
        _fronts=Fronts.joined([part._fronts for part in parts]),
        _rows=Rows(np.arange(count), count, ids, labels=labels),
        _rule_answers={
            rule: Fronts.joined(each) if isinstance(each[0], Fronts) else torch.cat(each)
            for rule, each in answers.items()
        },
    )


def _agreed_ids(*sources: Sequence[str] | None) -> tuple[str, ...] | None:
    """The scores and the labels may bring ids of their own. Rows are paired by position all the same."""
    given = [tuple(ids) for ids in sources if ids is not None]
    if any(other != given[0] for other in given):
        raise InputError(
            "The batch's scores, labels and `ids` name different examples, or the same in another order. "
            "Put them in one order, or give plain arrays."
        )
    return given[0] if given else None


def _as_ids(ids: Any) -> list[str]:
    values = ids.tolist() if hasattr(ids, "tolist") else ids
    if not isinstance(values, list | tuple | range) or not all(
        isinstance(value, str | int | np.integer | os.PathLike) for value in values
    ):
        raise InputError("`ids` is a flat list, with a text or a whole number for each row.")
    return [str(value) for value in values]


def _without_repeats(predictions: Predictions, shares: list[int]) -> tuple[Indices, list[Note]]:
    """The rows to keep, in order, and what the user should know of that."""
    if predictions.ids is None:
        may_be_padded = len(shares) > 1 and len(set(shares)) == 1
        text = (
            f"All {len(shares)} processes had the same number of examples, so a sampler may have repeated up "
            f"to {len(shares) - 1}. Give `update` the examples' ids, and repeats are left out."
        )
        return np.arange(len(predictions)), [Note("may_be_padded", text)] if may_be_padded else []
    codes, ids = pd.factorize(np.array(predictions.ids, dtype=object))
    kept, labels = np.unique(codes, return_index=True)[1], _labels_of(predictions).values
    if len(differing := np.flatnonzero(labels != labels[kept[codes]])):
        raise InputError(
            f"The id {quoted(predictions.ids[differing[0]])} came with two different labels. Give each "
            "example its own id, such as its position in the whole data set."
        )
    if all(one.isdecimal() for one in ids):
        kept = kept[sorted(range(len(ids)), key=lambda place: int(ids[place]))]
    # A sampler repeats fewer than there are processes.
    if (repeats := len(codes) - len(kept)) < len(shares):
        return kept, []
    text = f"Left out {counted(repeats, 'row')} whose id had come before. Call `reset` between epochs."
    return kept, [Note("repeated_rows", text)]
