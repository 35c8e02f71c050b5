"""The rules that turn confidences into an answer. To add one, add an entry to `RULES`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from hierviz.core.ancestors import nearest_among
from hierviz.core.fronts import MAJORITY, Fronts
from hierviz.core.plugins import Catalogue
from hierviz.core.progress import Progress
from hierviz.core.readout import BY_RECALL, BY_VALUE, USUAL_RULE
from hierviz.errors import InputError, one_or_several, quoted
from hierviz.evaluation import rule_answers
from hierviz.evaluation.own_rules import WEIGHT, Rule, own_fronts

if TYPE_CHECKING:
    from hierviz.evaluation.predictions import Predictions


def _any_run(_: Predictions) -> str | None:
    return None


def _down_to(threshold: float) -> Callable[[Predictions], str | None]:
    reason = f"It needs answers down to a threshold of {threshold:g}, and this curve stops above that."
    return lambda predictions: reason if predictions.readout.min_threshold > threshold else None


def _leaves_sum_to_one(predictions: Predictions) -> str | None:
    readout, need = predictions.readout, "It needs leaves whose confidences sum to 1"
    for source in readout.sources:
        if "d" not in source.kind.guarantees:
            return f"{need}, which {source.kind.title} doesn't give."
        if source.top_k:
            return f"{need}, which top-k output doesn't give."
        if (
            source.kind.is_flat()
            and source.tree.child_counts[source.columns_for(source.scored_ids()).nodes].any()
        ):
            return f"{need}, and this model has classes at inner nodes."
    return None


def _is_a_distribution(predictions: Predictions) -> str | None:
    need = "It needs confidences that are a distribution over the classes"
    for source in predictions.readout.sources:
        if "c" not in source.kind.guarantees:
            return f"{need}, which {source.kind.title} doesn't guarantee."
        if source.top_k:
            return f"{need}, which top-k output doesn't give."
    return None


@dataclass(frozen=True)
class OurRule:
    name: str
    title: str
    help: str
    answers: Callable[..., Tensor | Fronts]
    """A node for each example or, with a parameter, what each answers as that falls.

    It takes the predictions and, if it `reads_scores`, a `Progress` or None."""
    parameter: str | None = None
    obstacle: Callable[[Predictions], str | None] = _any_run
    """Why a run can't serve it, if it can't."""
    reads_scores: bool = False


def _expected_information(predictions: Predictions) -> Tensor:
    return rule_answers.darts(predictions).answers_at(0)


RULES = {
    rule.name: rule
    for rule in (
        OurRule(
            USUAL_RULE,
            "Threshold",
            "The most informative node with a confidence above τ, as everywhere else.",
            lambda predictions: predictions._fronts,
            "τ",
        ),
        OurRule(
            "climbing",
            "Climbing",
            "From the most confident leaf, up to the first node more confident than τ (Goren et al. 2024).",
            rule_answers.climbing,
            "τ",
            reads_scores=True,
        ),
        OurRule(
            "reject",
            "Reject",
            "The most confident leaf if its confidence is above τ, and else the root.",
            rule_answers.reject,
            "τ",
        ),
        OurRule(
            "darts",
            "DARTS",
            "The node with the highest confidence × (information + λ) (Deng et al. 2012).",
            rule_answers.darts,
            WEIGHT,
            _down_to(0),
        ),
        OurRule(
            BY_RECALL,
            "Expected recall",
            "The node with the highest expected recall, less λ × its chance of being wrong.",
            rule_answers.expected_recall,
            WEIGHT,
            reads_scores=True,
        ),
        OurRule(
            "leaf",
            "Leaf",
            "The most confident leaf.",
            lambda predictions: predictions._fronts.leaves,
        ),
        OurRule(
            "majority",
            "Majority",
            "The answer at τ = 0.5.",
            lambda predictions: predictions._fronts.answers_at(MAJORITY),
            obstacle=_down_to(MAJORITY),
        ),
        OurRule(
            "plurality",
            "Plurality",
            "The answer at each example's own τ: the highest confidence of any node that is second among its "
            "siblings.",
            rule_answers.plurality,
            obstacle=_down_to(0),
            reads_scores=True,
        ),
        OurRule(
            "expected_information",
            "Expected information",
            "The node with the highest confidence × information.",
            _expected_information,
            obstacle=_down_to(0),
        ),
        OurRule(
            "top_down",
            "Top-down",
            "From the root, the most confident child, to a leaf.",
            rule_answers.top_down,
            reads_scores=True,
        ),
        OurRule(
            "minimum_risk",
            "Minimum risk",
            "The leaf whose common ancestor with the truth has the least expected height "
            "(Karthik et al. 2021).",
            rule_answers.minimum_risk,
            obstacle=_leaves_sum_to_one,
            reads_scores=True,
        ),
        OurRule(
            "expected_f1",
            "Expected F1",
            "The node with the highest expected F1 (after Plaud et al. 2025).",
            rule_answers.expected_f1,
            obstacle=_is_a_distribution,
            reads_scores=True,
        ),
    )
}
# It is not among the others, which need nothing but a run.
VALUE_RULE = OurRule(
    BY_VALUE,
    "Expected value",
    "The node with the highest confidence × value, less its chance of being wrong × cost.",
    rule_answers.expected_value,
    reads_scores=True,
)


AnyRule = OurRule | Rule
RuleLike = str | AnyRule

RULE_CATALOGUE: Catalogue[AnyRule] = Catalogue(
    "rule", RULES, lambda one: isinstance(one, AnyRule), "a `hierviz.Rule`, which holds your function"
)


def rule_named(rule: RuleLike) -> AnyRule:
    return RULE_CATALOGUE.get(rule)


def rules_named(rules: RuleLike | Iterable[RuleLike]) -> list[AnyRule]:
    """One or several, each once. Results go by name, so no two may share one."""
    found = list(dict.fromkeys(map(rule_named, one_or_several(rules))))
    if repeated := [name for name, count in Counter(rule.name for rule in found).items() if count > 1]:
        raise InputError(f"Two of the rules are called {quoted(repeated[0])}. Give each its own name.")
    return found


def offered_rules() -> dict[str, AnyRule]:
    return RULE_CATALOGUE.offered()


def own_among(rules: Iterable[AnyRule]) -> dict[str, Rule]:
    return {rule.name: rule for rule in rules if isinstance(rule, Rule)}


def _reads_scores(rule: AnyRule) -> bool:
    return isinstance(rule, Rule) or rule.reads_scores


def answers_to_keep(predictions: Predictions, rules: Sequence[AnyRule]) -> dict[str, Tensor | Fronts]:
    """Of those rules that can't be answered once the scores are gone."""
    for rule in rules:
        _check_serves(predictions, rule)
    return {rule.name: answers_of(predictions, rule) for rule in rules if _reads_scores(rule)}


