"""Tables that several pages show."""

import hashlib
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from hierviz.comparison.tables import Cells, summary_cells
from hierviz.evaluation.evaluation import Evaluation
from hierviz.inspection.outcomes import OUTCOMES, OUTCOMES_HELP
from hierviz.plots.cells import cells_html
from hierviz.plots.inspection.looks import LOOKS
from hierviz.plots.style import shortened
from hierviz.ui.messages import plain

OUTCOME_TEXTS = {name: f"{LOOKS[name].sign} {words}" for name, words in OUTCOMES.items()}
OUTCOME_COLUMN = st.column_config.TextColumn("Outcome", help=OUTCOMES_HELP)
_ROW_PIXELS = 30
_NAMES, _LONGEST_NAME = {"name", "parent_name", "label", "prediction", "other_prediction"}, 48


def show_cells(cells: Cells, more: str = "") -> None:
    st.html(cells_html(cells))
    st.caption(plain(f"{cells.note} {more}"))


def show_summary(evaluations: Mapping[str, Evaluation], more: str = "") -> None:
    show_cells(summary_cells(evaluations), more)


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
    # Long names would push the figures out of sight, and the table would cut off the ends that differ.
    names = {c: table[c].map(shortened(table[c].dropna(), _LONGEST_NAME)) for c in _NAMES & {*columns}}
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
    modes = ["single-cell", "single-column"]
    if current is not None:
        modes.append("single-row")
    clicks: dict[str, Any] = {"on_select": clicked, "selection_mode": modes} if on_click else {}
    with st.container(key=f"rows-{name}", gap=None):
        # The table's own search and download would see only the rows that were sent.
        st.html("<style>[class*=st-key-rows-] [data-testid=stElementToolbar] { display: none }</style>")
        st.dataframe(
            table[list(columns)].assign(**names),
            key=key,
            column_config=dict(columns),
            hide_index=True,
            height=35 + row_height * min(len(table), rows_on_show),
            row_height=row_height,
            placeholder="",
            **clicks,
        )
