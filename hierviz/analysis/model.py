"""The way back from an evaluation to its scores, for the few questions that fronts can't answer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
import torch
from torch import Tensor

from hierviz.core.arrays import Indices
from hierviz.core.confidences import EveryNode
from hierviz.core.devices import working_dtype
from hierviz.core.engine import Options
from hierviz.core.parametrisations import Parametrisation
from hierviz.errors import InputError
from hierviz.io.matching.inputs import Inputs

_BATCH_CELLS = 2**20


@dataclass(frozen=True, eq=False)
class Model:
    inputs: Callable[[], Inputs]
    """Opens the scores again, so that an evaluation need not hold a file's contents."""
    temperature: float
    options: Options

    @classmethod
    def without_scores(cls, temperature: float, options: Options) -> "Model":
        return cls(no_scores, temperature, options)

    @property
    def has_scores(self) -> bool:
        return self.inputs is not no_scores

    def parametrisation(self, inputs: Inputs) -> Parametrisation:
        return inputs.kind(inputs.tree, inputs.columns, self.temperature)


def no_scores(*_: object) -> NoReturn:
    raise InputError(
        "This needs the scores, and a run that was accumulated, saved or copied has only its fronts. "
        "Evaluate the scores themselves, or add their file to the project."
    )


def score_batches(inputs: Inputs, rows: Indices) -> Iterator[Tensor]:
    """These rows of the scores, in this order, on the CPU. Only the stretches that hold them are read."""
    size = max(_BATCH_CELLS // len(inputs.tree), 1)
    for start in range(0, len(rows), size):
        batch = rows[start : start + size]
        wanted, places = np.unique(batch, return_inverse=True)
        stretches = np.split(wanted, np.flatnonzero(np.diff(wanted // size)) + 1)
        parts = [inputs.scores.read(int(s[0]), int(s[-1]) + 1).cpu()[s - s[0]] for s in stretches]
        yield torch.cat([part.to(working_dtype(part.dtype)) for part in parts])[places]


def confidence_batches(inputs: Inputs, parametrisation: Parametrisation, rows: Indices) -> Iterator[Tensor]:
    """p for these rows, with a column for every node."""
    every_node = EveryNode(parametrisation)
    return (every_node(theta) for theta in score_batches(inputs, rows))
