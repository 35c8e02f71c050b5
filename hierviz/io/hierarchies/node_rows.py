"""What tables with a row for each node share: the columns of names, and their tree."""

from collections.abc import Sequence
from dataclasses import replace

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, quoted
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.links import tree_from_links, unambiguous
from hierviz.io.hierarchies.rank_names import assign_rank_column, with_listed_ranks
from hierviz.io.hierarchies.source import Source
from hierviz.io.hierarchies.values import are_numbers, are_unique, seldom_repeat


def columns_of_names(table: Table, key: Sequence[int] = ()) -> list[int]:
    """The best first. `key` has the column that identifies the nodes, which may be their names too."""
    patterns = (vocabulary.NAME, vocabulary.OTHER_NAME)
    named = [
        n for pattern in patterns for n in sorted({*key, *table.free}) if pattern.fullmatch(table.words[n])
    ]
    if named := [n for n in named if not are_numbers(table.texts(n))]:
        return [n for n in named if n == named[0] or "desc" not in table.words[n]]
    titled = [n for n in table.free if table.words[n].endswith((" name", " title", " label"))]
    spare = [n for n in titled + table.free[:3] if seldom_repeat(table.texts(n))]
    # A class may have the title of its group.
    spare += [n for n in titled if table.words[n].endswith(" title")]
    spare = [n for n in spare if not vocabulary.NOT_A_RANK.fullmatch(table.words[n])]
    return [n for n in spare if not are_numbers(table.texts(n))][:1]


def check_filled(table: Table, column: int, cells: list[str]) -> None:
    if "" in cells:
        where = table.place(cells.index("")).capitalize()
        raise InputError(f"{where} has no id in {table.title(column)}. Give every node one.")


def note_rows_without(table: Table, cells: Sequence[object], what: str) -> None:
    if rows := [row for row, cell in enumerate(cells) if not cell]:
        first = table.place(rows[0])
        table.choices.notes.append(f"{counted(len(rows), 'row')} with no {what}, from {first}, got no node.")


def tree_of_rows(table: Table, ids: list[str], links: Sequence[tuple[str, str]], source: Source) -> Hierarchy:
    """`ids` has each row's node. A row with none is left out."""
    assign_rank_column(table)
    found = [] if table.choices.is_stated("name") else columns_of_names(table, table.roles.get("id", ()))
    shown = table.assign("name", found[:1])
    names = dict(zip(ids[::-1], table.texts(shown[0])[::-1], strict=True)) if shown else None
    if shown and not are_unique(ids):
        _check_one_name_each(table, ids, table.texts(shown[0]))
    tree = with_listed_ranks(tree_from_links(links, source.several_parents, names), table, ids)
    others = shown[1:] + table.assign("aliases", found[1:])
    if not others:
        return tree
    position = {node_id: node for node, node_id in enumerate(tree.ids)}
    pairs = [
        (cell, position[one]) for n in others for cell, one in zip(table.texts(n), ids, strict=True) if one
    ]
    taken = set(tree.names)
    aliases = unambiguous(*zip(*pairs, strict=True))
    return replace(tree, aliases={text: node for text, node in aliases.items() if text not in taken})


def _check_one_name_each(table: Table, ids: list[str], names: list[str]) -> None:
    name_of: dict[str, str] = {}
    for row, (node, name) in enumerate(zip(ids, names, strict=True)):
        if node and name and name_of.setdefault(node, name) != name:
            raise InputError(
                f"{table.place(row).capitalize()} gives the id {quoted(node)} to {quoted(name)}, but "
                f"{quoted(name_of[node])} has it already. Give each node its own."
            )
