"""Trying a user's module on a few fixed rows, to tell whether another one reads scores in the same way."""

from collections.abc import Iterable
from zlib import crc32

import numpy as np
import torch
from torch import Tensor, nn

from hierviz.core.columns import Columns, ids_of
from hierviz.core.hierarchy import Hierarchy
from hierviz.core.kernels.plain import PLAIN
from hierviz.core.own_parametrisations import SPANS, Parametrisation
from hierviz.core.own_steps import OwnSteps
from hierviz.errors import InputError, quoted

Fingerprint = tuple[float, ...]
"""A weighted sum of p for each of the rows. Files hold it, so the rows and weights must never change."""

_ROWS = 3


def tried(own: Parametrisation, module: nn.Module, twin: nn.Module, tree: Hierarchy) -> Fingerprint:
    """Of `module`. Its twin, which was made in the same way, must agree with it on a row by itself."""
    columns = Columns(SPANS[own.columns].nodes(tree))
    with torch.no_grad(), torch.device("cpu"):
        theta = _numbers_for(ids_of(tree, columns.nodes), "scores")
        if own.takes == "logits":
            theta = 8 * theta - 4
        elif own.columns == "leaves":
            theta = theta / theta.sum(1, keepdim=True)
        together = OwnSteps(own, module, tree, columns, 1.0, PLAIN)(theta).T
        alone = OwnSteps(own, twin, tree, columns, 1.0, PLAIN)(theta[-1:]).T
        weights = _numbers_for(tree.ids, "weights") - 0.5
    if not torch.allclose(together[-1:], alone, atol=1e-6, equal_nan=True):
        raise InputError(
            f"The parametrisation {quoted(own.name)} gave the same row other confidences a second time. "
            "Mend its module: sum or normalise along dimension 1, use no random numbers, and give any "
            "parameters their trained values."
        )
    return tuple((together.nan_to_num(0, 0, 0) * weights).sum(1).tolist())


def check_is_as_stored(name: str, found: Fingerprint, stored: Fingerprint) -> None:
    """Machines may round differently."""
    if len(found) != len(stored) or not np.allclose(found, stored, rtol=0, atol=1e-5):
        raise InputError(
            f"The parametrisation {quoted(name)} has changed since this was saved, and gives the same scores "
            "other confidences. Install or register it as it was, or evaluate and calibrate again."
        )


def _numbers_for(ids: Iterable[str], purpose: str) -> Tensor:
    """From 0 to 1, with a column for each node. They go by its id, and so not by the order of the tree."""
    numbers = [[crc32(f"{purpose} {row} {one}".encode()) for row in range(_ROWS)] for one in ids]
    return torch.tensor(numbers, dtype=torch.float64).T / 2**32
