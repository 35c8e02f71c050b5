"""The first rows of a file, split as its reading says, for the user to see and to give roles to."""

from dataclasses import dataclass

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.reading import ROLES, Reading
from hierviz.io.formats import roles
from hierviz.io.formats.sources import parts_of
from hierviz.io.formats.table import SAMPLE_ROWS, Table
from hierviz.io.hierarchies.formats import may_have_columns
from hierviz.io.hierarchies.source import Source
from hierviz.io.stating import reading_from
from hierviz.io.text import FilePath

ROWS_SHOWN = 5


@dataclass(frozen=True)
class Column:
    name: str
    reference: str | int
    """What states it."""
    cells: list[str]
    role: str | None


@dataclass(frozen=True)
class Preview:
    columns: list[Column]
    """Empty for a file that is no table."""
    lines: list[str]
    """The start of such a file, if it is text."""


def preview_of_hierarchy(path: FilePath, reading: Reading, most_columns: int) -> Preview:
    source = Source(path, _without_roles(reading))
    if not may_have_columns(reading.format):
        return Preview([], [line[:200] for _, line in source.start[: 2 * ROWS_SHOWN]])
    return _preview(source.table(only_start=True), reading, most_columns)


def preview_of(path: FilePath, reading: Reading, tree: Hierarchy, most_columns: int) -> Preview:
    """Of scores, labels, a class list, examples or features. Shards are shown by the first."""
    part = next(parts_of(path, tree, _without_roles(reading)))
    content, _ = part.arranged(
        roles.SCORE + roles.LABEL + roles.CLASS_LIST, lambda sheet: sheet.table(tree, most=SAMPLE_ROWS)
    )
    return _preview(content, reading, most_columns) if isinstance(content, Table) else Preview([], [])


def _without_roles(reading: Reading) -> Reading:
    return reading_from({name: value for name, value in reading.settings().items() if name not in ROLES})


def _preview(table: Table, reading: Reading, most_columns: int) -> Preview:
    role_of: dict[str | int, str] = {}
    for role in ROLES:
        for wanted in getattr(reading, role) or ():
            role_of.setdefault(wanted, role)
    references = list(map(table.reference, range(len(table.names))))
    found = [
        role_of.get(one) or role_of.get(n + 1) or role_of.get(str(n + 1)) for n, one in enumerate(references)
    ]
    # Of a wide table, those with a role, and the first of the rest.
    shown = sorted(sorted(range(len(found)), key=lambda n: found[n] in (None, "score"))[:most_columns])
    return Preview(
        [Column(table.names[n], references[n], table.top(n, ROWS_SHOWN), found[n]) for n in shown], []
    )
