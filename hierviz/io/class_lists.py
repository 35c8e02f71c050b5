"""The names of a model's columns, from a list or a file."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted, some_of
from hierviz.io.formats import roles
from hierviz.io.formats.cells import are_whole_numbers, texts_of, without_decimals
from hierviz.io.formats.documents import Document
from hierviz.io.formats.grid import Grid
from hierviz.io.formats.headers import grid_of_names, table_of_names
from hierviz.io.formats.naming import (
    are_ids_of_classes,
    count_up,
    names_node,
    node_named,
    share_naming_nodes,
    spread,
)
from hierviz.io.formats.sheets import Sheet
from hierviz.io.formats.sources import Part, chosen_array, read_parts
from hierviz.io.formats.stored import Arrays, is_list, objects

_PLACEHOLDER = re.compile(r"(label|class)[ _-]?\d+", re.IGNORECASE)
_LIST = (*roles.CLASS_LIST, re.compile("names|labels"))
_POSITION = (re.compile("(class|label|column|output|model)?(index|idx|position|pos)|column|col"),)
_NUMBER = (re.compile("(class|label|category)?(id|number|no|num)?|target"),)


def load_classes(source: object, tree: Hierarchy) -> tuple[str, ...]:
    """What each column of the scores is called, in order: from a list, a dict, a table or one file."""
    (name, classes), *others = read_parts([source], lambda part: _read(part, tree))
    if others:
        raise InputError(
            f"A class list is one file, but both {name} and {others[0][0]} were given. Choose one."
        )
    return classes


def _read(part: Part, tree: Hierarchy) -> tuple[str, ...]:
    content = part.content
    if isinstance(content, Document):
        content = _arranged(content.value, part.key)
    if isinstance(content, Sheet):
        content = _grid_of_sheet(content, tree)
    classes = (
        _from_grid(content, tree, part.key) if isinstance(content, Grid) else _from_arrays(content, part.key)
    )
    if "" in classes:
        raise InputError(
            f"Class {classes.index('')} has no name. Give a name for every column of the scores."
        )
    if all(_PLACEHOLDER.fullmatch(name) and not names_node(tree, name) for name in classes):
        raise InputError(
            f"The classes are called {some_of(classes, 2)}, which are placeholders, and not names. "
            "Give the list of classes that the model was trained with."
        )
    return tuple(classes)


def _arranged(value: Any, key: str | None) -> Arrays | Grid:
    if isinstance(value, Mapping) and key is None:
        # A model's settings, with the list among them.
        inner = {roles.key_of(str(k)): v for k, v in value.items() if isinstance(v, Mapping) or is_list(v)}
        if found := roles.with_role(list(inner), _LIST):
            value = list(inner.values())[found[0]]
    if isinstance(value, Mapping) and value and key is None:
        names, entries = objects(list(value)), objects(list(value.values()))
        if all(type(entry) is not str for entry in entries) and are_whole_numbers(texts_of(entries)):
            return _indexed(entries, names)
        if are_whole_numbers(texts_of(names)):
            return _indexed(names, entries)
        if are_whole_numbers(texts_of(entries)):
            return _indexed(entries, names)
        raise InputError(
            f"The keys are {some_of(value)}, and none gives a list of classes. Give a list, a dict between "
            "classes and their positions, or a configuration with id2label."
        )
    if is_list(value) and len(value) and all(map(is_list, value)):
        return Grid(None, _columns_of(value))
    return Document(value).arranged(_LIST, key)


def _indexed(positions: Any, entries: Any) -> Grid:
    """Keras gives [id, name] for each position."""
    columns = _columns_of([entry if is_list(entry) else [entry] for entry in entries])
    return Grid(["index", *["name"] * len(columns)], [positions, *columns])


def _columns_of(rows: Sequence[Any]) -> list[Any]:
    return [objects([row[n] for row in rows]) for n in range(min(map(len, rows)))]


def _from_arrays(arrays: Arrays, key: str | None) -> list[str]:
    fitting = [name for name, array in arrays.items() if len(array.shape) == 1]
    telling = [name for name in fitting if roles.has_role(roles.key_of(name), roles.CLASS_LIST)]
    array = arrays[chosen_array(arrays, key, _LIST, telling or fitting, "classes")]
    if not array.shape or 0 in array.shape or array.shape[1:] not in ((), (1,)):
        raise InputError(
            f"The class list is {array.description}. Give one name for each column of the scores."
        )
    return texts_of(array.whole().ravel())


def _grid_of_sheet(sheet: Sheet, tree: Hierarchy) -> Grid:
    table = table_of_names(sheet, tree)
    if (index := list(table.index or ())[1:]) and count_up(index) and index != sorted(index, key=int):
        raise _two_orders("The first column, which has no name,")
    return grid_of_names(table, tree)


def _from_grid(grid: Grid, tree: Hierarchy, key: str | None) -> list[str]:
    grid.check_has_rows()
    column = _class_column(grid, tree) if key is None else grid.named(key)
    classes = grid.texts(column)
    if not any(names_node(tree, text) for text in classes[:1]):
        classes = without_decimals(classes)
    if (positions := _positions(grid, tree, column)) is None:
        return classes
    return [name for _, name in sorted(zip(map(int, positions), classes, strict=True))]


def _class_column(grid: Grid, tree: Hierarchy) -> int:
    """The column that names the most different nodes. Numbers that count the rows come last."""
    free = [n for n in grid.columns if not roles.has_role(grid.keys[n], _POSITION)]
    if not free:
        raise InputError("The table has only positions. Add a column with each class's id or name.")
    if len(free) == 1:
        return free[0]
    numeric = [n for n in free if are_whole_numbers(grid.texts(n))]
    nodes = {n: [node_named(tree, text) for text in without_decimals(grid.texts(n))] for n in free}
    words = [n for n in free if n not in numeric]
    best = max(words, key=lambda n: len(set(nodes[n]) - {None}), default=None)
    ids = [n for n in numeric if None not in nodes[n] and roles.has_role(grid.keys[n], _NUMBER + roles.CLASS)]
    if best is not None and share_naming_nodes(tree, grid.texts(best)) > 0.5:
        # Ids that agree with the names also settle the names that repeat.
        names = grid.texts(best)
        fitting = [n for n in ids if all(map(partial(_is_called, tree), nodes[n], names))]
        return fitting[0] if fitting and len(set(nodes[best]) - {None}) < len(names) else best
    for column in ids:
        numbers = without_decimals(grid.texts(column))
        if not count_up(numbers) or are_ids_of_classes(tree, numbers):
            return column
    return free[-1] if best is None else best


def _is_called(tree: Hierarchy, node: int | None, name: str) -> bool:
    return node is not None and (name == tree.names[node] or node_named(tree, name) == node)


def _positions(grid: Grid, tree: Hierarchy, classes: int) -> list[str] | None:
    """Each row's place in the list, if a column gives it."""
    others = [n for n in grid.columns if n != classes]
    for column in roles.with_role(grid.keys, _POSITION, others):
        numbers = without_decimals(grid.texts(column))
        if not count_up(numbers):
            raise InputError(
                f"The positions of the {len(grid):,} classes don't run from 0 to {len(grid) - 1:,} without "
                f"gaps or repeats: they are {some_of(numbers)}. Give each column of the scores one class."
            )
        return numbers
    for column in roles.with_role(grid.keys, _NUMBER, others):
        numbers = without_decimals(grid.texts(column))
        if not count_up(numbers) or numbers == sorted(numbers, key=int):
            continue
        pairs = zip(spread(numbers), spread(grid.texts(classes)), strict=True)
        if all(tree.lookup.identify(number) == node_named(tree, name) is not None for number, name in pairs):
            raise _two_orders(f"The {grid.title(column)}")
        return numbers
    return None


def _two_orders(column: str) -> InputError:
    return InputError(
        f"{column} numbers the classes in another order than the rows. If the numbers are the model's "
        f"columns, call it {quoted('index')}. If the rows are in the model's order, remove it."
    )
