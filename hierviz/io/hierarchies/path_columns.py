"""Finding the paths in a file, what separates their steps, and the ids and names beside them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.columns import Columns, are_file_names, are_numbers, are_unique, chained, distinct
from hierviz.io.hierarchies.source import Source
from hierviz.io.tables import LINES, WHITESPACE, Table

# The more rarely a mark is part of a name, the earlier it comes: "Home > Audio/Video" has two steps.
_MARKS = ("->", ">>", ">", "»", "›", "→", "::", ";", "|", "\\", "/", ".", ":", ",", "\t")
_ARROWS = _MARKS[:6]
_ID_THEN_PATH = re.compile(r"(\S+) +[-–] +(.+)|([\w-]*\d[\w-]*)[:.)]?\s+(.+)")
_PATH_THEN_ID = re.compile(r"(\S+)\s+(\d+)")
_CODE_THEN_NAME = re.compile(r"(\w*\d[\w.]*?)\.?\s+(?:[-–:] +)?(.+)")
_SAMPLE = 5000


class PathColumn(NamedTuple):
    columns: Columns
    position: int
    mark: str
    from_table: bool
    """Otherwise the columns were cut from whole lines."""


def find_paths(source: Source, *, stated: bool) -> PathColumn | None:
    """With `stated`, the user says that there are paths, so less evidence will do."""
    columns = source.columns
    if columns.chosen:
        mark = _mark_of(columns[columns.chosen[0]], source, stated=stated or len(columns.chosen) == 1)
        named = len(columns.chosen) == 1 or columns.chosen[0] in columns.matching(vocabulary.PATH)
        return PathColumn(columns, columns.chosen[0], mark, True) if mark and (stated or named) else None
    if not stated and _is_another_table(columns):
        return None
    is_text = bool(source.text) and source.document is None
    by_lines = is_text and not source.cell_separator and _cuts_through_names(source.table, columns)
    if not by_lines and (found := _in_table(source, stated=stated)):
        return found
    return (
        _in_lines(source, stated=stated)
        if is_text and (by_lines or stated or _has_rank_prefixes(columns))
        else None
    )


def _is_another_table(columns: Columns) -> bool:
    if any(columns.matching(word) for word in (vocabulary.PARENT, vocabulary.CHILD, vocabulary.CHILDREN)):
        return True
    if sum(key in vocabulary.TAXONOMIC_RANKS or key[-1:].isdigit() for key in columns.keys) > 1:
        return True
    if columns.body.separator == WHITESPACE and any(arrow in columns.body.rows[-1] for arrow in _ARROWS):
        return False
    pairs = combinations(range(min(columns.width, 3)), 2)
    return any(
        chained(columns[left], columns[right])
        for left, right in pairs
        if not are_numbers(columns[left]) or left + right == 1
    )


def _cuts_through_names(table: Table, columns: Columns) -> bool:
    """Whether the table's separator may be no more than a space or a comma in a name."""
    if table.separator in (LINES, WHITESPACE):
        return True
    if table.separator != "," or columns.has_header:
        return False
    has_arrows = (
        any(arrow in cell for cell in columns[p][:_SAMPLE] for arrow in _ARROWS) for p in range(table.width)
    )
    return sum(has_arrows) > 1 or (
        len({len(row) for row in table.rows}) > 1 and any(">" in cell for cell in columns[0])
    )


def _has_rank_prefixes(columns: Columns) -> bool:
    return columns.width > 1 and all(re.search(r"(^|\s)\w+__", cell) for cell in columns[0][:20])


