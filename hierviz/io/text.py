"""From a file to its text, however it was saved."""

import codecs
import gzip
import io
import json
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

from hierviz.errors import InputError, quoted

FilePath = str | os.PathLike[str]

MAX_EXPANDED_BYTES = 1 << 30
"""What a compressed file may grow to, if it is read whole."""
MAX_EXPANSION = 100
"""How many times its own size a file that is read in parts may unpack to, beyond that."""

# With every code page to choose from, Western European text is often taken for its neighbours'.
_ENCODINGS = """
    ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be
    cp1252 cp1251 koi8-r cp1253 cp1255 cp1256 cp874 cp932 euc-jp gb18030 big5 cp949
"""
# A few Western accents fit Thai about as well, and are far more common.
_WEIGHTS: dict[str | None, float] = {"Windows-1252": 1.5}
_CONTROL_CHARACTERS = [chr(code) for code in (*range(0x09), *range(0x0E, 0x1A))]
_SAMPLE_BYTES = 1 << 16
_CHUNK_CHARACTERS = 1 << 22


def with_home(path: FilePath) -> Path:
    """With the user's home folder in place of a "~" at the start."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib raises on an unknown user)


@contextmanager
def naming_file(path: FilePath | None) -> Iterator[None]:
    """Starts the message of any InputError with the file's name, once. None is for data in memory."""
    try:
        yield
    except InputError as error:
        if path is None:
            raise
        prefix = f"{Path(path).name or path}: "
        raise InputError(prefix + str(error).removeprefix(prefix)) from None


@contextmanager
def opened(path: FilePath) -> Iterator[IO[bytes]]:
    """A file's bytes, unpacked if it is gzipped."""
    found = with_home(path)
    if found.is_dir():
        raise InputError("This is a folder. Give a file in it.")
    try:
        with found.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file  # type: ignore[misc]
    except FileNotFoundError:
        raise InputError(f"There is no such file. Check the path: {path}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError("The gzip file is damaged or cut short. Copy it again.") from None
    except OSError as error:
        raise InputError(f"The file can't be read: {error.strerror or error}.") from None


def check_expanded_size(size: int, packed_size: int = 0) -> None:
    if size > (limit := max(MAX_EXPANDED_BYTES, MAX_EXPANSION * packed_size)):
        raise InputError(
            f"The file unpacks to more than {limit >> 20:,} MB, which is the limit. "
            "Save it uncompressed, or keep only the part that you need."
        )


def _blocks(path: FilePath, packed_size: int) -> Iterator[bytes]:
    with opened(path) as file:
        while block := file.read(_SAMPLE_BYTES):
            if isinstance(file, gzip.GzipFile):
                check_expanded_size(file.tell(), packed_size)
            yield block


def encoding_of(path: FilePath) -> str:
    import chardet

    # Plain ASCII reads alike in every code page, so the sample is the first block that is not.
    file = with_home(path)
    blocks = _blocks(path, file.stat().st_size if file.is_file() else 0)
    first = next(blocks, b"")
    sample = next((block for block in chain([first], blocks) if not block.isascii()), first)
    # With the next block, in case this one ends inside its only such character.
    fitting = chardet.detect_all(sample + next(blocks, b""), True, include_encodings=_ENCODINGS.split())
    found = max(fitting, key=lambda one: one["confidence"] * _WEIGHTS.get(one["encoding"], 1))
    return codecs.lookup(found["encoding"] or "utf-8").name.replace("ascii", "utf-8")


def text_chunks(path: FilePath, encoding: str) -> Iterator[str]:
    """The text in parts that end where a line does, with "\\n" between its lines."""
    lines_before = 0
    try:
        with opened(path) as file:
            decoded = io.TextIOWrapper(file, encoding, newline="\n")
            while chunk := decoded.read(_CHUNK_CHARACTERS) + decoded.readline():
                # Files joined with `cat` have byte-order marks inside, and DOS ended a file with Ctrl-Z.
                chunk = chunk.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
                chunk = chunk.replace("\ufeff", "").rstrip("\x1a")
                if found := [place for place in map(chunk.find, _CONTROL_CHARACTERS) if place >= 0]:
                    line = lines_before + chunk.count("\n", 0, min(found)) + 1
                    raise InputError(
                        f"This is not a text file: line {line} has the control character "
                        f"{chunk[min(found)]!r}. Save it as UTF-8 text."
                    )
                lines_before += chunk.count("\n")
                yield chunk
    except (UnicodeError, LookupError):
        raise InputError(
            f"This is not a text file, or its encoding is not {quoted(encoding)}. Save it as UTF-8 text."
        ) from None


def read_text(path: FilePath, encoding: str | None = None) -> str:
    with naming_file(path):
        # Measured first, so that a file which is refused never takes up the memory.
        for _ in _blocks(path, 0):
            pass
        return "".join(text_chunks(path, encoding or encoding_of(path)))


def read_json(path: FilePath) -> Any:
    """A JSON document, or the list of a JSON Lines file's values."""
    with naming_file(path):
        return parse_json(read_text(path))


def parse_json(text: str, first_line: int = 1, **hooks: Any) -> Any:
    """One JSON value, or a list of them if several follow each other. `hooks` go to the decoder."""
    decoder = json.JSONDecoder(**hooks)
    next_value = re.compile(r"\S")
    values = []
    position = 0
    try:
        while start := next_value.search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        line, cause = first_line + error.lineno - 1, error.msg.removesuffix(" at")
        raise InputError(f"The JSON is broken at line {line}, column {error.colno}: {cause}.") from None
    except RecursionError:
        raise InputError("The JSON is nested more deeply than the limit allows.") from None
    except InputError:
        raise
    except ValueError:
        raise InputError("The JSON holds a number with thousands of digits. Put it in quotes.") from None
    if not values:
        raise InputError("The file is empty.")
    return values[0] if len(values) == 1 else values
