"""Finding which of a table's columns are ranks, and their order from the top, by the header."""

import re

from hierviz.io.formats.roles import RANKS, rank_word
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies import rank_values, values, vocabulary
from hierviz.io.hierarchies.rank_values import doubt_ranks, is_written_once
from hierviz.io.hierarchies.values import are_numbers, distinct, seldom_repeat, splits

_NUMBERED = re.compile(r"(\D*)(\d{1,3})(\D*)")
_LEVEL_WORDS = re.compile(r"level|lvl|tier|cat|class|rank|label|group|topic|depth|tax|hier|^l ")
_NAMES_FOR_EACH_PATH = 1.05
"""A few paths with two names have synonyms or slips. With more, the names are a further rank."""


def assign_ranks(table: Table) -> list[int]:
    """Empty if the table has none."""
    if table.choices.is_stated("ranks"):
        return table.assign_stated("ranks")
    ranks = _taxonomic(table) or _numbered(table)
    if not ranks:
        by_values = rank_values.ranks_by_values if table.has_header else rank_values.ranks_by_position
        return _assign_staircase(table) or by_values(table)
    top = table.words[ranks[0]]
    ranks = table.assign("ranks", _category_above(table, ranks) + ranks + _finer_names(table, ranks))
    is_named = (
        rank_word(top) in RANKS or _LEVEL_WORDS.search(top) or rank_values.are_plain_ranks(table, ranks)
    )
    has_rivals = any(rank_values.may_be_rank(table, column) for column in table.free)
    if not is_named or (has_rivals and are_numbers(table.texts(ranks[0]))):
        doubt_ranks(table)
    elif further := rank_values.further_ranks(table, ranks):
        doubt_ranks(table, f"So may be {table.titles(further)}.")
    return ranks


def _taxonomic(table: Table) -> list[int]:
    # Of "cls" and "class", or "genus" and "genus_id", the rank is the one with fewer values, in words.
    named = [n for n in table.free if rank_word(table.words[n]) in RANKS and any(table.texts(n))]
    named.sort(key=lambda n: (are_numbers(table.texts(n)), len(distinct(table.texts(n)))))
    column_of = {rank_word(table.words[n]): n for n in reversed(named)}
    if column_of.keys().isdisjoint({"kingdom", "phylum", "family", "genus", "species"}):
        return []
    ranks = [column_of[word] for word in RANKS if word in column_of]
    misfits = [column_of[word] for word in ("order", "class") if _is_no_rank(table, word, column_of, ranks)]
    ranks = [column for column in ranks if column not in misfits]
    if len(ranks) < 2:
        return []
    if misfits:
        table.assign("ranks", ranks)
        doubt_ranks(table, f"The {table.title(misfits[0])} doesn't fit among them, and may be one too.")
    return ranks


def _is_no_rank(table: Table, word: str, column_of: dict[str, int], ranks: list[int]) -> bool:
    """A column called order may number the rows, and one called class may be the label."""
    if word not in column_of:
        return False
    cells = table.texts(column_of[word])
    if are_numbers(cells) and not all(are_numbers(table.texts(n)) for n in ranks):
        return True
    below = [table.texts(n) for n in ranks[ranks.index(column_of[word]) + 1 :]]
    is_finest = bool(below) and splits(below[0], cells) and not any(splits(cells, other) for other in below)
    return word == "class" and is_finest


def _numbered(table: Table) -> list[int]:
    """Columns such as level_1, level_2, or l1, l2."""
    series: dict[tuple[str, str], list[tuple[int, int]]] = {}
    for column in table.free:
        found = _NUMBERED.fullmatch(table.words[column])
        if found and not values.are_measurements(table.texts(column)):
            series.setdefault((found[1], found[3]), []).append((int(found[2]), column))
    if len(table.columns) == 2:
        # pandas calls the columns of an edge list 0 and 1.
        series.pop(("", ""), None)
    options = [[column for _, column in sorted(found)] for found in series.values() if len(found) > 1]
    # Of alpha_2 and alpha_3, neither groups the rows.
    if len(table) > 2 and len(table.columns) > 2:
        options = [one for one in options if not all(seldom_repeat(table.texts(n)) for n in one)]
    ranks = max(options, key=lambda one: (len(one), not are_numbers(table.texts(one[0]))), default=[])
    if rank_values.are_edges(table, ranks):
        return []
    return ranks[::-1] if rank_values.runs_upwards(table, ranks) else ranks


def _assign_staircase(table: Table) -> list[int]:
    """Its nodes' names may come after the steps."""
    free = table.free
    for start in range(min(len(free), 3)):
        steps = rank_values.staircase(table, free[start:])
        if steps and is_written_once(table.texts(steps[0])):
            names = [n for n in free[start + len(steps) :][:1] if "" not in table.texts(n)]
            table.roles["name"] = [n for n in names if seldom_repeat(table.texts(n))]
            return table.assign("ranks", steps)
    return []


def _category_above(table: Table, ranks: list[int]) -> list[int]:
    """As "category" is above "subcategory 1"."""
    return [n for n in table.free if table.words[ranks[0]] == f"sub{table.words[n]} 1"]


def _finer_names(table: Table, ranks: list[int]) -> list[int]:
    """A column of class names, if the ranks stop at groups of classes."""
    if any(rank_word(table.words[n]) == "species" for n in ranks):
        return []
    paths = list(table.text_rows(ranks))
    for column in vocabulary.matching(table, vocabulary.NAME):
        cells = table.texts(column)
        is_finer = len(set(zip(paths, cells, strict=True))) > _NAMES_FOR_EACH_PATH * len(set(paths))
        if is_finer and not (values.are_file_names(cells) or values.are_prose(cells)):
            return [column]
    return []
