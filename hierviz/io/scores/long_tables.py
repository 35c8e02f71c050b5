"""Tables with a row for each listed class of each example, or for each example's best class."""

import re
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hierviz.core.arrays import Indices
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.lookup import is_no_taxon
from hierviz.errors import InputError
from hierviz.io.formats import roles
from hierviz.io.formats.cells import are_whole_numbers, texts_of
from hierviz.io.formats.ids import assign_ids, ids_in
from hierviz.io.formats.naming import mostly_name_nodes, names_node, node_named
from hierviz.io.formats.stored import objects
from hierviz.io.formats.table import SAMPLE_ROWS, Table
from hierviz.io.label_columns import is_unique, labels_in
from hierviz.io.label_values import paths_in
from hierviz.io.records import Labels, Scores
from hierviz.io.scores.top_k import NO_ANSWER, sparse_scores
from hierviz.io.scores.top_k_tables import predicted_column, several_lists_error, truth_columns

_EMPTY_RANKS = re.compile(r"(; ?\w{0,4}__)+;?$")
_SEGMENT = (re.compile("(start|begin)(time)?(s|sec|seconds)?"),)


def assign_long(table: Table, tree: Hierarchy, key: str | None) -> bool:
    named = table.with_role(roles.SCORE, "numbers") if key is None else [table.named(key)]
    scores, ranks = table.stated("score") or named, _rank_columns(table)
    classes = [] if ranks else _class_column(table, tree, scores)
    if not (ranks or classes):
        return False
    scores = scores or _score_column(table, tree, classes)
    if not scores:
        return False
    if len(table.assign("score", scores)) > 1:
        raise several_lists_error([table.names[column] for column in scores])
    return bool(table.assign("ranks", ranks) if ranks else table.assign("prediction", classes))


def _rank_columns(table: Table) -> list[int]:
    """As in BioCLIP's tables. Beside one other rank, "class" may mean the predicted class."""
    words = {n: roles.rank_word(table.words[n]) for n in table.free if table.kind(n) != "numbers"}
    ranks = [n for rank in roles.RANKS for n, word in words.items() if word == rank]
    is_lineage = len({words[n] for n in ranks} - {"class"}) > 1
    return ranks if is_lineage and not table.with_role(roles.PREDICTION) else []


def _class_column(table: Table, tree: Hierarchy, scores: list[int]) -> list[int]:
    free = [n for n in table.free if n not in scores]
    naming = [n for n in free if table.kind(n) == "text" and mostly_name_nodes(tree, table.sample(n))]
    naming = [n for n in naming if not table.is_called(n, roles.LABEL)]
    named = predicted_column(table, tree, table.keys, free)
    column = naming[0] if named is None and len(naming) == 1 else named
    if column is None:
        return []
    if table.keys[column].startswith("pred") or table.is_called(column, roles.PREDICTION):
        return [column]
    taken = f"The predicted classes were read from {table.title(column)}"
    if named is None:
        table.choices.guess(f"{taken}, whose name doesn't say so.", "prediction")
    ours = [node_named(tree, text) for text in table.top(column, SAMPLE_ROWS)]
    for other in naming:
        theirs = (node_named(tree, text) or 0 for text in table.top(other, SAMPLE_ROWS))
        if any(node and rival not in tree.lineage(node) for node, rival in zip(ours, theirs, strict=True)):
            table.choices.guess(f"{taken}, and may be in {table.title(other)}.", "prediction")
    return [column]


def _score_column(table: Table, tree: Hierarchy, classes: list[int]) -> list[int]:
    """Where none is simply called score. Seurat has predicted.celltype and predicted.celltype.score."""
    numeric = [n for n in table.free if table.kind(n) == "numbers" and not names_node(tree, table.names[n])]
    start = table.keys[classes[0]] if classes else ""
    if paired := [n for n in numeric if roles.has_role(table.keys[n].removeprefix(start), roles.SCORE)]:
        return paired
    fractions = [n for n in numeric if not are_whole_numbers(table.sample(n))]
    if len(fractions) != 1:
        return []
    doubt = f"The scores were read from {table.title(fractions[0])}, whose name doesn't say so."
    table.choices.guess(doubt, "score")
    return fractions


