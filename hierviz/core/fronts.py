"""Fronts: for each example, every prediction that some threshold gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from hierviz.core.arrays import Indices
from hierviz.errors import InputError, quoted

MAJORITY = 0.5


@dataclass(frozen=True, eq=False)
class Fronts:
    """Ragged arrays on the CPU. They depend on neither the labels nor the metric.

    Example i has the entries from `offsets[i]` up to `offsets[i + 1]`. The first is the root, with a
    ceiling of 1, and from there ceilings never rise. Each entry is the answer from just below its ceiling
    down to the next one's.

    In the engine's fronts a ceiling is p, and information rises strictly. A rule of inference may have a
    dial of its own, and its information need not rise: nothing here or in a curve relies on that.
    """

    offsets: Tensor
    nodes: Tensor
    confidences: Tensor
    """p, in float64. NaN where a rule's answer was kept without it."""
    leaves: Tensor
    """Each example's most confident leaf, whatever `min_threshold` is."""
    leaf_confidences: Tensor
    min_threshold: float
    dials: Tensor | None = None
    """The ceilings, where they are not p."""

    @property
    def ceilings(self) -> Tensor:
        """In float64, and above `min_threshold`."""
        return self.confidences if self.dials is None else self.dials

    @property
    def is_one_point(self) -> bool:
        """Whether each example has one answer at every threshold below 1, and so there is no curve."""
        return self.dials is not None and bool((self.dials == 1).all())

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The fronts of several sets of examples, one after another."""
        if len(parts) == 1:
            return parts[0]
        whole = cls.collected(parts, sum(map(len, parts)))
        if all(part.dials is None for part in parts):
            return whole
        return replace(whole, dials=torch.cat([part.ceilings for part in parts]))

    @classmethod
    def collected(cls, parts: Iterable[Self], examples: int) -> Self:
        """As `joined` but with no dials, from parts that are made one by one and never all held at once."""
        offsets, leaves = np.zeros(examples + 1, np.int64), np.empty(examples, np.int64)
        nodes, confidences, leaf_confidences = np.empty(0, np.int64), np.empty(0), np.empty(examples)
        done = 0
        for part in parts:
            own, first = slice(done, done + len(part)), offsets[done]
            done, end = own.stop, first + len(part.nodes)
            if end > len(nodes):
                # Room for all the fronts, if the rest are as long as these. It is made in place.
                for array in (nodes, confidences):
                    array.resize(end * examples // done, refcheck=False)
            nodes[first:end], confidences[first:end] = part.nodes.numpy(), part.confidences.numpy()
            leaves[own], leaf_confidences[own] = part.leaves.numpy(), part.leaf_confidences.numpy()
            offsets[1:][own] = first + part.offsets[1:].numpy()
        for array in (nodes, confidences):
            array.resize(offsets[-1], refcheck=False)
        return cls(
            offsets=torch.from_numpy(offsets),
            nodes=torch.from_numpy(nodes),
            confidences=torch.from_numpy(confidences),
            leaves=torch.from_numpy(leaves),
            leaf_confidences=torch.from_numpy(leaf_confidences),
            min_threshold=part.min_threshold,
        )

    def __len__(self) -> int:
        return len(self.leaves)

    def examples(self) -> Tensor:
        """The example that each entry belongs to."""
        return torch.repeat_interleave(self.offsets.diff())

    def is_step(self) -> Tensor:
        """Flags the entries that come after a root: their example steps there from the entry before."""
        return torch.ones_like(self.nodes, dtype=torch.bool).index_fill_(0, self.offsets[:-1], False)

    def examples_of(self, entries: Tensor) -> Tensor:
        """The example that each of these entries belongs to."""
        return torch.searchsorted(self.offsets, entries, right=True) - 1

    def take(self, examples: Tensor) -> Self:
        """The fronts of these examples, in this order."""
        lengths = self.offsets.diff()[examples]
        offsets = offsets_of(lengths)
        shifts = torch.repeat_interleave(self.offsets[examples] - offsets[:-1], lengths)
        entries = shifts + torch.arange(len(shifts), device="cpu")
        return replace(
            self._entries(entries, offsets),
            leaves=self.leaves[examples],
            leaf_confidences=self.leaf_confidences[examples],
        )

    def between(self, start: int, stop: int) -> Self:
        """The fronts of these examples, in the same memory."""
        offsets = self.offsets[start : stop + 1]
        return replace(
            self._entries(slice(int(offsets[0]), int(offsets[-1])), offsets - offsets[0]),
            leaves=self.leaves[start:stop],
            leaf_confidences=self.leaf_confidences[start:stop],
        )

    def where(self, kept: Tensor) -> Self:
        """With only the entries that are flagged, as every root must be."""
        return self._entries(kept, offsets_of(kept)[self.offsets])

    def _entries(self, entries: Tensor | slice, offsets: Tensor) -> Self:
        nodes, p = self.nodes[entries], self.confidences[entries]
        dials = None if self.dials is None else self.dials[entries]
        return replace(self, offsets=offsets, nodes=nodes, confidences=p, dials=dials)

    def answers_at(self, threshold: float) -> Tensor:
        return self.nodes[self.entries_at(threshold)]

    def checked(self, threshold: float) -> float:
        if checked_threshold(threshold, "threshold") < self.min_threshold:
            raise InputError(
                f"The threshold {threshold:g} is below the minimum threshold, {self.min_threshold:g}. "
                "Evaluate again with a lower minimum."
            )
        return float(threshold)

    def entries_at(self, threshold: float) -> Tensor:
        """For each example, the entry that is predicted: its last above the threshold, or else its root."""
        is_step = self.is_step()
        is_taken = is_step & (self.ceilings > self.checked(threshold))
        next_is_taken = is_taken.roll(-1)
        return ((is_taken | ~is_step) & ~next_is_taken).nonzero()[:, 0]


def offsets_of(lengths: Tensor) -> Tensor:
    """0, and then the running total."""
    return torch.nn.functional.pad(lengths.cumsum(0), (1, 0))


def checked_threshold(threshold: object, what: str) -> float:
    number = threshold.item() if isinstance(threshold, Tensor) and threshold.ndim == 0 else threshold
    if not (isinstance(number, Real) and 0 <= float(number) <= 1):
        raise InputError(f"The {what} is {quoted(threshold)}. Use a number from 0 to 1.")
    return float(number)


def ordered_pareto_set(x: ArrayLike | Tensor, y: ArrayLike | Tensor) -> Indices:
    """The points that no other matches or beats in both x and y (the paper's Algorithm 1).

    With confidence as x and information as y, they are an example's front.

    Args:
        x, y: A number for each point, and no NaN.

    Returns:
        Their indices. Along them x falls strictly and y rises strictly. Of equal points, the first counts.

    >>> hierviz.ordered_pareto_set([1.0, 0.6, 0.7, 0.3], [0, 1, 1, 2]).tolist()
    [0, 2, 3]
    """
    xs, ys = _coordinates(x, "x"), _coordinates(y, "y")
    if len(xs) != len(ys):
        raise InputError(f"x has {len(xs):,} values and y has {len(ys):,}. Give one of each for every point.")
    order = ys.argsort(descending=True, stable=True)
    order = order[xs[order].argsort(descending=True, stable=True)]
    is_record = torch.ones_like(order, dtype=torch.bool)
    is_record[1:] = ys[order][1:] > ys[order].cummax(0).values[:-1]
    return order[is_record].numpy()


def _coordinates(values: ArrayLike | Tensor, name: str) -> Tensor:
    try:
        tensor = values.detach().cpu() if isinstance(values, Tensor) else torch.from_numpy(np.array(values))
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a flat list of numbers.") from None
    if tensor.ndim != 1:
        raise InputError(f"{name} must be a flat list of numbers, but has shape {tuple(tensor.shape)}.")
    if tensor.isnan().any():
        raise InputError(f"{name} has NaN at index {int(tensor.isnan().nonzero()[0])}. Leave that point out.")
    return tensor.double() if tensor.is_floating_point() else tensor.long()
