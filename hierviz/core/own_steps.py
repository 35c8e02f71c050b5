"""A user's own module in the two steps that the engine, the rules and a policy work with."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from hierviz.core.columns import Columns
from hierviz.core.devices import in_float64, index_buffer, is_out_of_memory, with_float64
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.kernels.plain import Kernels
from hierviz.core.own_code import failure
from hierviz.core.own_parametrisations import SPANS, VALUES, Parametrisation
from hierviz.core.parametrisations import TwoSteps, Values
from hierviz.core.properties import PROPERTIES, TOLERANCE, TreeBuffers
from hierviz.core.reductions import Sums
from hierviz.errors import InputError, quoted

_IN_FLOAT64 = (
    "It runs in float64, on the scores' device: keep its tensors as parameters or buffers, and make new ones "
    "as `theta.new_zeros` does. "
)


@contextmanager
def blaming(name: str, hint: str = "") -> Iterator[None]:
    """Around a user's module. The engine answers a lack of memory with smaller batches."""
    try:
        yield
    except Exception as error:
        if is_out_of_memory(error):
            raise
        if any(word in str(error) for word in ("dtype", "Double", "device")):
            hint = _IN_FLOAT64
        raise failure("parametrisation", name, "module", error, hint) from error


class OwnSteps(TwoSteps):
    """The table is p itself, in the order of the nodes. Its values are not checked.

    Whatever the module makes of it, a node whose columns at and below it are all masked has p = 0.
    """

    def __init__(
        self,
        own: Parametrisation,
        module: nn.Module,
        tree: Hierarchy,
        columns: Columns,
        temperature: float,
        kernels: Kernels,
    ) -> None:
        self.name, self.takes, self.guarantees = own.name, VALUES[own.takes], own.guarantees
        self._span = SPANS[own.columns]
        super().__init__(tree, columns, temperature, kernels)
        self.module = module

    @classmethod
    def check_columns(cls, tree: Hierarchy, columns: Columns) -> None:
        """`OwnKind` has done that."""

    @property
    def masked_score(self) -> float:
        return -torch.inf

    def _plan(self, tree: Hierarchy) -> None:
        self.rows, self._ids, given = np.arange(len(tree)), tree.ids, self.columns.nodes
        # A class that the model lacks takes one more column, which is masked.
        places = np.full(len(tree), len(given))
        places[given] = np.arange(len(given))
        self._places = index_buffer(places[self._span.nodes(tree)])
        self._sums = Sums(len(given), self.kernels)
        self._sum_rows = index_buffer(self._sums.plan_subtrees(tree, given))

    def forward(self, theta: Tensor) -> Tensor:
        scores = nn.functional.pad(theta, (0, 1), value=-torch.inf).index_select(1, self._places)
        if self.takes is Values.PROBABILITIES:
            scores = scores.masked_fill(scores.isneginf(), 0)
        p = self._of_module(scores)
        unmasked = self._sums.forward(self.kernels.table((~theta.isneginf()).float()))
        return self.kernels.table(p).masked_fill((unmasked[self._sum_rows] == 0).to(p.device), 0)

    def _of_module(self, scores: Tensor) -> Tensor:
        with blaming(self.name):
            p = self.module(self._tempered(scores))
        shape = (scores.shape[0], len(self._ids))
        if isinstance(p, Tensor) and p.shape == shape and p.is_floating_point():
            return p.to(scores)
        found = f"{p.dtype} of shape {tuple(p.shape)}" if isinstance(p, Tensor) else f"a {type(p).__name__}"
        raise InputError(
            f"The parametrisation {quoted(self.name)} gave {found}. Its module must return floats of shape "
            f"{shape}: a row for each example, and a column for each of `tree.ids`, the root first. That "
            "tree is cut down to the model's classes."
        )


class CheckedSteps(OwnSteps):
    """For a module in float64. An example with a fault gets NaN throughout, so nothing waits for a GPU."""

    def _plan(self, tree: Hierarchy) -> None:
        super()._plan(tree)
        self._tree_buffers = TreeBuffers(tree)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """The module follows to any device that has float64, and never changes its type."""
        device = fn(torch.zeros(0, dtype=torch.int64, device=self._places.device)).device
        for part in (self.module, self._tree_buffers):
            part.to(with_float64(device))
        self._sums.to(device)
        self._places, self._sum_rows = self._places.to(device), self._sum_rows.to(device)
        return self

    def train(self, mode: bool = True) -> Self:
        """A policy inside a model that is being trained must not start to use dropout."""
        return super().train(False)

    def _of_module(self, scores: Tensor) -> Tensor:
        with torch.autocast("cuda" if scores.is_cuda else "cpu", enabled=False):
            return super()._of_module(in_float64(scores))

    def forward(self, theta: Tensor) -> Tensor:
        table = super().forward(theta)
        has_fault = torch.stack(list(self._faults(theta, table).values())).any(0)
        table = table.clamp(0, 1).masked_fill(has_fault, torch.nan)
        return table.float().to(theta.device) if theta.is_mps else table

    def _faults(self, theta: Tensor, table: Tensor) -> dict[str, Tensor]:
        """Flags for the examples, by the letter of the property that they lack or "root", plainest first."""
        shortfalls = {
            letter: PROPERTIES[letter][1](table, self._tree_buffers) for letter in "a" + self.guarantees
        }
        distances = {"a": shortfalls["a"], "root": (table[0] - 1).abs()} | shortfalls
        has_classes = ~theta.isneginf().all(1).to(table.device)
        return {key: has_classes & ~(distance <= TOLERANCE) for key, distance in distances.items()}

    def fault_in(self, scores: Tensor, row: int) -> InputError:
        """Why this one row, which has nothing wrong with it, got NaN."""
        table = super().forward(scores[None])
        fault = next((key for key, flags in self._faults(scores[None], table).items() if flags.any()), None)
        subject, p = f"For row {row} of the scores, the parametrisation {quoted(self.name)}", table[:, 0]
        if fault is None:
            return InputError(
                f"{subject} gave confidences that can't be used, though not for that row by itself. Mend its "
                "module: a class that is not allowed comes to it as a logit of -inf, or a probability of 0."
            )
        if fault == "root":
            return InputError(
                f"{subject} gave the root a confidence of {p[0]:g}. Mend its module: the columns that it "
                "returns are those of `tree.ids`, so the first is the root's, and is 1."
            )
        if fault == "b":
            child = int((p[1:] - p[self._tree_buffers.parents]).argmax()) + 1
            parent = int(self._tree_buffers.parents[child - 1])
            return InputError(
                f"{subject} gave {p[child]:g} for {quoted(self._ids[child])}, and only {p[parent]:g} for its "
                f"parent {quoted(self._ids[parent])}. Mend its module. If that is meant, give the "
                'parametrisation guarantees="".'
            )
        if fault != "a":
            return InputError(
                f"{subject} lacks the property {quoted(fault)}, which it guarantees: {PROPERTIES[fault][0]}. "
                "Mend its module, or take that letter out of `guarantees`."
            )
        node = int(torch.maximum(-p, p - 1).argmax())
        is_masked = scores.isneginf().any() or len(scores) < len(self._places)
        masks = (
            " A class that is masked or has no column comes to it as a logit of -inf." if is_masked else ""
        )
        return InputError(
            f"{subject} gave {f'{p[node]:g}'.replace('nan', 'NaN')} for the node {quoted(self._ids[node])}. "
            f"Mend its module, so that every confidence lies from 0 to 1.{masks}"
        )
