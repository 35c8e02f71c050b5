"""An evaluation's figures and answers under a rule of inference, in the rule's own parameter."""

from math import inf
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from torch import Tensor

from hierviz.core.labelled import LabelledFronts
from hierviz.core.metric_names import by_name, with_axes
from hierviz.core.metrics import MetricLike
from hierviz.errors import InputError, quoted
from hierviz.evaluation.evaluation import Evaluation, checked
from hierviz.evaluation.kept import recent
from hierviz.evaluation.own_rules import WEIGHT
from hierviz.evaluation.rules import RULES, AnyRule, RuleLike, answers_of, rule_named


@recent(2 * len(RULES))
def apply_rule(evaluation: Evaluation, rule: AnyRule) -> Tensor | LabelledFronts:
    """The slow part, which is done once."""
    answers, labelled = answers_of(checked(evaluation).predictions, rule), evaluation._labelled
    if isinstance(answers, Tensor):
        return answers
    if rule.parameter is None:
        return answers.answers_at(0)
    return labelled if answers is labelled.fronts else labelled.with_fronts(answers)


def rule_curve(
    evaluation: Evaluation, rule: RuleLike, x: MetricLike = "recall", y: MetricLike = "correct"
) -> pd.DataFrame:
    """Two metrics under a rule of inference. Some rules read the scores again.

    Args:
        evaluation: The run.
        rule: A rule's name, or your own `Rule`.
        x, y: A metric's name, or your own `Metric`.

    Returns:
        A column for each of the two metrics. A rule with no parameter gives one row. One with a parameter
        gives its exact curve, and the column `parameter` has a τ or λ for each point, from the highest down.

    >>> hierviz.comparison.rule_curve(ev, "majority").round(3)
       recall  correct
    0   0.762     0.86
    """
    definition = rule_named(rule)
    applied = apply_rule(evaluation, definition)
    if isinstance(applied, Tensor):
        return pd.DataFrame([evaluation._labelled.means_of(applied, by_name([x, y]).values())])
    values = applied.steps.thresholds
    values = values / (1 - values) if definition.parameter == WEIGHT else values
    axes = ((axis, applied.means(axis).numpy()) for axis in (x, y))
    return with_axes(pd.DataFrame({"parameter": values.numpy()}), *axes)


def rule_predictions(
    evaluation: Evaluation, rule: RuleLike, parameter: float | None = None
) -> NDArray[np.object_]:
    """Each example's answer under a rule of inference.

    Args:
        evaluation: The run.
        rule: A rule's name, or your own `Rule`.
        parameter: The rule's τ, from 0 to 1, or its λ ≥ 0. Leave it out for a rule that has neither.

    Returns:
        A node's id for each example.

    >>> hierviz.comparison.rule_predictions(ev, "reject", 0.8)[:3].tolist()
    ['animal', 'animal', 'animal > bird > crow > raven']
    """
    definition = rule_named(rule)
    if (parameter is None) != (definition.parameter is None):
        raise InputError(f"The rule {definition.name} takes {definition.parameter or 'no parameter'}.")
    answers = apply_rule(evaluation, definition)
    if isinstance(answers, LabelledFronts):
        answers = answers.fronts.answers_at(
            _as_score(parameter) if definition.parameter == WEIGHT else parameter or 0
        )
    ids: NDArray[np.object_] = np.array(evaluation.tree.ids, dtype=object)[answers.numpy()]
    return ids


def _as_score(weight: object) -> float:
    if not (isinstance(weight, Real) and float(weight) >= 0):
        raise InputError(f"λ is {quoted(weight)}. Use a number, 0 or more.")
    return 1.0 if weight == inf else float(weight) / (1 + float(weight))
