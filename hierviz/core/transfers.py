"""Getting batches onto a device while it works on the one before."""

from collections.abc import Iterator
from functools import cache

import torch
from torch import Tensor


def on_device(scores: Tensor, batch_size: int, device: torch.device) -> Iterator[Tensor]:
    batches = torch.split(scores, batch_size)
    if device.type != "cuda" or not scores.is_cpu:
        yield from (batch.to(device) for batch in batches)
        return
    working = torch.cuda.current_stream(device)
    copying = _copying_stream(working.device)
    for batch in batches:
        # Only a copy from pinned memory, on a stream of its own, runs beside the work that is queued.
        pinned = torch.empty(batch.shape, dtype=batch.dtype, device="cpu", pin_memory=True).copy_(batch)
        with torch.cuda.stream(copying):
            copy = pinned.to(device, non_blocking=True)
        working.wait_stream(copying)
        # Its memory must not be reused until the working stream is done with it.
        copy.record_stream(working)
        yield copy


# Torch reserves memory for each stream apart.
@cache
def _copying_stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
