"""NumPy's .npy and .npz files, read in place."""

import io
import math
import struct
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from hierviz.errors import InputError, quoted
from hierviz.io.formats.disk import SavedFile, refusing_damage
from hierviz.io.formats.stored import Arrays, Stored, are_batches, joined_batches
from hierviz.io.formats.streams import Stream, rows_per_block

_MOST_HEADER_BYTES = 1 << 14
# NumPy has no such type, and saves JAX's as two bytes of no type.
_BFLOAT16 = np.dtype("V2")
# The start of a zip's member, which ends in the lengths of its name and of its extra field.
_ZIP_ENTRY = struct.Struct("<26xHH")
_PICKLED = (
    "holds Python objects, which are never loaded, as that could run code. Save it as plain numbers or "
    "text, with .astype(float) or .astype(str), and a dict with numpy.savez(path, **arrays)."
)


@dataclass(frozen=True)
class Header:
    """How an array's bytes are laid out."""

    shape: tuple[int, ...]
    by_column: bool
    dtype: np.dtype[Any]

    @property
    def row_bytes(self) -> int:
        return math.prod(self.shape[1:]) * self.dtype.itemsize

    @property
    def size(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def kind(self) -> str:
        return "f" if self.dtype == _BFLOAT16 else self.dtype.kind

    def rows_from(self, data: NDArray[np.uint8]) -> NDArray[Any]:
        values = data.view(self.dtype)
        if self.dtype == _BFLOAT16:
            values = (data.view("<u2").astype(np.uint32) << 16).view(np.float32)
        return values.reshape((-1, *self.shape[1:]), order="F" if self.by_column else "C")


def open_npy(path: Path) -> Arrays:
    """Saving into one open file again adds an array. Those are batches if alike, and else numbered."""
    file, start = SavedFile(path), 0
    arrays: list[Stored] = []
    while True:
        file.seek(start)
        data = file.read(_MOST_HEADER_BYTES)
        if arrays and not data.startswith(npy.MAGIC_PREFIX):
            break
        with refusing_damage("a NumPy array"):
            header, offset = _read_header(io.BytesIO(data))
        if header.dtype.hasobject:
            raise InputError(f"The array {_PICKLED}")
        arrays.append(stored_at(file, start + offset, header))
        start += offset + header.size
    if len(arrays) == 1:
        return {"": arrays[0]}
    if are_batches(arrays):
        return {"": joined_batches(arrays)}
    return {str(number): array for number, array in enumerate(arrays)}


def open_npz(path: Path) -> Arrays:
    file = SavedFile(path)
    with refusing_damage("a NumPy archive"):
        archive = zipfile.ZipFile(file)
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        file.check_expansion(sum(member.file_size for member in members))
        arrays = {member.filename.removesuffix(".npy"): _member(file, archive, member) for member in members}
    if {"indptr", "indices", "data"} <= arrays.keys():
        raise InputError("This is a SciPy sparse matrix. Save its .toarray() with numpy.save.")
    return arrays


def stored_at(file: SavedFile, offset: int, header: Header) -> Stored:
    """An array whose bytes stand in the file as they would in memory."""
    file.check_holds(offset + header.size)

    def read(start: int, stop: int) -> NDArray[Any]:
        data = file.bytes_at(offset + start * header.row_bytes, (stop - start) * header.row_bytes)
        return header.rows_from(data)

    if header.by_column and len(header.shape) > 1:
        return Stored(header.shape, header.kind, _by_column(file, offset, header).read)
    return Stored(header.shape, header.kind, read)


def _by_column(file: SavedFile, offset: int, header: Header) -> Stream:
    """Any rows take one read for each column, so they are read many at a time."""
    rows, size = header.shape[0], header.dtype.itemsize
    step = rows_per_block(header.row_bytes)

    def blocks_from(first: int) -> Iterator[NDArray[Any]]:
        for start in range(first, rows, step):
            data = np.empty((header.row_bytes // size, min(step, rows - start) * size), dtype=np.uint8)
            with file.opened() as opened:
                for column, part in enumerate(data):
                    opened.seek(offset + (column * rows + start) * size)
                    opened.readinto(part.data)
            yield header.rows_from(data.ravel())

    return Stream(rows, range(0, rows, step), blocks_from)


def _member(file: SavedFile, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Stored:
    with archive.open(member) as opened:
        header, offset = _read_header(io.BytesIO(opened.read(_MOST_HEADER_BYTES)))
    name = quoted(member.filename.removesuffix(".npy"))
    if header.dtype.hasobject:
        return Stored.unreadable(header.shape, "O", f"The array {name} {_PICKLED}")
    if offset + header.size > member.file_size:
        raise InputError(f"The array {name} is cut short. Save the file again.")
    if member.compress_type == zipfile.ZIP_STORED:
        lengths = _ZIP_ENTRY.unpack(file.bytes_at(member.header_offset, _ZIP_ENTRY.size).data)
        return stored_at(file, member.header_offset + _ZIP_ENTRY.size + sum(lengths) + offset, header)
    rows = header.shape[0] if header.shape else 0
    step = rows if header.by_column else rows_per_block(header.row_bytes)

    def blocks_from(first: int) -> Iterator[NDArray[Any]]:
        with refusing_damage("a NumPy archive"), archive.open(member) as opened:
            opened.read(offset)
            for start in range(0, rows, step):
                data = opened.read(min(step, rows - start) * header.row_bytes)
                yield header.rows_from(np.frombuffer(data, dtype=np.uint8))

    return Stored(header.shape, header.kind, Stream(rows, [0], blocks_from).read)


def _read_header(start: IO[bytes]) -> tuple[Header, int]:
    """The layout, and where the values begin."""
    read = npy.read_array_header_1_0 if npy.read_magic(start) == (1, 0) else npy.read_array_header_2_0
    with warnings.catch_warnings():
        # The header is parsed as a Python literal, which warns of old or damaged ones.
        warnings.simplefilter("ignore")
        header = Header(*read(start))
    if min(header.shape, default=0) < 0 or header.dtype.itemsize == 0 or header.dtype.subdtype:
        raise InputError("The array's header is damaged. Save the file again.")
    return header, start.tell()
