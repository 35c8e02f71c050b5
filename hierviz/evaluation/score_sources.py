"""The way back from predictions to their scores, for the few questions that fronts can't answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from hierviz.core.arrays import Indices
from hierviz.core.devices import working_dtype
from hierviz.io.records import Scores

NO_SCORES = (
    "This needs the scores, and a run that was accumulated, saved or copied has only its fronts. "
    "Evaluate the scores themselves, or add their file to the project."
)
_BATCH_CELLS = 2**20


class ScoreSource(Protocol):
    def open(self) -> Scores:
        """The scores as they are now, which may not be as they were."""


@dataclass(frozen=True)
class HeldScores:
    """Keeps an array alive. Of a file that is read a few rows at a time, it holds only the place."""

    scores: Scores

    def open(self) -> Scores:
        return self.scores


def score_batches(scores: Scores, rows: Indices, nodes: int) -> Iterator[Tensor]:
    """These rows, in this order, on the CPU, in batches that suit a tree with so many nodes.

    Only the stretches that hold them are read.
    """
    size = max(_BATCH_CELLS // nodes, 1)
    for start in range(0, len(rows), size):
        batch = rows[start : start + size]
        wanted, places = np.unique(batch, return_inverse=True)
        stretches = np.split(wanted, np.flatnonzero(np.diff(wanted // size)) + 1)
        parts = [scores.read(int(s[0]), int(s[-1]) + 1).cpu()[s - s[0]] for s in stretches]
        yield torch.cat([part.to(working_dtype(part.dtype)) for part in parts])[places]


def score_rows(scores: Scores, rows: Indices, nodes: int) -> Tensor:
    """These rows as one tensor. An unbroken run of them is not copied, and stays on its device."""
    if (np.diff(rows) == 1).all():
        return scores.read(int(rows[0]), int(rows[-1]) + 1)
    return torch.cat(list(score_batches(scores, rows, nodes)))
