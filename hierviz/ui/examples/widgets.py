"""Choosing a run, a node or a row, as the Curves, Examples and Hierarchy pages do."""

import hashlib
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import pandas as pd
import streamlit as st

from hierviz.analysis.inspection.naming import find_nodes, node_titles
from hierviz.analysis.wording import marked
from hierviz.core.hierarchy import Hierarchy
from hierviz.errors import counted
from hierviz.ui import choices
from hierviz.ui.selection import Selection, ShownRun

RUN = "run"
_MOST_LISTED, _MOST_MATCHES = 3000, 100
_ROW_PIXELS = 30


def choose_run(selection: Selection, label: str = "Run") -> ShownRun:
    runs = {run.name: run for run in selection.runs}
    return runs[choices.select(label, RUN, _titles(runs), width=200)]


def choose_other_run(
    selection: Selection, run: ShownRun, label: str, name: str, **options: Any
) -> ShownRun | None:
    others = {other.name: other for other in selection.runs if other is not run}
    return others.get(
        choices.select(label, name, {"": "None"} | _titles(others), disabled=not others, **options)
    )


def _titles(runs: Mapping[str, ShownRun]) -> dict[str, str]:
    return {name: marked(run.title, run.evaluation) for name, run in runs.items()}


def choose_node(
    label: str, name: str, tree: Hierarchy, *, none: str | None = None, **options: Any
) -> int | None:
    """A position, found by typing a name. `none` is the title of choosing no node; without it, the root."""
    if len(tree) <= _MOST_LISTED:
        titles = _every_title(tree)
    else:
        # A browser can't hold a list of them all.
        words = choices.text(f"{label}: search", f"{name}.search", placeholder="A name or an id", **options)
        found = _matches(tree, words) if words.strip() else []
        current = tree.lookup.identify(choices.chosen(name) or "")
        nodes = [0, *found[:_MOST_MATCHES], current or 0]
        titles = {tree.ids[node]: title for node, title in node_titles(tree, nodes).items()}
        if words.strip():
            label += (
                f" ({counted(len(found), 'match', 'matches')}"
                + f", first {_MOST_MATCHES}" * (len(found) > _MOST_MATCHES)
                + ")"
            )
    node = choices.select(label, name, titles if none is None else {"": none} | titles, **options)
    return tree.index(node) if node in titles else None


@lru_cache(4)
def _every_title(tree: Hierarchy) -> dict[str, str]:
    titles = node_titles(tree, [node for level in tree.levels for node in level])
    return {tree.ids[node]: title for node, title in titles.items()}


@lru_cache(4)
def _matches(tree: Hierarchy, words: str) -> list[int]:
    return [int(node) for node in find_nodes(tree, words)]


def show_rows(
    table: pd.DataFrame,
    columns: Mapping[str, Any],
    name: str,
    on_click: Callable[[int], None] | None = None,
    *,
    current: int | None = None,
    rows_on_show: int = 10,
    row_height: int = _ROW_PIXELS,
) -> None:
    """These columns of a table. A click anywhere in a row calls back with its position."""
    # A selection is a position, so other rows need another widget.
    resets = st.session_state.get(f"{name} resets", 0)
    key = f"{name} {resets} {hashlib.sha256(repr(table.index.tolist()).encode()).hexdigest()}"

    def clicked() -> None:
        selection = st.session_state[key]["selection"]
        rows = {*(row for row, _ in selection.get("cells", [])), *selection.get("rows", [])} - {current}
        if rows and on_click:
            on_click(rows.pop())
        else:
            # The browser ignores a selection that it has been sent before, and would keep this idle one.
            st.session_state[f"{name} resets"] = resets + 1

    st.session_state[key] = {
        "selection": {"rows": [] if current is None else [current], "columns": [], "cells": []}
    }
    # Choosing columns does nothing, but it turns off sorting.
    modes = ["single-cell", "single-column", *["single-row"] * (current is not None)]
    clicks: dict[str, Any] = {"on_select": clicked, "selection_mode": modes} if on_click else {}
    with st.container(key=f"rows-{name}", gap=None):
        # The table's own search and download would see only the rows that were sent.
        st.html("<style>[class*=st-key-rows-] [data-testid=stElementToolbar] { display: none }</style>")
        st.dataframe(
            table[list(columns)],
            key=key,
            column_config=dict(columns),
            hide_index=True,
            height=35 + row_height * min(len(table), rows_on_show),
            row_height=row_height,
            placeholder="",
            **clicks,
        )
