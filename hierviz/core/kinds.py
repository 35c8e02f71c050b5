"""Kinds of parametrisation: one of ours or a user's own, ready to be set up for a tree and its columns."""

import pickle
from copy import copy, deepcopy
from typing import Any, Self
from zlib import crc32

import numpy as np
import torch
from torch import nn

from hierviz.core.columns import Columns, Span, check_one_column_each
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.kernels.plain import PLAIN, Kernels
from hierviz.core.own_parametrisations import SPANS, VALUES, Parametrisation, ParametrisationLike
from hierviz.core.own_steps import CheckedSteps, OwnSteps, blaming
from hierviz.core.own_trials import Fingerprint, check_is_as_stored, tried
from hierviz.core.parametrisations import PARAMETRISATIONS, NoScores, TwoSteps
from hierviz.core.plugins import Catalogue
from hierviz.errors import InputError, quoted, some_of


class OwnKind:
    """Stands where one of our classes of `TwoSteps` would. It keeps the user's module as it first was."""

    ranks_by_logit = False

    def __init__(self, own: Parametrisation, stored: Fingerprint | None = None) -> None:
        """`stored` is from a file. The module must match it before it reads any scores."""
        self._own, self._stored = own, stored
        self.name, self.title, self.help, self.formula = own.name, own.title, own.help, own.formula
        self.spans, self.takes = (SPANS[own.columns],), VALUES[own.takes]
        self.guarantees = "a" + own.guarantees
        with blaming(own.name):
            self._identity = own._identity, _checksums_of_parameters(own.module)
        self._fingerprints: dict[object, Fingerprint] = {}
        self._frozen: dict[object, nn.Module] = {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OwnKind) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        """A cloned metric must follow the module that is being trained, unless that was copied with it."""
        module, twin = self._own.module, object.__new__(type(self))
        vars(twin).update(vars(self), _own=_with_module(self._own, memo.get(id(module), module)))
        twin._frozen, twin._fingerprints = dict(self._frozen), dict(self._fingerprints)
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """Fronts need no code, so a lambda, or a class that was since redefined, only stays behind."""
        own = self._own if _can_be_pickled(self._own.module) else _with_module(self._own, _left_behind)
        frozen = {key: module for key, module in self._frozen.items() if _can_be_pickled(module)}
        return vars(self) | {"_own": own, "_frozen": frozen}

    def afresh(self) -> "OwnKind":
        """For the module as it is by now."""
        return OwnKind(self._own)

    def as_stored(self, fingerprint: Fingerprint | None) -> "OwnKind":
        return OwnKind(self._own, fingerprint)

    def fingerprint(self, tree: Hierarchy) -> Fingerprint:
        return self._fingerprint_at_hand(tree) or self._freeze(tree)

    def is_flat(self) -> bool:
        return Span.LEAVES in self.spans

    def widths(self, tree: Hierarchy) -> dict[int, Span]:
        return {len(span.nodes(tree)): span for span in self.spans}

    def check_columns(self, tree: Hierarchy, columns: Columns) -> None:
        counts = np.bincount(columns.nodes, minlength=len(tree))
        if columns.top_k:
            raise InputError(
                f"{self.name} needs a score for every class, and top-k output has only some. Give all the "
                "scores, or read these as leaf_probabilities."
            )
        if not self.is_flat():
            check_one_column_each(tree, columns, self.spans, self.name)
        elif len(others := np.flatnonzero(counts > (tree.child_counts == 0))):
            raise InputError(
                f"{self.name} takes one column for each leaf, and some name an inner node or the same node: "
                f"{some_of(tree.ids[node] for node in others)}. Name each leaf once."
            )
        if Span.ALL in self.spans and not counts[0]:
            raise InputError(
                f"{self.name} needs a column for the root, {quoted(tree.ids[0])}. Add it, or give the "
                'parametrisation columns="below_root".'
            )

    def __call__(
        self, tree: Hierarchy, columns: Columns, temperature: float = 1.0, kernels: Kernels = PLAIN
    ) -> CheckedSteps:
        """With a copy of its own, which can go to any device or thread."""
        self.check_columns(tree, columns)
        if _key_of(tree) not in self._frozen:
            self._freeze(tree)
        module = deepcopy(self._frozen[_key_of(tree)])
        return CheckedSteps(self._own, module, tree, columns, temperature, kernels)

    def trainable(self, tree: Hierarchy, columns: Columns, temperature: float) -> OwnSteps:
        """Around the user's module itself."""
        self.check_columns(tree, columns)
        return OwnSteps(self._own, self._module_for(tree), tree, columns, temperature, PLAIN)

    def _module_for(self, tree: Hierarchy) -> nn.Module:
        given = self._own.module
        with blaming(self.name, "It was called with the tree, from which it must make a torch module. "):
            module = given if isinstance(given, nn.Module) else given(tree)
        if not isinstance(module, nn.Module):
            raise InputError(
                f"The parametrisation {quoted(self.name)} made a {type(module).__name__} of the tree. Give a "
                "torch module, or a class or function that makes one from the tree."
            )
        return module

    def _freeze(self, tree: Hierarchy) -> Fingerprint:
        modules = [self._module_for(tree), self._module_for(tree)]
        with blaming(self.name), torch.no_grad():
            module, twin = (deepcopy(module).to("cpu", torch.float64).eval() for module in modules)
        found = tried(self._own, module, twin, tree)
        if expected := self._fingerprint_at_hand(tree):
            check_is_as_stored(self.name, found, expected)
        # A TorchScript module has no `requires_grad_` of its own.
        for parameter in module.parameters():
            parameter.detach_()
        self._frozen.setdefault(_key_of(tree), module)
        return self._fingerprints.setdefault(_key_of(tree), found)

    def _fingerprint_at_hand(self, tree: Hierarchy) -> Fingerprint | None:
        return self._stored or self._fingerprints.get(_key_of(tree))


