"""The kinds of file that hold scores, labels, class lists and examples."""

import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from hierviz.errors import InputError
from hierviz.io.formats.disk import refusing_damage
from hierviz.io.formats.documents import Document, open_json
from hierviz.io.formats.grid import Grid
from hierviz.io.formats.numpy_files import open_npy, open_npz
from hierviz.io.formats.parquet import ParquetGrid
from hierviz.io.formats.sheets import Sheet
from hierviz.io.formats.stored import Arrays
from hierviz.io.formats.torch_files import open_pt, open_safetensors
from hierviz.io.text import decode, detect_encoding, read_bytes

Content = Arrays | Grid | Sheet | Document

OWN_DOCUMENT = "hierviz.json"
"""The first member of the archives that hierviz writes."""

_START_BYTES = 4096
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*([\[{"\]]|[-\d.eE+]+\s*(,|\]\s*$)))')


@dataclass(frozen=True)
class Start:
    """What a file's kind is told by."""

    data: bytes
    members: tuple[str, ...]
    """The names in a zip archive."""


@dataclass(frozen=True, kw_only=True)
class FileFormat:
    name: str
    suffixes: tuple[str, ...]
    open: Callable[[Path], Content]
    recognises: Callable[[Start], bool]
    is_text: bool = False
    """Only text may be gzipped."""


def _is_json(start: Start) -> bool:
    try:
        text = decode(start.data, detect_encoding(start.data, whole=False), whole=False)
    except InputError:
        return False
    return _JSON_START.match(text) is not None


FORMATS = (
    FileFormat(
        name="npy",
        suffixes=(".npy",),
        open=open_npy,
        recognises=lambda start: start.data.startswith(b"\x93NUMPY"),
    ),
    FileFormat(
        name="npz",
        suffixes=(".npz",),
        open=open_npz,
        recognises=lambda start: any(name.endswith(".npy") for name in start.members),
    ),
    FileFormat(
        name="pt",
        suffixes=(".pt", ".pth"),
        open=open_pt,
        recognises=lambda start: (
            start.data.startswith(b"\x80\x02\x8a\x0a") or any(n.endswith("/data.pkl") for n in start.members)
        ),
    ),
    FileFormat(
        name="safetensors",
        suffixes=(".safetensors",),
        open=open_safetensors,
        recognises=lambda start: start.data[4:10] == b'\0\0\0\0{"',
    ),
    FileFormat(
        name="parquet",
        suffixes=(".parquet", ".pq"),
        open=ParquetGrid,
        recognises=lambda start: start.data.startswith(b"PAR1\x15"),
    ),
    FileFormat(
        name="xlsx",
        suffixes=(".xlsx",),
        open=Sheet,
        recognises=lambda start: "xl/workbook.xml" in start.members or start.data[:4] == b"\xd0\xcf\x11\xe0",
    ),
    FileFormat(
        name="json",
        suffixes=(".json", ".jsonl", ".ndjson"),
        open=open_json,
        recognises=_is_json,
        is_text=True,
    ),
    FileFormat(
        name="csv",
        suffixes=(".csv", ".tsv", ".txt"),
        open=Sheet,
        recognises=lambda start: False,
        is_text=True,
    ),
)
"""In the order in which they are tried. The last takes whatever the others don't."""

SUFFIXES = (*(suffix for known in FORMATS for suffix in known.suffixes), ".gz")


def format_of(path: Path) -> FileFormat:
    """By the file's content, or else by its ending."""
    start = _start_of(path)
    if OWN_DOCUMENT in start.members:
        raise InputError(
            "This is a saved run, which has fronts and not scores. Add it to a project by itself, "
            "with `hierviz add PROJECT FILE`, or open it with `hierviz.load_evaluation`."
        )
    found = next((known for known in FORMATS if known.recognises(start)), None)
    if found is None:
        _refuse_what_is_never_read(start)
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        found = next((known for known in FORMATS if suffix in known.suffixes), FORMATS[-1])
    if not found.is_text and _is_gzipped(path):
        raise InputError("Only text files are read through gzip. Unpack this one first.")
    return found


def _is_gzipped(path: Path) -> bool:
    with refusing_damage("a file"), path.open("rb") as file:
        return file.read(3) == b"\x1f\x8b\x08"


def _start_of(path: Path) -> Start:
    if not (data := read_bytes(path, _START_BYTES)):
        raise InputError("The file is empty.")
    if not data.startswith(b"PK\x03\x04") or _is_gzipped(path):
        return Start(data, ())
    with refusing_damage("a zip archive, as it is damaged or cut short"), zipfile.ZipFile(path) as archive:
        return Start(data, tuple(archive.namelist()))


def _refuse_what_is_never_read(start: Start) -> None:
    if re.match(rb"\x80[\x02-\x05]", start.data):
        raise InputError(
            "This is a pickle, which is never loaded, as that could run code. "
            "Save the data with numpy.save, or as Parquet or CSV."
        )
    if start.data.startswith(b"\x89HDF"):
        raise InputError("This is an HDF5 file. Save the array that you need with numpy.save.")
    if start.data.startswith(b"version https://git-lfs"):
        raise InputError("This is a Git LFS pointer, and not the file itself. Run `git lfs pull`.")
    if start.members:
        raise InputError("This is a zip archive of other files. Unpack it, and give the files.")
