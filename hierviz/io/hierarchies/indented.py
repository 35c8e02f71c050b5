"""Outlines: a name on each line, set in under its parent."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import mode
from typing import NamedTuple

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted
from hierviz.io.formats.cells import mostly
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.delimited import NO_SEPARATOR, SPACE
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.outline import NodeTexts, Outline
from hierviz.io.hierarchies.rank_values import staircase
from hierviz.io.hierarchies.source import Source
from hierviz.io.hierarchies.values import chained

_GLYPHS = r"\s│¦├└─┬┃┣┗━╰|`\\+*•◦▪·.>–—-"
# A mark that touches the name is part of it, as in "-1" or ".NET", unless the whole file is written so.
_SPACED_MARGIN = re.compile(rf"(?:[{_GLYPHS}]*[\s─])?")
_TIGHT_MARGIN = re.compile(rf"[{_GLYPHS}]*")
_HEADING = re.compile(r"(#+) +(.+)")
_NUMBERING = re.compile(r"^(\s*)\d+[.)] ")
_IGNORED = re.compile(r"\s*+(#+( .*)?|// .*|\d+ director(y|ies)(, \d+ files?)?\s*|[\s│|=-]*)")
_DEEPEST_HEADING = 7
_SAMPLE = 2000
# The share of an outline's lines that are set in. Any file has a few with stray spaces.
_FEWEST_SET_IN = 0.25


class _Item(NamedTuple):
    place: str
    indent: int
    name: str


def find(source: Source, insist: bool) -> Table | None:
    if not insist and (source.has_options or source.document is not None):
        return None
    items = _in_lines([line for _, line in source.start])
    margin = min((item.indent for item in items), default=0)
    set_in = sum(item.indent > margin for item in items)
    if not set_in or set_in < _FEWEST_SET_IN * len(items):
        return _as_staircase(source.table()) or (source.no_table() if insist else None)
    return source.no_table() if insist or not _are_rows(items, source) else None


def _are_rows(items: Sequence[_Item], source: Source) -> bool:
    """Stray spaces, aligned numbers, and cells of several lines set a table's lines in too."""
    if mostly(">" in item.name for item in items) or any("\t" in item.name for item in items):
        return True
    cells = [re.split(r"\s*[,;|]\s*|\s+", item.name) for item in items]
    pairs = [pair[:2] for pair in cells if len(pair) > 1]
    if len(pairs) == len(cells) and chained(*zip(*pairs, strict=True)):
        return True
    if cells[0][1:] == ["-1"] or any(all(mark in item.name for item in items) for mark in ",;"):
        return True
    return source.is_delimited and bool(
        vocabulary.matching(source.table(), vocabulary.PARENT, vocabulary.ID, vocabulary.NAME)
    )


def _as_staircase(table: Table) -> Table | None:
    """The table, if each row has one cell, in the column of its level."""
    is_split = table.separator not in (NO_SEPARATOR, SPACE)
    if not (is_split and table.columns and staircase(table, table.columns) == table.columns):
        return None
    table.roles["ranks"] = table.columns
    return table


def build(table: Table, source: Source) -> Hierarchy:
    if table.roles:
        rows = enumerate(table.text_rows(table.columns))
        items = [
            _Item(table.place(n), level, cell) for n, row in rows for level, cell in enumerate(row) if cell
        ]
    else:
        items = _in_lines([line for _, line in source.lines()], (table.choices.stated.skip or 0) + 1)
    if not items:
        raise InputError("There are no lines to read as an outline.")
    _doubt_odd_steps(items, table.choices)
    outline = Outline()
    outline.add_indented(items, is_strict=True)
    return outline.tree(NodeTexts(ids=outline.unique_names()))


def _in_lines(lines: Sequence[str], first: int = 1) -> list[_Item]:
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
    for number, line in enumerate(lines, first):
        if has_headings and (heading := _HEADING.fullmatch(line.rstrip())):
            items.append(_Item(f"line {number}", len(heading[1]) - _DEEPEST_HEADING, heading[2]))
        elif not _IGNORED.fullmatch(line):
            bulleted = _NUMBERING.sub(r"\1- ", line) if ". " in line or ") " in line else line
            found = margin.match(bulleted)
            end = found.end() if found else 0
            # A mark with nothing after it is a name.
            end = end if bulleted[end:].strip() else len(line) - len(line.lstrip())
            name = bulleted[end:].strip().rstrip(":/").removeprefix("**").removesuffix("**")
            items.append(_Item(f"line {number}", len(bulleted[:end].expandtabs(4)), name or line.strip()))
    return items


def _doubt_odd_steps(items: Sequence[_Item], choices: Choices) -> None:
    """A stray space makes a node the child of its sibling."""
    steps = [
        (below.indent - item.indent, below)
        for item, below in pairwise(items)
        if below.indent > item.indent >= 0
    ]
    odd = [item for step, item in steps if step == 1]
    if odd and mode(step for step, _ in steps) > 1:
        where = f"{odd[0].place.capitalize()}, {quoted(odd[0].name)},"
        choices.guess(
            f"{where} is set in by only one space, and was read as a child of the line above.", "format"
        )
