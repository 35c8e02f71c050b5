"""Each node's rank, such as "genus", where the file names ranks."""

from collections.abc import Sequence
from dataclasses import replace

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.lookup import RANK_PREFIX
from hierviz.errors import InputError, counted
from hierviz.io.formats.cells import mostly
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.roles import RANKS, rank_word
from hierviz.io.formats.table import Table
from hierviz.io.hierarchies import vocabulary
from hierviz.io.hierarchies.outline import TOP, Outline
from hierviz.io.hierarchies.values import are_numbers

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
    by_level = [*titles, ""]
    return replace(tree, ranks=(*added, *(by_level[level] for level in levels)))


def ranks_in_header(table: Table) -> Sequence[str]:
    """Empty where the header says nothing, as with the 0, 1, 2 of pandas."""
    columns = table.roles["ranks"]
    if stated := table.choices.stated.rank_names or table.choices.settled.get("rank_names"):
        _check_count(stated, len(columns))
        return stated
    headers = [table.names[column] for column in columns]
    if not all(headers) or are_numbers(headers):
        return []
    words = [rank_word(table.words[column]) for column in columns]
    return [word if word in RANKS else header for word, header in zip(words, headers, strict=True)]


def _check_count(names: Sequence[str], levels: int) -> None:
    if len(names) != levels:
        raise InputError(
            f"There are {counted(len(names), 'rank name')} for {counted(levels, 'level')}. "
            "Give one for each, from the top."
        )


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


def assign_rank_column(table: Table) -> None:
    """Of a table with a row for each node. NCBI's has no header."""
    if table.has_header:
        found = [n for n in vocabulary.matching(table, vocabulary.RANK) if not are_numbers(table.texts(n))]
    else:
        known = {"no rank", "clade", *RANKS}
        found = [
            n for n in table.free[:2] if mostly(cell.casefold() in known for cell in table.top(n, _SAMPLE))
        ]
    table.assign("rank", found[:1])


def with_listed_ranks(tree: Hierarchy, table: Table, ids: Sequence[str]) -> Hierarchy:
    if not (found := table.roles["rank"]):
        return tree
    cells = table.texts(found[0])
    spelled = {cell: "" if cell.casefold() in _UNRANKED else cell.casefold() for cell in set(cells)}
    ranks = [spelled[cell] for cell in cells]
    if tuple(ids) != tree.ids:
        rank_of = dict(zip(ids, ranks, strict=True))
        ranks = [rank_of.get(node, "") for node in tree.ids]
    return replace(tree, ranks=tuple(ranks)) if any(ranks) else tree


def with_rank_names(tree: Hierarchy, choices: Choices) -> Hierarchy:
    """As stated for each depth, or else from names such as p__Firmicutes, unless columns gave them."""
    stated = choices.stated.rank_names
    if stated and not choices.settled.get("ranks"):
        # The root has a rank if there is one name more.
        names = stated if len(stated) == tree.depth + 1 else ("", *stated)
        _check_count(names[1:], tree.depth)
        return replace(tree, ranks=tuple(names[depth] for depth in tree.depths.tolist()))
    if tree.ranks or not mostly(map(_rank_of_prefix, tree.own_names[1:_SAMPLE])):
        return tree
    return replace(tree, ranks=tuple(map(_rank_of_prefix, tree.own_names)))


def _rank_of_prefix(name: str) -> str:
    prefix = RANK_PREFIX.match(name)
    return vocabulary.RANK_LETTERS.get(prefix[0].rstrip("_:"), "") if prefix else ""
