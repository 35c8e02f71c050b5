"""A sentence for each run, after its colour and title."""

import html
from collections.abc import Iterable

import streamlit as st


def show_run_lines(lines: Iterable[tuple[str, str, str]]) -> None:
    """Each is a colour, a title and a sentence."""
    parts = (
        f'<div><span style="color: {colour}">●</span>&nbsp;'
        f"<b>{html.escape(title)}</b>: {html.escape(words)}</div>"
        for colour, title, words in lines
    )
    st.html(f'<div style="overflow-wrap: anywhere">{"".join(parts)}</div>')
