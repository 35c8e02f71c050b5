"""Each class's ordinary precision and recall."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import streamlit as st

from hierviz.core.metrics import METRICS
from hierviz.errors import counted
from hierviz.evaluation.kept import recent
from hierviz.evaluation.wording import percentage
from hierviz.inspection import class_table
from hierviz.inspection.naming import node_titles
from hierviz.inspection.places import place_flags
from hierviz.ui import controls
from hierviz.ui.downloads import offer_csv
from hierviz.ui.headings import bold
from hierviz.ui.hierarchy.focus import Focus
from hierviz.ui.links import open_listed
from hierviz.ui.tables import (
    MOST_ROWS,
    Column,
    count_column,
    examples_column,
    how_many,
    interval_cells,
    metric_column,
    show_rows,
)

_table = recent(1)(class_table)
_ORDERS: dict[str, tuple[str, Callable[[pd.DataFrame], "pd.Series[float]"]]] = {
    "precision": ("Lowest precision", lambda table: table["precision_high"]),
    "recall": ("Lowest recall", lambda table: table["recall_high"]),
    "answers": ("Most answers", lambda table: -table["answers"]),
}


def class_in_words(focus: Focus) -> str:
    row = _table(focus.evaluation, focus.threshold).iloc[focus.position - 1]
    name, outcome = bold(row["name"]), "that is right"
    if focus.fork == focus.position:
        name, outcome = f"{name} or a node below it", "the label is in that subtree"
    if not row["answers"]:
        return f"no answer of {name} can be checked, as their labels are coarser"
    low, high = (percentage(row[f"precision_{end}"]) for end in ("low", "high"))
    words = (
        f"when it says {name}, {outcome} {row['right']:,} of {counted(row['answers'], 'time')} "
        f"({percentage(row['precision'])}; 95% interval {low} to {high})"
    )
    if not row["examples"]:
        return words
    found, unanswered = percentage(row["recall"]), percentage(row["unanswered"])
    return f"{words}; it finds {found} of its examples, and leaves {unanswered} unanswered"


def show_classes(focus: Focus) -> None:
    tree, run = focus.evaluation.tree, focus.run
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kinds = {"classes": "The model's classes", "nodes": "Every node"}
        kind = controls.select("Rows", "classes.rows", kinds, width=180)
        order = controls.select(
            "Order", "classes.order", {n: title for n, (title, _) in _ORDERS.items()}, width=180
        )
        is_listed = place_flags(tree, focus.evaluation._truth.labels.numpy(), focus.fork)
        if kind == "classes":
            is_listed &= (tree.child_counts == 0) | tree.is_class
        table = _table(focus.evaluation, focus.threshold)[is_listed[1:]]
        table = table.iloc[np.argsort(_ORDERS[order][1](table).to_numpy(), kind="stable")]
        offer_csv("Table as CSV", "classes.csv", table, run=run.marked_title, threshold=focus.threshold)
    shown = table[:MOST_ROWS]
    precision = "Of the answers at or below it, the share whose label is there too."
    recall = "Of the labels at or below it, the share whose answer is there too."
    columns = [
        Column("Class", list(node_titles(tree, shown.index + 1).values())),
        count_column("Answers", shown["answers"]),
        Column(
            "Precision: right when it says so",
            interval_cells(shown, "precision", "precision_low", "precision_high"),
            precision,
            True,
        ),
        examples_column(focus.evaluation, shown["examples"]),
        Column(
            "Recall: examples found",
            interval_cells(shown, "recall", "recall_low", "recall_high"),
            recall,
            True,
        ),
        metric_column(METRICS["root_rate"], shown["unanswered"]),
    ]
    side = "label" if order == "recall" else "prediction"
    values = [{"run": run.name, side: node} for node in shown["node"]]
    show_rows(columns, "classes", "Each class", values=values, on_click=open_listed)
    st.caption(
        f"{how_many(table)}These are ordinary precision and recall, with 95% intervals. The lowest are "
        "ranked by the interval's upper end. An answer below a coarse label counts as that label. Click on "
        "a row to see its examples."
    )
