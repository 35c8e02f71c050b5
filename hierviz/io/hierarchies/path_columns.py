"""Finding the paths in a file, what separates their steps, and the ids and names beside them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.columns import TableColumns, are_file_names, are_numbers, are_unique, chained
from hierviz.io.hierarchies.source import Source
from hierviz.io.tables import LINES, WHITESPACE, Table

_ARROWS = ("->", ">>", ">", "»", "›", "→")
_SURE_MARKS = (*_ARROWS, "::", ";")
# The more rarely a mark is part of a name, the earlier it comes: "Home > Audio/Video" has two steps.
_MARKS = (*_SURE_MARKS, "|", "\\", " / ", "/", ".", ":", ",", "\t")
_ID_THEN_PATH = re.compile(r"(\S+) +[-–:] +(.+)|([\w-]*\d[\w-]*)(?:[:.)]?\s+|, ?)(.+)")
_PATH_THEN_ID = re.compile(r"(\S+)\s+(\d+)")
_CODE_THEN_NAME = re.compile(r"([A-Za-z]*\d[\w.]*?)\.?\s+(?:[-–:] +)?(.+)")
_RANK_PREFIX = re.compile(r"(^|\s)\w+__")
_SAMPLE = 5000


class PathColumn(NamedTuple):
    columns: TableColumns
    position: int
    mark: str


def find_paths(source: Source, *, stated: bool = False) -> PathColumn | None:
    """With `stated`, the user says that there are paths, so less evidence will do."""
    columns = source.columns
    if columns.chosen:
        position = columns.chosen[0]
        if stated or len(columns.chosen) == 1 or position in columns.matching(vocabulary.PATH):
            return PathColumn(columns, position, _mark_of(columns[position], source, stated=True) or ">")
        return None
    if not stated and _is_another_table(columns):
        return None
    has_lines = bool(source.text) and source.document is None
    if has_lines and not source.cell_separator and _cuts_through_paths(source):
        return _in_lines(source, stated=stated)
    return _in_table(source, stated=stated) or (
        _in_lines(source, stated=True) if has_lines and stated else None
    )


def _is_another_table(columns: TableColumns) -> bool:
    if any(map(columns.matching, (vocabulary.PARENT, vocabulary.CHILD, vocabulary.CHILDREN))):
        return True
    if sum(key in vocabulary.TAXONOMIC_RANKS or key[-1:].isdigit() for key in columns.keys) > 1:
        return True
    rows = columns.body.rows[:_SAMPLE]
    if columns.body.separator in (WHITESPACE, ",") and _has_arrows(rows[-1]):
        return False
    # Two columns of ids such as dog.n.01 or /m/01 are edges.
    if columns.width == 2 and any(
        all(mark in cell for row in rows for cell in (*row, "")[:2]) for mark in "/.:"
    ):
        return True
    pairs = combinations(range(min(columns.width, 3)), 2)
    return any(chained(columns[left], columns[right]) for left, right in pairs)


def _has_arrows(cells: Sequence[str]) -> bool:
    return any(arrow in cell for cell in cells for arrow in _ARROWS)


def _cuts_through_paths(source: Source) -> bool:
    """Whether what looks like the table's separator may be part of the names, or the mark between steps."""
    separator, columns = source.table.separator, source.columns
    if separator in (LINES, WHITESPACE) or (separator == source.path_separator and not columns.has_header):
        return True
    rows = source.table.rows[:_SAMPLE]
    if separator == ";" and not columns.has_header:
        return all(_RANK_PREFIX.search(row[0]) for row in rows) or _has_arrows(columns[0][:_SAMPLE])
    if separator != "," or columns.has_header or not any(map(_has_arrows, rows)):
        return False
    return len(set(map(len, rows))) > 1 or (", " in source.text[:_SAMPLE] and '"' not in source.text)


