"""Which of the usual properties a model's confidences have."""

from dataclasses import dataclass

import numpy as np

from hierviz.core.properties import PROPERTIES, TOLERANCE, TreeBuffers
from hierviz.evaluation.any_run import AnyRun, predictions_in
from hierviz.evaluation.kept import recent
from hierviz.evaluation.rescoring import confidences_of

# Enough for every row of a small model, and about a second for a large one.
_MOST_CELLS = 2**24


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
    tree, sources = run.tree, predictions.readout.sources
    links = TreeBuffers(tree)
    scored = np.flatnonzero(predictions._rows.is_scored)
    rows = scored[: max(_MOST_CELLS // len(tree), 1)]
    holding = dict.fromkeys(PROPERTIES, 0)
    for batch in confidences_of(predictions, rows):
        p = batch.T.contiguous().double()
        for letter, (_, shortfall) in PROPERTIES.items():
            holding[letter] += int((shortfall(p, links) <= TOLERANCE).sum())
    return [
        PropertyCheck(
            statement, all(letter in one.kind.guarantees for one in sources), holding[letter], len(rows)
        )
        for letter, (statement, _) in PROPERTIES.items()
    ]
