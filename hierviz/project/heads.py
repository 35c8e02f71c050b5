"""Scores that are computed as they are read: a linear head on a split's features."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from hierviz.errors import InputError
from hierviz.io.records import Scores


def head_scores(head: Path, features: Scores) -> Scores:
    """`head` is a .safetensors file with the `weight` and `bias` of a torch.nn.Linear."""
    try:
        tensors = load_file(head)
        weight, bias = tensors["weight"].double(), tensors["bias"].double()
    except (OSError, SafetensorError, KeyError):
        raise InputError(f"{head.name} is not a head. Save `weight` and `bias` with safetensors.") from None
    if bias.ndim != 1 or weight.shape != (len(bias), features.shape[1]):
        raise InputError(
            f"{head.name} has a weight of shape {tuple(weight.shape)} and a bias of shape "
            f"{tuple(bias.shape)}, which don't fit features of width {features.shape[1]}. "
            "Use the features it was trained on."
        )

    def read(start: int, stop: int) -> Tensor:
        # How a matrix product rounds depends on the batch. Working in float64 hides that from float32.
        return bias.addmm(features.read(start, stop).double(), weight.T).float()

    return Scores((len(features), len(bias)), read, format="head", ids=features.ids)
