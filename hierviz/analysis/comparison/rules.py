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

from hierviz.analysis.comparison import inference
from hierviz.analysis.evaluation import MAJORITY, Evaluation, answers_of, labelled_of, model_of
from hierviz.analysis.kept import kept
from hierviz.core.fronts import Fronts
from hierviz.core.labelled import LabelledFronts
from hierviz.core.metrics import metric_named
from hierviz.errors import InputError, choose, quoted

_WEIGHT = "λ"


def _any_run(_: Evaluation) -> str | None:
    return None


def _down_to(threshold: float) -> Callable[[Evaluation], str | None]:
    reason = f"It needs predictions down to a threshold of {threshold:g}, and this curve stops above that."
    return lambda evaluation: reason if evaluation.min_threshold > threshold else None


def _leaves_sum_to_one(evaluation: Evaluation) -> str | None:
    inputs, need = model_of(evaluation).inputs(), "It needs leaves whose confidences sum to 1"
    if "d" not in inputs.kind.guarantees:
        return f"{need}, which {inputs.kind.title} doesn't give."
    if inputs.columns.top_k:
        return f"{need}, which top-k output doesn't give."
    if inputs.kind.is_flat() and inputs.tree.child_counts[inputs.columns.nodes].any():
        return f"{need}, and this model has classes at inner nodes."
    return None


@dataclass(frozen=True)
class Rule:
    name: str
    title: str
    help: str
    answers: Callable[[Evaluation], Tensor | Fronts]
    """A node for each example or, with a parameter, what each answers as that falls."""
    parameter: str | None = None
    obstacle: Callable[[Evaluation], str | None] = _any_run
    """Why a run can't serve it, if it can't."""
    reads_scores: bool = False


def _expected_information(evaluation: Evaluation) -> Tensor:
    fronts = inference.darts(evaluation)
    return fronts.nodes[fronts.entries_at(0)]


RULES = {
    rule.name: rule
    for rule in (
        Rule(
            "threshold",
            "Threshold",
            "The most informative node with a confidence above τ, as everywhere else.",
            lambda evaluation: labelled_of(evaluation).fronts,
            "τ",
        ),
        Rule(
            "climbing",
            "Climbing",
            "From the most confident leaf, up to the first node more confident than τ (Goren et al. 2024).",
            inference.climbing,
            "τ",
            reads_scores=True,
        ),
        Rule(
            "reject",
            "Reject",
            "The most confident leaf if its confidence is above τ, and else the root.",
            inference.reject,
            "τ",
        ),
        Rule(
            "darts",
            "DARTS",
            "The node with the highest confidence × (information + λ) (Deng et al. 2012).",
            inference.darts,
            _WEIGHT,
            _down_to(0),
        ),
        Rule(
            "leaf",
            "Leaf",
            "The most confident leaf.",
            lambda evaluation: labelled_of(evaluation).fronts.leaves,
        ),
        Rule(
            "majority",
            "Majority",
            "The answer at τ = 0.5.",
            lambda evaluation: labelled_of(evaluation).answers_at(MAJORITY),
            obstacle=_down_to(MAJORITY),
        ),
        Rule(
            "plurality",
            "Plurality",
            "The answer at each example's own τ: the highest confidence of any node that is second among its "
            "siblings.",
            inference.plurality,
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
            inference.top_down,
            reads_scores=True,
        ),
        Rule(
            "minimum_risk",
            "Minimum risk",
            "The leaf whose common ancestor with the truth has the least expected height "
            "(Karthik et al. 2021).",
            inference.minimum_risk,
            obstacle=_leaves_sum_to_one,
            reads_scores=True,
        ),
    )
}


def answers_to_keep(evaluation: Evaluation, rules: Sequence[Rule]) -> dict[str, Tensor | Fronts]:
    """Of those rules that can't be answered once the scores are gone."""
    for rule in rules:
        _check_serves(evaluation, rule)
    return {rule.name: _answers(evaluation, rule) for rule in rules if rule.reads_scores}


def _answers(evaluation: Evaluation, rule: Rule) -> Tensor | Fronts:
    # Fronts are on the CPU, whatever the user's default device is.
    with torch.device("cpu"):
        return rule.answers(evaluation)


def _check_serves(evaluation: Evaluation, rule: Rule) -> None:
    if reason := obstacle_to(evaluation, rule):
        raise InputError(f"This run can't serve the rule {rule.name}. {reason}")


def obstacle_to(evaluation: Evaluation, rule: Rule) -> str | None:
    if rule.name in answers_of(evaluation):
        return None
    if rule.reads_scores and not model_of(evaluation).has_scores:
        return "It needs the scores, and this run has only its fronts. Name it among an Accumulator's rules."
    return kept(evaluation, "obstacle", rule.name, lambda: rule.obstacle(evaluation))


def apply_rule(evaluation: Evaluation, rule: Rule) -> Tensor | LabelledFronts:
    """The slow part, which is done once."""
    labelled = labelled_of(evaluation)
    _check_serves(evaluation, rule)

    def compute() -> Tensor | LabelledFronts:
        stored = answers_of(evaluation)
        answers = stored[rule.name] if rule.name in stored else _answers(evaluation, rule)
        if isinstance(answers, Tensor):
            return answers
        return labelled if answers is labelled.fronts else replace(labelled, fronts=answers)

    return kept(evaluation, "rule", rule.name, compute)


def rule_curve(evaluation: Evaluation, rule: str, x: str = "recall", y: str = "correct") -> pd.DataFrame:
    """Two metrics under a rule: one row, or the exact curve where the rule has a parameter.

    The column `parameter` then has a τ or λ that gives each point, from the highest down, as `Curve` has.
    Some rules read the scores again.
    """
    definition = choose(RULES, rule, "rule")
    applied = apply_rule(evaluation, definition)
    if isinstance(applied, Tensor):
        means = kept(evaluation, "point", rule, lambda: labelled_of(evaluation).mean_metrics(applied))
        return pd.DataFrame({name: [means[metric_named(name).name]] for name in (x, y)})
    values = applied.sweep.thresholds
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
    answers = apply_rule(evaluation, definition)
    if isinstance(answers, LabelledFronts):
        answers = answers.answers_at(
            _as_score(parameter) if definition.parameter == _WEIGHT else parameter or 0
        )
    ids: NDArray[np.object_] = np.array(evaluation.tree.ids, dtype=object)[answers.numpy()]
    return ids


def _as_score(weight: object) -> float:
    if not (isinstance(weight, Real) and float(weight) >= 0):
        raise InputError(f"λ is {quoted(weight)}. Use a number, 0 or more.")
    return 1.0 if weight == inf else float(weight) / (1 + float(weight))
