"""Tables that several pages show."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from math import isnan
from typing import Any, Literal

import pandas as pd
import streamlit as st

from hierviz.comparison.tables import summary_cells
from hierviz.core.metrics import Metric
from hierviz.evaluation.any_run import AnyRun
from hierviz.evaluation.evaluation import Evaluation
from hierviz.evaluation.wording import number_text, percentage
from hierviz.inspection.naming import example_noun
from hierviz.inspection.outcomes import OUTCOME_WORDS
from hierviz.io.cells import Cells, cells_html
from hierviz.plots.inspection.looks import LOOKS
from hierviz.ui.browser import run_script
from hierviz.ui.messages import plain

MOST_ROWS = 100
Cell = str | dict[str, str]
"""Text, or any of: text, a note below it, a sign before it with its colour, and the URL of an image."""


def show_cells(cells: Cells, more: str = "") -> None:
    st.html(cells_html(cells))
    st.caption(plain(f"{cells.note} {more}"))


def show_summary(evaluations: Mapping[str, Evaluation], more: str = "") -> None:
    show_cells(summary_cells(evaluations), more)


@dataclass(frozen=True)
class Column:
    title: str
    cells: Sequence[Cell]
    help: str = ""
    is_number: bool = False


def count_column(title: str, counts: Iterable[int], help: str = "") -> Column:
    return Column(title, [f"{count:,}" for count in counts], help, is_number=True)


def examples_column(run: AnyRun, counts: Iterable[int]) -> Column:
    return count_column(f"{example_noun(run).capitalize()}s", counts)


def share_column(title: str, shares: Iterable[float]) -> Column:
    return Column(title, list(map(value_text, shares)), is_number=True)


def metric_column(metric: Metric, values: Iterable[float]) -> Column:
    return Column(
        metric.title, [value_text(v, metric.is_fraction) for v in values], metric.help, is_number=True
    )


def value_text(value: float, is_fraction: bool = True, *, is_difference: bool = False) -> str:
    if is_difference:
        return number_text(value, is_fraction, "+z")
    return percentage(value, 1) if is_fraction and not isnan(value) else number_text(value, is_fraction)


def confidence_text(confidence: float) -> str:
    return "n/a" if isnan(confidence) else f"{confidence:.3f}"


def interval_cells(table: pd.DataFrame, *names: str, **unit: bool) -> list[Cell]:
    """From the columns of a value, and of its interval's two ends. `unit` is as for `value_text`."""
    texts = ([value_text(value, **unit) for value in row] for row in table[list(names)].to_numpy().tolist())
    return [
        value if value == "n/a" else {"text": value, "note": f"{low} to {high}"} for value, low, high in texts
    ]


def how_many(table: Sized) -> str:
    return f"The first {MOST_ROWS} of {len(table):,}. " if len(table) > MOST_ROWS else ""


def answer_cell(name: str, outcome: str) -> dict[str, str]:
    """The root's name would pass for an answer, so it is only in the note."""
    text, note = (OUTCOME_WORDS[outcome], name) if outcome == "root" else (name, OUTCOME_WORDS[outcome])
    return {"text": text, "note": note, "sign": LOOKS[outcome].sign, "colour": LOOKS[outcome].colour}


def show_rows(
    columns: Sequence[Column],
    key: str,
    label: str,
    *,
    values: Sequence[Any] = (),
    on_click: Callable[[Any], None] | None = None,
    current: int | None = None,
    height: int = 360,
    layout: Literal["table", "gallery"] = "table",
) -> None:
    """A click on a row, or Enter, calls back with its entry in `values`, which goes there and back as JSON.

    So the click means what it did when the row was drawn. The row at position `current` is marked.
    """
    data = {
        "label": label,
        "columns": [{"title": one.title, "help": one.help, "isNumber": one.is_number} for one in columns],
        "rows": list(zip(*(column.cells for column in columns), strict=True)),
        "values": list(values),
        "current": current,
        "height": height,
        "layout": layout,
    }
    run_script("rows", key, data, on_click)
