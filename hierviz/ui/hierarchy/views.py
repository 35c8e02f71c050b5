"""Closer looks at the chosen node. Only the one on show is computed."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from hierviz.core.metrics import METRICS
from hierviz.errors import counted
from hierviz.inspection import destinations, group_table, worst_subtrees
from hierviz.inspection.confusion import confusion_of
from hierviz.inspection.groups import AVERAGES, group_columns, groups_of
from hierviz.inspection.subtrees import MIN_EXAMPLES, shared_subtree
from hierviz.plots import plot_confusion, plot_depths, plot_groups, plot_subtree_curve
from hierviz.plots.inspection.slices import MOST_GROUPS
from hierviz.ui import choices
from hierviz.ui.charts import show_figure, show_threshold_chart
from hierviz.ui.hierarchy.overview import Focus
from hierviz.ui.links import NODE, open_examples
from hierviz.ui.messages import plain
from hierviz.ui.pickers import choose_axes
from hierviz.ui.tables import OUTCOME_COLUMN, OUTCOME_TEXTS, show_rows

_MOST_ROWS = 100
_CONFUSION = "confusion"
_EXAMPLES = st.column_config.NumberColumn("Examples", format="localized")


def _metric_column(name: str, title: str | None = None, help: str | None = None) -> Any:
    metric = METRICS[name]
    number = "%.1f%%" if metric.is_fraction else "%.2f"
    return st.column_config.NumberColumn(title or metric.title, help=help or metric.help, format=number)


def _in_percent(table: pd.DataFrame, metrics: Mapping[str, str]) -> pd.DataFrame:
    """For `_metric_column`, from {column: metric}. Streamlit's own percentages are cut off, not rounded."""
    return table.assign(**{c: 100 * table[c] for c, name in metrics.items() if METRICS[name].is_fraction})


def _how_many(table: pd.DataFrame) -> str:
    return f"The first {_MOST_ROWS} of {len(table):,}. " if len(table) > _MOST_ROWS else ""


def _show_worst(focus: Focus) -> None:
    sizes = {
        str(size): f"At least {counted(size, 'example')}" for size in (1, 3, MIN_EXAMPLES, 30, 100, 1000)
    }
    least = choices.select("Smallest subtree", "least", sizes, str(MIN_EXAMPLES), width=220)
    tree = focus.evaluation.tree
    table = worst_subtrees(
        focus.evaluation, focus.threshold, focus.metric, within=tree.ids[focus.fork], min_examples=int(least)
    )
    if table.empty:
        st.info("No subtree here has that many examples. Allow smaller ones, or go back up.")
        return
    interval = "An end of the 95% interval (Wilson's), for this subtree by itself."
    columns = {
        "name": st.column_config.TextColumn("Subtree"),
        "parent_name": st.column_config.TextColumn("In"),
        "examples": _EXAMPLES,
        focus.metric: _metric_column(focus.metric),
        "low": _metric_column(focus.metric, "From", interval),
        "high": _metric_column(focus.metric, "To", interval),
    }
    shown = _in_percent(table[:_MOST_ROWS], dict.fromkeys((focus.metric, "low", "high"), focus.metric))
    shown = shown.set_index("node")
    show_rows(shown, columns, "worst", lambda row: choices.choose(NODE, shown.index[row]))
    st.caption(
        f"{_how_many(table)}Ranked by the better end of the 95% interval, so a small subtree has to do much "
        "worse to come first. Click on a row to open it."
    )


def _show_curve(focus: Focus) -> None:
    x, y = choose_axes()
    with st.spinner("Drawing the curves"):
        figure = plot_subtree_curve(
            focus.evaluation, focus.node, x, y, threshold=focus.threshold, colour=focus.run.colour
        )
    show_threshold_chart(
        figure, "subtree-curve", "The node's own curve beside that of all examples.", height=400
    )


def _show_destinations(focus: Focus) -> None:
    table = destinations(focus.evaluation, focus.threshold, focus.node)
    shown = table[:_MOST_ROWS].set_index(["node", "outcome"], drop=False)

    def clicked(row: int) -> None:
        node, outcome = shown.index[row]
        open_examples(label=focus.node, prediction=node, prediction_place="exactly", outcome=outcome)

    columns = {
        "name": st.column_config.TextColumn("Answer"),
        "words": OUTCOME_COLUMN,
        "examples": _EXAMPLES,
        "share": st.column_config.ProgressColumn(
            "Share", format="%.1f%%", min_value=0, max_value=100, color="blue"
        ),
    }
    in_words = shown.assign(words=shown["outcome"].map(OUTCOME_TEXTS), share=100 * shown["share"])
    show_rows(in_words, columns, "destinations", clicked)
    st.caption(f"{_how_many(table)}Click on a row to see its examples.")


