"""Finding the paths in a file, and what separates their steps."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from hierviz.core.lookup import RANK_PREFIX
from hierviz.errors import InputError, quoted
from hierviz.io.formats.cells import mostly, spread
from hierviz.io.formats.delimited import FIRST_SPACE, LAST_SPACE, NO_SEPARATOR, SPACE
from hierviz.io.formats.roles import RANKS
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies import values, vocabulary
from hierviz.io.hierarchies.codes import extends_steps
from hierviz.io.hierarchies.source import Source
from hierviz.io.hierarchies.values import are_numbers, list_their_beginnings, seldom_repeat
from hierviz.io.hierarchies.vocabulary import matching

_ARROWS = ("->", ">>", ">", "»", "›", "→")
_SURE_MARKS = (*_ARROWS, "::")
# The more rarely a mark is part of a name, the earlier it comes: "Home > Audio/Video" has two steps.
_MARKS = (*_SURE_MARKS, ";", "|", "\\", " / ", "/", "--", ".", ":", ",", "\t")
_ID_FIRST = re.compile(r"\S+ +[-–:] +.+|[\w.-]*\d[\w.-]*(?:[:)]?\s+|, ?).+")
_SINTAX = re.compile(r"[a-z]:[^,]+,[a-z]:")
_SAMPLE = 5000


def find_paths(source: Source, insist: bool) -> Table | None:
    table = source.table()
    if stated := table.stated("path"):
        return _assigned(table, stated[0], _mark_of(table, stated[0], insist=True))
    if not insist and _is_another_table(table):
        return None
    may_split_again = source.has_lines and not source.choices.stated.separator
    cuts_through = may_split_again and _cuts_through_paths(table, source)
    found = None if cuts_through else _in_table(table, insist)
    if found is None and may_split_again and (cuts_through or insist):
        found = _in_lines(source, insist)
    if found is None and insist:
        raise InputError("No column holds paths. State the column, and the separator between steps.")
    return found


def _assigned(table: Table, column: int, mark: str | None) -> Table:
    table.assign("path", [column])
    table.choices.settled["step_mark"] = mark
    return table


def _is_another_table(table: Table) -> bool:
    if matching(table, vocabulary.PARENT, vocabulary.CHILD, vocabulary.CHILDREN):
        return True
    if sum(words in RANKS for words in table.words) > 1:
        return True
    series = [n for n in table.free if table.words[n][-1:].isdigit()]
    if len(series) > 1 and not (matching(table, vocabulary.PATH) and are_numbers(table.texts(series[0]))):
        return True
    first = [table.top(n, _SAMPLE) for n in table.free[:3]]
    if table.separator in (SPACE, ",") and _has_arrows([cells[-1] for cells in first]):
        return False
    # Two columns of ids such as dog.n.01 or /m/01 are edges.
    if len(first) == 2 and any(all(mark in cell for cell in first[0] + first[1]) for mark in "/.:"):
        return True
    # A parent and its children, which are parents on other lines.
    children = () if table.has_header else {cell for n in table.free[1:] for cell in table.top(n, _SAMPLE)}
    if len(first) > 2 and mostly(cell in children for cell in first[0]):
        return True
    return any(values.chained(*map(table.texts, pair)) for pair in combinations(table.free[:3], 2))


def _has_arrows(cells: Sequence[str]) -> bool:
    return any(arrow in cell for cell in cells for arrow in _ARROWS)


def _cuts_through_paths(table: Table, source: Source) -> bool:
    """Whether what looks like the table's separator may be part of the names, or the mark between steps."""
    separator, tops = source.separator, table.top(0, _SAMPLE)
    if separator in (NO_SEPARATOR, SPACE):
        return True
    if table.has_header:
        return False
    if separator == table.choices.stated.step_mark:
        return True
    if separator in (",", ";") and all(RANK_PREFIX.match(cell.split()[-1]) for cell in tops if cell):
        return True
    if separator != ",":
        return separator == ";" and _has_arrows(tops)
    lines = "\n".join(line for _, line in source.start)
    is_prose = not all(table.top(table.columns[-1], _SAMPLE)) or (", " in lines and '"' not in lines)
    return is_prose and _has_arrows([lines])


