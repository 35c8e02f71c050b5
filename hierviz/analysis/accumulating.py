"""Evaluating in a validation loop, a batch at a time, in one process or many."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hierviz.analysis.comparison.rules import RULES, answers_to_keep
from hierviz.analysis.evaluating import as_hierarchy, evaluation_from
from hierviz.analysis.evaluation import Evaluation
from hierviz.analysis.model import Model, no_scores
from hierviz.analysis.processes import ALONE, Processes
from hierviz.analysis.value_checks import apparent_values
from hierviz.core.columns import named_nodes
from hierviz.core.devices import resolve_device
from hierviz.core.engine import Engine, Options
from hierviz.core.fronts import Fronts, checked_threshold
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.labelled import LabelledFronts
from hierviz.core.parametrisations import Values, parametrisation_named
from hierviz.errors import InputError, choose, counted, quoted, warn_of
from hierviz.io.class_lists import load_classes
from hierviz.io.labels import joined_labels, load_labels
from hierviz.io.matching.inputs import Inputs, Sources, match_inputs
from hierviz.io.matching.integers import LabelsAs, check_labels_as
from hierviz.io.matching.labels import match_labels
from hierviz.io.records import Labels, Scores
from hierviz.io.scores import load_scores
from hierviz.losses.base import Loss

# Many small tensors, kept between a model's big ones, would stop the heap from being reused.
_BATCHES_IN_A_BLOCK = 8
_FRONTS = "fronts"


@dataclass(frozen=True, eq=False)
class _Rows:
    """What is kept of some rows of scores."""

    answers: dict[str, Any]
    """The fronts, and the answers of each rule."""
    labels: Labels
    ids: list[str] | None
    width: int
    values: Values

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        first = parts[0]
        for part in parts:
            part.check_goes_with(first)
        answers = {
            name: (Fronts.joined if isinstance(one, Fronts) else torch.cat)([p.answers[name] for p in parts])
            for name, one in first.answers.items()
        }
        labels = joined_labels([("one batch", part.labels) for part in parts])
        ids = None if first.ids is None else [one for part in parts for one in part.ids or ()]
        return replace(first, answers=answers, labels=labels, ids=ids)

    def check_goes_with(self, other: Self) -> None:
        if (self.ids is None) != (other.ids is None):
            raise InputError("Some batches came with ids and some without. Give them for all, or for none.")
        if (self.width, self.answers.keys()) != (other.width, other.answers.keys()):
            raise InputError("The processes differ in their columns or rules. Set up each the same way.")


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
        self._taxonomy, self._kind = as_hierarchy(tree), parametrisation_named(parametrisation)
        listed = None if classes is None else load_classes(classes, self._taxonomy)
        self._sources = Sources(scores=None, classes=listed, labels_as=labels_as)
        options = Options(checked_threshold(min_threshold, "minimum threshold"), device=device)
        self._model, self._unseen = Model.without_scores(temperature, options), unseen
        self._candidates = None if candidates is None else list(candidates)
        self._rules = [choose(RULES, name, "rule") for name in ([rules] if isinstance(rules, str) else rules)]
        self._started: tuple[Inputs, Engine] | None = None
        self.reset()

    @classmethod
    def for_loss(cls, tree: Hierarchy | str | os.PathLike[str], loss: Loss, **options: Any) -> Self:
        """For the logits and targets that this loss is given, coarse targets included."""
        if not isinstance(loss, Loss):
            raise InputError(f"The loss is a {type(loss).__name__}. Give one from hierviz.losses.")
        accumulator = cls(
            tree, parametrisation=loss.parametrisation, classes=loss.columns, labels_as="positions", **options
        )
        accumulator._sources = replace(
            accumulator._sources, label_classes=loss.classes, label_classes_assumed=loss.order_assumed
        )
        return accumulator

    def reset(self) -> None:
        """Forgets every batch, as before a new epoch."""
        self._blocks: list[_Rows] = []
        self._batches: list[_Rows] = []
        self._count = 0

    def __repr__(self) -> str:
        return f"<Accumulator: {counted(self._count, 'row')}, {self._kind.name}>"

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
        first, engine = self._started or self._start(batch)
        if batch.shape[1] != first.scores.shape[1]:
            raise InputError(
                f"This batch has {batch.shape[1]:,} columns, and the first had {first.scores.shape[1]:,}."
                " Use an Accumulator for each model."
            )
        # All labels are read together in the end. This only spares the user the wait for an error.
        present = np.arange(len(given)) if given.missing is None else np.flatnonzero(~given.missing)
        if len(present):
            match_labels(first.class_set, given, present, first.order, self._sources.labels_as)

        fronts = engine.fronts(batch.read, len(batch), first_row=self._count)
        answers = {_FRONTS: fronts, **self._rule_answers(replace(first, scores=batch), fronts)}
        earlier = next(iter(self._blocks or self._batches), None)
        values = earlier.values if earlier else apparent_values(batch)
        rows = _Rows(
            answers, replace(given, values=given.values.copy(), ids=None), texts, batch.shape[1], values
        )
        if self._batches or self._blocks:
            rows.check_goes_with(last := (self._batches or self._blocks)[-1])
            joined_labels([("an earlier batch", _first_of(last.labels)), ("this one", given)])
        self._started, self._count = (first, engine), self._count + len(batch)
        self._batches.append(rows)
        if len(self._batches) == _BATCHES_IN_A_BLOCK:
            self._blocks.append(_Rows.joined(self._batches))
            self._batches = []

    def compute(self, *, gather: bool = True) -> Evaluation:
        """The evaluation of all batches so far. More may follow.

        Under torch.distributed every process must call it, even one that had no batch, and each gets the
        result for all. `gather=False` gives this process's own. Whole-number ids put the examples in order.
        """
        shares = (Processes.present() if gather else ALONE).gathered([*self._blocks, *self._batches])
        if not any(shares):
            raise InputError("There are no examples yet. Call `update` with a batch first.")
        rows = _Rows.joined([part for share in shares for part in share])
        kept, notes = _without_repeats(rows, [sum(len(part.labels) for part in share) for share in shares])

        ids = None if rows.ids is None else tuple(np.array(rows.ids, dtype=object)[kept])
        inputs = self._matched(Scores((len(kept), rows.width), no_scores, ids=ids), _taken(rows.labels, kept))
        examples = torch.from_numpy(kept[inputs.rows.score_rows])
        answers = {name: each.take(examples) for name, each in rows.answers.items()}
        inputs = replace(inputs, warnings=(*inputs.warnings, *notes))
        evaluation = evaluation_from(
            inputs, answers.pop(_FRONTS), self._model_for(inputs), self._unseen, rows.values, answers
        )
        warn_of(evaluation.warnings)
        return evaluation

    def _matched(self, scores: Scores, labels: Labels) -> Inputs:
        return match_inputs(self._taxonomy, replace(self._sources, scores=scores, labels=labels), self._kind)

    def _model_for(self, inputs: Inputs) -> Model:
        chosen = None if self._candidates is None else named_nodes(inputs.tree, self._candidates, "Candidate")
        return replace(self._model, options=replace(self._model.options, candidates=chosen))

    def _start(self, batch: Scores) -> tuple[Inputs, Engine]:
        """Matches the columns alone: the root stands in for the labels, and no scores are held on to."""
        root = Labels(np.array(self._taxonomy.ids[:1], dtype=object))
        scores = Scores((1, batch.shape[1]), no_scores)
        sources = replace(self._sources, scores=scores, labels=root, labels_as=None)
        inputs = match_inputs(self._taxonomy, sources, self._kind)
        model, place = self._model_for(inputs), batch.read(0, 1).device
        follows = model.options.device == "auto" and place.type == "cuda"
        options = replace(model.options, device=place) if follows else model.options
        return inputs, Engine(inputs.tree, model.parametrisation(inputs), options)

    def _rule_answers(self, inputs: Inputs, fronts: Fronts) -> dict[str, Tensor | Fronts]:
        if not self._rules:
            return {}
        # Rules never look at the labels.
        labelled = LabelledFronts(inputs.tree, fronts, fronts.leaves, fronts.leaves < 0)
        model = replace(self._model_for(inputs), inputs=lambda: inputs)
        batch = Evaluation(
            labelled, parametrisation=self._kind.name, rows=np.arange(len(fronts)), model=model
        )
        return answers_to_keep(batch, self._rules)


def _agreed_ids(*sources: Sequence[str] | None) -> list[str] | None:
    """The scores and the labels may bring ids of their own. Rows are paired by position all the same."""
    given = [list(ids) for ids in sources if ids is not None]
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


def _taken(labels: Labels, rows: Any) -> Labels:
    missing = None if labels.missing is None else labels.missing[rows]
    return replace(labels, values=labels.values[rows], missing=missing, ids=None)


def _first_of(labels: Labels) -> Labels:
    return _taken(labels, slice(1))


def _without_repeats(rows: _Rows, shares: list[int]) -> tuple[Any, list[str]]:
    """The rows to keep, in order, and what the user should know of that."""
    if rows.ids is None:
        may_be_padded = len(shares) > 1 and len(set(shares)) == 1
        note = (
            f"All {len(shares)} processes had the same number of examples, so a sampler may have repeated up "
            f"to {len(shares) - 1}. Give `update` the examples' ids, and repeats are left out."
        )
        return np.arange(len(rows.labels)), [note] * may_be_padded
    codes, ids = pd.factorize(np.array(rows.ids, dtype=object))
    kept = np.unique(codes, return_index=True)[1]
    if len(differing := np.flatnonzero(rows.labels.values != rows.labels.values[kept[codes]])):
        raise InputError(
            f"The id {quoted(rows.ids[differing[0]])} came with two different labels. Give each example its "
            "own id, such as its position in the whole data set."
        )
    repeats = len(codes) - len(kept)
    note = f"Left out {counted(repeats, 'row')} whose id had come before. Call `reset` between epochs."
    if all(one.isdecimal() for one in ids):
        kept = kept[sorted(range(len(ids)), key=lambda place: int(ids[place]))]
    return kept, [note] * (repeats >= len(shares))
