"""From the links that a user gives to one parent for each node, with the root first."""

from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Literal, NamedTuple, get_args

import numpy as np

from hierviz.core.arrays import Indices
from hierviz.errors import InputError, counted, quoted, some_of

MAX_NODES = 2_000_000
MAX_DEPTH = 500

SeveralParents = Literal["first", "deepest", "error"]


class CycleInHierarchy(InputError):
    """A reader may know what usually causes one in its format."""


class Links(NamedTuple):
    """Each node's id and the position of its parent, which is -1 for a top node."""

    ids: list[str]
    parents: list[int]
    warnings: tuple[str, ...] = ()


def check_node_count(count: int) -> None:
    if count > MAX_NODES:
        raise InputError(
            f"The hierarchy has more than {MAX_NODES:,} nodes, which is the limit. "
            "Keep only the branches that your model predicts."
        )


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(
            f"The hierarchy is more than {MAX_DEPTH} levels deep, which is the limit. "
            "Check that it is read in the right format, or merge its single-child chains."
        )


def check_several_parents(rule: str) -> None:
    if rule not in get_args(SeveralParents):
        raise InputError(f"several_parents is {quoted(rule)}: use 'first', 'deepest' or 'error'.")


def links_from_edges(edges: Iterable[tuple[str, str]], several_parents: SeveralParents) -> Links:
    """Order nodes as first listed as children; a top node stands where it is first mentioned."""
    check_several_parents(several_parents)
    parent_of: dict[str, str] = {}
    further_parents: dict[str, dict[str, None]] = {}
    for parent, child in edges:
        if parent_of.setdefault(child, parent) != parent:
            further_parents.setdefault(child, {})[parent] = None
        check_node_count(len(parent_of))

    position: dict[str, int] = {}
    for child, parent in parent_of.items():
        for mentioned in (parent, *further_parents.get(child, ())):
            if mentioned not in parent_of:
                position.setdefault(mentioned, len(position))
        position[child] = len(position)

    warnings = _keep_one_parent(parent_of, further_parents, several_parents) if further_parents else ()
    parents = [position[parent_of[node]] if node in parent_of else -1 for node in position]
    return Links(list(position), parents, warnings)


def _keep_one_parent(
    parent_of: dict[str, str], further_parents: dict[str, dict[str, None]], rule: SeveralParents
) -> tuple[str, ...]:
    graph = {child: (parent, *further_parents.get(child, ())) for child, parent in parent_of.items()}
    try:
        # A cycle through a second parent would vanish with that edge, so look at the whole graph.
        from_the_top = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        raise _cycle_error(error.args[1]) from None

    example = next(iter(further_parents))
    finding = (
        f"Several parents were given for {counted(len(further_parents), 'node')}: {some_of(further_parents)} "
        f"({quoted(example)} is under {some_of(graph[example])})."
    )
    if rule == "error":
        raise InputError(f"{finding} Give each one parent, or choose to keep the first or the deepest.")
    if rule == "deepest":
        depth: dict[str, int] = {}
        for node in from_the_top:
            if node in graph:
                parent_of[node] = max(graph[node], key=depth.__getitem__)
            depth[node] = depth[parent_of[node]] + 1 if node in graph else 0
    return (f"{finding} Each keeps its {rule} parent.",)


def links_from_paths(paths: Iterable[Sequence[str]], separator: str) -> tuple[Links, list[str]]:
    """A node for each distinct prefix, with the joined prefix as its id; and each node's own name."""
    position: dict[tuple[int, str], int] = {}
    links = Links([], [])
    for path in paths:
        check_depth(len(path) - 1)
        parent = -1
        for name in path:
            node = position.setdefault((parent, name), len(position))
            if node == len(links.ids):
                links.ids.append(name if parent < 0 else links.ids[parent] + separator + name)
                links.parents.append(parent)
            parent = node
        check_node_count(len(position))
    return links, [name for _, name in position]


def depths(ids: Sequence[str], parents: Indices) -> Indices:
    """Edges from each node up to the root, node 0. A node that never gets there leads to a cycle."""
    reached = np.maximum(parents, 0)
    depth = (parents >= 0).astype(np.int64)
    # Each round doubles the distance climbed.
    for _ in range(len(parents).bit_length()):
        if not reached.any():
            break
        depth = depth + depth[reached]
        reached = reached[reached]
    if reached.any():
        raise cycle_above(int(np.flatnonzero(reached)[0]), ids, parents)
    check_depth(int(depth.max()))
    return depth


def cycle_above(node: int, ids: Sequence[str], parents: Indices) -> InputError:
    """The error that shows the cycle which climbing from this node runs into."""
    step_of: dict[int, int] = {}
    while node not in step_of:
        step_of[node] = len(step_of)
        node = int(parents[node])
    upwards = [*list(step_of)[step_of[node] :], node]
    return _cycle_error([ids[member] for member in reversed(upwards)])


def _cycle_error(cycle: Sequence[str]) -> InputError:
    shown = cycle if len(cycle) <= 14 else [*cycle[:10], "…", *cycle[-3:]]
    return CycleInHierarchy(f"The hierarchy has a cycle: {' → '.join(shown)}. Remove one of these edges.")
