"""What every kind of deployment has: its parts, what it rests on, its evidence and its policy."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from math import isnan
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hierviz.core.arrays import Floats, Indices
from hierviz.core.readout import Readout
from hierviz.deployment.monitoring.counting import Answered, table_of
from hierviz.deployment.monitoring.reference import recorded_reference
from hierviz.deployment.partitioning import Partition, kept_together
from hierviz.deployment.policy import Policy
from hierviz.deployment.policy_file import Decision, as_json, from_document
from hierviz.errors import InputError, counted, quoted, some_of, warn_of
from hierviz.evaluation.conditions import (
    ORDER_ASSUMED,
    TRAINING_DATA,
    Condition,
    condition_columns,
    holds,
    marked,
    of_any,
)
from hierviz.evaluation.evaluation import Evaluation
from hierviz.io.cells import Cells, notebook_html
from hierviz.io.output import replacing
from hierviz.io.text import FilePath
from hierviz.notes import Note, as_notes


@dataclass(frozen=True, eq=False, kw_only=True)
class BaseDeployment(ABC):
    """A way to answer that was chosen on the calibration examples, and checked on the held-out ones."""

    parts: Partition

    @property
    @abstractmethod
    def promise(self) -> str:
        """What is promised, what that assumes, and how many held-out examples get no answer."""

    @property
    @abstractmethod
    def warnings(self) -> list[Note]:
        """About the promise. Those about the inputs are the evaluation's."""

    @abstractmethod
    def _decision(self) -> Decision:
        """What the policy goes by, beside its readout."""

    @abstractmethod
    def _answers_in(self, part: Evaluation) -> tuple[Indices, Floats]:
        """Each example's answer, and its confidence."""

    @abstractmethod
    def _own_evidence(self) -> dict[str, Any]:
        """Its entries for "calibration" and "held_out" join those that all kinds have."""

    @abstractmethod
    def _shown(self) -> list[str | Cells]:
        """What a notebook shows below the promise."""

    def _repr_html_(self) -> str:
        parts = self.parts
        sizes = f"{len(parts.calibration):,} calibration and {len(parts.held_out):,} held-out examples"
        warnings = as_notes([*parts.calibration.warnings, *parts.held_out.warnings, *self.warnings])
        return notebook_html(marked(f"Deployment: {sizes}", self), [self.promise, *self._shown()], warnings)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """What the promise and the report rest on, each with a `code` and a `mark` for titles."""
        return tuple(of_any(self.parts.calibration, self.parts.held_out))

    def held_out_answers(self) -> NDArray[np.object_]:
        """The answer that each held-out example gets.

        Returns:
            An array of node ids, which has the root's where an example gets no answer.

        >>> deployment = hierviz.deployment.deploy(hierviz.deployment.partition(ev))
        >>> deployment.held_out_answers()[:3].tolist()
        ['animal > bird', 'animal > bird > crow', 'animal > bird']
        """
        ids = np.array(self.parts.held_out.tree.ids, dtype=object)
        return ids.take(self._answers_in(self.parts.held_out)[0])

    def evidence(self) -> dict[str, Any]:
        """The promise and what it rests on, as a policy records them.

        Returns:
            A dict of plain values. It has the `promise`, its `conditions` and `warnings`, the sizes and
            figures of the `calibration` and `held_out` examples, and the `reference` for monitoring.

        >>> evidence = hierviz.deployment.deploy(hierviz.deployment.partition(ev)).evidence()
        >>> evidence["target"], evidence["calibration"]["examples"]
        (0.95, 150)
        """
        parts, own = self.parts, self._own_evidence()
        calibration, held_out = own.pop("calibration", {}), own.pop("held_out", {})
        return {
            "promise": self.promise,
            **own,
            "conditions": condition_columns(self),
            "calibration": {
                "examples": len(parts.calibration),
                **calibration,
                "temperature_examples": 0 if parts.fitting is None else len(parts.fitting),
                **{name: getattr(parts, name) for name in ("share", "seed", "group_by", "one_per_group")},
                "within": list(parts.within),
                "without": list(parts.without),
            },
            "held_out": {"examples": len(parts.held_out), **held_out},
            "warnings": list(map(str, as_notes([*parts.calibration.warnings, *self.warnings]))),
            "reference": recorded_reference(parts, self._counted_answers()),
        }

    def policy(self) -> Policy:
        """The torch module that gives these answers.

        Returns:
            The `Policy` that `load_policy` would give for the saved file.

        >>> deployment = hierviz.deployment.deploy(hierviz.deployment.partition(ev))
        >>> deployment.policy().threshold == deployment.threshold
        True
        """
        return self._policy_from(self.policy_json())

    def policy_json(self, **source: str) -> str:
        """The text of the policy's file. It is an error while the order of the columns is only assumed.

        Args:
            source: Any keywords, such as run="vit". They go into its evidence as `source`.

        Returns:
            One JSON object.

        >>> import json
        >>> deployment = hierviz.deployment.deploy(hierviz.deployment.partition(ev))
        >>> json.loads(deployment.policy_json(run="vit"))["evidence"]["source"]
        {'run': 'vit'}
        """
        if holds(ORDER_ASSUMED, self):
            raise InputError(
                "No policy is exported while the order of the columns is only assumed: a wrong order gives "
                "confident, wrong answers. Give the model's class list, or confirm its order on the Data "
                "page."
            )
        evidence = {**self.evidence(), "source": source}
        evidence["warnings"] += cut_warnings(self.parts.calibration)
        return as_json(self.parts.calibration.predictions.readout, self._decision(), evidence)

    def save_policy(self, path: FilePath, **source: str) -> None:
        """Writes the policy's file, for `load_policy` and `hierviz predict`.

        Args:
            path: A file that is there is replaced only by a whole new one.
            source: As for `policy_json`.

        >>> hierviz.deployment.deploy(hierviz.deployment.partition(ev)).save_policy("policy.json")
        >>> hierviz.load_policy("policy.json").parametrisation
        'flat_softmax'
        """
        text = self.policy_json(**source)
        with replacing(path) as file:
            file.write(text.encode())
        warn_of(cut_warnings(self.parts.calibration))

    def save_onnx(self, path: FilePath, **source: str) -> None:
        """Writes the policy as the ONNX model of `Policy.onnx_bytes`, which takes some seconds.

        Args:
            path, source: As for `save_policy`.

        >>> deployment = hierviz.deployment.deploy(hierviz.deployment.partition(ev))
        >>> deployment.save_onnx("policy.onnx", run="vit")  # doctest: +SKIP
        """
        self._policy_from(self.policy_json(**source)).save_onnx(path)
        warn_of(cut_warnings(self.parts.calibration))

    def _policy_from(self, text: str) -> Policy:
        return policy_from_json(text, self.parts.calibration.predictions.readout)

    def _calibration_parts(self) -> tuple[Evaluation, ...]:
        return (self.parts.calibration,)

    def _counted_answers(self) -> Answered:
        """What monitoring compares with. Held-out examples that were given apart may be of another kind."""
        parts = self._calibration_parts()
        if self.parts.share is not None:
            parts += (self.parts.held_out,)
        return Answered.joined([Answered(*self._answers_in(part), table_of(part)) for part in parts])

    def _scope(self) -> str:
        """The examples that the promise is about: "new examples", and any limits on them."""
        parts, tree = self.parts, self.parts.calibration.tree
        inside, outside = (
            some_of((tree.names[tree.index(node)] for node in nodes), 8)
            for nodes in (parts.within, parts.without)
        )
        limits = [f"{side} {names}" for side, names in (("within", inside), ("outside", outside)) if names]
        examples = "new examples"
        if limits:
            examples += f" whose true class is {' and '.join(limits)}"
        if parts.one_per_group:
            examples += f" (one for each {quoted(parts.group_by)})"
        return examples

    def _assumptions(self, subject: str) -> str:
        """The end of a promise, from its first comma. The subject stands for the examples of `_scope`."""
        calibration = self.parts.calibration
        clauses = "".join(f", {one.clause}" for one in self.conditions if one.clause)
        void = " It was, so this promise doesn't hold." if holds(TRAINING_DATA, calibration) else ""
        return (
            f"{clauses}, provided that {subject} and the {counted(len(calibration), 'calibration example')} "
            "are drawn independently from the same distribution, and the model was not fitted to "
            f"those.{void}"
        )

    def _partition_warnings(self) -> list[Note]:
        parts, notes = self.parts, list(self.parts.warnings)
        if holds(TRAINING_DATA, parts.held_out) and not holds(TRAINING_DATA, parts.calibration):
            text = "The held-out examples are the model's training data, so the report is too hopeful."
            notes.append(Note("report_flattered", text))
        return notes

    def _grouping_warnings(self) -> list[Note]:
        """For a kind with a guarantee."""
        calibration, column = self.parts.calibration, self.parts.group_by
        groups = len(calibration) if column is None else int(kept_together(calibration, column).max()) + 1
        if groups == len(calibration):
            return []
        text = (
            f"The guarantee counts {len(calibration):,} examples as independent, but they come in "
            f"{counted(groups, 'group')}. If a group's examples are alike, it fails more often than "
            "promised. Use one example of each group for a guarantee that allows for that."
        )
        return [Note("grouped_examples", text)]


