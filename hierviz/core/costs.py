"""What answers are worth to a user: a value if correct, a cost if wrong, and the cost of a review."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite
from numbers import Real

import numpy as np
import torch

from hierviz.core.arrays import Flags, Floats
from hierviz.core.columns import ids_of, nodes_with_ids
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.metrics import METRICS, Metric
from hierviz.core.ranks import rank_nodes
from hierviz.errors import InputError, counted, quoted, some_of

OTHERS = "*"
Amounts = float | Mapping[str, float]


@dataclass(frozen=True)
class Price:
    nodes: tuple[str, ...]
    value: float
    cost: float


@dataclass(frozen=True)
class Prices:
    """Costs with every possible answer spelt out by its id, as a readout keeps them."""

    answers: tuple[Price, ...]
    review: float

    def by_node(self, tree: Hierarchy) -> tuple[Floats, Floats]:
        """Each node's value and cost. The root is always correct, and is worth minus a review."""
        values, costs = np.zeros((2, len(tree)))
        for price in self.answers:
            nodes = nodes_with_ids(tree, price.nodes, "prices")
            values[nodes], costs[nodes] = price.value, price.cost
        values[0] = -self.review
        return values, costs

    def metric(self, tree: Hierarchy) -> Metric:
        values, costs = map(torch.from_numpy, self.by_node(tree))
        return Metric(
            "value",
            "Value",
            "The value of the answer if it is correct, and else minus its cost.",
            lambda o: torch.where(METRICS["correct"](o) > 0, values[o.answer], -costs[o.answer]),
            is_fraction=False,
        )


@dataclass(frozen=True)
class Costs:
    """What answers are worth to you, all in one unit, such as money or minutes.

    Args:
        value: Of a correct answer. It is one number for all answers, or a dict whose keys are ranks,
            "depth 2", "leaves" or nodes, and "*" for the others. A node's own entry comes before that of
            "leaves", and that before its rank's.
        cost: Of a wrong answer, in the same form.
        review: The cost of an example that gets no answer, and so is reviewed.

    >>> costs = hierviz.deployment.Costs(value={"leaves": 3, "*": 1}, cost=5, review=0.5)
    >>> ev.with_rule("expected_value", costs=costs).predict(0)[0]
    'animal > mammal'
    """

    value: Amounts
    cost: Amounts
    review: float = 0.0

    def _prices(self, tree: Hierarchy, is_candidate: Flags, *, is_limited: bool) -> Prices:
        candidates = np.flatnonzero(is_candidate)
        amounts = np.stack([_by_node(tree, self.value, "value"), _by_node(tree, self.cost, "cost")])
        for what, column in zip(("value", "cost"), amounts[:, candidates], strict=True):
            if len(missing := candidates[np.isnan(column)]):
                raise InputError(
                    f"There is no {what} for {counted(len(missing), 'possible answer')}: "
                    f"{some_of((tree.names[node] for node in missing), 3)}. Give one for their rank, or for "
                    f'"{OTHERS}", which stands for all others, or limit the answers.'
                )
        if not is_limited:
            # A genus with one species is no usual candidate, but at its own price it can be the best answer.
            candidates = np.flatnonzero(~np.isnan(amounts).any(0) & (tree.sizes < tree.sizes[0]))
        pairs, places = np.unique(amounts[:, candidates].T, axis=0, return_inverse=True)
        answers = (
            Price(ids_of(tree, candidates[places.ravel() == place]), *pair)
            for place, pair in enumerate(pairs.tolist())
        )
        return Prices(tuple(answers), checked_amount(self.review, "cost of a review"))


def _by_node(tree: Hierarchy, amounts: Amounts, what: str) -> Floats:
    """NaN where none is given."""
    given = amounts if isinstance(amounts, Mapping) else {OTHERS: amounts}
    levels = {OTHERS: np.arange(len(tree)), **rank_nodes(tree)}
    # Later ones overwrite earlier ones.
    chosen = {key: nodes for key, nodes in levels.items() if key in given}
    for key in (key for key in given if key not in levels):
        if (node := tree.lookup.find(str(key))) is None:
            raise InputError(
                f"The {what} of {quoted(key)} is for neither a rank nor a node. The ranks are "
                f"{some_of(rank_nodes(tree), 12)}. {tree.lookup.hint(str(key))}"
            )
        chosen[key] = np.array([node])
    by_node = np.full(len(tree), np.nan)
    for key, nodes in chosen.items():
        by_node[nodes] = checked_amount(given[key], what if key == OTHERS else f"{what} of {quoted(key)}")
    return by_node


def checked_amount(amount: object, what: str) -> float:
    if not (isinstance(amount, Real) and isfinite(amount) and float(amount) >= 0):
        raise InputError(f"The {what} is {quoted(amount)}. Use a number, 0 or more, with no minus sign.")
    return float(amount)
