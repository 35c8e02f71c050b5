"""The readout: how a row of scores becomes answers. It is plain data, and needs no scores or labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from hierviz.core.allowed import Allowed
from hierviz.core.arrays import Flags, Indices
from hierviz.core.class_set import ClassSet
from hierviz.core.columns import Columns, ids_of, named_nodes, nodes_with_ids
from hierviz.core.costs import Prices
from hierviz.core.fronts import checked_threshold
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.kernels.plain import Kernels, Yielding
from hierviz.core.kinds import Kind, OwnKind, parametrisation_named
from hierviz.core.own_parametrisations import ParametrisationLike
from hierviz.core.parametrisations import NodeProbabilities, NoScores, TwoSteps
from hierviz.errors import InputError

USUAL_RULE, BY_RECALL, BY_VALUE = "threshold", "expected_recall", "expected_value"


@dataclass(frozen=True, eq=False, kw_only=True)
class Settings:
    """The part of a readout that the user chooses. The rest is found by matching columns to the tree."""

    parametrisation: str
    own: OwnKind | None = None
    """The parametrisation itself, where it is a user's own. Its name may come to mean another."""
    temperature: float = 1.0
    candidates: tuple[str, ...] | None = None
    """The nodes that may be the answer besides the root, in place of the usual ones."""
    min_threshold: float = 0.0
    """Above 0, fronts are cut short."""

    def __post_init__(self) -> None:
        if self.own is None or self.own.name != self.parametrisation:
            kind = parametrisation_named(self.parametrisation)
            object.__setattr__(self, "own", kind if isinstance(kind, OwnKind) else None)
        checked_threshold(self.min_threshold, "minimum threshold")

    @classmethod
    def of(cls, parametrisation: ParametrisationLike, package: str | None = None, **others: Any) -> Self:
        kind = parametrisation_named(parametrisation, package)
        return cls(parametrisation=kind.name, own=kind if isinstance(kind, OwnKind) else None, **others)

    @property
    def kind(self) -> Kind:
        return self.own or parametrisation_named(self.parametrisation)

    @property
    def is_given(self) -> bool:
        """Whether the answers were given as they are, with no scores."""
        return self.kind is NoScores


@dataclass(frozen=True)
class ClassOrder:
    """The ids of the classes that whole-number labels are positions among."""

    ids: tuple[str, ...]
    assumed: bool = False
    first: int = 0
    """The number of the first class in the class list."""


