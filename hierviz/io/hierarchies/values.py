"""What the values in a hierarchy's columns show."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, compress, islice

from hierviz.io.formats.cells import is_number, mostly

_WHOLE_NUMBER = re.compile(r"(-?\d+)(\.0+)?|")
_FILE_NAME = re.compile(r".+\.(jpe?g|png|gif|bmp|tiff?|webp|wav|mp3|flac|ogg|mp4|avi|npy|dcm)", re.IGNORECASE)
_LIST_MARKS = ("|", ";", ",")
_SAMPLE = 500
_MOST_WORDS_IN_A_NAME = 8


def chained(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Whether the same nodes turn up in both columns, as they do in an edge list of some depth."""
    linked = [one and other and one != other for one, other in zip(upper, lower, strict=True)]
    above = set(compress(upper, linked))
    shared = len(above.intersection(compress(lower, linked)))
    return shared > 0 and (2 * shared >= len(above) or 2 * shared >= len(set(compress(lower, linked))))


def distinct(cells: Iterable[str]) -> set[str]:
    return set(filter(None, cells))


def are_unique(cells: Sequence[str]) -> bool:
    """Whether all are filled, and differ."""
    return len(distinct(cells)) == len(cells)


def seldom_repeat(cells: Sequence[str]) -> bool:
    """As ids and names don't, while most of a group's cells have a twin."""
    uses = Counter(cells)
    return mostly(cell and uses[cell] == 1 for cell in cells)


def list_their_beginnings(cells: Sequence[str], mark: str) -> bool:
    """Whether most cells have the mark, and all before its last place is a cell too. That is no chance."""
    listed, beginnings = set(cells), [cell.rpartition(mark)[0].strip() for cell in cells]
    return mostly(beginnings) and all(beginning in listed for beginning in beginnings if beginning)


def pairs_in(upper: Sequence[str], lower: Sequence[str]) -> set[tuple[str, str]]:
    return {pair for pair in set(zip(upper, lower, strict=True)) if pair[0]}


def splits(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Whether some upper value comes with several lower ones."""
    pairs = pairs_in(upper, lower)
    return len(pairs) > len({pair[0] for pair in pairs})


def nests(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Whether most lower values come with one upper value. Names such as "other" come with several."""
    parents = Counter(pair[1] for pair in pairs_in(upper, lower) if pair[1])
    return not parents or mostly(count == 1 for count in parents.values())


def are_numbers(cells: Iterable[str]) -> bool:
    sample = list(islice(filter(None, cells), _SAMPLE))
    return bool(sample) and all(map(is_number, sample))


def are_measurements(cells: Sequence[str]) -> bool:
    return are_numbers(cells) and not all(map(_WHOLE_NUMBER.fullmatch, cells[:_SAMPLE]))


def is_file_name(cell: str) -> bool:
    return _FILE_NAME.fullmatch(cell) is not None


def are_file_names(cells: Sequence[str]) -> bool:
    return mostly(map(is_file_name, cells[:_SAMPLE]))


def are_prose(cells: Sequence[str]) -> bool:
    return mostly(cell.count(" ") > _MOST_WORDS_IN_A_NAME for cell in islice(filter(None, cells), _SAMPLE))


def as_ids(cells: list[str]) -> list[str]:
    """pandas writes 3 as 3.0 in a column with gaps. Beside a code such as 3.1, though, 3.0 is a code too."""
    return as_ids_together(cells)[0]


def as_ids_together(*columns: list[str]) -> list[list[str]]:
    """`as_ids` for columns that name the same nodes, and so must all be changed or none."""
    if not any(".0\n" in "\n".join(column) + "\n" for column in columns):
        return list(columns)
    numbers = filter(is_number, chain.from_iterable(columns))
    if not all(map(_WHOLE_NUMBER.fullmatch, numbers)):
        return list(columns)
    return [[cell.split(".")[0] if is_number(cell) else cell for cell in column] for column in columns]


def list_items(cell: str, known: Collection[str] = ()) -> list[str]:
    """The names in a cell such as "a|b", "a, b" or "['a', 'b']", unless the whole cell is `known`."""
    if cell in known:
        return [cell]
    bracketed = cell.startswith("[") and cell.endswith("]")
    cell = cell[1:-1] if bracketed else cell
    mark = next((mark for mark in _LIST_MARKS if mark in cell), "|")
    items = (item.strip(" '\"" if bracketed else None) for item in cell.split(mark))
    return [item for item in items if item]
