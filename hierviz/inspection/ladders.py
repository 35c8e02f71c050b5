"""One example at every threshold, and under several runs."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
import torch

from hierviz.core.fronts import Fronts
from hierviz.core.labelled import LabelledFronts
from hierviz.core.operating_points import OperatingPoint
from hierviz.errors import InputError
from hierviz.evaluation.any_run import AnyRun, threshold_of
from hierviz.evaluation.pairing import counterparts
from hierviz.inspection.examples import example_numbers
from hierviz.inspection.naming import node_columns
from hierviz.inspection.outcomes import OUTCOME_WORDS, AnyFronts, UnlabelledFronts, fronts_in, outcomes_named

_MOST_DECIMALS = 16


def one_number(evaluation: AnyRun, example: int) -> int:
    chosen = example_numbers(evaluation, example)
    if len(chosen) != 1:
        raise InputError("Give the number of one example.")
    return int(chosen[0])


def one_front(evaluation: AnyRun, example: int) -> AnyFronts:
    return fronts_in(evaluation).take(torch.tensor([one_number(evaluation, example)], device="cpu"))


def ladder(evaluation: AnyRun, example: int) -> pd.DataFrame:
    """One example's answer for each range of thresholds. It needs no labels.

    Args:
        evaluation: An `Evaluation` or `Predictions`.
        example: Its number.

    Returns:
        A row for each answer, the root first: `low`, `high`, `node`, `name`, `information`, `outcome` as in
        `example_table`, `confidence` and `words`. A row holds for low ≤ τ < high, and the root's also at 1.
        `high` is the node's confidence, unless a rule has a dial of its own.

    >>> print(*hierviz.inspection.ladder(ev, 10)["words"], sep="\\n")
    0.99 to 1.00: animal, root
    0.97 to 0.99: bird, correct but coarser
    0.92 to 0.97: crow, correct but coarser
    0.00 to 0.92: jackdaw, wrong
    """
    rungs = _rungs([one_front(evaluation, example)])
    words = [
        f"{ends}: {name}, {outcome if outcome == 'root' else OUTCOME_WORDS[outcome]}"
        for ends, name, outcome in zip(range_texts(rungs), rungs["name"], rungs["outcome"], strict=True)
    ]
    return rungs.assign(words=words)


def range_texts(rungs: pd.DataFrame) -> list[str]:
    return [f"{low} to {high}" for high, low in pairwise(_bound_texts([1.0, *rungs["low"].tolist()]))]


def _joined(parts: Sequence[AnyFronts]) -> AnyFronts:
    """With labels only if all have them."""
    tree, fronts = parts[0].tree, Fronts.joined([part.fronts for part in parts])
    labelled = [part for part in parts if isinstance(part, LabelledFronts)]
    if len(labelled) < len(parts):
        return UnlabelledFronts(tree, fronts)
    labels, unseen = (
        torch.cat([part.labels for part in labelled]),
        torch.cat([part.unseen for part in labelled]),
    )
    return LabelledFronts(tree, fronts, labels, unseen)


def _rungs(parts: Sequence[AnyFronts]) -> pd.DataFrame:
    """Of one example under each of some runs, in turn. All at once costs little more than one."""
    joined = _joined(parts)
    tree, fronts = joined.tree, joined.fronts
    nodes, highs = fronts.nodes.numpy(), fronts.ceilings.numpy()
    lows = np.roll(highs, -1)
    lows[fronts.offsets[1:].numpy() - 1] = [part.fronts.min_threshold for part in parts]
    return pd.DataFrame(
        {
            "low": lows,
            "high": highs,
            **node_columns(tree, nodes),
            "information": tree.information[nodes],
            "outcome": outcomes_named(joined, fronts.nodes, fronts.examples()),
            "confidence": fronts.confidences.numpy(),
        }
    )


def threshold_within(low: float, high: float) -> float:
    """A short number near the middle of a rung, that gives its prediction.

    >>> threshold_within(0.62, 0.903), threshold_within(0.9991, 0.9997), threshold_within(1.0, 1.0)
    (0.76, 0.9994, 1.0)
    """
    middles = (round((low + high) / 2, digits) for digits in range(2, _MOST_DECIMALS))
    return next((middle for middle in middles if low <= middle < high), low)


def _bound_texts(bounds: list[float]) -> list[str]:
    """Two decimals, or as many as tell each bound from its neighbours.

    >>> _bound_texts([1.0, 0.9996, 0.62, 0.0])
    ['1.00', '0.9996', '0.62', '0.00']
    """

    def text(place: int, bound: float) -> str:
        near = set(bounds[max(place - 1, 0) : place + 2]) - {bound}
        digits = 2
        while digits < _MOST_DECIMALS and round(bound, digits) != bound:
            if round(bound, digits) not in {round(other, digits) for other in near}:
                break
            digits += 1
        return f"{bound:.{digits}f}"

    return [text(place, bound) for place, bound in enumerate(bounds)]


def rung_at(evaluation: AnyRun, example: int, threshold: float) -> int:
    """The row of the ladder that holds at this threshold."""
    return int(one_front(evaluation, example).fronts.entries_at(threshold)[0])


def _in_runs(evaluations: Mapping[str, AnyRun], example: int) -> dict[str, AnyFronts]:
    """The first run's example, in each run that has it."""
    if not isinstance(evaluations, Mapping) or not evaluations:
        raise InputError('Give the evaluations by title, as in {"My model": evaluation}.')
    first = next(iter(evaluations.values()))
    number = one_number(first, example)
    found = {title: int(counterparts(first, other)[number]) for title, other in evaluations.items()}
    return {title: one_front(evaluations[title], theirs) for title, theirs in found.items() if theirs >= 0}


def ladders_across_runs(evaluations: Mapping[str, AnyRun], example: int) -> pd.DataFrame:
    """The ladder of each run that has the first run's example, without the words but with a column run."""
    parts = _in_runs(evaluations, example)
    titles = [title for title, part in parts.items() for _ in range(len(part.fronts.nodes))]
    return _rungs(list(parts.values())).assign(run=titles)


def example_across_runs(
    evaluations: Mapping[str, AnyRun], example: int, threshold: OperatingPoint | float
) -> pd.DataFrame:
    """Each run's answer to one example.

    Args:
        evaluations: {title: an `Evaluation` or `Predictions`}. Their examples are matched by id, or else by
            row.
        example: Its number in the first run.
        threshold: An answer needs a confidence > this. An `OperatingPoint` gives each run its own.

    Returns:
        A row for each `run`, with its `prediction`, `confidence`, `outcome` and `prediction_id`. They are
        missing where it lacks the example. If any run has no labels, every outcome is as for `Predictions` in
        `example_table`.

    >>> hierviz.inspection.example_across_runs(runs, 0, 0.8)[["run", "prediction", "outcome"]]
         run prediction  outcome
    0  Plain        cat  coarser
    1  Sharp      tiger    exact
    """
    parts = _in_runs(evaluations, example)
    starts = np.cumsum([0, *(len(part.fronts.nodes) for part in parts.values())])[:-1]
    rows = starts + [
        int(part.fronts.entries_at(threshold_of(evaluations[title], threshold))[0])
        for title, part in parts.items()
    ]
    names = {"name": "prediction", "confidence": "confidence", "outcome": "outcome", "node": "prediction_id"}
    table: pd.DataFrame = _rungs(list(parts.values())).iloc[rows][list(names)].rename(columns=names)
    return table.set_axis(list(parts)).reindex(pd.Index(list(evaluations), name="run")).reset_index()
