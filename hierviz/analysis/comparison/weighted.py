"""A run's figures when each example counts some number of times, for many such weightings at once.

Weights change how far each step moves the curve, but neither the order of the steps nor their direction. So
the few points that can decide a figure are found once, and a weighting needs only their running totals. The
figures are exactly those of the resampled examples.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from hierviz.analysis.evaluation import MAJORITY, SUMMARY_FIGURES, SummaryFigure
from hierviz.core.curves import AREAS, envelopes_of
from hierviz.core.labelled import LabelledFronts
from hierviz.core.metrics import METRICS

LOWER_IS_BETTER = ("mistake_severity", "hAURC")

_SEVERITY = SummaryFigure(
    "Mistake severity",
    "Where the most confident leaf is wrong, the mean height of its common ancestor with the label. "
    "Lower is better.",
)


def level_name(level: float) -> str:
    return f"R@{100 * level:.10g}C"


def figures_for(levels: Sequence[float]) -> dict[str, SummaryFigure]:
    """The figures of a comparison, in the order of its table."""
    recalls = {
        level_name(level): SummaryFigure(
            level_name(level), f"The highest recall at which {100 * level:.10g}% of answers are correct."
        )
        for level in levels
    }
    known = SUMMARY_FIGURES | recalls | {"mistake_severity": _SEVERITY}
    order = ("AP", "AC", *recalls, "majority_F1", "leaf_F1", "leaf_accuracy", *LOWER_IS_BETTER)
    return {name: known[name] for name in order}


@dataclass(frozen=True, eq=False)
class Weighted:
    """Each has a row for each weighting."""

    figures: Tensor
    """A column for each of `figures_for(levels)`."""
    envelopes: dict[str, Tensor]
    """For "correct" and "precision", a column for each of `RECALLS`: NaN beyond the curve's end."""


@dataclass(frozen=True, eq=False)
class AtAnyLevel:
    """The figures that need no level, and the corners of the curve that give the recall at any."""

    figures: dict[str, Tensor]
    envelopes: dict[str, Tensor]
    recall: Tensor
    correct: Tensor

    def at(self, levels: Sequence[float]) -> Weighted:
        figures = self.figures | {level_name(c): (self.recall * (self.correct >= c)).amax(1) for c in levels}
        return Weighted(torch.stack([figures[name] for name in figures_for(levels)], 1), self.envelopes)


def mistakes(labelled: LabelledFronts) -> tuple[Tensor, Tensor]:
    """For each example: 1 if its most confident leaf is wrong, and if so the height of their meeting."""
    leaves = labelled.outcomes_of(labelled.fronts.leaves)
    is_wrong = 1 - METRICS["correct"](leaves)
    return is_wrong, is_wrong * torch.tensor(labelled.tree.heights)[leaves.common]


class Weighing:
    def __init__(self, labelled: LabelledFronts) -> None:
        steps = _Steps(labelled)
        self._corners = {y: steps.totals_at(steps.corners(y), ("recall", y)) for y in AREAS}
        self._risks = steps.totals_at(steps.around_changes("correct"), ("specificity", "correct"))
        self.step_count = len(labelled.fronts.nodes)

        leaves = labelled.outcomes_of(labelled.fronts.leaves)
        is_wrong, heights = mistakes(labelled)
        majority = torch.full_like(is_wrong, torch.nan)
        if labelled.fronts.min_threshold <= MAJORITY:
            majority = METRICS["f1"](labelled.outcomes_of(labelled.answers_at(MAJORITY)))
        self._per_example = torch.stack([majority, METRICS["f1"](leaves), is_wrong, heights])

    def __call__(self, weights: Tensor) -> AtAnyLevel:
        """`weights` is in float64, with a row for each example and a column for each weighting."""
        figures: dict[str, Tensor] = {}
        envelopes, corners = {}, {y: self._corners[y].means(weights) for y in AREAS}
        for y, area in AREAS.items():
            figures[area], envelopes[y] = envelopes_of(*corners[y])
        specificity, correct = self._risks.means(weights)
        majority, leaf_f1, wrong, heights = self._per_example @ weights / len(weights)
        figures |= {
            "hAURC": torch.trapezoid(1 - correct, specificity),
            "majority_F1": majority,
            "leaf_F1": leaf_f1,
            "leaf_accuracy": 1 - wrong,
            "mistake_severity": heights / wrong,
        }
        return AtAnyLevel(figures, envelopes, *corners["correct"])


@dataclass(frozen=True, eq=False)
class _Totals:
    """For each metric: the examples that change it, by how much, and where each point's changes begin."""

    changes: list[tuple[Tensor, Tensor, Tensor]]

    def means(self, weights: Tensor) -> list[Tensor]:
        return [
            functional.embedding_bag(examples, weights, starts, mode="sum", per_sample_weights=sizes)
            .T.contiguous()
            .cumsum_(1)
            .div_(len(weights))
            for examples, sizes, starts in self.changes
        ]


class _Steps:
    """Every entry of the fronts in the order of the curve, beginning with the roots, which make point 0."""

    def __init__(self, labelled: LabelledFronts) -> None:
        self._labelled = labelled
        self._entries, self._points = labelled.sweep.entries_by_point()
        self._point_count = len(labelled.sweep.thresholds)

    def _sizes(self, metric: str) -> Tensor:
        values = METRICS[metric](self._labelled.outcomes)
        return values[self._entries] - values[self._entries - 1] * (self._points > 0)

    def _any(self, steps: Tensor) -> Tensor:
        """For each point but the first, whether one of the steps that lead to it is flagged."""
        return torch.bincount(self._points[steps], minlength=self._point_count)[1:] > 0

    def corners(self, y: str) -> Tensor:
        """Flags the points that no neighbour matches or beats in both recall and y, under every weighting."""
        sizes = torch.stack([self._sizes("recall"), self._sizes(y)])
        rises, falls = self._any((sizes > 0).any(0)), self._any((sizes < 0).any(0))
        # A move that changes nothing goes with the one before it.
        latest = (torch.arange(len(rises)) * (rises | falls)).cummax(0).values
        only_up, only_down = ~falls[latest], falls[latest] & ~rises[latest]
        return ~(functional.pad(only_up, (0, 1)) | functional.pad(only_down, (1, 0)))

    def around_changes(self, metric: str) -> Tensor:
        """Flags the ends, and the points on both sides of a change: the metric is level between them."""
        changes = self._any(self._sizes(metric) != 0)
        return functional.pad(changes, (0, 1), value=True) | functional.pad(changes, (1, 0), value=True)

    def totals_at(self, flags: Tensor, metrics: Sequence[str]) -> _Totals:
        points, examples = flags.nonzero()[:, 0], self._labelled.fronts.examples()[self._entries]
        changes = []
        for sizes in map(self._sizes, metrics):
            used = (sizes != 0) & (self._points <= points[-1])
            ends = torch.searchsorted(self._points[used], points, right=True)
            changes.append((examples[used], sizes[used], functional.pad(ends[:-1], (1, 0))))
        return _Totals(changes)
