"""Going to the examples or the subtree behind a number. These are for callbacks."""

import streamlit as st

from hierviz.ui import choices
from hierviz.ui.shell import page_named

NODE = "node"
FILTERS, EXAMPLE = "examples.", "example."
"""How the names begin of the choices that make the list, and of those that say where in it the user is."""


def open_examples(**filters: str) -> None:
    """With only these filters, named as in `find_examples`."""
    choices.forget(FILTERS, EXAMPLE)
    for name, value in filters.items():
        choices.choose(FILTERS + name, value)
    st.switch_page(page_named("Examples"))


def open_mistakes(**filters: str) -> None:
    open_examples(outcome="wrong", order="confident", **filters)


def open_subtree(node: str) -> None:
    choices.choose(NODE, node)
    st.switch_page(page_named("Hierarchy"))
