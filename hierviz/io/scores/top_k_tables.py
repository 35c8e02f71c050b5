"""The ways in which a table lists the top classes of each example."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from hierviz.core.arrays import Indices
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, some_of
from hierviz.io.formats import roles
from hierviz.io.formats.cells import whole_number_in
from hierviz.io.formats.grid import Grid
from hierviz.io.formats.ids import id_column, ids_in_column
from hierviz.io.formats.label_values import labels_in_column
from hierviz.io.formats.naming import share_naming_nodes
from hierviz.io.formats.stored import objects
from hierviz.io.records import Labels, Scores
from hierviz.io.scores.top_k import listed_scores, sparse_scores

Pair = tuple[int, int]
"""A column of classes, and the column of their scores."""

_NUMBERED = re.compile(r"(\D*)(\d{1,4})(\D*)")
_NAME = (re.compile("(top|topk)?(names?|indices|ids)"),)
_PREDICTED = (*roles.PREDICTION, re.compile("(top|topk)?(class|classes)"), *roles.CLASS, *_NAME)


def _class_column(grid: Grid, tree: Hierarchy, keys: list[str], among: list[int]) -> int | None:
    """A column that says it is the prediction; of several, names are safer than numbers."""
    found = roles.with_role(keys, roles.PREDICTION, among) or roles.with_role(keys, _PREDICTED, among)
    # Beside a column of classes, "label" may be the truth.
    rivals = [n for n in found if not roles.has_role(keys[n], roles.LABEL)] or found
    named = (n for n in rivals if grid.kind(n) == "text" and share_naming_nodes(tree, grid.sample(n)) == 1)
    return next(named, rivals[0] if rivals else None)


def listed_pair(grid: Grid, tree: Hierarchy, key: str | None) -> Pair | None:
    """Two columns of lists that stand together, as "classifications.classes" and ".scores" do."""
    parents = [name.rpartition(".")[0] for name in grid.names]
    keys = [roles.key_of(name.rpartition(".")[2]) for name in grid.names]
    lists = [n for n in grid.columns if grid.kind(n) == "lists"]
    pairs = []
    for scores in roles.with_role(keys, roles.SCORE, lists):
        # SpeciesNet lists its detector's boxes too.
        if key in (parents[scores], grid.names[scores]) or (key is None and parents[scores] != "detections"):
            beside = [n for n in lists if parents[n] == parents[scores] and not _is_one_hot(grid, n)]
            if (classes := _class_column(grid, tree, keys, beside)) is not None:
                pairs.append((classes, scores))
    if len(pairs) > 1:
        raise several_lists_error([grid.names[scores] for _, scores in pairs])
    return pairs[0] if pairs else None


def several_lists_error(names: list[str]) -> InputError:
    return InputError(
        f"There are several lists of scores: {some_of(names)}. "
        f"Name one after the file, as in 'FILE:{names[0]}'."
    )


def _is_one_hot(grid: Grid, column: int) -> bool:
    items = {item for text in grid.sample(column) for item in text.split("|")}
    return roles.has_role(grid.keys[column], roles.LABEL) and items <= {"0", "1"}


def from_lists(grid: Grid, pair: Pair) -> Scores:
    return listed_scores(grid.cells(pair[0]), grid.cells(pair[1]), grid.place)


def numbered_pairs(grid: Grid, tree: Hierarchy) -> list[Pair]:
    """class_1 with score_1, class_2 with score_2, and so on."""
    series: dict[str, dict[int, int]] = {}
    keys = [""] * len(grid.columns)
    for column, key in enumerate(grid.keys):
        if found := _NUMBERED.fullmatch(key):
            keys[column] = found[1] + found[3]
            series.setdefault(keys[column], {})[int(found[2])] = column
    firsts = [columns[min(columns)] for columns in series.values()]
    for first_scores in roles.with_role(keys, roles.SCORE, firsts):
        scores = series[keys[first_scores]]
        alike = [n for n in firsts if series[keys[n]].keys() == scores.keys()]
        alike = [n for n in alike if _could_be_ranked_classes(grid, series[keys[n]])]
        if (first := _class_column(grid, tree, keys, alike)) is not None:
            return [(series[keys[first]][rank], scores[rank]) for rank in sorted(scores)]
    return []


def _could_be_ranked_classes(grid: Grid, columns: dict[int, int]) -> bool:
    """Not more scores, as in pred_0 and pred_1, nor one-hot labels, as in label_0 and label_1."""
    first = columns[min(columns)]
    if grid.kind(first) != "numbers":
        return grid.kind(first) == "text"
    numbers = {whole_number_in(text) for text in grid.sample(first)}
    return None not in numbers and not (0 in columns and numbers <= {0, 1})


def from_numbered(grid: Grid, pairs: list[Pair]) -> Scores:
    classes = np.stack([grid.cells(column).astype(object) for column, _ in pairs], axis=1)
    return listed_scores(classes, np.stack([grid.numbers(column) for _, column in pairs], axis=1), grid.place)


def truth_column(grid: Grid, taken: list[int], is_top_one: bool) -> int | None:
    """Beside one score and no column called prediction, "label" is what the model said."""
    free = [n for n in grid.columns if n not in taken]
    is_unclear = is_top_one and not roles.with_role(grid.keys, roles.PREDICTION)
    return next(iter(roles.with_role(grid.keys, roles.TRUTH if is_unclear else roles.LABEL, free)), None)


def from_long_table(grid: Grid, tree: Hierarchy, key: str | None) -> Scores | None:
    """A row for each class of each example or, with no column of ids, for each example's best class."""
    numeric = [n for n in grid.columns if grid.kind(n) == "numbers"]
    values = [grid.named(key)] if key is not None else roles.with_role(grid.keys, roles.SCORE, numeric)
    classes = _class_column(grid, tree, list(grid.keys), [n for n in grid.columns if n not in values])
    if not values or classes is None:
        return None
    if len(values) > 1:
        raise several_lists_error([grid.names[column] for column in values])
    taken = [classes, *values]
    identity = id_column(grid, tree, taken)
    if identity is None:
        _check_no_hidden_ids(grid, taken)
    ids = ids_in_column(grid, identity)
    rows = np.arange(len(grid)) if ids is None else pd.factorize(objects(ids))[0]
    firsts = np.unique(rows, return_index=True)[1]
    scores = sparse_scores(rows, grid.cells(classes), grid.numbers(values[0]), len(firsts), grid.place)
    scores = replace(scores, ids=None if ids is None else tuple(objects(ids)[firsts]))
    if (truth := truth_column(grid, taken, len(firsts) == len(grid))) is None:
        return scores
    labels = _one_for_each_example(labels_in_column(grid, truth, tree), rows, firsts)
    if labels is None and roles.has_role(grid.keys[truth], roles.TRUTH):
        raise InputError(
            f"The {grid.title(truth)} differs among the rows of one example. Give each one label."
        )
    return replace(scores, labels=labels and replace(labels, ids=scores.ids))


def _check_no_hidden_ids(grid: Grid, taken: list[int]) -> None:
    """A long table that is taken for a row for each example would count each of its classes as a guess."""
    if 0 in taken or roles.has_role(grid.keys[0], roles.LABEL):
        return
    if len(set(grid.texts(0))) < len(grid):
        raise InputError(
            f"The {grid.title(0)} has repeated values, as the ids in a long table do. Call the column that "
            "tells the examples apart 'id'."
        )


def _one_for_each_example(labels: Labels, rows: Indices, firsts: Indices) -> Labels | None:
    """None if the rows of some example disagree. A label may stand on any one of them."""
    given = np.arange(len(rows)) if labels.missing is None else np.flatnonzero(~labels.missing)
    chosen = firsts.copy()
    chosen[rows[given]] = given
    if (labels.values[chosen][rows[given]] != labels.values[given]).any():
        return None
    missing = None if labels.missing is None or not labels.missing[chosen].any() else labels.missing[chosen]
    return replace(labels, values=labels.values[chosen], missing=missing)
