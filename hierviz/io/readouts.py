"""A readout's one stored form. Policies, saved runs and a project's cache all hold this."""

from dataclasses import replace

import numpy as np
from msgspec import Struct

from hierviz.core.allowed import EVERYWHERE, Allowed
from hierviz.core.class_set import ClassSet
from hierviz.core.columns import ids_of, nodes_with_ids
from hierviz.core.costs import Prices, checked_amount
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.kinds import OwnKind, package_offering, parametrisation_named
from hierviz.core.readout import BY_VALUE, USUAL_RULE, ClassOrder, Readout, TopK
from hierviz.errors import InputError
from hierviz.io.stored_trees import StoredTree, stored_tree, tree_from
from hierviz.io.validation import Whole


class NotOfferedError(InputError):
    """The file is sound, but it names a parametrisation that this process doesn't have."""


class StoredTopK(Struct, forbid_unknown_fields=True, omit_defaults=True):
    k: Whole
    ordered: bool
    listed: tuple[Whole, ...]
    fewest: Whole | None = None


class StoredReadout(Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """A new field needs a default, which is then left out, so that older files stay as they are."""

    parametrisation: str
    temperature: float
    top_k: StoredTopK | None
    columns: tuple[str, ...] | None
    classes: tuple[str, ...]
    candidates: tuple[str, ...] | None
    tree: StoredTree | None = None
    min_threshold: float | None = None
    order_assumed: bool = False
    label_order: ClassOrder | None = None
    rule: str = USUAL_RULE
    prices: Prices | None = None
    allowed: Allowed | None = None
    pool_by: str | None = None
    members: tuple["StoredReadout", ...] = ()
    package: str | None = None
    """The one that offered the parametrisation. It is only ever shown."""
    fingerprint: tuple[float, ...] | None = None
    """Of a user's own parametrisation, whose name may come to mean another."""


def stored_readout(readout: Readout, tree: Hierarchy | None) -> StoredReadout:
    """`tree` is the taxonomy or `needed_tree`, or None where the reader will have it."""
    return StoredReadout(
        parametrisation=readout.parametrisation,
        temperature=float(readout.temperature),
        top_k=StoredTopK(**vars(readout.top_k)) if readout.top_k else None,
        columns=readout.columns,
        classes=readout.class_set.ids,
        candidates=readout.candidates,
        tree=None if tree is None else stored_tree(tree),
        min_threshold=float(readout.min_threshold) or None,
        order_assumed=readout.order_assumed,
        label_order=readout.label_order,
        rule=readout.rule,
        prices=readout.prices,
        allowed=readout.allowed,
        pool_by=readout.pool_by,
        members=tuple(stored_readout(member, None) for member in readout.members),
        package=package_offering(readout.parametrisation) if readout.own else None,
        fingerprint=readout.own.fingerprint(readout.tree) if readout.own else None,
    )


def needed_tree(readout: Readout) -> Hierarchy:
    """The readout's tree, and the nodes of any columns or labels that its class set cut off."""
    class_set, order = readout.class_set, readout.label_order
    columns = [column for source in readout.sources for column in source.columns or ()]
    named = nodes_with_ids(class_set.taxonomy, [*columns, *(order.ids if order else ())])
    needed = ClassSet(class_set.taxonomy, np.union1d(class_set.in_taxonomy, named))
    return replace(needed.tree, inner_classes=())


def class_set_in(taxonomy: Hierarchy, stored: StoredReadout) -> ClassSet:
    if not stored.classes:
        raise InputError("`classes` can't be empty.")
    return ClassSet(taxonomy, nodes_with_ids(taxonomy, stored.classes, "classes"))


def readout_from(
    stored: StoredReadout, class_set: ClassSet | None = None, like: Readout | None = None
) -> Readout:
    """Without a class set, the readout is in its own stored tree.

    `like` is the readout that was just stored, whose parametrisation then need not be known by name.
    """
    if class_set is None:
        if stored.tree is None:
            raise InputError("It lacks `tree`.")
        class_set = class_set_in(tree_from(stored.tree), stored)
    taxonomy, order = class_set.taxonomy, stored.label_order

    def known(ids: tuple[str, ...], what: str, tree: Hierarchy = taxonomy) -> tuple[str, ...]:
        if not ids:
            raise InputError(f"`{what}` can't be empty.")
        # The tree's own strings, so that many runs share them.
        return ids_of(tree, nodes_with_ids(tree, ids, what))

    if (stored.rule == BY_VALUE) != (stored.prices is not None):
        raise InputError(f"The rule {BY_VALUE} needs `prices`, and no other rule takes them.")
    if stored.prices:
        _check_prices(stored.prices, class_set.tree)
    if stored.allowed:
        if not stored.allowed.lists or (stored.allowed.by is None and stored.allowed.sites != (EVERYWHERE,)):
            raise InputError(
                "`allowed` needs a list for each value of its column, or with no column one list."
            )
        for listed in stored.allowed.lists.values():
            known(listed, "allowed", class_set.tree)
    if any(member.allowed or member.pool_by for member in stored.members):
        raise InputError("Only an ensemble itself has `allowed` and `pool_by`, and not its members.")
    own = _own_kind(stored) if like is None else like.own
    candidates = None if stored.candidates is None else known(stored.candidates, "candidates", class_set.tree)
    return Readout(
        parametrisation=stored.parametrisation,
        own=own,
        temperature=stored.temperature,
        candidates=candidates,
        min_threshold=stored.min_threshold or 0.0,
        class_set=class_set,
        columns=None if stored.columns is None else known(stored.columns, "columns"),
        order_assumed=stored.order_assumed,
        top_k=_top_k(stored.top_k, len(stored.columns or ())) if stored.top_k else None,
        label_order=order and replace(order, ids=known(order.ids, "label_order")),
        rule=stored.rule,
        prices=stored.prices,
        allowed=stored.allowed,
        pool_by=stored.pool_by,
        members=tuple(
            readout_from(member, class_set, like and like.members[n])
            for n, member in enumerate(stored.members)
        ),
    )


def _own_kind(stored: StoredReadout) -> OwnKind | None:
    try:
        kind = parametrisation_named(stored.parametrisation, stored.package)
    except InputError as error:
        raise NotOfferedError(str(error)) from error
    return kind.as_stored(stored.fingerprint) if isinstance(kind, OwnKind) else None


def _check_prices(prices: Prices, tree: Hierarchy) -> None:
    groups = [nodes_with_ids(tree, price.nodes, "prices") for price in prices.answers]
    nodes = np.concatenate([[0], *groups])
    if not groups or not all(map(len, groups)) or len(np.unique(nodes)) < len(nodes):
        raise InputError("Each of `prices` needs some nodes of its own, and the root has none.")
    for amount in (prices.review, *(one for price in prices.answers for one in (price.value, price.cost))):
        checked_amount(amount, "amount in `prices`")


def _top_k(stored: StoredTopK, width: int) -> TopK:
    if not 1 <= stored.k <= width:
        raise InputError(f"`top_k.k` is {stored.k}, and there are {width:,} columns.")
    if len(set(stored.listed).intersection(range(width))) < len(stored.listed):
        raise InputError("`top_k.listed` must hold distinct positions among the columns.")
    return TopK(stored.k, stored.ordered, stored.listed, stored.fewest)
