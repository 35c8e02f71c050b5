"""PyTorch's .pt files, and .safetensors."""

import json
import pickle
import re
import threading
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hierviz.errors import InputError, quoted
from hierviz.io.formats.disk import SavedFile, refusing_damage
from hierviz.io.formats.memory import in_memory
from hierviz.io.formats.numpy_files import Header, stored_at
from hierviz.io.formats.stored import Arrays, Stored, are_batches, are_plain, is_list, joined_batches
from hierviz.io.formats.streams import Stream, rows_per_block

_MOST_ENTRIES = 10_000
_MOST_NESTING = 4
_SMALL_TENSOR_BYTES = 1 << 20
_MOST_HEADER_BYTES = 100_000_000
_SAFETENSORS_TYPES = {
    **{f"{kind}{bits}": f"<{kind.lower()}{bits // 8}" for kind in "FIU" for bits in (16, 32, 64)},
    **{"I8": "i1", "U8": "u1", "BOOL": "?", "BF16": "<i2"},
}
# What torch's safe loader is to make of some harmless types that it refuses. None of them is itself called.
_STAND_INS: list[Any] = [
    (lambda fields, *_: {"values": fields[0], "indices": fields[1]}, "torch.return_types.topk"),
    (lambda *_: {}, "collections.defaultdict"),
    *((None, f"builtins.{factory}") for factory in ("list", "dict", "int", "float")),
]
# The stand-ins are set for the whole process, so one load must not remove them during another.
_LOADING = threading.Lock()


@dataclass(frozen=True)
class _Batches:
    """Tensors or plain lists that make one array, end to end."""

    parts: list[Any]


def open_pt(path: Path) -> Arrays:
    file = SavedFile(path)
    with refusing_damage("a PyTorch file"):
        mapped = _can_be_mapped(file)
        arrays = {}
        entries = _entries_in(file, mapped)
        file.check_expansion(sum(map(_expanded_size, entries.values())))
        for key, value in entries.items():
            array, size = _stored(value), _expanded_size(value)
            first = value.parts[0] if isinstance(value, _Batches) else value
            if not (mapped and isinstance(first, Tensor)):
                arrays[key] = array
            elif size <= _SMALL_TENSOR_BYTES:
                arrays[key] = in_memory(_copied(array, 0, array.shape[0]) if array.shape else value.clone())
            else:
                arrays[key] = _streamed(file, key, array, size // array.shape[0])
    return arrays


def _stored(value: object) -> Stored:
    return (
        joined_batches(list(map(in_memory, value.parts))) if isinstance(value, _Batches) else in_memory(value)
    )


def _copied(tensor: Stored, start: int, stop: int) -> Tensor:
    """Rows that no longer hold on to the mapped file."""
    return torch.as_tensor(tensor.read(start, stop)).clone()


def _can_be_mapped(file: SavedFile) -> bool:
    if file.read(2) != b"PK":
        return False
    members = zipfile.ZipFile(file).infolist()
    file.check_expansion(sum(member.file_size for member in members))
    return all(member.compress_type == zipfile.ZIP_STORED for member in members)


def _entries_in(file: SavedFile, mapped: bool) -> dict[str, Any]:
    file.check_unchanged()
    try:
        with _LOADING, torch.serialization.safe_globals(_STAND_INS), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            content = torch.load(file.path, map_location="cpu", weights_only=True, mmap=mapped)
    except Exception as error:
        if isinstance(error, MemoryError) or re.search("(allocate|not enough) memory", str(error)):
            raise InputError(
                f"There is too little memory to open this PyTorch file of {file.size >> 20:,} MB. Save it "
                "as .npy or .safetensors, which are read a few rows at a time, or as several files."
            ) from None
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
    return {key: value for key, value in entries if isinstance(value, Tensor | _Batches | list | tuple)}


def _entries(content: object, keys: tuple[str, ...]) -> Iterator[tuple[str, object]]:
    """Tensors and lists of plain values, with the keys that lead to them."""
    content = _by_field(content)
    if _batch_lengths(content):
        content = _Batches(content)
    elif isinstance(content, list | tuple) and any(_is_block(item, content) for item in content[:2]):
        content = dict(enumerate(content))
    if isinstance(content, Mapping) and content and len(keys) < _MOST_NESTING:
        # Flat lists and tensors may be rows or batches of labels. Batches beside them tell which.
        lengths = next(filter(None, map(_batch_lengths, content.values())), None)
        for key, value in content.items():
            if lengths and _lengths(value) == lengths and _are_flat_and_alike(value):
                value = _Batches(value)
            yield from _entries(value, (*keys, str(key) if isinstance(key, str | int) else "?"))
    else:
        yield ".".join(keys), content


def _by_field(content: Any) -> Any:
    """A list with a dict or a tuple for each batch, as a list of batches for each field."""
    if not isinstance(content, list) or not content or not isinstance(content[0], dict | tuple):
        return content
    records = [dict(enumerate(item)) if isinstance(item, tuple) else item for item in content]
    if not all(isinstance(record, dict) and record.keys() == records[0].keys() for record in records):
        return content
    fields = {key: [record[key] for record in records] for key in records[0]}
    return fields if any(map(_batch_lengths, fields.values())) else content


def _lengths(value: object) -> list[int] | None:
    """Of each item, if this is a list of tensors or of lists."""
    if not isinstance(value, list):
        return None
    have_rows = all(is_list(item) or (isinstance(item, Tensor) and item.ndim > 0) for item in value)
    return list(map(len, value)) if have_rows else None


def _batch_lengths(value: Any) -> list[int] | None:
    """If this is a list of tensors that can't be rows: matrices, or whole numbers in uneven runs."""
    lengths = _lengths(value)
    if not lengths or not all(isinstance(item, Tensor) for item in value):
        return None
    are_rows = value[0].ndim == 1 and (value[0].is_floating_point() or len(set(lengths)) == 1)
    return lengths if not are_rows and are_batches(list(map(in_memory, value))) else None


def _are_flat_and_alike(batches: list[Any]) -> bool:
    return all(isinstance(batch, Tensor) and batch.ndim == 1 for batch in batches) or all(
        is_list(batch) and are_plain(batch) for batch in batches
    )


def _is_block(item: object, among: list[Any] | tuple[Any, ...]) -> bool:
    """Whether this is an array of its own, as in (logits, labels), and not one row of an array."""
    return isinstance(item, Tensor) and (item.ndim > 1 or (item.ndim == 1 and isinstance(among, tuple)))


def _expanded_size(value: Any) -> int:
    """Strides and shared references let a small file describe a huge array."""
    if isinstance(value, _Batches):
        return sum(map(_expanded_size, value.parts))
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
            yield _copied(_stored(_entries_in(file, True)[key]), start, start + step)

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
        problem = f"The tensor {quoted(key)} has type {quoted(entry['dtype'])}. Save it as float32."
        return Stored.unreadable(tuple(map(int, entry["shape"])), "f", problem)
    header = Header(tuple(entry["shape"]), False, np.dtype(_SAFETENSORS_TYPES[entry["dtype"]]))
    start, stop = entry["data_offsets"]
    are_counts = all(type(number) is int and number >= 0 for number in (start, *header.shape))
    if not are_counts or stop - start != header.size:
        raise InputError(f"The header of the tensor {quoted(key)} is damaged. Save or copy the file again.")
    bits = stored_at(file, base + start, header)
    if entry["dtype"] != "BF16":
        return bits
    return Stored(bits.shape, "f", lambda *rows: torch.as_tensor(bits.read(*rows)).view(torch.bfloat16))