def _in_table(table: Table, insist: bool) -> Table | None:
    named = table.columns if len(table.columns) == 1 else matching(table, vocabulary.PATH)
    others = [n for n in table.free[:30] if mostly(table.texts(n))]
    candidates = [
        n for n in dict.fromkeys(named + others) if not vocabulary.EXAMPLE.fullmatch(table.words[n])
    ]
    candidates = [n for n in candidates if not values.are_file_names(table.texts(n))]
    tried = {n: _mark_of(table, n, insist=insist and n in named) for n in candidates or named}
    marks = {n: mark for n, mark in tried.items() if mark}
    if not marks:
        return None
    order = sorted(marks, key=lambda n: -len(set(table.texts(n))) if marks[n] == "." else 0)
    column = min(order, key=lambda n: (n not in named, _MARKS.index(marks[n]) if marks[n] in _MARKS else 0))
    mark, cells = marks[column], table.texts(column)
    is_sure = mark in _SURE_MARKS or all(map(RANK_PREFIX.match, cells[:20]))
    if insist or is_sure or column in named or table.choices.is_stated("step_mark"):
        return _assigned(table, column, mark)
    # Beside a column of groups or levels, names with dots or slashes in them are only names.
    groups = [n for n in others if n != column and not seldom_repeat(table.texts(n))]
    has_ranks = any(not table.has_header or vocabulary.level_of(table.words[n]) is not None for n in groups)
    # Ontologies' ids all begin alike, as in CL:0000236.
    is_flat = len({cell.rpartition(mark)[0] for cell in cells}) == 1
    if mark != ";" and (has_ranks or is_flat or matching(table, vocabulary.DEPTH)):
        return None
    if not list_their_beginnings(cells, mark):
        _doubt(table, column, mark)
    return _assigned(table, column, mark)


def _doubt(table: Table, column: int, mark: str) -> None:
    example = next((cell for cell in table.texts(column) if mark in cell), "")
    doubt = f"{quoted(example)} was read as a path with {mark!r} between its steps, and may be one name."
    table.choices.guess(doubt, "path", "step_mark")


def _in_lines(source: Source, insist: bool) -> Table | None:
    """Lines that are paths, perhaps with an id before or after, or dotted codes with a title after."""
    whole = source.table(NO_SEPARATOR, only_start=True)
    for separator, column in _ways_to_split(whole.texts(0)):
        start = source.table(separator, only_start=True)
        mark = _mark_of(start, column, insist=insist and column == 1) if len(start.columns) > 1 else None
        if mark is None:
            continue
        paths, others = start.texts(column), start.texts(1 - column)
        if (separator, column) == (FIRST_SPACE, 0):
            fits = mark == "." and seldom_repeat(paths)
        else:
            # In "4x4 > Parts" the first word is no id.
            is_cut = mark in "".join(others) or (mark != "/" and any(path.startswith(mark) for path in paths))
            fits = seldom_repeat(others) and not is_cut
        if fits:
            return _assigned(source.table(separator), column, mark)
    if not (mark := _mark_of(whole, 0, insist=insist)):
        return None
    table = source.table(NO_SEPARATOR)
    split = (line for line in whole.texts(0) if "," in line or mark == ":")
    if mark in (":", ",") and not all(map(_SINTAX.match, split)):
        _doubt(table, 0, mark)
    return _assigned(table, 0, mark)


def _ways_to_split(lines: list[str]) -> Iterator[tuple[str, int]]:
    """Each separator that would set an id apart, with the column of the paths."""
    if all(map(_ID_FIRST.fullmatch, lines[1:] if len(lines) > 2 else lines)):
        widths = {len(line.split()) for line in lines}
        if len(widths) == 1 and min(widths) > 2 and not _has_arrows(lines):
            yield SPACE, 1
        yield from [(FIRST_SPACE, 1), (FIRST_SPACE, 0)]
    if all(re.fullmatch(r"\S+\s+\d+", line) for line in lines):
        yield LAST_SPACE, 0


def _mark_of(table: Table, column: int, *, insist: bool) -> str | None:
    """The mark that splits these cells into paths which share their beginnings."""
    cells = table.texts(column)
    sample = list(dict.fromkeys(filter(None, spread(cells, _SAMPLE))))
    text = "\n".join(cell.removesuffix(";") for cell in sample)
    if stated := table.choices.stated.step_mark:
        return stated if insist or stated in text else None
    if "," in text and mostly(map(_SINTAX.match, sample)):
        return ","
    present = [mark for mark in _MARKS if mark in text]
    if "_" in text and not _has_arrows([text]) and list_their_beginnings(cells, "_"):
        return "_"
    if values.are_prose(cells) or mostly(cell.endswith(".") and " " in cell for cell in sample):
        present = [mark for mark in present if mark not in (".", ":", ",")]
    elif "." in present and not insist and extends_steps(cells[:_SAMPLE]):
        present.remove(".")
    fallback = next(iter(present), ">") if insist else None
    return next((mark for mark in present if _branches(sample, mark)), fallback)


def _branches(cells: Sequence[str], mark: str) -> bool:
    paths = [cell.strip("[]").strip(mark).split(mark, 1) for cell in cells]
    tops = Counter(path[0].strip() for path in paths)
    are_shared = [tops[path[0].strip()] > 1 for path in paths]
    # A line with one step counts if it is the top of others.
    are_deep = [len(path) > 1 or is_shared for path, is_shared in zip(paths, are_shared, strict=True)]
    if mark in _ARROWS:
        # An arrow is seldom part of a name, so a third of the lines will do.
        return 3 * sum(are_deep) >= len(paths)
    are_decimals = are_numbers(cells) and all(len(path) > 1 for path in paths)
    is_punctuation = mark == "," and mostly(", " in cell and cell[0] != "[" for cell in cells)
    if are_decimals or is_punctuation or any("://" in cell for cell in cells):
        return False
    return mostly(are_deep) and 2 * sum(are_shared) >= len(paths)
