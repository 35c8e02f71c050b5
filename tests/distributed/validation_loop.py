"""What each process runs: every scenario in turn, as starting torch takes most of the time."""

import sys
import warnings
from pathlib import Path

import numpy as np
import torch
from torch import distributed
from torch.utils.data import DistributedSampler

import hierviz


def main(folder):
    warnings.simplefilter("ignore", hierviz.InputWarning)
    # As with NCCL, this group can send nothing from the CPU.
    distributed.init_process_group("cuda:gloo")
    rank = distributed.get_rank()
    # An odd number, so that the sampler pads.
    scores = torch.from_numpy(np.load(folder / "logits.npy"))[:299]
    labels = np.array((folder / "names.txt").read_text("utf-8").splitlines())[:299]
    options = {"parametrisation": "flat_softmax", "classes": folder / "classes.txt", "device": "cpu"}

    shares = {
        "padded": list(DistributedSampler(range(299))),
        "no-ids": list(DistributedSampler(range(299))),
        "uneven": range(299)[:20] if rank == 0 else range(299)[20:],
        "empty": range(299 * rank),
    }
    for name, rows in shares.items():
        accumulator = hierviz.Accumulator(folder / "hierarchy.txt", rules=["top_down"], **options)
        for batch in torch.tensor(list(rows), dtype=torch.int64).split(16):
            accumulator.update(scores[batch], labels[batch.numpy()], batch if name == "padded" else None)
        accumulator.compute().save(folder / f"{name}-{rank}.hierviz")

    one_row = hierviz.evaluate(folder / "hierarchy.txt", scores[:1], labels[:1], distributed=True, **options)
    one_row.save(folder / f"one-row-{rank}.hierviz")
    distributed.destroy_process_group()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
