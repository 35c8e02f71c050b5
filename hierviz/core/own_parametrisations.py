"""The public form of a user's own parametrisation."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal
from uuid import UUID, uuid4

from torch import nn

from hierviz.core.columns import Span
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.own_code import check_definition
from hierviz.core.parametrisations import Values
from hierviz.core.properties import PROPERTIES
from hierviz.errors import InputError, choose, quoted

SPANS = {"leaves": Span.LEAVES, "below_root": Span.BELOW_ROOT, "nodes": Span.ALL}
VALUES = {"logits": Values.LOGITS, "probabilities": Values.PROBABILITIES}


@dataclass(frozen=True, eq=False)
class Parametrisation:
    """Your own way from scores to confidences. Give one wherever a parametrisation's name is taken.

    Args:
        name: What files, flags and results call it.
        title: Its label on the dashboard.
        help: A sentence that explains it.
        module: A torch module from scores θ of shape (examples, width) to confidences p of shape (examples,
            nodes), or a class or function that makes one from the tree. p is in the order of `tree.ids`, so
            its first column is the root's, and is 1. A row of p may depend on its own row of θ alone.
        columns: What θ has a column for: "leaves", in the order of `tree.leaves`; "nodes", in that of
            `tree.ids`; or "below_root", in that of `tree.ids[1:]`. hierviz puts the model's columns in this
            order. The tree is cut down to the model's classes.
        takes: "logits", which a temperature divides before the module gets them, or "probabilities".
        guarantees: The letters of the properties that p has for any scores. "b": a parent is at least each
            child. "c": it is at least their sum. "d": the leaves sum to 1. Every row is checked for them.
            Give "" where a child may be more confident than its parent.
        formula: In LaTeX, for the dashboard.

    An evaluation keeps a copy of the module as it was, in eval mode, and runs that in float64.

    >>> import torch
    >>> class Clipped(torch.nn.Module):
    ...     def forward(self, theta):
    ...         return torch.nn.functional.pad(theta.clamp(0, 1), (1, 0), value=1)
    >>> clipped = hierviz.Parametrisation("clip", "Clip", "Cut to [0, 1].", Clipped(), columns="below_root")
    >>> tree = hierviz.Hierarchy.from_paths(["bird > owl", "bird > jay", "cat"])
    >>> hierviz.Confidences(tree, clipped, temperature=2)(torch.tensor([1.5, -1.0, 1.0, 0.5])).tolist()
    [1.0, 0.75, 0.0, 0.5, 0.25]
    """

    name: str
    title: str
    help: str
    module: nn.Module | Callable[[Hierarchy], nn.Module]
    _: KW_ONLY
    columns: Literal["leaves", "below_root", "nodes"]
    takes: Literal["logits", "probabilities"] = "logits"
    guarantees: str = "b"
    formula: str = ""
    _identity: UUID = field(default_factory=uuid4, init=False, repr=False)
    """Tells it from another of the same name, even in a copy."""

    def __post_init__(self) -> None:
        texts = self.name, self.title, self.help, self.guarantees, self.formula
        example = 'Parametrisation("mine", "Mine", "My head.", MyHead, columns="leaves")'
        check_definition("parametrisation", texts, self.module, f"a module or its class, as in {example}")
        choose(SPANS, self.columns, "kind of columns")
        choose(VALUES, self.takes, "kind of scores")
        if not set(self.guarantees) <= set(PROPERTIES):
            raise InputError(f'`guarantees` is {quoted(self.guarantees)}. Give some of the letters "abcd".')


ParametrisationLike = str | Parametrisation
