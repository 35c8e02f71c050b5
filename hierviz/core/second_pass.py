"""Going through the scores again, on the engine's device, for what the fronts can't tell."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn

from hierviz.core.arrays import Flags
from hierviz.core.engine import Hardware, Pass
from hierviz.core.fronts import Fronts
from hierviz.core.parametrisations import TwoSteps
from hierviz.core.readout import Readout
from hierviz.errors import InputError

CHANGED = "The scores have changed since they were evaluated. Evaluate them again."
# A GPU and a CPU round differently.
_TOLERANCE = 1e-4
# Results wait for those of later batches, as many small steps cost more than one large one.
_MOST_WAITING = 2**18

Results = tuple[Tensor, ...]


def check_unchanged(leaf_confidences: Tensor, before: Tensor) -> None:
    if not ((leaf_confidences - before).abs() <= _TOLERANCE).all():
        raise InputError(CHANGED)


def end_to_end(parts: Iterable[Results]) -> Results:
    """Joins along the last dimension, which runs over the examples or their entries."""
    return tuple(torch.cat(pieces, -1) for pieces in zip(*parts, strict=True))


class SecondPass(Pass[Results]):
    """Puts a question to the table of each batch. The scores must be the ones that the fronts came from.

    `question` makes the module that is asked. `finish` turns the results of some batches into those to keep.
    """

    def __init__(
        self,
        readout: Readout,
        hardware: Hardware,
        fronts: Fronts,
        question: Callable[[TwoSteps], nn.Module],
        finish: Callable[..., Results],
    ) -> None:
        self._make_question, self._finish, self._fronts = question, finish, fronts
        super().__init__(readout, hardware)

    def _plan(self) -> None:
        self._question = self._make_question(self._parametrisation).to(self._device)
        self._leaf_rows = torch.from_numpy(self._parametrisation.rows)[self._fronts.leaves]

    def _chunk(self, scores: Tensor, first_row: int, failed: Flags | None, batch_size: int) -> Results:
        examples = slice(first_row, first_row + len(scores))
        leaf_rows = torch.split(self._leaf_rows[examples].to(self._device), batch_size)
        at_leaves, waiting, finished = [], [], []
        for rows, batch in zip(leaf_rows, self._batches(scores, batch_size), strict=True):
            table = self._parametrisation(batch)
            at_leaves.append(self._parametrisation.confidences(table.gather(0, rows[None]), table)[0])
            waiting.append(self._question(table))
            if rows is leaf_rows[-1] or sum(results[-1].numel() for results in waiting) > _MOST_WAITING:
                finished.append(tuple(result.cpu() for result in self._finish(*end_to_end(waiting))))
                waiting = []
        check_unchanged(torch.cat(at_leaves).cpu(), self._fronts.leaf_confidences[examples])
        return end_to_end(finished)
