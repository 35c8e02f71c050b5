"""Getting batches onto a device while it works on the one before."""

from collections.abc import Iterator

import torch
from torch import Tensor


class Transfers:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        # One stream for all chunks, as torch reserves memory for each stream apart.
        self._copying = torch.cuda.Stream(device) if device.type == "cuda" else None  # type: ignore[no-untyped-call]

    def batches(self, scores: Tensor, batch_size: int) -> Iterator[Tensor]:
        batches = torch.split(scores, batch_size)
        if self._copying is None or not scores.is_cpu:
            yield from (batch.to(self._device) for batch in batches)
            return
        working = torch.cuda.current_stream(self._device)
        for batch in batches:
            # Only a copy from pinned memory, on a stream of its own, runs beside the work that is queued.
            pinned = torch.empty(batch.shape, dtype=batch.dtype, device="cpu", pin_memory=True).copy_(batch)
            with torch.cuda.stream(self._copying):
                copy = pinned.to(self._device, non_blocking=True)
            working.wait_stream(self._copying)
            # Its memory must not be reused until the working stream is done with it.
            copy.record_stream(working)
            yield copy
