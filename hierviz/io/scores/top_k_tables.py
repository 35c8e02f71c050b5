"""Tables that list the top classes of each example on its row."""

import re

import numpy as np

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, some_of
from hierviz.io.formats import roles
from hierviz.io.formats.cells import spread, whole_number_in
from hierviz.io.formats.naming import names_node
from hierviz.io.formats.table import Table
from hierviz.io.records import Scores
from hierviz.io.scores.top_k import listed_scores

_NUMBERED = re.compile(r"(\D*)(\d{1,4})(\D*)")
_NAME = (re.compile("(top|topk)?(names?|indices|ids)"), re.compile("(scientific|common)name|speciescode"))
_PREDICTED = (*roles.PREDICTION, re.compile("(top|topk)?(class|classes)"), *roles.CLASS, *_NAME)


def predicted_column(table: Table, tree: Hierarchy, keys: list[str], among: list[int]) -> int | None:
    """A column that says it is the prediction; of several, names are safer than numbers."""
    found = roles.with_role(keys, roles.PREDICTION, among) or roles.with_role(keys, _PREDICTED, among)
    # Beside a column of classes, "label" may be the truth.
    rivals = [n for n in found if not roles.has_role(keys[n], roles.LABEL)] or found
    texts = (n for n in rivals if table.kind(n) == "text")
    named = (n for n in texts if all(names_node(tree, text) for text in spread(table.sample(n))))
    return next(named, rivals[0] if rivals else None)


def assign_stated_pairs(table: Table, key: str | None) -> None:
    """Where the user has said which columns hold the classes."""
    classes = table.assign_stated("prediction") or table.assign_stated("ranks")[:1]
    found = table.with_role(roles.SCORE, "numbers", "lists") if key is None else [table.named(key)]
    scores = table.assign("score", found)
    if len(scores) != len(classes):
        raise InputError(
            f"The classes are in {counted(len(classes), 'column')}, and the scores in {len(scores)}. "
            "State one `score` for each `prediction`."
        )


def assign_lists(table: Table, tree: Hierarchy, key: str | None) -> bool:
    """Two columns of lists that stand together, as "classifications.classes" and ".scores" do."""
    parents = [name.rpartition(".")[0] for name in table.names]
    keys = [roles.key_of(name.rpartition(".")[2]) for name in table.names]
    lists = [n for n in table.columns if table.kind(n) == "lists"]
    candidates = table.stated("score") or roles.with_role(keys, roles.SCORE, lists)
    pairs = []
    for scores in [n for n in candidates if n in lists]:
        # SpeciesNet lists its detector's boxes too.
        if key in (parents[scores], table.names[scores]) or (key is None and parents[scores] != "detections"):
            beside = [n for n in lists if n in table.free and parents[n] == parents[scores]]
            classes = predicted_column(table, tree, keys, [n for n in beside if not _is_one_hot(table, n)])
            if classes is not None:
                pairs.append((classes, scores))
    if len(pairs) > 1:
        raise several_lists_error([table.names[scores] for _, scores in pairs])
    return bool(pairs and table.assign("prediction", pairs[0][:1]) and table.assign("score", pairs[0][1:]))


def several_lists_error(names: list[str]) -> InputError:
    return InputError(
        f"There are several lists of scores: {some_of(names)}. "
        f"Name one after the file, as in 'FILE:{names[0]}'."
    )


def _is_one_hot(table: Table, column: int) -> bool:
    items = {item for text in table.sample(column) for item in text.split("|")}
    return table.is_called(column, roles.LABEL) and items <= {"0", "1"}


def assign_numbered(table: Table, tree: Hierarchy) -> bool:
    """class_1 with score_1, class_2 with score_2, and so on."""
    series: dict[str, dict[int, int]] = {}
    keys = [""] * len(table.names)
    for column in table.free:
        if found := _NUMBERED.fullmatch(table.keys[column]):
            keys[column] = found[1] + found[3]
            series.setdefault(keys[column], {})[int(found[2])] = column
    firsts = [columns[min(columns)] for columns in series.values()]
    for first_scores in roles.with_role(keys, roles.SCORE, firsts):
        scores = series[keys[first_scores]]
        alike = [n for n in firsts if series[keys[n]].keys() == scores.keys()]
        alike = [n for n in alike if _could_be_ranked_classes(table, series[keys[n]])]
        if (first := predicted_column(table, tree, keys, alike)) is not None:
            table.assign("score", [scores[rank] for rank in sorted(scores)])
            return bool(table.assign("prediction", [series[keys[first]][rank] for rank in sorted(scores)]))
    return False


def _could_be_ranked_classes(table: Table, columns: dict[int, int]) -> bool:
    """Not more scores, as in pred_0 and pred_1, nor one-hot labels, as in label_0 and label_1."""
    first = columns[min(columns)]
    if table.kind(first) != "numbers":
        return table.kind(first) == "text"
    numbers = {whole_number_in(text) for text in table.sample(first)}
    return None not in numbers and not (0 in columns and numbers <= {0, 1})


def from_pairs(table: Table) -> Scores:
    classes, scores = table.roles["prediction"], table.roles["score"]
    if table.kind(scores[0]) == "lists":
        return listed_scores(table.cells(classes[0]), table.cells(scores[0]), table.place)
    names = np.stack([table.cells(column).astype(object) for column in classes], axis=1)
    return listed_scores(names, np.stack(list(map(table.numbers, scores)), axis=1), table.place)


def truth_columns(table: Table, *, is_top_one: bool) -> list[int]:
    """Beside one score and no column called prediction, "label" is what the model said."""
    is_clear = table.choices.is_stated("prediction") or roles.with_role(table.keys, roles.PREDICTION)
    return table.with_role(roles.TRUTH if is_top_one and not is_clear else roles.LABEL)
