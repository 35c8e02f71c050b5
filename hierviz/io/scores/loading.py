"""Scores from an array, a tensor or a file."""

import os

import numpy as np
import torch

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError
from hierviz.io.records import Scores


def load_scores(source: object, tree: Hierarchy) -> Scores:
    if isinstance(source, Scores):
        return source
    if isinstance(source, str | os.PathLike):
        source = np.load(source, mmap_mode="r")
    matrix = source.detach() if isinstance(source, torch.Tensor) else np.asarray(source)
    if matrix.ndim != 2:
        raise InputError(f"The scores have shape {tuple(matrix.shape)}. Give a row for each example.")

    def read(start: int, stop: int) -> torch.Tensor:
        rows = matrix[start:stop]
        return rows if isinstance(rows, torch.Tensor) else torch.from_numpy(np.require(rows, None, "CW"))

    return Scores((matrix.shape[0], matrix.shape[1]), read)
