"""Evaluating in a validation loop, a batch at a time, in one process or many."""

import os
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from itertools import chain
from typing import Any, Self

import numpy as np
import torch

from hierviz.core.devices import named_device
from hierviz.core.engine import Engine, Hardware
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.own_parametrisations import ParametrisationLike
from hierviz.core.readout import ClassOrder, Readout, Settings
from hierviz.errors import InputError, counted, warn_of
from hierviz.evaluation.batches import Batch, read_batch
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.from_scores import as_class_set, as_hierarchy
from hierviz.evaluation.predictions import Predictions
from hierviz.evaluation.processes import ALONE, Processes
from hierviz.evaluation.rules import RuleLike, answers_to_keep, own_among, rules_named
from hierviz.evaluation.score_sources import HeldScores
from hierviz.evaluation.shares import (
    EMPTY_SHARE,
    Share,
    check_items_go_together,
    examples_in,
    joined,
    labels_of,
)
from hierviz.evaluation.value_checks import value_notes
from hierviz.io.class_lists import load_classes
from hierviz.io.labels import joined_labels
from hierviz.io.records import Scores
from hierviz.losses.base import Loss, checked_ignore_index
from hierviz.matching.columns import match_columns
from hierviz.matching.integers import LabelsAs, check_labels_as
from hierviz.matching.labels import label_nodes, match_labels
from hierviz.matching.rows import Rows
from hierviz.notes import Note

NO_EXAMPLES = "There are no examples yet. Call `update` with a batch whose labels are not all ignored."
# Many small tensors, kept between a model's big ones, would stop the heap from being reused.
_BATCHES_IN_A_BLOCK = 8


