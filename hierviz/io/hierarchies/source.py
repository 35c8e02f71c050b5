"""A file and the user's options, seen in each of the ways that a format may need."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

from hierviz.core.graph import MAX_NODES, SeveralParents
from hierviz.errors import InputError
from hierviz.io.hierarchies.columns import TableColumns, chained
from hierviz.io.hierarchies.documents import parse_document
from hierviz.io.hierarchies.records import table_in
from hierviz.io.tables import (
    LINES,
    WHITESPACE,
    Table,
    is_binary_table,
    parse_table,
    read_table,
    separator_named,
)
from hierviz.io.tables.delimited import DELIMITERS
from hierviz.io.text import FilePath, read_text

MAX_LINES = 5 * MAX_NODES
"""More than nodes, because a table may have a row for each example."""

_FENCED = re.compile(r"\s*```\w*(\n.*)\n```\s*", re.DOTALL)
_ARROW = re.compile(r"-*>|→")
_T = TypeVar("_T")


class Source:
    """Each view is made when it is first asked for, and shared by the formats that are tried."""

    def __init__(
        self,
        path: FilePath,
        *,
        format: str | None = None,
        columns: Sequence[str | int] | str | None = None,
        separator: str | None = None,
        several_parents: SeveralParents = "first",
    ) -> None:
        self.path = Path(path)
        self.format = format
        self.several_parents = several_parents
        self.wanted_columns = tuple(
            columns.split(",") if isinstance(columns, str) and columns else columns or ()
        )
        separator = separator_named(separator) if separator else None
        between_cells = format != "paths" if format else separator in (*DELIMITERS, WHITESPACE)
        self.cell_separator = separator if between_cells else None
        self.path_separator = None if between_cells else separator
        self.may_be_document = format in ("nested", "categories") or not separator
        self.warnings: list[str] = []
        self._findings: dict[object, object] = {}

    @property
    def has_options(self) -> bool:
        """Whether the user has said that this is a table or a list of paths."""
        return bool(self.wanted_columns or self.cell_separator or self.path_separator)

    @cached_property
    def text(self) -> str:
        """Empty for a workbook or a Parquet file."""
        if is_binary_table(self.path):
            return ""
        text = read_text(self.path)
        if not text.strip():
            raise InputError("The file is empty.")
        if text.count("\n") > MAX_LINES:
            raise InputError(
                f"There are more than {MAX_LINES:,} lines, which is the limit. Remove repeated rows."
            )
        # Text pasted from a web page or from macOS file names looks the same as typed text, but isn't.
        text = unicodedata.normalize("NFC", text.replace("\xa0", " "))
        return fenced[1] if (fenced := _FENCED.fullmatch(text)) else text

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def document(self) -> Any:
        """The content of a JSON or YAML file, with every plain value as text; None for other files."""
        return parse_document(self.text, self.path.suffixes) if self.text and self.may_be_document else None

    @cached_property
    def table(self) -> Table:
        if not self.text:
            return read_table(self.path)
        if self.document is not None:
            if table := table_in(self.document):
                return table
            raise InputError("This JSON or YAML holds no list of rows or records. Read it as 'nested'.")
        return parse_table(self.text, separator=self.cell_separator or self._arrow_between_nodes())

    @cached_property
    def columns(self) -> TableColumns:
        return TableColumns(self.table, self.wanted_columns)

    @cached_property
    def whole_lines(self) -> Table:
        return self.table if self.table.separator == LINES else parse_table(self.text, separator=LINES)

    def found(self, find: Callable[["Source"], _T]) -> _T:
        """What a search of this file gives. It is made once, for a format's `fits` and its `read`."""
        if find not in self._findings:
            self._findings[find] = find(self)
        return cast("_T", self._findings[find])

    def take_columns(self) -> TableColumns:
        """The columns, for the format that reads them: what was assumed about them now matters."""
        self.warnings += [*self.table.warnings, *self.columns.warnings]
        return self.columns

    def _arrow_between_nodes(self) -> str | None:
        """Lines such as "a > b" and "b > c" are edges, although each looks like a path."""
        sample = [line for line in self.lines[:2000] if line.strip() and not line.startswith("#")]
        pairs = [[name.strip() for name in _ARROW.split(line)] for line in sample]
        if self.path_separator or not pairs or any(len(pair) != 2 for pair in pairs):
            return None
        return _ARROW.findall(sample[0])[0] if chained(*zip(*pairs, strict=True)) else None
