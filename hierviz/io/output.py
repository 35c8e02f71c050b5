"""Files that appear whole or not at all, as a running service may be reading them."""

import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

import pandas as pd

from hierviz.errors import InputError, quoted, warn_of
from hierviz.io.export import csv_bytes, formulas_in
from hierviz.io.formats.files import expand
from hierviz.io.text import FilePath
from hierviz.notes import Note

_OPEN_FILES = Path("/proc/self/fd")
_PATIENCE_SECONDS, _PAUSE_SECONDS = 2, 0.02


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A draft beside the file, which takes its place if the block ends well."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is a folder or a device. Give the name of a file.")
    draft = target.with_name(f".{uuid4().hex}.part")
    try:
        with ExitStack() as cleanup:
            cleanup.callback(draft.unlink, missing_ok=True)
            nameless = _nameless_file(target.parent)
            with nameless or draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
                if nameless:
                    # With a `src_dir_fd`, which an absolute path ignores, Python follows the link.
                    os.link(_OPEN_FILES / str(file.fileno()), draft, src_dir_fd=file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            despite_readers(partial(draft.replace, target))
    except OSError as error:
        raise InputError(
            f"{path} can't be written, and is unchanged: {error.strerror or error}. "
            "Check the folder's permissions and free space, and that no other program has the file open."
        ) from None


def despite_readers(change: Callable[[], object]) -> None:
    """Tries again for a moment, as Windows won't replace or delete a file while anyone is reading it."""
    for _ in range(round(_PATIENCE_SECONDS / _PAUSE_SECONDS)):
        with suppress(PermissionError):
            change()
            return
        time.sleep(_PAUSE_SECONDS)
    change()


def _nameless_file(folder: Path) -> BinaryIO | None:
    """It vanishes with its process, however that ends. Linux has them, on most file systems."""
    if hasattr(os, "O_TMPFILE") and _OPEN_FILES.is_dir():
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def check_not_an_input(path: FilePath, sources: Iterable[FilePath | None]) -> None:
    target = Path(path).expanduser()
    if target.exists() and any(
        target.samefile(file) for source in filter(None, sources) for file in expand(source)
    ):
        raise InputError(f"{path} is one of the inputs, and would be lost. Write to another file.")


def write_csv(batches: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    """Text that would run as a formula gets an apostrophe, and a warning, as it may be an id to join by."""
    formulas: list[str] = []
    for number, batch in enumerate(batches):
        file.write(csv_bytes(batch, header=number == 0))
        formulas = formulas or formulas_in(batch)
    if formulas:
        text = (
            f"Text such as {quoted(formulas[0])} got an apostrophe in front, so that no spreadsheet runs it "
            "as a formula. To keep it as it is, write a .parquet file."
        )
        warn_of([Note("defused_formulas", text)])


def write_parquet(batches: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    # A policy itself must load without pyarrow.
    import pyarrow as pa
    import pyarrow.parquet as pq

    with ExitStack() as closing:
        writer = None
        for batch in batches:
            table = pa.Table.from_pandas(batch, preserve_index=False)
            writer = writer or closing.enter_context(pq.ParquetWriter(file, table.schema))
            writer.write_table(table)


WRITERS = {".csv": write_csv, ".parquet": write_parquet}
