"""A table as LaTeX that fits a page of the class article, in as few parts as it can.

Headings and titles wrap. If that is not enough, a spread or an interval goes below its number, and then the
columns are shared among several tables. The type is never smaller than a footnote's. Each part is centred,
and as wide as the article's line, so that parts line up on a wider page too.
"""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd

from hierviz.io.latex_text import NOT_IN_A_NUMBER, escaped, settable, tidied, width_of

# In em of a footnote. The line is that of 10 pt type. At 11 and 12 pt it is shorter, and titles give way.
_LINE, _SHORTEST_LINE = 40.5, 38.9
_GAP, _NARROW_GAP, _INDENT = 1.0, 0.65, 0.6
_BOLD = 1.15
_TITLES_LEAST, _TITLES_MOST = 7.5, 16
_HEADING_LETTERS, _LONGEST_WORD = 6, 14
# A page has 57, and a caption needs some.
_LINES_ON_A_PAGE = 42
# Not within "α = 5", "of 3" or "(2 seeds".
_GOOD_BREAK = re.compile(r"(?<! =)(?<!\(\d) (?!= |\d)")


@dataclass(frozen=True)
class _Column:
    cells: list[str]
    """As LaTeX, from the heading down."""
    width: float
    gap: float
    heading_lines: int
    cell_lines: int


def latex_tables(cells: pd.DataFrame, bold: pd.DataFrame, note: str) -> str:
    """From cells of text, with the index as the first column, a flag for each cell, and a comment."""
    given = [str(cells.index.name), *map(str, cells.index)]
    titles = list(map(settable, given))
    # Long titles get the room to take about two lines.
    room = _LINE - min(max(max(map(width_of, titles)) / 2, _TITLES_LEAST), _TITLES_MOST)
    layouts = (_side_by_side(_columns(cells, bold, is_narrow), room) for is_narrow in (False, True))
    tables = [table for columns in min(layouts, key=len) for table in _tables(titles, columns)]

    comments = [r"Needs \usepackage{booktabs}.", tidied(note)]
    comments += [
        f"pdflatex lacks letters of {tidied(text)!r}, which is written as {settable(text)!r}."
        for text in [*given, *map(str, cells.columns)]
        if settable(text) != tidied(text)
    ]
    return "".join(f"% {comment}\n" for comment in comments) + "\n".join(tables)


def _columns(cells: pd.DataFrame, bold: pd.DataFrame, is_narrow: bool) -> list[_Column]:
    return [
        _column(str(heading), list(texts), list(flags), is_narrow)
        for heading, texts, flags in zip(cells.columns, cells.to_numpy().T, bold.to_numpy().T, strict=True)
    ]


def _column(heading: str, texts: Sequence[str], flags: Sequence[bool], is_narrow: bool) -> _Column:
    cells, widths = [], [0.0]
    is_stacked = is_narrow and any(" " in text for text in texts)
    for text, is_bold in zip(texts, flags, strict=True):
        number, space, rest = text.partition(" ")
        first = rf"\textbf{{{escaped(number)}}}" if is_bold else escaped(number)
        first_width = width_of(number) * (_BOLD if is_bold else 1)
        if is_stacked and rest:
            cells.append(_stacked([first, escaped(rest)]))
            widths += [first_width, width_of(rest)]
        else:
            cells.append(first + escaped(space + rest))
            widths.append(first_width + width_of(space + rest))

    lines = _heading_lines(settable(heading), max(widths), is_narrow)
    width = max([*widths, *map(width_of, lines)])
    gap = _NARROW_GAP if is_narrow else _GAP
    return _Column(
        [_stacked(list(map(escaped, lines))), *cells], width, gap, len(lines), 2 if is_stacked else 1
    )


