"""Going to what lies behind a number. These are for callbacks, and name the run that they were drawn for."""

import streamlit as st

from hierviz.ui import choices
from hierviz.ui.shell import page_named

NODE, SIDE, DATA_TAB, COMPARE_VIEW = "node", "by", "data", "compare"
FILTERS = "examples."
"""How the names begin of the choices that make the list of examples."""
PLACE_IN_LIST = EXAMPLE_ID, EXAMPLE_ROW, LIST_PAGE = ("example.id", "example.row", "example.page")


def open_examples(run: str, **filters: str) -> None:
    """With only these filters, named as in `find_examples`."""
    choices.forget(FILTERS, *PLACE_IN_LIST, page="Examples")
    _open("Examples", run, {FILTERS + name: value for name, value in filters.items()})


def open_listed(arguments: dict[str, str]) -> None:
    """For a row that carries the arguments of `open_examples`."""
    open_examples(**arguments)


def open_mistakes(run: str, **filters: str) -> None:
    open_examples(run, outcome="wrong", order="confident", **filters)


def open_subtree(run: str, node: str, by: str = "label") -> None:
    _open("Hierarchy", run, {NODE: node, SIDE: by})


def open_checkpoints() -> None:
    choices.choose(COMPARE_VIEW, "checkpoints", page="Compare")
    st.switch_page(page_named("Compare"))


def open_split(split: str) -> None:
    choices.choose(DATA_TAB, "project", page="Data")
    choices.choose("split.changed", split, page="Data")
    st.switch_page(page_named("Data"))


def open_data(run: str, tab: str = "runs") -> None:
    _open("Data", run, {DATA_TAB: tab})


def _open(page: str, run: str, wanted: dict[str, str]) -> None:
    for name, value in {choices.RUN: run, **wanted}.items():
        choices.choose(name, value, page=page)
    st.switch_page(page_named(page))
