"""Tables with a column for each rank."""

from itertools import pairwise

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError
from hierviz.io.formats.roles import RANKS
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.node_columns import NodeColumns
from hierviz.io.hierarchies.node_rows import note_rows_without
from hierviz.io.hierarchies.outline import TOP, Outline
from hierviz.io.hierarchies.rank_columns import assign_ranks
from hierviz.io.hierarchies.rank_names import ranks_in_header, with_header_ranks
from hierviz.io.hierarchies.rank_values import filled_down, is_written_once, runs_upwards
from hierviz.io.hierarchies.source import Source
from hierviz.io.hierarchies.steps import without_confidences, without_empty_ranks
from hierviz.io.hierarchies.values import as_ids
from hierviz.io.hierarchies.vocabulary import matching


def find(source: Source, insist: bool) -> Table | None:
    table = source.table()
    is_edge_list = matching(table, vocabulary.CHILD) and "grandparent" not in table.words
    is_edge_list = is_edge_list or (
        matching(table, vocabulary.EDGE_START) and matching(table, vocabulary.EDGE_END)
    )
    if not insist and (is_edge_list or (len(table.columns) == 2 and matching(table, vocabulary.PARENT))):
        return None
    if assign_ranks(table) or not insist:
        return table if table.roles.get("ranks") else None
    every = table.free
    table.assign("ranks", every[::-1] if runs_upwards(table, every) else every)
    return table


def build(table: Table, source: Source) -> Hierarchy:
    table.check_row_lengths()
    choices, ranks, titles = table.choices, table.roles["ranks"], ranks_in_header(table)
    rows = list(zip(*(as_ids(table.texts(column)) for column in ranks), strict=True))
    if choices.settle("fill_down", lambda: is_written_once(table.texts(ranks[0]))):
        rows = filled_down(rows)
        if not choices.is_stated("fill_down"):
            choices.notes.append("Blank cells at the start of a row were filled from the row above.")
        if any(lower and not upper for row in rows for upper, lower in pairwise(row)):
            choices.guess(
                "Blank cells within a row were read as empty ranks, and may be merged.", "fill_down"
            )
    rows = without_confidences(rows)
    are_taxa = not {"kingdom", "phylum", "genus"}.isdisjoint(titles) and set(titles).issubset(RANKS)
    paths = _with_unranked_rows(without_empty_ranks(rows, choices, are_taxa=are_taxa), table)
    if not any(paths):
        raise InputError(f"The columns {table.titles(ranks)} are empty.")
    note_rows_without(table, paths, "rank and no name")

    outline = Outline()
    ends = [outline.add_path(path) if path else TOP for path in paths]
    columns = NodeColumns(table, ends)
    # These are the classes, even where a group has the same name.
    has_names = table.roles.get("name") or choices.stated.name
    if vocabulary.NAME.fullmatch(table.words[ranks[-1]]) and not has_names:
        columns.add_names(table.texts(ranks[-1]))
    columns.add_columns(outline.names, source)
    columns.texts.ids = columns.texts.ids or outline.numbered_leaves()
    return with_header_ranks(outline.tree(columns.texts), titles, outline, ends, rows, paths)


def _with_unranked_rows(paths: list[tuple[str, ...]], table: Table) -> list[tuple[str, ...]]:
    """A class with no rank, such as "blank", is a top node with the row's name or id."""
    if all(paths):
        return paths
    named, ids = (table.stated(role) or table.roles.get(role, []) for role in ("name", "id"))
    sources = [
        *named,
        *matching(table, vocabulary.NAME, vocabulary.OTHER_NAME),
        *([] if table.has_header else ids),
    ]
    return [
        path or tuple(filter(None, (table.texts(n)[row] for n in sources)))[:1]
        for row, path in enumerate(paths)
    ]
