"""Finding the columns of a wide table that stand for one class each."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, quoted, some_of
from hierviz.io.formats import roles
from hierviz.io.formats.cells import are_whole_numbers, number_in, whole_number_in
from hierviz.io.formats.grid import Grid
from hierviz.io.formats.naming import (
    are_ids_of_classes,
    belongs_with,
    count_up,
    covers,
    names_node,
    node_named,
)
from hierviz.io.tables import header_key

_WORD = f"(?:{roles.SCORE_WORDS}|pred|prediction|class|label)s?"
_FORMS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<affix>{_WORD})[\s_.:=-]+(?P<stem>.+)",
        rf"(?P<affix>[a-z]+[._]{_WORD})[\s_.:=-]+(?P<stem>.+)",
        rf"(?P<affix>{_WORD})\s*[(\[](?P<stem>.+)[)\]]",
        rf"(?P<stem>.+)[\s_.:-]\(?(?P<affix>{_WORD})\)?",
        r"(?P<affix>\D*?)[\s_.:-]?(?P<stem>[0-9]+)",
    )
)
_BOOKKEEPING = roles.ID + roles.ROW_NUMBER + roles.FILE + roles.LABEL + roles.CLASS + roles.PREDICTION

Family = dict[int, str]
"""Columns that are named alike, such as prob_cat and prob_dog, each with its class or its number."""


@dataclass(frozen=True)
class ClassColumns:
    columns: list[int]
    classes: tuple[str, ...] | None
    """None where the columns are only numbered. They are then in the order of their numbers."""
    warnings: tuple[str, ...] = ()


def class_columns(
    grid: Grid, tree: Hierarchy, *, affix: str | None = None, taken: Collection[int] = ()
) -> ClassColumns | None:
    """None unless two or more columns name classes or are numbered. `affix` chooses, say, prob_ or logit_."""
    numeric = [n for n in grid.columns if n not in taken and _holds_numbers(grid, n)]
    families = _families(grid, tree, numeric)
    if (chosen := _choose(families, affix)) is None:
        return None
    family = families.pop(chosen)
    stems = list(family.values())
    is_numbered = count_up(stems) and (bool(chosen) or not are_ids_of_classes(tree, stems))
    if not is_numbered and (unknown := [n for n in family if not names_node(tree, family[n])]):
        raise unknown_column_error(grid, tree, unknown)

    # Other numbers for the same classes, or features.
    apart = [other for other in families.values() if _stands_apart(list(other.values()), stems)]
    used = set(family).union(*apart)
    rest = [n for n in numeric if n not in used and not _is_bookkeeping(grid, n)]
    if strange := [n for n in rest if grid.kind(n) == "numbers" and not _is_statistic(grid.names[n])]:
        nodes = [node for stem in stems if (node := node_named(tree, stem)) is not None]
        # Where a class has no column, a strange one may be that class, misspelt.
        if any(names_node(tree, grid.names[n]) for n in strange):
            raise InputError(
                f"Columns are not named alike: {some_of(grid.names[n] for n in (min(family), *strange))}. "
                "Name each class's column the same way, and remove other columns of numbers."
            )
        if not is_numbered and not covers(nodes, tree.leaves.tolist()):
            raise unknown_column_error(grid, tree, strange)
    warnings = _about_left_out(grid, sorted(set(rest).union(*apart)))
    if is_numbered:
        return ClassColumns(sorted(family, key=lambda n: int(family[n])), None, warnings)
    if stems == list(map(str, range(len(stems)))) and len(stems) > len(tree.leaves):
        warnings += (
            "The header, 0, 1, 2…, was read as the ids of nodes. If it only counts columns, remove it.",
        )
    return ClassColumns(list(family), tuple(stems), warnings)


def unknown_column_error(grid: Grid, tree: Hierarchy, columns: list[int]) -> InputError:
    first, *others = (grid.names[column] for column in columns)
    also = f", and nor do {some_of(others, 3)}" if others else ""
    return InputError(
        f"The column {quoted(first)} holds numbers but names no class of the hierarchy{also}. "
        f"{tree.lookup.hint(first)} Correct the name, or remove the column."
    )


def _holds_numbers(grid: Grid, column: int) -> bool:
    """Even a few, so that a column that is full of mistakes still counts."""
    if grid.kind(column) == "text":
        return any(number_in(text) is not None for text in grid.sample(column))
    return grid.kind(column) != "lists"


def _families(grid: Grid, tree: Hierarchy, numeric: list[int]) -> dict[str, Family]:
    words = {n for n in numeric if roles.is_column_word(grid.names[n])}
    families: dict[str, Family] = {}
    for column in numeric:
        if column not in words and (parts := _split(grid.names[column], tree)):
            families.setdefault(parts[0], {})[column] = parts[1]
    # A class may be called "label" or "file".
    bare = families.get("", {})
    for column in words:
        if belongs_with(tree, grid.names[column], list(bare.values())) and _could_be_scores(grid, column):
            families[""] = dict(sorted({**families[""], column: grid.names[column]}.items()))
    # A class's column of text has to be refused, and not passed over.
    for column in sorted(set(grid.columns).difference(numeric)):
        name = grid.names[column]
        if not roles.is_column_word(name) and belongs_with(tree, name, list(bare.values())):
            families[""][column] = name
    return {affix: family for affix, family in families.items() if len(family) > 1}


def _split(name: str, tree: Hierarchy) -> tuple[str, str] | None:
    """The affix, and the class or number."""
    if names_node(tree, name):
        return "", name
    if roles.has_role(roles.key_of(name), roles.UNNAMED):
        return None
    for form in _FORMS:
        if (found := form.fullmatch(name)) and (found["stem"].isdecimal() or names_node(tree, found["stem"])):
            return roles.key_of(found["affix"]), found["stem"]
    return None


def _could_be_scores(grid: Grid, column: int) -> bool:
    sample = grid.sample(column)
    numbers = {whole_number_in(text) for text in sample}
    return grid.kind(column) == "numbers" and (None in numbers or numbers <= {0, 1})


def _choose(families: dict[str, Family], affix: str | None) -> str | None:
    if affix is not None:
        return roles.key_of(affix) if roles.key_of(affix) in families else None
    ranks = {name: (not name or roles.has_role(name, roles.SCORE), len(f)) for name, f in families.items()}
    best = [name for name, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) > 1:
        raise InputError(
            f"There are several sets of columns: {some_of(name or 'plain names' for name in best)}. "
            f"Keep one, or name it after the file, as in 'FILE:{max(best)}'."
        )
    return best[0] if best else None


def _stands_apart(stems: list[str], chosen: list[str]) -> bool:
    return sorted(stems) == sorted(chosen) or (count_up(stems) and "0" in stems)


def _is_bookkeeping(grid: Grid, column: int) -> bool:
    if roles.has_role(grid.keys[column], roles.UNNAMED):
        return grid.kind(column) != "numbers" or are_whole_numbers(grid.sample(column))
    return roles.has_role(grid.keys[column], _BOOKKEEPING)


def _is_statistic(name: str) -> bool:
    last_word = header_key(name).rpartition(" ")[2]
    return roles.is_column_word(name) or roles.has_role(last_word, roles.STATISTIC + roles.ID[:1])


def _about_left_out(grid: Grid, columns: list[int]) -> tuple[str, ...]:
    if not columns:
        return ()
    names = some_of(grid.names[column] for column in columns)
    return (f"Left out {counted(len(columns), 'column')}, as no class's scores: {names}.",)
