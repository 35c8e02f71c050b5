"""Allowed classes: those that can occur at all, or at each site."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hierviz.core.arrays import Flags, Indices
from hierviz.core.columns import nodes_with_ids
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError, counted, quoted, some_of

EVERYWHERE = ""


@dataclass(frozen=True)
class Allowed:
    by: str | None
    """The column of the examples that says which list a row has. Its values are called sites."""
    lists: dict[str, tuple[str, ...]]
    """The ids of each site's classes. With no column, the one list is that of `EVERYWHERE`."""

    @property
    def sites(self) -> tuple[str, ...]:
        """Sorted, so that a list's number doesn't depend on the order of a file."""
        return tuple(sorted(self.lists))

    def flags(self, tree: Hierarchy) -> Flags:
        """A row for each site, which flags the nodes with an allowed class at or below them."""
        flags = np.zeros((len(self.lists), len(tree)), dtype=bool)
        for row, site in zip(flags, self.sites, strict=True):
            nodes = nodes_with_ids(tree, self.lists[site], "allowed")
            row[:] = tree.subtree_totals(np.bincount(nodes, minlength=len(tree))) > 0
        return flags

    def numbers_of(self, sites: Sequence[str]) -> Indices:
        """The number of each one's list."""
        numbers: Indices = pd.Index(self.sites, dtype=object).get_indexer(pd.Index(sites, dtype=object))
        if (numbers < 0).any():
            unknown = pd.unique(np.array(sites, dtype=object)[numbers < 0])
            raise InputError(
                f"There is no list of allowed classes for {some_of(unknown, 3)}, the {quoted(self.by)} of "
                f"{counted(int((numbers < 0).sum()), 'row')}. There are lists for {some_of(self.sites)}. "
                "Correct the spelling, or add a list and evaluate again."
            )
        return numbers
