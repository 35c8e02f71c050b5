"""The names of a model's columns, from a list or a file."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted, some_of
from hierviz.io.formats import roles
from hierviz.io.formats.cells import are_whole_numbers, count_up, spread, texts_of, without_decimals
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.documents import Document, columns_of
from hierviz.io.formats.memory import FrameTable
from hierviz.io.formats.name_lists import table_of_names
from hierviz.io.formats.naming import are_ids_of_classes, mostly_name_nodes, names_node, node_named
from hierviz.io.formats.sources import Part, chosen_array, leave_out_unused_arrays, read_parts
from hierviz.io.formats.stored import Arrays, is_list, objects
from hierviz.io.formats.table import Table
from hierviz.io.records import ClassList, with_reading
from hierviz.io.stating import unwrapped

_PLACEHOLDER = re.compile(r"(label|class)[ _-]?\d+", re.IGNORECASE)
_LIST = (*roles.CLASS_LIST, re.compile("names|labels"))
POSITION = (re.compile("(class|label|column|output|model)?(index|idx|position|pos)|column|col"),)
_NUMBER = (re.compile("(class|label|category)?(id|number|no|num)?|target"),)


def load_classes(source: object, tree: Hierarchy) -> ClassList:
    """From a list, a dict, a table or one file."""
    if isinstance(source, ClassList):
        return source
    source, stated = unwrapped(source)
    (name, classes), *others = read_parts([source], tree, lambda part: _read(part, tree), stated)
    if others:
        raise InputError(
            f"A class list is one file, but both {name} and {others[0][0]} were given. Choose one."
        )
    return classes


def _read(part: Part, tree: Hierarchy) -> ClassList:
    if isinstance(part.content, Document) and part.key is None:
        part = replace(part, content=_list_in(part.content.value, part.choices))
    content, choices = part.arranged(_LIST, lambda sheet: table_of_names(sheet, tree))
    if isinstance(content, Table):
        classes = _from_table(content, tree, part.key)
    else:
        classes = classes_in_arrays(content, part.key_for("name"), choices)
    if "" in classes:
        raise InputError(
            f"Class {classes.index('')} has no name. Give a name for every column of the scores."
        )
    if all(_PLACEHOLDER.fullmatch(name) and not names_node(tree, name) for name in classes):
        raise InputError(
            f"The classes are called {some_of(classes, 2)}, which are placeholders, and not names. "
            "Give the list of classes that the model was trained with."
        )
    return with_reading(ClassList(tuple(classes)), choices)


def _list_in(value: Any, choices: Choices) -> Table | Document:
    if isinstance(value, Mapping):
        # A model's settings, with the list among them.
        inner = [str(key) for key, item in value.items() if isinstance(item, Mapping) or is_list(item)]
        if found := roles.with_role(list(map(roles.key_of, inner)), _LIST):
            choices.settled["key"] = inner[found[0]]
            value = value[inner[found[0]]]
    if isinstance(value, Mapping) and value:
        names, entries = objects(list(value)), objects(list(value.values()))
        are_positions = are_whole_numbers(texts_of(entries))
        if are_whole_numbers(texts_of(names)) and (not are_positions or str in map(type, entries)):
            return _indexed(names, entries, choices)
        if are_positions:
            return _indexed(entries, names, choices)
        raise InputError(
            f"The keys are {some_of(value)}, and none gives a list of classes. Give a list, a dict between "
            "classes and their positions, or a configuration with id2label."
        )
    if is_list(value) and len(value) and all(map(is_list, value)):
        return Table(None, _columns_of(value), choices)
    return Document(value)


def _indexed(positions: Any, entries: Any, choices: Choices) -> Table:
    """Keras gives [id, name] for each position."""
    columns = _columns_of([entry if is_list(entry) else [entry] for entry in entries])
    return Table(["index", *["name"] * len(columns)], [positions, *columns], choices)


def _columns_of(rows: Sequence[Any]) -> list[Any]:
    """As many as every row has."""
    return columns_of(rows, min(map(len, rows)))


def classes_in_arrays(arrays: Arrays, key: str | None, choices: Choices) -> list[str]:
    fitting = [name for name, array in arrays.items() if len(array.shape) == 1]
    telling = [name for name in fitting if roles.is_called(name, roles.CLASS_LIST)]
    array = arrays[chosen_array(arrays, key, _LIST, telling or fitting, "classes", choices)]
    leave_out_unused_arrays(arrays, choices)
    if not array.shape or 0 in array.shape or array.shape[1:] not in ((), (1,)):
        raise InputError(
            f"The class list is {array.description}. Give one name for each column of the scores."
        )
    return texts_of(array.whole().ravel())


def classes_in_column(table: Table, tree: Hierarchy, key: str | None) -> tuple[int, list[str]]:
    """The column that holds the classes, and each row's."""
    column = table.assign_one("name", lambda: _class_column(table, tree) if key is None else table.named(key))
    if column is None:
        raise InputError("No column is stated to hold the classes. State one as `name`.")
    prefix, suffix = table.choices.stated.prefix or "", table.choices.stated.suffix or ""
    classes = [text.removeprefix(prefix).removesuffix(suffix) for text in table.texts(column)]
    return column, classes if names_node(tree, classes[0]) else without_decimals(classes)


