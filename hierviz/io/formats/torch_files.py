"""PyTorch's .pt files, and .safetensors."""

import json
import pickle
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hierviz.errors import InputError, quoted
from hierviz.io.formats.disk import SavedFile, refusing_damage
from hierviz.io.formats.numpy_files import Header, stored_at
from hierviz.io.formats.stored import Arrays, Stored, in_memory, is_list
from hierviz.io.formats.streams import Stream, rows_per_block

_MOST_ENTRIES = 10_000
_MOST_NESTING = 4
_SMALL_TENSOR_BYTES = 1 << 20
_MOST_HEADER_BYTES = 100_000_000
_SAFETENSORS_TYPES = {
    **{f"{kind}{bits}": f"<{kind.lower()}{bits // 8}" for kind in "FIU" for bits in (16, 32, 64)},
    **{"I8": "i1", "U8": "u1", "BOOL": "?", "BF16": "<i2"},
}


def open_pt(path: Path) -> Arrays:
    file = SavedFile(path)
    with refusing_damage("a PyTorch file"):
        mapped = _can_be_mapped(file)
        arrays = {}
        entries = _entries_in(file, mapped)
        file.check_expansion(sum(map(_expanded_size, entries.values())))
        for key, value in entries.items():
            if not isinstance(value, Tensor):
                arrays[key] = in_memory(value)
            elif not mapped or value.layout != torch.strided or value.nbytes <= _SMALL_TENSOR_BYTES:
                arrays[key] = in_memory(value.clone() if mapped else value)
            else:
                arrays[key] = _streamed(file, key, in_memory(value), value[0].nbytes)
    return arrays


def _can_be_mapped(file: SavedFile) -> bool:
    if file.read(2) != b"PK":
        return False
    members = zipfile.ZipFile(file).infolist()
    file.check_expansion(sum(member.file_size for member in members))
    return all(member.compress_type == zipfile.ZIP_STORED for member in members)


def _entries_in(file: SavedFile, mapped: bool) -> dict[str, Any]:
    file.check_unchanged()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            content = torch.load(file.path, map_location="cpu", weights_only=True, mmap=mapped)
    except Exception as error:
        # torch's own messages advise turning the protection off.
        is_refused = isinstance(error, pickle.UnpicklingError) or "weights_only" in str(error)
        raise InputError(
            "The file holds more than tensors, lists and dicts, or is damaged. Other objects, NumPy arrays "
            "among them, are never loaded, as that could run code. Save only tensors, or use numpy.savez."
            if is_refused
            else "This can't be read as a PyTorch file: it is damaged or cut short. Save or copy it again."
        ) from None
    entries = list(islice(_entries(content, ()), _MOST_ENTRIES + 1))
    if len(entries) > _MOST_ENTRIES:
        raise InputError(f"The file has over {_MOST_ENTRIES:,} entries. Join the rows into one tensor.")
    return {key: value for key, value in entries if isinstance(value, Tensor | list | tuple)}


def _entries(content: object, keys: tuple[str, ...]) -> Iterator[tuple[str, object]]:
    """Tensors and lists of plain values, with the keys that lead to them."""
    if isinstance(content, list | tuple) and any(_is_block(item, content) for item in content[:2]):
        content = dict(enumerate(content))
    if isinstance(content, Mapping) and content and len(keys) < _MOST_NESTING:
        for key, value in content.items():
            yield from _entries(value, (*keys, str(key) if isinstance(key, str | int) else "?"))
    else:
        yield ".".join(keys), content


def _is_block(item: object, among: list[Any] | tuple[Any, ...]) -> bool:
    """Whether this is an array of its own, as in (logits, labels), and not one row of an array."""
    return isinstance(item, Tensor) and (item.ndim > 1 or (item.ndim == 1 and isinstance(among, tuple)))


def _expanded_size(value: Any) -> int:
    """Strides and shared references let a small file describe a huge array."""
    if isinstance(value, Tensor):
        return value.numel() * value.element_size()
    return sum(
        _expanded_size(item) if isinstance(item, Tensor) else 8 * (len(item) if is_list(item) else 1)
        for item in value
    )


def _streamed(file: SavedFile, key: str, tensor: Stored, row_bytes: int) -> Stored:
    rows, step = tensor.shape[0], rows_per_block(row_bytes)

    def blocks_from(first: int) -> Iterator[Tensor]:
        # Mapped anew for each block, since pages that stay mapped count as memory in use.
        for start in range(first, rows, step):
            yield _entries_in(file, True)[key].detach()[start : start + step].clone()

    return replace(tensor, read=Stream(rows, range(0, rows, step), blocks_from).read)


def open_safetensors(path: Path) -> Arrays:
    """Read from its header, a JSON index, because the library would map the whole file."""
    file = SavedFile(path)
    with refusing_damage("a safetensors file"):
        length = int.from_bytes(file.bytes_at(0, 8).data, "little")
        if length > _MOST_HEADER_BYTES:
            raise InputError("The file's header is damaged. Save or copy it again.")
        index = json.loads(file.bytes_at(8, length).tobytes())
        index.pop("__metadata__", None)
        return {key: _safetensor(file, 8 + length, key, entry) for key, entry in index.items()}


def _safetensor(file: SavedFile, base: int, key: str, entry: dict[str, Any]) -> Stored:
    if entry["dtype"] not in _SAFETENSORS_TYPES:
        raise InputError(f"The tensor {quoted(key)} has type {quoted(entry['dtype'])}. Save it as float32.")
    header = Header(tuple(entry["shape"]), False, np.dtype(_SAFETENSORS_TYPES[entry["dtype"]]))
    start, stop = entry["data_offsets"]
    are_counts = all(type(number) is int and number >= 0 for number in (start, *header.shape))
    if not are_counts or stop - start != header.size:
        raise InputError(f"The header of the tensor {quoted(key)} is damaged. Save or copy the file again.")
    bits = stored_at(file, base + start, header)
    if entry["dtype"] != "BF16":
        return bits
    return Stored(bits.shape, "f", lambda *rows: torch.as_tensor(bits.read(*rows)).view(torch.bfloat16))
