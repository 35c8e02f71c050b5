"""Choosing where the engine runs, and at what precision."""

import warnings
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from threading import RLock

import torch
from torch import Tensor, nn

from hierviz.core.arrays import Indices
from hierviz.errors import InputError, InputWarning, quoted

CPU = torch.device("cpu")
_mps_in_use = RLock()


def available_devices() -> list[str]:
    """The kinds of device on this machine, best first."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    return [name for name, is_there in present.items() if is_there]


def device_titles() -> dict[str, str]:
    """Each device that can be chosen, best first, and what to call it."""
    titles = {"mps": "Apple GPU", "cpu": "CPU"}
    automatic = {"auto": "Automatic"} if available_devices() != ["cpu"] else {}
    cards = range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    gpus = {f"cuda:{card}": f"GPU {card}: {torch.cuda.get_device_name(card)}" for card in cards}
    return automatic | gpus | {name: titles[name] for name in available_devices() if name in titles}


def resolve_device(device: str | torch.device) -> torch.device:
    """The device for "auto", "cpu", "cuda", "cuda:N" or "mps"; an error if it is not there, or can't work."""
    return _best_that_works() if device == "auto" else _tried_out(named_device(device))


def named_device(device: str | torch.device) -> torch.device:
    """Only checks that it is there. It starts no GPU, so a training loop can still fork, or pick a card."""
    available = available_devices()
    kind, _, number = (available[0] if device == "auto" else str(device)).partition(":")
    if kind not in ("cpu", "cuda", "mps") or not (number == "" or number.isdecimal()):
        raise InputError(f"There is no device {quoted(device)}. Choose from: auto, cpu, cuda, mps.")
    count = torch.cuda.device_count() if kind == "cuda" else 1
    if kind not in available or int(number or 0) >= count:
        raise InputError(
            f"The device {quoted(device)} is not available to torch {torch.__version__} on this machine. "
            f"Use {' or '.join(['auto', *available])}, or install a build of torch for your GPU."
        )
    return torch.device(kind, int(number)) if number else torch.device(kind)


@cache
def _best_that_works() -> torch.device:
    try:
        return _tried_out(named_device("auto"))
    except InputError as error:
        warnings.warn(f"hierviz is using the CPU. {error}", InputWarning, stacklevel=2)
        return CPU


@cache
def _tried_out(device: torch.device) -> torch.device:
    """torch calls a card available even if it is full, or if this build has no kernels for it."""
    try:
        with taking_turns(device):
            torch.ones(1, device=device).add(1).item()
    except RuntimeError as error:
        raise InputError(
            f"torch {torch.__version__} can't work on the device {device}: {str(error).splitlines()[0]}. "
            'Free its memory, install a build of torch that supports it, or choose the device "cpu".'
        ) from None
    return device


def with_float64(device: torch.device) -> torch.device:
    """Where to work in float64: on the device, unless it is MPS, which has no such type."""
    return CPU if device.type == "mps" else device


def taking_turns(device: torch.device) -> AbstractContextManager[object]:
    """Hold this around work on a device. Two threads that use MPS at once can abort the process."""
    return _mps_in_use if device.type == "mps" else nullcontext()


def free_bytes(card: torch.device) -> int:
    """The driver counts what torch has cached as used, though torch can use it again."""
    cached = torch.cuda.memory_reserved(card) - torch.cuda.memory_allocated(card)
    return torch.cuda.mem_get_info(card)[0] + cached


def is_out_of_memory(error: Exception) -> bool:
    # MPS, and CUDA outside torch's allocator, raise no error of that type.
    return isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)


def working_dtype(dtype: torch.dtype) -> torch.dtype:
    """Half precision is for storage only: sums of it would lose the small probabilities."""
    return torch.float64 if dtype == torch.float64 else torch.float32


def in_float64(values: Tensor) -> Tensor:
    """The values in float64; on the CPU if they were on an MPS device, which has no such type."""
    return (values.cpu() if values.is_mps else values).double()


def index_buffer(indices: Indices) -> Tensor:
    """Indices that follow their module to its device, and stay out of checkpoints."""
    return nn.Buffer(torch.tensor(indices, dtype=torch.int64, device="cpu"), persistent=False)
