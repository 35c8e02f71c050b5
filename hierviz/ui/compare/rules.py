"""The same runs under other rules of inference."""

import streamlit as st

from hierviz.comparison.tables import rule_cells
from hierviz.evaluation.rule_curves import apply_rule, rule_curve
from hierviz.evaluation.rules import AnyRule, obstacle_to, offered_rules
from hierviz.plots.rules import rules_drawing
from hierviz.ui import choices, controls
from hierviz.ui.charts import show_drawing
from hierviz.ui.headings import Say, bold
from hierviz.ui.messages import plain, progress_bar, showing_errors
from hierviz.ui.selection import Selection, ShownRun
from hierviz.ui.tables import show_cells


def choose_runs_to_rule(selection: Selection) -> list[ShownRun]:
    titles = {run.name: run.marked_title for run in selection.runs}
    names = controls.select_several(
        "Runs to apply them to", "runs-ruled", titles, list(titles)[:1], width=420
    )
    return [run for run in selection.runs if run.name in names]


def show_rules(runs: list[ShownRun], y: str, answer: Say) -> None:
    if not runs:
        st.info("Choose one or more runs above.")
        return
    switches, chart = st.columns([1, 4])
    with switches:
        rules = [rule for rule in offered_rules().values() if _is_chosen(rule, runs)]
    with chart:
        rules = _applied(rules, runs)
        colours = {run.title: run.colour for run in runs}
        show_drawing(
            rules_drawing({run.title: run.evaluation for run in runs}, rules, "recall", y, colours),
            "rules",
            "A curve or a point for each rule. The table below has the points.",
            wide=len(runs) > 1,
        )
    answer(_finding([(run, rule) for rule in rules if not rule.parameter for run in _serving(rule, runs)]))

    for run in runs:
        if len((cells := rule_cells(run.evaluation, rules)).text):
            st.markdown(bold(run.marked_title))
            show_cells(cells)


def _serving(rule: AnyRule, runs: list[ShownRun]) -> list[ShownRun]:
    return [run for run in runs if not obstacle_to(run.evaluation.predictions, rule)]


def _applied(rules: list[AnyRule], runs: list[ShownRun]) -> list[AnyRule]:
    """Those that worked. One that fails, as a plug-in's may, says why and stops no other."""
    working = []
    with progress_bar("Applying the rules") as progress:
        for done, rule in enumerate(rules, 1):
            with showing_errors():
                for run in _serving(rule, runs):
                    apply_rule(run.evaluation, rule)
                working.append(rule)
            progress(done, len(rules))
    return working


def _finding(points: list[tuple[ShownRun, AnyRule]]) -> str:
    if not points:
        return "A curve that lies higher is correct more often at the same recall."
    scores = [rule_curve(run.evaluation, rule, "f1", "f1")["f1"].item() for run, rule in points]
    run, rule = points[scores.index(max(scores))]
    return (
        f"Of the rules that give one point, {bold(rule.title)} has the highest F1, {max(scores):.1%}, with "
        f"{bold(run.marked_title)}."
    )


def _is_chosen(rule: AnyRule, runs: list[ShownRun]) -> bool:
    name = rule.name
    reasons = {run.title: reason for run in runs if (reason := obstacle_to(run.evaluation.predictions, rule))}
    is_disabled = len(reasons) == len(runs)
    is_on = choices.one_of(rule.title, f"rule.{name}", {"on": "on", "off": "off"}) == "on" and not is_disabled
    options = controls.bound(f"rule.{name}", is_on, lambda new: ["on" if new else "off"])
    st.checkbox(plain(rule.title), help=plain(rule.help), disabled=is_disabled, **options)
    for reason in dict.fromkeys(reasons.values()):
        titles = ", ".join(title for title in reasons if reasons[title] == reason)
        st.caption(plain(reason if len(runs) == 1 else f"Not for {titles}. {reason}"))
    return is_on