def _heading_lines(heading: str, room: float, is_narrow: bool) -> list[str]:
    longest_word = min(max(map(len, heading.split()), default=0), _LONGEST_WORD)
    letters = max(longest_word, int(room / width_of("n")), _HEADING_LETTERS)
    words = re.findall(rf"\S{{1,{letters}}}{NOT_IN_A_NUMBER}|\S{{1,{letters}}}", heading)
    lines = textwrap.wrap(" ".join(words), letters)
    # R@90C is twice as wide as its numbers.
    return [part for line in lines for part in re.split(r"(?<=@)(?=\d)", line)] if is_narrow else lines


def _stacked(lines: list[str]) -> str:
    text = r"\\".join(lines)
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{text}\end{{tabular}}" if len(lines) > 1 else text


def _side_by_side(columns: list[_Column], room: float) -> list[list[_Column]]:
    """The fewest even parts that each fit."""
    for count in range(1, len(columns) + 1):
        parts = [[columns[place] for place in part] for part in np.array_split(range(len(columns)), count)]
        if all(sum(column.width + column.gap for column in part) <= room for part in parts):
            break
    return parts


def _tables(titles: list[str], columns: list[_Column]) -> Iterator[str]:
    """One for each page of rows. The first title is the heading of the others."""
    taken = sum(column.width + column.gap for column in columns)
    room = _SHORTEST_LINE - taken - _INDENT
    if max(map(width_of, titles)) <= room:
        first_column, firsts = "l", list(map(escaped, titles))
    else:
        first_column = rf"p{{\dimexpr\linewidth-{taken + 0.05:.1f}em}}"
        firsts = [rf"\raggedright\hangindent={_INDENT}em {_breakable(title, room)}" for title in titles]
    head, *rows = (" & ".join(row) + r" \\" for row in zip(firsts, *(c.cells for c in columns), strict=True))
    cell_lines = max(column.cell_lines for column in columns)
    # Lines that break between words are seldom full.
    head_lines, *row_lines = (max(ceil(1.25 * width_of(t) / room), cell_lines) for t in titles)
    head_lines = max(head_lines, *(column.heading_lines for column in columns))
    between = "\n\\addlinespace[2pt]\n" if cell_lines > 1 else "\n"
    alignment = rf"@{{\extracolsep{{\fill}}}}{first_column}{'r' * len(columns)}@{{}}"
    for page in _pages(rows, row_lines, _LINES_ON_A_PAGE - head_lines):
        yield "\n".join(
            [
                rf"\par\medskip{{\centering\footnotesize\setlength{{\tabcolsep}}{{{columns[0].gap / 2}em}}%",
                rf"\ifdim\linewidth>{_LINE}em \setlength{{\linewidth}}{{{_LINE}em}}\fi",
                rf"\begin{{tabular*}}{{\linewidth}}{{{alignment}}}",
                r"\toprule",
                head,
                r"\midrule",
                between.join(page),
                r"\bottomrule",
                r"\end{tabular*}\par}",
                "",
            ]
        )


def _pages(rows: list[str], lines: list[int], most: int) -> list[list[str]]:
    pages: list[list[str]] = [[]]
    used = 0
    for row, count in zip(rows, lines, strict=True):
        if pages[-1] and used + count > most:
            pages.append([])
            used = 0
        pages[-1].append(row)
        used += count
    return pages


def _breakable(title: str, room: float) -> str:
    """A word that is too long for a line, such as a file's name, may break after a sign, or else anywhere."""

    def pieces(word: str) -> list[str]:
        if width_of(word) <= room:
            return [word]
        parts = re.split(rf"(?<=[\W_])(?=.){NOT_IN_A_NUMBER}", word)
        if len(parts) == 1:
            cuts = [cut.start() for cut in re.finditer(rf"(?<=.)(?=.){NOT_IN_A_NUMBER}", word)]
            middle = cuts[len(cuts) // 2] if cuts else len(word) // 2
            parts = [word[:middle], word[middle:]]
        return [piece for part in parts for piece in pieces(part)]

    words = (r"\allowbreak{}".join(map(escaped, pieces(word))) for word in _GOOD_BREAK.split(title))
    return " ".join(re.sub(r" (?!\\allowbreak)", "~", word) for word in words)
