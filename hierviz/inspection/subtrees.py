"""Results by subtree. A node's examples are those whose label is at or below it."""

import numpy as np
import pandas as pd

from hierviz.core.arrays import Floats, Indices, texts_at
from hierviz.core.intervals import wilson_interval
from hierviz.core.metrics import metric_named
from hierviz.errors import InputError, quoted
from hierviz.evaluation.evaluation import Evaluation, checked
from hierviz.evaluation.kept import recent
from hierviz.evaluation.pairing import shared_examples
from hierviz.inspection.naming import node_columns
from hierviz.inspection.outcomes import answers_at, outcome_names
from hierviz.inspection.places import branches, label_counts, place_flags

MIN_EXAMPLES = 10


def subtree(evaluation: Evaluation, node: object) -> Evaluation:
    """The same model on the examples whose label is at or below this node: its curve is the node's own."""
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
    evaluation: Evaluation, threshold: float, metric: str = "correct", *, minus: Evaluation | None = None
) -> pd.DataFrame:
    """A row for each node, in the tree's order: node, name, parent, depth, examples and the metric's mean.

    A node's examples are those whose label is at or below it; with none, its mean is NaN. With `minus`, the
    last column is this run's mean less the other's, and only the examples that both have are counted.
    """
    counts, means = subtree_means(evaluation, threshold, metric, minus)
    tree = evaluation.tree
    parents = [None, *texts_at(tree.ids, tree.parents[1:])]
    return pd.DataFrame(
        {"node": tree.ids, "name": tree.names, "parent": parents, "depth": tree.depths}
    ).assign(examples=counts, **{metric: means})


def subtree_means(
    evaluation: Evaluation, threshold: float, metric: str, minus: Evaluation | None = None
) -> tuple[Indices, Floats]:
    """Each node's number of examples, and their mean."""
    answers = answers_at(evaluation, threshold)
    labels, values = answers.labels, answers.values(metric)
    if minus is not None:
        ours, theirs = shared_examples(evaluation, minus)
        labels, values = labels[ours], values[ours] - answers_at(minus, threshold).values(metric)[theirs]
    tree = evaluation.tree
    counts = label_counts(tree, labels)
    totals = tree.subtree_totals(np.bincount(labels, values, minlength=len(tree)))
    return counts, np.divide(totals, counts, out=np.full(len(tree), np.nan), where=counts > 0)


def worst_subtrees(
    evaluation: Evaluation,
    threshold: float,
    metric: str = "correct",
    *,
    within: object = None,
    min_examples: int = MIN_EXAMPLES,
    confidence_level: float = 0.95,
) -> pd.DataFrame:
    """The subtrees below a node, by default the root, with the most surely bad first.

    The columns are node, name, parent_name, examples, the metric's mean, and its interval from low to high.
    The order is by the interval's better end, so a small subtree has to do much worse to come first. A node
    whose examples all lie under one child is left to that child.

    The interval is Wilson's, for each subtree by itself. For a metric that is not just 0 or 1 it errs on the
    wide side, and distance is taken as a share of the longest among all the examples.
    """
    if not 0 < confidence_level < 1:
        raise InputError(f"The confidence level is {quoted(confidence_level)}. Use a number between 0 and 1.")
    counts, means = subtree_means(evaluation, threshold, metric)
    tree = evaluation.tree
    listed = (branches(tree, 0 if within is None else tree.index(within)) >= 0) & (
        counts >= max(min_examples, 1)
    )
    listed[tree.parents[1:][counts[1:] == counts[tree.parents[1:]]]] = False
    nodes = np.flatnonzero(listed)
    scale = (
        1
        if metric_named(metric).is_fraction
        else max(answers_at(evaluation, threshold).values(metric).max(), 1)
    )
    low, high = (
        scale * end for end in wilson_interval(means[nodes] / scale, counts[nodes], confidence_level)
    )
    table = pd.DataFrame(node_columns(tree, nodes)).assign(
        parent_name=texts_at(tree.names, tree.parents[nodes]),
        examples=counts[nodes],
        **{metric: means[nodes], "low": low, "high": high},
    )
    order = np.argsort(high if metric_named(metric).higher_is_better else -low, kind="stable")
    return table.iloc[order].reset_index(drop=True)


def destinations(evaluation: Evaluation, threshold: float, node: object) -> pd.DataFrame:
    """Where a node's examples end up: node, name, outcome, examples and share, the most common first.

    A prediction that is right for some of them and wrong for others has a row for each outcome.
    """
    answers, tree = answers_at(evaluation, threshold), evaluation.tree
    inside = place_flags(tree, answers.labels, tree.index(node))[answers.labels]
    pairs, counts = np.unique((answers.outcomes * len(tree) + answers.nodes)[inside], return_counts=True)
    order = np.argsort(-counts, kind="stable")
    outcomes, nodes = np.divmod(pairs[order], len(tree))
    return pd.DataFrame(node_columns(tree, nodes)).assign(
        outcome=outcome_names(outcomes), examples=counts[order], share=counts[order] / max(inside.sum(), 1)
    )
