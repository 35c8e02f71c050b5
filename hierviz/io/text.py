"""From a file to its text, however it was saved."""

import codecs
import gzip
import json
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hierviz.errors import InputError

FilePath = str | os.PathLike[str]

MAX_EXPANDED_BYTES = 1 << 30
"""What a compressed file may grow to."""

_GZIP_MARK = b"\x1f\x8b"
# UTF-32's little-endian mark begins with UTF-16's, so it goes first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_CONTROL_CHARACTERS = [chr(code) for code in (*range(0x09), *range(0x0E, 0x1A))]
_CHUNK_BYTES = 1 << 24


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Start the message of any InputError with the file's name, once."""
    try:
        yield
    except InputError as error:
        prefix = f"{Path(path).name or path}: "
        raise InputError(prefix + str(error).removeprefix(prefix)) from None


def read_text(path: FilePath) -> str:
    """The text of a file, which may be gzipped, with "\\n" between its lines."""
    with naming(path):
        data = read_bytes(path)
        return decode(data, detect_encoding(data))


def read_json(path: FilePath) -> Any:
    """A JSON document, or the list of a JSON Lines file's values."""
    with naming(path):
        return parse_json(read_text(path))


def read_bytes(path: FilePath, most: int | None = None) -> bytes:
    """A file's content, or its first `most` bytes, unpacked if it is gzipped."""
    with naming(path):
        if Path(path).is_dir():
            raise InputError("This is a folder. Give a file in it.")
        try:
            with Path(path).open("rb") as file:
                if not file.peek(2).startswith(_GZIP_MARK):
                    return file.read(most)
                with gzip.GzipFile(fileobj=file) as unpacked:
                    return unpacked.read(most) if most else _read_within_limit(unpacked)
        except FileNotFoundError:
            raise InputError(f"There is no such file. Check the path: {path}") from None
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError("The gzip file is damaged or cut short. Copy it again.") from None
        except OSError as error:
            raise InputError(f"The file can't be read: {error.strerror or error}.") from None


def _read_within_limit(file: gzip.GzipFile) -> bytes:
    # Measured first, so that a file which is refused never takes up the memory.
    while file.read(_CHUNK_BYTES):
        check_expanded_size(file.tell())
    file.seek(0)
    return file.read()


def check_expanded_size(size: int) -> None:
    if size > MAX_EXPANDED_BYTES:
        raise InputError(
            f"The file unpacks to more than {MAX_EXPANDED_BYTES >> 20:,} MB, which is the limit. "
            "Save it as plain text, or keep only the part that you need."
        )


def detect_encoding(data: bytes, *, whole: bool = True) -> str:
    """The codec for these bytes, which are the start of a file unless they are `whole`."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return encoding
    if wide := _wide_encoding(data[:4096]):
        return wide
    try:
        codecs.getincrementaldecoder("utf-8")().decode(data, final=whole)
    except UnicodeDecodeError:
        return _legacy_encoding(data[: 1 << 18])
    return "utf-8"


def _wide_encoding(start: bytes) -> str | None:
    """UTF-16 or UTF-32, from where the zero bytes of line ends, digits and Latin letters fall."""
    zeros = [start[offset::4].count(0) for offset in range(4)]
    if sum(zeros) < max(2, len(start) // 50):
        return None
    little_endian = zeros[1] + zeros[3] > zeros[0] + zeros[2]
    top_bytes = zeros[2:] if little_endian else zeros[:2]
    bits = 32 if min(top_bytes) >= 0.9 * (len(start) // 4) else 16
    if bits == 16 and 4 * min(zeros[1] + zeros[3], zeros[0] + zeros[2]) > sum(zeros):
        return None
    return f"utf-{bits}-{'le' if little_endian else 'be'}"


def _legacy_encoding(start: bytes) -> str:
    # Guessing is unreliable for a few accents among ASCII, and sound for whole words in another script.
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", start)]
    if b"\0" not in start and 2 * sum(run for run in runs if run >= 3) > sum(runs):
        from charset_normalizer import from_bytes

        if guess := from_bytes(start[: start.rfind(b"\n") + 1] or start).best():
            return guess.encoding
    return "cp1252"


def decode(data: bytes, encoding: str, *, whole: bool = True) -> str:
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(data, final=whole)
    except UnicodeError:
        raise InputError(
            "This is not a text file, or its encoding is unknown. Save it as UTF-8 text."
        ) from None
    # Files joined with `cat` have byte-order marks inside, and DOS ended a file with Ctrl-Z.
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\ufeff", "").rstrip("\x1a")
    if found := [position for position in map(text.find, _CONTROL_CHARACTERS) if position >= 0]:
        line = text.count("\n", 0, min(found)) + 1
        raise InputError(
            f"This is not a text file: line {line} has the control character {text[min(found)]!r}. "
            "Save it as UTF-8 text."
        )
    return text


def parse_json(text: str, **hooks: Any) -> Any:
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
        cause = error.msg.removesuffix(" at")
        raise InputError(
            f"The JSON is broken at line {error.lineno}, column {error.colno}: {cause}."
        ) from None
    except RecursionError:
        raise InputError("The JSON is nested more deeply than the limit allows.") from None
    except InputError:
        raise
    except ValueError:
        raise InputError("The JSON holds a number with thousands of digits. Put it in quotes.") from None
    if not values:
        raise InputError("The file is empty.")
    return values[0] if len(values) == 1 else values
