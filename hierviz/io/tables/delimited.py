"""Splitting lines of text into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from hierviz.errors import InputError, quoted
from hierviz.io.tables.headers import names_a_column
from hierviz.io.tables.table import Row, Table

WHITESPACE = " "
"""The separator that stands for any run of spaces and tabs."""
LINES = "\n"
"""The separator that leaves each line whole."""
DELIMITERS = ("\t", ";", ",", "|")

_SPELLED_OUT = {"tab": "\t", "\\t": "\t", "space": WHITESPACE, "comma": ",", "semicolon": ";", "pipe": "|"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)
# "#1" and "#hashtag" can be names; "# note", "#version 2" and "#q2:types" are remarks.
_COMMENT = re.compile(r"#+$|#[ #!=-]|#\w+:|// ")
_RULE = re.compile(r"[-=+|:_ \t,;]*(---|===|___)[-=+|:_ \t,;]*|```\w*")
_SPACED_CELL = re.compile(r'"([^"]*)"(?!\S)|(\S+)')
_SAMPLE_LINES = 200
MOST_TITLE_ROWS = 12


def separator_named(text: str) -> str:
    """A separator as it is typed on a command line: ",", "tab", "\\t", "space"."""
    return _SPELLED_OUT.get(text.casefold(), text)


def split_lines(lines: Sequence[str], separator: str | None) -> Table:
    """The rows that hold something, without comments."""
    skipped = 0
    if lines and (hint := _EXCEL_HINT.fullmatch(lines[0].strip(" "))):
        separator, skipped = separator or hint[1], 1
    separator = separator or _sniff_separator(lines)
    kept = ["" if ("#" in line or "//" in line) and _is_comment(line, separator) else line for line in lines]
    kept[:skipped] = [""] * skipped
    _restore_commented_header(lines, kept, separator)
    rows, numbers = [], []
    for number, row in _rows(kept, separator):
        if any(row) and not (row[-1][-1:] in "-=+:_`" and _RULE.fullmatch(lines[number - 1].strip())):
            rows.append(row)
            numbers.append(number)
    return Table(rows=rows, lines=numbers, separator=separator)


def _is_comment(line: str, separator: str) -> bool:
    line = line.strip()
    if _COMMENT.match(line.removeprefix('"')):
        return True
    if not line.startswith("#"):
        return False
    if separator in (LINES, WHITESPACE):
        return line[1:2].isalpha() and len(line.split()) > 1
    return separator not in line


def _restore_commented_header(lines: Sequence[str], kept: list[str], separator: str) -> None:
    """NumPy and many bioinformatics tools write the header as the last comment above the data."""
    first = next((number for number, line in enumerate(kept) if line.strip()), 0)
    if first == 0 or separator == LINES or not lines[first - 1].startswith("#"):
        return
    header = lines[first - 1].lstrip("# ")
    cells = _split_alone(header, separator)
    if len(cells) == len(_split_alone(kept[first], separator)) and all(map(names_a_column, cells)):
        kept[first - 1] = header


def _rows(lines: Sequence[str], separator: str) -> Iterator[tuple[int, Row]]:
    has_quotes = any('"' in line for line in lines)
    if separator == LINES:
        stripped = map(str.strip, lines)
        return enumerate(zip(map(_unquoted, stripped) if has_quotes else stripped), 1)
    if separator == WHITESPACE and not has_quotes:
        return enumerate(map(tuple, map(str.split, lines)), 1)
    if not has_quotes:
        return enumerate(((*map(str.strip, line.split(separator)),) for line in lines), 1)
    if separator == WHITESPACE or len(separator) > 1:
        return enumerate((_split_alone(line, separator) for line in lines), 1)
    try:
        return iter(list(_quoted_rows(lines, separator)))
    except csv.Error:
        # A stray quote must not swallow the lines after it.
        for number, line in enumerate(lines, 1):
            if separator != "\t" and line.count('"') % 2 and f'{separator}"' in separator + line:
                raise InputError(
                    f"Line {number} opens a quote and doesn't close it: {quoted(line)}."
                ) from None
        return enumerate((_split_alone(line, separator) for line in lines), 1)


def _quoted_rows(lines: Sequence[str], separator: str) -> Iterator[tuple[int, Row]]:
    ended = (line.rstrip(" ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    for cells in reader:
        yield start, tuple(map(str.strip, cells))
        start = reader.line_num + 1


def _split_alone(line: str, separator: str) -> Row:
    if separator == WHITESPACE:
        return tuple(inside.strip() or bare for inside, bare in _SPACED_CELL.findall(line))
    if (
        '"' in line
        and len(separator) == 1
        and line.count('"') % 2 == 0
        and len(line) < csv.field_size_limit()
    ):
        return tuple(map(str.strip, next(csv.reader([line], delimiter=separator, skipinitialspace=True))))
    return tuple(_unquoted(cell.strip()) for cell in line.split(separator))


def _unquoted(cell: str) -> str:
    if len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', ""):
        return cell[1:-1].replace('""', '"').strip()
    return cell


def _sniff_separator(lines: Sequence[str]) -> str:
    content = (line for line in lines if line.strip() and not _COMMENT.match(line.lstrip(' "')))
    sample = [line for line in islice(content, _SAMPLE_LINES) if not _RULE.fullmatch(line.strip())]
    evenness = {mark: _evenness(sample, mark) for mark in DELIMITERS}
    best = max(evenness.values())
    text = "\n".join(sample)
    if best == 0:
        # Paths of one depth have the same number of spaces too.
        return WHITESPACE if " > " not in text and _evenness(sample, WHITESPACE) >= 0.8 else LINES
    # Between tabs, commas with a space after them are in names, however evenly they fall.
    commas_are_prose = evenness[","] == best and not re.search(r",(?! \S)", text)
    if evenness["\t"] > (0 if commas_are_prose else best / 2):
        # NCBI's dumps pad their bars with tabs.
        return "|" if "\t|\t" in text else "\t"
    # Unless they are decimal or follow a word, commas stand between cells that hold semicolons.
    if evenness[","] == best and re.search(r"(?<!\d),\S|,[^\d\s]", text):
        return ","
    return max(evenness, key=evenness.__getitem__)


def _evenness(sample: Sequence[str], separator: str) -> float:
    """The share of rows with the usual number of cells, or 0 if the separator is missing from many."""
    if not any(separator in line for line in sample):
        return 0
    try:
        widths = [len(row) for _, row in _rows(sample, separator)]
    except InputError:
        widths = [line.count(separator) + 1 for line in sample]
    titles = next((number for number, width in enumerate(widths) if width > 1), len(widths))
    body = widths[titles:]
    split = Counter(width for width in body if width > 1)
    if titles > min(MOST_TITLE_ROWS, len(body)) or split.total() < 0.7 * len(body):
        return 0
    return max(split.values()) / len(widths)
