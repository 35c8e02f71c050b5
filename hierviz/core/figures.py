"""The figures that sum up a run. To add one, add a line to `figures_for`.

One formula serves the run itself and every resample of it, so a figure gets its interval unasked.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import torch
from torch import Tensor

from hierviz.core.fronts import MAJORITY
from hierviz.core.labelled import LabelledFronts, PerExample
from hierviz.core.metrics import CORRECT, METRICS, Metric
from hierviz.core.outcomes import Outcomes

LEVELS = (0.90, 0.95)


class Sample(Protocol):
    """Examples that each count some number of times. Results may have a first axis, for many weightings."""

    def corners(self, y: Metric) -> tuple[Tensor, Tensor]:
        """Recall and y along the curve, at least at the points that no other beats in both."""

    def contenders(self, y: Metric) -> tuple[Tensor, Tensor, Tensor]:
        """Recall, merit and y, at least at the points that y's envelope may take."""

    def envelope(self, y: Metric) -> tuple[Tensor, Tensor]:
        """`envelopes_of` the contenders."""

    def pieces(self, x: Metric, y: Metric) -> Iterable[tuple[Tensor, Tensor]]:
        """Two metrics along the curve, at least at its ends and on both sides of each change in y.

        Each piece begins with the point where the one before it ended.
        """

    def mean(self, values_of: PerExample) -> Tensor:
        """Of a value for each example."""

    def ratio(self, above: PerExample, below: PerExample) -> Tensor:
        """Of two totals over the examples. 0/0 is NaN."""


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    help: str
    formula: Callable[[Sample], Tensor]
    is_fraction: bool = True
    """Its unit: a share, shown in percent, or else a number of edges."""
    higher_is_better: bool = True
    in_summary: bool = True
    """Whether `Evaluation.summary` has it, as well as a comparison."""


def recall_at(level: float) -> Figure:
    def highest(sample: Sample) -> Tensor:
        # The first point, all at the root, is always correct enough.
        recall, correct = sample.corners(CORRECT)
        return recall.where(correct >= level, 0).amax(-1)

    percent = f"{100 * level:.10g}"
    words = f"The highest recall at which {percent}% of answers are correct."
    return Figure(f"R@{percent}C", f"R@{percent}C", words, highest)


def _risk_area(sample: Sample) -> Tensor:
    pieces = sample.pieces(METRICS["specificity"], CORRECT)
    area = torch.stack([torch.trapezoid(1 - correct, specificity) for specificity, correct in pieces]).sum(0)
    # A rule that gives one point has no curve, and the area up to it would be smaller the less it says.
    return area.where(sample.mean(_has_a_dial) > 0, torch.nan)


def _has_a_dial(labelled: LabelledFronts) -> Tensor:
    return torch.full_like(labelled.fronts.leaf_confidences, not labelled.fronts.is_one_point)


def _at_majority(metric: Metric, labelled: LabelledFronts) -> Tensor:
    if labelled.fronts.min_threshold > MAJORITY:
        return torch.full_like(labelled.fronts.leaf_confidences, torch.nan)
    return labelled.values_of(labelled.fronts.answers_at(MAJORITY), metric)


def _at_leaf(metric: Metric, labelled: LabelledFronts) -> Tensor:
    return labelled.leaf_values(metric)


def mean_of(
    metric: Metric, values_of: Callable[[Metric, LabelledFronts], Tensor]
) -> Callable[[Sample], Tensor]:
    """The metric for one answer to each example, whose values `values_of` gives."""
    # Made once, as a sample keeps the values of each function.
    terms = {term: partial(values_of, term) for term in metric._terms}
    return lambda sample: metric._mean(lambda term: sample.mean(terms[term]))


def _area(metric: Metric) -> Callable[[Sample], Tensor]:
    return lambda sample: sample.envelope(metric)[0]


def leaf_is_correct(labelled: LabelledFronts) -> Tensor:
    return labelled.leaf_values(CORRECT)


def _leaf_is_wrong(labelled: LabelledFronts) -> Tensor:
    return 1 - leaf_is_correct(labelled)


def _height_of_mistake(labelled: LabelledFronts) -> Tensor:
    return labelled.leaf_values(_HEIGHT_IF_WRONG)


def _height_if_wrong(outcomes: Outcomes) -> Tensor:
    heights = torch.from_numpy(outcomes.tree.heights.copy())
    return (1 - CORRECT(outcomes)) * heights[outcomes.common]


_HEIGHT_IF_WRONG = Metric("height", "Height", "Of a wrong answer's common ancestor.", _height_if_wrong)


def figures_for(levels: Sequence[float] = LEVELS) -> dict[str, Figure]:
    """In the order of a table, with the recall at each of these shares of correct answers."""
    figures = (
        Figure(
            "AP",
            "AP",
            "Average precision: the area under precision against recall.",
            _area(METRICS["precision"]),
        ),
        Figure(
            "AC",
            "AC",
            "Average correctness: the area under correct against recall.",
            _area(CORRECT),
        ),
        *map(recall_at, levels),
        Figure(
            "majority_F1", "Majority F1", "F1 at a threshold of 0.5.", mean_of(METRICS["f1"], _at_majority)
        ),
        Figure(
            "leaf_F1",
            "Leaf F1",
            "F1 of always answering with the most confident leaf.",
            mean_of(METRICS["f1"], _at_leaf),
        ),
        Figure(
            "leaf_accuracy",
            "Leaf accuracy",
            "How often the most confident leaf is correct.",
            lambda sample: sample.mean(leaf_is_correct),
        ),
        Figure(
            "mistake_severity",
            "Mistake severity",
            "Where the most confident leaf is wrong, the mean height of its common ancestor with the label. "
            "Lower is better.",
            lambda sample: sample.ratio(_height_of_mistake, _leaf_is_wrong),
            is_fraction=False,
            higher_is_better=False,
            in_summary=False,
        ),
        Figure(
            "hAURC",
            "hAURC",
            "The area under the share of wrong answers against specificity. Lower is better.",
            _risk_area,
            higher_is_better=False,
        ),
    )
    return {figure.name: figure for figure in figures}


def figures_on(metric: Metric) -> dict[str, Figure]:
    """What F1 and correct have among the usual figures, for any metric."""
    unit = partial(Figure, is_fraction=metric.is_fraction, higher_is_better=metric.higher_is_better)
    name, title, about = metric.name, metric.title, metric.help
    figures = [
        unit(
            f"{name}_at_majority",
            f"{title} at 0.5",
            f"At a threshold of 0.5. {about}",
            mean_of(metric, _at_majority),
        ),
        unit(
            f"{name}_at_leaf",
            f"{title} at leaf",
            f"For the most confident leaf. {about}",
            mean_of(metric, _at_leaf),
        ),
    ]
    # Where lower is better, a curve that ends sooner would have the better area.
    if metric.higher_is_better:
        figures.append(
            unit(f"{name}_area", f"{title} area", f"The area under it against recall. {about}", _area(metric))
        )
    return {figure.name: figure for figure in figures}


SUMMARY_FIGURES = {name: figure for name, figure in figures_for().items() if figure.in_summary}


def figures_of(labelled: LabelledFronts) -> dict[str, float]:
    return {name: float(figure.formula(labelled)) for name, figure in figures_for().items()}
