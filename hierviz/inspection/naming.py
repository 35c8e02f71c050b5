"""Nodes and examples, as people name and look for them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from hierviz.core.arrays import Flags, Indices, texts_at
from hierviz.core.hierarchy import Hierarchy
from hierviz.evaluation.evaluation import Evaluation

_MOST_DIGITS = 18


def node_columns(tree: Hierarchy, nodes: Indices) -> dict[str, list[str]]:
    return {"node": texts_at(tree.ids, nodes), "name": texts_at(tree.names, nodes)}


def node_titles(tree: Hierarchy, nodes: Iterable[int], taken: Iterable[str] = ()) -> dict[int, str]:
    """Names that differ: one that repeats or is `taken` gets its parent's, and then its id.

    >>> tree = Hierarchy.from_paths(["bird > crane", "bird > owl", "machine > crane"])
    >>> list(node_titles(tree, tree.leaves).values())
    ['crane (in bird)', 'owl', 'crane (in machine)']
    """
    titles, reserved = {int(node): tree.names[node] for node in nodes}, list(taken)

    def place(node: int) -> str:
        return f"in {tree.names[max(int(tree.parents[node]), 0)]}"

    for detail in (place, tree.ids.__getitem__):
        uses = Counter([*titles.values(), *reserved])
        titles |= {n: f"{tree.names[n]} ({detail(n)})" for n, title in titles.items() if uses[title] > 1}
    return titles


def containing(texts: "Sequence[str] | pd.Series[str]", words: str) -> Flags:
    """Whatever the letter case."""
    return pd.Series(texts, dtype=str).str.contains(words, case=False, regex=False).to_numpy(dtype=bool)


def find_nodes(tree: Hierarchy, words: str) -> Indices:
    """The nodes whose name or id has these words: whole names first, and then the largest."""
    words = words.strip()
    found = np.flatnonzero(containing(tree.names, words) | containing(tree.ids, words))
    is_part = np.array([name.casefold() != words.casefold() for name in texts_at(tree.names, found)], bool)
    return found[np.lexsort((-tree.sizes[found], is_part))]


def example_title(evaluation: Evaluation, example: int) -> str:
    return evaluation.ids[example] if evaluation.ids else f"row {evaluation.rows[example]}"


def example_titled(evaluation: Evaluation, title: str, row: str | None = None) -> int | None:
    """The number of the example with this `example_title`. The row tells apart those that share an id."""
    wanted = row if evaluation.ids else title.removeprefix("row ")
    if wanted and wanted.isdecimal() and len(wanted) < _MOST_DIGITS:
        for example in np.flatnonzero(evaluation.rows == int(wanted))[:1].tolist():
            if example_title(evaluation, example) == title:
                return int(example)
    with suppress(ValueError):
        return (evaluation.ids or ()).index(title)
    return None
