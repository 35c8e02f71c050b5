"""Each node's rank, such as "genus", where the file names ranks."""

from collections.abc import Sequence
from dataclasses import replace

from hierviz.core.hierarchy import Hierarchy
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.columns import TableColumns, are_numbers
from hierviz.io.hierarchies.outline import TOP, Outline
from hierviz.io.hierarchies.rank_columns import rank_word

_Steps = Sequence[tuple[str, ...]]

_UNRANKED = frozenset({"no rank", "unranked", "none", "na", "n/a", "nan", "null", "-"})
_SAMPLE = 200


def with_header_ranks(
    tree: Hierarchy, titles: Sequence[str], outline: Outline, ends: Sequence[int], rows: _Steps, paths: _Steps
) -> Hierarchy:
    """Each node gets the title of its column. `paths` are the `rows` without their empty ranks."""
    if not titles:
        return tree
    if all(path == row[: len(path)] for row, path in zip(rows, paths, strict=True)):
        levels = outline.depths
    else:
        levels = _columns_of_nodes(outline, ends, rows)
    added = [""] * (len(tree) - len(levels))
    return replace(tree, ranks=(*added, *map([*titles, ""].__getitem__, levels)))


def rank_titles(columns: TableColumns, positions: Sequence[int]) -> list[str]:
    """Empty where the header says nothing, as with the 0, 1, 2 of pandas."""
    headers = [columns.header[position] for position in positions]
    if not all(headers) or are_numbers(headers):
        return []
    words = [rank_word(columns.keys[position]) for position in positions]
    return [w if w in vocabulary.TAXONOMIC_RANKS else h for w, h in zip(words, headers, strict=True)]


def _columns_of_nodes(outline: Outline, ends: Sequence[int], rows: _Steps) -> list[int]:
    """Up from each row's end, until a node that is known. One that stands in no column gets the next."""
    names, parents = outline.names, outline.parents
    levels = [len(rows[0])] * len(names)
    for node, row in zip(ends, rows, strict=True):
        column = len(row)
        while node != TOP and column:
            column -= 1
            if row[column] == names[node]:
                if levels[node] <= column:
                    break
                levels[node], node = column, parents[node]
    return levels


def with_listed_ranks(tree: Hierarchy, columns: TableColumns, ids: Sequence[str]) -> Hierarchy:
    """From the rank column of a table with a row for each node. NCBI's has no header."""
    if columns.has_header:
        found = [p for p in columns.matching(vocabulary.RANK) if not are_numbers(columns[p])]
    else:
        found = [p for p in range(2, min(columns.width, 4)) if _are_ranks(columns[p][:_SAMPLE])]
    if not found:
        return tree
    cells = columns[found[0]]
    spelled = {cell: "" if cell.casefold() in _UNRANKED else cell.casefold() for cell in set(cells)}
    ranks = list(map(spelled.__getitem__, cells))
    if tuple(ids) != tree.ids:
        rank_of = dict(zip(ids, ranks, strict=True))
        ranks = [rank_of.get(node, "") for node in tree.ids]
    return replace(tree, ranks=tuple(ranks)) if any(ranks) else tree


def _are_ranks(cells: Sequence[str]) -> bool:
    known = {"no rank", "clade", *vocabulary.TAXONOMIC_RANKS}
    return 2 * sum(cell.casefold() in known for cell in cells) > len(cells)


def with_prefix_ranks(tree: Hierarchy) -> Hierarchy:
    """From names such as p__Firmicutes, in any format, unless the tree has its ranks already."""
    sample = tree.own_names[1:_SAMPLE]
    if tree.ranks or 2 * sum(map(bool, map(_rank_of_prefix, sample))) <= len(sample):
        return tree
    return replace(tree, ranks=tuple(map(_rank_of_prefix, tree.own_names)))


def _rank_of_prefix(name: str) -> str:
    return vocabulary.RANK_PREFIXES.get(name[: name.find("__") + 2], "")
