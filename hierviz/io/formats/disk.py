"""Reading parts of a big file without holding it open or in memory."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hierviz.errors import InputError, quoted
from hierviz.io.text import check_expanded_size

ZIP_START = b"PK\x03\x04"


class SavedFile(io.RawIOBase):
    """A file that is opened anew for each read, so that Windows lets the user move or replace it."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._stamp = self._stamp_now()
        self.size = self._stamp[0]
        self._position = 0

    def _stamp_now(self) -> tuple[int, int]:
        try:
            status = self.path.stat()
        except OSError:
            raise InputError("The file is no longer there. Put it back, or load it again.") from None
        return status.st_size, status.st_mtime_ns

    def check_unchanged(self) -> None:
        if self._stamp_now() != self._stamp:
            raise InputError("The file has changed since it was loaded. Load it again.")

    def check_holds(self, end: int) -> None:
        if end > self.size:
            raise InputError(
                f"The file is cut short, at {self.size:,} bytes of at least {end:,}. Save or copy it again."
            )

    def check_expansion(self, size: int) -> None:
        check_expanded_size(size, self.size)

    @contextmanager
    def opened(self) -> Iterator[io.BufferedReader]:
        self.check_unchanged()
        with refusing_damage("a file"), self.path.open("rb") as file:
            yield file

    def bytes_at(self, offset: int, count: int) -> NDArray[np.uint8]:
        self.check_holds(offset + count)
        data = np.empty(count, dtype=np.uint8)
        with self.opened() as file:
            file.seek(offset)
            missing = count - file.readinto(data.data)
            self.check_holds(self.size + missing)
        return data

    # The rest lets zipfile and pyarrow treat this as an open file.

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self.size}
        self._position = origins[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        with self.opened() as file:
            file.seek(self._position)
            count = file.readinto(buffer)
        self._position += count
        return count


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """For calls into libraries, whose errors for a damaged file are of many types."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"This can't be read as {kind}: {quoted(error)}. Save or copy it again.") from None
