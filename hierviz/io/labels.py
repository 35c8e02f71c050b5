"""Labels from a list, an array or a file."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted, some_of
from hierviz.io.formats import roles
from hierviz.io.formats.cells import are_whole_numbers, whole_number_in
from hierviz.io.formats.class_columns import ClassColumns, class_columns
from hierviz.io.formats.documents import Document
from hierviz.io.formats.grid import Grid
from hierviz.io.formats.headers import grid_of_names, table_of_names
from hierviz.io.formats.ids import id_column, ids_beside, ids_in_column, joined_ids
from hierviz.io.formats.label_values import labels_in_array, labels_in_column, one_hot_labels
from hierviz.io.formats.naming import node_named, share_naming_nodes, spread
from hierviz.io.formats.sheets import Sheet
from hierviz.io.formats.sources import Part, as_sources, chosen_array, read_parts
from hierviz.io.formats.stored import Arrays, objects
from hierviz.io.records import Labels


def load_labels(source: object, tree: Hierarchy, *, column: str | None = None) -> Labels:
    """Labels from a list, an array, a tensor, a Series, a DataFrame, a dict by id, or files.

    `column` names the column or array, as "FILE:NAME" does. Text in Python, JSON and Parquet stays text;
    in a text file or a workbook, a column of whole numbers becomes integers.
    """
    if isinstance(source, Labels):
        return source
    return joined_labels(read_parts(as_sources(source), lambda part: _read(part, tree, column or part.key)))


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
    )


def _form_of(labels: Labels) -> str:
    if labels.one_hot_width is not None:
        return f"one-hot rows of {labels.one_hot_width:,}"
    return "text" if labels.values.dtype == object else "integers"


def _read(part: Part, tree: Hierarchy, key: str | None) -> Labels:
    content = part.content
    if isinstance(content, Document):
        content = content.arranged(roles.LABEL, key)
    if isinstance(content, Sheet):
        sheet, table = content, content.with_empty_cells(table_of_names(content, tree))
        content = grid_of_names(table, tree)
        content.position_warnings = sheet.about_empty_rows(table)
    if not isinstance(content, Grid):
        return _from_arrays(content, tree, key)
    content.check_has_rows()
    labels = _from_grid(content, tree, key)
    warnings = content.warnings + content.position_warnings * (labels.ids is None)
    return replace(labels, warnings=warnings + labels.warnings)


def _from_arrays(arrays: Arrays, tree: Hierarchy, key: str | None) -> Labels:
    others = roles.ID + roles.FILE + roles.ROW_NUMBER + roles.PREDICTION + roles.SCORE + roles.CLASS_LIST
    fitting = [
        name
        for name, array in arrays.items()
        if roles.has_role(roles.key_of(name), roles.LABEL)
        or (len(array.shape) == 1 and not roles.has_role(roles.key_of(name), others))
    ]
    telling = [name for name in fitting if not roles.has_role(roles.key_of(name), others)]
    name = chosen_array(arrays, key, roles.LABEL, telling or fitting, "labels")
    return replace(labels_in_array(arrays[name], tree), ids=ids_beside(arrays, name))


def _from_grid(grid: Grid, tree: Hierarchy, key: str | None) -> Labels:
    column = grid.named(key) if key is not None else label_column(grid, tree)
    if column is None and (one_hot := _one_hot_columns(grid, tree)):
        labels = one_hot_labels(grid.matrix(one_hot.columns).values, grid.place)
        if one_hot.classes is not None:
            labels = Labels(objects(one_hot.classes)[labels.values], labels.missing)
        return replace(labels, ids=ids_in_column(grid, _id_column(grid, tree, one_hot.columns)))
    warnings: tuple[str, ...] = ()
    if column is None:
        column = _likeliest_column(grid, tree)
    if key is None and len(grid.columns) > 2 and not roles.has_role(grid.keys[column], roles.LABEL):
        warnings = (f"The labels were read from {grid.title(column)}.",)
    ids = ids_in_column(grid, _id_column(grid, tree, [column]))
    return replace(labels_in_column(grid, column, tree), ids=ids, warnings=warnings)


def label_column(grid: Grid, tree: Hierarchy, taken: Collection[int] = ()) -> int | None:
    """The column that is called label or the like. One called class or species must also look the part."""
    free = sorted(set(grid.columns).difference(taken))
    if named := roles.with_role(grid.keys, roles.LABEL, free):
        return named[0]
    possible = roles.with_role(grid.keys, roles.CLASS, free)
    # "class" is also a rank, so a column of leaves goes first.
    if shares := {n: share for n in possible if (share := _share_of_leaves(grid, n, tree)) > 0.5}:
        return max(shares, key=shares.__getitem__)
    return next(
        (n for n in possible if grid.kind(n) == "numbers" and are_whole_numbers(grid.sample(n))), None
    )


def _share_of_leaves(grid: Grid, column: int, tree: Hierarchy) -> float:
    if grid.kind(column) != "text":
        return 0
    nodes = [node_named(tree, text) for text in spread(grid.sample(column))]
    return sum(node is not None and bool(tree.is_class[node]) for node in nodes) / len(nodes)


def _one_hot_columns(grid: Grid, tree: Hierarchy) -> ClassColumns | None:
    found: ClassColumns | None = ClassColumns([n for n in grid.columns if grid.kind(n) == "numbers"], None)
    if grid.has_header:
        found = class_columns(grid, tree)
    if found is None or len(found.columns) < 2:
        return None
    return found if all(whole_number_in(t) in (0, 1) for n in found.columns for t in grid.sample(n)) else None


def _likeliest_column(grid: Grid, tree: Hierarchy) -> int:
    """Where no name says which column it is: the only one that is left, or that names classes."""
    ids = id_column(grid, tree)
    others = roles.PREDICTION + roles.SCORE + roles.UNNAMED * grid.has_header
    free = [n for n in grid.columns if n != ids and not roles.has_role(grid.keys[n], others)]
    texts = [n for n in free if grid.kind(n) == "text"]
    candidates = (
        [n for n in texts if _share_of_leaves(grid, n, tree) > 0.5]
        or [n for n in free if roles.has_role(grid.keys[n], roles.CLASS) and n not in texts]
        or [n for n in texts if share_naming_nodes(tree, grid.sample(n)) > 0.5]
        or free
    )
    if len(candidates) == len(grid.columns) == 2:
        # The other one is then the id, as in "img1.jpg 3".
        numeric = [n for n in candidates if n not in texts]
        candidates = numeric if len(numeric) == 1 else [1] if _is_unique(grid, 0) else candidates
    if len(candidates) == 1:
        return candidates[0]
    if len(grid.columns) == 1 and ids is None:
        return 0
    among = some_of((grid.names[n] for n in candidates or grid.columns), 10)
    raise InputError(
        f"It is not clear which column holds the labels{f': {among}' if grid.has_header else ''}. "
        + ("Call it 'label'." if grid.has_header else f"Add a header, such as {quoted('id,label')}.")
    )


def _id_column(grid: Grid, tree: Hierarchy, taken: Collection[int]) -> int | None:
    if grid.has_header:
        return id_column(grid, tree, taken)
    others = sorted(set(grid.columns).difference(taken))
    return others[0] if len(others) == 1 and _is_unique(grid, others[0]) else None


def _is_unique(grid: Grid, column: int) -> bool:
    return len(set(grid.texts(column))) == len(grid)
