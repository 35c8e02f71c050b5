"""What a fitted temperature and the rule of expected recall each add, and choosing which to ship."""

from dataclasses import replace
from itertools import product

import streamlit as st

from hierviz.core.metrics import METRICS
from hierviz.deployment import Deployment, TieredDeployment, gains
from hierviz.deployment.deploying import AnyDeployment
from hierviz.deployment.temperature import why_no_temperature
from hierviz.errors import listed
from hierviz.evaluation.guarantee import as_percent
from hierviz.ui import choices, controls
from hierviz.ui.deploy.goal import BY_RULE, FIT_TEMPERATURE, Goal, why_no_rule
from hierviz.ui.deploy.wishes import ALL, RANKS, REVIEW
from hierviz.ui.messages import plain, showing_errors
from hierviz.ui.tables import Column, interval_cells, metric_column, show_rows

# Examples × nodes. Past this the trial takes more than a few seconds, so it waits to be asked for.
_MOST_UNASKED_CELLS = 2**26
_TITLES = {
    (False, False): "As given",
    (True, False): "With a fitted temperature",
    (False, True): "By expected recall",
    (True, True): "With both",
}


def show_gains(goal: Goal) -> None:
    evaluation = goal.run.evaluation
    st.subheader("Better answers from the same scores", anchor=False)
    reasons = why_no_temperature(evaluation), why_no_rule(evaluation, goal.wish)
    options = [(False,) if reason else (False, True) for reason in reasons]
    ways = [way for way in _TITLES if way in product(*options)]
    is_quick = len(evaluation) * len(evaluation.tree) <= _MOST_UNASKED_CELLS
    if len(ways) > 1 and (
        is_quick or controls.switch("Try them, which reads the scores again", "deploy.gains")
    ):
        with showing_errors():
            _show_table(goal, ways)
    # Nobody who asked for several thresholds misses a rule that has one.
    for reason in filter(None, reasons[:1] if goal.wish.kind == RANKS else reasons):
        st.caption(plain(reason))


def _show_table(goal: Goal, ways: list[tuple[bool, bool]]) -> None:
    deployments = {}
    for fits, by_rule in ways:
        other = replace(goal, division=replace(goal.division, fit_temperature=fits), by_rule=by_rule)
        deployments[_TITLES[fits, by_rule]] = other.deployment()
    kind = goal.wish.kind
    # A budget holds only the share answered, so a way could buy its recall with mistakes.
    gained = ["recall", "correct"] if kind == REVIEW else ["recall"]
    tables = {name: gains(deployments, goal.confidence_level, metric=name) for name in gained}
    shown = ["correct" if kind == ALL else "answered_correct", "answer_rate", "recall"]
    columns = [
        Column("Way", [{"text": title, "note": _shortfall(one)} for title, one in deployments.items()]),
        *(metric_column(METRICS[n], tables["recall"][n]) for n in shown),
    ]
    for name, table in tables.items():
        _, *differences = interval_cells(table, "gain", "low", "high", is_difference=True)
        words = "In points, over all examples."
        columns.append(Column(f"{METRICS[name].title} gained", ["", *differences], words, is_number=True))
    current = ways.index((goal.division.fit_temperature, goal.by_rule))
    show_rows(columns, "gains", "Ways to answer", values=ways, on_click=_ship, current=current)
    st.caption(
        "Each way aims at the same promise, and is measured on the same held-out examples, with paired "
        f"{as_percent(goal.confidence_level)} intervals. A way can also lose. Click a row to ship it."
    )


def _shortfall(deployment: AnyDeployment) -> str:
    """What it can't promise. Its figures are then for a smaller promise than another way's may be."""
    if isinstance(deployment, TieredDeployment):
        table, parts = deployment.table, []
        for tier, fails in (table["why_not"] != "").groupby(table["tier"], sort=False):
            if fails.any():
                parts.append(
                    str(tier) if fails.all() else f"{fails.sum()} of {len(fails)} branches of {tier}"
                )
        return f"can't promise {listed(parts)}" if parts else ""
    return "can't promise it" if isinstance(deployment, Deployment) and deployment.guarantee.why_not else ""


def _ship(way: list[bool]) -> None:
    for name, is_on in zip((FIT_TEMPERATURE, BY_RULE), way, strict=True):
        choices.choose(name, "yes" if is_on else "no")
