"""Finding the columns of a wide table that stand for one class each."""

import re
from dataclasses import dataclass

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, quoted, some_of
from hierviz.io.formats import roles
from hierviz.io.formats.cells import are_whole_numbers, count_up, number_in, whole_number_in
from hierviz.io.formats.naming import are_ids_of_classes, belongs_with, covers, names_node, node_named
from hierviz.io.formats.table import Table

_WORD = f"(?:{roles.SCORE_WORDS}|pred|prediction|class|label)s?"
_FORMS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\.?{_WORD}[\s_.:=-]+(.+)",
        rf"[a-z]+[._]{_WORD}[\s_.:=-]+(.+)",
        rf"{_WORD}\s*[(\[](.+)[)\]]",
        rf"(.+)[\s_.:-]\(?{_WORD}\)?",
        r"\D*([0-9]+)",
    )
)
_BOOKKEEPING = roles.ID + roles.ROW_NUMBER + roles.FILE + roles.LABEL + roles.CLASS + roles.PREDICTION

Affixes = tuple[str, str]
"""What stands before and after the class in a column's name."""
Family = dict[int, str]
"""Columns that are named alike, such as prob_cat and prob_dog, each with its class or its number."""


@dataclass(frozen=True)
class ClassColumns:
    columns: list[int]
    classes: tuple[str, ...] | None
    """None where the columns are only numbered. They are then in the order of their numbers."""


def class_columns(
    table: Table, tree: Hierarchy, key: str | None = None, *, has_class_list: bool = False
) -> ClassColumns | None:
    """None unless two or more columns name classes or are numbered. `key` chooses, say, prob_ or logit_."""
    choices = table.choices
    affixes = (choices.stated.prefix or "", choices.stated.suffix or "")
    given = table.stated("score") or None
    # With all other roles stated, the columns that are left are the scores.
    if given is None and choices.is_stated("prefix", "id", "label", "ignore"):
        given = table.free
    if given is not None:
        families = {
            affixes: {n: table.names[n].removeprefix(affixes[0]).removesuffix(affixes[1]) for n in given}
        }
    else:
        families = _families(table, tree, affixes)
    is_chosen = given is not None or choices.is_stated("prefix") or choices.is_stated("suffix")
    chosen = affixes if is_chosen else _choose(families, key)
    if chosen is None:
        return None
    if chosen not in families:
        raise InputError(
            f"There are no columns of numbers with names like {quoted('CLASS'.join(chosen))}. "
            f"The table has {some_of(table.names, 10)}. Correct the prefix or the suffix."
        )
    family = families.pop(chosen)
    choices.settled |= {"prefix": chosen[0], "suffix": chosen[1]}
    stems = list(family.values())
    is_numbered = choices.settle(
        "numbered", lambda: _are_numbered(table, tree, stems, chosen, has_class_list)
    )
    unknown = [] if is_numbered else [n for n in family if not names_node(tree, family[n])]
    if unknown:
        raise unknown_column_error(table, tree, unknown)
    if given is None:
        _check_the_rest(table, tree, family, list(families.values()), is_numbered)
    columns = list(family)
    if count_up(stems) and (is_numbered or any(chosen)):
        columns.sort(key=lambda n: int(family[n]))
    return ClassColumns(columns, None if is_numbered else tuple(family[n] for n in columns))


def _are_numbered(
    table: Table, tree: Hierarchy, stems: list[str], affixes: Affixes, has_class_list: bool
) -> bool:
    """Whether the names only count the columns."""
    if not count_up(stems) or not are_ids_of_classes(tree, stems):
        return count_up(stems)
    # R puts an X before a name that is a number.
    if any(affixes) and (has_class_list or "0" in stems or affixes != ("X", "")):
        return True
    if any(affixes) or ("0" in stems and len(stems) > len(tree.leaves)):
        names = some_of((stem.join(affixes) for stem in stems), 2)
        table.choices.guess(
            f"The header, {names}, was read as the ids of nodes, and may only count columns.", "numbered"
        )
    return False


