"""Buttons that save a file."""

from collections.abc import Callable
from mimetypes import guess_type
from typing import Any

import pandas as pd
import streamlit as st

from hierviz.io.export import csv_bytes


def offer_file(
    label: str, name: str, content: str | bytes | Callable[[], str | bytes], **options: Any
) -> None:
    """A function is called only on a click, which leaves the page as it is."""
    mime, _ = guess_type(name)
    st.download_button(label, content, name, mime, on_click="ignore", icon=":material/download:", **options)


def offer_csv(label: str, name: str, table: pd.DataFrame, **columns: str | float) -> None:
    """`columns` are added to the table, to say what it is of."""
    offer_file(label, name, lambda: csv_bytes(table.assign(**columns)))