def _in_table(source: Source, *, stated: bool) -> PathColumn | None:
    columns = source.columns
    named = columns.matching(vocabulary.PATH)
    of_examples = columns.matching(vocabulary.EXAMPLE)
    marks = {}
    for position in dict.fromkeys([*named, *range(min(columns.width, 30))]):
        cells = columns[position]
        if columns.width > 1 and (position in of_examples or are_file_names(cells)):
            continue
        if mark := _mark_of(cells, source, stated=stated and (position in named or columns.width == 1)):
            marks[position] = mark
    if not marks:
        return None
    position = min(marks, key=lambda p: (p not in named, _MARKS.index(marks[p]) if marks[p] in _MARKS else 0))
    is_sure = stated or position in named or marks[position] in (*_SURE_MARKS, source.path_separator)
    # Beside a column of groups, names with dots or slashes in them are only names.
    groups = [p for p in range(min(columns.width, 30)) if p != position and not are_unique(columns[p], 0.9)]
    if columns.has_header:
        groups = [p for p in groups if columns.keys[p].replace(" ", "") in vocabulary.GENERAL_RANKS]
    return PathColumn(columns, position, marks[position]) if is_sure or not groups else None


def _in_lines(source: Source, *, stated: bool) -> PathColumn | None:
    lines = TableColumns(source.whole_lines)
    if cut := _cut(lines.body, _ID_THEN_PATH):
        mark = _mark_of(cut[1], source, stated=stated)
        # In "4x4 > Parts" the first word is no id.
        starts_with_mark = mark != "/" and any(cell.startswith(mark or "") for cell in cut[1])
        if mark and not starts_with_mark and are_unique(cut[0], 0.9) and mark not in "".join(cut[0]):
            return PathColumn(cut, 1, mark)
    cut = _cut(lines.body, _PATH_THEN_ID)
    if cut and are_unique(cut[1], 0.9) and (mark := _mark_of(cut[0], source, stated=False)):
        return PathColumn(cut, 0, mark)
    cut = _cut(lines.body, _CODE_THEN_NAME)
    if cut and are_unique(cut[0], 0.9) and _mark_of(cut[0], source, stated=False) == ".":
        return PathColumn(cut, 0, ".")
    mark = _mark_of(lines[0], source, stated=stated)
    return PathColumn(lines, 0, mark) if mark else None


def _cut(lines: Table, pattern: re.Pattern[str]) -> TableColumns | None:
    """The lines in two parts, if all of them have this form, but for a title or a header."""
    skipped = int(len(lines) > 2 and not pattern.fullmatch(lines.rows[0][0]))
    rows = []
    for (line,) in lines.rows[skipped:]:
        if not (match := pattern.fullmatch(line)):
            return None
        rows.append(tuple(filter(None, match.groups())))
    notes = (f"Line {lines.lines[0]}, which has no id, was skipped as a title.",) * skipped
    return TableColumns(Table(rows=rows, lines=lines.lines[skipped:], warnings=notes), has_header=False)


def _mark_of(cells: Sequence[str], source: Source, *, stated: bool) -> str | None:
    """The mark that splits these cells into paths which share their beginnings."""
    sample = list(dict.fromkeys(filter(None, cells[:: len(cells) // _SAMPLE + 1])))
    text = "\n".join(sample)
    if source.path_separator:
        return source.path_separator if stated or source.path_separator in text else None
    present = [mark for mark in _MARKS if mark in text]
    fallback = next(iter(present), ">") if stated else None
    return next((mark for mark in present if _branches(sample, mark)), fallback)


def _branches(cells: Sequence[str], mark: str) -> bool:
    paths = [cell.strip(mark).split(mark, 1) for cell in cells]
    tops = Counter(path[0].strip() for path in paths)
    # A line with one step counts if it is the top of others.
    deep = sum(len(path) > 1 or tops[path[0].strip()] > 1 for path in paths)
    if mark in _ARROWS:
        return 3 * deep >= len(paths)
    are_decimals = are_numbers(cells) and all(len(path) > 1 for path in paths)
    is_punctuation = mark == "," and 2 * sum(", " in cell for cell in cells) > len(cells)
    if are_decimals or is_punctuation or any("://" in cell for cell in cells):
        return False
    return deep >= 0.6 * len(paths) and 2 * sum(count for count in tops.values() if count > 1) >= len(paths)
