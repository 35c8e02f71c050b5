"""Which of the usual properties a model's confidences have."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from hierviz.evaluation.any_run import AnyRun, predictions_in
from hierviz.evaluation.kept import recent
from hierviz.evaluation.rescoring import confidences_of

_TOLERANCE = 1e-4
# Enough for every row of a small model, and about a second for a large one.
_MOST_CELLS = 2**24


@dataclass(frozen=True)
class _Links:
    parents: Tensor
    leaves: Tensor

    def over_children(self, p: Tensor) -> Tensor:
        return torch.zeros_like(p).index_add_(0, self.parents, p[1:])


# Each gives, from a table of p, how far each example is from having the property.
_PROPERTIES: dict[str, tuple[str, Callable[[Tensor, _Links], Tensor]]] = {
    "a": ("Confidences lie between 0 and 1", lambda p, _: torch.maximum(-p, p - 1).amax(0)),
    "b": ("A parent is at least as confident as each child", lambda p, t: (p[1:] - p[t.parents]).amax(0)),
    "c": ("A parent is at least the sum of its children", lambda p, t: (t.over_children(p) - p).amax(0)),
    "d": ("The leaves sum to 1", lambda p, t: (p[t.leaves].sum(0) - 1).abs()),
}


@dataclass(frozen=True)
class PropertyCheck:
    statement: str
    is_guaranteed: bool
    """By the parametrisation, for scores with one column for each leaf or node."""
    rows_holding: int
    rows_checked: int


@recent(1)
def check_properties(run: AnyRun) -> list[PropertyCheck]:
    """Tests each property on the scores themselves: on the first rows, where there are very many."""
    predictions = predictions_in(run)
    tree, sources, failed = run.tree, predictions.readout.sources, predictions._rows.failed
    links = _Links(torch.tensor(tree.parents[1:]), torch.tensor(tree.leaves))
    scored = np.arange(len(run)) if failed is None else np.flatnonzero(~failed)
    rows = scored[: max(_MOST_CELLS // len(tree), 1)]
    holding = dict.fromkeys(_PROPERTIES, 0)
    for batch in confidences_of(predictions, rows):
        p = batch.T.contiguous().double()
        for letter, (_, shortfall) in _PROPERTIES.items():
            holding[letter] += int((shortfall(p, links) <= _TOLERANCE).sum())
    return [
        PropertyCheck(
            statement, all(letter in one.kind.guarantees for one in sources), holding[letter], len(rows)
        )
        for letter, (statement, _) in _PROPERTIES.items()
    ]
