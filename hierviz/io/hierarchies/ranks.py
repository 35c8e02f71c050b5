"""Tables with a column for each rank."""

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.columns import TableColumns, are_unique, as_ids
from hierviz.io.hierarchies.outline import Outline
from hierviz.io.hierarchies.rank_columns import RankColumns, every_column, find_ranks
from hierviz.io.hierarchies.rank_names import rank_titles, with_header_ranks
from hierviz.io.hierarchies.row_labels import RowLabeller
from hierviz.io.hierarchies.source import Source
from hierviz.io.hierarchies.steps import without_confidences, without_empty_ranks


def fits(source: Source) -> bool:
    columns = source.columns
    if len(columns.chosen) == 2:
        # Two columns are an edge list, unless they would be ranks without being chosen.
        found = find_ranks(TableColumns(source.table, has_header=True)) if columns.has_header else None
        return found is not None and set(columns.chosen) <= set(found.ranks)
    if columns.chosen:
        return True
    is_edge_list = columns.matching(vocabulary.CHILD) or columns.matching(vocabulary.EDGE_END)
    if (is_edge_list and "grandparent" not in columns.keys) or (
        columns.width == 2 and columns.matching(vocabulary.PARENT)
    ):
        return False
    return source.found(_ranks) is not None


def _ranks(source: Source) -> RankColumns | None:
    return find_ranks(source.columns)


def read(source: Source) -> Hierarchy:
    columns = source.take_columns()
    columns.check_row_lengths()
    found = source.found(_ranks) or every_column(columns)
    if found.guessed:
        source.warnings.append(
            f"The columns {columns.titles(found.ranks)} were read as the ranks, from the top. "
            "If they aren't, state the columns."
        )
    cells = [as_ids(columns[position])[0] for position in found.ranks]
    rows = without_confidences(_filled_down(list(zip(*cells, strict=True)), source.warnings))
    paths = _with_unranked_rows(without_empty_ranks(rows, source.warnings), columns, found)
    if not all(paths):
        kept = [number for number, path in enumerate(paths) if path]
        if not kept:
            raise InputError(f"The columns {columns.titles(found.ranks)} are empty.")
        source.warnings.append(
            f"{counted(len(paths) - len(kept), 'row')} with no rank and no name, from line "
            f"{columns.body.lines[paths.index(())]}, got no node."
        )
        rows, paths = [rows[number] for number in kept], [paths[number] for number in kept]
        columns = columns.keeping(kept)

    outline = Outline()
    ends = [outline.add_path(path) for path in paths]
    labeller = RowLabeller(ends, source.warnings)
    if found.id is not None:
        labeller.add_ids(columns[found.id])
    if found.name is not None:
        labeller.add_names(columns[found.name])
    if columns.has_header:
        # These are the classes, even where a group has the same name.
        if found.ranks[-1] in columns.matching(vocabulary.NAME):
            labeller.add_names(columns[found.ranks[-1]])
        labeller.add_columns(columns, found.ranks, outline.names)
    elif source.text and source.document is None:
        labeller.add_aliases([source.lines[line - 1].strip() for line in columns.body.lines])
    labeller.labels.ids = labeller.labels.ids or outline.numbered_leaves()
    titles = rank_titles(columns, found.ranks)
    return with_header_ranks(outline.tree(labeller.labels), titles, outline, ends, rows, paths)


def _filled_down(rows: list[tuple[str, ...]], warnings: list[str]) -> list[tuple[str, ...]]:
    """In a sheet with merged cells, a group is written once and left blank on the rows below."""
    headless = sum(any(row) for row in rows if not row[0])
    if not rows[0][0] or 4 * headless < len(rows) or not are_unique([row[0] for row in rows if row[0]]):
        return rows
    warnings.append("Blank cells at the start of a row were filled from the row above.")
    filled = [rows[0]]
    for row in rows[1:]:
        blanks = next((position for position, cell in enumerate(row) if cell), 0)
        filled.append(filled[-1][:blanks] + row[blanks:])
    return filled


def _with_unranked_rows(
    paths: list[tuple[str, ...]], columns: TableColumns, found: RankColumns
) -> list[tuple[str, ...]]:
    """A class with no rank, such as "blank", is a top node with the row's name or id."""
    if all(paths):
        return paths
    named = (columns.matching(word) for word in (vocabulary.NAME, vocabulary.OTHER_NAME))
    sources = [p for p in (found.name, *(p for group in named for p in group), found.id) if p is not None]
    sources = [p for p in sources if p not in found.ranks]
    return [
        path or tuple(filter(None, (columns[p][number] for p in sources)))[:1]
        for number, path in enumerate(paths)
    ]
