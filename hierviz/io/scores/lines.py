"""Outputs in text whose lines are of uneven lengths."""

from hierviz.core.hierarchy import Hierarchy
from hierviz.core.lookup import FASTTEXT_LABEL
from hierviz.errors import InputError, counted, quoted
from hierviz.io.formats.cells import is_scored_lineage
from hierviz.io.formats.sheets import Sheet
from hierviz.io.formats.stored import objects
from hierviz.io.formats.table import Table
from hierviz.io.scores.top_k import NO_ANSWER


def table_of_outputs(sheet: Sheet, tree: Hierarchy) -> Table:
    lines = [line for _, line in sheet.start if line.strip()]
    words = lines[0].split() if lines else []
    is_fasttext = (
        words and all(word.startswith(FASTTEXT_LABEL) for word in words[::2]) and "," not in lines[0]
    )
    if sheet.choices.stated.format == "fasttext" or (is_fasttext and not sheet.choices.is_stated("format")):
        return _fasttext(sheet)
    # A sequence that SINTAX can't place has only its id, and a lineage has separators of its own.
    cells = (cell.strip('"') for line in lines[:20] for cell in line.split("\t")[1:])
    if not sheet.choices.is_stated("separator") and any(map(is_scored_lineage, cells)):
        sheet.separator = "\t"
    return sheet.streamed(tree)


def _fasttext(sheet: Sheet) -> Table:
    """What `fasttext predict-prob` prints. An example with no class above its threshold has an empty line."""
    numbers, rows = [], []
    for number, line in sheet.lines():
        words = line.split()
        if len(words) % 2 or any(word.startswith(FASTTEXT_LABEL) for word in words[1::2]):
            raise InputError(
                f"Line {number}, {quoted(line)}, lacks a probability. Use fastText's predict-prob."
            )
        numbers.append(number)
        rows.append(words or [NO_ANSWER, "0"])
    if empty := [number for number, row in zip(numbers, rows, strict=True) if row[0] == NO_ANSWER]:
        count = counted(len(empty), "empty line")
        sheet.choices.notes.append(f"Read {count} as examples with no answer, from line {empty[0]}.")
    sheet.choices.settled["format"] = "fasttext"
    columns = [objects([row[start::2] for row in rows]) for start in (0, 1)]
    return Table(["classes", "scores"], columns, sheet.choices, lambda row: f"line {numbers[row]}")