def _check_the_rest(
    table: Table, tree: Hierarchy, family: Family, others: list[Family], is_numbered: bool
) -> None:
    """Other columns of numbers may be other scores for the same classes, features, statistics or mistakes."""
    stems = sorted(family.values())

    def stands_apart(other: Family) -> bool:
        theirs = list(other.values())
        return sorted(theirs) == stems or (count_up(theirs) and "0" in theirs)

    apart = list(filter(stands_apart, others))
    used = set(family).union(*apart)
    rest = [
        n for n in table.free if n not in used and _holds_numbers(table, n) and not _is_bookkeeping(table, n)
    ]
    if strange := [n for n in rest if table.kind(n) == "numbers" and not _is_statistic(table, n)]:
        if any(names_node(tree, table.names[n]) for n in strange):
            raise InputError(
                f"Columns are not named alike: {some_of(table.names[n] for n in (min(family), *strange))}. "
                "Name each class's column the same way, and remove other columns of numbers."
            )
        # Where a class has no column, a strange one may be that class, misspelt.
        nodes = [node for stem in stems if (node := node_named(tree, stem)) is not None]
        if not is_numbered and not covers(nodes, tree.leaves.tolist()):
            raise unknown_column_error(table, tree, strange)
    if left_out := sorted(set(rest).union(*apart)):
        names = some_of(table.names[column] for column in left_out)
        table.choices.notes.append(
            f"Left out {counted(len(left_out), 'column')}, as no class's scores: {names}."
        )


def unknown_column_error(table: Table, tree: Hierarchy, columns: list[int]) -> InputError:
    first, *others = (table.names[column] for column in columns)
    also = f", and nor do {some_of(others, 3)}" if others else ""
    return InputError(
        f"The column {quoted(first)} holds numbers but names no class of the hierarchy{also}. "
        f"{tree.lookup.hint(first)} Correct the name, or state a `prefix`, or to `ignore` it."
    )


def _holds_numbers(table: Table, column: int) -> bool:
    """Even a few, so that a column that is full of mistakes still counts."""
    if table.kind(column) == "text":
        return any(number_in(text) is not None for text in table.sample(column))
    return table.kind(column) != "lists"


def _families(table: Table, tree: Hierarchy, stated: Affixes) -> dict[Affixes, Family]:
    numeric = [n for n in table.free if _holds_numbers(table, n)]
    words = {n for n in numeric if roles.is_column_word(table.names[n])}
    families: dict[Affixes, Family] = {}
    for column in numeric:
        if column not in words and (parts := _split(table.names[column], tree, stated)):
            families.setdefault(parts[0], {})[column] = parts[1]
    bare = families.get(("", ""), {})
    classes = list(bare.values())
    # A class may be called "label" or "file", and its column of text has to be refused, not passed over.
    unlikely = [n for n in words if _could_be_scores(table, n)]
    unlikely += [n for n in set(table.free).difference(numeric) if not roles.is_column_word(table.names[n])]
    bare |= {n: table.names[n] for n in unlikely if belongs_with(tree, table.names[n], classes)}
    return {affixes: dict(sorted(family.items())) for affixes, family in families.items() if len(family) > 1}


def _split(name: str, tree: Hierarchy, stated: Affixes) -> tuple[Affixes, str] | None:
    """The affixes, and the class or number."""
    if any(stated) and name.startswith(stated[0]) and name.endswith(stated[1]):
        stem = name.removeprefix(stated[0]).removesuffix(stated[1])
        return (stated, stem) if names_node(tree, stem) or not roles.is_column_word(stem) else None
    if names_node(tree, name):
        return ("", ""), name
    if roles.is_called(name, roles.UNNAMED):
        return None
    for form in _FORMS:
        found = form.fullmatch(name)
        if found and (found[1].isdecimal() or names_node(tree, found[1])):
            return (name[: found.start(1)], name[found.end(1) :]), found[1]
    return None


def _could_be_scores(table: Table, column: int) -> bool:
    numbers = {whole_number_in(text) for text in table.sample(column)}
    return table.kind(column) == "numbers" and (None in numbers or numbers <= {0, 1})


def _choose(families: dict[Affixes, Family], key: str | None) -> Affixes | None:
    words = {affixes: roles.key_of("".join(affixes)) for affixes in families}
    if key is not None:
        return next((affixes for affixes, word in words.items() if word == roles.key_of(key)), None)
    # Plain names and words for scores come first, and then the larger family.
    merits = {
        one: (not word or roles.has_role(word, roles.SCORE), len(families[one]))
        for one, word in words.items()
    }
    best = [affixes for affixes, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1:
        raise InputError(
            f"There are several sets of columns: {some_of(words[one] or 'plain names' for one in best)}. "
            f"Keep one, or name it after the file, as in 'FILE:{max(words[one] for one in best)}'."
        )
    return best[0] if best else None


def _is_bookkeeping(table: Table, column: int) -> bool:
    if table.is_called(column, roles.UNNAMED):
        return table.kind(column) != "numbers" or are_whole_numbers(table.sample(column))
    return table.is_called(column, _BOOKKEEPING)


def _is_statistic(table: Table, column: int) -> bool:
    last_word = table.words[column].rpartition(" ")[2]
    ends_like_one = roles.has_role(last_word, roles.STATISTIC + roles.ID[:1])
    return ends_like_one or roles.is_column_word(table.names[column])
