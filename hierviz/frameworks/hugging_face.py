"""A `compute_metrics` for Hugging Face's Trainer. It needs nothing from transformers itself."""

from typing import Any

import torch

from hierviz.core.fronts import MAJORITY
from hierviz.core.operating_points import OperatingPoint
from hierviz.errors import InputError
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.processes import ALONE, Processes
from hierviz.frameworks.figure_log import FigureLog, Figures
from hierviz.frameworks.options import Tree, accumulator_for
from hierviz.losses.base import IGNORED, Loss


class ComputeMetrics:
    """Give it to a `transformers.Trainer` as `compute_metrics`. A call returns each figure by its name.

    Labels are positions among the classes. Of several outputs, the first is the scores. The Trainer gathers
    from all processes, so this doesn't.

    Args:
        tree, figures, threshold, loss: As for `HierarchicalMetric`.
        options: Those of `Accumulator`. The Trainer pads with -100, so that label is always ignored, and
            `ignore_index` names one more.

    >>> import torch
    >>> compute_metrics = hierviz.frameworks.ComputeMetrics(tree, ["leaf_accuracy"], **options)
    >>> compute_metrics((torch.eye(12)[:3] * 5, torch.tensor([0, 2, -100])))
    {'leaf_accuracy': 0.5}
    """

    def __init__(
        self,
        tree: Tree,
        figures: Figures = None,
        *,
        threshold: float | OperatingPoint = MAJORITY,
        loss: Loss | None = None,
        **options: Any,
    ) -> None:
        if loss is None:
            options.setdefault("labels_as", "positions")
        self._accumulator = accumulator_for(tree, loss, options)
        self._accumulator._ignored.append(IGNORED)
        self._log = FigureLog(figures, threshold)
        self._latest: Evaluation | None = None

    def __call__(self, prediction: Any, compute_result: bool = True) -> dict[str, float]:
        """Takes an `EvalPrediction`, what `Trainer.predict` returns, or a pair of scores and labels.

        With `batch_eval_metrics`, it returns nothing until the call with `compute_result`.
        """
        try:
            for scores, labels in _batches(prediction[0], prediction[1]):
                self._accumulator.update(scores, labels)
            if not compute_result:
                return {}
            self._latest = self._accumulator._evaluation(ALONE)
        except BaseException:
            # The Trainer starts again from its first batch.
            self.reset()
            raise
        self.reset()
        self._log.warn(self._latest, Processes.present())
        return self._log.values(self._latest)

    def evaluation(self) -> Evaluation:
        """All that is behind the latest figures.

        Returns:
            The evaluation of the examples that the Trainer last gave.

        >>> import torch
        >>> compute_metrics = hierviz.frameworks.ComputeMetrics(tree, ["leaf_accuracy"], **options)
        >>> _ = compute_metrics((torch.eye(12)[:2] * 5, torch.tensor([0, 2])))
        >>> compute_metrics.evaluation()
        <Evaluation: 2 examples, flat_softmax>
        """
        if self._latest is None:
            raise InputError(
                "There are no examples yet. Call the Trainer's `evaluate` with some labels first."
            )
        return self._latest

    def reset(self) -> None:
        """Forgets the batches of an evaluation that was interrupted under `batch_eval_metrics`.

        >>> import torch
        >>> compute_metrics = hierviz.frameworks.ComputeMetrics(tree, ["leaf_accuracy"], **options)
        >>> _ = compute_metrics((torch.eye(12)[:1] * 5, torch.tensor([7])), compute_result=False)
        >>> compute_metrics.reset()
        >>> compute_metrics((torch.eye(12)[:1] * 5, torch.tensor([0])))
        {'leaf_accuracy': 1.0}
        """
        self._accumulator.reset()


def _batches(outputs: Any, labels: Any) -> list[tuple[Any, Any]]:
    # With eval_do_concat_batches=False, both are lists with an entry for each batch.
    if isinstance(outputs, list) and isinstance(labels, list) and len(outputs) == len(labels):
        return list(map(_scores_and_labels, outputs, labels))
    return [_scores_and_labels(outputs, labels)]


def _scores_and_labels(outputs: Any, labels: Any) -> tuple[Any, Any]:
    scores = outputs[0] if isinstance(outputs, tuple | list) else outputs
    if not hasattr(labels, "shape"):
        raise InputError(
            "The labels are not one array. Give the data set a `labels` column of class numbers. If the "
            "model takes several kinds of label, call this from your own function, with (scores, labels)."
        )
    if not torch.as_tensor(scores).is_floating_point():
        raise InputError(
            "The predictions are whole numbers, and a curve needs every class's score. Take the argmax out "
            "of `preprocess_logits_for_metrics`. To save memory, use batch_eval_metrics=True instead."
        )
    return scores, labels
