"""Splitting lines of text into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, tee

from hierviz.errors import InputError, quoted
from hierviz.io.formats.table import SAMPLE_ROWS

Row = tuple[str, ...]
Line = tuple[int, str]
"""With its number from 1."""

SPACE = "space"
"""Any run of spaces and tabs."""
FIRST_SPACE = "first space"
"""After an id, as in "n01440764 tench", "3: owl" and "12 - Pets > Dogs"."""
LAST_SPACE = "last space"
NO_SEPARATOR = "none"
DELIMITERS = ("\t", ";", ",", "|")
MOST_TITLE_ROWS = 12

# The share of rows that must be split alike, for spaces to be the separator. Names have spaces in them too.
_LEAST_EVENNESS_OF_SPACES = 0.8
# The share of rows that any separator must split. The others may be top nodes, alone on their lines.
_FEWEST_SPLIT_ROWS = 0.7

_SPELLED_OUT = {"tab": "\t", "\\t": "\t", " ": SPACE, "comma": ",", "semicolon": ";", "pipe": "|"}
_IN_TWO = {
    FIRST_SPACE: re.compile(r"([\w-]*\d[\w-]*), ?(.+)|(\S+?)[:.)]?\s+(?:[-–:]\s+)?(.+)"),
    LAST_SPACE: re.compile(r"(.*\S)\s+(\S+)"),
}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)
# "#1" and "#hashtag" can be names; "# note" and "#q2:types" are remarks.
_COMMENT = re.compile(r"#+$|#[ #!=-]|#\w+:|//+( |$)")
_RULE = re.compile(r"[-=+|:_ \t,;]*(---|===|___)[-=+|:_ \t,;]*|```\w*")
_SPACED_CELL = re.compile(r'"([^"]*)"(?!\S)|(\S+)')


@dataclass
class Skipped:
    """The lines that gave no row."""

    blank: list[int] = field(default_factory=list)
    comments: list[Line] = field(default_factory=list)
    perhaps_data: list[Line] = field(default_factory=list)
    """Comments such as "#version 2", which might be names."""


def separator_named(text: str) -> str:
    """A separator as it is typed on a command line: ",", "tab", "\\t", "space"."""
    return _SPELLED_OUT.get(text.casefold(), text)


def split_rows(
    lines: Iterable[Line], separator: str, skipped: Skipped, *, comments: bool = True
) -> Iterator[tuple[int, Row]]:
    """Each row that holds something, with the number of its first line."""
    mark = {SPACE: None, NO_SEPARATOR: "\n"}.get(separator, separator)
    # So that a cell in quotes can look ahead.
    (lines,) = tee(lines, 1)
    for number, line in lines:
        if comments and ("#" in line or "//" in line) and _is_comment(number, line, separator, skipped):
            continue
        if '"' not in line and separator not in _IN_TWO:
            # Stripping each cell would double the time that a row of scores takes.
            is_tight = line.isascii() and " " not in line and (mark == "\t" or "\t" not in line)
            row = tuple(line.split(mark) if is_tight else map(str.strip, line.split(mark)))
        elif len(separator) == 1:
            row = _quoted_row(number, line, lines, separator)
        else:
            row = split_line(line, separator)
        # pandas and the csv module write an empty cell of a single column as "", which is no blank line.
        if not any(row) and line != '""':
            skipped.blank.append(number)
        elif line[0] not in "-=+|:_`,; \t" or not _RULE.fullmatch(line.strip()):
            yield number, row


def _is_comment(number: int, line: str, separator: str, skipped: Skipped) -> bool:
    line = line.strip()
    if not _COMMENT.match(line.removeprefix('"')):
        if separator in (SPACE, NO_SEPARATOR, *_IN_TWO):
            is_data = not line[1:2].isalpha() or " " not in line or ">" in line
        else:
            is_data = separator in line
        may_be_comment = line.startswith("//") or (line.startswith("#") and not is_data)
        if not may_be_comment:
            return False
        skipped.perhaps_data.append((number, line))
    skipped.comments.append((number, line))
    return True


def _quoted_row(number: int, line: str, coming: Iterator[Line], separator: str) -> Row:
    """A cell in quotes may go on over the coming lines."""
    ahead = (text.rstrip(" ") + "\n" for _, text in chain([(number, line)], tee(coming)[1]))
    reader = csv.reader(ahead, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        # A stray quote must not swallow the lines after it.
        if separator != "\t" and line.count('"') % 2 and f'{separator}"' in separator + line:
            raise InputError(f"Line {number} opens a quote and doesn't close it: {quoted(line)}.") from None
        return split_line(line, separator)
    for _ in range(reader.line_num - 1):
        next(coming)
    return tuple(map(str.strip, cells))


def split_line(line: str, separator: str) -> Row:
    line = line if len(separator) == 1 else line.strip()
    if separator == SPACE:
        spaced = (inside.strip() or bare for inside, bare in _SPACED_CELL.findall(line))
        return tuple(spaced if '"' in line else line.split())
    if separator in _IN_TWO:
        found = _IN_TWO[separator].fullmatch(line)
        cells = filter(None, found.groups()) if found else [line]
        return tuple(map(_unquoted, cells) if '"' in line else cells)
    if len(separator) == 1 and line.count('"') % 2 == 0 and len(line) < csv.field_size_limit():
        return tuple(map(str.strip, next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])))
    return tuple(map(_unquoted, [line] if separator == NO_SEPARATOR else line.split(separator)))


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', ""):
        return cell[1:-1].replace('""', '"').strip()
    return cell


def excel_hint(line: str) -> str | None:
    """The separator that a first line such as "sep=;" gives."""
    hint = _EXCEL_HINT.fullmatch(line.strip(" "))
    return hint[1] if hint else None


def find_separator(start: Sequence[Line]) -> str:
    """The one that splits a file's first lines most evenly."""
    start = [line for line in start if line[1].strip() and not _COMMENT.match(line[1].lstrip(' "'))]
    evenness = {mark: _evenness(start, mark) for mark in DELIMITERS}
    best, text = max(evenness.values()), "\n".join(line for _, line in start[:SAMPLE_ROWS])
    if best == 0:
        # Paths of one depth have the same number of spaces too, and names of two words do by chance.
        is_spaced = " > " not in text and _evenness(start, SPACE) >= _LEAST_EVENNESS_OF_SPACES
        return SPACE if is_spaced else NO_SEPARATOR
    # Between tabs, commas with a space after them are in names, however evenly they fall.
    commas_are_prose = evenness[","] == best and not re.search(r",(?! \S)", text)
    if evenness["\t"] > (0 if commas_are_prose else best / 2):
        # NCBI's dumps pad their bars with tabs.
        return "|" if "\t|\t" in text else "\t"
    # Unless they are decimal or follow a word, commas stand between cells that hold semicolons.
    if evenness[","] == best and re.search(r"(?<!\d),\S|,[^\d\s]", text):
        return ","
    return max(evenness, key=evenness.__getitem__)


def _evenness(start: Sequence[Line], separator: str) -> float:
    """The share of rows with the usual number of cells, or 0 if the separator is missing from many."""
    if separator != SPACE and not any(separator in line for _, line in start):
        return 0
    try:
        widths = [len(row) for _, row in islice(split_rows(start, separator, Skipped()), SAMPLE_ROWS)]
    except InputError:
        widths = [line.count(separator) + 1 for _, line in start[:SAMPLE_ROWS]]
    titles = next((number for number, width in enumerate(widths) if width > 1), len(widths))
    body = widths[titles:]
    split = Counter(width for width in body if width > 1)
    if (
        not split
        or titles > min(MOST_TITLE_ROWS, len(body))
        or split.total() < _FEWEST_SPLIT_ROWS * len(body)
    ):
        return 0
    return max(split.values()) / len(widths)
