"""A whole path on each line, or in one column of a table."""

import re
from collections.abc import Sequence
from functools import cache

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies.node_columns import NodeColumns
from hierviz.io.hierarchies.node_rows import note_rows_without
from hierviz.io.hierarchies.outline import TOP, Outline
from hierviz.io.hierarchies.path_columns import find_paths
from hierviz.io.hierarchies.source import Source
from hierviz.io.hierarchies.steps import without_confidences, without_empty_ranks
from hierviz.io.hierarchies.values import are_file_names, are_unique, is_file_name, list_items

find = find_paths


def build(table: Table, source: Source) -> Hierarchy:
    table.check_row_lengths()
    choices, typed = table.choices, table.texts(table.roles["path"][0])
    mark = choices.settled["step_mark"]
    paths = without_empty_ranks(without_confidences(_split(typed, mark)), choices)
    if are_files := are_file_names(typed):
        choices.notes.append("The paths end in file names, so their folders were read as the classes.")
        paths = [path[:-1] if path and is_file_name(path[-1]) else path for path in paths]
    _report(table, paths)
    outline = Outline()
    columns = NodeColumns(table, [outline.add_path(path) if path else TOP for path in paths])
    if not are_files:
        columns.add_aliases(typed)
    columns.add_columns(outline.names, source)
    # An id that is made of a path has the file's own spaces around each mark.
    found = (re.search(rf" ?{re.escape(mark)} ?", cell) for cell in typed)
    return outline.tree(columns.texts, separator=next((one[0] for one in found if one), mark))


def _split(cells: Sequence[str], mark: str) -> list[tuple[str, ...]]:
    """Siblings share the steps above them, which saves most of the time and the memory."""
    if mark == "," and all(cell.startswith("[") for cell in cells if cell):
        return [tuple(list_items(cell)) for cell in cells]
    steps = cache(lambda above: tuple(map(str.strip, above.split(mark))) if above else ())
    # SINTAX ends a lineage with a semicolon.
    parts = (cell.rstrip(";").rpartition(mark) if mark == "," else cell.rpartition(mark) for cell in cells)
    return [(*steps(above), last.strip()) for above, _, last in parts]


def _report(table: Table, paths: list[tuple[str, ...]]) -> None:
    choices = table.choices
    if not any(paths):
        raise InputError("The paths are empty.")
    note_rows_without(table, paths, "path")
    tops = [path[0] for path in paths if path]
    if len(tops) > 2 and are_unique(tops):
        doubt = f"No two paths start alike, so {quoted(tops[0])} may be an id, and need a column of its own."
        choices.guess(doubt, "step_mark")
    has_id = len(table.columns) > 1 and any(map(str.isdigit, "".join(table.first_row())))
    stands_alone = len(paths[0]) == 1 and len(tops) > 1 and tops.count(tops[0]) == 1
    if stands_alone and not table.has_header and not has_id:
        where = f"{table.place(0).capitalize()}, {quoted(tops[0])},"
        choices.guess(
            f"{where} is not part of any other path. It was read as a class, and may be a title or a header.",
            "header",
        )
