"""Nodes and examples, as people name and look for them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from hierviz.core.arrays import Flags, Indices, texts_at
from hierviz.core.hierarchy import Hierarchy
from hierviz.evaluation.any_run import AnyRun, predictions_in

_MOST_DIGITS = 18


def node_columns(tree: Hierarchy, nodes: Indices) -> dict[str, list[str]]:
    return {"node": texts_at(tree.ids, nodes), "name": texts_at(tree.names, nodes)}


def every_node(tree: Hierarchy) -> pd.DataFrame:
    parents = [None, *texts_at(tree.ids, tree.parents[1:])]
    return pd.DataFrame({"node": tree.ids, "name": tree.names, "parent": parents, "depth": tree.depths})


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


def example_noun(run: AnyRun, usual: str = "example") -> str:
    """What a count of its examples counts."""
    return usual if predictions_in(run).readout.pool_by is None else "pooled group"


def example_rows(run: AnyRun) -> Indices:
    """As `rows`, without a copy."""
    return predictions_in(run)._rows.numbers


def example_title(run: AnyRun, example: int) -> str:
    return run.ids[example] if run.ids else f"row {example_rows(run)[example]}"


def example_titled(run: AnyRun, title: str, row: str | None = None) -> int | None:
    """The number of the example with this `example_title`. The row tells apart those that share an id."""
    wanted = row if run.ids else title.removeprefix("row ")
    if wanted and wanted.isdecimal() and len(wanted) < _MOST_DIGITS:
        for example in np.flatnonzero(example_rows(run) == int(wanted))[:1].tolist():
            if example_title(run, example) == title:
                return int(example)
    with suppress(ValueError):
        return (run.ids or ()).index(title)
    return None
