"""Codes that begin with their parent's code, as in ICD, ATC, NAICS and ISCO."""

import re
from collections.abc import Sequence
from itertools import chain, pairwise

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted
from hierviz.io.formats.cells import mostly
from hierviz.io.formats.delimited import FIRST_SPACE
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies import rank_values, vocabulary
from hierviz.io.hierarchies.links import NO_PARENT
from hierviz.io.hierarchies.node_rows import note_rows_without, tree_of_rows
from hierviz.io.hierarchies.source import Source
from hierviz.io.hierarchies.values import are_file_names, as_ids, chained, seldom_repeat

_CODE = re.compile(r"[A-Z]{1,5}|\S{0,8}\d\S{0,16}")
_CODE_THEN_TITLE = re.compile(r"([A-Z]{1,5}|[\w.-]*\d[\w.-]*) +[^\t]+")
_MARK = re.compile(r"[.\-_/:]")
_RANGE = re.compile(r"([A-Z]*\d+)[-–]([A-Z]*\d+)")


def find(source: Source, insist: bool) -> Table | None:
    # Titles with commas in them would pass for columns.
    is_spaced = source.has_lines and mostly(
        _CODE_THEN_TITLE.fullmatch(line) for _, line in source.start if line
    )
    table = source.table(FIRST_SPACE if is_spaced and not source.choices.stated.separator else None)
    candidates = dict.fromkeys([*vocabulary.matching(table, vocabulary.ID), *table.free[:3]])
    found = table.stated("code") or [n for n in candidates if _are_codes(table, n)]
    if insist and not found:
        found = table.free
    return table if table.assign("code", found[:1]) else None


def _are_codes(table: Table, column: int) -> bool:
    cells = table.texts(column)
    if not mostly(map(_CODE.fullmatch, cells[:1000])) or are_file_names(cells) or not seldom_repeat(cells):
        return False
    codes = list(dict.fromkeys(filter(None, as_ids(cells))))
    if _count_rows(codes) or (_are_padded(codes) and codes != sorted(codes)):
        return False
    # In an edge list of codes, the other column has them too.
    if len(table.columns) == 2 and chained(*map(table.texts, table.columns)):
        return False
    parents = code_parents(codes)
    inner = set(parents.values())
    return mostly(code in parents or code in inner for code in codes)


def _count_rows(codes: Sequence[str]) -> bool:
    """Among numbers that fill most of their range, 12 begins with 1 by chance."""
    numbers = {re.sub(r"^\D+", "", code) for code in codes}
    if not all(number.isdecimal() and len(number) < 10 for number in numbers):
        return False
    return 2 * len(numbers) > max(map(int, numbers)) - min(map(int, numbers))


def code_parents(codes: Sequence[str]) -> dict[str, str]:
    """For each code that has one: the longest other code that it begins with, or a range around it."""
    stems, spans, by_steps = _stems(codes), _ranges(codes), not extends_steps(codes)
    code_of = {stem: code for code, stem in stems.items()}
    parents = {}
    for code, stem in stems.items():
        marks = [mark.end() for mark in _MARK.finditer(stem.rstrip("."))] if by_steps else []
        beginnings = (stem[:length] for length in range(max(marks, default=len(stem) - 1), 0, -1))
        above = [] if code in spans else [code_of[one] for one in beginnings if one in code_of]
        first, last = spans.get(code, (stem, stem))
        around = (
            other
            for other, (start, end) in spans.items()
            if other != code and start <= first[: len(start)] and last[: len(end)] <= end
        )
        parent = next(chain(above, around), None)
        if parent is not None:
            parents[code] = parent
    return parents


def _ranges(codes: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Groups such as 31-33 and A00-A09, the narrowest first. Where most codes look so, none is a range."""
    found = filter(None, map(_RANGE.fullmatch, codes))
    spans = [(one[0], (one[1], one[2])) for one in found if len(one[1]) == len(one[2]) and one[1] < one[2]]
    spans.sort(key=lambda span: span[1][0], reverse=True)
    return dict(sorted(spans, key=lambda span: span[1][1])) if 2 * len(spans) < len(codes) else {}


def extends_steps(codes: Sequence[str]) -> bool:
    """Whether 01.11 is under 01.1, as in ICD and NACE. In a numbered outline, 1.10 comes after 1.9."""
    if any(len(_MARK.findall(code.rstrip("."))) > 1 for code in codes):
        return False
    marked = (pair for pair in pairwise(codes) if _MARK.search(pair[0]) and pair[0][-1].isalnum())
    return any(following.startswith(code) and following != code for code, following in marked)


def _are_padded(codes: Sequence[str]) -> bool:
    return len(set(map(len, codes))) == 1 and any(code.endswith("00") for code in codes)


def _stems(codes: Sequence[str]) -> dict[str, str]:
    """Codes of one length are filled out with zeros. Long ones have two digits at the top, or throughout."""
    if not _are_padded(codes):
        return {code: code for code in codes}
    digits = {code: _MARK.sub("", code) for code in codes}
    lengths = {code: max(len(text.rstrip("0")), 2 if len(text) > 5 else 1) for code, text in digits.items()}
    are_odd = [length % 2 for code, length in lengths.items() if length < len(digits[code]) - 1]
    # Where levels have two digits, only one in ten ends in a zero of its own.
    step = 2 if 3 * sum(are_odd) < len(are_odd) else 1
    return {code: digits[code][: length + length % step] for code, length in lengths.items()}


def build(table: Table, source: Source) -> Hierarchy:
    table.check_row_lengths()
    column = table.roles["code"][0]
    cells = as_ids(table.texts(column))
    codes = list(dict.fromkeys(filter(None, cells)))
    if not (parents := code_parents(codes)):
        raise InputError(
            f"No code in {table.title(column)} begins with another. Add the codes of the groups."
        )
    note_rows_without(table, cells, "code")
    tops = [code for code in codes if code not in parents]
    parents |= _under_sections(tops, set(parents.values()))
    are_alike = len({len(_RANGE.sub(r"\1", top)) for top in tops}) == 1 and not _are_padded(codes)
    has_groups = any(
        rank_values.may_be_rank(table, n) and not seldom_repeat(table.texts(n)) for n in table.free
    )
    if has_groups or not (are_alike and vocabulary.ID.fullmatch(table.words[column])):
        child, parent = map(quoted, next(iter(parents.items())))
        table.choices.guess(
            f"The {table.title(column)} was read as codes that begin with their parent's, so {child} is "
            f"under {parent}. They may be plain ids, or have other levels.",
            "code",
        )
    return tree_of_rows(table, cells, [(parents.get(code, NO_PARENT), code) for code in codes], source)


def _under_sections(tops: list[str], inner: set[str]) -> dict[str, str]:
    """In NACE and ISIC, a letter stands above the numbers that follow it."""
    parents, section = {}, NO_PARENT
    for code in tops:
        if code.isalpha() and code not in inner:
            section = code
        else:
            parents[code] = section
    return parents if set(parents.values()) == set(filter(str.isalpha, tops)) else {}
