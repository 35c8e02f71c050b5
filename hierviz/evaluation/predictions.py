"""A model's answers at every threshold. They need no labels."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from hierviz.core.arrays import Indices
from hierviz.core.engine import Hardware
from hierviz.core.fronts import Fronts
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.labelled import LabelledFronts
from hierviz.core.memo import Memo
from hierviz.core.reading import Reading
from hierviz.core.readout import USUAL_RULE, Readout
from hierviz.errors import InputError, counted, quoted, some_of, warn_of
from hierviz.evaluation.cells import answer_cells
from hierviz.evaluation.conditions import Condition, condition_notes, conditions_of, marked
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.order_checks import given_answer_notes, order_notes
from hierviz.evaluation.own_rules import Rule
from hierviz.evaluation.run_file import packed
from hierviz.evaluation.score_sources import NO_SCORES, ScoreSource
from hierviz.evaluation.truth import TableSource, Truth
from hierviz.evaluation.value_checks import extreme_logits, saturation_notes
from hierviz.io.archives import write_archive
from hierviz.io.cells import notebook_html
from hierviz.io.records import Scores
from hierviz.matching.combining import Combination
from hierviz.matching.integers import LabelsAs
from hierviz.matching.labels import LabelMatch, match_labels
from hierviz.matching.pooled_labels import combined_labels
from hierviz.matching.rows import Rows
from hierviz.notes import Note


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """A model's answers at every threshold, with no labels. `infer` returns them.

    At a threshold τ the answer is the most informative candidate with p > τ, or else the root.

    Attributes:
        readout: How the scores were read.

    >>> hierviz.infer(tree, "logits.npy", **options)
    <Predictions: 300 rows, flat_softmax>
    """

    readout: Readout
    _fronts: Fronts
    _rows: Rows
    _notes: tuple[Note, ...] = ()
    _scores: tuple[ScoreSource, ...] = ()
    """One for each of the readout's sources, or none."""
    _hardware: Hardware = field(default_factory=Hardware)
    _rule_answers: Mapping[str, Tensor | Fronts] = field(default_factory=dict)
    """What some rules of inference answered while the scores were at hand. Under any rule but the
    usual one, the engine's own fronts are here."""
    _own_rules: Mapping[str, Rule] = field(default_factory=dict)
    """The user's own among those rules, and the one that these are under. A name may come to mean another."""
    _readings: Mapping[str, Reading] = field(default_factory=dict)
    _examples: pd.DataFrame | TableSource | None = None
    _combination: Combination | None = None
    """Of a combined readout. A subset has the whole one."""

    @property
    def readings(self) -> dict[str, Reading]:
        """How the "hierarchy", the "scores" and the "classes" were read. A saved run has only guesses."""
        reading = self.readout.class_set.taxonomy.reading
        return {**({"hierarchy": reading} if reading else {}), **self._readings}

    @property
    def tree(self) -> Hierarchy:
        """The hierarchy, cut down to the model's classes."""
        return self.readout.tree

    @property
    def rows(self) -> Indices:
        """Each one's row in the scores."""
        return self._rows.numbers.copy()

    @property
    def ids(self) -> tuple[str, ...] | None:
        """Each row's id, where the files have them."""
        return self._rows.ids

    @cached_property
    def examples(self) -> pd.DataFrame | None:
        """The table of examples, where there is one, with a row for each. A group has its first row's."""
        return self._table(self._examples)

    @property
    def has_scores(self) -> bool:
        """Whether the scores can be read again, as a new temperature and some rules of inference need."""
        return bool(self._scores)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """What the answers rest on, each with a `code` and a `mark` for titles."""
        return conditions_of(
            self.readout, self._notes, order_assumed=self.readout.order_assumed, is_training_data=False
        )

    @property
    def warnings(self) -> list[Note]:
        """Sentences, each with a `code`."""
        notes, answered = list(self._notes), self._without_rule()._fronts
        if (failed := self._rows.failed) is not None and failed.any():
            count, which = counted(int(failed.sum()), "row"), self._rows.some_of(failed)
            text = f"Left {count} with no scores at the root: {which}."
            notes.append(Note("failed_rows", text))
            answered = answered.take(torch.from_numpy(np.flatnonzero(~failed)))
        return [*notes, *extreme_logits(self.readout, answered), *condition_notes(self.conditions)]

    @cached_property
    def _memo(self) -> Memo:
        return Memo()

    def __len__(self) -> int:
        return len(self._fronts)

    def __repr__(self) -> str:
        read_as = "" if self.readout.is_given else f", {self.readout.parametrisation}"
        return marked(f"<Predictions: {counted(len(self), 'row')}{read_as}", self) + ">"

    def _repr_html_(self) -> str:
        return notebook_html(repr(self)[1:-1], [answer_cells(self)], self.warnings)

    def __getstate__(self) -> dict[str, object]:
        # A copy for another process or for disk has the fronts, and not the scores or a rule's code.
        return vars(self) | {"_scores": (), "_own_rules": {}, "_examples": self.examples}

    def predict(self, threshold: float) -> NDArray[np.object_]:
        """Each row's answer at one threshold.

        Args:
            threshold: From the minimum threshold to 1. An answer needs p > threshold.

        Returns:
            A node's id for each row. The root is no answer.

        >>> predictions = hierviz.infer(tree, "logits.npy", **options)
        >>> predictions.predict(0.8)[:3].tolist()
        ['animal > mammal > cat', 'animal > bird', 'animal > bird > crow > raven']
        """
        ids: NDArray[np.object_] = np.array(self.tree.ids, dtype=object)[
            self._fronts.answers_at(threshold).numpy()
        ]
        return ids

    def front(self, example: int) -> pd.DataFrame:
        """Every answer that some threshold gives for one row.

        Args:
            example: The row's number, from 0.

        Returns:
            A row for each answer, root first, with the columns node, name, confidence and information. Under
            a rule with a dial of its own, `dial` is the threshold below which each is the answer.

        >>> predictions = hierviz.infer(tree, "logits.npy", **options)
        >>> predictions.front(0)["name"].tolist()
        ['animal', 'mammal', 'cat', 'tiger']
        """
        if not isinstance(example, int | np.integer) or not -len(self) <= example < len(self):
            raise InputError(
                f"There is no example {quoted(example)}. Use a number from 0 to {len(self) - 1}."
            )
        front = self._fronts.take(torch.tensor([example % len(self)], device="cpu"))
        nodes = front.nodes.tolist()
        return pd.DataFrame(
            {
                "node": [self.tree.ids[node] for node in nodes],
                "name": [self.tree.names[node] for node in nodes],
                "confidence": front.confidences.numpy(),
                "information": self.tree.information[nodes],
                **({} if front.dials is None else {"dial": front.dials.numpy()}),
            }
        )

    def evaluate(
        self,
        labels: Any = None,
        *,
        labels_as: LabelsAs | None = None,
        unseen: bool | ArrayLike = False,
        examples: Any = None,
    ) -> Evaluation:
        """Judges these answers against labels, without working through the scores again.

        Args:
            labels: One for each row, or with ids that join the two. Where rows were pooled, they are those of
                the rows of the scores. They take any form that `hierviz.evaluate` does.
            labels_as, unseen, examples: As in `hierviz.evaluate`.

        Returns:
            What `hierviz.evaluate` gives for these scores and labels.

        >>> predictions = hierviz.infer(tree, "logits.npy", **options)
        >>> predictions.evaluate("labels.csv")
        <Evaluation: 300 examples, flat_softmax>
        """
        readout, settings = self.readout, {"examples": examples, "labels_as": labels_as, "unseen": unseen}
        evaluation = self._with(
            match_labels(self._given_rows, readout.class_set, readout.label_order, labels, **settings)
        )
        warn_of(evaluation.warnings)
        return evaluation

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the fronts as one file, for `load_predictions`. It has no scores.

        Args:
            path: The file. One that is there is replaced.

        >>> hierviz.infer(tree, "logits.npy", **options).save("answers.hierviz")
        >>> len(hierviz.load_predictions("answers.hierviz"))
        300
        """
        # With all of the taxonomy, since labels that come later may lie outside the class set.
        write_archive(path, packed(self, None, self.readout.class_set.taxonomy))

    @property
    def _pooled(self) -> Combination | None:
        return None if self.readout.pool_by is None else self._combination

    @property
    def _given_rows(self) -> Rows:
        """Those that labels and a table of examples are given for: before any pooling."""
        return self._rows if self._pooled is None else self._pooled.rows

    def _table(self, source: pd.DataFrame | TableSource | None) -> pd.DataFrame | None:
        if source is None or isinstance(source, pd.DataFrame):
            return source
        return self._of_groups(source.table_for(self._given_rows))

    def _of_groups(self, table: pd.DataFrame) -> pd.DataFrame:
        """From a table with a row for each row of the scores."""
        if self._pooled is None:
            return table
        firsts = table.iloc[self._pooled.firsts()[self._rows.numbers]]
        return firsts.reset_index(drop=True).assign(id=list(self.ids or ()))

    def _with(self, labels: LabelMatch) -> Evaluation:
        if self._combination is not None:
            labels = combined_labels(self.readout, self._combination, self._rows, labels)
        own = self if len(labels.places) == len(self) else self._take(labels.places)
        table = own._examples if labels.examples is None else labels.examples
        own = replace(own, _rows=labels.rows, _examples=table)
        nodes, unseen = torch.from_numpy(labels.nodes), torch.from_numpy(labels.unseen)
        signs = own._without_rule()._signs_in(labels)
        notes = (*labels.notes, *_inner_class_labels(own.tree, labels), *signs)
        truth = Truth(
            nodes,
            unseen,
            notes,
            labels.order_assumed,
            examples=table,
            mixed_groups=labels.mixed_groups,
            failed_rows=0 if self._rows.failed is None else int(self._rows.failed.sum()),
            readings=labels.readings,
        )
        return Evaluation(own, truth)

    def _signs_in(self, labels: LabelMatch) -> list[Note]:
        """That the scores are read wrongly, or that the labels are of other rows."""
        if self.readout.is_given:
            return given_answer_notes(self.tree, self._fronts.answers_at(0).long().numpy(), labels)
        nodes, unseen = torch.from_numpy(labels.nodes), torch.from_numpy(labels.unseen)
        return [
            *saturation_notes(self.readout, LabelledFronts(self.tree, self._fronts, nodes, unseen)),
            *order_notes(self.readout, self._fronts, labels, next(iter(self._scores), None)),
        ]

    def _take(self, places: Indices) -> Self:
        chosen = torch.from_numpy(places)
        answers = {rule: answers.take(chosen) for rule, answers in self._rule_answers.items()}
        table = self._examples
        return replace(
            self,
            _fronts=self._fronts.take(chosen),
            _rows=self._rows.take(places),
            _rule_answers=answers,
            _examples=table.iloc[places].reset_index(drop=True) if isinstance(table, pd.DataFrame) else table,
        )

    def _without_rule(self) -> Self:
        answers = dict(self._rule_answers)
        if not isinstance(fronts := answers.pop(USUAL_RULE, None), Fronts):
            return self
        readout = replace(self.readout, rule=USUAL_RULE, prices=None)
        return replace(self, readout=readout, _fronts=fronts, _rule_answers=answers)

    def _open_scores(self) -> list[Scores]:
        """One for each of the readout's sources."""
        self.readout.check_has_confidences()
        if not self._scores:
            raise InputError(NO_SCORES)
        return [source.open() for source in self._scores]


def _inner_class_labels(tree: Hierarchy, labels: LabelMatch) -> list[Note]:
    inner = labels.nodes[np.isin(labels.nodes, tree.inner_classes) & ~labels.unseen]
    if len(inner) == 0:
        return []
    text = (
        f"{counted(len(inner), 'label is a class at an inner node', 'labels are classes at inner nodes')}: "
        f"{some_of((tree.names[node] for node in pd.unique(inner)), 3)}. Leaf accuracy looks only at the "
        "most confident leaf, so naming such a class never counts as right there; only a leaf below it does."
    )
    return [Note("inner_class_labels", text)]
