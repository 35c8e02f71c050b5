"""Runs side by side: which wins, whether the difference is real, and the tables and figures for a paper."""

import streamlit as st

from hierviz.core.curves import AREAS
from hierviz.core.metrics import metric_named
from hierviz.project.checkpoints import splits_with_steps
from hierviz.ui import choices, controls
from hierviz.ui.charts import choose_image_format
from hierviz.ui.compare import rules
from hierviz.ui.compare.checkpoints import show_checkpoints
from hierviz.ui.compare.contest import choose_contest
from hierviz.ui.compare.results import show_results
from hierviz.ui.compare.splits import choose_splits, show_splits
from hierviz.ui.headings import show_question
from hierviz.ui.links import COMPARE_VIEW
from hierviz.ui.pickers import choose_further_metrics, metric_titles
from hierviz.ui.selection import select_runs, show_warnings_of
from hierviz.ui.shell import current_project

VIEWS = {
    "overlaid": "Overlaid",
    "multiples": "Small multiples",
    "rules": "Inference rules",
    "splits": "Splits",
    "checkpoints": "Checkpoints",
}
QUESTIONS = {
    "rules": "Would another rule of inference do better?",
    "splits": "Do the runs hold up on other examples?",
    "checkpoints": "Which checkpoint is best?",
}

folder = current_project()
views = dict(VIEWS)
if not splits_with_steps(folder.manifest()):
    del views["checkpoints"]
    choices.rule_out(COMPARE_VIEW, ["checkpoints"], "needs runs that have a step")
view = choices.one_of("View", COMPARE_VIEW, views)
answer = show_question(QUESTIONS.get(view, "Which run is best, and is the difference real?"))
if view == "checkpoints":
    controls.buttons("View", COMPARE_VIEW, views)
    show_checkpoints(folder, answer)
    choices.end_page()
selection = select_runs(folder, offers_point=view != "rules", offers_rule=view != "rules")

controls.buttons("View", COMPARE_VIEW, views)
with st.container(horizontal=True):
    splits = choose_splits(selection) if view == "splits" else {}
    first = st.container(horizontal=True, width="content")
    further = choose_further_metrics()
    with first:
        if view == "rules":
            runs = rules.choose_runs_to_rule(selection)
        else:
            contest = choose_contest(selection, further, has_baseline=view != "splits")
    axes = metric_titles(map(metric_named, [*AREAS, *further]))
    y = "correct" if view == "overlaid" else controls.select("Vertical axis", "compare.y", axes, width=130)
    choose_image_format()

if view == "rules":
    rules.show_rules(runs, y, answer)
    show_warnings_of(*runs)
elif view == "splits":
    show_splits(selection, contest, splits, y, answer)
else:
    show_results(selection, contest, y if view == "multiples" else None, answer)
