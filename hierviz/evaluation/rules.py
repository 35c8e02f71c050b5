"""The rules that turn confidences into an answer. To add one, add an entry to `RULES`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import inf
from numbers import Real

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from hierviz.core.fronts import MAJORITY, Fronts, offsets_of
from hierviz.core.labelled import LabelledFronts
from hierviz.core.metrics import metric_named
from hierviz.errors import InputError, choose, quoted
from hierviz.evaluation import rule_answers
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.kept import recent
from hierviz.evaluation.predictions import Predictions

_WEIGHT = "λ"


def _any_run(_: Predictions) -> str | None:
    return None


def _down_to(threshold: float) -> Callable[[Predictions], str | None]:
    reason = f"It needs answers down to a threshold of {threshold:g}, and this curve stops above that."
    return lambda predictions: reason if predictions.readout.min_threshold > threshold else None


def _leaves_sum_to_one(predictions: Predictions) -> str | None:
    readout, need = predictions.readout, "It needs leaves whose confidences sum to 1"
    if "d" not in readout.kind.guarantees:
        return f"{need}, which {readout.kind.title} doesn't give."
    if readout.top_k:
        return f"{need}, which top-k output doesn't give."
    if (
        readout.kind.is_flat()
        and readout.tree.child_counts[readout.columns_for(readout.scored_ids()).nodes].any()
    ):
        return f"{need}, and this model has classes at inner nodes."
    return None


@dataclass(frozen=True)
class Rule:
    name: str
    title: str
    help: str
    answers: Callable[[Predictions], Tensor | Fronts]
    """A node for each example or, with a parameter, what each answers as that falls."""
    parameter: str | None = None
    obstacle: Callable[[Predictions], str | None] = _any_run
    """Why a run can't serve it, if it can't."""
    reads_scores: bool = False


def _expected_information(predictions: Predictions) -> Tensor:
    return rule_answers.darts(predictions).answers_at(0)


RULES = {
    rule.name: rule
    for rule in (
        Rule(
            "threshold",
            "Threshold",
            "The most informative node with a confidence above τ, as everywhere else.",
            lambda predictions: predictions._fronts,
            "τ",
        ),
        Rule(
            "climbing",
            "Climbing",
            "From the most confident leaf, up to the first node more confident than τ (Goren et al. 2024).",
            rule_answers.climbing,
            "τ",
            reads_scores=True,
        ),
        Rule(
            "reject",
            "Reject",
            "The most confident leaf if its confidence is above τ, and else the root.",
            rule_answers.reject,
            "τ",
        ),
        Rule(
            "darts",
            "DARTS",
            "The node with the highest confidence × (information + λ) (Deng et al. 2012).",
            rule_answers.darts,
            _WEIGHT,
            _down_to(0),
        ),
        Rule(
            "leaf",
            "Leaf",
            "The most confident leaf.",
            lambda predictions: predictions._fronts.leaves,
        ),
        Rule(
            "majority",
            "Majority",
            "The answer at τ = 0.5.",
            lambda predictions: predictions._fronts.answers_at(MAJORITY),
            obstacle=_down_to(MAJORITY),
        ),
        Rule(
            "plurality",
            "Plurality",
            "The answer at each example's own τ: the highest confidence of any node that is second among its "
            "siblings.",
            rule_answers.plurality,
            obstacle=_down_to(0),
            reads_scores=True,
        ),
        Rule(
            "expected_information",
            "Expected information",
            "The node with the highest confidence × information.",
            _expected_information,
            obstacle=_down_to(0),
        ),
        Rule(
            "top_down",
            "Top-down",
            "From the root, the most confident child, to a leaf.",
            rule_answers.top_down,
            reads_scores=True,
        ),
        Rule(
            "minimum_risk",
            "Minimum risk",
            "The leaf whose common ancestor with the truth has the least expected height "
            "(Karthik et al. 2021).",
            rule_answers.minimum_risk,
            obstacle=_leaves_sum_to_one,
            reads_scores=True,
        ),
    )
}


def answers_to_keep(predictions: Predictions, rules: Sequence[Rule]) -> dict[str, Tensor | Fronts]:
    """Of those rules that can't be answered once the scores are gone."""
    for rule in rules:
        _check_serves(predictions, rule)
    return {rule.name: _answers(predictions, rule) for rule in rules if rule.reads_scores}