@dataclass(frozen=True)
class TopK:
    """Of scores that list only each row's highest probabilities."""

    k: int
    """The most classes that a row lists."""
    ordered: bool
    """Whether the readout's columns are in the model's own order, which rows of names don't tell."""
    listed: tuple[int, ...]
    """The columns that some row lists, in the order in which they are added up."""
    fewest: int | None = None
    """The fewest classes that a row lists, if that is under k."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Readout(Settings):
    """Nodes are given by their ids. `io/readouts.py` has the form in which it is stored."""

    class_set: ClassSet
    columns: tuple[str, ...] | None
    """The node of each of the model's columns. A saved run of format 1 doesn't have them."""
    order_assumed: bool = False
    """Nothing named the columns or confirmed their order."""
    top_k: TopK | None = None
    label_order: ClassOrder | None = None
    """What whole-number labels mean, where nothing else says."""
    rule: str = USUAL_RULE
    """The rule of inference that picks the answers."""
    prices: Prices | None = None
    """What the rule `expected_value` goes by."""
    allowed: Allowed | None = None
    pool_by: str | None = None
    """The column of the examples whose rows with one value become one example."""
    members: tuple["Readout", ...] = ()
    """Of an ensemble. Its own parametrisation and columns are those of their mean."""

    def __repr__(self) -> str:
        return (
            f"<Readout: {self.parametrisation} at temperature {self.temperature:g}, {self.tree.describe()}>"
        )

    @property
    def tree(self) -> Hierarchy:
        """The hierarchy, cut down to the model's classes."""
        return self.class_set.tree

    @property
    def is_combined(self) -> bool:
        """Whether p is worked out for every node first, and `finished` then reads that."""
        return self.allowed is not None or self.pool_by is not None or bool(self.members)

    @property
    def finished(self) -> "Readout":
        """The same decisions, for scores that are each node's finished confidence."""
        read = replace(self, parametrisation=NodeProbabilities.name, temperature=1.0, top_k=None)
        return replace(read, columns=tuple(self.tree.ids), allowed=None, pool_by=None, members=())

    @property
    def for_engine(self) -> "Readout":
        return self.finished if self.is_combined else self

    @property
    def sources(self) -> tuple["Readout", ...]:
        """A readout for each matrix of scores that it takes."""
        return tuple(source for member in self.members for source in member.sources) or (self,)

    @property
    def allowed_by(self) -> str | None:
        """The column of the examples whose values have their own allowed classes."""
        return self.allowed.by if self.allowed else None

    @property
    def needed_columns(self) -> list[str]:
        """Of the table of examples."""
        names = (self.allowed_by, self.pool_by)
        return list(dict.fromkeys(name for name in names if name is not None))

    @cached_property
    def allowed_flags(self) -> Flags:
        assert self.allowed is not None
        return self.allowed.flags(self.tree)

    def difference_from(self, other: "Readout", *, as_member: bool = False) -> str | None:
        """What the two differ in, in words. The members of an ensemble may read their scores differently."""
        ours, theirs = self._settings(as_member), other._settings(as_member)
        return next((name for name in ours if ours[name] != theirs[name]), None)

    def _settings(self, as_member: bool) -> dict[str, object]:
        tree = self.tree
        settings: dict[str, object] = {
            "hierarchy or class set": (tree.ids, tree.parents.tolist(), tree.inner_classes),
            "minimum threshold": self.min_threshold,
            "set of candidates": self.candidate_flags().tolist(),
            "set of allowed classes": self.allowed,
            "column to pool by": self.pool_by,
        }
        if as_member:
            return settings
        return settings | {
            "number of members": (len(self.members), len(self.sources)),
            "parametrisation": [source.kind for source in self.sources],
            "temperature": [source.temperature for source in self.sources],
            "rule of inference": self.rule,
            "set of costs": self.prices,
        }

    def with_order(self, *, assumed: bool) -> "Readout":
        """An order can be confirmed, and a class list can itself be a guess."""
        labels = self.label_order and replace(self.label_order, assumed=assumed)
        return replace(self, order_assumed=assumed, label_order=labels)

    def limited_to(self, candidates: Iterable[object] | None) -> "Readout":
        """With these candidates, named in any way that finds a node."""
        if candidates is None:
            return replace(self, candidates=None)
        return replace(self, candidates=ids_of(self.tree, named_nodes(self.tree, candidates, None)))

    def check_has_confidences(self) -> None:
        if self.is_given:
            raise InputError(f"{NoScores.help} For that, evaluate a model's scores.")

    def known_columns(self) -> tuple[str, ...]:
        self.check_has_confidences()
        if self.columns is None:
            raise InputError(
                "This run doesn't have the names of its columns, which the first release didn't save. "
                "Evaluate or accumulate it again."
            )
        return self.columns

    def scored_ids(self) -> tuple[str, ...]:
        """Of the columns that the scores have. Top-k output has only those that some row lists."""
        columns = self.known_columns()
        return columns if self.top_k is None else tuple(columns[place] for place in self.top_k.listed)

    def columns_for(self, ids: Sequence[str]) -> Columns:
        """As nodes of the tree. A column outside the class set counts towards its nearest ancestor in it."""
        nodes = self.class_set.nearest[nodes_with_ids(self.class_set.taxonomy, ids, "columns")]
        return Columns(nodes, top_k=self.top_k is not None)

    def module(self, kernels: Kernels) -> TwoSteps:
        """The parametrisation, set up for the scores' columns."""
        return self.kind(self.tree, self.columns_for(self.scored_ids()), self.temperature, kernels)

    def candidate_flags(self) -> Flags:
        """The nodes other than the root that can be the answer."""
        tree = self.tree
        flags: Flags = (tree.child_counts != 1) | tree.is_class
        if self.candidates is not None:
            flags = np.isin(np.arange(len(tree)), nodes_with_ids(tree, self.candidates, "candidates"))
        flags &= tree.sizes < tree.sizes[0]
        return flags

    def candidate_groups(self) -> tuple[list[Indices], Yielding]:
        """The candidates in groups of equal information, most informative first, and who wins a tie."""
        tree, candidates = self.tree, np.flatnonzero(self.candidate_flags())
        if len(candidates) == 0:
            raise InputError("No candidate is more informative than the root. Choose some nodes below it.")
        candidates = candidates[np.argsort(tree.sizes[candidates], kind="stable")]
        groups = np.split(candidates, np.flatnonzero(np.diff(tree.sizes[candidates])) + 1)
        return groups, _equal_ancestors(tree, candidates)


def _equal_ancestors(tree: Hierarchy, candidates: Indices) -> Yielding:
    """Pairs of candidates, an ancestor and its descendant, that are equally informative.

    Only a user's own candidates have any. In a tie between the two, the descendant wins.
    """
    is_candidate = np.isin(np.arange(len(tree)), candidates)
    pairs = []
    above = below = candidates
    while len(below):
        above = tree.parents[above]
        is_equal = tree.sizes[above] == tree.sizes[below]
        above, below = above[is_equal], below[is_equal]
        pairs.append(np.stack([above, below])[:, is_candidate[above]])
    ancestors, descendants = np.concatenate(pairs, axis=1)
    return ancestors, descendants
