"""Columns of a table of examples that are passed on, under their own names and with their own values."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError
from hierviz.io.examples import assign_named_label, joined_shards, table_with_header
from hierviz.io.formats.cells import texts_of
from hierviz.io.formats.ids import Ids, assign_ids, ids_in, joined_ids, joined_possible_ids, possible_ids_in
from hierviz.io.formats.sources import Part, read_shards
from hierviz.io.formats.table import INDEX, repeated_name_error
from hierviz.io.records import joined_warnings
from hierviz.notes import Note


@dataclass(frozen=True, eq=False)
class KeptColumns:
    table: pd.DataFrame
    """Text from a text file, and else the types that the source has."""
    ids: Ids | None
    possible_ids: Ids | None
    """As in `Scores`."""
    warnings: tuple[str, ...]


def load_kept_columns(source: object, tree: Hierarchy, keep: Sequence[str] | None) -> KeptColumns:
    """From whatever `load_examples` reads, and with the same ids. `keep` is None for all columns."""
    parts = read_shards(source, tree, lambda part: _read(part, tree, keep))
    table = joined_shards([(name, kept.table) for name, kept in parts])
    for name in table.columns:
        if table[name].dtype == object:
            table[name] = _of_one_type(table[name])
    return KeptColumns(
        table,
        joined_ids([(name, kept.ids) for name, kept in parts]),
        joined_possible_ids([kept.possible_ids for _, kept in parts]),
        joined_warnings(kept for _, kept in parts),
    )


def _read(part: Part, tree: Hierarchy, keep: Sequence[str] | None) -> KeptColumns:
    cure = "Add one, such as 'id,site', or if it is one, state header=True."
    table, choices = table_with_header(part, tree, cure)
    assign_named_label(table, tree)
    id_columns = assign_ids(table, tree)

    columns = table.columns if keep is None else list(dict.fromkeys(map(table.named, keep)))
    if bulky := [n for n in columns if table.kind(n) == "lists" or table.names[n].endswith(".bytes")]:
        if keep is not None:
            raise InputError(f"The {table.title(bulky[0])} holds lists or bytes. Keep only single values.")
        choices.notes.append(Note("unkept_columns", f"Left out {table.titles(bulky)}: lists or bytes."))
    # The answers begin with the ids anyway.
    repeated = [n for n in id_columns if len(id_columns) == 1 and table.names[n] in ("id", "", INDEX)]
    names = {n: table.names[n] or f"column_{n + 1}" for n in columns if n not in bulky + repeated}
    counts = Counter(table.names)
    if twice := [name for name in names.values() if counts[name] > 1]:
        raise repeated_name_error(twice[:1])

    cells = {name: pd.array(table.cells(column)) for column, name in names.items()}
    frame = pd.DataFrame(cells, index=pd.RangeIndex(len(table)))
    return KeptColumns(frame, ids_in(table), possible_ids_in(table), choices.warnings())


def _of_one_type(column: pd.Series) -> Any:
    """Such as dates. Left as objects, each batch of a Parquet file could get another type."""
    import pyarrow as pa

    try:
        return pd.arrays.ArrowExtensionArray(pa.array(column))
    except (pa.ArrowException, OverflowError):
        return pd.array(texts_of(column.to_numpy()), dtype="string")
