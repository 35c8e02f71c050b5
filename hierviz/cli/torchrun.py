"""Running as one of the processes that torchrun starts."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from datetime import timedelta
from io import StringIO

import torch
from torch import distributed

from hierviz.errors import InputError, InputWarning
from hierviz.evaluation.processes import ALONE, Processes


@contextmanager
def joining_the_others() -> Iterator[Processes]:
    """Each process takes a GPU of its own, if there are any. All get the result, and the first speaks."""
    if not (distributed.is_available() and distributed.is_torchelastic_launched()):
        yield ALONE
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    # Only fronts travel, and they are on the CPU. A process with a small share may wait long for the rest.
    distributed.init_process_group("gloo", timeout=timedelta(days=7))
    try:
        processes = Processes.present()
        if processes.rank == 0:
            yield processes
        else:
            # If this one failed too, torchrun might stop the first before it has said why.
            with redirect_stdout(StringIO()), suppress(InputError):
                warnings.simplefilter("ignore", InputWarning)
                yield processes
    finally:
        distributed.destroy_process_group()
