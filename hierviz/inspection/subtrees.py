"""Results by subtree. A node's examples are those whose label, or else whose answer, is at or below it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from hierviz.core.arrays import Floats, Indices, texts_at
from hierviz.core.intervals import wilson_interval
from hierviz.core.metric_names import with_columns
from hierviz.core.metrics import MetricLike, metric_named
from hierviz.core.operating_points import OperatingPoint
from hierviz.errors import InputError, choose, quoted
from hierviz.evaluation.any_run import AnyRun, predictions_in
from hierviz.evaluation.evaluation import Evaluation, checked
from hierviz.evaluation.guarantee import checked_level
from hierviz.evaluation.kept import recent
from hierviz.evaluation.pairing import shared_examples
from hierviz.inspection.naming import every_node, node_columns
from hierviz.inspection.outcomes import answers_at, given_at, judged, outcome_names
from hierviz.inspection.places import branches, label_counts, place_flags

MIN_EXAMPLES = 10
SIDES = {"label": "By label", "answer": "By answer"}


def subtree(evaluation: Evaluation, node: object) -> Evaluation:
    """The same run on only the examples whose label is at or below one node.

    Args:
        evaluation: The run.
        node: Its id, alias, unique name or path.

    Returns:
        An `Evaluation`, whose curve is the node's own. Its tree is still the whole one.

    >>> hierviz.inspection.subtree(ev, "bird")
    <Evaluation: 155 examples, flat_softmax>
    """
    found = shared_subtree(evaluation, node)
    return found if found is evaluation else found._unshared()


def shared_subtree(evaluation: Evaluation, node: object) -> Evaluation:
    """`subtree`, as it is kept, with whatever has been worked out of it."""
    position = checked(evaluation).tree.index(node)
    return _subtree(evaluation, position) if position else evaluation


@recent(2)
def _subtree(evaluation: Evaluation, node: int) -> Evaluation:
    tree, labels = evaluation.tree, evaluation._labelled.labels.numpy()
    inside = place_flags(tree, labels, node)[labels]
    if not inside.any():
        raise InputError(
            f"No example has a label at or below {quoted(tree.names[node])}. Choose another node."
        )
    return evaluation.subset(inside)


def node_table(
    evaluation: Evaluation,
    threshold: OperatingPoint | float,
    metric: MetricLike = "correct",
    *,
    minus: Evaluation | None = None,
    by: str = "label",
) -> pd.DataFrame:
    """A metric's mean over each node's examples.

    Args:
        evaluation: The run.
        threshold: An answer needs a confidence > this. An `OperatingPoint` gives each run its own.
        metric: Its name, or your own `Metric`.
        minus: Another run, whose mean is subtracted. Only the examples that both have are then counted.
        by: "label" or "answer": which of the two must be at or below a node for the example to be its own.

    Returns:
        A row for each `node`, in the tree's order: `name`, `parent`, `depth`, `examples`, and the mean under
        the metric's name. With no examples, that is NaN.

    >>> hierviz.inspection.node_table(ev, 0.5)[["name", "examples", "correct"]].head(3).round(2)
         name  examples  correct
    0  animal       300     0.86
    1    bird       155     0.86
    2    crow        69     0.88
    """
    found = subtree_totals(checked(evaluation), threshold, metric, minus, by)
    return with_columns(
        every_node(evaluation.tree).assign(examples=found.examples), {metric_named(metric): found.means}
    )


@dataclass(frozen=True, eq=False)
class SubtreeTotals:
    """A metric over each node's examples."""

    examples: Indices
    counted: Floats
    """What the total is divided by: how many they are, or the total of the metric's divisor."""
    totals: Floats
    sizes: Floats
    """How many equal examples would tell as much, where a ratio weighs some more than others (Kish)."""
    bounds: tuple[float, float]
    """Of one example's value."""
    minus: "SubtreeTotals | None" = None

    @cached_property
    def means(self) -> Floats:
        return self._own_means() - (0 if self.minus is None else self.minus.means)

    def pooled(self, nodes: list[int]) -> float:
        """The mean over these subtrees together."""
        with np.errstate(invalid="ignore"):
            own = float(self.totals[nodes].sum() / self.counted[nodes].sum())
        return own - (0 if self.minus is None else self.minus.pooled(nodes))

    def reaches(self, level: float) -> tuple[Floats, Floats]:
        """From each mean down and up to the ends of its interval."""
        lowest, span = self.bounds[0], self.bounds[1] - self.bounds[0]
        shares = (self._own_means() - lowest) / span
        with np.errstate(divide="ignore", invalid="ignore"):
            low, high = wilson_interval(shares, self.sizes, level)
        down, up = span * (shares - low), span * (high - shares)
        if self.minus is None:
            return down, up
        their_down, their_up = self.minus.reaches(level)
        return np.hypot(down, their_up), np.hypot(up, their_down)

    def _own_means(self) -> Floats:
        with np.errstate(invalid="ignore"):
            return self.totals / self.counted