def answers_of(predictions: Predictions, rule: AnyRule, progress: Progress | None = None) -> Tensor | Fronts:
    """Whatever rule the predictions are under."""
    predictions = predictions._without_rule()
    _check_serves(predictions, rule)
    # Fronts are on the CPU, whatever the user's default device is.
    with torch.device("cpu"):
        if (answers := predictions._rule_answers.get(rule.name)) is None:
            answers = _worked_out(predictions, rule, progress)
        return _within_limit(predictions, answers)


def _worked_out(predictions: Predictions, rule: AnyRule, progress: Progress | None) -> Tensor | Fronts:
    if isinstance(rule, Rule):
        return own_fronts(predictions, rule, progress)
    return rule.answers(predictions, progress) if rule.reads_scores else rule.answers(predictions)


def _within_limit(predictions: Predictions, answers: Tensor | Fronts) -> Tensor | Fronts:
    """Some rules pick a leaf whatever the limit on answers. It gives way to its nearest allowed ancestor."""
    readout, tree = predictions.readout, predictions.tree
    if readout.candidates is None or answers is predictions._fronts:
        return answers
    allowed = torch.from_numpy(nearest_among(tree, np.flatnonzero(readout.candidate_flags())).clip(min=0))
    if isinstance(answers, Tensor):
        return allowed[answers]
    nodes = allowed[answers.nodes]
    p = answers.confidences.where(nodes == answers.nodes, torch.nan)
    dials = answers.ceilings if p.isnan().any() else answers.dials
    # Only the first entry of a front may be the root.
    return replace(answers, nodes=nodes, confidences=p, dials=dials).where(
        (nodes != 0) | (answers.nodes == 0)
    )


def _check_serves(predictions: Predictions, rule: AnyRule) -> None:
    if reason := obstacle_to(predictions, rule):
        raise InputError(f"This run can't serve the rule {rule.name}. {reason}")


def obstacle_to(predictions: Predictions, rule: AnyRule) -> str | None:
    if rule.name in predictions._rule_answers:
        if predictions._own_rules.get(rule.name, rule) is not rule:
            return "Its answers were kept for another rule of that name. Accumulate the scores again."
        return None
    if predictions.readout.is_given and rule.name != USUAL_RULE:
        return predictions.readout.kind.help
    if _reads_scores(rule) and not predictions.has_scores:
        cure = "Evaluate the scores" if rule is VALUE_RULE else "Name it among an Accumulator's rules"
        return f"It needs the scores, and this run has only its fronts. {cure}."
    return None if isinstance(rule, Rule) else rule.obstacle(predictions)
