"""Choosing where the engine runs, and at what precision."""

import torch
from torch import Tensor, nn

from hierviz.core.arrays import Indices
from hierviz.errors import InputError, quoted


def available_devices() -> list[str]:
    """The kinds of device on this machine, best first."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    return [name for name, is_there in present.items() if is_there]


def device_titles() -> dict[str, str]:
    """Each device that can be chosen, best first, and what to call it."""
    titles = {"mps": "Apple GPU", "cpu": "CPU"}
    cards = range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    gpus = {f"cuda:{card}": f"GPU {card}: {torch.cuda.get_device_name(card)}" for card in cards}
    return gpus | {name: titles[name] for name in available_devices() if name in titles}


def resolve_device(device: str | torch.device) -> torch.device:
    """The device for "auto", "cpu", "cuda", "cuda:N" or "mps"; an error if it is not there."""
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


def working_dtype(dtype: torch.dtype) -> torch.dtype:
    """Half precision is for storage only: sums of it would lose the small probabilities."""
    return torch.float64 if dtype == torch.float64 else torch.float32


def in_float64(values: Tensor) -> Tensor:
    """The values in float64; on the CPU if they were on an MPS device, which has no such type."""
    return (values.cpu() if values.is_mps else values).double()


def index_buffer(indices: Indices) -> Tensor:
    """Indices that follow their module to its device, and stay out of checkpoints."""
    return nn.Buffer(torch.tensor(indices, dtype=torch.int64, device="cpu"), persistent=False)
