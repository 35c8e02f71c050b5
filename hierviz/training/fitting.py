"""Fitting one linear head to features in memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import cos, isfinite, pi
from typing import Any

import torch
from torch import Tensor

from hierviz.core.devices import resolve_device, taking_turns
from hierviz.errors import InputError
from hierviz.losses import DeepRTC, Loss
from hierviz.project.features import CHUNK_CELLS
from hierviz.training.examples import TrainingSet
from hierviz.training.recipes import Recipe

# A sigmoid's bias has far to go, to the log-odds of a rare class, and nothing to overfit with.
_BIAS_SPEED = 10
# Features are scaled as if they had this width, so that one learning rate suits narrow and wide ones.
_USUAL_WIDTH = 128


@dataclass(frozen=True, eq=False)
class Head:
    """The `weight` and `bias` of a torch.nn.Linear, for the features as they were given."""

    weight: Tensor
    bias: Tensor
    columns: tuple[str, ...]
    """The id of each output's node."""
    losses: tuple[float, ...]


@dataclass(frozen=True)
class Step:
    """Where training stands. `losses` has the mean training loss of each finished epoch."""

    done: int
    total: int
    losses: tuple[float, ...]


def fit_head(
    examples: TrainingSet,
    recipe: Recipe,
    device: str | torch.device = "auto",
    on_step: Callable[[Step], None] | None = None,
) -> Head:
    """AdamW from zero weights, on a cosine schedule. To stop it, raise an exception in `on_step`.

    Torch's global random state is neither used nor changed.
    """
    device, settings = resolve_device(device), recipe.hyperparameters
    features, targets = examples.features, examples.targets
    generator = torch.Generator().manual_seed(recipe.seed)
    with taking_turns(device):
        loss = _loss(examples, recipe).to(device)
        centre, scale = (part.to(device) for part in _standardisation(features))
        weight = torch.zeros(loss.num_outputs, features.shape[1], device=device, requires_grad=True)
        bias = torch.zeros(loss.num_outputs, device=device, requires_grad=True)
    groups: list[dict[str, Any]] = [{"params": [weight]}, {"params": [bias], "weight_decay": 0.0}]
    optimiser = torch.optim.AdamW(groups, weight_decay=settings["weight_decay"], fused=True)

    epochs, size = int(settings["epochs"]), min(int(settings["batch_size"]), len(targets))
    # Batches of nearly one size: a last one of a few examples would get a whole step to itself.
    batches = -(-len(targets) // size)
    done, total, losses = 0, epochs * batches, []
    with torch.enable_grad(), _repeatable(device):
        for _ in range(epochs):
            summed: Tensor | float = 0.0
            for rows in torch.randperm(len(targets), generator=generator).tensor_split(batches):
                rate = settings["learning_rate"] * (1 + cos(pi * done / total)) / 2
                for group, speed in zip(optimiser.param_groups, (1, _BIAS_SPEED), strict=True):
                    group["lr"] = rate * speed
                done += 1
                with taking_turns(device):
                    inputs = (features.index_select(0, rows).to(device) - centre) * scale
                    value = loss(bias.addmm(inputs, weight.T), targets[rows])
                    optimiser.zero_grad()
                    value.backward()
                    optimiser.step()
                    summed += value.detach() * len(rows)
                    if done % batches == 0:
                        losses.append(_finite(float(summed) / len(targets), recipe))
                if on_step:
                    on_step(Step(done, total, tuple(losses)))

    with taking_turns(device):
        unscaled = (weight.detach() * scale).cpu()
        shifted = bias.detach().cpu().double() - unscaled.double() @ centre.cpu().double()
    return Head(unscaled, shifted.float(), loss.columns, tuple(losses))


def _loss(examples: TrainingSet, recipe: Recipe) -> Loss:
    own: dict[str, Any] = {one.name: recipe.hyperparameters[one.name] for one in recipe.kind.hyperparameters}
    if recipe.kind is DeepRTC:
        # Apart from the shuffling, so that one seed gives every loss the same batches.
        own["generator"] = torch.Generator().manual_seed(recipe.seed ^ 0x9E3779B9)
    return recipe.kind(examples.tree, classes=examples.classes, **own)


def _standardisation(features: Tensor) -> tuple[Tensor, Tensor]:
    """What to take from each column, and then multiply it by. A constant column is left out."""
    chunks = torch.split(features, max(CHUNK_CELLS // features.shape[1], 1))
    centre = torch.stack([chunk.double().sum(0) for chunk in chunks]).sum(0) / len(features)
    squares = torch.stack([(chunk - centre).square().sum(0) for chunk in chunks]).sum(0)
    varies = features.amax(0) > features.amin(0)
    if not varies.any():
        raise InputError("Every example has the same features, so there is nothing to learn. Check the file.")
    scale = (squares / len(features) * varies.sum() / _USUAL_WIDTH).rsqrt().where(varies, 0)
    return centre.float(), scale.float()


def _finite(loss: float, recipe: Recipe) -> float:
    if not isfinite(loss):
        raise InputError(
            f"The loss of {recipe.title} became {loss}. Lower the learning rate, or its hyper-parameters."
        )
    return loss


@contextmanager
def _repeatable(device: torch.device) -> Iterator[None]:
    """CUDA adds gradients in whatever order its threads finish, unless it is told not to."""
    if device.type != "cuda" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)