def _in_table(source: Source, *, stated: bool) -> PathColumn | None:
    columns = source.columns
    named = columns.matching(vocabulary.PATH)
    found = {}
    for position in dict.fromkeys([*named, *range(min(columns.width, 30))]):
        cells = columns[position]
        if columns.width > 1 and (
            are_file_names(cells) or vocabulary.EXAMPLE.fullmatch(columns.keys[position])
        ):
            continue
        if mark := _mark_of(cells, source, stated=stated and (position in named or columns.width == 1)):
            found[position] = mark
    if not found:
        return None
    position = min(found, key=lambda p: (p not in named, _MARKS.index(found[p]) if found[p] in _MARKS else 0))
    # A column of groups beside names that have dots or slashes makes an edge list, or ranks.
    sure = stated or position in named or found[position] in (*_ARROWS, ";", "::") or source.path_separator
    others = [columns[p] for p in range(columns.width) if p != position]
    if not sure and not columns.has_header and not all(are_unique(cells, 0.9) for cells in others[:3]):
        return None
    if not sure and any(
        key.replace(" ", "") in vocabulary.GENERAL_RANKS
        for p, key in enumerate(columns.keys)
        if p != position and not are_unique(columns[p], 0.9)
    ):
        return None
    return PathColumn(columns, position, found[position], True)


def _in_lines(source: Source, *, stated: bool) -> PathColumn | None:
    lines = Columns(source.whole_lines)
    for pattern, position in ((_ID_THEN_PATH, 1), (_PATH_THEN_ID, 0), (_CODE_THEN_NAME, 0)):
        if not (table := _cut(lines.body, pattern)):
            continue
        cut = Columns(table, has_header=False)
        mark = _mark_of(cut[position], source, stated=stated and pattern is _ID_THEN_PATH)
        ids = cut[1 if pattern is _PATH_THEN_ID else 0]
        if not mark or not are_unique(ids, 0.9) or (position == 1 and any(mark in cell for cell in ids)):
            continue
        if position == 1 and any(cell.startswith(mark) for cell in cut[1]) and mark != "/":
            continue
        if pattern is not _CODE_THEN_NAME or mark == ".":
            return PathColumn(cut, position, mark, False)
    mark = _mark_of(lines[0], source, stated=stated)
    if mark in ("/", ".") and source.table.separator == WHITESPACE and not stated:
        # Two columns of ids such as dog.n.01 or /m/01 are edges.
        if all(sum(mark in cell for cell in row) > 1 for row in source.columns.body.rows[:_SAMPLE]):
            return None
    return PathColumn(lines, 0, mark, False) if mark else None


def _cut(lines: Table, pattern: re.Pattern[str]) -> Table | None:
    """The lines in two parts, if all of them have this form, but for a title or a header."""
    rows = []
    for (line,) in lines.rows:
        if match := pattern.fullmatch(line):
            rows.append(tuple(filter(None, match.groups())))
        elif rows:
            return None
        elif len(lines) < 3 or line != lines.rows[0][0]:
            return None
    skipped = len(lines) - len(rows)
    notes = (f"Line {lines.lines[0]}, which has no id, was skipped as a title.",) if skipped else ()
    return Table(rows=rows, lines=lines.lines[skipped:], warnings=notes) if rows else None


def _mark_of(cells: Sequence[str], source: Source, *, stated: bool) -> str | None:
    """The mark that splits these cells into paths which share their beginnings."""
    sample = list(dict.fromkeys(filter(None, cells[:: len(cells) // _SAMPLE + 1])))
    if source.path_separator:
        mark = source.path_separator.strip() or source.path_separator
        return mark if stated or any(mark in cell for cell in sample) else None
    text = "\n".join(sample)
    present = [mark for mark in _MARKS if mark in text]
    for mark in present:
        if _branches(sample, mark):
            return mark
    return next(iter(present), ">") if stated else None


def _branches(cells: Sequence[str], mark: str) -> bool:
    paths = [[step.strip() for step in cell.strip(mark).split(mark)] for cell in cells]
    tops = Counter(path[0] for path in paths)
    # A line with one step counts if it is the top of others.
    deep = sum(len(path) > 1 or tops[path[0]] > 1 for path in paths)
    if mark in _ARROWS:
        return 3 * deep >= len(paths) and any(len(path) > 1 for path in paths)
    if mark == "." and are_numbers(cells) and not distinct(path[0] for path in paths if len(path) == 1):
        return False
    if (
        mark in ",:"
        and 2 * sum(f"{mark} " in cell or "://" in cell for cell in cells) > len(cells)
        and mark == ","
    ):
        return False
    shared = sum(count for count in tops.values() if count > 1)
    return deep >= 0.6 * len(paths) and 2 * shared >= len(paths) and not any("://" in cell for cell in cells)