def _answers(predictions: Predictions, rule: Rule) -> Tensor | Fronts:
    # Fronts are on the CPU, whatever the user's default device is.
    with torch.device("cpu"):
        kept = predictions._rule_answers.get(rule.name)
        return _within_limit(predictions, rule.answers(predictions) if kept is None else kept)


def _within_limit(predictions: Predictions, answers: Tensor | Fronts) -> Tensor | Fronts:
    """Some rules pick a leaf whatever the limit on answers. It gives way to its nearest allowed ancestor."""
    readout, tree = predictions.readout, predictions.tree
    if readout.candidates is None or answers is predictions._fronts:
        return answers
    nearest = np.where(readout.candidate_flags(), np.arange(len(tree)), 0)
    for level in tree.levels[1:]:
        nearest[level] = np.where(nearest[level] > 0, level, nearest[tree.parents[level]])
    allowed = torch.from_numpy(nearest)
    if isinstance(answers, Tensor):
        return allowed[answers]
    # Only the first entry of a front may be the root.
    nodes = allowed[answers.nodes]
    kept = (nodes != 0) | (answers.nodes == 0)
    offsets = offsets_of(kept)[answers.offsets]
    return replace(answers, offsets=offsets, nodes=nodes[kept], confidences=answers.confidences[kept])


def _check_serves(predictions: Predictions, rule: Rule) -> None:
    if reason := obstacle_to(predictions, rule):
        raise InputError(f"This run can't serve the rule {rule.name}. {reason}")


def obstacle_to(predictions: Predictions, rule: Rule) -> str | None:
    if rule.name in predictions._rule_answers:
        return None
    if rule.reads_scores and not predictions.has_scores:
        return "It needs the scores, and this run has only its fronts. Name it among an Accumulator's rules."
    return rule.obstacle(predictions)


@recent(len(RULES))
def apply_rule(evaluation: Evaluation, name: str) -> Tensor | LabelledFronts:
    """The slow part, which is done once."""
    _check_serves(evaluation.predictions, RULES[name])
    answers, labelled = _answers(evaluation.predictions, RULES[name]), evaluation._labelled
    if isinstance(answers, Tensor):
        return answers
    return labelled if answers is labelled.fronts else labelled.with_fronts(answers)


def rule_curve(evaluation: Evaluation, rule: str, x: str = "recall", y: str = "correct") -> pd.DataFrame:
    """Two metrics under a rule: one row, or the exact curve where the rule has a parameter.

    The column `parameter` then has a τ or λ that gives each point, from the highest down, as `Curve` has.
    Some rules read the scores again.
    """
    definition = choose(RULES, rule, "rule")
    applied = apply_rule(evaluation, rule)
    if isinstance(applied, Tensor):
        labelled = evaluation._labelled
        means = evaluation._memo.get(
            "point", rule, lambda: labelled.mean_metrics(labelled.outcomes_of(applied)), len(RULES)
        )
        return pd.DataFrame({name: [means[metric_named(name).name]] for name in (x, y)})
    values = applied.steps.thresholds
    values = values / (1 - values) if definition.parameter == _WEIGHT else values
    return pd.DataFrame(
        {"parameter": values.numpy(), **{name: applied.means(name).numpy() for name in (x, y)}}
    )


def rule_predictions(
    evaluation: Evaluation, rule: str, parameter: float | None = None
) -> NDArray[np.object_]:
    """The id of each example's answer under a rule, at this τ or λ if the rule has one."""
    definition = choose(RULES, rule, "rule")
    if (parameter is None) != (definition.parameter is None):
        raise InputError(f"The rule {rule} takes {definition.parameter or 'no parameter'}.")
    answers = apply_rule(evaluation, rule)
    if isinstance(answers, LabelledFronts):
        answers = answers.fronts.answers_at(
            _as_score(parameter) if definition.parameter == _WEIGHT else parameter or 0
        )
    ids: NDArray[np.object_] = np.array(evaluation.tree.ids, dtype=object)[answers.numpy()]
    return ids


def _as_score(weight: object) -> float:
    if not (isinstance(weight, Real) and float(weight) >= 0):
        raise InputError(f"λ is {quoted(weight)}. Use a number, 0 or more.")
    return 1.0 if weight == inf else float(weight) / (1 + float(weight))
