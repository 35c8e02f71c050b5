"""Building a tree whose nodes the file identifies."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hierviz.core import graph
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import quoted

NO_PARENT = ""
SEPARATE_LEVELS = "If groups and classes are named or numbered separately, state the format 'ranks'."


def own_parent_doubt(node: str) -> str:
    return f"{quoted(node)} is its own parent, which was taken to mark it as a top node. {SEPARATE_LEVELS}"


def tree_from_links(
    links: Sequence[tuple[str, str]],
    several_parents: graph.SeveralParents,
    names: Mapping[str, str] | None = None,
) -> Hierarchy:
    """From (parent, child) ids. A link from `NO_PARENT` lists a node, in case no other link does."""
    found = _as_listed(links) or _as_graph(links, several_parents)
    shown = [names.get(node) or node for node in found.ids] if names else None
    return replace(Hierarchy.from_parents(found.parents, ids=found.ids, names=shown), warnings=found.warnings)


def _as_listed(links: Sequence[tuple[str, str]]) -> graph.Links | None:
    """The quick way, for the usual table in which every node has exactly one row."""
    position = {child: number for number, (_, child) in enumerate(links)}
    graph.check_node_count(len(position))
    if len(position) < len(links):
        return None
    try:
        return graph.Links(list(position), [position[parent] if parent else -1 for parent, _ in links])
    except KeyError:
        return None


def _as_graph(links: Sequence[tuple[str, str]], several_parents: graph.SeveralParents) -> graph.Links:
    listed = {child for parent, child in links if not parent}
    placed = {child for parent, child in links if parent and child in listed}
    found = graph.links_from_edges(
        (link for link in links if link[0] or link[1] not in placed), several_parents
    )
    ids, parents = found.ids, found.parents
    if NO_PARENT in ids:
        gap = ids.index(NO_PARENT)
        del ids[gap], parents[gap]
        # Its children become top nodes, and all that came after it move up by one.
        parents = [-1 if parent == gap else parent for parent in parents]
        parents = [parent - 1 if parent > gap else parent for parent in parents]
    return graph.Links(ids, parents, found.warnings)


def unambiguous(texts: Sequence[str], nodes: Sequence[int]) -> dict[str, int]:
    """Each text's node, without the texts that stand for several."""
    node_of = dict(zip(texts, nodes, strict=True))
    if len(node_of) < len(texts):
        for text in {text for text, node in zip(texts, nodes, strict=True) if node_of[text] != node}:
            del node_of[text]
    node_of.pop("", None)
    return node_of
