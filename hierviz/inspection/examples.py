"""The examples at one threshold: finding some, and listing them."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike

from hierviz.core.arrays import Flags, Indices, texts_at
from hierviz.core.operating_points import OperatingPoint
from hierviz.errors import InputError, choose, quoted
from hierviz.evaluation.any_run import AnyRun, needs_labels, predictions_in, threshold_of
from hierviz.evaluation.kept import recent
from hierviz.evaluation.pairing import counterparts, shared_examples
from hierviz.inspection.groups import group_column
from hierviz.inspection.naming import containing, example_rows
from hierviz.inspection.orders import ORDERS
from hierviz.inspection.outcomes import (
    OUTCOME_WORDS,
    OUTCOMES,
    Answers,
    JudgedAnswers,
    found_answers,
    fronts_in,
    given_at,
    judged,
    outcome_names,
    outcomes_for,
)
from hierviz.inspection.places import place_flags

RESULT_COLUMNS = (
    *("prediction", "confidence", "outcome", "prediction_id"),
    *("label", "severity", "label_id", "other_prediction", "other_outcome"),
)
"""Those that `example_table` may make. A column of the table of examples never passes for one."""


def find_examples(
    evaluation: AnyRun,
    threshold: OperatingPoint | float,
    *,
    search: str = "",
    outcome: str | Iterable[str] = (),
    label: object = None,
    label_place: str = "within",
    prediction: object = None,
    prediction_place: str = "within",
    groups: Mapping[str, object] | None = None,
    differs_from: AnyRun | None = None,
    order: str = "file",
) -> Indices:
    """Finds the examples that meet every condition, such as the most confident mistakes among the birds.

    Args:
        evaluation: An `Evaluation`, or `Predictions` with the conditions and orders that need no labels.
        threshold: An answer needs a confidence > this. It may be an `OperatingPoint`.
        search: Text in the id, in a column of the table of examples, or in the name of the label or the
            answer, in any letter case.
        outcome: One or more of "exact", "coarser", "root" and "wrong". Without labels, of "leaf", "broader"
            and "root".
        label, prediction: A node, for the label and for the answer. By default it stands for its subtree.
        label_place, prediction_place: "within" that node's subtree, "exactly" at it, at or "above" it,
            "elsewhere", or in the "other_children" that `confusion_matrix` leaves unnamed by default.
        groups: {column of the table of examples: value}.
        differs_from: Another run, which has the example too and gives it another answer.
        order: "file" keeps their order. "confident" and "severe" put the mistakes first, with the most
            confident or the most severe at the top. "instructive" starts with those whose answer depends most
            on the threshold. "specific" starts with the most informative answers, and of those the most
            confident. "doubtful" starts with those whose most confident leaf has the lowest confidence.

    Returns:
        An array of the examples' numbers, for `example_table` or `Evaluation.subset`.

    >>> hierviz.inspection.find_examples(ev, 0.8, outcome="wrong", label="bird", order="confident").tolist()
    [10, 250, 119, 283]
    """
    answers, arrange = given_at(evaluation, threshold), choose(ORDERS, order, "order").arrange
    tree = evaluation.tree
    kept = np.ones(len(evaluation), dtype=bool)
    wanted = [outcome] if isinstance(outcome, str) else list(outcome)
    if wanted:
        kept &= np.isin(answers.outcomes, [_outcome_code(evaluation, name) for name in wanted])
    if label is not None:
        labels = judged(answers, "A condition on the label").labels
        kept &= place_flags(tree, labels, tree.index(label), label_place)[labels]
    if prediction is not None:
        sizing = answers.labels if isinstance(answers, JudgedAnswers) else answers.nodes
        kept &= place_flags(tree, sizing, tree.index(prediction), prediction_place)[answers.nodes]
    for column, value in (groups or {}).items():
        kept &= (group_column(evaluation, column) == str(value)).to_numpy(dtype=bool)
    if differs_from is not None:
        ours, theirs = shared_examples(evaluation, differs_from)
        differs = np.zeros_like(kept)
        differs[ours] = answers.nodes[ours] != given_at(differs_from, threshold).nodes[theirs]
        kept &= differs
    if search.strip():
        kept &= _mentioning(evaluation, answers, search.strip())
    return arrange(evaluation, answers, np.flatnonzero(kept))


def _outcome_code(run: AnyRun, name: str) -> int:
    if name in OUTCOMES and name not in outcomes_for(run):
        raise needs_labels(f"The outcome {name!r}")
    choose(outcomes_for(run), name, "outcome")
    return list(OUTCOME_WORDS).index(name)


def _mentioning(evaluation: AnyRun, answers: Answers, words: str) -> Flags:
    named, in_own_text = _mentions(evaluation, words)
    found: Flags = in_own_text | named[answers.nodes]
    return found | named[answers.labels] if isinstance(answers, JudgedAnswers) else found


@recent(2)
def _mentions(evaluation: AnyRun, words: str) -> tuple[Flags, Flags]:
    """The nodes and the examples that have these words, whatever the threshold."""
    found = np.zeros(len(evaluation), dtype=bool)
    table = pd.DataFrame() if evaluation.examples is None else evaluation.examples
    for column in table:
        found |= containing(table[column], words)
    if evaluation.ids and "id" not in table:
        found |= containing(evaluation.ids, words)
    return containing(evaluation.tree.names, words), found


def example_table(
    evaluation: AnyRun,
    threshold: OperatingPoint | float,
    examples: ArrayLike | None = None,
    *,
    beside: AnyRun | None = None,
) -> pd.DataFrame:
    """A table of examples, with each one's answer and how it turns out.

    The work grows with the rows asked for, so a page of a large table is quick.

    Args:
        evaluation: An `Evaluation` or `Predictions`.
        threshold: An answer needs a confidence > this. It may be an `OperatingPoint`.
        examples: Their numbers, as from `find_examples`. By default, all.
        beside: Another run, whose answers are added as `other_prediction` and `other_outcome`. They are
            missing where it lacks the example.

    Returns:
        A row for each example, with its number as the index. The columns are `id` (or `row`, without ids),
        any `text` and `image`, `label`, `prediction`, `confidence`, `outcome`, `severity`, the other columns
        of the table of examples, `label_id` and `prediction_id`. The outcome is "exact", "coarser", "root" or
        "wrong". Severity is the height of a wrong answer's common ancestor with the label, and otherwise 0.

        `Predictions` give no `label`, `label_id` or `severity`. Their outcome says only how far the answer
        goes: "leaf", "broader" or "root".

    >>> hierviz.inspection.example_table(ev, 0.8, [0, 10])[["id", "label", "prediction", "outcome"]]
                    id  label prediction  outcome
    example
    0        photo_000  tiger        cat  coarser
    10       photo_010   rook    jackdaw    wrong
    """
    chosen = example_numbers(evaluation, examples)
    tree, answers = evaluation.tree, _answers_of(evaluation, chosen, threshold)
    first = (
        {"id": texts_at(evaluation.ids, chosen)}
        if evaluation.ids
        else {"row": example_rows(evaluation)[chosen]}
    )
    results: dict[str, object] = {
        "prediction": texts_at(tree.names, answers.nodes),
        "confidence": answers.confidences,
        "outcome": outcome_names(answers.outcomes),
        **({} if beside is None else _other_answers(evaluation, beside, chosen, threshold)),
    }
    last = {"prediction_id": texts_at(tree.ids, answers.nodes)}
    if isinstance(answers, JudgedAnswers):
        results = {"label": texts_at(tree.names, answers.labels), **results, "severity": answers.severities}
        last = {"label_id": texts_at(tree.ids, answers.labels), **last}
    own = pd.DataFrame() if evaluation.examples is None else evaluation.examples.iloc[chosen]
    given = {str(name): column for name, column in own.items()}
    given.pop("id", None)
    content: dict[str, object] = {name: given.pop(name).array for name in ("text", "image") if name in given}
    ours = {*first, *RESULT_COLUMNS}
    others = {f"{name} (given)" if name in ours else name: column.array for name, column in given.items()}
    columns: dict[str, object] = {**first, **content, **results, **others, **last}
    return pd.DataFrame(columns, index=pd.Index(chosen, name="example"))


def _answers_of(evaluation: AnyRun, examples: Indices, point: OperatingPoint | float) -> Answers:
    return found_answers(
        fronts_in(evaluation).take(torch.from_numpy(examples)), threshold_of(evaluation, point)
    )


def _other_answers(
    evaluation: AnyRun, other: AnyRun, examples: Indices, threshold: OperatingPoint | float
) -> dict[str, ArrayLike]:
    found = counterparts(evaluation, other)[examples]
    answers = _answers_of(other, found.clip(min=0), threshold)
    columns = {
        "other_prediction": np.array(texts_at(other.tree.names, answers.nodes), dtype=object),
        "other_outcome": outcome_names(answers.outcomes),
    }
    for column in columns.values():
        column[found < 0] = None
    return dict(columns)


def example_numbers(evaluation: AnyRun, examples: ArrayLike | None) -> Indices:
    """Checked, and all of them for None. A negative number counts from the end."""
    count = len(predictions_in(evaluation))
    chosen = np.arange(count) if examples is None else np.atleast_1d(examples)
    if chosen.size and (
        chosen.ndim != 1 or chosen.dtype.kind not in "iu" or chosen.min() < -count or chosen.max() >= count
    ):
        raise InputError(f"There is no example {quoted(examples)}. Use numbers from 0 to {count - 1}.")
    return chosen.astype(np.int64) % count
