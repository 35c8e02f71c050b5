"""Scores in a table: which layout it has, and which columns hold ids and labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, some_of
from hierviz.io.class_columns import ClassColumns, class_columns, unknown_column_error
from hierviz.io.formats import roles
from hierviz.io.formats.cells import are_whole_numbers, number_in
from hierviz.io.formats.ids import assign_ids, ids_in, possible_ids_in
from hierviz.io.formats.naming import mostly_name_nodes, names_node
from hierviz.io.formats.table import POSSIBLE_ID, Table
from hierviz.io.label_columns import labels_in, named_label_column
from hierviz.io.records import Scores
from hierviz.io.scores import top_k_tables
from hierviz.io.scores.arrays import dense_scores
from hierviz.io.scores.lineages import assign_lineages, from_lineages
from hierviz.io.scores.long_tables import assign_long, from_long_table

_FEWEST_TELLING_VALUES = 3


def scores_in_table(table: Table, tree: Hierarchy, key: str | None, has_class_list: bool) -> Scores:
    """`key` chooses a column of scores, or among columns such as prob_cat and logit_cat."""
    stated = table.choices.stated

    def may_be(*formats: str) -> bool:
        return stated.format in (None, *formats)

    if may_be("lineages") and not stated.prediction and assign_lineages(table):
        table.choices.settle("format", lambda: "lineages")
        if 0 in table.free and not table.has_header:
            table.roles["id"] = [0]
        _assign_rows(table, tree, table.with_role(roles.LABEL))
        return with_rows(from_lineages(table, tree), table, tree)
    if stated.prediction or stated.ranks:
        top_k_tables.assign_stated_pairs(table, key)
        return _top_k(table, tree)
    if not table.has_header:
        return scores_without_header(table, tree)
    if may_be("top-k", "fasttext") and top_k_tables.assign_lists(table, tree, key):
        return _top_k(table, tree)
    lists = [n for n in table.stated("score") or table.free if table.kind(n) == "lists" and may_be("lists")]
    if named := [n for n in lists if stated.score or _is_chosen(table.names[n], key)]:
        return _from_lists(table, tree, named)

    # Numbered pairs would be taken for a column for each class.
    is_paired = top_k_tables.assign_numbered(table, tree)
    may_be_wide = may_be("wide", "levels") and (not stated.score or len(stated.score) > 1)
    if may_be_wide and (wide := class_columns(table, tree, key, has_class_list=has_class_list)):
        return _wide(table, tree, wide)
    if may_be("top-k") and (is_paired or assign_long(table, tree, key)):
        return _top_k(table, tree)
    # Under "embedding", they would be no scores.
    if unnamed := [n for n in lists if table.is_called(n, roles.PREDICTION) or table.keys[n] == "value"]:
        return _from_lists(table, tree, unnamed)
    raise _no_scores_error(table, tree)


def _is_chosen(name: str, key: str | None) -> bool:
    return name == key or (key is None and roles.is_called(name.rpartition(".")[2], roles.SCORE))


def _assign_rows(table: Table, tree: Hierarchy, labels: Sequence[int | None]) -> None:
    """Before the scores are read, so that one pass through a large file serves."""
    assign_ids(table, tree)
    table.assign("label", [column for column in labels if column in table.free][:1])


def with_rows(scores: Scores, table: Table, tree: Hierarchy, wide: Sequence[int] = ()) -> Scores:
    """With the table's ids and labels. `wide` are the columns of scores, if there is one for each class."""
    unused = table.leave_out_unused(wide)
    if wide:
        table.assign("ignore", [n for n in unused if n not in table.roles.get(POSSIBLE_ID, ())])
    scores = replace(
        scores, ids=ids_in(table), possible_ids=possible_ids_in(table), labels=labels_in(table, tree)
    )
    if scores.ids is None:
        table.choices.notes += table.about_empty_rows()
    elif table.note_total(table.roles["id"][0]) and wide:
        *rows, last = table.numbers(wide[0])
        if np.isclose(last, np.nansum(rows), rtol=1e-3):
            failed = np.arange(len(scores)) == len(rows)
            return replace(scores, failed=failed if scores.failed is None else failed | scores.failed)
    return scores


