"""The table of examples."""

import pandas as pd

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.reading import common_reading
from hierviz.errors import InputError, choose, some_of
from hierviz.io.formats import roles
from hierviz.io.formats.arranging import holds_only_columns
from hierviz.io.formats.cells import mostly
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.documents import Document
from hierviz.io.formats.ids import assign_ids, ids_in, joined_possible_ids, possible_ids_in
from hierviz.io.formats.naming import mostly_name_nodes
from hierviz.io.formats.sources import Part, all_or_none, read_shards
from hierviz.io.formats.stored import Arrays
from hierviz.io.formats.table import Table, repeated_name_error
from hierviz.io.formats.text_tables import SKIPPED_HEADER
from hierviz.io.label_columns import labels_in, named_label_column
from hierviz.io.labels import joined_labels
from hierviz.io.records import Examples, joined_warnings, with_reading
from hierviz.notes import as_notes

_USUAL_COLUMNS = roles.ID + roles.FILE + roles.TEXT + roles.LABEL
CONTENT_COLUMNS = ("id", "text", "image")
"""They say what an example is, and so never divide the examples into groups."""
_RENAMED = "renamed"


def load_examples(source: object, tree: Hierarchy) -> Examples:
    """A row for each example, from a DataFrame, a dict of columns, a list of dicts, or files."""
    if isinstance(source, Examples):
        return source
    parts = read_shards(source, tree, lambda part: _read(part, tree))
    table = joined_shards([(name, examples.table) for name, examples in parts])
    labelled = all_or_none([(name, examples.labels) for name, examples in parts], "labels")
    warnings = joined_warnings(examples for _, examples in parts)
    reading = common_reading([examples.reading for _, examples in parts])
    possible_ids = joined_possible_ids([examples.possible_ids for _, examples in parts])
    return Examples(table, joined_labels(labelled) if labelled else None, warnings, reading, possible_ids)


def column_of(table: pd.DataFrame, name: str) -> pd.Series:
    """Also by the file's own name, where a column such as "clip_id" became `id`, `text` or `image`."""
    renamed = {header: table[role] for header, role in table.attrs.get(_RENAMED, {}).items() if role in table}
    return choose(renamed | dict(table), name, "column")


def column_names(table: pd.DataFrame) -> list[str]:
    """What `column_of` takes, as the file has them, but for columns that are called id, text or image."""
    names = dict.fromkeys([*table.columns, *table.attrs.get(_RENAMED, {})])
    return [name for name in names if name not in CONTENT_COLUMNS]


def joined_shards(shards: list[tuple[str, pd.DataFrame]]) -> pd.DataFrame:
    first_name, first = shards[0]
    for name, table in shards:
        if different := set(first.columns).symmetric_difference(table.columns):
            raise InputError(
                f"{first_name} and {name} have different columns: {some_of(sorted(different))}. "
                "Save every shard the same way."
            )
    return pd.concat([table for _, table in shards], ignore_index=True)


def _read(part: Part, tree: Hierarchy) -> Examples:
    table, choices = table_with_header(part, tree, "Add one, such as 'id,text'.")
    return with_reading(_from_table(table, tree), choices)


def table_with_header(part: Part, tree: Hierarchy, cure: str) -> tuple[Table, Choices]:
    role = _USUAL_COLUMNS
    if part.path is None and isinstance(part.content, Document) and holds_only_columns(part.content.value):
        role = roles.ANY
    content, choices = part.arranged(role, lambda sheet: sheet.table(tree))
    table = content if isinstance(content, Table) else _table_of_arrays(content, choices)
    if not table.has_header and not choices.is_stated("header"):
        raise InputError(f"The first row, {some_of(table.first_row(), 3)}, is no header. {cure}")
    # Here a header is needed, so there is no doubt that the first row is one.
    choices.notes = [note for note in as_notes(choices.notes) if note.code != SKIPPED_HEADER]
    return table, choices


def assign_named_label(table: Table, tree: Hierarchy) -> None:
    """Before the ids, so that a column of labels is not taken for them."""
    label = named_label_column(table, tree)
    table.assign("label", [] if label is None else [label])


def _table_of_arrays(arrays: Arrays, choices: Choices) -> Table:
    columns = {name: array for name, array in arrays.items() if name and len(array.shape) == 1}
    if len({array.shape for array in columns.values()}) != 1:
        raise InputError("The examples are no table. Give named columns of one length, such as id and text.")
    return Table(list(columns), [array.whole() for array in columns.values()], choices)


def _from_table(table: Table, tree: Hierarchy) -> Examples:
    table.check_has_rows()
    assign_named_label(table, tree)
    # File names may serve as the ids too.
    files = [n for n in table.with_role(roles.FILE, "text") if not mostly_name_nodes(tree, table.sample(n))]
    assign_ids(table, tree)
    texts = [n for n in table.with_role(roles.TEXT, "text", "numbers") if not _names_bursts(table, n)]
    special = {
        "text": table.assign("text", texts[:1]),
        "image": table.assign("image", files[:1]),
    }
    ids = ids_in(table)
    frame = {} if ids is None else {"id": list(ids)}
    frame |= {name: table.texts(column) for name, columns in special.items() for column in columns}
    others = [n for n in table.free if table.kind(n) in ("numbers", "text")]
    others = [n for n in others if not table.is_called(n, roles.UNNAMED)]
    for column in others:
        if (name := table.names[column]) in frame:
            raise repeated_name_error([name])
        frame[name] = table.texts(column)
    table.leave_out_unused(others)
    examples = pd.DataFrame(frame, index=pd.RangeIndex(len(table)), dtype=str)
    examples.attrs[_RENAMED] = {
        table.names[columns[0]]: role
        for role, columns in {"id": table.roles["id"], **special}.items()
        if len(columns) == 1 and table.names[columns[0]]
    }
    return Examples(examples, labels_in(table, tree), possible_ids=possible_ids_in(table))


def _names_bursts(table: Table, column: int) -> bool:
    """A "sequence" is an example's letters, or else the burst of frames that it shares with others."""
    return table.keys[column] == "sequence" and mostly(pd.Series(table.texts(column)).duplicated(keep=False))
