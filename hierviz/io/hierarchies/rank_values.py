"""Ranks that only a table's values suggest: columns of which each divides the one before."""

import re
from collections.abc import Sequence
from itertools import compress, pairwise
from operator import add

from hierviz.io.formats.cells import is_number, mostly
from hierviz.io.formats.roles import rank_word
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies import values, vocabulary
from hierviz.io.hierarchies.values import are_numbers, are_unique, distinct, nests, seldom_repeat, splits

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SPECIESNET_RANKS = ("class", "order", "family", "genus", "species")
_NO_NAME = re.compile(r"true|false|yes|no|y|n|[\[{].*|.*://.*", re.IGNORECASE | re.DOTALL)
_MOST_COMPARED = 24
# A header outranks the values: a column that is named like a level is worth more than two that aren't.
_NAMED_WORTH, _UNNAMED_WORTH = 5, 2
# The share of a column that is blank, where each group is written once.
_FEWEST_BLANKS = 0.25
_NAME_LEVEL = max(vocabulary.GENERAL_RANKS.values()) + 1


def doubt_ranks(table: Table, alternative: str = "Only their values suggest it.") -> None:
    ranks = table.titles(table.roles["ranks"])
    table.choices.guess(f"The columns {ranks} were read as the ranks, from the top. {alternative}", "ranks")


def may_be_rank(table: Table, column: int, *, even_numbers: bool = False) -> bool:
    cells, words = table.texts(column), table.words[column]
    if not (table.names[column] and any(cells)) or values.are_file_names(cells) or values.are_prose(cells):
        return False
    if any(pattern.fullmatch(words) for pattern in vocabulary.OTHER_THAN_RANKS):
        return False
    if even_numbers and are_numbers(cells):
        return not values.are_measurements(cells)
    return not mostly(is_number(cell) or _NO_NAME.fullmatch(cell) for cell in table.sample(column))


def further_ranks(table: Table, ranks: list[int]) -> list[int]:
    """The unused columns that would add a level above, between or below the ranks."""
    further, are_numbered = [], are_numbers(table.texts(ranks[-1]))
    for column in (n for n in table.free if may_be_rank(table, n, even_numbers=are_numbered)):
        filled = table.texts(column)
        cells, *known = (list(compress(table.texts(n), filled)) for n in (column, *ranks))
        paths = list(map(" > ".join, zip(*known, strict=True)))
        if splits(paths, cells):
            fits = nests(paths, cells) and rank_word(table.words[ranks[-1]]) not in ("species", "subspecies")
        else:
            fits = len(set(cells)) > 1 and splits(cells, paths)
            fits = fits and all(splits(rank, cells) != splits(cells, rank) for rank in known)
        if fits:
            further.append(column)
    return further


def are_plain_ranks(table: Table, ranks: list[int]) -> bool:
    """Whether these are all the columns, in their order, and no name has two parents."""
    tops = table.texts(ranks[0])
    if ranks != table.columns or seldom_repeat(tops) or "" in tops:
        return False
    return not any(splits(lower, upper) for upper, lower in pairwise(map(table.texts, ranks)))


def ranks_by_values(table: Table) -> list[int]:
    """Under a header that has at most some words for levels, such as category and subcategory."""
    levels = dict.fromkeys(vocabulary.matching(table, vocabulary.NAME), _NAME_LEVEL)
    levels |= {n: level for n in table.free if (level := vocabulary.level_of(table.words[n])) is not None}
    # In AudioSet and Open Images, "mid" is a class's id.
    middles = [n for n in table.free if table.words[n] == "mid" and not are_unique(table.texts(n))]
    levels |= dict.fromkeys(middles, vocabulary.GENERAL_RANKS["category"])
    levels = {
        n: level
        for n, level in levels.items()
        if table.sample(n) and not values.are_file_names(table.texts(n))
    }
    found = [n for n in table.free if n in levels or may_be_rank(table, n)][:_MOST_COMPARED]
    in_words = [n for n in found if not are_numbers(table.texts(n))]
    title = [found.pop()] if _ends_in_titles(table, found) else []
    ranks = _longest_chain(
        table, in_words if len(levels.keys() & in_words) > 1 and not title else found, levels
    )
    ranks = [n for n in ranks if not _is_out_of_place(table, n, ranks, levels)]
    if len(ranks) == 1 and len(table.columns) > 2 and not seldom_repeat(table.texts(ranks[0])):
        # The classes have ids, and no names.
        ids = [n for n in vocabulary.matching(table, vocabulary.ID) if are_unique(table.texts(n))]
        ids = [n for n in ids if not vocabulary.EXAMPLE.fullmatch(table.words[n])]
        ranks += [n for n in ids if not are_numbers(table.texts(n))][:1]
    is_named = levels.keys() >= set(ranks)
    if len(ranks) < 2 or are_edges(table, ranks, even_numbers=not is_named):
        return []
    table.assign("ranks", ranks)
    table.roles["name"] = title
    are_numbered = are_numbers(table.texts(ranks[0]))
    rivals = (n for n in table.free if may_be_rank(table, n, even_numbers=are_numbered))
    groups = [n for n in rivals if _groups_rows(table.texts(n))]
    if further := further_ranks(table, ranks) or groups:
        doubt_ranks(table, f"So may be {table.titles(further)}.")
    elif not (are_plain_ranks(table, ranks) or (is_named and _fit_their_names(table, ranks, levels))):
        doubt_ranks(table)
    return ranks


