"""Telling a header from a first row of data."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import some_of
from hierviz.io.formats.cells import (
    NOTHING,
    are_whole_numbers,
    count_up,
    is_scored_lineage,
    mostly,
    number_in,
)
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.delimited import Row
from hierviz.io.formats.naming import belongs_with
from hierviz.io.formats.roles import is_column_word, words_of
from hierviz.io.formats.table import SAMPLE_ROWS

_MOST_VOTERS = 100
_COLUMN_WORDS = """
    id ids uid uuid key code index idx wnid mid synset name names title label labels display common scientific
    parent parents child children node source target src dst from to hypernym hyponym broader narrower
    path lineage taxon taxonomy tax hierarchy breadcrumb full unique feature otu description definition
    class classes cls category categories superclass subclass supercategory subcategory super sub coarse fine
    level lvl l tier rank depth leaf group subgroup type subtype topic subtopic department division section
    major minor main segment sector domain kingdom phylum order family genus species specific epithet
    example sample image img file filename filepath text split score scores probability prob confidence
    prediction predicted pred true truth ground gt y weight count value
"""
_VOCABULARY = frozenset(_COLUMN_WORDS.split())
_TELLING_ENDINGS = frozenset({"id", "ids", "name", "label", "code", "idx", "title"})


def names_a_column(cell: str) -> bool:
    """Whether this is the kind of word that people put above a column."""
    words = [word for word in words_of(cell[:60]).split() if not word.isdigit()]
    return bool(words) and (words[-1] in _TELLING_ENDINGS or _VOCABULARY.issuperset(words))


def has_header(rows: Sequence[Row], tree: Hierarchy | None = None) -> bool | None:
    """True or False where the content shows it, and None where the first row could be either.

    A header has words above numbers, the usual names of columns, or the columns' numbers. A row of data has a
    value that comes again below it, or names a node of the `tree` as the rows below do.
    """
    first = rows[0][:_MOST_VOTERS]
    # Files that were joined end to end repeat their header.
    rest = [row for row in rows[1:SAMPLE_ROWS] if row != rows[0] or len(first) == 1]
    if len(rows) > 1 and not rest:
        return False
    below = [
        [row[n] for row in rest if n < len(row) and row[n].casefold() not in NOTHING]
        for n in range(len(first))
    ]
    filled = [
        (cell, cells) for cell, cells in zip(first, below, strict=True) if cell.casefold() not in NOTHING
    ]
    votes = [_vote(cell, cells, tree) for cell, cells in filled if number_in(cell) is None]
    numbers = [(cell, cells) for cell, cells in filled if number_in(cell) is not None]
    if _number_the_columns(numbers, tree, has_words=True in votes):
        return True
    # A whole number above fractions may be an id, or a score of 0.
    votes += [False for cell, cells in numbers if not cell.isdecimal() or are_whole_numbers(cells)]
    if votes.count(True) > votes.count(False):
        return True
    return False if False in votes or numbers else None


def _vote(cell: str, below: list[str], tree: Hierarchy | None) -> bool | None:
    """What one column says of the word at its top being a header."""
    if is_scored_lineage(cell):
        return False
    if cell in below:
        # Among names that never repeat, a class called "child" says nothing against the header.
        return None if names_a_column(cell) and 2 < len(below) == len(set(below)) else False
    if mostly(number_in(text) is not None for text in below):
        return True
    if tree is not None and belongs_with(tree, cell, below):
        return False
    # "class 0" above "class 1" is no header.
    if names_a_column(cell) and not mostly(map(names_a_column, below[:20])):
        return True
    if tree is not None and (is_column_word(cell) or not below):
        return True
    return None


def _number_the_columns(
    numbers: Sequence[tuple[str, list[str]]], tree: Hierarchy | None, *, has_words: bool
) -> bool:
    """Whether the first row's numbers count the columns, as pandas does, or are the ids of nodes."""
    cells = [cell for cell, _ in numbers]
    if not cells or len(set(cells)) < len(cells):
        return False
    if all(are_whole_numbers(below) for _, below in numbers):
        # Rows of zeros and ones, as one-hot labels have.
        are_flags = all(set(below) <= {"0", "1"} for _, below in numbers)
        fewest = 2 if has_words else 3
        return tree is not None and are_flags and len(cells) >= fewest and count_up(cells)
    if len(cells) == 1:
        are_words = not any(number_in(text) is not None for text in numbers[0][1])
        return cells == ["0"] and are_words and (tree is None or tree.lookup.identify("0") is None)
    return count_up(cells) or (tree is not None and all(tree.lookup.identify(c) is not None for c in cells))


def find_header(rows: Sequence[Row], line: int, tree: Hierarchy | None, choices: Choices) -> bool:
    """Whether the first row, on this line, is a header. Without a `tree`, the rows are a tree's own."""
    verdict, first = has_header(rows, tree), rows[0]
    if len(first) == 1 or len(rows) == 1:
        # A misspelt name is no header, and is reported when it is matched.
        return bool(verdict) and (len(rows) > 1 or tree is None or len(first) > 1)
    if tree is None:
        is_header, is_sure = _by_links(rows, verdict)
    else:
        is_header = verdict is not False
        # Two scores of 0 and 1 look like the numbers of two columns.
        may_be_scores = sorted(first[-2:]) == ["0", "1"] and not any(map(is_column_word, first))
        is_sure = verdict is not None and not (is_header and may_be_scores)
    if not is_sure:
        taken, other = ("a header", "data") if is_header else ("data", "a header")
        choices.guess(f"Line {line}, {some_of(first)}, was read as {taken}, and may be {other}.", "header")
    return is_header


def _by_links(rows: Sequence[Row], verdict: bool | None) -> tuple[bool, bool]:
    """Whether the first row is a header, and whether that is sure.

    A tree's rows are linked by the names that they share, and a header is linked to none.
    """
    first = rows[0]
    if verdict is False or (verdict and all(map(str.isdecimal, first))):
        return verdict, True
    rest = [row for row in rows[1:] if row != first]
    if shared := set(first).intersection(chain.from_iterable(rest)) - {""}:
        if not verdict or not all(map(names_a_column, shared)):
            return False, True
        # A node may be called "child". If it has a place of its own, the first row isn't that place.
        is_header = len(first) > 2 or any(row[:1] == first[:1] or row[1:] == first[1:] for row in rest)
        return is_header, is_header
    if verdict or len(set(first)) == 1:
        return bool(verdict), True
    uses = Counter(cell for row in rest for cell in set(row) if cell)
    are_linked = [any(uses[cell] > 1 for cell in row) for row in rest]
    return all(are_linked) and len(rest) > 2 and all(first), not mostly(are_linked)
