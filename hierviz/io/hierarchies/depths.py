"""Tables in which each node stands below its parent's row, and a column gives its level."""

import re
from itertools import pairwise

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError
from hierviz.io.formats.roles import RANKS
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.codes import code_parents
from hierviz.io.hierarchies.links import NO_PARENT
from hierviz.io.hierarchies.node_rows import check_filled, columns_of_names, tree_of_rows
from hierviz.io.hierarchies.outline import NodeTexts, Outline
from hierviz.io.hierarchies.source import Source
from hierviz.io.hierarchies.values import are_numbers, are_unique, as_ids

_NUMBERED = re.compile(r"\D*(\d{1,3})(\.0)?")
_FEWEST_ROWS_FOR_A_LEVEL = 4


def find(source: Source, insist: bool) -> Table | None:
    table = source.table()
    ranks = [
        words for words in table.words if words in (*vocabulary.GENERAL_RANKS, *RANKS) or words[-1:].isdigit()
    ]
    found = table.stated("depth") or vocabulary.matching(table, vocabulary.DEPTH)
    if not (found or table.has_header):
        numeric = [n for n in table.free[:3] if are_numbers(table.texts(n))]
        found = [n for n in numeric if _step_by_step(_levels(table.texts(n)))]
    if not insist:
        may_fit = len(ranks) < 2 and len(table.columns) > 1
        found = [n for n in found if may_fit and _go_down(_levels(table.texts(n)))]
    elif not found:
        raise InputError("No column gives each row's level. State one as `depth`.")
    return table if table.assign("depth", found[:1]) else None


def _step_by_step(levels: list[int]) -> bool:
    """With no header to say so, whether these are depths: many rows, and none more than a step down."""
    count = len(set(levels))
    is_long = count > 2 and len(levels) >= _FEWEST_ROWS_FOR_A_LEVEL * count
    return is_long and all(below <= level + 1 for level, below in pairwise(levels))


def _go_down(levels: list[int]) -> bool:
    """Whether the rows could follow the tree from its top, and are not just sorted by level."""
    if not levels or not levels[0] == min(levels) < max(levels):
        return False
    return levels != sorted(levels) or levels.count(levels[0]) == 1


def _levels(cells: list[str]) -> list[int]:
    """From 2, "Tier 2", or words such as Section and Division in the order in which they first come."""
    numbers = {cell: _NUMBERED.fullmatch(cell) for cell in cells}
    if "" in numbers or len(set(map(bool, numbers.values()))) > 1:
        return []
    level_of = {
        cell: int(found[1]) if found else place for place, (cell, found) in enumerate(numbers.items())
    }
    return [level_of[cell] for cell in cells]


def build(table: Table, source: Source) -> Hierarchy:
    table.check_row_lengths()
    column = table.roles["depth"][0]
    if not (levels := _levels(table.texts(column))):
        raise InputError(f"The {table.title(column)} needs a level on every row, such as 1 or 2.")
    unique = [n for n in vocabulary.matching(table, vocabulary.ID) if are_unique(table.texts(n))]
    identity = table.assign("id", sorted(unique, key=lambda n: "code" not in table.words[n])[:1])
    named = identity or table.assign("name", (columns_of_names(table) or table.free)[:1])
    if not named:
        raise InputError("No column names the nodes. State one as `name`.")
    texts = as_ids(table.texts(named[0]))
    check_filled(table, named[0], texts)
    outline, places = Outline(), map(table.place, range(len(table)))
    nodes = outline.add_indented(zip(places, levels, texts, strict=True), is_strict=False)
    # TOP, which is -1, finds the last of these.
    names = [*outline.names, NO_PARENT]
    links = [(names[outline.parents[node]], names[node]) for node in nodes]
    by_code = code_parents(texts) if identity else {}
    is_odd = any(below > level + 1 for level, below in pairwise(levels))
    is_odd |= any(by_code.get(child, parent) != parent for parent, child in links)
    if is_odd or not (table.has_header and _NUMBERED.fullmatch(table.texts(column)[0])):
        doubt = "Each row went under the last one above it with a smaller depth, and may belong elsewhere."
        table.choices.guess(doubt, "depth")
    if identity:
        return tree_of_rows(table, texts, links, source)
    return outline.tree(NodeTexts(ids=outline.unique_names()))
