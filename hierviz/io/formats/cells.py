"""What a cell holds, as people and programs write it."""

import re
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from hierviz.core.arrays import Floats
from hierviz.errors import InputError, quoted

_Cells = TypeVar("_Cells", Sequence[str], NDArray[Any])

Place = Callable[[int], str]
"""Says where a row is, for a message: "line 7"."""

NOTHING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "none", "null"})
"""Ways to write that there is no value, in lower case."""

SCORED_STEP = re.compile(r'\s*"?([^;,]*?)"?\((\d+(?:\.\d+)?)\)\s*(?:[;,]|$)')
"""One step of a lineage with its confidence, as in "d:Bacteria(1.00)," and "Firmicutes(98);"."""

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_DECIMAL_COMMA = re.compile(r"[-+−]?\d*,\d+([eE][-+]?\d+)?\s*%?")
_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
_WHOLE = re.compile(r"[-+]?(0|[1-9][0-9]{0,17})([.,]0{1,2}|\.0*)?")
_EXPONENT = re.compile(r"[-+]?[0-9](\.[0-9]{1,40})?[eE][-+][0-9]{1,2}")


def row_place(row: int) -> str:
    return f"row {row}"


def text_of(cell: object) -> str:
    """The cell as it would be typed: 3.0 gives "3", and any kind of missing value gives ""."""
    if isinstance(cell, np.ndarray | np.generic):
        cell = cell.tolist()
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, list):
        return "|".join(map(text_of, cell))
    if isinstance(cell, bytes):
        return cell.decode("utf-8", errors="replace").strip()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if (text := str(cell)) in ("None", "nan", "<NA>", "NaT") else text


def texts_of(cells: NDArray[Any]) -> list[str]:
    return [text_of(cell) for cell in cells.tolist()]


def spread(cells: _Cells, most: int = 100) -> _Cells:
    """At most so many, evenly spaced from the first to the last."""
    return cells[:: len(cells) // most + 1]


def mostly(flags: Iterable[object]) -> bool:
    """Whether more than half are true. It is the one measure by which values suggest a reading."""
    return sum(1 if flag else -1 for flag in flags) > 0


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def is_scored_lineage(text: str) -> bool:
    return text.endswith((")", ");")) and text.count("(") > 1 and not SCORED_STEP.sub("", text)


def count_up(texts: Sequence[str]) -> bool:
    """Whether these are the numbers from 0 or from 1, in any order."""
    if not texts or not all(text.isdecimal() and len(text) < 10 for text in texts):
        return False
    numbers = sorted(map(int, texts))
    return numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def number_in(text: str) -> float | None:
    """The number, written with a point or a comma; NaN for no value; None for other text."""
    if text.casefold() in NOTHING:
        return np.nan
    plain = text.replace("−", "-").replace(",", ".")
    try:
        return float(plain[:-1]) / 100 if plain.endswith("%") else float(plain)
    except ValueError:
        return None


def whole_number_in(text: str) -> int | None:
    """3 for "3", "3.0" and "3.0e+00". "007" is a name, and "1,000" could be either of two numbers."""
    if _WHOLE.fullmatch(text):
        return int(text.replace(",", ".").partition(".")[0])
    if not _EXPONENT.fullmatch(text):
        return None
    number = Decimal(text)
    return int(number) if number == int(number) and abs(number) < 10**18 else None


def are_whole_numbers(texts: Iterable[str]) -> bool:
    return all(whole_number_in(text) is not None for text in texts)


def without_decimals(texts: list[str]) -> list[str]:
    """Whole numbers that were written as 3.0, if all are whole, as "3"."""
    if all(map(str.isdecimal, texts)) or not are_whole_numbers(texts):
        return texts
    return [str(whole_number_in(text)) for text in texts]


def numbers_of(cells: NDArray[Any], place: Place) -> Floats:
    """One column as float64, with NaN for its empty cells."""
    try:
        return cells.astype(np.float64, copy=False)
    except (ValueError, TypeError, OverflowError):
        texts = texts_of(cells)
    numbers = [number_in(text) for text in texts]
    if None in numbers:
        row = numbers.index(None)
        raise InputError(
            f"{quoted(texts[row])} in {place(row)} is not a number. Correct it, or empty the cell."
        )
    commas = [row for row, text in enumerate(texts) if _DECIMAL_COMMA.fullmatch(text)]
    grouped = [row for row in commas if _GROUPED.fullmatch(texts[row])]
    if grouped and any("." in text for text in texts):
        raise InputError(
            f"The comma in {quoted(texts[grouped[0]])}, in {place(grouped[0])}, may be a decimal mark or a "
            "thousands separator. Write every number with a decimal point only."
        )
    return np.array(numbers, dtype=np.float64)
