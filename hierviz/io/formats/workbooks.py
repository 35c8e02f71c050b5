"""Excel workbooks."""

import warnings
import zipfile
from pathlib import Path
from typing import Any

from hierviz.errors import InputError, choose, quoted, some_of
from hierviz.io.formats.cells import text_of
from hierviz.io.formats.choices import Choices
from hierviz.io.formats.delimited import Row
from hierviz.io.formats.disk import refusing_damage
from hierviz.io.formats.table import check_cell_count
from hierviz.io.text import check_expanded_size

_MOST_SHEET_ROWS = 1 << 20


def read_workbook(path: Path, choices: Choices) -> dict[int, Row]:
    """The rows by their number, of the stated sheet or else the visible one with the most."""
    import openpyxl

    with refusing_damage("an Excel workbook"), warnings.catch_warnings(), path.open("rb") as file:
        # openpyxl warns of styles and extensions that it drops, and only the values matter here.
        warnings.simplefilter("ignore")
        check_expanded_size(sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
        workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
        pages = {page.title: page for page in workbook.worksheets}
        if (stated := choices.stated.key) is not None:
            sheets = {stated: _rows_of(choose(pages, stated, "sheet"))}
        else:
            sheets = {title: _rows_of(page) for title, page in pages.items() if page.sheet_state == "visible"}
        title = choices.settle("key", lambda: max(sheets, key=lambda name: len(sheets[name])))
    choices.left_out += [f"sheet {quoted(other)}" for other in pages if other != title]
    if others := [other for other, rows in sheets.items() if other != title and rows]:
        choices.guess(f"The longest sheet, {quoted(title)}, was read, and not {some_of(others)}.", "key")
    rows = {number: row for number, row in sheets[title].items() if number > (choices.stated.skip or 0)}
    if not rows:
        raise InputError("The file is empty.")
    return rows


def _rows_of(sheet: Any) -> dict[int, Row]:
    # The size that a sheet declares is often wrong.
    sheet.reset_dimensions()
    rows, cells = {}, 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells += len(values)
        check_cell_count(cells)
        if number > _MOST_SHEET_ROWS:
            raise InputError("A sheet has more rows than Excel allows, so the workbook is damaged.")
        row = tuple(map(text_of, values))
        if any(row) and not row[0].startswith("# "):
            rows[number] = row
    return rows
