"""A deployment with a threshold for each rank, or for each branch of one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import torch

from hierviz.core.arrays import Floats, Indices
from hierviz.core.columns import ids_of
from hierviz.core.progress import Progress
from hierviz.core.readout import USUAL_RULE
from hierviz.core.tiers import NEVER, Branch, Tier, tier_nodes
from hierviz.deployment.answering import by_tiers
from hierviz.deployment.base import BaseDeployment, answers_evidence, records_of, target_missed
from hierviz.deployment.cells import tier_parts
from hierviz.deployment.held_out import answered_interval, unanswered_sentence
from hierviz.deployment.partitioning import Partition
from hierviz.deployment.proposals import proposals_for
from hierviz.deployment.targets import WHOLE_TIER, Targets, planned_tiers
from hierviz.deployment.tier_search import settled_tiers
from hierviz.deployment.tier_table import answers_and_table, table_for_thresholds
from hierviz.errors import InputError, counted, listed, quoted, some_of
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.guarantee import ANSWERED_CORRECT, as_percent, checked_level, void_warnings
from hierviz.io.cells import Cells
from hierviz.notes import Note


@dataclass(frozen=True, eq=False, kw_only=True)
class TieredDeployment(BaseDeployment):
    """A threshold for each rank, or for each branch of one, as `deploy` returns them for `targets`.

    For each branch by itself, with probability at least `confidence_level` over calibration sets: it never
    answers, or at least its target of the answers that it gives to new examples are correct.

    Attributes:
        parts: The `Partition` that they were found and checked on.
        tiers: Finest first, each with its `name` and `branches`. A branch that can't be promised has the
            threshold 1, and never answers.
        confidence_level: As it was given.
        table: A row for each `tier` and `branch`, and a last one for the unanswered. After the `target` and
            `threshold` come the held-out `examples` answered there, their `share`, and the share of those
            that are `correct`, from `low` to `high`. The `unchecked` answers lie below a coarse label, and
            count as wrong. A branch that can't be promised says `why_not`, and how many `more_examples` to
            calibrate on, where more would help.
        held_out: The mean of every metric on the held-out examples. Here unchecked answers count as correct.
        answered_interval: For `held_out["answered_correct"]`. NaN where none is answered.

    >>> parts = hierviz.deployment.partition(ev)
    >>> deployment = hierviz.deployment.deploy(parts, targets={"depth 2": 0.85})
    >>> deployment.table[["tier", "threshold", "share", "correct"]].round(2)
             tier  threshold  share  correct
    0     depth 2        0.0    1.0     0.98
    1  unanswered        NaN    0.0      NaN
    """

    tiers: tuple[Tier, ...] = field(repr=False)
    confidence_level: float
    table: pd.DataFrame
    held_out: dict[str, float]
    answered_interval: tuple[float, float]

    @property
    def promise(self) -> str:
        level, claims = as_percent(self.confidence_level), []
        for tier, rows in self._rows_by_tier().items():
            if len(promised := rows[rows["threshold"] < NEVER]):
                claims.append(_claim(tier, promised))
        if not claims:
            return f"No target can be promised with {level} confidence, so no example gets an answer."
        apart = " for each by itself" if (self.table["threshold"] < NEVER).sum() > 1 else ""
        return (
            f"With {level} confidence{apart}, the answers given to {self._scope()} are at least "
            f"{listed(claims)}{self._assumptions('those examples')} {unanswered_sentence(self.held_out)}"
        )

    @property
    def warnings(self) -> list[Note]:
        notes = void_warnings(self.parts.calibration)
        for tier, rows in self._rows_by_tier().items():
            notes += _not_promised(tier, rows) + _missed(tier, rows, self.confidence_level)
        notes += self._partition_warnings() + self._grouping_warnings()
        if unchecked := int(self.table["unchecked"].sum()):
            text = (
                f"{counted(unchecked, 'held-out answer lies', 'held-out answers lie')} below a coarse label, "
                "and can't be checked. The promise and the table count such answers as wrong. The other "
                "figures count them as correct."
            )
            notes.append(Note("unchecked_answers", text))
        lowest = self.parts.calibration.min_threshold
        if 0 < lowest < NEVER and (self.table["threshold"] == lowest).any():
            text = "A threshold is the minimum threshold. A lower one may meet its target too."
            notes.append(Note("at_minimum_threshold", text))
        return notes

    def beside(self, thresholds: Mapping[str, float], progress: Progress | None = None) -> pd.DataFrame:
        """How the thresholds that you use today do on the held-out examples. They promise nothing.

        Args:
            thresholds: {rank: threshold}. The ranks need not be those of the targets. A temperature that
                `partition` fitted is not applied.
            progress: Called with the rows that have been reread and their total.

        Returns:
            A table with the columns of `table`.

        >>> parts = hierviz.deployment.partition(ev)
        >>> deployment = hierviz.deployment.deploy(parts, targets={"depth 2": 0.85})
        >>> deployment.beside({"leaves": 0.5})[["tier", "share", "correct"]].round(2)
                 tier  share  correct
        0      leaves   0.56     0.75
        1  unanswered   0.44      NaN
        """
        return table_for_thresholds(self.parts, thresholds, self.confidence_level, progress)

    def _rows_by_tier(self) -> dict[str, pd.DataFrame]:
        rows = self.table.iloc[:-1]
        return {tier.name: rows[rows["tier"] == tier.name] for tier in self.tiers}

    def _shown(self) -> list[str | Cells]:
        return tier_parts(self.table, self.confidence_level)

    def _decision(self) -> tuple[Tier, ...]:
        return self.tiers

    def _answers_in(self, part: Evaluation) -> tuple[Indices, Floats]:
        proposed = proposals_for(part, tier_nodes(part.tree, self.tiers))
        nodes = np.column_stack([proposals.nodes for proposals in proposed])
        confidences = np.column_stack([proposals.confidences for proposals in proposed])
        return by_tiers(part.tree, self.tiers, nodes, confidences)

    def _calibration_parts(self) -> tuple[Evaluation, ...]:
        # Their proposals are at hand, so the scores need not be read again.
        return self.parts._search_and_test

    def _own_evidence(self) -> dict[str, Any]:
        return {
            "metric": ANSWERED_CORRECT,
            "confidence_level": self.confidence_level,
            "only_root": not (self.table["threshold"] < NEVER).any(),
            "held_out": {
                **answers_evidence(self.held_out, self.answered_interval),
                "tiers": records_of(self.table),
            },
        }


def tiered_deployment(
    parts: Partition, targets: Targets, confidence_level: float, progress: Progress | None
) -> TieredDeployment:
    readout, level = parts.calibration.predictions.readout, checked_level(confidence_level)
    if readout.rule != USUAL_RULE:
        raise InputError(
            f"The rule {quoted(readout.rule)} has one dial, so it can't have a target for each rank. Use the "
            'run without the rule, or one target with among="answered".'
        )
    settled = settled_tiers(parts, planned_tiers(readout, targets), level, progress)
    answers, table = answers_and_table(parts.held_out, parts._held_out_groups, settled, level, progress)
    outcomes = parts.held_out._labelled.outcomes_of(torch.from_numpy(answers))
    branches = {
        tier: tuple(Branch(b.section.name, ids_of(readout.tree, b.section.nodes), b.threshold) for b in found)
        for tier, found in settled.items()
    }
    return TieredDeployment(
        parts=parts,
        tiers=tuple(Tier(*tier) for tier in branches.items()),
        confidence_level=level,
        table=table,
        held_out=parts.held_out._labelled.means_of(outcomes.answer),
        answered_interval=answered_interval(outcomes, parts._held_out_groups, level),
    )


def _claim(tier: str, promised: pd.DataFrame) -> str:
    lowest, highest = (as_percent(target) for target in promised["target"].agg(["min", "max"]))
    if len(promised) == 1:
        branch = promised["branch"].iloc[0]
        return f"{lowest} correct at {quoted(tier)}" + ("" if branch == WHOLE_TIER else f" ({branch})")
    shares = lowest if lowest == highest else f"{lowest} to {highest}"
    return f"{shares} correct in each of {len(promised):,} branches of {quoted(tier)}"


def _not_promised(tier: str, rows: pd.DataFrame) -> list[Note]:
    failed = rows[rows["why_not"] != ""]
    if len(failed) == 0:
        return []
    if len(failed) == 1:
        branch = "" if len(rows) == 1 else f"branch {quoted(failed['branch'].iloc[0])} of the "
        text = f"The {branch}tier {quoted(tier)} can't be promised, and gives no answers. "
        return [Note("not_promised", text + failed["why_not"].iloc[0])]
    text = (
        f"{len(failed):,} of the {len(rows):,} branches of {quoted(tier)} can't be promised, and give no "
        f"answers: {some_of(failed['branch'], 3)}. The table says why."
    )
    return [Note("not_promised", text)]


def _missed(tier: str, rows: pd.DataFrame, level: float) -> list[Note]:
    missed = rows[rows["high"] < rows["target"]]
    # Among many branches, a few miss by chance.
    if len(missed) <= (1 - level) * (rows["examples"] > 0).sum():
        return []
    if len(rows) == 1:
        return [
            target_missed(f"{missed['correct'].iloc[0]:.1%} of the answers at {quoted(tier)} are correct")
        ]
    return [target_missed(f"at {quoted(tier)}, in {some_of(missed['branch'], 3)}")]
