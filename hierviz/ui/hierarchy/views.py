"""Closer looks at the chosen node. Only the one on show is computed."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from hierviz.core.curves import THRESHOLD
from hierviz.core.metric_names import by_name
from hierviz.core.metrics import METRICS, metric_named
from hierviz.errors import counted
from hierviz.inspection import destinations, group_table
from hierviz.inspection.confusion import confusion_of
from hierviz.inspection.groups import AVERAGES, group_columns, groups_of
from hierviz.inspection.naming import example_noun
from hierviz.inspection.outcomes import OUTCOMES_HELP
from hierviz.inspection.subtrees import MIN_EXAMPLES, shared_subtree
from hierviz.plots import plot_confusion
from hierviz.plots.drawing import Drawing
from hierviz.plots.inspection.slices import MOST_GROUPS, groups_drawing, subtree_drawing
from hierviz.plots.on_screen import plotly_figure
from hierviz.ui import choices, controls
from hierviz.ui.charts import Click, offer_pdf, show_figure, show_threshold_chart
from hierviz.ui.depths import show_depths
from hierviz.ui.hierarchy.classes import show_classes
from hierviz.ui.hierarchy.focus import Focus
from hierviz.ui.links import NODE, open_examples, open_listed
from hierviz.ui.messages import plain
from hierviz.ui.pickers import choose_axes
from hierviz.ui.tables import (
    MOST_ROWS,
    Column,
    answer_cell,
    count_column,
    examples_column,
    how_many,
    interval_cells,
    metric_column,
    share_column,
    show_rows,
)


def _show_worst(focus: Focus) -> None:
    sizes = {
        str(size): f"At least {counted(size, example_noun(focus.evaluation))}"
        for size in (1, 3, MIN_EXAMPLES, 30, 100, 1000)
    }
    table = focus.worst(
        int(controls.select("Smallest subtree", "least", sizes, str(MIN_EXAMPLES), width=220))
    )
    if table.empty:
        st.info("No subtree here has that many examples. Allow smaller ones, or go back up.")
        return
    shown, metric = table[:MOST_ROWS], metric_named(focus.metric)
    title = metric.title if focus.minus is None else f"{metric.title}, minus {focus.minus.marked_title}"
    unit = {"is_fraction": metric.is_fraction, "is_difference": focus.minus is not None}
    columns = [
        Column("Subtree", shown["name"].tolist()),
        Column("In", shown["parent_name"].tolist()),
        examples_column(focus.evaluation, shown["examples"]),
        Column(
            title, interval_cells(shown, focus.metric, "low", "high", **unit), metric.help, is_number=True
        ),
    ]
    if focus.by == "label" and focus.metric != "root_rate":
        nodes = [focus.evaluation.tree.index(node) for node in shown["node"]]
        columns.append(metric_column(METRICS["root_rate"], focus.totals("root_rate").means[nodes]))
    show_rows(
        columns,
        "worst",
        "The worst subtrees",
        values=shown["node"].tolist(),
        on_click=partial(choices.choose, NODE),
    )
    st.caption(
        f"{how_many(table)}Ranked by the better end of the 95% interval, so a small subtree has to do much "
        "worse to come first. Click on a row to open it."
    )


def _show_curve(focus: Focus) -> None:
    x, y = choose_axes()
    with st.spinner("Drawing the curves"):
        drawing = subtree_drawing(focus.evaluation, focus.node, x, y, focus.threshold, focus.run.colour)
    _show_curves(drawing, "subtree-curve", "The node's own curve beside that of all examples.")


def _show_curves(drawing: Drawing, key: str, alt: str) -> None:
    show_threshold_chart(plotly_figure(drawing), key, alt, height=400)
    with st.container(horizontal_alignment="right"):
        offer_pdf(lambda: drawing, key)


def _show_destinations(focus: Focus) -> None:
    table = destinations(focus.evaluation, focus.threshold, focus.node)
    shown = table[:MOST_ROWS]
    columns = [
        Column("Answer", list(map(answer_cell, shown["name"], shown["outcome"])), OUTCOMES_HELP),
        examples_column(focus.evaluation, shown["examples"]),
        share_column("Share", shown["share"]),
    ]
    place = {"run": focus.run.name, "label": focus.node, "prediction_place": "exactly"}
    values = [
        place | {"prediction": node, "outcome": outcome}
        for node, outcome in shown[["node", "outcome"]].to_numpy()
    ]
    show_rows(columns, "destinations", "Where they end up", values=values, on_click=open_listed)
    st.caption(f"{how_many(table)}Click on a row to see its examples.")


def _show_confusion(focus: Focus) -> None:
    evaluation, tree = focus.evaluation, focus.evaluation.tree

    def clicked(cell: Click) -> None:
        found = confusion_of(evaluation, focus.threshold, tree.ids[focus.fork])
        row, column = found.rows[int(cell["y"])], found.columns[int(cell["x"])]
        open_examples(
            focus.run.name,
            label=row.node,
            label_place=row.place,
            prediction=column.node,
            prediction_place=column.place,
        )

    figure = plot_confusion(evaluation, focus.threshold, tree.ids[focus.fork])
    alt = "Counts of examples, by the child that has the label and the child that has the answer."
    show_figure(figure, "confusion", alt, wide=True, on_click=clicked)
    st.caption(
        f"Among the children of {plain(tree.names[focus.fork])}, each with all that is below it. "
        "Click on a number to see its examples."
    )


def _show_depths(focus: Focus) -> None:
    show_depths(shared_subtree(focus.evaluation, focus.node), focus.threshold)


def _show_groups(focus: Focus) -> None:
    offered = {column: column for column in group_columns(focus.evaluation)}
    with st.container(horizontal=True):
        by = (
            controls.select(
                "Group by", f"{NODE}.group", offered | {"": "Nothing"}, disabled=not offered, width=180
            )
            or None
        )
        by_class = "By class, every label counts the same, however many examples it has."
        average = (
            controls.select("Average", "average", AVERAGES, help=by_class, width=150) if by else "example"
        )
        x, y = choose_axes()
    own = shared_subtree(focus.evaluation, focus.node)
    with st.spinner("Drawing the curves"):
        drawing = groups_drawing(own, by, x, y, average, focus.threshold)
    _show_curves(drawing, "groups", "A curve for each group. The table below has their figures.")

    metrics = by_name(name for name in (y, x, focus.metric, "root_rate") if name != THRESHOLD).values()
    if by is None:
        parts = (
            group_table(own, focus.threshold, average=name, metrics=metrics).assign(group=title)
            for name, title in AVERAGES.items()
        )
        table = pd.concat(parts, ignore_index=True)
    else:
        table = group_table(own, focus.threshold, by, average=average, metrics=metrics)
    columns = [
        Column(by or "Average", table["group"].tolist()),
        examples_column(focus.evaluation, table["examples"]),
        count_column("Classes", table["classes"]),
        *(metric_column(metric, table[metric.name]) for metric in metrics),
    ]
    if by is None:
        show_rows(columns, "group-table", "Each average")
        hint = "For a curve for each site or source, add such a column to the table of examples."
        st.caption(by_class if offered else f"{by_class} {hint}")
    else:
        place = {"run": focus.run.name, "label": focus.node, "group": by}
        values = [place | {"value": value} for value in groups_of(own, by)[1]]
        show_rows(columns, "group-table", "Each group", values=values, on_click=open_listed)
        drawn = f"The {MOST_GROUPS} largest groups are drawn. " if len(table) > MOST_GROUPS else ""
        st.caption(f"{drawn}Click on a row to see its examples.")


VIEWS: dict[str, tuple[str, Callable[[Focus], None]]] = {
    "worst": ("Worst subtrees", _show_worst),
    "classes": ("Each class", show_classes),
    "curve": ("Its own curve", _show_curve),
    "destinations": ("Where they end up", _show_destinations),
    "confusion": ("Confusion", _show_confusion),
    "depths": ("Depth of answers", _show_depths),
    "groups": ("Groups", _show_groups),
}


def show_view(focus: Focus) -> None:
    """Most views follow the examples of a label."""
    offered = VIEWS if focus.by == "label" else ("classes", "worst")
    VIEWS[controls.buttons("View", "tree", {name: VIEWS[name][0] for name in offered})][1](focus)
