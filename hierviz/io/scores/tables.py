"""Scores in a table: which layout it has, and which columns hold ids and labels."""

from dataclasses import replace

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, some_of
from hierviz.io.formats import roles
from hierviz.io.formats.cells import are_whole_numbers, number_in
from hierviz.io.formats.class_columns import class_columns, unknown_column_error
from hierviz.io.formats.grid import Grid, Matrix
from hierviz.io.formats.ids import id_column, ids_in_column
from hierviz.io.formats.label_values import labels_in_column
from hierviz.io.formats.naming import share_naming_nodes
from hierviz.io.labels import label_column
from hierviz.io.records import Scores
from hierviz.io.scores import top_k_tables
from hierviz.io.scores.arrays import dense_scores

_FEWEST_TELLING_VALUES = 3


def scores_in_grid(grid: Grid, tree: Hierarchy, key: str | None) -> Scores:
    """`key` chooses a column of lists, or among columns such as prob_cat and logit_cat."""
    grid.check_has_rows()
    scores = _with_header(grid, tree, key) if grid.has_header else _without_header(grid, tree)
    warnings = grid.warnings + grid.position_warnings * (scores.ids is None)
    return replace(scores, warnings=warnings + scores.warnings)


def _with_header(grid: Grid, tree: Hierarchy, key: str | None) -> Scores:
    if pair := top_k_tables.listed_pair(grid, tree, key):
        return _with_top_k_rows(top_k_tables.from_lists(grid, pair), grid, tree, list(pair))
    lists = [n for n in grid.columns if grid.kind(n) == "lists"]
    if named := [n for n in lists if _is_chosen(grid.names[n], key)]:
        return _from_lists(grid, tree, named)

    pairs = top_k_tables.numbered_pairs(grid, tree)
    paired = [column for pair in pairs for column in pair]
    if wide := class_columns(grid, tree, affix=key, taken=paired):
        scores = replace(_dense(grid.matrix(wide.columns)), classes=wide.classes, warnings=wide.warnings)
        taken = wide.columns + paired
        return _with_rows(scores, grid, tree, id_column(grid, tree, taken), label_column(grid, tree, taken))
    if pairs:
        return _with_top_k_rows(top_k_tables.from_numbered(grid, pairs), grid, tree, paired)
    if long := top_k_tables.from_long_table(grid, tree, key):
        return long
    # Under "embedding", they would be no scores.
    if unnamed := [
        n for n in lists if roles.has_role(grid.keys[n], roles.PREDICTION) or grid.keys[n] == "value"
    ]:
        return _from_lists(grid, tree, unnamed)
    raise _no_scores_error(grid, tree)


def _is_chosen(name: str, key: str | None) -> bool:
    return name == key or (key is None and roles.has_role(roles.key_of(name.rpartition(".")[2]), roles.SCORE))


def _from_lists(grid: Grid, tree: Hierarchy, columns: list[int]) -> Scores:
    if len(columns) > 1:
        raise top_k_tables.several_lists_error([grid.names[column] for column in columns])
    scores = _dense(grid.lists(columns[0]))
    return _with_rows(scores, grid, tree, id_column(grid, tree, columns), label_column(grid, tree, columns))


def _dense(matrix: Matrix) -> Scores:
    return dense_scores(matrix.values, matrix.empty_rows)


def _with_top_k_rows(scores: Scores, grid: Grid, tree: Hierarchy, taken: list[int]) -> Scores:
    has_best_score = any(n not in taken for n in roles.with_role(grid.keys, roles.SCORE))
    truth = top_k_tables.truth_column(grid, taken, has_best_score)
    return _with_rows(scores, grid, tree, id_column(grid, tree, taken), truth)


def _with_rows(
    scores: Scores, grid: Grid, tree: Hierarchy, identity: int | None, label: int | None
) -> Scores:
    ids = ids_in_column(grid, identity)
    labels = None if label is None else replace(labels_in_column(grid, label, tree), ids=ids)
    return replace(scores, ids=ids, labels=labels)


def _without_header(grid: Grid, tree: Hierarchy) -> Scores:
    """All numbers, but perhaps for ids in the first column."""
    has_ids = grid.kind(0) == "text" and not any(number_in(text) is not None for text in grid.sample(0))
    columns = list(grid.columns[has_ids:])
    if len(columns) < 2:
        raise _no_scores_error(grid, tree)
    has_fractions = not are_whole_numbers(grid.sample(columns[len(columns) // 2 - (len(columns) == 2)]))
    for column in (0, *columns[:2], columns[-1]):
        sample = grid.sample(column)
        if grid.kind(column) == "text":
            is_odd = column > 0 or share_naming_nodes(tree, sample) > 0.5
        else:
            is_odd = (
                has_fractions and len(set(sample)) >= _FEWEST_TELLING_VALUES and are_whole_numbers(sample)
            )
        if is_odd:
            raise InputError(
                f"The table has no header, and its {grid.title(column)} looks like ids or labels, and not "
                f"scores: {some_of(sample, 3)}. Add a header, such as 'id,label,cat,dog' or 'id,class,score'."
            )
    return _with_rows(_dense(grid.matrix(columns)), grid, tree, 0 if has_ids else None, None)


def _no_scores_error(grid: Grid, tree: Hierarchy) -> InputError:
    numeric = [n for n in grid.columns if grid.kind(n) == "numbers" and grid.names[n]]
    unknown = [n for n in numeric if not roles.is_column_word(grid.names[n])]
    if (
        len(unknown := [n for n in unknown if share_naming_nodes(tree, [grid.names[n]]) == 0])
        and len(numeric) > 1
    ):
        return unknown_column_error(grid, tree, unknown)
    found = f"the columns {some_of(grid.names, 10)}" if grid.has_header else "a single column of values"
    return InputError(
        f"There are no scores in {found}. Give a column for each class, a column of lists called 'scores', "
        "or the columns 'id', 'class' and 'score'."
    )