def _fit_their_names(table: Table, ranks: list[int], levels: dict[int, int]) -> bool:
    """A last column that comes with every group, such as "unit", may be no rank."""
    last = nests(*map(table.texts, ranks[-2:])) or table.words[ranks[-1]].startswith("sub")
    return last and ranks == sorted(ranks, key=levels.__getitem__)


def _is_out_of_place(table: Table, column: int, ranks: list[int], levels: dict[int, int]) -> bool:
    """Ranks stand in their order. The top may stand aside, if it divides anything, and so may the classes."""
    others = [n for n in ranks if levels.get(n, _NAME_LEVEL) < _NAME_LEVEL]
    if column in (*others, ranks[-1]) or len(others) < 2:
        return False
    places = [n for n in ranks if n in others or n == column]
    may_stand_aside = column == ranks[0] and len(distinct(table.texts(column))) > 1
    return _run_one_way(others) and not (_run_one_way(places) or may_stand_aside)


def _run_one_way(columns: list[int]) -> bool:
    return sorted(columns) in (columns, columns[::-1])


def _groups_rows(cells: list[str]) -> bool:
    return mostly(cells) and len(set(cells)) > 1 and not seldom_repeat(cells)


def _ends_in_titles(table: Table, columns: list[int]) -> bool:
    """Whether the last column names a node on every row, which the columns before give with blanks."""
    if len(columns) < 3 or "" in table.texts(columns[-1]) or "" not in table.texts(columns[-2]):
        return False
    return len(set(table.text_rows(columns[:-1]))) == len(table)


def _longest_chain(table: Table, found: list[int], levels: dict[int, int]) -> list[int]:
    rows = list(table.text_rows(found))
    if found and is_written_once(table.texts(found[0])):
        rows = filled_down(rows)
    cells = dict(zip(found, zip(*rows, strict=True), strict=True))
    is_thinning = all(upper or not lower for row in rows for upper, lower in pairwise(row))

    def fineness(column: int) -> tuple[bool, int, int]:
        # A deep rank that few rows reach has few values, but still comes late.
        blanks = cells[column].count("")
        lateness = blanks if is_thinning else 2 * blanks > len(table)
        return levels.get(column) == _NAME_LEVEL, lateness, len(distinct(cells[column]))

    def may_follow(upper: int, lower: int) -> bool:
        above, below = cells[upper], cells[lower]
        if upper in levels and levels[upper] < levels.get(lower, -1):
            # "super" and "sub" leave no doubt, but "category" can be above or below "class".
            if table.words[upper].startswith(("super", "coarse")) or table.words[lower].startswith("sub"):
                return True
            if levels[lower] != _NAME_LEVEL:
                return splits(above, below) or not splits(below, above)
        return levels.get(upper) != _NAME_LEVEL and nests(above, below) and splits(above, below)

    def worth(chain: list[int]) -> int:
        return sum(_NAMED_WORTH if column in levels else _UNNAMED_WORTH for column in chain)

    def longest(order: list[int]) -> list[int]:
        chains: list[list[int]] = []
        for lower in order:
            fitting = [chain for chain in chains if may_follow(chain[-1], lower)]
            chains.append([*max(fitting, key=worth, default=[]), lower])
        return max(chains, key=worth, default=[])

    # Columns whose names give a level keep that order among themselves, unless the file's fits better.
    found = sorted(found, key=fineness)
    by_level = iter(sorted((n for n in found if n in levels), key=levels.__getitem__))
    by_name_and_fineness = [next(by_level) if n in levels else n for n in found]
    return max(longest(by_name_and_fineness), longest(sorted(found)), key=worth)


