"""The way to answer that is worth the most, for what a user's answers and reviews are worth."""

from dataclasses import dataclass, replace
from math import isnan, nan
from typing import Any

import numpy as np
import pandas as pd
import torch

from hierviz.core.arrays import Floats, Indices
from hierviz.core.costs import Costs
from hierviz.core.curves import THRESHOLD, Curve
from hierviz.core.intervals import mean_interval
from hierviz.core.metrics import METRICS, Metric
from hierviz.core.operating_points import shortest_thresholds
from hierviz.core.progress import Progress
from hierviz.core.readout import BY_RECALL, BY_VALUE, USUAL_RULE
from hierviz.deployment.answering import at_threshold
from hierviz.deployment.base import BaseDeployment, records_of
from hierviz.deployment.cells import cells_of, held_out_note, share_text
from hierviz.deployment.partitioning import Partition, checked_parts
from hierviz.errors import choose, counted, expect, warn_of
from hierviz.evaluation.conditions import TRAINING_DATA, holds
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.guarantee import as_percent, checked_level
from hierviz.evaluation.ruled import prices_for
from hierviz.evaluation.wording import threshold_text
from hierviz.io.cells import Cells
from hierviz.notes import Note

ALL_REVIEWED = "review_all"
WAYS = {
    USUAL_RULE: "The best threshold",
    BY_RECALL: "The best dial of expected recall",
    BY_VALUE: "Expected value",
    ALL_REVIEWED: "Review everything",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class CostedDeployment(BaseDeployment):
    """The way to answer that is worth the most, as `deploy_for_costs` returns it.

    Attributes:
        parts: The `Partition`, under the rule that was chosen.
        costs, confidence_level: As they were given.
        rule: The rule of inference that was chosen.
        threshold: None under "expected_value", which needs none.
        table: A row for each `rule`, and for "review_all". It has its `threshold` and its mean value on the
            `calibration` examples. On the held-out ones it has its `value`, from `low` to `high`, its
            `answer_rate` and its `answered_correct`.
        curves: A `Curve` of the mean value at every threshold, for "calibration" and for "held_out".

    >>> from hierviz.deployment import Costs, deploy_for_costs, partition
    >>> deployment = deploy_for_costs(partition(ev), Costs({"leaves": 3, "*": 1}, 5))
    >>> deployment.table[["rule", "threshold", "value"]].round(2)
                 rule  threshold  value
    0       threshold       0.54   1.11
    1  expected_value        NaN   1.19
    2      review_all       1.00   0.00
    """

    costs: Costs
    confidence_level: float
    rule: str
    threshold: float | None
    table: pd.DataFrame
    curves: dict[str, Curve]
    _rule_set_aside: str | None = None

    @property
    def promise(self) -> str:
        value, low, high = (amount_text(self._shipped()[name]) for name in ("value", "low", "high"))
        way = "answering by expected value"
        if self.threshold is not None:
            way = f"a threshold of {threshold_text(self.threshold)}"
        clauses = (f", {one.clause}" for one in self.conditions if one.clause and one.value != BY_VALUE)
        void = ""
        if holds(TRAINING_DATA, self.parts.held_out):
            void = " But the model was fitted to these examples, so it is too hopeful."
        return (
            f"For these costs, {way} is worth {value} an example on "
            f"{counted(len(self.parts.held_out), 'held-out example')} ({as_percent(self.confidence_level)} "
            f"interval {low} to {high}){''.join(clauses)}. That is an estimate for {self._scope()} from the "
            f"same distribution, and no share correct is promised.{void}"
        )

    @property
    def warnings(self) -> list[Note]:
        notes = self._partition_warnings()
        if self._rule_set_aside:
            text = f"The run's own rule, {self._rule_set_aside}, was set aside: these costs choose the rule."
            notes.append(Note("rule_set_aside", text))
        if 0 < self.parts.calibration.min_threshold == self.table["threshold"][0]:
            text = "The best threshold is the minimum threshold. A lower one may be worth more."
            notes.append(Note("at_minimum_threshold", text))
        if BY_VALUE not in self.table["rule"].tolist():
            text = (
                "Only thresholds were tried. Answering by expected value needs the scores, and this run has "
                "only its fronts."
            )
            notes.append(Note("only_thresholds", text))
        if self._shipped()["answer_rate"] == 0:
            text = "At these costs no held-out example is answered: a review is worth more. Check the costs."
            notes.append(Note("only_root", text))
        return notes

    def _shipped(self) -> dict[str, Any]:
        return next(row for row in records_of(self.table) if row["rule"] == self.rule)

    def _shown(self) -> list[str | Cells]:
        table = self.table
        ways = [WAYS[rule] + (" (shipped)" if rule == self.rule else "") for rule in table["rule"]]
        values = table[["value", "low", "high"]].map(amount_text).to_numpy()
        columns = {
            "Threshold": ["" if isnan(one) else threshold_text(one) for one in table["threshold"]],
            "Value": [f"{value} {low} to {high}" for value, low, high in values],
        }
        for name in ("answer_rate", "answered_correct"):
            columns[METRICS[name].title] = list(map(share_text, table[name]))
        return [cells_of("Way", ways, columns, held_out_note(self.confidence_level))]

    def _decision(self) -> float:
        return self.threshold or 0.0

    def _answers_in(self, part: Evaluation) -> tuple[Indices, Floats]:
        return at_threshold(part.predictions, self.threshold)

    def _own_evidence(self) -> dict[str, Any]:
        def plain(amounts: Any) -> Any:
            if hasattr(amounts, "items"):
                return {str(key): float(amount) for key, amount in amounts.items()}
            return float(amounts)

        return {
            "costs": {name: plain(amounts) for name, amounts in vars(self.costs).items()},
            "confidence_level": self.confidence_level,
            "rule": self.rule,
            "held_out": {"rules": records_of(self.table)},
        }


def deploy_for_costs(
    parts: Partition,
    costs: Costs,
    confidence_level: float = 0.95,
    *,
    rule: str | None = None,
    progress: Progress | None = None,
) -> CostedDeployment:
    """Chooses the best threshold or the rule "expected_value", whichever is worth more at your costs.

    Args:
        parts: What `partition` returns. The choice is made on its calibration examples.
        costs: What correct answers, wrong ones and reviews are worth.
        confidence_level: Of the interval for the held-out value.
        rule: Makes the choice instead: "threshold" or "expected_value", or for a run under it
            "expected_recall".
        progress: Called with the rows that have been reread and their total, for each part.

    Returns:
        A `CostedDeployment`. It estimates a value, and promises no share correct.

    >>> from hierviz.deployment import Costs, deploy_for_costs, partition
    >>> deploy_for_costs(partition(ev), Costs(value={"leaves": 3, "*": 1}, cost=5, review=0.5)).rule
    'threshold'
    """
    deployment = costed_deployment(parts, costs, confidence_level, rule, progress)
    warn_of(deployment.warnings)
    return deployment


def costed_deployment(
    parts: Partition, costs: Costs, confidence_level: float, rule: str | None, progress: Progress | None
) -> CostedDeployment:
    given = checked_parts(parts).calibration.predictions.readout.rule
    if given not in (USUAL_RULE, BY_RECALL):
        parts = parts.with_rule(USUAL_RULE)
    calibration = parts.calibration
    level, readout = checked_level(confidence_level), calibration.predictions.readout
    prices = prices_for(readout, BY_VALUE, expect(costs, Costs, "`Costs`"))
    assert prices is not None
    value = prices.metric(calibration.tree)
    curves = {name: _value_curve(getattr(parts, name), value) for name in ("calibration", "held_out")}
    # Of equals, the first is the most careful.
    best = np.array([curves["calibration"].y.round(12).argmax()])
    ways: dict[str, tuple[Partition, float | None]] = {
        readout.rule: (parts, float(shortest_thresholds(curves["calibration"], best)[0]))
    }
    if rule == BY_VALUE or (calibration.predictions.has_scores and parts.held_out.predictions.has_scores):
        ways[BY_VALUE] = parts.with_rule(BY_VALUE, costs=costs, progress=progress), None

    rows = {name: _row(ruled, threshold, value, level) for name, (ruled, threshold) in ways.items()}
    rows[ALL_REVIEWED] = _row(parts, 1.0, value, level)
    rule = max(ways, key=lambda name: rows[name]["calibration"]) if rule is None else rule
    shipped, threshold = choose(ways, rule, "rule to ship")
    return CostedDeployment(
        parts=shipped,
        costs=costs,
        confidence_level=level,
        rule=rule,
        threshold=threshold,
        table=pd.DataFrame([{"rule": name, **row} for name, row in rows.items()]),
        curves=curves,
        _rule_set_aside=None if given == readout.rule else given,
    )


def amount_text(amount: float) -> str:
    """
    >>> [amount_text(amount) for amount in (12345.678, -1, 0.012345)]
    ['12,345.68', '−1.00', '0.0123']
    """
    return (f"{amount:,.2f}" if abs(amount) >= 0.1 else f"{amount:z.3g}").replace("-", "−")


def _value_curve(evaluation: Evaluation, value: Metric) -> Curve:
    labelled = evaluation._labelled
    means = labelled.steps.means(labelled.entry_values(value))
    return replace(evaluation.curve(THRESHOLD, THRESHOLD), y=means.numpy())


def _row(parts: Partition, threshold: float | None, value: Metric, level: float) -> dict[str, float]:
    calibration, held_out = (
        part._labelled.outcomes_of(torch.from_numpy(at_threshold(part.predictions, threshold)[0]))
        for part in (parts.calibration, parts.held_out)
    )
    values, means = value(held_out).numpy(), parts.held_out._labelled.means_of(held_out.answer)
    low, high = mean_interval(values, parts._held_out_groups, level)
    return {
        "threshold": nan if threshold is None else threshold,
        "calibration": float(value(calibration).mean()),
        "value": float(values.mean()),
        "low": low,
        "high": high,
        **{name: means[name] for name in ("answer_rate", "answered_correct")},
    }
