"""Darknet trees: an id on each line, then the number of its parent's line."""

import re

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted
from hierviz.io.hierarchies.source import Source

_LINE_NUMBER = re.compile(r"-1|\d{1,9}")


def fits(source: Source) -> bool:
    table = source.table
    if source.wanted_columns or table.rows[0][1:] != ("-1",):
        return False
    ids, parents = table.column(0), table.column(1)
    numbers = set(filter(_LINE_NUMBER.fullmatch, parents)) - {"-1"}
    # Where every number is also an id, the lines are child, parent.
    if 2 * len(numbers.intersection(ids)) > len(numbers):
        return False
    return bool(numbers) and 2 * sum(parent in numbers or parent == "-1" for parent in parents) > len(parents)


def read(source: Source) -> Hierarchy:
    table = source.table
    source.warnings += table.warnings
    parents = []
    for number, (line, row) in enumerate(zip(table.lines, table.rows, strict=True)):
        if len(row) != 2 or not row[0] or not _LINE_NUMBER.fullmatch(row[1]) or int(row[1]) >= number:
            raise InputError(
                f"Line {line} is {quoted(' '.join(row))}. In a Darknet tree an id is followed by -1, "
                "or by the number of an earlier line, counted from 0."
            )
        parents.append(int(row[1]))
    return Hierarchy.from_parents(parents, ids=table.column(0))