def ranks_by_position(table: Table) -> list[int]:
    """Without a header the ranks are side by side, perhaps after an id and before a name."""
    ranks, texts = table.free, table.texts
    if len(ranks) == 7 and all(map(_UUID.fullmatch, table.top(0, 20))):
        table.roles |= {"id": [0], "name": [6]}
        table.choices.settle("rank_names", lambda: _SPECIESNET_RANKS)
        return table.assign("ranks", ranks[1:6])
    if len(ranks) == 2 and _are_namesakes(*map(texts, ranks)):
        table.assign("ranks", ranks[::-1] if runs_upwards(table, ranks) else ranks)
        doubt_ranks(table, "As an edge list, they would make a node its own parent.")
        return table.roles["ranks"]
    if not 2 < len(ranks) <= 500 or any(values.are_measurements(texts(n)) for n in ranks):
        return []
    if are_edges(table, ranks[:2]) or are_edges(table, ranks[:3:2]):
        return []
    if len(table) == 1 or not are_unique(texts(ranks[0])):
        ranks = ranks[::-1] if runs_upwards(table, ranks) else ranks
    elif _starts_with_ids(table, ranks):
        table.roles["id"] = [ranks.pop(0)]
        table.roles["name"] = [ranks.pop()] if _ends_in_names(table, ranks) else []
    elif seldom_repeat(texts(ranks[1])) or splits(texts(ranks[-2]), texts(ranks[-1])):
        ranks = _longest_chain(table, ranks[::-1], {})
    else:
        ranks.reverse()
    if len(ranks) < 2 or (len(table) > 1 and are_unique(texts(ranks[0]))):
        return []
    if not are_plain_ranks(table, table.assign("ranks", ranks)):
        doubt_ranks(table)
    return ranks


def _are_namesakes(left: list[str], right: list[str]) -> bool:
    """Whether the names that are on both sides are all those of a group and a class in it."""
    alike = {one for one, other in zip(left, right, strict=True) if one == other}
    groups, classes = sorted((left, right), key=lambda cells: len(set(cells)))
    is_two_levels = alike == distinct(left) & distinct(right) and are_unique(classes)
    return is_two_levels and 0 < len(alike) < len(set(groups)) and not are_numbers(left)


def _starts_with_ids(table: Table, columns: list[int]) -> bool:
    """And not with the leaves of ranks that run upwards."""
    first, top, below = map(table.texts, columns[:3])
    have_digits = all(any(map(str.isdigit, cell)) for cell in first[:100])
    return (have_digits or splits(top, below)) and not (
        seldom_repeat(top) or runs_upwards(table, columns[1:])
    )


def _ends_in_names(table: Table, columns: list[int]) -> bool:
    """Ranks thin out towards the bottom, and a column of names doesn't."""
    *ranks, last = map(table.texts, columns)
    if len(ranks) < 2 or last.count("") >= max(ranks[-1].count(""), 1):
        return False
    paths = [" > ".join(path) for path in zip(*ranks, strict=True) if any(path)]
    return seldom_repeat(paths) if "" in ranks[-1] else are_unique(paths)


def are_edges(table: Table, ranks: Sequence[int], *, even_numbers: bool = False) -> bool:
    """Whether two columns hold the same nodes. Numbered ranks share values without sharing nodes."""
    if len(ranks) != 2:
        return False
    upper, lower = map(table.texts, ranks)
    return (even_numbers or not are_numbers(upper)) and values.chained(upper, lower)


def runs_upwards(table: Table, ranks: Sequence[int]) -> bool:
    if len(ranks) < 2:
        return False
    first, last = table.texts(ranks[0]), table.texts(ranks[-1])
    return all(last) and splits(last, first) and not splits(first, last)


def staircase(table: Table, columns: list[int]) -> list[int]:
    """The first of these columns, if each row fills just one of them: that of its level."""
    counts = [0] * len(table)
    steps: list[int] = []
    for column in columns:
        more = list(map(add, counts, map(bool, table.texts(column))))
        if 2 in more:
            break
        counts, steps = more, [*steps, column]
    return steps if steps[1:] and all(counts) else []


def is_written_once(tops: Sequence[str]) -> bool:
    """In a sheet with merged cells, a group is written once and left blank on the rows below."""
    is_sparse = tops.count("") >= _FEWEST_BLANKS * len(tops)
    return bool(tops[0]) and is_sparse and are_unique(list(filter(None, tops)))


def filled_down(rows: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    filled = rows[:1]
    for row in rows[1:]:
        blanks = next((position for position, cell in enumerate(row) if cell), 0)
        filled.append(filled[-1][:blanks] + row[blanks:] if any(row) else row)
    return filled
