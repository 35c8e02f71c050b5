"""Features: a row of numbers for each example, in any file that scores can be in. Columns name no nodes."""

import re
from dataclasses import replace

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted, some_of
from hierviz.io.formats import roles
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.ids import assign_ids
from hierviz.io.formats.sources import Part, chosen_array, read_shards
from hierviz.io.formats.stored import Arrays
from hierviz.io.formats.table import Table
from hierviz.io.label_columns import named_label_column
from hierviz.io.records import Scores
from hierviz.io.scores.arrays import dense_scores, with_rows_beside
from hierviz.io.scores.loading import with_origin
from hierviz.io.scores.shards import joined_scores
from hierviz.io.scores.tables import scores_without_header, with_rows

_FEATURES = (re.compile("(feat|feature|emb|embed|embedding|vector)s?|x"),)
# A second form of the label among the features would give a head that looks perfect.
_NOT_FEATURES = roles.ID + roles.ROW_NUMBER + roles.UNNAMED + roles.LABEL + roles.CLASS + roles.PREDICTION


def load_features(source: object, tree: Hierarchy) -> Scores:
    """From an array, a DataFrame, a file, or a folder or glob of shards. `classes` has a table's header."""
    return joined_scores(read_shards(source, tree, lambda part: _read(part, tree)))


def _read(part: Part, tree: Hierarchy) -> Scores:
    content, choices = part.arranged(_FEATURES, lambda sheet: sheet.streamed(tree))
    if not isinstance(content, Table):
        features = _in_arrays(content, tree, part.key_for("score"), choices)
    elif content.has_header:
        features = _in_table(content, tree, part.key)
    else:
        features = scores_without_header(content, tree)
    return with_origin(features, part.path, choices)


def _in_arrays(arrays: Arrays, tree: Hierarchy, key: str | None, choices: Choices) -> Scores:
    matrices = [name for name, array in arrays.items() if array.is_matrix]
    name = chosen_array(arrays, key, _FEATURES, matrices, "features", choices)
    if name not in matrices:
        raise InputError(
            f"The features are {arrays[name].description}. Give a row of numbers for each example."
        )
    return with_rows_beside(dense_scores(arrays[name]), arrays, name, tree, choices)


def _in_table(table: Table, tree: Hierarchy, key: str | None) -> Scores:
    assign_ids(table, tree)
    table.assign_one("label", lambda: named_label_column(table, tree))
    lists = [table.named(key)] if key else [n for n in table.free if table.kind(n) == "lists"]
    lists = roles.with_role(table.keys, _FEATURES, lists) or lists
    if len(lists) > 1:
        raise InputError(
            f"It is not clear which column holds the features: {some_of(table.names[n] for n in lists)}. "
            f"Name one after the file, as in {quoted('FILE:' + table.names[lists[0]])}."
        )
    numeric = (n for n in table.free if table.kind(n) == "numbers")
    used = table.stated("score") or lists or [n for n in numeric if not table.is_called(n, _NOT_FEATURES)]
    if not used:
        raise InputError(
            f"There are no features in the columns {some_of(table.names, 10)}. Give a column of numbers "
            "for each feature, or one column of lists."
        )
    if table.kind(used[0]) == "lists":
        matrix, names = table.lists(table.assign("score", used)[0]), None
    else:
        if unused := [table.names[n] for n in sorted(set(table.free).difference(used)) if table.names[n]]:
            table.choices.notes.append(f"These columns are not used as features: {some_of(unused)}.")
        matrix, names = table.matrix(used), tuple(table.names[n] for n in used)
    features = replace(dense_scores(matrix.values, matrix.empty_rows), classes=names)
    return with_rows(features, table, tree, used)
