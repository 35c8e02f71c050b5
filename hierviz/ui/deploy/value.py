"""What each threshold, and the rule of expected value, is worth at the user's costs."""

from math import isnan

import streamlit as st

from hierviz.core.metrics import METRICS
from hierviz.deployment import CostedDeployment
from hierviz.deployment.costing import WAYS, amount_text
from hierviz.evaluation.guarantee import as_percent
from hierviz.evaluation.wording import threshold_text
from hierviz.plots.deployment import plot_value
from hierviz.ui.charts import chart_columns, show_figure
from hierviz.ui.deploy.goal import Goal
from hierviz.ui.tables import Cell, Column, metric_column, show_rows


def show_value(goal: Goal, deployment: CostedDeployment) -> None:
    chart, table = chart_columns("value", [1, 1])
    with chart:
        st.markdown("**Value against threshold**")
        figure = plot_value(deployment, colour=goal.run.colour)
        show_figure(figure, "value", "The mean value of an example at each threshold.", height=360)
    with table:
        st.markdown("**Ways to answer**")
        _show_ways(deployment)
        st.caption(
            f"On the held-out examples, with {as_percent(goal.confidence_level)} intervals. The marked way "
            "is shipped. The calibration examples say which is best. Expected value takes the answer with "
            "the highest confidence × value − (1 − confidence) × cost, so it needs confidences that mean "
            "what they say."
        )


def _show_ways(deployment: CostedDeployment) -> None:
    table = deployment.table
    rows = table.to_dict("records")
    ways: list[Cell] = [
        {
            "text": WAYS[row["rule"]],
            "note": "" if isnan(row["threshold"]) else f"τ = {threshold_text(row['threshold'])}",
        }
        for row in rows
    ]
    values: list[Cell] = [
        {
            "text": amount_text(row["value"]),
            "note": f"{amount_text(row['low'])} to {amount_text(row['high'])}",
        }
        for row in rows
    ]
    columns = [
        Column("Way", ways),
        Column("Value", values, "The mean for one example.", is_number=True),
        *(metric_column(METRICS[name], table[name]) for name in ("answer_rate", "answered_correct")),
    ]
    show_rows(
        columns, "ways", "What each way is worth", current=table["rule"].tolist().index(deployment.rule)
    )
