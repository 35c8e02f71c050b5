"""A table whose cells are text, as typed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

Row = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Table:
    """Rows of stripped text, with the header, if there is one, as the first.

    A row may be shorter than `width`; `column` fills the gaps with "".
    """

    rows: Sequence[Row]
    lines: Sequence[int]
    """Each row's line in the file, or its row in the sheet, from 1."""
    separator: str | None = None
    """What the lines were split at; None for a file that isn't text."""
    declares_header: bool = False
    """The kind of file proves that the first row is a header, as Parquet does."""
    index: Sequence[str] | None = None
    """The pandas index column that was taken off, with an entry for each row."""
    warnings: tuple[str, ...] = ()
    """Choices that the user should know of: titles that were skipped, the sheet that was read."""

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def width(self) -> int:
        return max(map(len, self.rows), default=0)

    def column(self, position: int) -> list[str]:
        return [row[position] if position < len(row) else "" for row in self.rows]

    def below(self, count: int = 1) -> Table:
        """The table without its first rows: by default, without its header."""
        index = None if self.index is None else self.index[count:]
        return replace(
            self, rows=self.rows[count:], lines=self.lines[count:], index=index, declares_header=False
        )

    def keeping(self, positions: Sequence[int]) -> Table:
        """The table with only the rows at these positions."""
        return replace(
            self,
            rows=[self.rows[position] for position in positions],
            lines=[self.lines[position] for position in positions],
            index=None if self.index is None else [self.index[position] for position in positions],
        )
