"""A flat map of lists, which may give each key's children, its parents or its whole lineage."""

from typing import Any

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, quoted, some_of
from hierviz.io.hierarchies.columns import are_numbers, are_unique, chained
from hierviz.io.hierarchies.links import NO_PARENT, tree_from_links
from hierviz.io.hierarchies.outline import NodeTexts, Outline
from hierviz.io.hierarchies.source import Source
from hierviz.io.tables.binary import cell_text

_Lists = dict[str, tuple[str, ...]]


def read_keyed_lists(document: dict[str, Any], source: Source) -> Hierarchy | None:
    """None if the lists are simply the members of groups."""
    lists = {
        key.strip(): tuple(filter(None, map(cell_text, value if isinstance(value, list) else [value])))
        for key, value in document.items()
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
    if are_numbers(items) and are_unique(items) and set(items).issuperset(keys):
        return None
    if chained(keys, items):
        return _as_graph(lists, source)
    if are_unique(items, 0.7) or len(set(lists.values())) < 2:
        return None
    firsts, lasts = ({row[end] for row in lists.values() if row} for end in (0, -1))
    if 2 * min(len(firsts), len(lasts)) > len(lists):
        return None
    source.warnings.append("Each key was read as a class, and its list as its ancestors.")
    return _as_lineages(
        lists if len(firsts) <= len(lasts) else {key: row[::-1] for key, row in lists.items()}
    )


def _is_class_index(lists: _Lists) -> bool:
    """Keras's {"0": ["n01440764", "tench"], …}."""
    return all(
        key.isdecimal() and len(row) == 2 and row[0][-1].isdigit() and not row[1][-1].isdigit()
        for key, row in lists.items()
    )


def _as_graph(lists: _Lists, source: Source) -> Hierarchy:
    links = [(key, item) for key, row in lists.items() for item in row]
    if len({item for _, item in links}) < len({key for key, _ in links}):
        source.warnings.append("Each key was read as a child, and its list as its parents.")
        links = [(item, key) for key, item in links]
    return tree_from_links([(NO_PARENT, key) for key in lists] + links, source.several_parents)


def _as_lineages(lists: _Lists) -> Hierarchy:
    # If no two keys share a list, each list ends in the class itself.
    are_whole_paths = len(set(lists.values())) == len(lists) and all(lists.values())
    outline = Outline()
    ids = {outline.add_path(row if are_whole_paths else (*row, key)): key for key, row in lists.items()}
    return outline.tree(NodeTexts(ids=ids))
