"""A TorchMetrics metric, for Lightning or any other loop."""

from typing import Any, NoReturn

import torch
from torch import Tensor

from hierviz.core.fronts import MAJORITY
from hierviz.core.metrics import MetricLike
from hierviz.core.operating_points import OperatingPoint
from hierviz.errors import InputError
from hierviz.evaluation.accumulating import NO_EXAMPLES
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.processes import ALONE, Processes
from hierviz.evaluation.shares import EMPTY_SHARE
from hierviz.frameworks.figure_log import FigureLog, Figures
from hierviz.frameworks.options import Tree, accumulator_for
from hierviz.losses.base import Loss

try:
    import torchmetrics
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'HierarchicalMetric needs the "torchmetrics" extra. Run `pip install ".[torchmetrics]"` in the '
        "folder of hierviz, or just `pip install torchmetrics`.",
        name=error.name,
    ) from error

_TORCHMETRICS_OPTIONS = (
    "compute_on_cpu",
    "compute_with_cache",
    "dist_sync_on_step",
    "distributed_available_fn",
    "process_group",
    "sync_on_compute",
)


class HierarchicalMetric(torchmetrics.Metric):
    """A TorchMetrics metric, for Lightning or any other loop: figures of all the batches since `reset`.

    Args:
        tree: A `Hierarchy`, or its file.
        figures: One name gives a tensor, which Lightning's `self.log` takes. A list gives a dict, and so does
            None, for the keys of `Evaluation.summary`. Each is such a key, "mistake_severity", a metric's
            name or your own `Metric`.
        threshold: Where the metrics among them are taken: a number, or an `OperatingPoint`.
        loss: The hierviz loss that is given the same scores and labels. It settles `parametrisation`,
            `classes` and `ignore_index`.
        options: Those of `Accumulator`, and those of `torchmetrics.Metric` but for `dist_sync_fn`.

    Each kind of warning is given once, and `evaluation().warnings` always has them all.

    >>> import torch
    >>> metric = hierviz.frameworks.HierarchicalMetric(tree, "leaf_accuracy", **options)
    >>> metric.update(torch.eye(12)[:2] * 5, torch.tensor([0, 2]))
    >>> metric.compute()
    tensor(0.5000)
    """

    # No state is declared with `add_state`. TorchMetrics would cast float64 confidences along with the model,
    # and a MetricCollection would merge two of these metrics whenever their first batches looked alike.

    is_differentiable = False
    full_state_update = False

    def __init__(
        self,
        tree: Tree,
        figures: Figures = None,
        *,
        threshold: float | OperatingPoint = MAJORITY,
        loss: Loss | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**{name: options.pop(name) for name in _TORCHMETRICS_OPTIONS if name in options})
        self._accumulator = accumulator_for(tree, loss, options)
        self._log = FigureLog(figures, threshold)
        self._is_one_figure = isinstance(figures, MetricLike)
        self._latest_batch = EMPTY_SHARE

    @property
    def higher_is_better(self) -> bool | None:  # type: ignore[override]
        """None if the figures differ in that."""
        directions = set(self._log.higher_is_better.values())
        return directions.pop() if len(directions) == 1 else None

    def update(self, preds: Any, target: Any, ids: Any = None) -> None:
        """Adds one batch, as `Accumulator.update` does.

        Args:
            preds: The scores, with the classes as their last dimension.
            target: The labels.
            ids: One for each row or sequence, so that an example that comes twice counts once.

        >>> import torch
        >>> metric = hierviz.frameworks.HierarchicalMetric(tree, "leaf_accuracy", **options)
        >>> metric.update(torch.eye(12)[:2] * 5, torch.tensor([0, 2]))
        >>> len(metric.evaluation())
        2
        """
        self._latest_batch = self._accumulator._update(preds, target, ids)

    @torch.jit.unused
    def forward(self, preds: Any, target: Any, ids: Any = None) -> Tensor | dict[str, Tensor]:
        """Adds one batch and judges it by itself. That costs more than `update`.

        Args:
            preds, target, ids: As for `update`.

        Returns:
            This batch's own figures, in the form of `compute`.

        >>> import torch
        >>> metric = hierviz.frameworks.HierarchicalMetric(tree, "leaf_accuracy", **options)
        >>> metric(torch.eye(12)[:2] * 5, torch.tensor([0, 1]))
        tensor(1.)
        """
        self.update(preds, target, ids)
        processes = self._processes(self.dist_sync_on_step)
        figures = self._as_tensors(self._accumulator._evaluation(processes, self._latest_batch))
        # Lightning logs this for the step.
        self._forward_cache = figures  # type: ignore[assignment]
        return figures

    def compute(self) -> Tensor | dict[str, Tensor]:
        """The figures so far. Under torch.distributed every process must call it, even one that had no batch.

        Returns:
            A float32 tensor, or for several figures a dict of them. With no example, they are NaN.

        >>> import torch
        >>> metric = hierviz.frameworks.HierarchicalMetric(tree, "leaf_accuracy", **options)
        >>> metric.update(torch.eye(12)[:2] * 5, torch.tensor([0, 2]))
        >>> metric.compute()
        tensor(0.5000)
        """
        evaluation = self._accumulator._evaluation(self._processes_of_compute())
        self._log.warn(evaluation, self._processes_of_compute())
        return self._as_tensors(evaluation)

    def evaluation(self) -> Evaluation:
        """All that is behind the figures. Every process must call it, as for `compute`.

        Returns:
            The evaluation of all batches since `reset`.

        >>> import torch
        >>> metric = hierviz.frameworks.HierarchicalMetric(tree, "leaf_accuracy", **options)
        >>> metric.update(torch.eye(12)[:2] * 5, torch.tensor([0, 2]))
        >>> metric.evaluation()
        <Evaluation: 2 examples, flat_softmax>
        """
        evaluation = self._accumulator._evaluation(self._processes_of_compute())
        if evaluation is None:
            raise InputError(NO_EXAMPLES)
        self._log.warn(evaluation, self._processes_of_compute())
        return evaluation

    def reset(self) -> None:
        """Forgets every batch. Lightning calls it after each epoch.

        >>> import torch
        >>> metric = hierviz.frameworks.HierarchicalMetric(tree, "leaf_accuracy", **options)
        >>> metric.update(torch.eye(12)[:2] * 5, torch.tensor([0, 2]))
        >>> metric.reset()
        >>> metric.update(torch.eye(12)[:1] * 5, torch.tensor([0]))
        >>> metric.compute()
        tensor(1.)
        """
        super().reset()
        self._accumulator.reset()
        self._latest_batch = EMPTY_SHARE

    def plot(self, val: Any = None, ax: Any = None) -> Any:
        """Draws the figures with matplotlib.

        Args:
            val: One result of `compute`, or a list of them. Without it, the figures so far.
            ax: The axes to draw on, in place of new ones.

        Returns:
            The matplotlib figure and its axes.

        >>> import torch
        >>> metric = hierviz.frameworks.HierarchicalMetric(tree, "leaf_accuracy", **options)
        >>> figure, axes = metric.plot([torch.tensor(0.5), torch.tensor(0.75)])
        >>> axes.lines[0].get_ydata().tolist()
        [0.5, 0.75]
        """
        return self._plot(val, ax)

    def persistent(self, mode: bool = False) -> None:
        """A checkpoint never holds this metric's examples. Save them with `evaluation().save(path)`.

        Args:
            mode: True is an error.

        >>> import torch
        >>> metric = hierviz.frameworks.HierarchicalMetric(tree, "leaf_accuracy", **options)
        >>> metric.persistent(False)
        >>> dict(metric.state_dict())
        {}
        """
        if mode:
            raise InputError("A checkpoint can't hold this metric's examples. Use `evaluation().save(path)`.")

    def merge_state(self, incoming_state: dict[str, Any] | torchmetrics.Metric) -> NoReturn:
        """Always an error, where TorchMetrics would merge nothing and not say so.

        Args:
            incoming_state: Another metric, or its state.

        >>> metric = hierviz.frameworks.HierarchicalMetric(tree, "leaf_accuracy", **options)
        >>> metric.merge_state(metric.clone())  # doctest: +ELLIPSIS
        Traceback (most recent call last):
        hierviz.errors.InputError: This metric has no state to merge. ...
        """
        raise InputError(
            "This metric has no state to merge. Give all batches to one metric, or use torch.distributed."
        )

    def _processes(self, gather: bool) -> Processes:
        return Processes.present(self.process_group) if gather and self.distributed_available_fn() else ALONE

    def _processes_of_compute(self) -> Processes:
        return self._processes(self.sync_on_compute or self._is_synced)

    def _as_tensors(self, evaluation: Evaluation | None) -> Tensor | dict[str, Tensor]:
        tensors = {
            name: torch.tensor(value, dtype=torch.float32, device=self.device)
            for name, value in self._log.values(evaluation).items()
        }
        return tensors.popitem()[1] if self._is_one_figure else tensors
