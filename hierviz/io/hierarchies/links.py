"""Building a tree whose nodes the file identifies."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from hierviz.core import graph
from hierviz.core.hierarchy import Hierarchy

NO_PARENT = ""


def tree_from_links(
    links: Sequence[tuple[str, str]],
    several_parents: graph.SeveralParents,
    names: Mapping[str, str] | None = None,
) -> Hierarchy:
    """From (parent, child) ids. A link from `NO_PARENT` lists a node, in case no other link does."""
    placed = {child for parent, child in links if parent}
    found = graph.links_from_edges(
        (link for link in links if link[0] or link[1] not in placed), several_parents
    )
    ids, parents = found.ids, found.parents
    if NO_PARENT in ids:
        gap = ids.index(NO_PARENT)
        del ids[gap], parents[gap]
        parents = [-1 if parent == gap else parent - (parent > gap) for parent in parents]
    shown = [names.get(node) or node for node in ids] if names else None
    return replace(Hierarchy.from_parents(parents, ids=ids, names=shown), warnings=found.warnings)


def unambiguous(pairs: Iterable[tuple[str, int]]) -> dict[str, int]:
    """Each text's node, without the texts that stand for several."""
    node_of: dict[str, int] = {}
    shared = {text for text, node in pairs if node_of.setdefault(text, node) != node}
    for text in shared | {""}:
        node_of.pop(text, None)
    return node_of
