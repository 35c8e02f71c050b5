"""Tables of text, from delimited files, Excel workbooks and Parquet."""

from hierviz.io.tables.delimited import LINES, WHITESPACE, separator_named
from hierviz.io.tables.headers import first_row_is_header, header_key
from hierviz.io.tables.layout import Layout, sniff_layout
from hierviz.io.tables.reading import is_binary_table, parse_table, read_lines, read_table
from hierviz.io.tables.table import Row, Table

__all__ = [
    "LINES",
    "WHITESPACE",
    "Layout",
    "Row",
    "Table",
    "first_row_is_header",
    "header_key",
    "is_binary_table",
    "parse_table",
    "read_lines",
    "read_table",
    "separator_named",
    "sniff_layout",
]
