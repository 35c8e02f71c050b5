"""Outlines: a name on each line, set in under its parent."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted
from hierviz.io.hierarchies.columns import chained
from hierviz.io.hierarchies.outline import TOP, NodeTexts, Outline
from hierviz.io.hierarchies.source import Source
from hierviz.io.tables import LINES, WHITESPACE, Table

_GLYPHS = r"\s│├└─┬┃┣┗━╰|`\\+*•◦▪·.>–—-"
# A mark that touches the name is part of it, as in "-1" or ".NET", unless the whole file is written so.
_SPACED_MARGIN = re.compile(rf"(?:[{_GLYPHS}]*[\s─])?")
_TIGHT_MARGIN = re.compile(rf"[{_GLYPHS}]*")
_HEADING = re.compile(r"(#+) +(.+)")
_NUMBERING = re.compile(r"^(\s*)\d+[.)] ")
_IGNORED = re.compile(r"\s*+(#+( .*)?|// .*|\d+ director(y|ies)(, \d+ files?)?\s*|[\s│|=-]*)")
_DEEPEST_HEADING = 7
_SAMPLE = 2000


class _Item(NamedTuple):
    line: int
    indent: int
    name: str


def fits(source: Source) -> bool:
    if source.has_options or source.document is not None:
        return False
    items = _in_lines(source.lines[:_SAMPLE])
    margin = min((item.indent for item in items), default=0)
    set_in = sum(item.indent > margin for item in items)
    if 4 * set_in < len(items) or not set_in:
        return _is_staircase(source.table)
    if 2 * sum(">" in item.name for item in items) > len(items) or any("\t" in item.name for item in items):
        return False
    # Stray spaces, or numbers that are aligned on the right, set a table's lines in too.
    cells = [re.split(r"\s*[,;|]\s*|\s+", item.name) for item in items]
    pairs = [pair[:2] for pair in cells if len(pair) > 1]
    if len(pairs) >= 0.8 * len(cells) and chained(*zip(*pairs, strict=True)):
        return False
    is_darknet = cells[0][1:] == ["-1"]
    return not is_darknet and not any(all(mark in item.name for item in items) for mark in ",;")


def read(source: Source) -> Hierarchy:
    items = _in_lines(source.lines)
    if len({item.indent for item in items}) < 2 and _is_staircase(source.table):
        source.warnings += source.table.warnings
        items = _in_cells(source.table)
    if not items:
        raise InputError("There are no lines to read as an outline.")
    _warn_of_odd_steps(items, source.warnings)
    outline = Outline()
    above: list[tuple[int, int]] = []
    for line, indent, name in items:
        closed = indent
        while above and above[-1][0] >= indent:
            closed, _ = above.pop()
        if closed != indent:
            raise InputError(
                f"Line {line}, {quoted(name)}, doesn't line up with any level above it. Check its indent."
            )
        above.append((indent, outline.add(above[-1][1] if above else TOP, name)))
    return outline.tree(NodeTexts(ids=outline.unique_names()))


def _in_lines(lines: Sequence[str]) -> list[_Item]:
    start = [_NUMBERING.sub(r"\1- ", line) for line in lines[:_SAMPLE] if not _IGNORED.fullmatch(line)]
    tight = [
        line
        for line in start
        if _TIGHT_MARGIN.sub("", line, count=1) != _SPACED_MARGIN.sub("", line, count=1)
    ]
    is_tight = 2 * sum(not line.rstrip().endswith("**") for line in tight) >= len(start)
    margin = _TIGHT_MARGIN if is_tight else _SPACED_MARGIN
    is_markdown = all(line.lstrip()[0] in "-*+" for line in start)
    has_headings = is_markdown and any(line.startswith("## ") for line in lines[:_SAMPLE])
    items = []
    for number, line in enumerate(lines, 1):
        if has_headings and (heading := _HEADING.fullmatch(line.rstrip())):
            items.append(_Item(number, len(heading[1]) - _DEEPEST_HEADING, heading[2]))
        elif not _IGNORED.fullmatch(line):
            bulleted = _NUMBERING.sub(r"\1- ", line) if ". " in line or ") " in line else line
            end = found.end() if (found := margin.match(bulleted)) else 0
            name = bulleted[end:].strip().rstrip(":/").removeprefix("**").removesuffix("**")
            items.append(_Item(number, len(bulleted[:end].expandtabs(4)), name or line.strip()))
    return items


def _is_staircase(table: Table) -> bool:
    """Whether each row has one cell, in the column of its level."""
    if table.width < 2 or table.separator in (LINES, WHITESPACE):
        return False
    return all(sum(map(bool, row)) == 1 for row in table.rows)


def _in_cells(table: Table) -> list[_Item]:
    rows = zip(table.lines, table.rows, strict=True)
    return [_Item(line, level, cell) for line, row in rows for level, cell in enumerate(row) if cell]


def _warn_of_odd_steps(items: Sequence[_Item], warnings: list[str]) -> None:
    """A stray space makes a node the child of its sibling."""
    steps = [
        (below.indent - item.indent, below)
        for item, below in pairwise(items)
        if below.indent > item.indent >= 0
    ]
    if steps and Counter(step for step, _ in steps).most_common(1)[0][0] > 1:
        for step, item in steps:
            if step == 1:
                warnings.append(
                    f"Line {item.line}, {quoted(item.name)}, is set in by only one space, and was read as "
                    "a child of the line above."
                )
                return