def target_missed(finding: str) -> Note:
    """For held-out examples whose whole interval is on the wrong side of the target."""
    text = (
        f"The held-out examples miss the target: {finding}. They are probably not from the calibration "
        "examples' distribution, and the promise doesn't cover them. Calibrate on examples like those that "
        "the model will meet."
    )
    return Note("target_missed", text)


def policy_from_json(text: str, like: Readout | None = None) -> Policy:
    return Policy(*from_document(json.loads(text), like))


def cut_warnings(evaluation: Evaluation) -> list[Note]:
    """A policy can repeat a top-k cut, but no other way of shortening lists."""
    cuts = (source.top_k for source in evaluation.predictions.readout.sources)
    top_k = next((cut for cut in cuts if cut and cut.fewest is not None), None)
    if top_k is None:
        return []
    text = (
        f"The rows give from {top_k.fewest} to {top_k.k} classes a probability, and the policy keeps the top "
        f"{top_k.k}. If the shorter lists dropped or rounded away classes, do the same to the scores that "
        "the policy is given."
    )
    return [Note("uneven_lists", text)]


def answers_evidence(means: Mapping[str, float], answered_interval: tuple[float, float]) -> dict[str, Any]:
    """What any kind with a guarantee records of the held-out answers."""
    return {
        "recall": means["recall"],
        "unanswered": means["root_rate"],
        "answered_correct": without_nan(means["answered_correct"]),
        "answered_interval": list(map(without_nan, answered_interval)),
    }


def without_nan(number: float) -> float | None:
    """For JSON."""
    return None if isnan(number) else number


def records_of(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """For JSON, which has no NaN."""
    return table.astype(object).where(table.notna(), None).to_dict("records")
