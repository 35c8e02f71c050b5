"""Reading a table from any kind of file."""

from hierviz.errors import InputError
from hierviz.io.tables.binary import read_parquet, read_workbook
from hierviz.io.tables.delimited import LINES, separator_named, split_lines
from hierviz.io.tables.table import Table
from hierviz.io.tables.tidying import tidied
from hierviz.io.text import FilePath, naming, read_bytes, read_text

_ZIP_MARK = b"PK\x03\x04"
_PARQUET_MARK = b"PAR1\x15"
_OLD_EXCEL_MARK = b"\xd0\xcf\x11\xe0"


def read_table(path: FilePath, *, separator: str | None = None, sheet: str | None = None) -> Table:
    """The table in a text file, an Excel workbook or a Parquet file, told apart by content.

    Blank rows, comments, titles, empty columns and a pandas index are left out; a header is left in.
    Unless it is given, the separator is a tab, ";", ",", "|", `WHITESPACE` or, for one column, `LINES`.
    A workbook gives its longest sheet unless one is named. There is always at least one row.
    """
    with naming(path):
        if not is_binary_table(path):
            return parse_table(read_text(path), separator=separator)
        data = read_bytes(path)
        if data.startswith(_OLD_EXCEL_MARK):
            raise InputError("This is an old or password-protected Excel file. Save it as .xlsx or CSV.")
        return _finished(read_workbook(data, sheet) if data.startswith(_ZIP_MARK) else read_parquet(data))


def read_lines(path: FilePath) -> Table:
    """A text file as one column of whole lines, without blank lines and comments."""
    return read_table(path, separator=LINES)


def parse_table(text: str, *, separator: str | None = None) -> Table:
    """`read_table` for text that is in memory."""
    return _finished(split_lines(text.split("\n"), separator and separator_named(separator)))


def is_binary_table(path: FilePath) -> bool:
    """Whether the file starts as a workbook or a Parquet file does."""
    return read_bytes(path, 8).startswith((_ZIP_MARK, _PARQUET_MARK, _OLD_EXCEL_MARK))


def _finished(table: Table) -> Table:
    if not table.rows:
        raise InputError("The file is empty.")
    return tidied(table)
