"""A hierarchy's file, seen in each of the ways that a format may need."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from hierviz.core.graph import MAX_NODES, SeveralParents
from hierviz.core.reading import ROLES, Reading
from hierviz.errors import InputError, choose
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.delimited import NO_SEPARATOR, SPACE, Line, Row
from hierviz.io.formats.documents import document_in
from hierviz.io.formats.known import kind_of, open_file
from hierviz.io.formats.sheets import Sheet
from hierviz.io.formats.table import Table, check_cell_count
from hierviz.io.hierarchies.flat_documents import table_in
from hierviz.io.hierarchies.objects import lift_names
from hierviz.io.hierarchies.values import chained
from hierviz.io.hierarchies.wrappers import without_wrappers
from hierviz.io.text import FilePath, with_home

MAX_LINES = 5 * MAX_NODES
"""More than nodes, because a table may have a row for each example."""

_FENCED = re.compile(r"\s*```\w*(\n.*)\n```\s*", re.DOTALL)
_ARROW = re.compile(r"-*>|→")


class Source:
    """Each view is made when it is first asked for, and shared by the formats that are tried."""

    def __init__(self, path: FilePath, stated: Reading, several_parents: SeveralParents = "first") -> None:
        self.path, self.choices, self.several_parents = with_home(path), Choices(stated), several_parents
        self.most_rows: int | None = None
        """For a first look at a large file."""
        self._tables: dict[tuple[str | None, int | None], Table] = {}
        self._sheet: Sheet | None = None
        if (kind := kind_of(self.path)) not in ("parquet", "xlsx"):
            self._sheet = Sheet(self.path, self.choices)
            self._sheet.text = _tidied(self._sheet.text)
        elif isinstance(table := open_file(self.path, kind, self.choices, None), Table):
            check_cell_count(len(table) * len(table.names))
            self._tables[None, None] = table

    @property
    def has_options(self) -> bool:
        """Whether the user has said that this is a table or a list of paths."""
        return any(getattr(self.choices.stated, name) for name in (*ROLES, "separator", "step_mark"))

    @property
    def text(self) -> str:
        """Empty for a workbook or a Parquet file."""
        return self._sheet.text if self._sheet else ""

    @property
    def start(self) -> list[Line]:
        return self._sheet.start if self._sheet else []

    def lines(self) -> Iterator[Line]:
        return self._sheet.lines() if self._sheet else iter(())

    def rows(self, separator: str) -> Iterator[tuple[int, Row]]:
        return self._sheet.rows(separator) if self._sheet else iter(())

    @cached_property
    def document(self) -> Any:
        """The content of a JSON or YAML file, with every plain value as text; None for other files."""
        stated = self.choices.stated
        is_split = stated.separator or (stated.step_mark and not self.text.lstrip().startswith(("[", "{")))
        if self._sheet is None or (is_split and stated.format not in ("nested", "categories")):
            return None
        if (document := document_in(self._sheet, as_typed=True)) is None:
            return None
        if stated.key is None:
            return document.value
        return choose(document.value if isinstance(document.value, dict) else {}, stated.key, "key")

    @cached_property
    def content(self) -> Any:
        """The part of the document that holds the tree."""
        content = without_wrappers(self.document, self.choices)
        lift_names(content)
        return content

    @property
    def has_lines(self) -> bool:
        return self._sheet is not None and self.document is None

    @cached_property
    def separator(self) -> str | None:
        if self._sheet is None or not self.has_lines:
            return None
        if self.choices.stated.separator or self.choices.stated.step_mark:
            return self._sheet.separator
        return _arrow_between_nodes([line for _, line in self.start]) or self._sheet.separator

    @property
    def is_delimited(self) -> bool:
        return self.separator not in (None, NO_SEPARATOR, SPACE)

    def no_table(self) -> Table:
        """For a format that has no columns, and only needs somewhere to record its reading."""
        return Table(None, [], self.choices.copy())

    def table(self, separator: str | None = None, *, only_start: bool = False) -> Table:
        """With no roles yet. A `separator` splits lines of text in another way than they suggest."""
        most = None
        if self.has_lines:
            most = len(self.start) if only_start else self.most_rows
        key = (separator or self.separator, most)
        if key not in self._tables:
            if self._sheet is not None and self.has_lines:
                self._tables[key] = self._sheet.table(None, *key)
            elif (table := table_in(self.content, self.choices.copy())) is not None:
                self._tables[key] = table
            else:
                raise InputError("This JSON or YAML holds no list of rows or records. Read it as 'nested'.")
        table = self._tables[key].fork()
        if len(table) == 0:
            raise InputError(f"There is a header, {table.titles(table.columns)}, and nothing below it.")
        return table


def _tidied(text: str) -> str:
    if not text.strip():
        raise InputError("The file is empty.")
    if text.count("\n") > MAX_LINES:
        raise InputError(
            f"There are more than {MAX_LINES:,} lines, which is the limit. Remove repeated rows."
        )
    # Text pasted from a web page or from macOS file names looks the same as typed text, but isn't.
    text = unicodedata.normalize("NFC", text.replace("\xa0", " "))
    fenced = _FENCED.fullmatch(text)
    return fenced[1] if fenced else text


def _arrow_between_nodes(lines: list[str]) -> str | None:
    """Lines such as "a > b" and "b > c" are edges, although each looks like a path."""
    lines = [line for line in lines if line.strip() and not line.startswith("#")]
    pairs = [[name.strip() for name in _ARROW.split(line)] for line in lines]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        return None
    return _ARROW.findall(lines[0])[0] if chained(*zip(*pairs, strict=True)) else None
