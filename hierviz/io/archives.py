"""A JSON document and named arrays in one zip file, whose checksums show any damage."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from hierviz.errors import InputError
from hierviz.io.formats.disk import ZIP_START, refusing_damage
from hierviz.io.formats.known import OWN_DOCUMENT
from hierviz.io.output import replacing
from hierviz.io.text import FilePath

_BYTES_BEFORE_A_NAME = 30
"""At the start of a zip's member."""


@dataclass(frozen=True)
class Archive:
    document: dict[str, Any]
    arrays: dict[str, NDArray[Any]]

    def __or__(self, other: "Archive") -> "Archive":
        return Archive(self.document | other.document, self.arrays | other.arrays)


def write_archive(path: FilePath, archive: Archive) -> None:
    with replacing(path) as file, zipfile.ZipFile(file, "w") as zipped:
        zipped.writestr(zipfile.ZipInfo(OWN_DOCUMENT), json.dumps(archive.document))
        for name, array in archive.arrays.items():
            with zipped.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, array, allow_pickle=False)


def is_archive(path: Path) -> bool:
    """By its first member, so that a file that was cut short is still known for what it is."""
    try:
        with path.open("rb") as file:
            start = file.read(_BYTES_BEFORE_A_NAME + len(OWN_DOCUMENT))
    except (OSError, ValueError):
        return False
    return start.startswith(ZIP_START) and start.endswith(OWN_DOCUMENT.encode("ascii"))


def read_archive(path: Path) -> Archive:
    with refusing_damage("a saved run"), zipfile.ZipFile(path) as zipped:
        members = zipped.infolist()
        # Nothing that hierviz writes is compressed, so nothing can unpack to more than the file.
        unpacked_size = sum(member.file_size for member in members)
        if any(member.compress_type for member in members) or unpacked_size > path.stat().st_size:
            raise InputError("It was packed again after it was saved. Give the file as hierviz wrote it.")
        names = [member.filename for member in members if member.filename != OWN_DOCUMENT]
        arrays = {name.removesuffix(".npy"): _array(zipped, name) for name in names}
        return Archive(dict(json.loads(zipped.read(OWN_DOCUMENT))), arrays)


def _array(zipped: zipfile.ZipFile, name: str) -> NDArray[Any]:
    with zipped.open(name) as member:
        array = npy.read_array(member, allow_pickle=False)
        # The checksum is tested only once the end is reached.
        if member.read(1):
            raise ValueError(f"{name} is longer than its header says")
    return array


def text_array(value: object) -> NDArray[np.uint8]:
    """JSON that is too long to parse with the document each time."""
    return np.frombuffer(json.dumps(value).encode("ascii"), dtype=np.uint8)
