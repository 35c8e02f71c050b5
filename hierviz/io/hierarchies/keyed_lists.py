"""A flat map of lists, which may give each key's children, its parents or its whole lineage."""

from typing import Any

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted, some_of
from hierviz.io.formats.cells import text_of
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.documents import as_list
from hierviz.io.hierarchies.links import NO_PARENT, tree_from_links
from hierviz.io.hierarchies.outline import NodeTexts, Outline
from hierviz.io.hierarchies.source import Source
from hierviz.io.hierarchies.values import are_numbers, are_unique, chained, seldom_repeat

_Lists = dict[str, tuple[str, ...]]


def read_keyed_lists(document: dict[str, Any], choices: Choices, source: Source) -> Hierarchy | None:
    """None if the lists are simply the members of groups."""
    lists = {
        key.strip(): tuple(filter(None, map(text_of, as_list(value)))) for key, value in document.items()
    }
    keys = [key for key, row in lists.items() for _ in row]
    items = [item for row in lists.values() for item in row]
    if not items or "" in lists:
        return None
    if _is_class_index(lists):
        raise InputError(
            f"This numbers classes, as in {quoted(keys[0])}: {some_of(items[:2])}, and gives no tree. "
            "Pass it as the names."
        )
    # With no key left for the top, groups and classes each have their own numbers.
    is_graph = chained(keys, items) and not (
        are_numbers(items) and are_unique(items) and set(items) >= set(keys)
    )
    ends = [[row[end] for row in lists.values() if row] for end in (0, -1)]
    likely = "children"
    if is_graph and len(set(items)) < len(set(keys)):
        likely = "parents"
    elif not is_graph and not seldom_repeat(items) and len(set(lists.values())) > 1:
        likely = "children" if all(map(seldom_repeat, ends)) else "lineages"
    if likely != "children":
        relatives = "parents" if likely == "parents" else "ancestors"
        choices.guess(
            f"Each key was read as a class, and its list as its {relatives}, and not as its children.",
            "values",
        )
    meaning = choices.settle("values", lambda: likely)
    if meaning == "lineages":
        is_top_first = len(set(ends[0])) <= len(set(ends[1]))
        return _as_lineages(lists if is_top_first else {key: row[::-1] for key, row in lists.items()})
    if meaning != "parents" and not is_graph:
        return None
    links = zip(items, keys, strict=True) if meaning == "parents" else zip(keys, items, strict=True)
    return tree_from_links([*((NO_PARENT, key) for key in lists), *links], source.several_parents)


def _is_class_index(lists: _Lists) -> bool:
    """Keras's {"0": ["n01440764", "tench"], …}."""
    return all(
        key.isdecimal() and len(row) == 2 and row[0][-1].isdigit() and not row[1][-1].isdigit()
        for key, row in lists.items()
    )


def _as_lineages(lists: _Lists) -> Hierarchy:
    # If no two keys share a list, each list ends in the class itself.
    are_whole_paths = len(set(lists.values())) == len(lists) and all(lists.values())
    outline = Outline()
    ids = {outline.add_path(row if are_whole_paths else (*row, key)): key for key, row in lists.items()}
    return outline.tree(NodeTexts(ids=ids))
