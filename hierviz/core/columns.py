"""Which column of the scores is which node."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from hierviz.core.arrays import Indices, texts_at
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, quoted, some_of


class Span(Enum):
    """The nodes that a model's scores have a column for."""

    LEAVES = "each leaf"
    BELOW_ROOT = "each node but the root"
    ALL = "each node"

    def nodes(self, tree: Hierarchy) -> Indices:
        """Those nodes, in the order of the hierarchy's file."""
        if self is Span.LEAVES:
            return tree.leaves
        return np.arange(0 if self is Span.ALL else 1, len(tree))


@dataclass(frozen=True, eq=False)
class Columns:
    nodes: Indices
    """The node of each column."""
    assumed: bool = False
    """Nothing named the columns, so they are taken to follow the hierarchy's file."""
    top_k: bool = False
    """Each row lists only its highest probabilities, and what it lacks of 1 stays at the root."""
    listed: Indices | None = None
    """For a policy on top-k output: the columns that the engine had, in its order. They are combined apart,
    as columns of zeros among them would regroup the terms of a sum, and could change its last bit."""


def unnamed_columns(tree: Hierarchy, span: Span) -> Columns:
    """Leaf j for column j where the leaves' ids are 0, 1, 2…; otherwise the file's order, assumed."""
    nodes = span.nodes(tree)
    if span is Span.LEAVES:
        leaf_with_id = {tree.ids[leaf]: leaf for leaf in nodes.tolist()}
        if all(str(number) in leaf_with_id for number in range(len(nodes))):
            return Columns(np.array([leaf_with_id[str(number)] for number in range(len(nodes))]))
    return Columns(nodes, assumed=True)


def named_nodes(tree: Hierarchy, names: Iterable[object], what: str | None = "Class") -> Indices:
    """The node that each name stands for. The error for unknown names counts them and offers near matches.

    It numbers the first as a `what`, unless that is None, as for names whose order means nothing.
    """
    # One text is one name, and not a list of letters.
    names = [names] if isinstance(names, str) else names
    texts = [str(name.item() if hasattr(name, "item") else name) for name in names]
    found = [tree.lookup.find(text) for text in texts]
    if unknown := [position for position, node in enumerate(found) if node is None]:
        first, *others = (texts[position] for position in unknown)
        rest = f" {counted(len(others), 'other is', 'others are')} unknown too: {some_of(others, 3)}."
        subject = quoted(first) if what is None else f"{what} {unknown[0]}, {quoted(first)},"
        raise InputError(
            f"{subject} is not in the hierarchy. {tree.lookup.hint(first)}{rest if others else ''}"
        )
    return np.array(found, dtype=np.int64)


def ids_of(tree: Hierarchy, nodes: Indices) -> tuple[str, ...]:
    return tuple(texts_at(tree.ids, nodes))


def nodes_with_ids(tree: Hierarchy, ids: Sequence[str], what: str = "ids") -> Indices:
    """The reverse of `ids_of`, for ids that hierviz itself wrote down."""

    def find() -> Indices:
        nodes = list(map(tree.lookup.identify, ids))
        if None in nodes:
            raise InputError(f"`{what}` has {quoted(ids[nodes.index(None)])}, which is not in the tree.")
        return np.array(nodes, dtype=np.int64)

    # A model's long list of classes is asked for again by every batch, example and run.
    return tree._memo.get(nodes_with_ids, tuple(ids), find, keep=4).copy()


def check_one_column_each(tree: Hierarchy, columns: Columns, spans: Iterable[Span], model: str) -> None:
    """For a model that scores inner nodes too: every node needs exactly one column."""
    counts = np.bincount(columns.nodes, minlength=len(tree))
    if len(repeated := np.flatnonzero(counts > 1)):
        raise InputError(
            f"{model} needs one column for each node, but several columns name "
            f"{some_of(tree.ids[node] for node in repeated)}. Name each by its id or its full path."
        )
    if len(missing := np.flatnonzero(counts[1:] == 0) + 1) and not columns.top_k:
        raise InputError(
            f"{model} needs a column for inner nodes too, but the classes leave out "
            f"{counted(len(missing), 'node')}: {some_of(tree.ids[node] for node in missing)}. "
            "If the model scores only these classes, use flat_softmax or leaf_probabilities, or for "
            "yes-or-no probabilities independent_probabilities."
        )
    if counts[0] and Span.ALL not in spans:
        raise InputError(f"{model} has no column for the root, {quoted(tree.ids[0])}. Remove that column.")


def siblings_together(tree: Hierarchy) -> list[str]:
    """Lists all nodes but the root, grouped parent by parent.

    The code published with Valmadre (2022) orders the columns of a conditional softmax like this.

    Args:
        tree: The hierarchy.

    Returns:
        The ids, to give as `classes`.

    >>> small = hierviz.Hierarchy.from_edges([("animal", "bird"), ("bird", "owl"), ("animal", "cat")])
    >>> hierviz.siblings_together(small)
    ['bird', 'cat', 'owl']
    """
    return [tree.ids[node + 1] for node in np.argsort(tree.parents[1:], kind="stable")]
