"""How every page opens: with its question, and the answer in one sentence."""

from collections.abc import Callable

import streamlit as st

from hierviz.ui.messages import plain

Say = Callable[[str], None]


def show_question(question: str) -> Say:
    """Returns the way to give the answer, in Markdown, once the page has worked it out."""
    return show_heading(question)[1]


def show_heading(question: str) -> tuple[Say, Say]:
    """Returns the ways to put another question in this one's place, and to give the answer."""
    place = st.container(key="heading", gap=None)
    title = place.empty()

    def ask(question: str) -> None:
        title.title(question, anchor=False)

    def answer(sentence: str) -> None:
        place.markdown(sentence)

    ask(question)
    return ask, answer


def bold(text: object) -> str:
    return f"**{plain(text)}**" if str(text).strip() else ""
