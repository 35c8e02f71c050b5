"""A whole path on each line, or in one column of a table."""

import re
from collections.abc import Sequence
from functools import cache

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted
from hierviz.io.hierarchies.columns import (
    TableColumns,
    are_file_names,
    are_measurements,
    are_numbers,
    are_unique,
    is_file_name,
)
from hierviz.io.hierarchies.outline import Outline
from hierviz.io.hierarchies.path_columns import PathColumn, find_paths
from hierviz.io.hierarchies.row_labels import RowLabeller
from hierviz.io.hierarchies.source import Source
from hierviz.io.hierarchies.steps import without_confidences, without_empty_ranks


def fits(source: Source) -> bool:
    return source.found(find_paths) is not None


def read(source: Source) -> Hierarchy:
    found = (source.format is None and source.found(find_paths)) or find_paths(source, stated=True)
    if not found:
        raise InputError("No column holds paths. State the column, and the separator between steps.")
    columns, position, mark = found
    source.warnings += [*columns.body.warnings, *columns.warnings]
    columns.check_row_lengths()
    typed = columns[position]
    paths = without_empty_ranks(without_confidences(_split(typed, mark)), source.warnings)
    if are_file_names(typed):
        source.warnings.append("The paths end in file names, so their folders were read as the classes.")
        paths = [path[:-1] if path and is_file_name(path[-1]) else path for path in paths]
    kept = _rows_with_paths(paths, columns, source.warnings)
    if len(kept) < len(paths):
        paths, columns = [paths[number] for number in kept], columns.keeping(kept)

    if len(paths) > 2 and are_unique([path[0] for path in paths]):
        source.warnings.append(
            f"No two paths start alike; the first starts with {quoted(paths[0][0])}. "
            "Check the separator, and give any ids a column of their own."
        )

    outline = Outline()
    labeller = RowLabeller([outline.add_path(path) for path in paths], source.warnings)
    _label(labeller, found._replace(columns=columns), source, outline.names)
    spaced = next(filter(None, (re.search(rf" ?{re.escape(mark)} ?", cell) for cell in typed)), [mark])
    return outline.tree(labeller.labels, separator=spaced[0])


def _split(cells: Sequence[str], mark: str) -> list[tuple[str, ...]]:
    """Siblings share the steps above them, which saves most of the time and the memory."""
    steps = cache(lambda above: tuple(map(str.strip, above.split(mark))) if above else ())
    return [(*steps(above), last.strip()) for above, _, last in (cell.rpartition(mark) for cell in cells)]


def _rows_with_paths(
    paths: Sequence[tuple[str, ...]], columns: TableColumns, warnings: list[str]
) -> list[int]:
    kept = [number for number, path in enumerate(paths) if path]
    if not kept:
        raise InputError("The paths are empty.")
    if len(kept) < len(paths):
        warnings.append(f"Rows with no path, from line {columns.body.lines[paths.index(())]}, got no node.")
    first, *rest = filter(None, paths)
    if columns.has_header or len(first) > 1 or not rest or any(path[0] == first[0] for path in rest):
        return kept
    if columns.width > 1 and any(map(str.isdigit, "".join(columns.body.rows[kept[0]]))):
        return kept
    line = f"Line {columns.body.lines[kept[0]]}, {quoted(first[0])}, is not part of any other path"
    warnings.append(f"{line}, and was read as a class. If it is a title or a header, remove it.")
    return kept


def _label(labeller: RowLabeller, found: PathColumn, source: Source, names: Sequence[str]) -> None:
    columns, position = found.columns, found.position
    if len(columns.chosen) > 1:
        labeller.add_ids(columns[columns.chosen[1]])
    if not are_file_names(columns[position]):
        labeller.add_aliases(columns[position])
    if columns.has_header:
        labeller.add_columns(columns, [position, *columns.chosen], names)
        return
    for other in range(columns.width):
        cells = columns[other]
        if other in (position, *columns.chosen) or are_measurements(cells) or not are_unique(cells, 0.7):
            continue
        is_id = other == 0 or are_numbers(cells)
        (labeller.add_ids if is_id else labeller.add_names)(cells)
    if columns.width > 1 and source.text and source.document is None:
        labeller.add_aliases([source.lines[line - 1].strip() for line in columns.body.lines])
