"""Excel workbooks and Parquet files, as tables of text."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hierviz.errors import InputError, quoted, some_of
from hierviz.io.tables.table import Table
from hierviz.io.text import check_expanded_size

MAX_CELLS = 50_000_000
_MOST_SHEET_ROWS = 1 << 20


def read_workbook(data: bytes, sheet: str | None) -> Table:
    """The named sheet, or else the visible one with the most rows."""
    import openpyxl

    with _refusing_damage("an Excel workbook (.xlsx)"), warnings.catch_warnings():
        # openpyxl warns of styles and extensions that it drops, and only the values matter here.
        warnings.simplefilter("ignore")
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_expanded_size(sum(member.file_size for member in archive.infolist()))
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        if sheet is not None:
            if sheet not in book.sheetnames:
                raise InputError(f"There is no sheet {quoted(sheet)}, only {some_of(book.sheetnames)}.")
            return _read_sheet(book[sheet])
        tables = {page.title: _read_sheet(page) for page in book.worksheets if page.sheet_state == "visible"}
        title = max(tables, key=lambda name: len(tables[name]))
    others = [name for name, table in tables.items() if name != title and table.rows]
    notes = [f"The longest sheet, {quoted(title)}, was read, and not {some_of(others)}."] if others else []
    return Table(rows=tables[title].rows, lines=tables[title].lines, warnings=tuple(notes))


def _read_sheet(sheet: Any) -> Table:
    # The size that a sheet declares is often wrong.
    sheet.reset_dimensions()
    rows, lines = [], []
    cells = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells += len(values)
        _check_cell_count(cells)
        if number > _MOST_SHEET_ROWS:
            raise InputError("A sheet has more rows than Excel allows, so the workbook is damaged.")
        row = tuple(map(cell_text, values))
        if any(row) and not row[0].startswith("# "):
            rows.append(row)
            lines.append(number)
    return Table(rows=rows, lines=lines)


def read_parquet(data: bytes) -> Table:
    import pyarrow.parquet as pq

    with _refusing_damage("a Parquet file"):
        about = pq.ParquetFile(io.BytesIO(data)).metadata
        groups = [about.row_group(number) for number in range(about.num_row_groups)]
        check_expanded_size(sum(group.total_byte_size for group in groups))
        _check_cell_count(
            sum(group.column(n).num_values for group in groups for n in range(group.num_columns))
        )
        # As dictionaries, a long text that fills many rows is held once.
        names = about.schema.to_arrow_schema().names
        content = pq.ParquetFile(io.BytesIO(data), read_dictionary=names).read()
        columns = [
            [name.strip(), *_column_text(column)] for name, column in zip(names, content.columns, strict=True)
        ]
    # pandas writes its index last; in text it comes first.
    columns.sort(key=lambda column: not column[0].startswith("__index_level_"))
    rows = list(zip(*columns, strict=True))
    table = Table(rows=rows, lines=range(1, len(rows) + 1), declares_header=True)
    return table.keeping([number for number, row in enumerate(rows) if any(row)])


def _column_text(column: Any) -> Iterator[str]:
    for chunk in column.chunks:
        if hasattr(chunk, "dictionary"):
            texts = [cell_text(value) for value in chunk.dictionary.to_pylist()]
            yield from ("" if code is None else texts[code] for code in chunk.indices.to_pylist())
        else:
            yield from map(cell_text, chunk.to_pylist())


def cell_text(value: object) -> str:
    """A stored value as it would be typed. A list's items are joined by "|"."""
    if isinstance(value, str):
        return value.strip()
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode("utf-8", errors="replace").strip()
    if isinstance(value, list):
        return "|".join(map(cell_text, value))
    return str(value)


def _check_cell_count(count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(
            f"The table has more than {MAX_CELLS:,} cells, which is the limit. Remove unused columns."
        )


@contextmanager
def _refusing_damage(kind: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        # Neither library has one error for a damaged file: XML, zip, key and value errors all come through.
        raise InputError(
            f"This can't be read as {kind}: {quoted(error)}. Save it again, or as CSV."
        ) from None
