"""Finding which of a table's columns are ranks, and their order from the top."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.columns import (
    TableColumns,
    are_file_names,
    are_measurements,
    are_numbers,
    are_prose,
    are_unique,
    chained,
    distinct,
)

_NUMBERED = re.compile(r"(\D*)(\d{1,3})(\D*)")
_DECORATION = re.compile(r"^(taxon|tax) | (name|names|label|labels|id|idx|index|code)$")
_MOST_COMPARED = 24
_NAME_LEVEL = max(vocabulary.GENERAL_RANKS.values()) + 1


class RankColumns(NamedTuple):
    ranks: list[int]
    guessed: bool = False
    """Only the values show that these are the ranks."""
    id: int | None = None
    name: int | None = None
    """Without a header, the columns before and after the ranks."""


def find_ranks(columns: TableColumns) -> RankColumns | None:
    if columns.chosen:
        return RankColumns(columns.chosen)
    if not columns.has_header:
        return _by_position(columns)
    if ranks := _taxonomic(columns) or _numbered(columns):
        ranks += _finer_names(columns, ranks)
        return RankColumns(ranks, guessed=are_numbers(columns[ranks[0]]) and len(ranks) < columns.width)
    return _by_nesting(columns)


def every_column(columns: TableColumns) -> RankColumns:
    ranks = list(range(columns.width))
    return RankColumns(ranks[::-1] if _runs_upwards(columns, ranks) else ranks)


def rank_word(key: str) -> str:
    word = _DECORATION.sub("", key).replace(" ", "")
    return vocabulary.RANK_SYNONYMS.get(word, word)


def _taxonomic(columns: TableColumns) -> list[int]:
    candidates: dict[str, list[int]] = {}
    for position, key in enumerate(columns.keys):
        if rank_word(key) in vocabulary.TAXONOMIC_RANKS and any(columns[position]):
            candidates.setdefault(rank_word(key), []).append(position)
    if candidates.keys().isdisjoint({"kingdom", "phylum", "family", "genus", "species"}):
        return []
    # Of "cls" and "class", or "genus" and "genus_id", the rank is the one with fewer values, in words.
    column_of = {
        word: min(rivals, key=lambda p: (are_numbers(columns[p]), len(distinct(columns[p]))))
        if len(rivals) > 1
        else rivals[0]
        for word in vocabulary.TAXONOMIC_RANKS
        if (rivals := candidates.get(word))
    }
    ranks = list(column_of.values())
    # "order" may be the order of the rows, and "class" the label.
    for position in (column_of[word] for word in ("order", "class") if word in column_of):
        cells = columns[position]
        is_number = are_numbers(cells) and not all(are_numbers(columns[p]) for p in ranks)
        below = ranks[ranks.index(position) + 1 :]
        if is_number or (below and not _nests(cells, columns[below[0]], most_parents=1.2)):
            ranks.remove(position)
    return ranks if len(ranks) > 1 else []


def _numbered(columns: TableColumns) -> list[int]:
    """Columns such as level_1, level_2, or l1, l2."""
    series: dict[tuple[str, str], list[tuple[int, int]]] = {}
    for position, key in enumerate(columns.keys):
        if (match := _NUMBERED.fullmatch(key)) and not are_measurements(columns[position]):
            series.setdefault((match[1], match[3]), []).append((int(match[2]), position))
    if columns.width == 2:
        # pandas calls the columns of an edge list 0 and 1.
        series.pop(("", ""), None)
    options = [[position for _, position in sorted(found)] for found in series.values() if len(found) > 1]
    ranks = max(options, key=lambda option: (len(option), not are_numbers(columns[option[0]])), default=[])
    if ranks and _are_edges(columns, ranks):
        return []
    return ranks[::-1] if _runs_upwards(columns, ranks) else ranks


def _finer_names(columns: TableColumns, ranks: list[int]) -> list[int]:
    """A column of class names, if the ranks stop at groups of classes."""
    if any(rank_word(columns.keys[p]) == "species" for p in ranks):
        return []
    paths = list(zip(*(columns[p] for p in ranks), strict=True))
    for position in columns.matching(vocabulary.NAME):
        cells = columns[position]
        if position in ranks or are_file_names(cells) or are_prose(cells):
            continue
        if len(set(zip(paths, cells, strict=True))) > 1.05 * len(set(paths)):
            return [position]
    return []


def _by_nesting(columns: TableColumns) -> RankColumns | None:
    """The longest chain of columns of which each divides the one before."""
    levels = dict.fromkeys(columns.matching(vocabulary.NAME), _NAME_LEVEL)
    for position, word in enumerate(map(rank_word, columns.keys)):
        if word in vocabulary.GENERAL_RANKS:
            levels[position] = vocabulary.GENERAL_RANKS[word]

    def worth(chain: list[int]) -> int:
        return sum(3 if position in levels else 2 for position in chain)

    chains: list[list[int]] = []
    for lower in _coarse_to_fine(columns, levels):
        fitting = [chain for chain in chains if _may_follow(columns, levels, chain[-1], lower)]
        chains.append([*max(fitting, key=worth, default=[]), lower])
    ranks = max(chains, key=worth, default=[])
    guessed = not levels.keys() >= set(ranks)
    if len(ranks) < 2 or _are_edges(columns, ranks, even_numbers=guessed):
        return None
    return RankColumns(ranks, guessed=guessed and len(ranks) < columns.width)


def _coarse_to_fine(columns: TableColumns, levels: dict[int, int]) -> list[int]:
    """The columns that could be ranks. Those whose header gives a level are in that order."""
    found = [p for p in range(columns.width) if _may_be_rank(columns, p, known=p in levels)][:_MOST_COMPARED]
    in_words = [p for p in found if not are_numbers(columns[p])]
    if len(levels.keys() & in_words) > 1:
        found = in_words
    # A deep rank that few rows reach has few values, but still comes last.
    found.sort(key=lambda p: (2 * columns[p].count("") > len(columns), len(distinct(columns[p]))))
    by_level = iter(sorted((p for p in found if p in levels), key=levels.__getitem__))
    return [next(by_level) if p in levels else p for p in found]


def _may_follow(columns: TableColumns, levels: dict[int, int], upper: int, lower: int) -> bool:
    above, below = columns[upper], columns[lower]
    if levels.get(upper) == _NAME_LEVEL:
        return False
    if upper in levels and lower in levels and levels[upper] < levels[lower]:
        # "super" and "sub" leave no doubt, but "category" can be above or below "class".
        if columns.keys[upper].startswith(("super", "coarse")) or columns.keys[lower].startswith("sub"):
            return True
        if levels[lower] != _NAME_LEVEL:
            return _splits(above, below) or not _splits(below, above)
    return _nests(above, below) and _splits(above, below)


def _may_be_rank(columns: TableColumns, position: int, *, known: bool) -> bool:
    cells, key = columns[position], columns.keys[position]
    if not any(cells) or are_file_names(cells) or are_prose(cells) or are_measurements(cells):
        return False
    other = (vocabulary.ID, vocabulary.EXAMPLE, vocabulary.NOT_A_RANK, vocabulary.OTHER_NAME)
    return known or not (are_numbers(cells) or any(pattern.fullmatch(key) for pattern in other))


def _by_position(columns: TableColumns) -> RankColumns | None:
    """Without a header the ranks are side by side, perhaps after an id and before a name."""
    ranks = list(range(columns.width))
    if len(ranks) < 3 or len(ranks) > 500 or any(are_measurements(columns[p]) for p in ranks):
        return None
    if _are_edges(columns, ranks[:2]) or _are_edges(columns, ranks[:3:2]):
        return None
    id_column = name_column = None
    if are_unique(columns[0]) and len(columns) > 1:
        if _runs_upwards(columns, ranks[1:]) and not _runs_upwards(columns, ranks[:2]):
            return None
        id_like = all(any(map(str.isdigit, cell)) for cell in columns[0][:100])
        if not _runs_upwards(columns, ranks[1:]) and (id_like or _splits(columns[1], columns[2])):
            id_column = ranks.pop(0)
        else:
            ranks.reverse()
    elif _runs_upwards(columns, ranks):
        ranks.reverse()
    if (
        id_column is not None
        and len(ranks) > 2
        and _is_filled_as_often(columns[ranks[-1]], columns[ranks[-2]])
    ):
        paths = [path for path in zip(*(columns[p] for p in ranks[:-1]), strict=True) if any(path)]
        if len(set(paths)) >= (0.95 if all(columns[ranks[-2]]) else 0.7) * len(paths):
            name_column = ranks.pop()
    top = columns[ranks[0]]
    if len(columns) > 1 and are_unique(top):
        return None
    nested = all(_nests(columns[upper], columns[lower]) for upper, lower in pairwise(ranks))
    return RankColumns(ranks, guessed=not nested, id=id_column, name=name_column)


def _are_edges(columns: TableColumns, ranks: Sequence[int], *, even_numbers: bool = False) -> bool:
    """Whether two columns hold the same nodes. Numbered ranks share values without sharing nodes."""
    if len(ranks) != 2:
        return False
    upper, lower = columns[ranks[0]], columns[ranks[1]]
    return (even_numbers or not are_numbers(upper)) and chained(upper, lower)


def _runs_upwards(columns: TableColumns, ranks: Sequence[int]) -> bool:
    if len(ranks) < 2:
        return False
    first, last = columns[ranks[0]], columns[ranks[-1]]
    return all(last) and _splits(last, first) and not _splits(first, last)


def _pairs(upper: Sequence[str], lower: Sequence[str]) -> set[tuple[str, str]]:
    return {pair for pair in set(zip(upper, lower, strict=True)) if pair[0]}


def _nests(upper: Sequence[str], lower: Sequence[str], most_parents: float = 1.5) -> bool:
    """Whether a lower value mostly comes with one upper value. Names such as "other" come with several."""
    pairs = [pair for pair in _pairs(upper, lower) if pair[1]]
    return len(pairs) <= most_parents * len({pair[1] for pair in pairs})


def _splits(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Whether some upper value comes with several lower ones."""
    pairs = _pairs(upper, lower)
    return len(pairs) > len({pair[0] for pair in pairs})


def _is_filled_as_often(last: Sequence[str], before: Sequence[str]) -> bool:
    """Ranks thin out towards the bottom; a column of names doesn't."""
    return not last.count("") or last.count("") < before.count("")
