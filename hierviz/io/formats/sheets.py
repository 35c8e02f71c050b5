"""A text file, whose lines can be split into a table in more than one way."""

import re
from array import array
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import accumulate, chain, islice
from pathlib import Path

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, quoted
from hierviz.io.formats import delimited
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.delimited import NO_SEPARATOR, SPACE, Line, Row, Skipped, split_line, split_rows
from hierviz.io.formats.headers import names_a_column
from hierviz.io.formats.naming import names_node
from hierviz.io.formats.streamed_tables import StreamedTable
from hierviz.io.formats.table import SAMPLE_ROWS, Table
from hierviz.io.formats.text_tables import TextTable, too_many_cells
from hierviz.io.text import encoding_of, read_text, text_chunks

MAX_LINES = 20_000_000
"""Of text that is held as a table. A line takes up to about 500 bytes there."""
_START_LINES = 1000
_ROWS_REMEMBERED = 2**16
_SOME_LINES = re.compile(r"(?s:.{1,1000000})[^\n]*\n?")


class Sheet:
    """A text file. Each table that is made of it has its own copy of the `choices`."""

    def __init__(self, path: Path, choices: Choices) -> None:
        self.path, self.choices = path, choices
        self.encoding = choices.settle("encoding", lambda: encoding_of(path))
        if not self.encoding.startswith("utf"):
            doubt = (
                f"The text is not Unicode. It was read as {self.encoding}, but may be in another code page."
            )
            choices.guess(doubt, "encoding")

    @cached_property
    def text(self) -> str:
        return read_text(self.path, self.encoding)

    def _chunks(self) -> Iterator[str]:
        if "text" not in vars(self):
            return text_chunks(self.path, self.encoding)
        return (part[0] for part in _SOME_LINES.finditer(self.text))

    def lines(self) -> Iterator[Line]:
        """Read from the file as they are wanted, unless its `text` is at hand."""
        return self._numbered(chunk.removesuffix("\n").split("\n") for chunk in self._chunks())

    def _numbered(self, blocks: Iterable[list[str]]) -> Iterator[Line]:
        return islice(enumerate(chain.from_iterable(blocks), 1), self.choices.stated.skip or 0, None)

    @cached_property
    def start(self) -> list[Line]:
        """The first lines. How a file is split rests on these alone, whatever its size."""
        count = _START_LINES + (self.choices.stated.skip or 0)
        return list(self._numbered([next(self._chunks(), "").split("\n", count)[:count]]))

    @cached_property
    def separator(self) -> str:
        if stated := self.choices.stated.separator:
            return delimited.separator_named(stated)
        hint = delimited.excel_hint(self.start[0][1]) if self.start else None
        return hint or delimited.find_separator(self.start)

    def _rows(self, lines: Iterator[Line], separator: str, skipped: Skipped) -> Iterator[tuple[int, Row]]:
        if self.start and delimited.excel_hint(self.start[0][1]):
            next(lines)
        return split_rows(lines, separator, skipped, comments=self.choices.stated.comments is not False)

    def rows(self, separator: str) -> Iterator[tuple[int, Row]]:
        return self._rows(self.lines(), separator, Skipped())

    def table(
        self, tree: Hierarchy | None, separator: str | None = None, most: int | None = None
    ) -> TextTable:
        """The whole table, or its first `most` rows. The `tree` is as for a TextTable."""
        if most is None:
            self._check_length()
        choices, skipped = self.choices.copy(), Skipped()
        choices.settled["separator"] = separator = separator or self.separator
        # Labels repeat, and rows that are alike can share their memory.
        shared = lru_cache(_ROWS_REMEMBERED)(lambda row: row)
        lines, rows = array("q"), list[Row]()
        for line, row in islice(self._rows(self.lines(), separator, skipped), most):
            lines.append(line)
            rows.append(shared(row))
        if not rows:
            raise InputError("The file is empty.")
        above = [comment for comment in skipped.comments if comment[0] == lines[0] - 1]
        header = _commented_header(above[0][1], rows[0], separator, tree) if above else None
        if header:
            lines.insert(0, above[0][0])
            rows.insert(0, header)
            skipped.comments.remove(above[0])
        _leave_out_comments(skipped, choices)
        return TextTable(rows, lines, choices, tree, skipped.blank)

    def _check_length(self) -> None:
        """Counting lines is far quicker than splitting them, and takes no memory."""
        counts = accumulate(chunk.count("\n") for chunk in self._chunks())
        if any(count > MAX_LINES for count in counts):
            raise InputError(
                f"The file has more than {MAX_LINES:,} lines, which is the limit, since a table of text is "
                "held in memory. Save it as Parquet, or labels as .npy, or evaluate a random sample."
            )

    def streamed(self, tree: Hierarchy) -> Table:
        """The same table, with only its first rows in memory."""
        # Of a very wide table, fewer.
        head = self.table(tree, most=max(3, min(SAMPLE_ROWS, len(self.start) - 1)))
        head.check_row_lengths()
        head.check_has_rows()
        width, skipped = max(head.places) + 1, Skipped()
        gaps = sorted(set(range(width)).difference(head.places))

        def rows() -> Iterator[tuple[int, Row]]:
            skipped.blank.clear()
            for line, row in self._rows(self.lines(), self.separator, skipped):
                if line >= head.lines[0] and not head.repeats_header(row):
                    padded = row + ("",) * (width - len(row))
                    if any(padded[width:]) or any(padded[place] for place in gaps):
                        raise too_many_cells(line, row, width - len(gaps))
                    yield line, padded

        return StreamedTable(head, rows, head.places, skipped.blank)


def _commented_header(comment: str, first: Row, separator: str, tree: Hierarchy | None) -> Row | None:
    """NumPy and many bioinformatics tools write the header as the last comment above the data."""
    cells = split_line(comment.lstrip("# "), separator)
    if separator == NO_SEPARATOR or not comment.startswith("#") or len(cells) != len(first):
        return None
    are_names = [names_a_column(cell) or (tree is not None and names_node(tree, cell)) for cell in cells]
    # One misspelt class must not turn the header into a comment, but any sentence has spaces.
    is_header = all(are_names) or (tree is not None and separator != SPACE and sum(are_names) > 1)
    return cells if is_header else None


def _leave_out_comments(skipped: Skipped, choices: Choices) -> None:
    if skipped.comments:
        choices.settle("comments", lambda: True)
        count, first = counted(len(skipped.comments), "comment"), skipped.comments[0][0]
        choices.left_out.append(f"{count}, from line {first}")
    if doubtful := [line for line in skipped.perhaps_data if line in skipped.comments]:
        number, text = doubtful[0]
        choices.guess(
            f"Line {number}, {quoted(text)}, was skipped as a comment, and may be data.", "comments"
        )
