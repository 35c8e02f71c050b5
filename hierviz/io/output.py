"""Files that appear whole or not at all, as a running service may be reading them."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

import pandas as pd

from hierviz.errors import InputError
from hierviz.io.formats.files import expand
from hierviz.io.text import FilePath


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A draft beside the file, which takes its place if the block ends well."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is a folder or a device. Give the name of a file.")
    draft = target.with_name(f".{uuid4().hex}.part")
    try:
        with ExitStack() as cleanup:
            with draft.open("xb") as file:
                cleanup.callback(draft.unlink, missing_ok=True)
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(
            f"{path} can't be written, and is unchanged: {error.strerror or error}. "
            "Check the folder's permissions and free space."
        ) from None


def check_not_an_input(path: FilePath, sources: Iterable[FilePath | None]) -> None:
    target = Path(path).expanduser()
    if target.exists() and any(
        target.samefile(file) for source in filter(None, sources) for file in expand(source)
    ):
        raise InputError(f"{path} is one of the inputs, and would be lost. Write to another file.")


def write_csv(batches: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    """For programs: ids are kept exactly, even those that a spreadsheet would take for formulas."""
    for number, batch in enumerate(batches):
        file.write(batch.to_csv(index=False, header=number == 0, lineterminator="\n").encode())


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