def _checksums_of_parameters(module: object) -> tuple[int, ...]:
    """After more training a module is another, and a project must not give the results that it remembers."""
    parameters = module.parameters() if isinstance(module, nn.Module) else ()
    return tuple(crc32(one.detach().cpu().double().numpy().tobytes()) for one in parameters)


def _key_of(tree: Hierarchy) -> object:
    return tree.ids, tree.parents.tobytes()


def _with_module(own: Parametrisation, module: object) -> Parametrisation:
    """Unlike `replace`, this keeps its identity."""
    changed = copy(own)
    object.__setattr__(changed, "module", module)
    return changed


def _can_be_pickled(code: object) -> bool:
    try:
        pickle.dumps(code)
    except (pickle.PickleError, AttributeError, TypeError, RuntimeError):
        return False
    return True


def _left_behind(_: Hierarchy) -> nn.Module:
    raise InputError("It could not be pickled with this copy. Define its class at the top level of a file.")


Kind = type[TwoSteps] | OwnKind

PARAMETRISATION_CATALOGUE: Catalogue[Any] = Catalogue(
    "parametrisation",
    PARAMETRISATIONS,
    lambda one: isinstance(one, Parametrisation),
    "a `hierviz.Parametrisation`, which holds your module",
)


def parametrisation_named(wanted: ParametrisationLike, package: str | None = None) -> Kind:
    return NoScores if wanted == NoScores.name else _kind_of(PARAMETRISATION_CATALOGUE.get(wanted, package))


def offered_parametrisations() -> dict[str, Kind]:
    return {name: _kind_of(one) for name, one in PARAMETRISATION_CATALOGUE.offered().items()}


def _kind_of(one: type[TwoSteps] | Parametrisation) -> Kind:
    return OwnKind(one) if isinstance(one, Parametrisation) else one


def known_name(parametrisation: ParametrisationLike) -> str:
    """For a project, whose file holds only a name."""
    if not isinstance(parametrisation, Parametrisation):
        return parametrisation
    name = parametrisation.name
    if PARAMETRISATION_CATALOGUE.offered().get(name) is not parametrisation:
        raise InputError(
            f"A project knows a parametrisation only by its name. Give {quoted(name)} to `hierviz.register` "
            "first."
        )
    return name


def package_offering(parametrisation: str) -> str | None:
    package = PARAMETRISATION_CATALOGUE.package_of(parametrisation)
    return None if package is None else package.name


def width_error(tree: Hierarchy, parametrisation: Kind, width: int) -> InputError:
    """Says what the parametrisation needs, and which others this width would fit."""
    needs = " or ".join(
        f"{fit:,} (one for {span.value})" for fit, span in parametrisation.widths(tree).items()
    )
    if fitting := [name for name, other in PARAMETRISATIONS.items() if width in other.widths(tree)]:
        cure = f"That width fits {', '.join(fitting)}."
    else:
        widths = ", ".join(f"{len(span.nodes(tree)):,} ({span.value})" for span in Span)
        cure = (
            f"No parametrisation fits that width; the widths that do are {widths}. If the model knows only "
            "some of the hierarchy's classes, give its class list."
        )
    return InputError(f"The scores have {width:,} columns, but {parametrisation.name} needs {needs}. {cure}")