def _top_k(table: Table, tree: Hierarchy) -> Scores:
    table.choices.settle("format", lambda: table.choices.settled.get("format", "top-k"))
    scores = table.roles.get("score", [])
    if len(scores) == 1 and table.kind(scores[0]) != "lists":
        return from_long_table(table, tree)
    if not scores or len(table.roles.get("prediction", ())) != len(scores):
        raise InputError("Top classes need columns of classes and of scores. State `prediction` and `score`.")
    truth = top_k_tables.truth_columns(table, is_top_one=bool(table.with_role(roles.SCORE)))
    _assign_rows(table, tree, truth)
    return with_rows(top_k_tables.from_pairs(table), table, tree)


def _from_lists(table: Table, tree: Hierarchy, columns: list[int]) -> Scores:
    if len(table.assign("score", columns)) > 1:
        raise top_k_tables.several_lists_error([table.names[column] for column in columns])
    table.choices.settle("format", lambda: "lists")
    _assign_rows(table, tree, [named_label_column(table, tree)])
    matrix = table.lists(columns[0])
    return with_rows(dense_scores(matrix.values, matrix.empty_rows), table, tree)


def _wide(table: Table, tree: Hierarchy, found: ClassColumns) -> Scores:
    table.choices.settle("format", lambda: "wide")
    # Top classes beside the scores say nothing new.
    listed = table.roles.pop("prediction", []) + table.roles.pop("score", [])
    for role in ("prediction", "score"):
        table.choices.settled.pop(role, None)
    # The role is only lent, so that no column of scores is taken for ids or labels.
    table.roles["score"] = found.columns + listed
    _assign_rows(table, tree, [named_label_column(table, tree)])
    del table.roles["score"]
    matrix = table.matrix(found.columns)
    scores = replace(dense_scores(matrix.values, matrix.empty_rows), classes=found.classes)
    return with_rows(scores, table, tree, found.columns)


def scores_without_header(table: Table, tree: Hierarchy) -> Scores:
    """All numbers, but perhaps for ids in the first column."""
    starts_with_words = table.kind(0) == "text" and all(number_in(text) is None for text in table.sample(0))
    if starts_with_words and 0 in table.free:
        table.roles["id"] = [] if table.choices.is_stated("id") else [0]
    columns = table.stated("score") or table.free
    if len(columns) < 2:
        raise _no_scores_error(table, tree)
    if not table.choices.is_stated("id", "label"):
        _check_are_all_scores(table, tree, columns)
    return _wide(table, tree, ClassColumns(columns, None))


def _check_are_all_scores(table: Table, tree: Hierarchy, columns: list[int]) -> None:
    """Ids and labels stand at either end, so a column in the middle shows what scores look like."""
    middle = columns[0] if len(columns) == 2 else columns[len(columns) // 2]
    has_fractions = not are_whole_numbers(table.sample(middle))
    for column in [*table.roles.get("id", ()), *columns[:2], columns[-1]]:
        sample = table.sample(column)
        if table.kind(column) == "text":
            is_odd = column > 0 or mostly_name_nodes(tree, sample)
        else:
            is_odd = (
                has_fractions and len(set(sample)) >= _FEWEST_TELLING_VALUES and are_whole_numbers(sample)
            )
        if is_odd:
            raise InputError(
                f"The table has no header, and its {table.title(column)} looks like ids or labels, and not "
                f"scores: {some_of(sample, 3)}. Add a header, such as 'id,label,cat,dog' or "
                "'id,class,score', or state the columns' roles by their numbers."
            )


def _no_scores_error(table: Table, tree: Hierarchy) -> InputError:
    numeric = [n for n in table.columns if table.kind(n) == "numbers" and table.names[n]]
    unknown = [
        n
        for n in numeric
        if not roles.is_column_word(table.names[n]) and not names_node(tree, table.names[n])
    ]
    if unknown and len(numeric) > 1:
        return unknown_column_error(table, tree, unknown)
    found = f"the columns {some_of(table.names, 10)}" if table.has_header else "a single column of values"
    return InputError(
        f"There are no scores in {found}. Give a column for each class, a column of lists called 'scores', "
        "or the columns 'id', 'class' and 'score', or state which hold the `prediction` and the `score`."
    )