def subtree_totals(
    evaluation: AnyRun,
    point: OperatingPoint | float,
    metric: MetricLike,
    minus: AnyRun | None = None,
    by: str = "label",
) -> SubtreeTotals:
    tree, kind = predictions_in(evaluation).tree, metric_named(metric)
    choose(SIDES, by, "side")

    def of(run: AnyRun, examples: Indices | slice) -> SubtreeTotals:
        answers = given_at(run, point)
        nodes = (judged(answers, "Going by label").labels if by == "label" else answers.nodes)[examples]
        values = answers.values(kind)
        weights = np.ones(len(values)) if kind.divisor is None else answers.values(kind.divisor)
        counted, totals, squares = (
            tree.subtree_totals(np.bincount(nodes, terms[examples], minlength=len(tree))).astype(np.float64)
            for terms in (weights, values, weights**2)
        )
        each = values[weights > 0] / weights[weights > 0]
        sizes = np.divide(counted**2, squares, out=np.zeros(len(tree)), where=squares > 0)
        # The range takes in 0, and is at least 1 wide.
        lowest = float(each.min(initial=0))
        bounds = lowest, float(each.max(initial=max(lowest + 1, 0)))
        return SubtreeTotals(label_counts(tree, nodes), counted, totals, sizes, bounds)

    if minus is None:
        return of(evaluation, slice(None))
    ours, theirs = shared_examples(evaluation, minus)
    return replace(of(evaluation, ours), minus=of(minus, theirs))


def worst_subtrees(
    evaluation: Evaluation,
    threshold: OperatingPoint | float,
    metric: MetricLike = "correct",
    *,
    within: object = None,
    min_examples: int = MIN_EXAMPLES,
    confidence_level: float = 0.95,
    minus: Evaluation | None = None,
    by: str = "label",
) -> pd.DataFrame:
    """Ranks the subtrees by a metric, with the most surely bad first.

    The order is by the better end of each one's interval, so a small subtree has to do much worse to come
    first. A node whose examples all lie under one child is left to that child.

    The interval is Wilson's, for each subtree by itself. For a metric that is not just 0 or 1 it errs on the
    wide side. One that goes beyond 0 to 1, as distance does, is taken as a share of its range among all the
    examples. A difference's interval is Newcombe's, from the two runs' own: it errs on the wide side too, as
    it takes no account of their sharing the examples.

    Args:
        evaluation, threshold, metric, minus, by: As for `node_table`.
        within: Only the subtrees below this node are listed. By default, the root.
        min_examples: A subtree with fewer is left out.
        confidence_level: Of the intervals.

    Returns:
        A row for each subtree's `node`: `name`, `parent_name`, `examples`, the mean under the metric's name,
        and its interval from `low` to `high`.

    >>> hierviz.inspection.worst_subtrees(ev, 0.5)[["name", "correct", "low", "high"]].head(2).round(2)
       name  correct   low  high
    0  lion     0.77  0.58  0.89
    1   owl     0.84  0.75  0.90
    """
    found, tree = subtree_totals(checked(evaluation), threshold, metric, minus, by), evaluation.tree
    counts, means = found.examples, found.means
    listed = branches(tree, 0 if within is None else tree.index(within)) >= 0
    listed &= (counts >= min_examples) & ~np.isnan(means)
    listed[tree.parents[1:][counts[1:] == counts[tree.parents[1:]]]] = False
    nodes = np.flatnonzero(listed)
    down, up = found.reaches(checked_level(confidence_level))
    low, high = (means - down)[nodes], (means + up)[nodes]
    table = pd.DataFrame(node_columns(tree, nodes)).assign(
        parent_name=texts_at(tree.names, tree.parents[nodes]),
        examples=counts[nodes],
        low=low,
        high=high,
    )
    kind = metric_named(metric)
    table = with_columns(table, {kind: means[nodes]})[[*table.columns[:-2], kind.name, "low", "high"]]
    order = np.argsort(high if kind.higher_is_better else -low, kind="stable")
    return table.iloc[order].reset_index(drop=True)


def destinations(evaluation: Evaluation, threshold: float, node: object) -> pd.DataFrame:
    """The answers that a node's examples get.

    Args:
        evaluation: The run.
        threshold: An answer needs a confidence > this.
        node: Its examples are those whose label is at or below it.

    Returns:
        A row for each answer, the most common first: `node`, `name`, `outcome`, `examples` and their `share`.
        An answer that is right for some of them and wrong for others has a row for each outcome.

    >>> hierviz.inspection.destinations(ev, 0.8, "tiger")[["name", "outcome", "examples"]].head(3)
         name  outcome  examples
    0     cat  coarser        15
    1  mammal  coarser         9
    2   tiger    exact         3
    """
    answers, tree = answers_at(evaluation, threshold), evaluation.tree
    inside = place_flags(tree, answers.labels, tree.index(node))[answers.labels]
    pairs, counts = np.unique((answers.outcomes * len(tree) + answers.nodes)[inside], return_counts=True)
    order = np.argsort(-counts, kind="stable")
    outcomes, nodes = np.divmod(pairs[order], len(tree))
    return pd.DataFrame(node_columns(tree, nodes)).assign(
        outcome=outcome_names(outcomes), examples=counts[order], share=counts[order] / max(inside.sum(), 1)
    )
