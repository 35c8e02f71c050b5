"""Darknet trees: an id on each line, then the number of its parent's line."""

import re

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted
from hierviz.io.formats.cells import mostly
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies.source import Source

_LINE_NUMBER = re.compile(r"-1|\d{1,9}")


def find(source: Source, insist: bool) -> Table | None:
    table = source.table()
    if insist:
        return table
    after_first_id = table.first_row()[1:]
    if table.has_header or after_first_id not in (["-1"], ["-1", ""]):
        return None
    ids, parents = set(table.texts(0)), table.texts(1)
    numbers = set(filter(_LINE_NUMBER.fullmatch, parents)) - {"-1"}
    # Where the numbers are also ids, the lines are child, parent.
    are_lines = numbers and not mostly(number in ids for number in numbers)
    return table if are_lines and mostly(map(_LINE_NUMBER.fullmatch, parents)) else None


def build(table: Table, source: Source) -> Hierarchy:
    parents = []
    for number, row in enumerate(table.text_rows(table.columns)):
        is_pair = len(row) > 1 and row[0] and not any(row[2:])
        if not (is_pair and _LINE_NUMBER.fullmatch(row[1]) and int(row[1]) < number):
            raise InputError(
                f"{table.place(number).capitalize()} is {quoted(' '.join(row).strip())}. In a Darknet tree "
                "an id is followed by -1, or by the number of an earlier line, counted from 0."
            )
        parents.append(int(row[1]))
    table.roles |= {"id": [0], "parent": [1]}
    return Hierarchy.from_parents(parents, ids=table.texts(0))
