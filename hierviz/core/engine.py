"""From scores to fronts, in batches and with no sort for each example.

Information is fixed by the tree and takes few values. So candidates are grouped by it once; a batch only
needs each group's most confident node; and a front is the groups that beat all the more informative ones.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

from hierviz.core.arrays import Flags
from hierviz.core.devices import (
    CPU,
    free_bytes,
    is_out_of_memory,
    resolve_device,
    taking_turns,
    with_float64,
    working_dtype,
)
from hierviz.core.fronts import Fronts, offsets_of
from hierviz.core.kernels.quick import kernels_for
from hierviz.core.kernels.transfers import Transfers
from hierviz.core.kernels.workers import keep_freed_memory, side_by_side
from hierviz.core.progress import Progress
from hierviz.core.readout import Readout
from hierviz.core.score_checks import row_error, unusable_rows
from hierviz.core.shortcuts import shortcut_for
from hierviz.errors import InputError, check_whole

# Nodes × examples that keep a GPU busy.
_GPU_BATCH_CELLS = 2**25
# A row takes some hundred bytes until its front is found, however few its classes.
_FEWEST_CELLS_FOR_A_ROW = 512
# About eight tables of float64 are alive at once, and half the free memory is left to others.
_FREE_BYTES_FOR_A_CELL = 128

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Hardware:
    """Where the engine works, and on how many rows at once. Neither is part of a result."""

    device: str | torch.device = "auto"
    batch_size: int | None = None


class Pass(Generic[_Result]):
    """Works through scores on a device, in batches that fit its memory. It never writes to them."""

    # Nodes × examples that stay in a CPU's cache.
    _cpu_batch_cells = 2**21
    # Scores are read, and the device is waited for, once in a chunk of batches.
    _batches_in_a_chunk = 8

    def __init__(self, readout: Readout, hardware: Hardware) -> None:
        if readout.tree.sizes[0] < 2:
            raise InputError(
                "The hierarchy has only one class, so no answer is informative. Give two or more."
            )
        self.hardware, self._readout, self._tree = hardware, readout.for_engine, readout.tree
        # A combined run's chunks are made afresh, and large ones cost page faults. But pooling may sweep a
        # file for each.
        if readout.is_combined and readout.pool_by is None:
            self._batches_in_a_chunk = 1
        device = resolve_device(hardware.device)
        try:
            self._work_on(device)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            self._leave_full_device()
        keep_freed_memory()

    def _plan(self) -> None:
        """Sets up whatever depends on the device."""
        raise NotImplementedError

    def _chunk(self, scores: Tensor, first_row: int, failed: Flags | None, batch_size: int) -> _Result:
        raise NotImplementedError

    def _work_on(self, device: torch.device) -> None:
        self._device = device
        with taking_turns(device):
            self._transfers = Transfers(device)
            self._parametrisation = self._readout.module(kernels_for(device)).to(device)
            self._plan()
        self._set_sizes(self.hardware.batch_size)

    def _leave_full_device(self) -> None:
        if self.hardware.device != "auto" or self._device == CPU:
            raise InputError(
                f"The device {self._device} has too little free memory for even one example. "
                'Free some, or use device="cpu".'
            ) from None
        self._work_on(CPU)

    def _set_sizes(self, batch_size: int | None) -> None:
        # The scores and their transpose are in the cache together.
        cells = max(len(self._tree), 2 * len(self._parametrisation.columns.nodes), _FEWEST_CELLS_FOR_A_ROW)
        if batch_size is None:
            fitting = _batch_cells(self._device, self._cpu_batch_cells) // cells
            # Torch's maxima down a table are vectorised 32 columns at a time, so fewer are a last resort.
            batch_size = fitting // 32 * 32 or min(max(4 * fitting, 1), 32)
        check_whole(batch_size, 1, "The batch size")
        self._batch_size = int(batch_size)
        self._chunk_size = self._batch_size * max(
            self._batches_in_a_chunk, self._cpu_batch_cells // cells // batch_size
        )

    def chunks(
        self,
        read: Callable[[int, int], Tensor],
        examples: int,
        failed: Flags | None = None,
        progress: Progress | None = None,
        first_row: int = 0,
    ) -> Iterator[_Result]:
        """The result for each stretch of examples, where `read(start, stop)` gives those rows of the scores.

        Rows marked as `failed` may hold anything, and stay at the root. Errors count rows from `first_row`.
        """

        # A move to the CPU on the way sets the sizes again.
        chunk_size = self._chunk_size

        def job(start: int) -> Callable[[], _Result]:
            stop = min(start + chunk_size, examples)
            ignored = None if failed is None else failed[start:stop]
            scores = read(start, stop)
            # Only the caller's thread knows the stream that a GPU's scores were made on.
            scores = scores.cpu() if self._device.type == "cpu" else scores
            return partial(self._within_memory, scores, first_row + start, ignored)

        starts = range(0, examples, chunk_size)
        # A user's own module may not be safe in several threads.
        has_workers = self._device.type == "cpu" and self._readout.own is None
        with closing(side_by_side(map(job, starts), len(starts) if has_workers else 1)) as chunks:
            for start, part in zip(starts, chunks, strict=True):
                if progress:
                    progress(min(start + chunk_size, examples), examples)
                yield part

    @torch.no_grad()
    def _within_memory(self, scores: Tensor, first_row: int, failed: Flags | None) -> _Result:
        """Tries again with smaller batches, which change no result."""
        if scores.dtype == torch.float64 and with_float64(self._device) != self._device:
            self._work_on(CPU)
        while True:
            batch_size = min(self._batch_size, len(scores))
            try:
                with taking_turns(self._device):
                    return self._chunk(scores, first_row, failed, batch_size)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
            if batch_size > 1:
                self._batch_size = batch_size // 2
            else:
                self._leave_full_device()

    def _batches(self, scores: Tensor, batch_size: int) -> Iterator[Tensor]:
        return (batch.to(working_dtype(batch.dtype)) for batch in self._transfers.batches(scores, batch_size))


class Engine(Pass[Fronts]):
    """Finds the fronts that a readout gives."""

    # It holds fewer tables at once than other passes, and each call of torch costs as much as several rows.
    _cpu_batch_cells, _batches_in_a_chunk = 2**22, 4

    def fronts(
        self,
        read: Callable[[int, int], Tensor],
        examples: int,
        failed: Flags | None = None,
        progress: Progress | None = None,
        first_row: int = 0,
    ) -> Fronts:
        """Of all examples. The arguments are those of `chunks`."""
        return Fronts.collected(self.chunks(read, examples, failed, progress, first_row), examples)

    def _plan(self) -> None:
        groups, yielding = self._readout.candidate_groups()
        self._group_count, self._leaf_group = len(groups), 0
        # The most confident leaf is wanted too. It is free where the first group is exactly the leaves.
        if not np.array_equal(groups[0], self._tree.leaves):
            self._leaf_group = len(groups)
            groups.append(self._tree.leaves)
        reading = self._parametrisation
        self._best = reading.kernels.group_max(groups, reading.rows, yielding).to(self._device)
        may_cut_short = self._device == CPU and self._leaf_group == 0 and len(yielding[0]) == 0
        self._shortcut = shortcut_for(self._tree, reading, groups) if may_cut_short else None

    def _chunk(self, scores: Tensor, first_row: int, failed: Flags | None, batch_size: int) -> Fronts:
        found = self._by_shortcut(scores, batch_size) or self._in_batches(scores, batch_size)
        unusable, confidences, nodes = found
        unusable |= confidences.isnan().any(1)
        if failed is not None:
            is_failed = torch.tensor(failed, device=unusable.device)
            unusable[is_failed], confidences[is_failed] = False, 0
        if unusable.any():
            row = int(unusable.nonzero()[0])
            raise row_error(scores[row].cpu(), first_row + row, self._readout.scored_ids(), self._readout)
        return self._undominated(confidences, nodes)

    def _by_shortcut(self, scores: Tensor, batch_size: int) -> tuple[Tensor, Tensor, Tensor] | None:
        shortcut = self._shortcut
        if shortcut is None:
            return None
        unusable = unusable_rows(scores, self._parametrisation)
        if unusable.any():
            return None
        bests = shortcut.best_of_groups(scores, batch_size)
        if bests is None:
            # The next chunks are likely to be like this one.
            self._shortcut = None
            return None
        confidences, nodes = bests
        return unusable, confidences.double(), nodes

    def _in_batches(self, scores: Tensor, batch_size: int) -> tuple[Tensor, Tensor, Tensor]:
        home = with_float64(self._device)
        # Results go into buffers made beforehand: small tensors kept between big ones fragment the heap.
        shape = (len(scores), max(self._group_count, self._leaf_group + 1))
        confidences = torch.empty(shape, dtype=torch.float64, device=home)
        nodes = torch.empty(shape, dtype=torch.int64, device=home)
        unusable = torch.empty(len(scores), dtype=torch.bool, device=home)

        for number, batch in enumerate(self._batches(scores, batch_size)):
            rows = slice(number * batch_size, (number + 1) * batch_size)
            unusable[rows], confidences[rows], nodes[rows] = (
                result.to(home) for result in self.best_of_groups(batch)
            )
        return unusable, confidences, nodes

    def best_of_groups(self, theta: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For each row: whether it is unusable, and each group's highest confidence and its node.

        Nothing here waits for the device.
        """
        unusable = unusable_rows(theta, self._parametrisation)
        table = self._parametrisation(theta)
        values, winners = self._best(table)
        return unusable, self._parametrisation.confidences(values, table).T, winners.T

    def _undominated(self, confidences: Tensor, nodes: Tensor) -> Fronts:
        """Keeps each group that beats all before it. The groups come most informative first."""
        pad, min_threshold = torch.nn.functional.pad, float(self._readout.min_threshold)
        best = confidences[:, : self._group_count]
        to_beat = pad(best[:, :-1], (1, 0), value=min_threshold).cummax(1).values
        kept = pad(best > to_beat, (0, 1), value=True)
        # Each front runs from the root, which stands in one more column, back to the first group.
        rows, columns = kept.flip(1).nonzero(as_tuple=True)
        is_root, groups = columns == 0, self._group_count - columns.clamp(min=1)
        return Fronts(
            offsets=offsets_of(kept.sum(1)).cpu(),
            nodes=nodes[rows, groups].masked_fill_(is_root, 0).cpu(),
            confidences=best[rows, groups].masked_fill_(is_root, 1).cpu(),
            leaves=nodes[:, self._leaf_group].to("cpu", copy=True),
            leaf_confidences=confidences[:, self._leaf_group].to("cpu", copy=True),
            min_threshold=min_threshold,
        )


def _batch_cells(device: torch.device, on_the_cpu: int) -> int:
    if device.type == "cuda":
        return min(free_bytes(device) // _FREE_BYTES_FOR_A_CELL, _GPU_BATCH_CELLS)
    return on_the_cpu if device.type == "cpu" else _GPU_BATCH_CELLS // 4
