"""Features: a row of numbers for each example, in any file that scores can be in. Columns name no nodes."""

import re
from dataclasses import replace

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted, some_of
from hierviz.io.formats import roles
from hierviz.io.formats.grid import Grid
from hierviz.io.formats.ids import id_column, ids_in_column
from hierviz.io.formats.label_values import labels_in_column
from hierviz.io.formats.sources import chosen_array, read_parts
from hierviz.io.formats.stored import Arrays
from hierviz.io.labels import label_column
from hierviz.io.records import Scores
from hierviz.io.scores.arrays import dense_scores, scores_in_arrays
from hierviz.io.scores.loading import matrix_in
from hierviz.io.scores.shards import joined_scores
from hierviz.io.scores.tables import scores_in_grid

_FEATURES = (re.compile("(feat|feature|emb|embed|embedding|vector)s?|x"),)
# A second form of the label among the features would give a head that looks perfect.
_NOT_FEATURES = roles.ID + roles.ROW_NUMBER + roles.UNNAMED + roles.LABEL + roles.CLASS + roles.PREDICTION


def load_features(source: object, tree: Hierarchy) -> Scores:
    """From an array, a DataFrame, a file, or a folder or glob of shards. `classes` has a table's header."""
    return joined_scores(
        read_parts([source], lambda part: matrix_in(part, tree, _FEATURES, _in_grid, _in_arrays))
    )


def _in_arrays(arrays: Arrays, tree: Hierarchy, key: str | None) -> Scores:
    matrices = [name for name, array in arrays.items() if len(array.shape) == 2 and array.is_numeric]
    name = chosen_array(arrays, key, _FEATURES, matrices, "features")
    if name not in matrices:
        raise InputError(
            f"The features are {arrays[name].description}. Give a row of numbers for each example."
        )
    # A class list beside features is about their labels, and not their columns.
    beside = {
        k: array for k, array in arrays.items() if not roles.has_role(roles.key_of(k), roles.CLASS_LIST)
    }
    return scores_in_arrays(beside | {name: arrays[name]}, tree, name)


def _in_grid(grid: Grid, tree: Hierarchy, key: str | None) -> Scores:
    if not grid.has_header:
        return scores_in_grid(grid, tree, key)
    grid.check_has_rows()
    identity, label = id_column(grid, tree), label_column(grid, tree)
    free = [n for n in grid.columns if n not in (identity, label)]
    lists = [grid.named(key)] if key else [n for n in free if grid.kind(n) == "lists"]
    if lists:
        used = roles.with_role(grid.keys, _FEATURES, lists) or lists
        if len(used) > 1:
            raise InputError(
                f"It is not clear which column holds the features: {some_of(grid.names[n] for n in used)}. "
                f"Name one after the file, as in {quoted('FILE:' + grid.names[used[0]])}."
            )
        matrix, names = grid.lists(used[0]), None
    else:
        used = [
            n for n in free if grid.kind(n) == "numbers" and not roles.has_role(grid.keys[n], _NOT_FEATURES)
        ]
        if not used:
            raise InputError(
                f"There are no features in the columns {some_of(grid.names, 10)}. Give a column of numbers "
                "for each feature, or one column of lists."
            )
        matrix, names = grid.matrix(used), tuple(grid.names[n] for n in used)

    unused = [grid.names[n] for n in sorted(set(free) - set(used)) if grid.names[n]]
    notes = (f"These columns are not used as features: {some_of(unused)}.",) * bool(unused and not lists)
    ids = ids_in_column(grid, identity)
    return replace(
        dense_scores(matrix.values, matrix.empty_rows),
        classes=names,
        ids=ids,
        labels=None if label is None else replace(labels_in_column(grid, label, tree), ids=ids),
        warnings=grid.warnings + grid.position_warnings * (ids is None) + notes,
    )
