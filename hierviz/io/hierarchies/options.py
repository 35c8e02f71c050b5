"""The options `columns` and `separator`, whose meaning depends on the format, as settings of a reading."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hierviz.core.reading import Reading
from hierviz.errors import InputError
from hierviz.io.formats.delimited import DELIMITERS, SPACE, separator_named
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.formats import FORMATS, may_have_columns
from hierviz.io.hierarchies.rank_columns import assign_ranks
from hierviz.io.hierarchies.source import Source

WantedColumns = Sequence[str | int] | str | None


def with_options(
    stated: Reading, format: str | None, separator: str | None, columns: WantedColumns
) -> Reading:
    """What is known before the file is opened."""
    stated = replace(stated, format=format or stated.format)
    if any(isinstance(column, str) for column in _listed(columns)):
        stated = replace(stated, header=True)
    if not separator:
        return stated
    separator = separator_named(separator)
    is_between_cells = stated.format != "paths" if stated.format else separator in (*DELIMITERS, SPACE)
    if is_between_cells:
        return replace(stated, separator=separator)
    return replace(stated, step_mark=" " if separator == SPACE else separator)


def _listed(columns: WantedColumns) -> list[str | int]:
    if not columns:
        return []
    texts = [str(one).strip() for one in (columns.split(",") if isinstance(columns, str) else columns)]
    return [int(text) if text.isdecimal() else text for text in texts]


def with_wanted_columns(source: Source, columns: WantedColumns) -> Reading:
    stated, wanted = source.choices.stated, _listed(columns)
    name = stated.format
    if not wanted or not may_have_columns(name):
        return stated
    table = source.table(only_start=True)
    chosen = list(map(table.named, wanted))
    if len(set(chosen)) < len(chosen):
        raise InputError(f"The columns {table.titles(chosen)} name one column twice. Give each once.")
    roles = FORMATS[name if name not in (None, "categories") else _format_of(source, chosen)].roles
    settings: dict[str, Any] = {role: (column,) for role, column in zip(roles, wanted, strict=False)}
    if roles[-1] in ("ranks", "children"):
        settings[roles[-1]] = tuple(wanted[len(roles) - 1 :])
    elif len(wanted) > len(roles):
        raise InputError(f"This format has the columns {', '.join(roles)}. Give no more than those.")
    return replace(stated, **settings)


def _format_of(source: Source, chosen: list[int]) -> str:
    table = source.table()
    if len(chosen) == 1 or chosen[0] in vocabulary.matching(table, vocabulary.PATH):
        return "paths"
    if chosen[1:] == vocabulary.matching(table, vocabulary.CHILDREN)[:1]:
        return "children"
    if len(chosen) <= 3 and chosen[1] in vocabulary.matching(table, vocabulary.PARENT):
        return "parents"
    # Two columns are an edge list, unless they would be ranks without being chosen.
    is_ranked = len(chosen) > 2 or (table.has_header and set(chosen).issubset(assign_ranks(table)))
    return "ranks" if is_ranked else "edges"
