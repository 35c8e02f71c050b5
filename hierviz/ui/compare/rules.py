"""The same runs under other rules of inference."""

import streamlit as st

from hierviz.comparison.tables import rule_cells
from hierviz.evaluation.conditions import marked
from hierviz.evaluation.rules import RULES, apply_rule, obstacle_to
from hierviz.plots.comparisons import plot_rules
from hierviz.ui import choices
from hierviz.ui.charts import has_long_names, show_figure
from hierviz.ui.messages import plain, progress_bar
from hierviz.ui.selection import Selection, ShownRun
from hierviz.ui.tables import show_cells


def choose_runs(selection: Selection) -> list[ShownRun]:
    titles = {run.name: marked(run.title, run.evaluation) for run in selection.runs}
    names = choices.select_several("Runs to apply them to", "runs-ruled", titles, list(titles)[:1], width=420)
    return [run for run in selection.runs if run.name in names]


def show_rules(runs: list[ShownRun], y: str) -> None:
    if not runs:
        st.info("Choose one or more runs above.")
        return
    switches, chart = st.columns([1, 4])
    with switches:
        rules = [name for name in RULES if _is_chosen(name, runs)]
    served = [
        (run, RULES[name])
        for run in runs
        for name in rules
        if not obstacle_to(run.evaluation.predictions, RULES[name])
    ]
    with chart:
        with progress_bar("Applying the rules") as progress:
            for done, (run, rule) in enumerate(served, 1):
                apply_rule(run.evaluation, rule.name)
                progress(done, len(served))
        colours = {run.title: run.colour for run in runs}
        figure = plot_rules({run.title: run.evaluation for run in runs}, rules, y=y, colours=colours)
        show_figure(
            figure,
            "rules",
            "A curve or a point for each rule. The table below has the points.",
            wide=has_long_names(figure),
        )

    for run in runs:
        if len((cells := rule_cells(run.evaluation, rules)).text):
            st.markdown(f"**{plain(marked(run.title, run.evaluation))}**")
            show_cells(cells)


def _is_chosen(name: str, runs: list[ShownRun]) -> bool:
    rule = RULES[name]
    reasons = {run.title: reason for run in runs if (reason := obstacle_to(run.evaluation.predictions, rule))}
    is_disabled = len(reasons) == len(runs)
    key = f"rule {name}"
    st.session_state[key] = is_on = not is_disabled and choices.chosen(f"rule.{name}") != "off"
    st.checkbox(
        rule.title,
        help=rule.help,
        disabled=is_disabled,
        key=key,
        on_change=lambda: choices.choose(f"rule.{name}", "on" if st.session_state[key] else "off"),
    )
    for reason in dict.fromkeys(reasons.values()):
        titles = ", ".join(title for title in reasons if reasons[title] == reason)
        st.caption(plain(reason if len(runs) == 1 else f"Not for {titles}. {reason}"))
    return is_on
