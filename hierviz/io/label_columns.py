"""Finding the column of a table that holds the labels."""

from dataclasses import replace

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, quoted, some_of
from hierviz.io.formats import roles
from hierviz.io.formats.cells import NOTHING, are_whole_numbers, spread
from hierviz.io.formats.ids import ids_in
from hierviz.io.formats.naming import mostly_name_classes, mostly_name_nodes, node_named
from hierviz.io.formats.table import Table
from hierviz.io.label_values import labels_in_columns
from hierviz.io.records import Labels


def named_label_column(table: Table, tree: Hierarchy) -> int | None:
    """The column that is called label or the like. One called class or species must also look the part."""
    # "class" is also a rank, so a column of leaves goes first.
    leaves = [n for n in table.with_role(roles.CLASS, "text") if _holds_classes(table, n, tree)]
    leaves.sort(key=lambda n: sum(node_named(tree, text) is None for text in table.sample(n)))
    numbers = [n for n in table.with_role(roles.CLASS, "numbers") if are_whole_numbers(table.sample(n))]
    return next(iter(table.with_role(roles.LABEL) + leaves + numbers), None)


def _holds_classes(table: Table, column: int, tree: Hierarchy) -> bool:
    return table.kind(column) == "text" and mostly_name_classes(tree, list(spread(table.sample(column))))


def likeliest_label_column(table: Table, tree: Hierarchy) -> int:
    """Where no name says which column it is: the only one that is left, or that names classes."""
    others = roles.PREDICTION + roles.SCORE + (roles.UNNAMED if table.has_header else ())
    free = [n for n in table.free if not table.is_called(n, others)]
    texts = [n for n in free if table.kind(n) == "text"]
    candidates = (
        [n for n in texts if _holds_classes(table, n, tree)]
        or [n for n in free if table.is_called(n, roles.CLASS) and n not in texts]
        or [n for n in texts if mostly_name_nodes(tree, table.sample(n))]
        or free
    )
    if len(candidates) == len(table.columns) == 2:
        # The other one is then the id, as in "img1.jpg 3".
        numeric = [n for n in candidates if n not in texts]
        if len(numeric) == 1:
            candidates = numeric
        elif is_unique(table, free[0]):
            candidates = candidates[1:]
    if not candidates and len(table.columns) == 1:
        candidates = table.free
    if len(candidates) != 1:
        among = some_of((table.names[n] for n in candidates or table.columns), 10)
        cure = "Call it 'label'" if table.has_header else f"Add a header, such as {quoted('id,label')}"
        raise InputError(
            f"It is not clear which column holds the labels{f': {among}' if table.has_header else ''}. "
            f"{cure}, or state it as `label`."
        )
    if len(table.columns) > 2 and len(free) > 1:
        table.choices.guess(
            f"The labels were read from {table.title(candidates[0])}, whose name doesn't say so.", "label"
        )
    return candidates[0]


def is_unique(table: Table, column: int) -> bool:
    return len(set(table.texts(column))) == len(table)


def labels_in(table: Table, tree: Hierarchy, *, only_named_rivals: bool = True) -> Labels | None:
    """Those in the columns that have the role, with the table's ids."""
    if not (columns := table.roles["label"]):
        return None
    if not table.choices.is_stated("label") and table.kind(columns[0]) != "lists":
        for rival in table.free:
            is_named = roles.has_role(table.words[rival].rpartition(" ")[2], roles.LABEL)
            is_named |= table.is_called(rival, roles.LABEL)
            if not table.is_called(rival, roles.PREDICTION) and (
                is_named or (not only_named_rivals and _holds_classes(table, rival, tree))
            ):
                _compare(table, columns[0], rival, tree)
    labels = labels_in_columns(table, columns, tree)
    return replace(labels, ids=ids_in(table), reading=table.choices.stated)


def _compare(table: Table, column: int, rival: int, tree: Hierarchy) -> None:
    """A second column of labels may be coarser, or spell them otherwise. Any other difference is a doubt."""
    if table.kind(rival) not in ("text", "numbers"):
        return
    pairs = list(zip(table.texts(column), table.texts(rival), strict=True))
    distinct = [pair for pair in dict.fromkeys(pairs) if NOTHING.isdisjoint(map(str.casefold, pair))]
    if table.kind(column) == table.kind(rival) == "text":
        nodes = {pair: [node_named(tree, text) for text in pair] for pair in distinct}
        differing = {
            pair
            for pair, (ours, theirs) in nodes.items()
            if None not in (ours, theirs) and theirs not in tree.lineage(ours or 0)
        }
    else:
        # Equal numbers go first, so that the rows which differ are the ones that are counted.
        usual = dict(reversed(sorted(distinct, key=lambda pair: pair[0] != pair[1])))
        differing = {pair for pair in distinct if usual[pair[0]] != pair[1]}
    if rows := [row for row, pair in enumerate(pairs) if pair in differing]:
        table.choices.guess(
            f"The labels were read from {table.title(column)}. The {table.title(rival)} also names classes, "
            f"and differs from it in {counted(len(rows), 'row')}, first in {table.place(rows[0])}.",
            "label",
        )
