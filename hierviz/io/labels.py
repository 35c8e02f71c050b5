"""Labels from a list, an array or a file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.lookup import FASTTEXT_LABEL
from hierviz.core.reading import common_reading
from hierviz.errors import InputError
from hierviz.io.class_columns import ClassColumns, class_columns
from hierviz.io.formats import roles
from hierviz.io.formats.cells import whole_number_in
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.ids import (
    assign_ids,
    ids_beside,
    ids_in,
    joined_ids,
    joined_possible_ids,
    possible_ids_in,
)
from hierviz.io.formats.name_lists import table_of_names
from hierviz.io.formats.sources import Part, chosen_array, leave_out_unused_arrays, read_shards
from hierviz.io.formats.stored import Arrays, objects
from hierviz.io.formats.table import Table
from hierviz.io.label_columns import is_unique, labels_in, likeliest_label_column, named_label_column
from hierviz.io.label_values import labels_in_array, one_hot_labels
from hierviz.io.records import Labels, with_reading


def load_labels(source: object, tree: Hierarchy) -> Labels:
    """Labels from a list, an array, a tensor, a Series, a DataFrame, a dict by id, or files.

    Text in Python, JSON and Parquet stays text; in a text file or a workbook, a column of whole numbers
    becomes integers.
    """
    if isinstance(source, Labels):
        return source
    return joined_labels(read_shards(source, tree, lambda part: _read(part, tree)))


def joined_labels(parts: Sequence[tuple[str, Labels]]) -> Labels:
    """The labels of several shards, one after another."""
    shards = [labels for _, labels in parts]
    if len(shards) == 1:
        return shards[0]
    missing = [np.zeros(len(s), dtype=bool) if s.missing is None else s.missing for s in shards]
    filled = [part for part, flags in zip(parts, missing, strict=True) if not flags.all()] or parts
    first_name, first = filled[0]
    for name, labels in filled:
        if _form_of(labels) != _form_of(first):
            raise InputError(
                f"The labels in {first_name} are {_form_of(first)}, but those in {name} are "
                f"{_form_of(labels)}. Save every shard the same way, or all labels in one file."
            )
    values, flags = np.concatenate([shard.values for shard in shards]), np.concatenate(missing)
    values[flags] = "" if first.values.dtype == object else 0
    return Labels(
        values.astype(first.values.dtype),
        flags if flags.any() else None,
        joined_ids([(name, labels.ids) for name, labels in parts]),
        first.one_hot_width,
        tuple(dict.fromkeys(warning for shard in shards for warning in shard.warnings)),
        common_reading([shard.reading for shard in shards]),
        joined_possible_ids([shard.possible_ids for shard in shards]),
    )


def _form_of(labels: Labels) -> str:
    if labels.one_hot_width is not None:
        return f"one-hot rows of {labels.one_hot_width:,}"
    return "text" if labels.values.dtype == object else "integers"


def _read(part: Part, tree: Hierarchy) -> Labels:
    named = part.choices.stated.label or [None]
    part = replace(
        part, key=part.key or (named[0] if isinstance(named[0], str) and len(named) == 1 else None)
    )
    content, choices = part.arranged(roles.LABEL, lambda sheet: table_of_names(sheet, tree, roles.ANSWER))
    if not isinstance(content, Table):
        return with_reading(_from_arrays(content, tree, part.key, choices), choices)
    labels = _from_table(content, tree, part.key)
    if labels.ids is None:
        choices.notes += content.about_empty_rows()
    return with_reading(labels, choices)


def _from_arrays(arrays: Arrays, tree: Hierarchy, key: str | None, choices: Choices) -> Labels:
    others = roles.ID + roles.FILE + roles.ROW_NUMBER + roles.PREDICTION + roles.SCORE + roles.CLASS_LIST
    fitting = [
        name
        for name, array in arrays.items()
        if roles.is_called(name, roles.LABEL) or (len(array.shape) == 1 and not roles.is_called(name, others))
    ]
    telling = [name for name in fitting if not roles.is_called(name, others)]
    name = chosen_array(arrays, key, roles.LABEL, telling or fitting, "labels", choices)
    labels = replace(
        labels_in_array(arrays[name], tree, choices.stated), ids=ids_beside(arrays, name, choices)
    )
    leave_out_unused_arrays(arrays, choices)
    return labels


def _from_table(table: Table, tree: Hierarchy, key: str | None) -> Labels:
    if key is not None:
        table.choices.stated = replace(table.choices.stated, label=(key,))
    named = None if table.choices.is_stated("label") else named_label_column(table, tree)
    columns = table.assign("label", [] if named is None else [named])
    one_hot = None if columns else _one_hot_columns(table, tree)
    if one_hot:
        return _one_hot(table, one_hot, tree)
    assign_ids(table, tree)
    if not table.roles["label"] and not table.assign("label", [likeliest_label_column(table, tree)]):
        raise InputError("No column is stated to hold the labels. State one as `label`.")
    assign_unnamed_ids(table, table.free)
    labels = labels_in(table, tree, only_named_rivals=False)
    assert labels is not None
    table.leave_out_unused()
    return replace(labels, possible_ids=possible_ids_in(table))


def assign_unnamed_ids(table: Table, others: list[int]) -> None:
    """With no header, the ids are in the one other column, if they all differ."""
    if table.has_header or len(others) != 1:
        return
    if not table.top(table.roles["label"][0] if table.roles["label"] else 0, 1)[0].startswith(FASTTEXT_LABEL):
        table.assign("id", others if is_unique(table, others[0]) else [])
    elif second := [
        row for row, text in enumerate(table.texts(others[0])) if text.startswith(FASTTEXT_LABEL)
    ]:
        raise InputError(f"There are two labels in {table.place(second[0])}. Each example has one label.")


def _one_hot_columns(table: Table, tree: Hierarchy) -> ClassColumns | None:
    numeric = [n for n in table.free if table.kind(n) == "numbers"]
    flags = [n for n in numeric if all(whole_number_in(text) in (0, 1) for text in table.sample(n))]
    if len(flags) < 2:
        return None
    found = class_columns(table, tree) if table.has_header else ClassColumns(numeric, None)
    return found if found and set(found.columns).issubset(flags) else None


def _one_hot(table: Table, found: ClassColumns, tree: Hierarchy) -> Labels:
    table.roles["score"] = found.columns
    assign_ids(table, tree)
    assign_unnamed_ids(table, table.free)
    table.assign("ignore", table.leave_out_unused())
    labels = one_hot_labels(table.matrix(found.columns).values, table.place)
    if found.classes is not None:
        labels = Labels(objects(found.classes)[labels.values], labels.missing)
    return replace(labels, ids=ids_in(table))
