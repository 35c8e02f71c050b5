"""How every page opens: with its question, and the answer in one sentence."""

from collections.abc import Callable

import streamlit as st

from hierviz.ui.messages import plain


def show_question(question: str) -> Callable[[str], None]:
    """Returns the way to give the answer, in Markdown, once the page has worked it out."""
    place = st.container(key="heading", gap=None)
    place.title(question, anchor=False)

    def answer(sentence: str) -> None:
        place.markdown(sentence)

    return answer


def bold(text: object) -> str:
    return f"**{plain(text)}**" if str(text).strip() else ""