def _assign_example_ids(table: Table, tree: Hierarchy) -> None:
    """A long table that is taken for a row for each example would count each of its classes as a guess."""
    if assign_ids(table, tree) or table.choices.is_stated("id"):
        return
    repeating = [n for n in (*table.with_role(_SEGMENT), 0) if n in table.free and not is_unique(table, n)]
    if not repeating or table.is_called(repeating[0], roles.LABEL):
        return
    title = table.title(repeating[0])
    if not table.is_called(repeating[0], _SEGMENT):
        raise InputError(
            f"The {title} has repeated values, as the ids in a long table do. Call the column that tells the "
            "examples apart 'id', or state it as the `id`."
        )
    table.assign("id", repeating[:1])
    table.choices.guess(f"Rows that are alike in {title} were read as one example, and may be several.", "id")


def from_long_table(table: Table, tree: Hierarchy) -> Scores:
    _assign_example_ids(table, tree)
    values, ids = table.numbers(table.roles["score"][0]), ids_in(table)
    rows = np.arange(len(table)) if ids is None else pd.factorize(objects(ids))[0]
    firsts = np.unique(rows, return_index=True)[1]
    scores = sparse_scores(rows, _classes(table, tree), values, len(firsts), table.place)
    scores = replace(scores, ids=None if ids is None else tuple(objects(ids)[firsts]))
    for column in table.with_role(_SEGMENT):
        if len(set(zip(rows.tolist(), table.texts(column), strict=True))) > len(firsts):
            table.choices.guess(
                f"Rows that differ in {table.title(column)} were taken for one example, and may be several. "
                "For that, state both columns as the `id`.",
                "id",
            )
    truth = table.assign("label", truth_columns(table, is_top_one=len(firsts) == len(table))[:1])
    by_row = labels_in(table, tree)
    labels = None if by_row is None else _one_for_each_example(by_row, rows, firsts)
    if truth and labels is None:
        if table.choices.is_stated("label") or table.is_called(truth[0], roles.TRUTH):
            raise InputError(
                f"The {table.title(truth[0])} differs among the rows of one example. Give each one label."
            )
        table.assign_stated("label")
    table.leave_out_unused()
    if ids is None:
        table.choices.notes += table.about_empty_rows()
    return replace(scores, labels=None if labels is None else replace(labels, ids=scores.ids))


def _classes(table: Table, tree: Hierarchy) -> NDArray[Any]:
    @cache
    def at_finest_rank(path: str) -> str:
        steps = path.split(" > ")
        node = (
            tree.lookup.walk(steps)[-1]
            or node_named(tree, " ".join(steps[-2:]))
            or node_named(tree, steps[-1])
        )
        return tree.ids[node] if node else path

    if "ranks" in table.roles:
        texts = list(map(at_finest_rank, paths_in(table, table.roles["ranks"])))
    else:
        texts = texts_of(table.cells(table.roles["prediction"][0]))
    silent = {text for text in set(texts) if is_no_taxon(text) and not names_node(tree, text)}
    meant = {text: NO_ANSWER if text in silent else _EMPTY_RANKS.sub("", text) for text in set(texts)}
    return objects(list(map(meant.__getitem__, texts)))


def _one_for_each_example(labels: Labels, rows: Indices, firsts: Indices) -> Labels | None:
    """None if the rows of some example disagree. A label may stand on any one of them."""
    given = np.arange(len(rows)) if labels.missing is None else np.flatnonzero(~labels.missing)
    chosen = firsts.copy()
    chosen[rows[given]] = given
    if (labels.values[chosen][rows[given]] != labels.values[given]).any():
        return None
    missing = None if labels.missing is None or not labels.missing[chosen].any() else labels.missing[chosen]
    return replace(labels, values=labels.values[chosen], missing=missing)
