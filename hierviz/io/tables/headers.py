"""Telling a header from a first row of data."""

import re
from collections.abc import Sequence

from hierviz.io.tables.table import Row, Table

_SAMPLE_ROWS = 200
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_COLUMN_WORDS = """
    id ids uid uuid key code index idx wnid mid synset name names title label labels display common scientific
    parent parents child children node source target src dst from to hypernym hyponym broader narrower
    path lineage taxon taxonomy tax hierarchy breadcrumb full unique feature otu description
    class classes cls category categories superclass subclass supercategory subcategory super sub coarse fine
    level lvl l tier rank depth leaf group subgroup type subtype topic subtopic department division section
    domain kingdom phylum order family genus species specific epithet
    example sample image img file filename filepath text split score scores probability prob confidence
    prediction predicted pred true truth ground gt y weight count value
"""
_VOCABULARY = frozenset(_COLUMN_WORDS.split())
_TELLING_ENDINGS = frozenset({"id", "ids", "name", "label", "code", "idx"})


def header_key(cell: str) -> str:
    """A column's name in one spelling: "parentID", "Parent_Id" and "# parent id" give "parent id"."""
    return " ".join(_WORD.findall(cell)).casefold()


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def names_a_column(cell: str) -> bool:
    """Whether this is the kind of word that people put above a column."""
    words = [word for word in header_key(cell[:60]).split() if not word.isdigit()]
    return bool(words) and (words[-1] in _TELLING_ENDINGS or _VOCABULARY.issuperset(words))


def first_row_is_header(table: Table) -> bool | None:
    """True or False where the content shows it, and None where the first row could be either.

    A header has words above numbers, or the usual names of columns. A row of data has a value that
    comes again below it, or numbers above numbers. So numbered columns, 0, 1, 2, count as data.
    """
    if table.declares_header:
        return True
    if not table.rows:
        return False
    first = table.rows[0]
    # Files that were joined end to end repeat their header.
    below = [row for row in table.rows[1:_SAMPLE_ROWS] if row != first or len(first) == 1]
    votes = [_vote(cell, _cells_at(below, position)) for position, cell in enumerate(first[:100]) if cell]
    if votes.count(True) > votes.count(False) and 3 * votes.count(True) >= len(votes):
        return True
    return False if False in votes else None


def _cells_at(rows: Sequence[Row], position: int) -> list[str]:
    return [row[position] for row in rows if position < len(row) and row[position]]


def _vote(cell: str, below: list[str]) -> bool | None:
    """What one column says of its first cell being a header."""
    if is_number(cell):
        return False
    if cell in below:
        # Among names that never repeat, a class called "child" says nothing against the header.
        return None if names_a_column(cell) and 2 < len(below) == len(set(below)) else False
    if below and sum(map(is_number, below)) >= 0.9 * len(below):
        return True
    # "class 0" above "class 1" is no header.
    if names_a_column(cell) and 2 * sum(map(names_a_column, below[:20])) <= len(below[:20]):
        return True
    return None