def _from_table(table: Table, tree: Hierarchy, key: str | None) -> list[str]:
    column, classes = classes_in_column(table, tree, key)
    position = table.assign_one("position", lambda: _position_column(table, tree, column))
    table.leave_out_unused()
    if position is None:
        return classes
    numbers = without_decimals(table.texts(position))
    if not count_up(numbers):
        raise InputError(
            f"The positions of the {len(table):,} classes don't run from 0 to {len(table) - 1:,} without "
            f"gaps or repeats: they are {some_of(numbers)}. Give each column of the scores one class."
        )
    table.choices.settle("first", lambda: min(map(int, numbers)))
    return [name for _, name in sorted(zip(map(int, numbers), classes, strict=True))]


def _class_column(table: Table, tree: Hierarchy) -> int:
    """The column that names the most different nodes. Numbers that count the rows come last."""
    free = [n for n in table.free if not table.is_called(n, POSITION)]
    if not free:
        raise InputError("The table has only positions. Add a column with each class's id or name.")
    if len(free) == 1:
        return free[0]
    numeric = [n for n in free if are_whole_numbers(table.texts(n))]
    nodes = {n: [node_named(tree, text) for text in without_decimals(table.texts(n))] for n in free}
    words = [n for n in free if n not in numeric]
    best = max(words, key=lambda n: len(set(nodes[n]) - {None}), default=None)
    ids = [n for n in numeric if None not in nodes[n] and table.is_called(n, _NUMBER + roles.CLASS)]
    if best is not None and mostly_name_nodes(tree, table.texts(best)):
        # Ids that agree with the names also settle the names that repeat.
        names = table.texts(best)
        fitting = [n for n in ids if all(map(partial(_is_called, tree), nodes[n], names))]
        return fitting[0] if fitting and len(set(nodes[best]) - {None}) < len(names) else best
    for column in ids:
        numbers = without_decimals(table.texts(column))
        if not count_up(numbers) or are_ids_of_classes(tree, numbers):
            return column
    return free[-1] if best is None else best


def _is_called(tree: Hierarchy, node: int | None, name: str) -> bool:
    return node is not None and (name == tree.names[node] or node_named(tree, name) == node)


def _position_column(table: Table, tree: Hierarchy, classes: int) -> int | None:
    """The column that gives each row's place in the list, if one does."""
    if named := table.with_role(POSITION):
        return named[0]
    # A DataFrame is in the order in which its user has put it.
    index = [] if table.index is None or isinstance(table, FrameTable) else [table.index]
    for column in table.with_role(_NUMBER) + index:
        numbers = without_decimals(table.texts(column))
        if not count_up(numbers) or numbers == sorted(numbers, key=int):
            continue
        pairs = zip(spread(numbers), spread(table.texts(classes)), strict=True)
        are_ids = all(tree.lookup.identify(n) == node_named(tree, name) is not None for n, name in pairs)
        if column == table.index or are_ids:
            raise InputError(
                f"The {table.title(column)} numbers the classes in another order than the rows. If the "
                f"numbers are the model's columns, call it {quoted('index')}, or state it as `position`. If "
                "the rows are in the model's order, remove it."
            )
        return column
    return None
