"""The temperature under which the labels are most likely."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from torch import Tensor

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.kernels.quick import QUICK
from hierviz.core.parametrisations import EveryNode, Values
from hierviz.core.progress import Progress
from hierviz.errors import InputError
from hierviz.evaluation.evaluation import Evaluation, checked
from hierviz.evaluation.predictions import Predictions
from hierviz.evaluation.rescoring import check_scores_unchanged, scores_of
from hierviz.evaluation.score_sources import HeldScores, score_batches
from hierviz.io.records import Scores

# Powers of two are tried, and then the step about the best is halved down to 0.1%. Cosine
# similarities need about 0.01.
_EXPONENTS = range(-8, 8)
_HALVINGS = 9
LOWEST, HIGHEST = 2.0 ** _EXPONENTS[0], 2.0 ** _EXPONENTS[-1]
_MOST_HELD_CELLS = 2**25


def why_no_temperature(evaluation: Evaluation) -> str | None:
    kind = evaluation.predictions.readout.kind
    if evaluation.predictions.readout.is_given:
        return kind.help
    if evaluation.predictions.readout.members:
        return "An ensemble's confidences are finished. Only its members can have a temperature."
    if kind.takes is Values.PROBABILITIES:
        return f"{kind.title} are finished confidences, with no logits for a temperature to divide."
    if not evaluation.predictions.has_scores:
        return "A temperature needs the scores, and this run has only its fronts."
    if evaluation.predictions.readout.top_k:
        return "Top-k output lacks the other classes' scores, which a temperature needs."
    return None


def fit_temperature(evaluation: Evaluation, *, progress: Progress | None = None) -> float:
    """Finds the temperature that gives the labels the highest likelihood.

    For the softmax forms an example's likelihood is p(label). The sigmoid forms' confidences don't compete,
    so there it is that of a yes or no for every node, but for those below a coarse label. Don't calibrate a
    guarantee on the same examples: `partition` keeps them apart.

    Args:
        evaluation: The run, with its scores.
        progress: Called with the temperatures tried and their total.

    Returns:
        A temperature from 1/256 to 128, to four digits. It is in place of the evaluation's own, and not on
        top of it.

    >>> round(hierviz.deployment.fit_temperature(ev), 2)
    0.68
    """
    labelled = checked(evaluation)._labelled
    if reason := why_no_temperature(evaluation):
        raise InputError(f"{reason} Load the model's logits, or fit no temperature.")
    check_scores_unchanged(evaluation.predictions)
    tree, kind = evaluation.tree, evaluation.predictions.readout.kind
    confidences_at = _tempering(evaluation.predictions)

    @cache
    def log_likelihood(exponent: float) -> float:
        total, done = 0.0, 0
        for p in confidences_at(2.0**exponent):
            batch = slice(done, done + len(p))
            done = batch.stop
            if "c" in kind.guarantees:
                likelihoods = p.gather(1, labelled.labels[batch, None])
            else:
                likelihoods = _of_every_node(p, tree, labelled.labels[batch], labelled.unseen[batch])
            # A masked label is as unlikely at any temperature, and must not drown the others.
            total += float(likelihoods.clamp(min=torch.finfo(p.dtype).tiny).log().sum())
        if progress:
            progress(log_likelihood.cache_info().currsize + 1, len(_EXPONENTS) + 2 * _HALVINGS)
        return total

    def likeliest(exponents: Iterable[float]) -> float:
        # Of equals, the nearest to no temperature at all.
        return max(sorted(exponents, key=abs), key=log_likelihood)

    best = likeliest(map(float, _EXPONENTS))
    for step in 0.5 ** np.arange(1, _HALVINGS + 1):
        best = likeliest(np.clip([best - step, best, best + step], _EXPONENTS[0], _EXPONENTS[-1]).tolist())
    return float(np.clip(float(f"{2.0**best:.4g}"), LOWEST, HIGHEST))


def _tempering(predictions: Predictions) -> Callable[[float], Iterable[Tensor]]:
    """From a temperature to every node's p in float64, a batch of examples at a time."""
    readout, rows, nodes = predictions.readout, predictions.rows, len(predictions.tree)
    # In float32, a low temperature would round the p of most mistakes to 0.
    precise = tuple(HeldScores(_in_float64(scores)) for scores in predictions._open_scores())
    predictions = replace(predictions, _scores=precise)

    def of_combined(temperature: float) -> Iterable[Tensor]:
        tempered = replace(predictions, readout=replace(readout, temperature=temperature))
        return score_batches(scores_of(tempered), rows, nodes)

    if readout.is_combined:
        return of_combined
    scores, reading = scores_of(predictions), readout.module(QUICK)
    every_node, is_small = EveryNode(reading), len(rows) * scores.shape[1] <= _MOST_HELD_CELLS
    held = list(score_batches(scores, rows, nodes)) if is_small else None

    def of_plain(temperature: float) -> Iterable[Tensor]:
        reading.temperature = temperature
        return (every_node(theta) for theta in held or score_batches(scores, rows, nodes))

    return of_plain


def _in_float64(scores: Scores) -> Scores:
    return replace(scores, read=lambda start, stop: scores.read(start, stop).cpu().double())


def _of_every_node(p: Tensor, tree: Hierarchy, labels: Tensor, unseen: Tensor) -> Tensor:
    """p on the path to each label, 1 − p off it, and 1 where the label doesn't tell."""
    parents = torch.from_numpy(tree.parents.clip(min=0))
    on_path, is_below = torch.zeros_like(p, dtype=torch.bool), torch.zeros_like(p, dtype=torch.bool)
    above = labels
    for level in map(torch.tensor, tree.levels[1:]):
        on_path.scatter_(1, above[:, None], True)
        above = parents[above]
        is_below[:, level] = is_below[:, parents[level]] | (parents[level] == labels[:, None])
    on_path[:, 0] = True
    # 1 − p is 0 from a logit of 37. Taken as impossible, one such mistake would outweigh twenty others.
    off_path = (1 - p).clamp(min=torch.finfo(p.dtype).eps / 2)
    return torch.where(on_path, p, off_path).masked_fill(is_below & ~unseen[:, None], 1)
