"""The table of examples."""

from dataclasses import replace

import pandas as pd

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted, some_of
from hierviz.io.formats import roles
from hierviz.io.formats.documents import Document
from hierviz.io.formats.grid import Grid
from hierviz.io.formats.ids import id_column, ids_in_column
from hierviz.io.formats.label_values import labels_in_column
from hierviz.io.formats.naming import share_naming_nodes
from hierviz.io.formats.sheets import Sheet
from hierviz.io.formats.sources import Part, all_or_none, as_sources, read_parts
from hierviz.io.formats.stored import Arrays
from hierviz.io.labels import joined_labels, label_column
from hierviz.io.records import Examples
from hierviz.io.tables import first_row_is_header

_ANY_COLUMN = roles.ID + roles.FILE + roles.TEXT + roles.LABEL


def load_examples(source: object, tree: Hierarchy) -> Examples:
    """A row for each example, from a DataFrame, a dict of columns, a list of dicts, or files."""
    if isinstance(source, Examples):
        return source
    parts = read_parts(as_sources(source), lambda part: _from_grid(_grid_of(part), tree))
    first_name, first = parts[0]
    for name, examples in parts:
        if different := set(first.table.columns).symmetric_difference(examples.table.columns):
            raise InputError(
                f"{first_name} and {name} have different columns: {some_of(sorted(different))}. "
                "Save every shard the same way."
            )
    labelled = all_or_none([(name, examples.labels) for name, examples in parts], "labels")
    table = pd.concat([examples.table for _, examples in parts], ignore_index=True)
    return Examples(table, joined_labels(labelled) if labelled else None)


def _grid_of(part: Part) -> Grid:
    content = part.content
    if isinstance(content, Document):
        content = content.arranged(_ANY_COLUMN, part.key)
    if isinstance(content, Sheet):
        first = content.start.rows[0]
        if first_row_is_header(content.start) is False and not any(map(roles.is_column_word, first)):
            raise InputError(f"The first row, {some_of(first, 3)}, is no header. Add one, such as 'id,text'.")
        return content.grid(header=True)
    return content if isinstance(content, Grid) else _grid_of_arrays(content)


def _grid_of_arrays(arrays: Arrays) -> Grid:
    columns = {name: array for name, array in arrays.items() if name and len(array.shape) == 1}
    if len({array.shape for array in columns.values()}) != 1:
        raise InputError("The examples are no table. Give named columns of one length, such as id and text.")
    return Grid(list(columns), [array.whole() for array in columns.values()])


def _from_grid(grid: Grid, tree: Hierarchy) -> Examples:
    grid.check_has_rows()
    label = label_column(grid, tree)
    taken = [] if label is None else [label]
    identity = id_column(grid, tree, taken)
    ids = ids_in_column(grid, identity)
    free = [n for n in grid.columns if n not in taken and grid.kind(n) in ("numbers", "text")]
    free = [n for n in free if not roles.has_role(grid.keys[n], roles.UNNAMED)]
    files = [n for n in roles.with_role(grid.keys, roles.FILE, free) if grid.kind(n) == "text"]
    files = [n for n in files if share_naming_nodes(tree, grid.sample(n)) < 0.5]
    special = {"text": roles.with_role(grid.keys, roles.TEXT, free)[:1], "image": files[:1]}

    table = {} if ids is None else {"id": list(ids)}
    table |= {name: grid.texts(column) for name, columns in special.items() for column in columns}
    for column in free:
        if column in (identity, *special["text"], *special["image"]):
            continue
        if (name := grid.names[column]) in table:
            raise InputError(f"Several columns are called {quoted(name)}. Give each its own name.")
        table[name] = grid.texts(column)
    labels = None
    if label is not None:
        labels = replace(labels_in_column(grid, label, tree), ids=ids, warnings=grid.warnings)
    return Examples(pd.DataFrame(table, index=pd.RangeIndex(len(grid)), dtype=str), labels)
