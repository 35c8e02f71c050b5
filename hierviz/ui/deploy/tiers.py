"""The table of a threshold for each rank, beside the thresholds that the user has today."""

from math import isnan

import pandas as pd
import streamlit as st

from hierviz.deployment import TieredDeployment
from hierviz.deployment.rounding import branch_threshold_text
from hierviz.deployment.targets import WHOLE_TIER
from hierviz.deployment.tier_table import UNANSWERED
from hierviz.errors import counted
from hierviz.evaluation.conditions import marked
from hierviz.evaluation.guarantee import as_percent
from hierviz.ui.deploy.goal import Goal
from hierviz.ui.downloads import offer_csv
from hierviz.ui.messages import plain, progress_bar, showing_errors
from hierviz.ui.tables import MOST_ROWS, Cell, Column, count_column, interval_cells, show_rows, value_text


def show_tiers(goal: Goal, deployment: TieredDeployment) -> None:
    level, held_out = as_percent(goal.confidence_level), deployment.parts.held_out
    _show_table(deployment.table, "tiers", "The threshold of each tier")
    st.caption(
        f"On {counted(len(held_out), 'held-out example')}, with {level} intervals. Each tier proposes its "
        "most confident node, and the first that is above its threshold answers. Thresholds are rounded up."
    )
    offer_csv("Download as CSV", "tiers.csv", deployment.table, run=marked(goal.run.title, deployment))
    if not goal.wish.today:
        return
    st.markdown(
        f"**Your thresholds today**, on {plain(marked(goal.run.title, deployment.parts.held_out_before))}"
    )
    with showing_errors(), progress_bar("Reading the scores again") as progress:
        _show_table(deployment.beside(goal.wish.today, progress), "today", "Your own thresholds")
        st.caption("On the same examples. They promise nothing. A rank with no threshold gives no answers.")


def _show_table(whole: pd.DataFrame, key: str, label: str) -> None:
    # The last row, of the unanswered, is always there.
    table = pd.concat([whole.iloc[:-1].head(MOST_ROWS - 1), whole.tail(1)])
    rows = table.to_dict("records")
    tiers: list[Cell] = [
        {"text": row["tier"], "note": "" if row["branch"] == WHOLE_TIER else row["branch"]} for row in rows
    ]
    columns = [Column("Tier", [*tiers[:-1], {"text": UNANSWERED, "note": "for review"}])]
    if table["target"].notna().any():
        targets = ["" if isnan(row["target"]) else as_percent(row["target"]) for row in rows]
        columns.append(Column("Target", targets, is_number=True))
    columns += [
        Column("Threshold", [branch_threshold_text(row["threshold"]) for row in rows], is_number=True),
        count_column("Examples", table["examples"]),
        Column("Share", list(map(value_text, table["share"])), "Of all held-out examples.", is_number=True),
        Column("Correct", interval_cells(table, "correct", "low", "high"), "Of its answers.", is_number=True),
    ]
    if table["unchecked"].any():
        words = "Answers below a coarse label, which count as wrong."
        columns.append(count_column("Unchecked", table["unchecked"], words))
    if (table["why_not"] != "").any():
        columns.append(Column("Why it can't be promised", table["why_not"].tolist()))
    show_rows(columns, key, label, height=440)
    if len(whole) > len(table):
        st.caption(f"The first {len(table) - 1} of {len(whole) - 1:,} branches. The CSV has them all.")