class Accumulator:
    """Evaluates a batch at a time. It keeps each example's front and label, so the scores never need saving.

    Args:
        tree, parametrisation, classes, class_set, labels_as, min_threshold, temperature: As in `evaluate`.
        candidates: As in `evaluate`.
        device: As in `evaluate`, but "auto" works where the first batch is, if that is a GPU.
        unseen: Whether, for all labels, the true class is not in the tree.
        rules: The rules of inference to answer while the scores are at hand. Only your own, "climbing",
            "expected_recall", "expected_f1", "plurality", "top_down" and "minimum_risk" need that.
        ignore_index: A row whose label is this whole number is no example. Its scores may hold anything.

    >>> import numpy as np
    >>> logits, labels = np.load("logits.npy"), np.loadtxt("labels.csv", str, delimiter=",", skiprows=1)[:, 1]
    >>> accumulator = hierviz.Accumulator(tree, **options)
    >>> for start in range(0, 300, 100):
    ...     accumulator.update(logits[start : start + 100], labels[start : start + 100])
    >>> accumulator.compute().summary() == ev.summary()
    True
    """

    def __init__(
        self,
        tree: Hierarchy | str | os.PathLike[str],
        *,
        parametrisation: ParametrisationLike,
        classes: Any = None,
        class_set: Any = None,
        labels_as: LabelsAs | None = None,
        min_threshold: float = 0.0,
        temperature: float = 1.0,
        device: str | torch.device = "auto",
        unseen: bool = False,
        candidates: Iterable[object] | None = None,
        rules: Iterable[RuleLike] = (),
        ignore_index: int | None = None,
    ) -> None:
        check_labels_as(labels_as)
        named_device(device)
        self._taxonomy, self._device = as_hierarchy(tree), device
        self._settings = Settings.of(parametrisation, temperature=temperature, min_threshold=min_threshold)
        self._classes = None if classes is None else load_classes(classes, self._taxonomy)
        self._class_set = as_class_set(self._taxonomy, class_set)
        self._candidates = (
            candidates if candidates is None or isinstance(candidates, str) else list(candidates)
        )
        self._labels_as, self._unseen = labels_as, unseen
        self._label_order: ClassOrder | None = None
        self._rules = rules_named(rules)
        ignore_index = checked_ignore_index(ignore_index)
        self._ignored = [] if ignore_index is None else [ignore_index]
        self._matched: tuple[Readout, list[Note]] | None = None
        self._engine: Engine | None = None
        self.reset()

    @classmethod
    def for_loss(cls, tree: Hierarchy | str | os.PathLike[str], loss: Loss, **options: Any) -> Self:
        """An accumulator for the logits and targets of a loss, coarse and ignored targets included.

        Args:
            tree: The hierarchy, or the path of its file.
            loss: One from `hierviz.losses`. It settles `parametrisation`, `classes` and `labels_as`.
            options: The other arguments of `Accumulator`.

        Returns:
            An accumulator with no batch yet.

        >>> hierviz.Accumulator.for_loss(tree, hierviz.losses.ConditionalSoftmax(tree))
        <Accumulator: 0 rows, conditional_softmax>
        """
        if not isinstance(loss, Loss):
            raise InputError(f"The loss is a {type(loss).__name__}. Give one from hierviz.losses.")
        options.setdefault("ignore_index", loss.ignore_index)
        accumulator = cls(
            tree, parametrisation=loss.parametrisation, classes=loss.columns, labels_as="positions", **options
        )
        accumulator._label_order = ClassOrder(loss.classes, loss.order_assumed)
        return accumulator

    def reset(self) -> None:
        """Forgets every batch, as before a new epoch.

        >>> import torch
        >>> accumulator = hierviz.Accumulator(tree, **options)
        >>> accumulator.update(torch.randn(2, 12), ["tiger", "rook"])
        >>> accumulator.reset()
        >>> len(accumulator)
        0
        """
        self._blocks: list[Share] = []
        self._batches: list[Share] = []
        self._count = 0
        if self._settings.own is not None:
            self._matched, self._engine = None, None

    def __repr__(self) -> str:
        return f"<Accumulator: {counted(self._count, 'row')}, {self._settings.parametrisation}>"

    def __len__(self) -> int:
        return self._count

    def __getstate__(self) -> dict[str, Any]:
        # An engine may hold a GPU's streams, and the copy may go to a machine that has none.
        return vars(self) | {"_engine": None}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """It shares the user's rules, and the head in training, unless that was copied with its model."""
        head = self._settings.own and self._settings.own._own.module
        shared = {id(one): one for one in (head, *self._rules)}
        twin = object.__new__(type(self))
        vars(twin).update(deepcopy(self.__getstate__(), shared | memo))
        return twin

    def update(self, scores: Any, labels: Any, ids: Any = None) -> None:
        """Adds one batch. A bad batch is an error, and changes nothing.

        Args:
            scores: An array or a tensor of shape (rows, classes). Or (sequences, steps, classes), where each
                step is an example.
            labels: Of shape (rows,), or (sequences, steps).
            ids: A text or a whole number for each row or sequence. An example that comes twice then counts
                once, as when a sampler pads its last batch.

        >>> import torch
        >>> accumulator = hierviz.Accumulator(tree, **options)
        >>> accumulator.update(torch.randn(2, 12), ["tiger", "rook"])
        >>> accumulator
        <Accumulator: 2 rows, flat_softmax>
        """
        self._update(scores, labels, ids)

    def compute(self, *, gather: bool = True) -> Evaluation:
        """The evaluation of all batches so far. More may follow.

        Under torch.distributed every process must call it, even one that had no batch.

        Args:
            gather: Whether each process gets the result for all. False gives this process's own.

        Returns:
            The evaluation, which has no scores to go back to. Whole-number ids put its examples in order.

        >>> import torch
        >>> accumulator = hierviz.Accumulator(tree, **options)
        >>> accumulator.update(torch.randn(2, 12), ["tiger", "rook"])
        >>> accumulator.compute()
        <Evaluation: 2 examples, flat_softmax>
        """
        evaluation = self._evaluation(Processes.present() if gather else ALONE)
        if evaluation is None:
            raise InputError(NO_EXAMPLES)
        warn_of(evaluation.warnings)
        return evaluation

    def _update(self, scores: Any, labels: Any, ids: Any) -> Share:
        """Returns what it keeps of this batch."""
        if 0 in getattr(scores, "shape", ())[:-1] or getattr(scores, "shape", ()) == (0,):
            return EMPTY_SHARE
        batch = read_batch(self._taxonomy, scores, labels, ids, self._ignored)
        if len(batch.examples) == 0:
            return self._add(Share(batch.items, None))
        readout, notes = matched = self._matched or self._match(batch.scores)
        if batch.scores.shape[1] != len(readout.known_columns()):
            raise InputError(
                f"This batch has {batch.scores.shape[1]:,} columns, and the first had "
                f"{len(readout.known_columns()):,}. Use an Accumulator for each model."
            )
        self._check_labels(batch, readout)
        engine = self._engine or self._engine_for(readout, batch.scores)
        count = len(batch.examples)
        fronts = engine.fronts(batch.scores.read, count, first_row=self._count)
        # Taking the labels copies them, as the caller may use their memory again.
        rows = Rows(np.arange(count), count, labels=batch.labels.take(batch.examples))
        new = Predictions(readout, fronts, rows, tuple(notes), (HeldScores(batch.scores),), engine.hardware)
        new = replace(new, _rule_answers=answers_to_keep(new, self._rules), _scores=())
        if self._count == 0:
            new = replace(new, _notes=(*notes, *value_notes(readout, batch.scores)))
        share = self._add(Share(batch.items, new))
        self._matched, self._engine = matched, engine
        return share

    def _add(self, share: Share) -> Share:
        if earlier := self._batches or self._blocks:
            check_items_go_together(earlier[-1].items, share.items)
        if share.predictions is not None and self._count:
            kept = (one.predictions for one in chain(reversed(self._batches), reversed(self._blocks)))
            last = next(filter(None, kept))
            before, now = labels_of(last).take(slice(1)), labels_of(share.predictions)
            joined_labels([("an earlier batch", before), ("this one", now)])
        self._count += int(share.items.sizes.sum())
        self._batches.append(share)
        if len(self._batches) == _BATCHES_IN_A_BLOCK:
            self._blocks.append(joined(self._batches))
            self._batches = []
        return share

    def _share(self) -> Share:
        whole = joined([*self._blocks, *self._batches])
        # The parts would otherwise be kept beside the whole.
        self._blocks, self._batches = [whole] if len(whole.items) else [], []
        return whole

    def _evaluation(self, processes: Processes, share: Share | None = None) -> Evaluation | None:
        """Of all batches, or of the share that each process gives. None if there is no example."""
        predictions = examples_in(processes.gathered(share or self._share()))
        if predictions is None:
            return None
        rows, readout = predictions._rows, predictions.readout
        labels = match_labels(
            rows, readout.class_set, readout.label_order, labels_as=self._labels_as, unseen=self._unseen
        )
        if self._matched is not None:
            # The user's code may not have come along from the other processes.
            readout = replace(readout, own=self._settings.own)
        return replace(predictions, readout=readout, _own_rules=own_among(self._rules))._with(labels)

    def _check_labels(self, batch: Batch, readout: Readout) -> None:
        """All labels are read together in the end. This only spares the user the wait for an error."""
        labels, rows = batch.labels, batch.examples
        present = rows if labels.missing is None else rows[~labels.missing[rows]]
        if len(present) == 0:
            return
        try:
            label_nodes(self._taxonomy, labels, present, readout.label_order, self._labels_as)
        except InputError as error:
            if labels.values.dtype == object or (lowest := labels.values[present].min()) >= 0:
                raise
            raise InputError(f"{error} To leave such rows out, give ignore_index={lowest}.") from None

    def _match(self, scores: Scores) -> tuple[Readout, list[Note]]:
        if self._settings.own is not None:
            # Its module may have been trained since the last epoch.
            self._settings = replace(self._settings, own=self._settings.own.afresh())
        readout, notes = match_columns(self._taxonomy, scores, self._settings, self._classes, self._class_set)
        readout = replace(readout, label_order=self._label_order or readout.label_order)
        return readout.limited_to(self._candidates), notes

    def _engine_for(self, readout: Readout, scores: Scores) -> Engine:
        place = scores.read(0, 1).device
        follows = self._device == "auto" and place.type == "cuda"
        return Engine(readout, Hardware(place if follows else self._device))
