"""A user's own rule of inference, and its answers as fronts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Literal

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from hierviz.core.engine import Engine, Hardware
from hierviz.core.fronts import Fronts
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.hulls import hull_walks
from hierviz.core.own_code import check_definition, failure
from hierviz.core.progress import Progress
from hierviz.core.readout import BY_VALUE
from hierviz.errors import InputError, choose, quoted
from hierviz.evaluation.rule_answers import batches_of, one_answer_each, ranked_candidates, walked

if TYPE_CHECKING:
    from hierviz.evaluation.predictions import Predictions

WEIGHT = "λ"
_PARAMETERS = {"answers": None, "scores": "τ", "gains": WEIGHT}


@dataclass(frozen=True, eq=False)
class Rule:
    """Your own way from confidences to answers. Give one wherever a rule's name is taken.

    Args:
        name: What results and saved runs call it.
        title, help: Its label in figures and tables, and a sentence that explains it.
        formula: Called with p and the tree, for a batch of examples at a time. p is float64, on the CPU, with
            a row for each example and a column for each of `tree.ids`. Each example's result may depend on
            its own row alone.
        gives: What the formula returns.
            "answers": a position in `tree.ids` for each example, where 0 is no answer. That is one point.
            "scores": from 0 to 1, in the shape of p. The answer is the most informative candidate with a
            score above τ, which gives an exact curve.
            "gains": in the shape of p, or -inf for never. The answer is the candidate, or the root, with
            the highest gain − λ(1 − p), which gives an exact curve too.

    >>> surest = hierviz.Rule("surest", "Surest", "The surest node.", lambda p, _: p[:, 1:].argmax(1) + 1)
    >>> ev.with_rule(surest).predict(0)[:3].tolist()
    ['animal > mammal', 'animal > bird', 'animal > bird']
    """

    name: str
    title: str
    help: str
    formula: Callable[[Tensor, Hierarchy], Tensor | ArrayLike]
    _: KW_ONLY
    gives: Literal["answers", "scores", "gains"] = "answers"

    def __post_init__(self) -> None:
        usage = 'a function, as in Rule("mine", "Mine", "My rule.", lambda p, tree: p[:, 1:].argmax(1) + 1)'
        check_definition("rule", (self.name, self.title, self.help), self.formula, usage)
        if self.name == BY_VALUE:
            raise InputError(f"hierviz has its own rule {quoted(self.name)}. Give yours another name.")
        choose(_PARAMETERS, self.gives, "result of a rule called")

    def __deepcopy__(self, _: object) -> Rule:
        """The answers that a cloned metric keeps are still this rule's."""
        return self

    @property
    def parameter(self) -> str | None:
        """Its dial, "τ" or "λ", or None for a rule that gives one point."""
        return _PARAMETERS[self.gives]


def own_fronts(predictions: Predictions, rule: Rule, progress: Progress | None) -> Fronts:
    tree, parts, done = predictions.tree, [], 0
    to_fronts = {"answers": _of_answers, "scores": _of_scores, "gains": _of_gains}[rule.gives](predictions)
    for p, fronts in batches_of(predictions, progress):
        p = p.double()
        results = _results(rule, p, tree)
        _check_values(rule, results, tree, done)
        if not torch.allclose(_results(rule, p[-1:], tree).double(), results[-1:].double(), atol=1e-6):
            raise InputError(
                f"The rule {quoted(rule.name)} gave an example another result when it was alone. Mend its "
                "formula: use no random numbers, and no mean or maximum over the examples."
            )
        parts.append(to_fronts(results, p, fronts))
        done += len(p)
    return Fronts.joined(parts)


def _results(rule: Rule, p: Tensor, tree: Hierarchy) -> Tensor:
    subject = f"The rule {quoted(rule.name)}"
    try:
        results = torch.as_tensor(rule.formula(p.clone(), tree)).detach().cpu()
    except Exception as error:
        raise failure("rule", rule.name, "formula", error) from error
    found = f"{subject} gave {results.dtype} of shape {tuple(results.shape)} for {len(p):,} examples."
    if rule.gives != "answers":
        if results.shape != p.shape:
            raise InputError(f"{found} Return {rule.gives} in the shape of p, {tuple(p.shape)}.")
        return results.double()
    if results.shape != p.shape[:1] or results.is_floating_point() or results.dtype == torch.bool:
        raise InputError(
            f"{found} Return a whole number for each, which is a position in `tree.ids`. For a number for "
            'every node, give the rule gives="scores" or gives="gains".'
        )
    return results.long()


def _check_values(rule: Rule, results: Tensor, tree: Hierarchy, first: int) -> None:
    if rule.gives == "answers":
        is_usable = (results >= 0) & (results < len(tree))
        cure = f"a position in `tree.ids`, from 0 for no answer to {len(tree) - 1:,}"
    elif rule.gives == "scores":
        # A sum of confidences may pass 1 by rounding.
        is_usable, cure = (results >= 0) & (results <= 1 + 1e-6), "a score from 0 to 1"
    else:
        is_usable, cure = results < torch.inf, "a finite gain, or -inf for a node below the root"
        is_usable[:, 0] = results[:, 0].isfinite()
    if not is_usable.all():
        example, *nodes = (~is_usable).nonzero()[0].tolist()
        value = f"{results[example, *nodes].item():g}".replace("nan", "NaN")
        where = "".join(f" at the node {quoted(tree.ids[node])}" for node in nodes)
        raise InputError(
            f"The rule {quoted(rule.name)} gave {value} for example {first + example}{where}. Mend its "
            f"formula, so that each is {cure}."
        )


_ToFronts = Callable[[Tensor, Tensor, Fronts], Fronts]
"""From a batch's results, its p and the engine's fronts for it."""


def _of_answers(_: Predictions) -> _ToFronts:
    return lambda nodes, p, like: one_answer_each(like, nodes, p.gather(1, nodes[:, None])[:, 0])


def _of_scores(predictions: Predictions) -> _ToFronts:
    engine = Engine(replace(predictions.readout.finished, min_threshold=0.0), Hardware("cpu"))

    def to_fronts(scores: Tensor, p: Tensor, like: Fronts) -> Fronts:
        found = engine.fronts(lambda start, stop: scores[start:stop], len(scores))
        confidences = p[found.examples(), found.nodes]
        return walked(like, found.offsets.diff(), found.nodes, confidences, found.confidences)

    return to_fronts


def _of_gains(predictions: Predictions) -> _ToFronts:
    candidates = torch.from_numpy(ranked_candidates(predictions))

    def to_fronts(gains: Tensor, p: Tensor, like: Fronts) -> Fronts:
        gains, p = gains[:, candidates] - gains[:, :1], p[:, candidates]
        # The walk ends at the highest gain, so it passes no node that is less confident than that one.
        kept = (gains > 0) & (p >= p.gather(1, gains.argmax(1, keepdim=True)))
        return walked(like, *hull_walks(kept.sum(1), candidates.expand_as(p)[kept], p[kept], gains[kept]))

    return to_fronts