def _show_confusion(focus: Focus) -> None:
    evaluation, tree = focus.evaluation, focus.evaluation.tree

    def clicked() -> None:
        found = confusion_of(evaluation, focus.threshold, tree.ids[focus.fork])
        for point in st.session_state[_CONFUSION]["selection"]["points"]:
            row, column = found.rows[int(point["y"])], found.columns[int(point["x"])]
            open_examples(
                label=row.node, label_place=row.place, prediction=column.node, prediction_place=column.place
            )

    figure = plot_confusion(evaluation, focus.threshold, tree.ids[focus.fork])
    alt = "Counts of examples, by the child that has the label and the child that has the answer."
    show_figure(figure, _CONFUSION, alt, on_select=clicked, selection_mode="points")
    st.caption(
        f"Among the children of {plain(tree.names[focus.fork])}, each with all that is below it. "
        "Click on a number to see its examples."
    )


def _show_depths(focus: Focus) -> None:
    levels = {"rank": "By rank", "depth": "By depth"}
    ranks = any(focus.evaluation.tree.ranks) and choices.buttons("Levels", "levels", levels) == "rank"
    figure = plot_depths(shared_subtree(focus.evaluation, focus.node), focus.threshold, ranks=ranks)
    show_figure(figure, "depths", "The share of answers at each level, against the threshold.")


def _show_groups(focus: Focus) -> None:
    offered = {column: column for column in group_columns(focus.evaluation)}
    with st.container(horizontal=True):
        by = (
            choices.select(
                "Group by", f"{NODE}.group", offered | {"": "Nothing"}, disabled=not offered, width=180
            )
            or None
        )
        by_class = "By class, every label counts the same, however many examples it has."
        average = (
            choices.select("Average", "average", AVERAGES, help=by_class, width=150) if by else "example"
        )
        x, y = choose_axes()
    own = shared_subtree(focus.evaluation, focus.node)
    with st.spinner("Drawing the curves"):
        figure = plot_groups(own, by, x, y, average=average, threshold=focus.threshold)
    show_threshold_chart(
        figure, "groups", "A curve for each group. The table below has their figures.", height=400
    )

    if by is None:
        parts = (
            group_table(own, focus.threshold, average=name).assign(group=title)
            for name, title in AVERAGES.items()
        )
        table = pd.concat(parts, ignore_index=True)
    else:
        table = group_table(own, focus.threshold, by, average=average)
    table = _in_percent(table, {name: name for name in METRICS})
    columns = {
        "group": st.column_config.TextColumn(by or "Average"),
        "examples": _EXAMPLES,
        "classes": st.column_config.NumberColumn("Classes", format="localized"),
    } | {name: _metric_column(name) for name in (y, x, focus.metric) if name in METRICS}
    if by is None:
        show_rows(table, columns, "groups")
        hint = "For a curve for each site or source, add such a column to the table of examples."
        st.caption(by_class if offered else f"{by_class} {hint}")
    else:
        values = groups_of(own, by)[1]
        show_rows(
            table, columns, "groups", lambda row: open_examples(label=focus.node, group=by, value=values[row])
        )
        drawn = f"The {MOST_GROUPS} largest groups are drawn. " if len(table) > MOST_GROUPS else ""
        st.caption(f"{drawn}Click on a row to see its examples.")


VIEWS: dict[str, tuple[str, Callable[[Focus], None]]] = {
    "worst": ("Worst subtrees", _show_worst),
    "curve": ("Its own curve", _show_curve),
    "destinations": ("Where they end up", _show_destinations),
    "confusion": ("Confusion", _show_confusion),
    "depths": ("Depth of answers", _show_depths),
    "groups": ("Groups and classes", _show_groups),
}


def show_view(focus: Focus) -> None:
    name = choices.buttons("View", "tree", {name: title for name, (title, _) in VIEWS.items()})
    VIEWS[name][1](focus)
