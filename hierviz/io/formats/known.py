"""Opening a file of any kind, which is told by its content or else by its ending."""

import gzip
import re
import zipfile
from pathlib import Path

from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import InputError
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.disk import ZIP_START, refusing_damage
from hierviz.io.formats.numpy_files import open_npy, open_npz
from hierviz.io.formats.parquet import ParquetTable
from hierviz.io.formats.sheets import Sheet
from hierviz.io.formats.stored import Arrays
from hierviz.io.formats.table import Table
from hierviz.io.formats.text_tables import TextTable
from hierviz.io.formats.workbooks import read_workbook
from hierviz.io.text import opened

OWN_DOCUMENT = "hierviz.json"
"""The first member of the archives that hierviz writes."""

_KIND_OF_SUFFIX = {
    **{f".{kind}": kind for kind in ("npy", "npz", "pt", "safetensors", "parquet", "xlsx")},
    **{".pth": "pt", ".pq": "parquet"},
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".gz"), "text"),
}
SUFFIXES = tuple(_KIND_OF_SUFFIX)

_STARTS = {
    "npy": rb"\x93NUMPY",
    "pt": rb"\x80\x02\x8a\x0a",
    "safetensors": rb'....\0\0\0\0\{"',
    "parquet": rb"PAR1\x15",
}
_MEMBERS = {"npz": ".npy", "pt": "/data.pkl", "xlsx": "xl/workbook.xml"}
_NEVER_READ = {
    rb"\x80[\x02-\x05]": "This is a pickle, which is never loaded, as that could run code. "
    "Save the data with numpy.save, or as Parquet or CSV.",
    rb"\x89HDF": "This is an HDF5 file. Save the array that you need with numpy.save.",
    rb"version https://git-lfs": "This is a Git LFS pointer, and not the file itself. Run `git lfs pull`.",
    rb"\xd0\xcf\x11\xe0": "This is an old or password-protected Excel file. Save it as .xlsx or CSV.",
    ZIP_START: "This is a zip archive of other files. Unpack it, and give the files.",
}


def open_file(path: Path, kind: str, choices: Choices, tree: Hierarchy | None) -> Arrays | Table | Sheet:
    """`kind` is what `kind_of` gives, and the `tree` is as for a TextTable."""
    if kind == "text":
        return Sheet(path, choices)
    if kind == "parquet":
        return ParquetTable(path, choices)
    if kind == "xlsx":
        rows = read_workbook(path, choices)
        blank = sorted(set(range(max(rows))) - set(rows))
        return TextTable(list(rows.values()), list(rows), choices, tree, blank)
    if kind == "npy":
        return open_npy(path)
    if kind == "npz":
        return open_npz(path)
    # Reading a hierarchy doesn't wait for torch to load.
    from hierviz.io.formats.torch_files import open_pt, open_safetensors

    return open_pt(path) if kind == "pt" else open_safetensors(path)


def kind_of(path: Path) -> str:
    with opened(path) as file:
        start, is_gzipped = file.read(64), isinstance(file, gzip.GzipFile)
    if not start:
        raise InputError("The file is empty.")
    members = []
    if start.startswith(ZIP_START) and not is_gzipped:
        with (
            refusing_damage("a zip archive, as it is damaged or cut short"),
            zipfile.ZipFile(path) as archive,
        ):
            members = archive.namelist()
    if OWN_DOCUMENT in members:
        raise InputError(
            "This is a saved run, which has fronts and not scores. Add it to a project by itself, "
            "with `hierviz add PROJECT FILE`, or open it with `hierviz.load_evaluation`."
        )
    kinds = [kind for kind, mark in _STARTS.items() if re.match(mark, start, re.DOTALL)]
    kinds += [kind for kind, ending in _MEMBERS.items() if any(name.endswith(ending) for name in members)]
    for mark, refusal in _NEVER_READ.items():
        if not kinds and re.match(mark, start):
            raise InputError(refusal)
    kind = kinds[0] if kinds else _KIND_OF_SUFFIX.get(path.suffix.lower(), "text")
    if kind != "text" and is_gzipped:
        raise InputError("Only text files are read through gzip. Unpack this one first.")
    return kind
