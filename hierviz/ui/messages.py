"""Messages and progress. Streamlit reads Markdown in most places, so users' text goes through `plain`."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NoReturn

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from hierviz.core.progress import Progress
from hierviz.errors import InputError

_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")
# Streamlit finds links, emoji, icons and arrows even in escaped text. A word joiner breaks them up unseen.
_STILL_FOUND = re.compile(r"(?<=[:@])(?=\S)|(?<=www)(?=\.)|(?<=[-<>~])(?=[->=])", re.IGNORECASE)
_QUIET_SECONDS = 0.5


def plain(text: object) -> str:
    """Markdown that shows exactly this text, on one line."""
    return _PUNCTUATION.sub(r"\\\1", _STILL_FOUND.sub("\u2060", " ".join(str(text).split())))


def show_warnings(messages: Iterable[str]) -> None:
    for message in messages:
        st.warning(plain(message), icon=":material/warning:")


def show_error(message: object) -> None:
    st.error(plain(message), icon=":material/error:")


def redraw_with_notice(notice: str) -> NoReturn:
    """After a change: draws the page afresh, and then says what was done."""
    st.session_state["notice"] = notice
    st.rerun()


def show_notice() -> None:
    if notice := st.session_state.pop("notice", None):
        st.toast(plain(notice), icon=":material/check:")


def confirmation(label: str, key: str) -> DeltaGenerator:
    """For a removal. It closes when `key`, which names what is to be removed, changes."""
    return st.popover(label, icon=":material/delete:", key=f"removing {key}", on_change="rerun")


@contextmanager
def showing_errors(about: str | None = None) -> Iterator[None]:
    """Bad input ends the block with its message, and the rest of the page goes on."""
    try:
        yield
    except InputError as error:
        show_error(error if about is None else f"{about}: {error}")


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """Appears only once the work has proved slow."""
    place, start = st.empty(), time.monotonic()

    def advance(done: int, total: int) -> None:
        if time.monotonic() - start > _QUIET_SECONDS:
            place.progress(done / total, plain(f"{title}: {done / total:.0%}"))

    try:
        yield advance
    finally:
        place.empty()
