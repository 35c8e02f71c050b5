"""Predictions under a rule of inference: the rule's fronts in the place of the engine's."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hierviz.core.costs import Costs, Prices
from hierviz.core.fronts import Fronts
from hierviz.core.progress import Progress
from hierviz.core.readout import BY_VALUE, USUAL_RULE, Readout
from hierviz.errors import InputError, expect
from hierviz.evaluation.rescoring import confidences_of
from hierviz.evaluation.rule_answers import one_answer_each
from hierviz.evaluation.rules import VALUE_RULE, AnyRule, RuleLike, answers_of, own_among, rule_named

if TYPE_CHECKING:
    from hierviz.evaluation.predictions import Predictions


def _any_rule(rule: RuleLike) -> AnyRule:
    return VALUE_RULE if rule == BY_VALUE else rule_named(rule)


def prices_for(readout: Readout, rule: RuleLike, costs: Costs | None) -> Prices | None:
    if (_any_rule(rule) is VALUE_RULE) != (costs is not None):
        raise InputError(
            f"The rule {BY_VALUE} needs costs, and no other rule takes them. Write "
            f'with_rule("{BY_VALUE}", costs=Costs(value=1, cost=5)).'
        )
    if costs is None:
        return None
    is_limited = readout.candidates is not None
    return expect(costs, Costs, "`Costs`")._prices(
        readout.tree, readout.candidate_flags(), is_limited=is_limited
    )


def under_rule(
    predictions: Predictions, rule: RuleLike, prices: Prices | None, progress: Progress | None
) -> Predictions:
    plain, rule = predictions._without_rule(), _any_rule(rule)
    if rule.name == USUAL_RULE:
        return plain
    readout = replace(plain.readout, rule=rule.name, prices=prices)
    answers = {**plain._rule_answers, USUAL_RULE: plain._fronts}
    if (failed := plain._rows.failed) is None:
        fronts = _fronts_under(rule, readout, plain, progress)
    else:
        # A row with no scores stays at the root, whatever the rule.
        scored, unscored = np.flatnonzero(~failed), np.flatnonzero(failed)
        parts = [_fronts_under(rule, readout, plain._take(scored), progress)] if len(scored) else []
        fronts = Fronts.joined([*parts, plain._fronts.take(torch.from_numpy(unscored))])
        fronts = fronts.take(torch.from_numpy(np.argsort(np.append(scored, unscored))))
    own = {**plain._own_rules, **own_among([rule])}
    return replace(plain, readout=readout, _fronts=fronts, _rule_answers=answers, _own_rules=own)


def _fronts_under(rule: AnyRule, readout: Readout, plain: Predictions, progress: Progress | None) -> Fronts:
    fronts = answers_of(replace(plain, readout=readout), rule, progress)
    if isinstance(fronts, Tensor):
        fronts = one_answer_each(
            plain._fronts, fronts, torch.full_like(plain._fronts.leaf_confidences, np.nan)
        )
    lowest = plain._fronts.min_threshold
    fronts = fronts.where((fronts.ceilings > lowest) | (fronts.nodes == 0))
    return replace(fronts, confidences=_completed(fronts, plain), min_threshold=lowest)


def _completed(fronts: Fronts, plain: Predictions) -> Tensor:
    """p where a rule gave none: from the engine's fronts, or else from the scores if they are at hand."""
    p, own = fronts.confidences.numpy().copy(), plain._fronts
    if not len(unknown := np.flatnonzero(np.isnan(p))):
        return fronts.confidences
    examples, nodes = fronts.examples().numpy()[unknown], fronts.nodes.numpy()[unknown]
    on_fronts = pd.Series(own.confidences.numpy(), (own.examples() * len(plain.tree) + own.nodes).numpy())
    p[unknown] = np.where(
        nodes == own.leaves.numpy()[examples],
        own.leaf_confidences.numpy()[examples],
        on_fronts.reindex(examples * len(plain.tree) + nodes),
    )
    if plain.has_scores and len(left := np.flatnonzero(np.isnan(p[unknown]))):
        for batch in confidences_of(plain, examples[left]):
            chosen, left = np.split(left, [len(batch)])
            p[unknown[chosen]] = batch.numpy()[np.arange(len(batch)), nodes[chosen]]
    return torch.from_numpy(p)
